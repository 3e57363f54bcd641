"""The JSON forms of a table, multiple-choice columns, `axis: columns`, and the warnings about rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from testkit.clients import get_first_error

ROUTE = "/v1/distances"


def compute_condensed(client, observations, **options):
    return np.array(
        client.post_json(ROUTE, observations=observations, layout="condensed", **options)["condensed"], float
    )


def get_warning_ids(client, rows, **options):
    warnings = client.post_json(ROUTE, observations={"rows": rows}, **options)["warnings"]
    return {warning["code"]: warning["ids"] for warning in warnings if warning["ids"]}


@pytest.mark.parametrize(
    "observations",
    [
        {"ids": [7, "8"], "columns": ["x", "y"], "rows": [[0, 0], [3, 4]]},
        {"ids": [7, 8], "rows": [{"x": 0, "y": 0}, {"y": 4, "x": 3}]},
        {"columns": [{"name": "key", "type": "id"}], "rows": [{"key": 7, "x": 0, "y": 0}, {"key": 8, "x": 3, "y": 4}]},
        {"ids": [7, 8], "columns": ["x", "y", "z1", {"name": "z*", "type": "ignore"}], "rows": [[0, 0, 1], [3, 4, 9]]},
    ],
)
def test_equivalent_json_tables(client, observations):
    result = client.post_json(ROUTE, observations=observations)
    assert (result["ids"], result["matrix"]) == (["7", "8"], [[0, 5], [5, 0]])
    assert [column["name"] for column in result["columns"]] == ["x", "y"]


def test_flat_list_is_one_column_or_one_query(client):
    assert client.post_json(ROUTE, observations={"rows": [1, 4]}, queries={"rows": [0, 2]})["matrix"] == [
        [1, 4],
        [1, 2],
    ]
    assert client.post_json(ROUTE, observations={"rows": [[0, 0]]}, queries={"rows": [3, 4]})["matrix"] == [[5]]


def test_exact_declaration_overrides_a_pattern(client):
    columns = [{"name": "q2", "weight": 3, "label": "How often?"}, {"name": "q*", "type": "ordinal", "weight": 2}]
    result = client.post_json(
        ROUTE, observations={"columns": columns, "rows": [{"q1": 1, "q2": 1}, {"q1": 2, "q2": 5}]}
    )
    actual = [(column["type"], column["weight"], column.get("label")) for column in result["columns"]]
    assert actual == [("ordinal", 2, None), ("ordinal", 3, "How often?")]


@pytest.mark.parametrize("columns", [{"x": "numeric"}, [{"name": "x", "type": "number"}], [{"type": "numeric"}], [3]])
def test_invalid_columns_error_has_a_valid_example(client, columns):
    error = client.post_invalid(ROUTE, observations={"columns": columns, "rows": [[1]]})
    assert error["field"] == "observations.columns"
    example = error["message"][error["message"].index('["') : error["message"].rindex("]") + 1]
    body = f'{{"observations": {{"columns": {example}, "rows": [[30, "low", "x"]]}}}}'
    assert client.post(ROUTE, content=body, headers={"content-type": "application/json"}).status_code == 200


@pytest.mark.parametrize("base", [2**53, 2**63, 2**64, -(2**70), 10**40])
def test_large_integers_stay_distinct(client, base):
    values = [base, base + 1, base]
    observations = {
        "ids": [base, base + 1, base + 2],
        "columns": [{"name": "x", "type": "categorical"}],
        "rows": values,
    }
    result = client.post_json(ROUTE, observations=observations, layout="condensed")
    assert (result["condensed"], result["ids"][1]) == ([1, 0, 1], str(base + 1))
    assert compute_condensed(client, {"columns": result["columns"], "rows": values}).tolist() == [1, 0, 1]
    rankings = {"form": "orderings", "rows": [values[:2], values[1:]]}
    assert client.post_json("/v1/rankings/distances", rankings=rankings, layout="condensed")["condensed"] == [1]


@pytest.mark.parametrize("format_cell", [";".join, " | ".join, ", ".join, list])
def test_multiple_choice_column_is_one_jaccard_term(client, format_cell):
    rng, names = np.random.default_rng(0), np.array([f"option {index}" for index in range(70)])
    flags, sizes = rng.random((12, 70)) < 0.2, rng.random(12)
    cells = [format_cell(rng.permutation(names[row]).tolist()) for row in flags]
    columns = [{"name": "owns", "type": "multiple_choice", "weight": 2}, "size"]
    observations = {"columns": columns, "rows": [[cell, size] for cell, size in zip(cells, sizes, strict=True)]}
    terms = 2 * pdist(flags, "jaccard"), pdist(sizes[:, None]) / np.ptp(sizes)
    result = client.post_json(ROUTE, observations=observations, layout="condensed")
    assert_allclose(result["condensed"], sum(terms) / 3)
    assert_allclose(result["column_shares"]["owns"], terms[0].sum() / sum(terms).sum())
    assert_allclose(compute_condensed(client, observations | {"columns": result["columns"]}), sum(terms) / 3)


def test_multiple_choice_with_missing_empty_and_new_choices(client):
    observations = {"columns": [{"name": "x", "type": "multiple_choice"}], "rows": [["1,3"], [1], [[]], [None]]}
    result = client.post_json(ROUTE, observations=observations, queries={"rows": [["1,7,8"], [[]]]})
    assert result["matrix"] == [[3 / 4, 2 / 3, 1, None], [1, 1, 0, None]]


def test_declared_choice_may_contain_the_separator(client):
    column = {"name": "x", "type": "multiple_choice", "levels": ["TV", "Yes, often", "Yes"]}
    rows = ["Yes, often, tv", "Yes, TV", "Yes, often"]
    assert_allclose(compute_condensed(client, {"columns": [column], "rows": rows}), [2 / 3, 1 / 2, 1])
    error = client.post_invalid(ROUTE, observations={"columns": [column], "rows": ["TV", "TV, radio"]})
    assert (error["row"], error["column"]) == ("2", "x")


@pytest.mark.parametrize("metric", ["correlation", "cosine"])
def test_columns_are_compared_over_the_rows_that_both_have(client, metric):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((40, 6)) < 0.2, np.nan, rng.normal(size=(40, 6)) + np.array([0, 1, 2, 3, 4, 1e6]))
    weights = rng.integers(1, 4, 40)

    def compute_distance(first, second):
        is_known = ~np.isnan(first + second)
        return pdist([first[is_known], second[is_known]], metric)[0]

    rows = np.column_stack([np.nan_to_num(values, nan=-99), weights]).tolist()
    options = {"axis": "columns", "metric": metric, "missing_values": [-99], "row_weights": "7"}
    result = client.post_json(ROUTE, observations={"rows": rows}, **options)
    assert result["ids"] == list("123456")
    assert_allclose(result["matrix"], squareform(pdist(values.repeat(weights, axis=0).T, compute_distance)))
    assert np.array_equal(result["matrix"], np.transpose(result["matrix"]))
    assert client.post_json(ROUTE, observations={"rows": rows}, **result["options"]) == result


def test_correlation_with_a_column_that_is_constant_where_shared_is_unknown(client):
    rows = [[0.1, 1, 2], [0.1, 2, 4], [0.1, 4, 8], [0.7, None, None]]
    assert_allclose(
        compute_condensed(client, {"rows": rows}, axis="columns", metric="correlation"), [np.nan, np.nan, 0]
    )


def test_columns_are_transformed_and_scaled_before_they_are_transposed(client):
    counts = np.random.default_rng(0).integers(1, 9, (7, 4))
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    actual = compute_condensed(
        client, {"rows": counts.tolist()}, axis="columns", transform=["hellinger"], scale="zscore"
    )
    assert_allclose(actual, pdist(((roots - roots.mean(axis=0)) / roots.std(axis=0, ddof=1)).T))


def test_items_of_rankings_are_compared_by_their_ranks(client):
    rankings = {"form": "orderings", "rows": [["a", "b", "c"], ["b", "a"], ["c"]]}
    result = client.post_json("/v1/neighbors", rankings=rankings, axis="columns", unranked="last", metric="manhattan")
    assert (result["neighbors"][0], result["distances"][0]) == (["b", "c"], [2, 4.5])


def test_metadata_describes_the_columns_unless_where_uses_it(client):
    observations = {"columns": list("abcd"), "rows": [[1, 2, 8, 9], [2, 2, 7, 9], [9, 1, 1, 9]]}
    metadata = {"ids": list("dcba"), "columns": ["scale"], "rows": ["y", "y", "x", "x"]}
    result = client.post_json(
        "/v1/permanova", observations=observations, axis="columns", metadata=metadata, group="scale"
    )
    assert [(group["name"], group["rows"]) for group in result["groups"]] == [("x", 2), ("y", 2)]
    options = {"metadata": {"columns": ["wave"], "rows": [1, 1, 2]}, "where": ["wave == 1"]}
    expected = pdist(np.transpose(observations["rows"][:2]))
    assert_allclose(compute_condensed(client, observations, axis="columns", **options), expected)


@pytest.mark.parametrize("options", [{"axis": "columns"}, {"metric": "euclidean", "scale": "zscore"}])
def test_suggestions_for_a_categorical_column_are_valid(client, options):
    body = {"observations": {"rows": [[1, 2, "a"], [3, 5, "b"]]}} | options
    suggestions = get_first_error(client.post(ROUTE, json=body))["suggestions"]
    assert [client.post(ROUTE, json=body | each["options"]).status_code for each in suggestions] == [200] * len(
        suggestions
    )
    assert suggestions[0]["options"] == {"exclude": ["3"]}


def test_near_empty_rows_are_named(client):
    rows = [[1, 2, 3, 4, 5], [2, 3, 4, 5, None], [1, None, None, None, 2], [5, 4, 3, 2, 1], [0, 1, 0, 1, 0]]
    assert get_warning_ids(client, rows) == {"near_empty_rows": ["3"]}
    assert get_warning_ids(client, rows, min_row_coverage=0.5) == {}


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({"metric": "bray_curtis"}, ["all_zero_rows", "unequal_row_totals"]),
        ({"metric": "jaccard", "transform": ["row_total"]}, ["all_zero_rows", "unequal_row_totals"]),
        ({"metric": "bray_curtis", "transform": ["hellinger"]}, ["all_zero_rows"]),
        ({"metric": "bray_curtis", "rarefy": 20}, []),
        ({"metric": "euclidean"}, []),
    ],
)
def test_zero_and_unequal_row_totals_are_named_where_they_matter(client, options, codes):
    rows = [[500, 400], [0, 0], [10, 20], [300, 700]]
    ids = {"all_zero_rows": ["2"], "unequal_row_totals": ["3"]}
    assert get_warning_ids(client, rows, **options) == {code: ids[code] for code in codes}
