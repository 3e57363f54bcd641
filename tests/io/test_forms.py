"""Form fields, additional files, and /v1/inspect."""

import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.forms import get_file_fields, get_required_fields, parse_form_fields
from ordina.core.errors import InputError
from ordina.schemas.inputs import Observations, Queries
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from ordina.server.openapi import build_form_schema
from testkit.clients import get_first_error
from tests.inputs import parse_upload, read_table
from tests.io.samples import encode_npy, get_file_result, get_warning_codes, inspect_file

COUNTS = "site,sedge,rush\na,1,4\nb,9,0\nc,4,4\n"
MIXED = "id,depth,habitat,on\na,1,fen,2024-03-01\nb,5,bog,2024-03-02\nc,3,fen,2024-03-02\n"
NO_DATES = [{"name": "on", "type": "ignore"}]


class AllFilesRequest(SourceRequest):
    design_fields = ("group",)

    queries: Queries | None = None
    metadata: Observations | None = None
    group: str | None = None
    initial: list[list[float]] | None = None


def parse_form(files, **fields):
    files = {name: content.encode() for name, content in files.items()}
    return parse_upload(AllFilesRequest, {name: [text] for name, text in fields.items()}, files, Limits()).request


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({"transform": ["sqrt", "wisconsin"]}, {"transform": ["sqrt", "wisconsin"]}),
        ({"transform": "sqrt,wisconsin"}, {"transform": ["sqrt", "wisconsin"]}),
        ({"metric": "minkowski", "p": "3"}, {"metric": "minkowski", "p": 3}),
        ({"metric": "minkowski", "p": "inf"}, {"metric": "minkowski", "p": "inf"}),
        ({"metric": "", "p": "", "transform": "", "queries": "", "header": ""}, {}),
    ],
)
def test_form_fields_equal_json_options(client, fields, options):
    expected = client.post_json("/v1/distances", observations={"rows": [[1, 4], [9, 0], [4, 4]]}, **options)
    assert get_file_result(client, COUNTS, **fields)["matrix"] == expected["matrix"]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"metrik": "cosine"}, "metrik"),
        ({"metric": ["cosine", "dice"]}, "metric"),
        ({"metric": "minkowski", "p": "nan"}, "p"),
        ({"header": "perhaps"}, "header"),
        ({"columns": "[{"}, "columns"),
        ({"columns": '[{"name": "rush", "typ": "id"}]'}, "columns"),
        ({"input": "ranks"}, "input"),
        ({"sheet": "2"}, "sheet"),
        ({"id_column": "plot"}, "file"),
        ({"queries_sheet": "2"}, "queries_sheet"),
        ({"queries": "more.csv"}, "queries"),
    ],
)
def test_invalid_field_is_named(client, fields, field):
    assert get_first_error(client.post_file("/v1/distances", COUNTS.encode(), **fields))["field"].startswith(field)


def test_unknown_or_missing_file_is_rejected(client):
    assert get_first_error(client.post_file("/v1/distances", b"1", files={"other": b"1"}))["field"] == "other"
    assert get_first_error(client.post("/v1/distances", files={"queries": b"1"}))["field"] == "file"


class TreeRequest(SourceRequest):
    tree: str | None = None
    where: list[str] | None = None
    terms: list[str] | None = None
    missing_values: list[str | float] | None = None


class PairedRequest(TreeRequest):
    other: TreeRequest
    dataset: str | None = None


def test_nested_request_contributes_its_form_under_a_prefix():
    fields = {"other_p": ["3"], "other_input": ["ranks"], "other_header": ["true"], "other_where": ["a > 1,5"]}
    expected = {"other_p": 3, "other_input": "ranks", "other_header": True, "other_where": ["a > 1,5"]}
    assert parse_form_fields(PairedRequest, fields) == expected
    assert {"file", "other", "tree", "other_tree"} <= set(get_file_fields(PairedRequest))
    assert get_required_fields(PairedRequest) == ["other"]


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("terms", ["A1,Use,A1:Use"], ["A1", "Use", "A1:Use"]),
        ("terms", ["Height, cm"], ["Height, cm"]),
        ("terms", ["a,b", "c"], ["a,b", "c"]),
        ("terms", ['["a,b"]'], ["a,b"]),
        ("terms", ["[AB]*"], ["[AB]*"]),
        ("where", ["site == Oslo,Norway"], ["site == Oslo,Norway"]),
        ("missing_values", ["98, -99,007"], ["98", "-99", "007"]),
        ("missing_values", ["Don't know, refused"], ["Don't know, refused"]),
        ("transform", ["sqrt, wisconsin"], ["sqrt", "wisconsin"]),
        ("skip_rows", ["[2, 3]"], [2, 3]),
    ],
)
def test_list_entries_can_contain_commas(name, texts, expected):
    assert parse_form_fields(TreeRequest, {name: texts}) == {name: expected}


def test_nested_options_are_json():
    assert parse_form({"file": COUNTS}, initial="[[1, 2], [3, 4.5]]").initial == [[1, 2], [3, 4.5]]


def test_parsing_releases_the_uploaded_bytes():
    files = {"file": COUNTS.encode(), "queries": COUNTS.encode()}
    parse_upload(AllFilesRequest, {}, files, Limits())
    assert files == {}


@pytest.mark.parametrize("analysis", [entry for entry in ANALYSES if entry.takes_files], ids=lambda entry: entry.name)
def test_a_form_prefills_nothing(analysis):
    for name, field in build_form_schema(analysis.request)["properties"].items():
        assert field.get("format") == "binary" or field["example"] in ("", []), name
        assert "default" not in field


@pytest.mark.parametrize(
    ("queries", "ids"),
    [
        ("id,depth,habitat,on\nq,5,bog,2025-01-01\n", ["q"]),
        ("Habitat;Depth\nBOG;5,0\n", ["1"]),
        ("q,5,bog\n", ["q"]),
        ("5,bog\n", ["1"]),
        ("q,5,bog,2025-01-01\n", ["q"]),
    ],
)
def test_queries_follow_the_columns_of_the_file(client, queries, ids):
    result = get_file_result(client, MIXED, files={"queries": queries}, columns=NO_DATES)
    assert (result["query_ids"], result["matrix"]) == (
        ids,
        [get_file_result(client, MIXED, columns=NO_DATES)["matrix"][1]],
    )


def test_queries_may_be_of_another_kind_than_the_file(client):
    assert get_file_result(client, COUNTS, files={"queries": encode_npy([[9, 0]])})["matrix"][0][1] == 0
    assert get_file_result(client, encode_npy([[1, 4], [9, 0]]), files={"queries": "x,y\n9,0\n"})["matrix"][0][1] == 0


@pytest.mark.parametrize(
    "queries", [b"site,sedge\nq,1\n", b"site,sedge,rush,moss\nq,1,2,3\n", b"5\n", b"sedge,rush,rush\n1,2,3\n"]
)
def test_queries_with_different_columns_are_rejected(client, queries):
    response = client.post_file("/v1/distances", COUNTS.encode(), files={"queries": queries})
    assert get_first_error(response)["field"] == "queries"


def test_queries_of_a_matrix_are_matched_by_label():
    request = parse_form({"file": ",a,b\na,0,1\nb,1,0\n", "queries": ",b,a\nq,5,7\n"}, input="dissimilarities")
    assert (request.queries.ids, request.queries.rows.tolist()) == (["q"], [[7, 5]])


def test_metadata_is_read_by_itself_and_shares_the_declarations():
    files = {"file": ",x\n1,5\n2,7\n3,1\n", "metadata": "Quadrat nr;Wet;block\n1;low;1\n2;HIGH;2b\n3;low;1\n"}
    columns = '[{"name": "wet", "type": "ordinal", "levels": ["low", "high"]}]'
    table = read_table(parse_form(files, columns=columns, group="block").metadata, Limits())
    assert table.ids == ["1", "2", "3"]
    assert [column.type for column in table.columns] == ["ordinal", "categorical"]
    assert table.values.tolist() == [[0, 0], [1, 1], [0, 0]]


def test_declarations_apply_to_metadata_when_the_input_is_a_matrix():
    files = {"file": ",a,b\na,0,1\nb,1,0\n", "metadata": "id,wet\na,2\nb,1\n"}
    request = parse_form(files, input="dissimilarities", columns='[{"name": "wet", "type": "categorical"}]')
    assert read_table(request.metadata, Limits()).columns[0].type == "categorical"


def test_metadata_error_names_the_prefixed_option():
    files = {"file": COUNTS, "metadata": "site;area\na;1,200\nb;7\nc;9\n"}
    with pytest.raises(InputError, match="`metadata_decimal`"):
        parse_form(files)
    assert parse_form(files, metadata_decimal=".").metadata.rows.values[0, 0] == 1200


def test_inspect_lists_columns_that_can_be_sent_back(client):
    text = "n,depth,habitat,grazed,on,spare\n1,1.5,fen,yes,2024-03-01,\n2,,bog,no,2024-03-02,\n3,4,fen,no,2024-03-02,\n"
    result = inspect_file(client, text)
    assert [(column["name"], column["type"]) for column in result["columns"]] == [
        ("n", "id"),
        ("depth", "numeric"),
        ("habitat", "categorical"),
        ("grazed", "binary"),
        ("on", "ignore"),
        ("spare", "ignore"),
    ]
    assert result["missing_counts"] == {"depth": 1, "habitat": 0, "grazed": 0}
    assert get_warning_codes(result) == ["empty_columns", "doubtful_column", "doubtful_column"]
    replayed = get_file_result(client, text, columns=result["columns"])
    assert replayed["matrix"] == client.post_json("/v1/distances", observations={"rows": result["rows"]})["matrix"]
    assert replayed["warnings"] == []


def test_inspect_shows_the_rest_of_a_file_with_a_typo(client):
    result = inspect_file(client, "id,x,y\na,1,2\nb,5,3x\nc,3,4\n")
    assert result["rows"] == [[1, 2], [5, None], [3, 4]]
    assert result["columns"][2] == {"name": "y", "type": "numeric", "weight": 1, "missing": ["3x"]}
    assert [(problem["row"], problem["column"]) for problem in result["problems"]] == [("b", "y")]


@pytest.mark.parametrize(
    ("table", "queries", "fields"),
    [
        ("trait,a,b\nx,1,4\ny,4,8\n", "trait,q\nx,1\ny,4\n", {"transpose": "true"}),
        ("trait,a,b\nx,1,4\ny,4,8\n", "id,x,y\nq,1,4\n", {"transpose": "true"}),
        ("id;x\na;1,125\nb;6,125\n", "id;x\nq;1,125\n", {"decimal": ","}),
        ("id;x\na;1,125\nb;6,125\n", "id,x\nq,1.125\n", {"decimal": ",", "delimiter": ";"}),
        ("id:x\na:1\nb:6\n", "id:x\nq:1\n", {"delimiter": ":"}),
        ("x,key\n1,a\n6,b\n", "x,key\n1,q\n", {"id_column": "key"}),
    ],
)
def test_queries_inherit_the_reading_options(client, table, queries, fields):
    result = get_file_result(client, table, files={"queries": queries}, **fields)
    assert (result["query_ids"], result["matrix"]) == (["q"], [[0, 5]])


@pytest.mark.parametrize("fields", [{"id_column": "key"}, {"columns": [{"name": "key", "type": "id"}]}])
def test_metadata_is_joined_on_the_column_that_holds_the_ids(client, fields):
    table, metadata = "x,key\n0,11\n2,12\n10,13\n12,14\n", "soil,key\nwet,11\ndry,14\nwet,12\ndry,13\n"
    result = get_file_result(client, table, "/v1/permanova", files={"metadata": metadata}, group="soil", **fields)
    assert result["f"] == pytest.approx(50)


def test_permanova_ignores_unused_metadata_columns(client):
    table = "id,x\na,0\nb,2\nc,10\nd,12\n"
    metadata = "id,soil,on,ph\na,wet,2024-03-01,7\nb,wet,2024-03-02,6x\nc,dry,2024-03-03,5\nd,dry,2024-03-04,5\n"
    result = get_file_result(client, table, "/v1/permanova", files={"metadata": metadata}, group="soil")
    assert result["f"] == pytest.approx(50)
