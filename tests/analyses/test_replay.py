"""On every route, sending a result's `options` with the same files reproduces the result."""

import gzip

import numpy as np
import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.forms import get_file_fields, get_form_fields, get_input_kinds
from tests.io.checks.helpers import format_columns, format_csv, get_result
from tests.io.samples import encode_npy, encode_xlsx

ROW_COUNT = 12
RNG = np.random.default_rng(3)
COUNTS = RNG.integers(1, 10, (ROW_COUNT, 5)) * (RNG.random((ROW_COUNT, 5)) < 0.7)
POINTS = RNG.normal(size=(ROW_COUNT, 2)).round(2)
RANKS = RNG.permuted(np.tile([1, 2, 3, 4], (ROW_COUNT, 1)), axis=1)
IDS = [f"r{index}" for index in range(ROW_COUNT)]
METADATA = {"arm": ["a", "b", "c"] * 4, "depth": RNG.integers(1, 50, ROW_COUNT), "w": RNG.integers(1, 4, ROW_COUNT)}
ANSWERS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def label_rows(header, rows):
    return [["id", *header], *([row_id, *row] for row_id, row in zip(IDS, rows, strict=True))]


def format_rows(header, rows, delimiter=","):
    header, *rows = label_rows(header, rows)
    return format_csv(header, rows, delimiter)


SPECIES = format_rows("abcde", COUNTS)
# Each entry has the kind of input, the file, and its options. An option is sent only to the routes that take it.
FILES = {
    "defaults": ("observations", SPECIES, {}),
    "declared columns": (
        "observations",
        SPECIES,
        {"columns": [{"name": "a", "type": "ignore"}, {"name": "[bc]", "transform": ["sqrt"]}], "seed": 5},
    ),
    "selection": (
        "observations",
        SPECIES,
        {
            "exclude": ["e"],
            "where": ["id != r0"],
            "min_column_occurrences": 2,
            "transform": ["sqrt"],
            "metric": "bray_curtis",
        },
    ),
    "cover codes": (
        "observations",
        format_rows("abcde", np.array(["", "r", "+", "1", "2m", "2a", "2b", "3", "4", "5"])[COUNTS]),
        {"cover_scale": "percent", "metric": "bray_curtis", "row_weights": "w"},
    ),
    "European export": (
        "observations",
        "Title\n" + format_rows("xy", abs(POINTS), ";").replace(".", ",").replace("\n", "\n;m;m\n", 1),
        {"skip_rows": [3], "scale": "zscore", "metric": "minkowski", "p": 3},
    ),
    "grouped thousands": (
        "observations",
        format_rows("xy", [[f"1.00{i % 10}.000", i % 5] for i in range(12)], ";"),
        {},
    ),
    "transposed and compressed": (
        "observations",
        gzip.compress(format_csv(["species", *IDS], [[f"s{i}", *row] for i, row in enumerate(COUNTS.T)]).encode()),
        {"transpose": True},
    ),
    "workbook": (
        "observations",
        encode_xlsx([["notes"]], label_rows("abcde", COUNTS.tolist())),
        {"sheet": "2", "missing_as_zero": True},
    ),
    "long table": (
        "long",
        format_csv(["plot", "species", "n"], [[IDS[i], f"s{j}", COUNTS[i, j]] for i, j in np.argwhere(COUNTS)]),
        {"input": "long"},
    ),
    "ranks": (
        "ranks",
        format_rows("wxyz", np.where(RANKS > 3, 0, RANKS)),
        {"input": "ranks", "missing_values": ["0"], "unranked": "last"},
    ),
    "orderings": (
        "orderings",
        format_rows(["1st", "2nd", "3rd", "4th"], np.array(list("-wxyz"))[RANKS]),
        {"input": "orderings", "items": list("vwxyz"), "unranked": "last"},
    ),
    "matrix": ("dissimilarities", format_rows(IDS, 1 - np.corrcoef(COUNTS).round(4)), {"input": "dissimilarities"}),
}
CASES = [
    pytest.param(analysis, name, id=f"{analysis.name}-{name}")
    for analysis in ANALYSES
    for name, (input_kind, _, _) in FILES.items()
    if analysis.takes_files and input_kind in get_input_kinds(analysis.request)
]


def _is_accepted(schema, value):
    return schema is not None and value in schema.get("enum", [schema.get("const", value)])


def assert_replays(client, analysis, content, files, options):
    fields = get_form_fields(analysis.request)
    options = {name: value for name, value in options.items() if _is_accepted(fields.get(name), value)}
    files = {name: file for name, file in files.items() if name in get_file_fields(analysis.request)}
    result = get_result(client, content, analysis.path, files, **options)
    assert get_result(client, content, analysis.path, files, **result["options"]) == result


@pytest.mark.parametrize(("analysis", "name"), CASES)
def test_options_reproduce_the_result(client, analysis, name):
    _, content, options = FILES[name]
    options = options | {"group": "arm", "permutations": 19}
    if not analysis.request.supports_row_weights:
        options.pop("row_weights", None)
    files = {"metadata": format_columns(**METADATA), "other": format_rows("xy", POINTS, "\t")}
    assert_replays(client, analysis, content, files, options)


@pytest.mark.parametrize(
    "analysis", [entry for entry in ANALYSES if "queries" in entry.request.model_fields], ids=lambda entry: entry.name
)
def test_options_reproduce_a_result_with_queries(client, analysis):
    if "observations" in get_input_kinds(analysis.request):
        content = format_columns(q1=ANSWERS[COUNTS[:, 0] // 2], x=POINTS[:, 0], hue=["red", "blue"] * 6)
        assert_replays(client, analysis, content, {"queries": "hue;x;q1\nred;0,5;Agree\n"}, {})
        assert_replays(client, analysis, encode_npy(POINTS), {"queries": encode_npy(POINTS[:2])}, {})
    else:
        assert_replays(client, analysis, format_rows("wxyz", RANKS), {"queries": "1,2,4,3\n"}, {"input": "ranks"})


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda entry: entry.name)
def test_options_reproduce_a_json_request(client, analysis):
    result = client.post_json(analysis.path, **analysis.example)
    options = dict(result["options"])
    if "other" in options:
        options["other"] = analysis.example["other"] | options["other"]
    assert client.post_json(analysis.path, **analysis.example | options) == result
