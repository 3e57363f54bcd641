"""A parsed input, stored and loaded, gives the requests that its files give."""

import io

import numpy as np
import pytest

from ordina.analyses.inputs import parsed as parsed_module
from ordina.analyses.inputs.parsed import ParsedInput, parse_input
from ordina.analyses.inputs.uploads import build_upload, describe_json_request, read_query_file
from ordina.core.errors import InputError
from ordina.io.queries import FileConventions
from ordina.io.serialization import deserialize_document, serialize_document
from ordina.schemas.distances import DistancesRequest
from ordina.schemas.inspect import InspectRequest
from ordina.schemas.limits import Limits
from tests.io.checks.helpers import get_problems, get_result
from tests.io.samples import encode_npy, encode_xlsx

LIMITS = Limits()
TABLE = b"plot,bed,sedge,rush\n1.10,1.50,4,\n1.1,1.5,,5\n3,2,2,2\n"
PREFLIB = (
    b"# DATA TYPE: soc\n# NUMBER ALTERNATIVES: 2\n# ALTERNATIVE NAME 1: a\n# ALTERNATIVE NAME 2: b\n4: 1,2\n3: 2,1\n"
)


def store_input(content, **options):
    state = parse_input(options, {"file": content}, LIMITS).export_state()
    return ParsedInput.from_state(deserialize_document(io.BytesIO(b"".join(serialize_document(state)))))


def get_cells(parsed, files=(), **options):
    observations = build_upload(DistancesRequest, parsed, options, dict(files), LIMITS).request.observations
    return observations.ids, observations.rows.labels, np.nan_to_num(observations.rows.values, nan=-1).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "bray_curtis", "exclude": ["bed"]},
        {"columns": [{"name": "bed", "type": "categorical"}], "missing_as_zero": True},
        {"skip_rows": [2], "id_column": "none"},
    ],
)
def test_stored_input_equals_the_file_under_any_options(options):
    assert get_cells(store_input(TABLE), **options) == get_cells(ParsedInput({}), {"file": TABLE}, **options)


def test_stored_cells_are_neither_parsed_again_nor_modified(monkeypatch):
    parsed = store_input(b"x,y\n4,\n,5\n")
    monkeypatch.delattr(parsed_module, "read_file")
    assert get_cells(parsed, missing_as_zero=True)[2] == [[4, 0], [0, 5]]
    assert get_cells(parsed)[2] == [[4, -1], [-1, 5]]


def test_request_extends_the_stored_declarations():
    parsed = store_input(TABLE, columns=[{"name": "bed", "type": "ignore"}, {"name": "rush", "type": "ignore"}])
    assert get_cells(parsed, columns=[{"name": "rush", "type": "numeric"}])[2] == [[4, -1], [-1, 5], [2, 2]]


def test_arrays_and_rankings_can_be_stored():
    assert get_cells(store_input(encode_npy([[1.5, 2], [3, 4]])))[2] == [[1.5, 2], [3, 4]]
    upload = build_upload(InspectRequest, store_input(PREFLIB), {}, {}, LIMITS)
    assert (upload.options["input"], list(upload.request.rankings.weights)) == ("orderings", [4, 3])


def test_queries_are_read_against_stored_conventions():
    options = {"metric": "bray_curtis", "exclude": ["bed"]}
    conventions = build_upload(DistancesRequest, store_input(TABLE), options, {}, LIMITS).conventions
    conventions = FileConventions.model_validate(conventions.model_dump(mode="json"))
    queries, _ = read_query_file(conventions, {}, {"queries": b"Rush;plot;Sedge\n1,5;7;\n"}, LIMITS)
    assert (queries.ids, queries.columns, queries.rows.values.tolist()) == (["7"], ["sedge", "rush"], [[0, 1.5]])
    with pytest.raises(InputError) as raised:
        read_query_file(conventions, {}, {"queries": b"sedge\n1\n"}, LIMITS)
    assert (raised.value.errors[0]["field"], raised.value.errors[0]["column"]) == ("queries", "rush")


def test_query_file_is_read_against_a_json_request():
    observations = {"columns": [{"name": "key", "type": "id"}, "x", "y"], "rows": [["a", 1, 2], ["b", 3, 4]]}
    conventions = describe_json_request(DistancesRequest.model_validate({"observations": observations}))
    queries, _ = read_query_file(conventions, {}, {"queries": b"y,x,key\n6,5,q\n"}, LIMITS)
    assert (queries.ids, queries.rows.values.tolist()) == (["q"], [[5, 6]])


GROUPED = [["id", "x"], ["a", 0], ["b", 2], ["c", 10], ["d", 12]]
GROUPS = [["id", "soil"], ["a", "wet"], ["b", "wet"], ["c", "dry"], ["d", "dry"]]


def test_metadata_sheet_without_a_file_is_in_the_main_workbook(client):
    content = encode_xlsx(GROUPS, GROUPED, titles=["sites", "values"])
    assert get_result(client, content, "/v1/permanova", metadata_sheet="sites", group="soil")["f"] == pytest.approx(50)


def test_metadata_is_transposed_only_if_its_header_has_the_ids(client):
    content, options = (
        "trait,a,b,c,d\nx,0,2,10,12\ny,1,1,1,1\n",
        {"route": "/v1/permanova", "transpose": True, "group": "soil"},
    )
    files = {"metadata": "id,a,b,c,d\nsoil,wet,wet,dry,dry\n"}
    assert get_result(client, content, files=files, **options)["f"] == pytest.approx(50)
    files = {"metadata": "id,soil\na,wet\nb,wet\nc,dry\nd,dry\nd,wet\n"}
    [problem] = get_problems(client, content, files=files, **options)
    assert (problem["field"], problem["row"], problem["column"]) == ("metadata", "5", "id")


@pytest.mark.parametrize(
    ("input_kind", "content"),
    [
        ("ranks", "id,region,tea,milk,juice,n\na,north,1,2,3,5\nb,south,3,2,1,1\nc,north,2,1,3,2\n"),
        (
            "orderings",
            "id,region,n,c1,c2,c3\na,north,5,tea,milk,juice\nb,south,1,juice,milk,tea\nc,north,2,milk,tea,juice\n",
        ),
    ],
)
def test_file_of_rankings_may_hold_the_group_and_the_weights(client, input_kind, content):
    result = get_result(client, content, "/v1/rankings/consensus", input=input_kind, group="region", row_weights="n")
    assert (result["ordering"], result["total_distance"]) == (["tea", "milk", "juice"], 5)
