"""The description of an input, its metadata, and the metric that suits it."""

import numpy as np
import pytest

from tests.io.checks.helpers import format_columns, format_csv, get_result, merge_first_suggestions

ROUTE = "/v1/inspect"
RNG = np.random.default_rng(0)
SHAPE = (30, 6)
COUNTS = RNG.poisson(6, SHAPE) * (RNG.random(SHAPE) < 0.5)
RANKS = RNG.permuted(np.tile(np.arange(1, 7), (30, 1)), axis=1)


def format_table(values):
    return format_csv(["id", *"abcdef"], [[f"r{index}", *row] for index, row in enumerate(values)])


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (COUNTS, {"metric": "bray_curtis"}),
        (np.where(COUNTS, COUNTS.astype(str), ""), {"metric": "bray_curtis"}),
        (np.sign(COUNTS), {"metric": "jaccard"}),
        (np.where(COUNTS, "x", ""), {"metric": "jaccard"}),
        (RNG.integers(0, 5, SHAPE), {"metric": "manhattan"}),
        (RNG.choice(["Never", "Sometimes", "Always"], SHAPE), {"metric": "manhattan"}),
        (np.column_stack([COUNTS[:, 1:], ["red", "blue"] * 15]), {"metric": "gower"}),
        (RNG.normal(9, 1, SHAPE) * [1, 1, 10, 100, 1, 0.1], {"metric": "euclidean", "scale": "zscore"}),
        (RNG.normal(size=SHAPE), {"metric": "euclidean"}),
        (RANKS, {"metric": "kendall", "input": "ranks"}),
        (np.where(RANKS < 4, RANKS.astype(str), "NA"), {"metric": "kendall", "input": "ranks", "unranked": "last"}),
    ],
    ids=lambda value: "-".join(value.values()) if isinstance(value, dict) else "",
)
def test_suggested_metric_suits_the_values_and_can_be_applied(client, values, options):
    result = get_result(client, format_table(values), ROUTE)
    assert (result["suggested_metric"]["metric"], result["suggested_metric"]["options"]) == (options["metric"], options)
    fixes = {
        name: value for problem in result["problems"] for name, value in problem["suggestions"][0]["options"].items()
    }
    get_result(client, format_table(values), "/v1/neighbors", **options | fixes)


def test_metadata_group_and_selection_are_applied(client):
    content = format_columns(x=[1.5, 7, 3, 4], y=[2, 1, 9, 9], hue=["red", "red", "blue", "red"], arm=[1, 2, 1, 2])
    files = {"metadata": format_columns(soil=["wet", "dry", "wet", "wet"], ph=[5.5, 6, 7, 4])}
    result = get_result(client, content, ROUTE, files, group="arm", exclude=["hue"], where=["soil = wet"])
    assert [column["type"] for column in result["columns"]] == [
        "id",
        "numeric",
        "numeric",
        "categorical",
        "categorical",
    ]
    assert [column["type"] for column in result["metadata_columns"]] == ["id", "categorical", "numeric"]
    assert (result["ids"], result["rows"][0], result["problems"]) == (["r0", "r2", "r3"], [1.5, 2, 1], [])
    assert result["dropped"] == {"rows": ["r1"], "columns": ["hue"]}
    assert result["categories"]["soil"] == [{"value": "wet", "count": 3}, {"value": "dry", "count": 1}]
    assert result["suggested_metric"]["metric"] == "euclidean"


def test_columns_include_the_fixes_of_the_best_reading(client):
    content = format_columns(q1=[1, 2, 99, 5], q2=[3, 1, 2, 2], q3=[4, 4, 1, 2], survey_weight=[0.5, 1.5, 1, 1])
    columns = get_result(client, content, ROUTE)["columns"]
    expected = get_result(client, content, missing_values=["99"], exclude=["survey_weight"])["matrix"]
    assert get_result(client, content, columns=columns)["matrix"] == expected


def test_suggestions_apply_to_a_data_set(client):
    content = format_columns(q1=[1, 2, 99, 5], x=["1,200", 7, 5, 9]) + "Total,107,1221\n"
    dataset = client.post_file("/v1/datasets", content.encode()).json()
    fixes = merge_first_suggestions(dataset["problems"]) | {"columns": [{"name": "q1", "type": "ordinal"}]}
    result = client.post_json(ROUTE, dataset=dataset["id"], **fixes)
    assert (result["problems"], result["rows"]) == ([], [[1, 1200], [2, 7], [None, 5], [5, 9]])
    assert result["columns"][1]["levels"] == [1, 2, 5]


def test_invalid_declarations_are_problems(client):
    columns = [{"name": name, "type": "ordinal", "levels": ["a", "b"]} for name in "yz"]
    result = get_result(client, format_columns(x=[1, 5], y=["a", "c"], z=["d", "b"]), ROUTE, columns=columns)
    assert [(problem["row"], problem["column"]) for problem in result["problems"]] == [("r1", "y"), ("r0", "z")]
    assert (result["rows"], result["columns"][2:]) == ([[1], [5]], columns)


def test_matrix_is_the_best_reading_of_a_square_table(client):
    result = get_result(client, ",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n", ROUTE)
    assert (result["input"], len(result["problems"]), "suggested_metric" in result) == ("dissimilarities", 1, False)
