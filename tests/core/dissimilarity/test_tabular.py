"""Tabular metrics, transforms and scaling, tested through `/v1/distances`."""

import io
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist, squareform

from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from testkit import workloads
from testkit.clients import assert_problem

ROUTE = "/v1/distances"
COUNTS = np.array([[4.0, 0, 12, 1], [9, 1, 0, 3], [0, 25, 6, 2], [1, 4, 30, 7], [2, 2, 5, 16]])
MOOD_LEVELS = ["awful", "poor", "fair", "good", "great"]


def build_request(rows, columns=None, **options):
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    return {"observations": {"rows": rows, "columns": columns}, **options}


def fetch_condensed(client, rows, columns=None, **options):
    result = client.post_json(ROUTE, **build_request(rows, columns, layout="condensed", **options))
    return np.array(result["condensed"], float)


def declare_columns(*names, **attributes):
    return [{"name": name, **attributes} for name in names]


def normalize_rows(values):
    return values / values.sum(axis=1, keepdims=True)


def test_result_reports_resolved_options_and_columns(client):
    assert client.post_json(ROUTE, **build_request([[0, 0], [3, 4]])) == {
        "ids": ["1", "2"],
        "options": {"metric": "euclidean", "transform": [], "scale": "none", "layout": "square"},
        "warnings": [],
        "columns": declare_columns("1", "2", type="numeric", weight=1),
        "column_shares": {"1": 0.36, "2": 0.64},
        "matrix": [[0, 5], [5, 0]],
    }


def test_mahalanobis_with_only_constant_columns_is_zero(client):
    body = build_request([[2, 5], [2, 5]], metric="mahalanobis", queries={"rows": [[1, 1]]})
    assert client.post_json(ROUTE, **body)["matrix"] == [[0, 0]]


@pytest.mark.parametrize("metric", TABLE_METRICS)
def test_resolved_options_reproduce_the_result(client, metric):
    options = workloads.create_metric_options(metric, "1234", p="inf")
    result = client.post_json(ROUTE, **build_request(COUNTS, **options))
    replay = build_request(COUNTS, result["columns"], tree=options.get("tree"), **result["options"])
    assert client.post_json(ROUTE, **replay) == result


@pytest.mark.parametrize(
    ("column_types", "metric"),
    [("numeric numeric", "euclidean"), ("ordinal ordinal", "euclidean"), ("numeric ordinal", "gower")],
)
def test_default_metric_depends_on_column_types(client, column_types, metric):
    columns = [
        {"name": name, "type": column_type} for name, column_type in zip("ab", column_types.split(), strict=True)
    ]
    assert client.post_json(ROUTE, **build_request([[1, 2], [2, 1]], columns))["options"]["metric"] == metric


def test_one_row_has_no_pairs(client):
    assert client.post_json(ROUTE, **build_request([[1, 2]], scale="zscore"))["matrix"] == [[0]]
    assert len(fetch_condensed(client, [[1, None]])) == 0


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (["sqrt"], np.sqrt(COUNTS)),
        (["log1p"], np.log(COUNTS + 1)),
        (["presence"], COUNTS > 0),
        (["row_total"], normalize_rows(COUNTS)),
        (["hellinger"], np.sqrt(normalize_rows(COUNTS))),
        (["sqrt", "wisconsin"], normalize_rows(np.sqrt(COUNTS / COUNTS.max(axis=0)))),
    ],
)
def test_transform_matches_its_formula(client, transform, expected):
    assert_allclose(fetch_condensed(client, COUNTS, transform=transform), pdist(expected))


def test_table_transform_follows_column_transform_and_skips_ordinal_columns(client):
    columns = [{"name": "a", "transform": ["log"]}, {"name": "b"}, {"name": "c", "type": "ordinal"}]
    actual = fetch_condensed(
        client, [[1, 9, 1], [np.e**4, 0, 4], [1, 0, 9]], columns, metric="manhattan", transform=["sqrt"]
    )
    assert_allclose(actual, [2 + 3 + 0.5, 3 + 1, 2 + 0.5])


def test_wisconsin_preserves_zero_rows_and_columns(client):
    assert_allclose(fetch_condensed(client, [[0, 0], [0, 5]], transform=["wisconsin"]), [1])


@pytest.mark.parametrize(
    ("scale", "center", "spread"),
    [
        ("zscore", COUNTS.mean(0), COUNTS.std(0, ddof=1)),
        ("mean_absolute", COUNTS.mean(0), abs(COUNTS - COUNTS.mean(0)).mean(0)),
        ("median_absolute", np.median(COUNTS, 0), np.median(abs(COUNTS - np.median(COUNTS, 0)), 0)),
        ("range", COUNTS.min(0), np.ptp(COUNTS, axis=0)),
    ],
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_queries_use_the_scaling_fitted_to_observations(client, metric, scale, center, spread):
    queries = np.array([[50.0, -3, 1, 0], [2, 2, 5, 16]])
    result = client.post_json(
        ROUTE, **build_request(COUNTS, metric=metric, scale=scale, queries={"rows": queries.tolist()})
    )
    assert result["query_ids"] == ["1", "2"]
    expected = cdist((queries - center) / spread, (COUNTS - center) / spread, metric)
    assert_allclose(result["matrix"], expected, atol=1e-14)


@pytest.mark.parametrize("metric", TABLE_METRICS)
def test_query_equal_to_a_row_has_identical_distances_despite_an_outlying_query(client, metric):
    rows = workloads.generate_community(300, 0, species_count=6) + np.arange(1, 7)
    body = build_request(rows, transform=["sqrt"], **workloads.create_metric_options(metric, "123456", p=3))
    queries = {"rows": [*rows[:70].tolist(), [1e6, 0, 1, 2, 3, 4]]}
    assert (
        client.post_json(ROUTE, **body, queries=queries)["matrix"][:70]
        == client.post_json(ROUTE, **body)["matrix"][:70]
    )


def test_wisconsin_and_gower_are_fitted_to_observations_only(client):
    body = build_request([[2, 0], [0, 4]], queries={"rows": [[6, 4]]})
    assert client.post_json(ROUTE, **body, metric="manhattan", transform=["wisconsin"])["matrix"] == [[0.5, 1.5]]
    assert client.post_json(ROUTE, **body, metric="gower")["matrix"] == [[1.5, 1.5]]


def test_constant_column_contributes_zero_and_keeps_its_weight(client):
    rows = [[0, 7, 1], [4, 7, None], [2, 7, 1]]
    assert_allclose(fetch_condensed(client, rows, metric="gower"), [1 / 2, 1 / 6, 1 / 4])
    assert_allclose(fetch_condensed(client, rows, metric="manhattan", scale="zscore"), [3, 1, 1.5])
    assert_allclose(fetch_condensed(client, [[0, 7], [4, 7], [2, 7]], metric="mahalanobis"), [2, 1, 1])


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({"scoring": "declared"}, [1 / 4, 1 / 4, 2 / 4, 4 / 4]),
        ({"scoring": "observed"}, [0, 0, 1 / 3, 1]),
        ({"scoring": "midrank"}, [0, 0, 1.5 / 2.5, 1]),
    ],
)
@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_ordinal_scoring_gives_expected_scores(client, metric, options, scores):
    rows, columns = (
        [["poor"], ["poor"], ["fair"], ["great"]],
        declare_columns("mood", type="ordinal", levels=MOOD_LEVELS, **options),
    )
    assert_allclose(fetch_condensed(client, rows, columns, metric=metric), pdist(np.c_[scores]))
    assert_allclose(
        fetch_condensed(client, rows, columns, scale="zscore"), pdist(np.c_[scores]) / np.std(scores, ddof=1)
    )


def test_asymmetric_binary_column_excludes_joint_absences(client):
    result = client.post_json(
        ROUTE, **build_request([[False], [False], [True]], declare_columns("rare", type="binary", asymmetric=True))
    )
    assert result["matrix"] == [[0, None, 1], [None, 0, 1], [1, 1, 0]]
    assert [(warning["code"], warning["ids"]) for warning in result["warnings"]] == [("unknown_pairs", ["1", "2"])]


def test_warning_identifies_pair_without_common_columns(client):
    result = client.post_json(
        ROUTE, **build_request([[1, None], [1, 2]], queries={"rows": [[None, 2]], "ids": ["new"]})
    )
    assert result["matrix"] == [[None, 0]]
    assert result["warnings"][0]["ids"] == ["1", "new"]


@pytest.mark.parametrize(
    ("options", "compute_term"),
    [
        ({"metric": "euclidean"}, lambda x, y: (x - y) ** 2),
        ({"metric": "manhattan"}, lambda x, y: abs(x - y)),
        ({"metric": "bray_curtis"}, lambda x, y: abs(x - y)),
        ({"metric": "minkowski", "p": 3}, lambda x, y: abs(x - y) ** 3),
        ({"metric": "canberra"}, lambda x, y: abs(x - y) / (x + y)),
        ({"metric": "matching"}, lambda x, y: np.sign(abs(x - y))),
        ({"metric": "gower"}, lambda x, y: abs(x - y) / [4, 8, 12, 16]),
    ],
)
def test_column_shares_are_the_terms_summed_over_all_pairs(client, options, compute_term):
    rng, weights = np.random.default_rng(0), np.array([3, 0, 1, 0.5])
    rows = rng.integers(1, 6, size=(50, 4)) * np.arange(1.0, 5)
    rows[rng.random(rows.shape) < 0.1] = np.nan
    totals = np.nansum([compute_term(x, y) for x, y in combinations(rows, 2)], axis=0) * weights
    columns = [{"name": name, "weight": weight} for name, weight in zip("abcd", weights, strict=True)]
    body = build_request(np.where(np.isnan(rows), None, rows), columns, **options)
    shares = client.post_json(ROUTE, **body)["column_shares"]
    assert_allclose([shares[name] for name in "abcd"], totals / totals.sum())


def test_sampled_shares_are_close_to_the_exact_ones(client):
    rows = workloads.generate_noise(900, 0, 3) * [1, 1.3, 1.6]
    totals = np.array([(pdist(rows[:, [column]]) ** 3).sum() for column in range(3)])
    shares = client.post_json("/v1/neighbors", **build_request(rows, metric="minkowski", p=3))["column_shares"]
    assert_allclose(list(shares.values()), totals / totals.sum(), atol=0.005)


def test_dominant_column_warning_is_resolved_by_scaling(client):
    body = build_request(COUNTS * [1, 1, 1000, 1], declare_columns("a", "b", "grams", "d"))
    (warning,) = client.post_json(ROUTE, **body)["warnings"]
    assert warning["code"] == "dominant_column"
    assert "grams" in warning["message"]
    assert client.post(f"{ROUTE}?format=npy", json=body).headers["Ordina-Warnings"] == "dominant_column"
    assert client.post_json(ROUTE, **body, scale="zscore")["warnings"] == []


@pytest.mark.parametrize("layout", ["square", "condensed"])
def test_streamed_result_is_identical_in_every_format(client, layout):
    rows = workloads.generate_noise(600, 0, 3)
    body, expected = build_request(rows, layout=layout), pdist(rows)
    json_values = np.array(client.post_json(ROUTE, **body)["matrix" if layout == "square" else "condensed"])
    assert_allclose(json_values, squareform(expected) if layout == "square" else expected)
    assert np.array_equal(np.load(io.BytesIO(client.post(f"{ROUTE}?format=npy", json=body).content)), json_values)
    lines = client.post(f"{ROUTE}?format=csv", json=body).text.splitlines()
    value_columns = range(1, 601) if layout == "square" else 2
    assert np.array_equal(np.loadtxt(lines[1:], delimiter=",", usecols=value_columns), json_values)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "id,1,2,3\n1,0.0,1.0,3.0\n2,1.0,0.0,2.0\n3,3.0,2.0,0.0\n"),
        ({"layout": "condensed"}, "first,second,distance\n1,2,1.0\n1,3,3.0\n2,3,2.0\n"),
        ({"queries": {"rows": [[5]], "ids": ["new"]}}, "id,1,2,3\nnew,5.0,4.0,2.0\n"),
    ],
)
def test_csv_includes_row_ids(client, options, expected):
    assert client.post(f"{ROUTE}?format=csv", json=build_request([[0], [1], [3]], **options)).text == expected


@pytest.mark.parametrize(
    ("rows", "columns", "options", "field", "row", "column"),
    [
        ([[2], [0]], declare_columns("pay", transform=["log"]), {}, "observations", "2", "pay"),
        ([[2], [-1]], None, {"transform": ["hellinger"]}, "observations", "2", "1"),
        ([[2], [1]], None, {"transform": ["sqrt"], "queries": {"rows": [[-4]], "ids": ["new"]}}, "queries", "new", "1"),
        ([[2], [1]], declare_columns("pay", transform=["row_total"]), {}, "observations.columns", None, "pay"),
        ([["a"], ["b"]], None, {"transform": ["sqrt"]}, "transform", None, None),
        ([[1], [1], [1], [9]], declare_columns("visits"), {"scale": "median_absolute"}, "scale", None, "visits"),
        ([[1], [2]], None, {"scale": "range", "queries": {"rows": [[1e300]]}}, "queries", "1", "1"),
        ([[1], [-2]], declare_columns("cover"), {"metric": "jaccard"}, "observations", "2", "cover"),
        ([["a"], ["b"]], declare_columns("hue"), {"metric": "cosine"}, "metric", None, "hue"),
        ([[1, 2], [3, None]], None, {"metric": "correlation"}, "observations", "2", "2"),
        ([[1, 2], [0, 0]], None, {"metric": "cosine"}, "observations", "2", None),
        ([[0.1, 0.1, 0.1], [1, 2, 3]], None, {"metric": "correlation"}, "observations", "1", None),
        ([[1], [2], [4]], declare_columns("x", weight=2), {"metric": "mahalanobis"}, "observations.columns", None, "x"),
        ([[1, 2], [2, 1]], None, {"metric": "mahalanobis"}, "metric", None, None),
        (COUNTS[:, [0, 1, 0]], declare_columns("m", "other", "cm"), {"metric": "mahalanobis"}, "metric", None, "cm"),
        ([[1], [2]], declare_columns("x", weight=0), {}, "observations.columns", None, None),
        ([[1], [2]], None, {"metric": "minkowski"}, "p", None, None),
        ([[1], [2]], None, {"p": 3}, "p", None, None),
        ([[1], [2]], None, {"metric": "gower", "scale": "range"}, "scale", None, None),
        ([[1], [2]], None, {"layout": "condensed", "queries": {"rows": [[1]]}}, "layout", None, None),
    ],
)
def test_invalid_input_error_identifies_its_location(client, rows, columns, options, field, row, column):
    error = client.post_invalid(ROUTE, **build_request(rows, columns, **options))
    assert (error["field"], error.get("row"), error.get("column")) == (field, row, column)


def test_minkowski_exponent_below_one_is_rejected(client):
    error = client.post_invalid(ROUTE, **build_request([[1], [2]], metric="minkowski", p=0.5))
    assert error["field"].split(".")[0] == "p"


def test_pair_count_above_the_limit_is_rejected(client):
    problem = assert_problem(client.post(ROUTE, json=build_request([[1]] * 30_000)), 422)
    assert problem["type"] == "urn:ordina:problem:past-limit"
