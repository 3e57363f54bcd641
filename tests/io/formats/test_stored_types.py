"""Formats that store their types: Parquet, Arrow, JSON records, SPSS and Stata."""

import io
import json
from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from ordina.io import isolation
from tests.io.formats.encoders import encode_arrow, encode_parquet, encode_with_path
from tests.io.samples import get_error_location, get_file_result, get_warning_codes, inspect_file

LEVELS = ["low", "medium", "high"]
FRAME = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "depth": [1.5, None, 99],
        "region": ["NA", "007", "na"],
        "grazed": [True, False, True],
        "rating": pd.Categorical(["high", "low", None], LEVELS, ordered=True),
        "soil": pd.Categorical(["sand", "clay", "sand"], ["sand", "clay"]),
    },
    index=["a", "b", "-"],
)
ROWS = [[1, 1.5, "NA", True, "high", "sand"], [2, None, "007", False, "low", "clay"], [3, 99, "na", True, None, "sand"]]
ENCODERS = {
    "parquet": encode_parquet,
    "arrow file": encode_arrow,
    "arrow stream": lambda table: encode_arrow(table, pa.ipc.new_stream),
    "feather": lambda table: encode_arrow(table, compression="zstd"),
}


def get_columns(result):
    return {column["name"]: column for column in result["columns"]}


def encode_frame(frame):
    return encode_arrow(pa.Table.from_pandas(frame))


@pytest.mark.parametrize("case", ENCODERS)
def test_stored_values_are_never_questioned(client, case):
    result = inspect_file(client, ENCODERS[case](pa.Table.from_pandas(FRAME)))
    assert (result["ids"], result["rows"], result["warnings"]) == (["a", "b", "-"], ROWS, [])
    columns = get_columns(result)
    assert (columns["rating"]["type"], columns["rating"]["levels"]) == ("ordinal", LEVELS)
    assert (columns["soil"]["type"], columns["soil"]["levels"]) == ("categorical", ["sand", "clay"])


@pytest.mark.parametrize("method", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_polars_enum_is_ordinal(client, method):
    file = io.BytesIO()
    frame = pl.DataFrame({"site": ["a", "b"], "rating": pl.Series(["high", "low"], dtype=pl.Enum(LEVELS))})
    getattr(frame, method)(file)
    result = inspect_file(client, file.getvalue())
    rating = get_columns(result)["rating"]
    assert (result["ids"], rating["type"], rating["levels"]) == (["a", "b"], "ordinal", LEVELS)


def test_uncompressed_arrow_needs_no_child_process(client, monkeypatch):
    monkeypatch.delattr(isolation, "parse_in_subprocess")
    assert inspect_file(client, encode_frame(FRAME))["rows"] == ROWS


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (pd.DataFrame({"x": [5, 7]}), ["1", "2"]),
        (pd.DataFrame({"x": [5, 7]}, index=range(10, 14, 2)), ["10", "12"]),
        (pd.DataFrame({"x": [5, 7]}, index=pd.Index([2**53 + 1, 2**53], name="tag")), [str(2**53 + 1), str(2**53)]),
        (pd.DataFrame({"site": ["a", "b"], "x": [5, 7]}, index=[4, 1]), ["a", "b"]),
        (pd.DataFrame({"site": pd.Categorical(["b", "a"]), "x": [5, 7]}), ["b", "a"]),
        (
            pd.DataFrame({"site": ["a", "a"], "year": [1, 2], "x": [5, 7]}).set_index(["site", "year"]),
            ["a / 1", "a / 2"],
        ),
    ],
)
def test_pandas_index_gives_the_ids(client, frame, ids):
    result = inspect_file(client, encode_frame(frame))
    assert (result["ids"], result["rows"]) == (ids, [[5], [7]])


def test_other_arrow_types(client):
    table = pa.table(
        {
            "price": [Decimal("0.10"), Decimal("2.30")],
            "on": [date(2026, 3, 1), date(2026, 3, 2)],
            "wait": pa.array([1500, None], pa.duration("ms")),
            "size": [{"width": 1, "height": 2}, None],
            "owns": [["TV", "Phone"], ["TV"]],
        }
    )
    result = inspect_file(client, encode_parquet(table))
    assert [row[:4] for row in result["rows"]] == [[0.1, 1.5, 1, 2], [2.3, None, None, None]]
    assert [get_columns(result)[name]["type"] for name in ("on", "owns")] == ["ignore", "multiple_choice"]
    assert get_warning_codes(result) == ["columns_excluded"]


def test_infinity_is_rejected(client):
    assert get_error_location(client, encode_frame(pd.DataFrame({"x": [1, float("inf")]}))) == ("2", "x")


def test_declaration_extends_the_stored_one(client):
    columns = [{"name": "rating", "weight": 2}, {"name": "soil", "type": "ordinal"}, {"name": "depth", "missing": [99]}]
    result = inspect_file(client, encode_frame(FRAME), columns=columns)
    described = get_columns(result)
    assert (described["rating"]["levels"], described["rating"]["weight"]) == (LEVELS, 2)
    assert (described["soil"]["type"], described["soil"]["levels"]) == ("ordinal", ["sand", "clay"])
    assert result["missing_counts"]["depth"] == 2


def test_frame_can_be_transposed_or_a_matrix_or_ranks(client):
    content = encode_frame(pd.DataFrame({"b": [3, 0], "a": [0, 3]}, index=["a", "b"]))
    assert inspect_file(client, content, input="dissimilarities")["rows"] == [[0, 3], [3, 0]]
    content = encode_frame(pd.DataFrame({"x": [1, 2, 2], "y": [2, 1, 3]}, index=["a", "b", "c"]))
    transposed = inspect_file(client, content, transpose=True)
    assert (transposed["ids"], transposed["rows"]) == (["x", "y"], [[1, 2, 2], [2, 1, 3]])
    assert inspect_file(client, content, input="ranks")["rows"] == [[1, 2], [2, 1], [2, 3]]


RECORDS = [{"id": 7, "x": 1.5, "code": "NA", "size": {"width": 2}}, {"x": None, "id": 9, "code": "12"}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        "".join(f"{json.dumps(record)}\r\n\n" for record in RECORDS),
        json.dumps(
            {"columns": ["x", "code", "size.width"], "index": [7, 9], "data": [[1.5, "NA", 2], [None, "12", None]]}
        ),
    ],
    ids=["array", "indented", "lines", "split"],
)
def test_json_records(client, text):
    result = inspect_file(client, text)
    assert (result["ids"], result["rows"]) == (["7", "9"], [[1.5, "NA", 2], [None, "12", None]])
    assert list(result["missing_counts"]) == ["x", "code", "size.width"]


def test_id_key_holds_the_ids_at_any_position(client):
    assert inspect_file(client, '[{"kind": "fen", "id": "a"}, {"kind": "bog", "id": "b"}]')["ids"] == ["a", "b"]


def test_invalid_json_line_is_named(client):
    assert get_error_location(client, '{"x": 1}\n{"x": NaN}\n{"x": 3}\n') == ("2", None)


SURVEY = pd.DataFrame(
    {"id": [11.0, 12, 13], "q1": [3.0, 1, 9], "q2": [1.0, 4, 7], "sex": [2.0, 1, 2], "age": [30, -1, 41.0]}
)
AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
VALUE_LABELS = {
    "q1": {1: "low", 2: "medium", 3: "high", 9: "refused"},
    "q2": {1: "never", 7: "always"},
    "sex": {1: "male", 2: "female"},
}


def encode_spss(**options):
    return encode_with_path(
        lambda path: pyreadstat.write_sav(
            SURVEY,
            path,
            column_labels={"q1": "How high?"},
            variable_value_labels=VALUE_LABELS,
            missing_ranges={"q1": [9], "age": [{"lo": -9, "hi": -1}]},
            variable_measure={"id": "nominal", "q1": "ordinal", "q2": "ordinal", "sex": "nominal", "age": "scale"},
            **options,
        )
    )


def encode_stata(version=118):
    labels = {"sex": VALUE_LABELS["sex"], "q2": VALUE_LABELS["q2"], "q1": dict(enumerate(AGREEMENT, 1))}
    frame = SURVEY.astype(int).assign(age=[30, None, 41], q1=[4, 1, 2])
    return encode_with_path(lambda path: frame.to_stata(path, write_index=False, value_labels=labels, version=version))


@pytest.mark.parametrize("compress", [False, True])
def test_spss_declarations_are_kept(client, compress):
    result = inspect_file(client, encode_spss(compress=compress))
    assert result["ids"] == ["11", "12", "13"]
    assert result["rows"] == [["high", 1, "female", 30], ["low", 4, "male", None], [None, 7, "female", 41]]
    columns = get_columns(result)
    assert [column["type"] for column in columns.values()] == ["id", "ordinal", "ordinal", "categorical", "numeric"]
    assert (columns["q1"]["levels"], columns["q1"]["missing"], columns["q1"]["label"]) == (LEVELS, [9], "How high?")


def test_labelled_column_can_be_declared_numeric(client):
    columns = [{"name": "q1", "type": "numeric"}, {"name": "sex", "type": "ordinal", "levels": [1, 2]}]
    assert inspect_file(client, encode_spss(), columns=columns)["rows"][0] == [3, 1, 2, 30]


def test_labelled_ranks_are_their_codes(client):
    content = encode_with_path(
        lambda path: pyreadstat.write_sav(
            pd.DataFrame({"tea": [1.0, 2], "milk": [2.0, 1]}),
            path,
            variable_value_labels={"tea": {1: "best", 2: "worst"}},
            variable_measure={"tea": "nominal"},
        )
    )
    assert get_file_result(client, content, "/v1/rankings/distances", input="ranks")["matrix"][0] == [0, 1]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_value_labels_are_kept(client, version):
    result = inspect_file(client, encode_stata(version))
    assert (result["format"], result["ids"]) == ("stata", ["11", "12", "13"])
    assert result["rows"] == [
        ["Strongly agree", 1, "female", 30],
        ["Strongly disagree", 4, "male", None],
        ["Disagree", 7, "female", 41],
    ]
    assert (get_columns(result)["q1"]["type"], get_columns(result)["q1"]["levels"]) == ("ordinal", AGREEMENT)
    assert get_columns(result)["sex"]["levels"] == ["male", "female"]
