"""Dissimilarity sources compared with oracles, on inputs that cross every kernel's tile boundaries."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from ordina.analyses.inputs.sources import resolve_source
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from ordina.core.errors import InputError
from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from testkit import workloads
from tests.core.dissimilarity import oracles

SCIPY_NAMES = {
    "euclidean": "euclidean",
    "squared_euclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "correlation": "correlation",
    "canberra": "canberra",
    "mahalanobis": "mahalanobis",
    "bray_curtis": "braycurtis",
    "matching": "hamming",
}


def resolve_request(**request):
    return resolve_source(SourceRequest(**request), Limits())


def build_table_source(rows, metric, weights=None, **options):
    columns = None if weights is None else [{"name": f"v{c}", "weight": float(w)} for c, w in enumerate(weights)]
    options = workloads.create_metric_options(metric, "1234567") | options
    if "tree" in options:  # A star tree treats all columns alike, as the other metrics do.
        options["tree"] = "(1:1,2:1,3:1,4:1,5:1,6:1,7:1);"
    return resolve_request(observations={"rows": rows, "columns": columns}, **options).source


def build_ranking_source(rows, metric, form="ranks", **options):
    return resolve_request(rankings={"form": form, "rows": rows}, metric=metric, **options).source


def generate_abundances(row_count, column_count, seed=0):
    rng, shape = np.random.default_rng(seed), (row_count, column_count)
    return rng.gamma(2, size=shape).round(1) * (rng.random(shape) < 0.7)


def build_source(metric, rows):
    return build_ranking_source(rows, metric) if metric in RANKING_METRICS else build_table_source(rows, metric)


def generate_metric_input(metric, row_count, seed):
    if metric in RANKING_METRICS:
        return workloads.generate_rankings(row_count, seed, item_count=7).astype(float)
    return generate_abundances(row_count, 7, seed) + np.eye(7)[0]


@pytest.mark.parametrize("shape", [(300, 9), (140, 53)])
@pytest.mark.parametrize("metric", SCIPY_NAMES)
def test_agrees_with_scipy(metric, shape):
    rows = generate_abundances(*shape)
    assert_allclose(build_table_source(rows, metric).compute_condensed(), pdist(rows, SCIPY_NAMES[metric]), rtol=1e-11)


def test_mahalanobis_uses_the_covariance_of_all_rows():
    rows = generate_abundances(9000, 4) @ np.triu(np.ones((4, 4)))
    actual = build_table_source(rows, "mahalanobis").compute_block(slice(8990, None), slice(8990, None))
    assert_allclose(squareform(actual), pdist(rows[8990:], "mahalanobis", VI=np.linalg.inv(np.cov(rows.T))), rtol=1e-11)


@pytest.mark.parametrize("p", [1, 1.001, 1.5, 2, 3, 4, 7.3, 60])
def test_minkowski_agrees_with_scipy_to_rounding(p):
    rows = generate_abundances(150, 30) - 1
    assert_allclose(
        build_table_source(rows, "minkowski", p=p).compute_condensed(), pdist(rows, "minkowski", p=p), rtol=1e-14
    )


@pytest.mark.parametrize("metric", ["jaccard", "dice"])
@pytest.mark.parametrize("column_count", [12, 64, 1700])
def test_presence_absence_metrics_agree_with_scipy(metric, column_count):
    rows = generate_abundances(140, column_count)
    assert_allclose(build_table_source(rows, metric).compute_condensed(), pdist(rows > 0, metric), rtol=1e-14)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_weighted_cosine_and_correlation_agree_with_scipy(metric):
    rows, weights = generate_abundances(20, 6) - 1, np.array([1, 2, 0.5, 3, 0, 1])
    assert_allclose(
        build_table_source(rows, metric, weights).compute_condensed(), pdist(rows, metric, w=weights), rtol=1e-11
    )


@pytest.mark.parametrize("missing_fraction", [0, 0.45])
@pytest.mark.parametrize("metric", [name for name, m in TABLE_METRICS.items() if m.takes_missing and name != "gower"])
def test_weights_and_missing_cells_follow_the_definition(metric, missing_fraction):
    rng = np.random.default_rng(1)
    rows, weights = generate_abundances(30, 6), rng.uniform(0.2, 3, 6)
    rows[rng.random(rows.shape) < missing_fraction] = np.nan
    expected = [oracles.compute_row_distance(metric, x, y, weights, 2.5) for x, y in combinations(rows, 2)]
    assert np.isnan(expected).any() == (missing_fraction > 0)
    assert_allclose(build_table_source(rows, metric, weights).compute_condensed(), expected, rtol=1e-13)


@pytest.mark.parametrize("missing_fraction", [0, 0.1, 0.7])
def test_gower_follows_the_definition(missing_fraction):
    rows, columns = workloads.generate_mixed_table(40, 2, column_count=11, missing_fraction=missing_fraction)
    columns[2]["asymmetric"], columns[0]["weight"], columns[3]["weight"] = True, 2.5, 0.5
    source = resolve_request(observations={"rows": rows, "columns": columns}).source
    assert_allclose(source.compute_condensed(), oracles.compute_gower_distances(rows, columns), rtol=1e-13)


@pytest.mark.parametrize("items", [2, 5, 12, 64, 65, 130, 256, 257, 2100])
@pytest.mark.parametrize("metric", RANKING_METRICS)
def test_strict_rankings_of_any_length_follow_the_definition(metric, items):
    ranks = workloads.generate_rankings(4, items, item_count=items).astype(float)
    ranks = np.vstack([ranks, items + 1 - ranks[0], np.roll(ranks[0], 1)])
    expected = [oracles.compute_ranking_distance(metric, x, y) for x, y in combinations(ranks, 2)]
    assert_array_equal(build_ranking_source(ranks, metric).compute_condensed(), expected)


@pytest.mark.parametrize("unranked", ["last", "ignore"])
@pytest.mark.parametrize("items", [4, 30, 2100])
@pytest.mark.parametrize(
    ("metric", "options"),
    [(name, {}) for name, measure in RANKING_METRICS.items() if measure.takes_ties]
    + [("kendall", {"tie_penalty": penalty}) for penalty in (0, 0.3, 1)],
)
def test_ties_and_unranked_items_follow_the_definition(metric, options, items, unranked):
    rng = np.random.default_rng(items)
    ranks = rng.integers(items // 2, size=(12 if items < 100 else 3, items)).astype(float)
    ranks[1:][rng.random(ranks[1:].shape) < 0.3] = np.nan
    oracle_ranks = np.nan_to_num(ranks, nan=items) if unranked == "last" else ranks
    expected = [oracles.compute_ranking_distance(metric, x, y, **options) for x, y in combinations(oracle_ranks, 2)]
    source = build_ranking_source(ranks, metric, unranked=unranked, normalize=False, **options)
    assert_allclose(source.compute_condensed(), expected, rtol=1e-15)


@pytest.mark.parametrize("unranked", ["last", "ignore"])
@pytest.mark.parametrize("metric", [name for name, measure in RANKING_METRICS.items() if measure.takes_ties])
def test_short_lists_from_many_items_follow_the_definition(metric, unranked):
    rng, items = np.random.default_rng(0), 300
    ranks = np.full((20, items), np.nan)
    ranks[1:, :8] = np.where(rng.random((19, 8)) < 0.6, rng.integers(4, size=(19, 8)), np.nan)
    ranks[19] = ranks[1]
    rows = [[rng.permutation(np.flatnonzero(row == rank)).tolist() for rank in range(4)] for row in ranks]
    rankings = {"form": "orderings", "rows": rows, "items": list(range(items))}
    source = resolve_request(rankings=rankings, metric=metric, unranked=unranked, normalize=False).source
    oracle_ranks = np.nan_to_num(ranks, nan=items) if unranked == "last" else ranks
    assert_array_equal(
        source.compute_condensed(),
        [oracles.compute_ranking_distance(metric, *pair) for pair in combinations(oracle_ranks, 2)],
    )
    assert source.find_duplicate_rows().tolist() == [*range(19), 1]


@pytest.mark.parametrize("has_ties", [False, True])
def test_kendall_is_unchanged_when_packed_bits_exceed_the_memory_cap(monkeypatch, has_ties):
    ranks = workloads.generate_rankings(30, 0, item_count=300) // (3 if has_ties else 1)
    expected = build_ranking_source(ranks, "kendall", tie_penalty=0.25).compute_condensed()
    monkeypatch.setattr("ordina.core.dissimilarity.rankings.vectorized.MAX_PACKED_BYTES", 100_000)
    assert_array_equal(build_ranking_source(ranks, "kendall", tie_penalty=0.25).compute_condensed(), expected)


@pytest.mark.parametrize("items", [5, 300])
@pytest.mark.parametrize("metric", ["cayley", "ulam"])
def test_last_item_may_be_omitted(metric, items):
    orders = workloads.generate_rankings(6, 0, item_count=items).argsort(axis=1)
    orders[1] = [*orders[0, -2::-1], orders[0, -1]]
    rankings = {"form": "orderings", "rows": orders[:, :-1].tolist(), "items": list(range(items))}
    actual = resolve_request(rankings=rankings, metric=metric, unranked="last").source.compute_condensed()
    assert_array_equal(actual, build_ranking_source(orders.tolist(), metric, "orderings").compute_condensed())


@pytest.mark.parametrize("metric", ["cayley", "ulam"])
def test_partial_ranking_edit_distance_uses_common_items(metric):
    ranks = workloads.generate_rankings(15, 3, item_count=9).astype(float)
    ranks[np.random.default_rng(3).random(ranks.shape) < 0.35] = np.nan
    expected = [oracles.compute_ranking_distance(metric, x, y) for x, y in combinations(ranks, 2)]
    assert_array_equal(
        build_ranking_source(ranks, metric, unranked="ignore", normalize=False).compute_condensed(), expected
    )


@pytest.mark.parametrize("metric", ["kendall", "cayley", "ulam"])
def test_edit_distances_equal_the_minimum_edit_count(metric):
    edit_counts = oracles.compute_edit_counts(metric, "fbdaec")
    source = build_ranking_source([list(ordering) for ordering in edit_counts], metric, "orderings")
    assert source.compute_block(slice(0, 1), slice(None))[0].tolist() == list(edit_counts.values())


@pytest.mark.parametrize("items", [2, 4, 5])
@pytest.mark.parametrize("metric", RANKING_METRICS)
def test_normalization_divides_by_the_maximum_distance(metric, items):
    orderings = [list(ordering) for ordering in oracles.compute_edit_counts("cayley", range(items))]
    assert build_ranking_source(orderings, metric, normalize=True).compute_condensed().max() == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("measure", [*TABLE_METRICS.values(), *RANKING_METRICS.values()], ids=lambda m: m.name)
class TestAxioms:
    def test_symmetry_and_the_zero_diagonal_are_exact(self, measure, seed):
        source = build_source(measure.name, generate_metric_input(measure.name, 150, seed))
        square = source.compute_block(slice(None), slice(None))
        assert_array_equal(square, squareform(source.compute_condensed()))
        assert square.min() == 0

    def test_the_triangle_inequality_holds_if_and_only_if_declared(self, measure, seed):
        square = squareform(
            build_source(measure.name, generate_metric_input(measure.name, 90, seed)).compute_condensed()
        )
        two_step_distances = (square[:, :, None] + square[None]).min(axis=1)
        assert (square <= two_step_distances + 1e-12).all() == measure.satisfies_triangle_inequality

    def test_invariance_under_row_and_column_permutation(self, measure, seed):
        rng, values = np.random.default_rng(seed), generate_metric_input(measure.name, 40, seed)
        rows, columns = rng.permutation(40), rng.permutation(7)
        shuffled = build_source(measure.name, values[rows][:, columns]).compute_condensed()
        assert_allclose(squareform(shuffled), build_source(measure.name, values).compute_block(rows, rows), rtol=1e-12)

    def test_duplicate_rows_have_exactly_zero_distance(self, measure, seed):
        values = generate_metric_input(measure.name, 21, seed)
        values[[9, 20]] = values[0]
        source = build_source(measure.name, values)
        assert source.find_duplicate_rows()[[0, 9, 20]].tolist() == [0, 0, 0]
        assert source.compute_block(np.array([0, 9]), np.array([20])).tolist() == [[0], [0]]


@pytest.mark.parametrize("metric", RANKING_METRICS)
def test_invariance_under_item_relabelling(metric):
    ranks = workloads.generate_rankings(20, 0, item_count=8)
    labelled = np.array(list("qwertyui"))[ranks.argsort(axis=1)].tolist()
    assert_array_equal(
        build_ranking_source(labelled, metric, "orderings").compute_condensed(),
        build_ranking_source(ranks, metric).compute_condensed(),
    )


@pytest.mark.parametrize("scale", ["none", "zscore", "mean_absolute", "median_absolute", "range"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "minkowski", "mahalanobis"])
def test_large_offset_loses_no_precision(metric, scale):
    rows = np.random.default_rng(0).integers(50, size=(30, 5)).astype(float)
    shifted = build_table_source(rows + 1e14, metric, scale=scale).compute_condensed()
    assert_allclose(shifted, build_table_source(rows, metric, scale=scale).compute_condensed(), rtol=1e-12)


@pytest.mark.parametrize("factor", [1e-300, 1e-170, 1e170, 1e306])
@pytest.mark.parametrize("metric", [name for name in TABLE_METRICS if name != "squared_euclidean"])
def test_extreme_scales_neither_overflow_nor_underflow(metric, factor):
    rows = generate_abundances(30, 9)
    options = workloads.create_metric_options(metric, "123456789", p=40)
    unscaled = resolve_request(observations={"rows": rows}, **options)
    extreme = resolve_request(observations={"rows": rows * factor}, **options)
    is_homogeneous = metric in ("euclidean", "manhattan", "chebyshev", "minkowski")
    assert_allclose(
        extreme.source.compute_condensed(),
        unscaled.source.compute_condensed() * (factor if is_homogeneous else 1),
        rtol=1e-11,
    )
    expected_shares = unscaled.describe_result({}, []).get("column_shares", {})
    assert extreme.describe_result({}, []).get("column_shares", {}) == pytest.approx(expected_shares)


def test_tiny_and_huge_distances_are_accurate_in_one_table():
    rows = [[0, 0], [3e-200, 4e-200], [3, 4], [3e200, 4e200]]
    assert_allclose(build_table_source(rows, "euclidean").compute_condensed()[:3], [5e-200, 5, 5e200], rtol=1e-15)


@pytest.mark.parametrize("metric", ["euclidean", "squared_euclidean", "manhattan", "chebyshev", "minkowski"])
def test_distance_overflow_is_rejected(metric):
    with pytest.raises(InputError):
        build_table_source([[1e308, 0], [-1e308, 1]], metric).compute_condensed()


def test_minkowski_converges_to_chebyshev_for_large_p():
    rows = generate_abundances(20, 5) * 1e5
    assert_allclose(
        build_table_source(rows, "minkowski", p=1e300).compute_condensed(), pdist(rows, "chebyshev"), rtol=1e-15
    )


def test_cosine_is_accurate_for_small_angles():
    assert_allclose(
        build_table_source([[1, 0], [1, 1e-9], [7, 0]], "cosine").compute_condensed(), [5e-19, 0, 5e-19], rtol=1e-12
    )


def test_bray_curtis_is_exactly_one_for_disjoint_rows():
    rows = np.kron(np.eye(40), np.ones(7)) * np.random.default_rng(0).random((40, 280))
    assert set(build_table_source(rows, "bray_curtis").compute_condensed()) == {1}


def test_all_missing_row_has_zero_self_distance():
    block = build_table_source([[None, None], [1, 2]], "euclidean").compute_block(slice(None), slice(None))
    assert_array_equal(block, [[0, np.nan], [np.nan, 0]])


def test_block_of_long_rankings_is_cancellable():
    class CancellingMonitor(ProgressMonitor):
        check_count = 0

        def raise_if_cancelled(self):
            self.check_count += 1
            if self.check_count > 6:
                raise OperationCancelledError

    source = build_ranking_source(workloads.generate_rankings(40, 0, item_count=30_000), "kendall")
    with use_progress_monitor(CancellingMonitor()), pytest.raises(OperationCancelledError):
        source.compute_block(slice(None), slice(None))


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ({}, "dissimilarities"),
        ({"observations": {"rows": [[1]]}, "dissimilarities": {"condensed": [1]}}, "dissimilarities"),
        ({"observations": {"rows": [[1]]}, "metric": "kendall"}, "metric"),
        ({"observations": {"rows": [[1]]}, "normalize": True}, "normalize"),
        ({"rankings": {"form": "ranks", "rows": [[1, 2]]}, "metric": "gower"}, "metric"),
        ({"rankings": {"form": "ranks", "rows": [[1, 2]]}, "scale": "range"}, "scale"),
        ({"dissimilarities": {"condensed": [1]}, "metric": "euclidean"}, "metric"),
    ],
)
def test_option_incompatible_with_the_input_is_rejected(request_, field):
    with pytest.raises(InputError) as raised:
        resolve_request(**request_)
    assert raised.value.errors[0].get("field") == field
