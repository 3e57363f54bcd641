"""Files of rankings, in both forms."""

import json

import numpy as np
import pytest

from tests.io.samples import encode_npy, encode_xlsx, get_error_location, get_file_error, get_file_result, inspect_file

ROUTE = "/v1/rankings/distances"
ORDERINGS = [["tea", "milk", "juice"], ["milk", "tea", "juice"], ["juice", "milk", "tea"]]
WITHOUT_IDS = "tea,milk,juice\nmilk,tea,juice\njuice,milk,tea\n"
WITH_IDS = "a,tea,milk,juice\nb,milk,tea,juice\nc,juice,milk,tea\n"
KENDALL = [[0, 1, 3], [1, 0, 2], [3, 2, 0]]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (WITHOUT_IDS, "123"),
        ("first,second,third\n" + WITHOUT_IDS, "123"),
        ("gold,silver,bronze\n" + WITHOUT_IDS, "123"),
        ("1,2,3\n" + WITHOUT_IDS, "123"),
        ("Drinks poll\n\n" + WITHOUT_IDS.replace(",", " ; ").replace("milk", "Milk", 1), "123"),
        (WITHOUT_IDS.replace(",", " > "), "123"),
        ("id,ranking\na,tea;milk;juice;\nb,milk;tea;juice;\nc,juice;milk;tea;\n", "abc"),
        ("id,ranking\na,tea; milk; juice\nb,milk; tea; juice\nc,juice; milk; tea\n", "abc"),
        ('id,ranking\na,"tea,milk,juice"\nb,"milk,tea,juice"\nc,"juice,milk,tea"\n', "abc"),
        ("ranking\ntea;milk;juice;\nmilk;tea;juice;\njuice;milk;tea;\n", "123"),
        (json.dumps([{"ranking": ordering} for ordering in ORDERINGS]), "123"),
        ("voter,1,2,3\n" + WITH_IDS, "abc"),
        (",best,,worst\n" + WITH_IDS, "abc"),
        ("V1,V2,V3\n" + WITH_IDS, "abc"),
        (encode_xlsx(ORDERINGS), "123"),
        (encode_npy(np.array(ORDERINGS)), "123"),
        ("1,2,3\n2,1,3\n3,2,1\n", "123"),
        (encode_npy(np.array([[0, 1, 2], [1, 0, 2], [2, 1, 0]])), "123"),
    ],
)
def test_orderings(client, content, ids):
    result = get_file_result(client, content, ROUTE, input="orderings")
    assert (result["ids"], result["matrix"]) == (list(ids), KENDALL)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("1,2,3\n2,1,3\n3,2,1\n", "123"),
        ("tea,milk,juice\n1,2,3\n2,1,3\n3,2,1\n", "123"),
        ("id,tea,milk,juice\na,1st,2nd,3rd\nb,2nd,1st,3rd\nc,3rd,2nd,1st\n", "abc"),
        ("tea,milk,juice\n1st choice,2nd choice,3\n2ND,1,3rd\n3rd,2nd,1st\n", "123"),
        ("who;tea;milk;juice\na;1;2;3\nb;2;1;3\nc;3;2,5;1\n", "abc"),
        (encode_npy(np.array([[1, 2, 3], [2, 1, 3], [3, 2, 1]])), "123"),
    ],
)
def test_ranks(client, content, ids):
    result = get_file_result(client, content, ROUTE, input="ranks")
    assert (result["ids"], result["matrix"]) == (list(ids), KENDALL)


def test_orderings_may_be_incomplete_and_tied(client):
    rows = inspect_file(client, "tea\nmilk = juice,tea\njuice,NA,\ntea,milk,juice\n", input="orderings")["rows"]
    assert rows == [["tea"], [["milk", "juice"], "tea"], ["juice"], ["tea", "milk", "juice"]]


def test_short_first_ordering_is_not_a_header(client):
    assert inspect_file(client, "tea,milk\nmilk,juice,tea\njuice,tea,milk\n", input="orderings")["row_count"] == 3


def test_items_option_adds_unranked_items(client):
    fields = {"input": "orderings", "unranked": "last", "metric": "footrule", "header": False}
    assert get_file_result(client, "tea\nmilk\n", ROUTE, items=["tea", "milk", "juice"], **fields)["matrix"][0][1] == 3


def test_ranks_take_missing_codes_and_ignored_columns(client):
    columns = [{"name": "age", "type": "ignore"}, {"name": "milk", "missing": [99]}]
    result = inspect_file(client, "id,age,tea,milk\na,31,1,99\nb,45,2,1\n", input="ranks", columns=columns)
    assert result["rows"] == [[1, None], [2, 1]]


@pytest.mark.parametrize(
    ("text", "fields", "location"),
    [
        ("who,r1,r2,r3\n" + WITH_IDS, {"input": "orderings", "unranked": "last"}, ("1", "who")),
        (WITHOUT_IDS, {"input": "ranks"}, ("tea", "2")),
        ("n,tea,milk\n1,1,2\n2,2,1\n3,1,2\n", {"input": "ranks"}, (None, "n")),
        ("tea,milk\njuice,cocoa\nwater,juice\n", {"input": "orderings"}, (None, None)),
    ],
)
def test_ambiguous_rankings_are_rejected(client, text, fields, location):
    assert get_error_location(client, text, ROUTE, **fields) == location


def test_input_is_required(client):
    assert get_file_error(client, WITHOUT_IDS, ROUTE)["field"] == "input"


@pytest.mark.parametrize(
    ("form", "text", "queries"),
    [
        ("ranks", "tea,milk,juice\n1,2,3\n2,1,3\n3,2,1\n", "id,Juice,tea,milk\nq,3,2,1\n"),
        ("orderings", WITHOUT_IDS, "MILK,tea,juice\n"),
    ],
)
def test_queries_share_the_items(client, form, text, queries):
    assert get_file_result(client, text, ROUTE, files={"queries": queries}, input=form)["matrix"] == [KENDALL[1]]
