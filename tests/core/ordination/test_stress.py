"""The regression, the exact objective, and its binned approximation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.ordination.nmds.binned import evaluate_binned_stress
from ordina.core.ordination.nmds.diagonals import create_complete_layout
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.ranking import rank_pairs
from ordina.core.ordination.nmds.workspace import create_workspace
from testkit.stress import compute_disparities, compute_stress
from testkit.workloads import DISSIMILARITIES

REGRESSIONS = [
    {"ties": ties, "monotonicity": monotonicity}
    for ties in ("primary", "secondary")
    for monotonicity in ("weak", "strong")
]


def create_ranked_pairs(condensed, row_count, **options):
    source = PrecomputedSource(condensed, list(map(str, range(row_count))))
    return RankedPairs(source, create_complete_layout(row_count, np.random.default_rng(0)), NmdsOptions(**options))


@pytest.mark.parametrize("regression", REGRESSIONS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-3, 6), st.floats(0.01, 100)), min_size=1, max_size=200))
def test_disparities_match_the_definition(client, regression, pairs):
    values, distances = np.array(pairs).T
    result = client.post_json("/v1/stress", dissimilarities=values.tolist(), distances=distances.tolist(), **regression)
    expected = compute_disparities(values, distances, **regression)
    assert result["ranks"] == pytest.approx(rankdata(values))
    assert result["disparities"] == pytest.approx(expected, rel=1e-9)
    assert result["stress"] == pytest.approx(np.linalg.norm(distances - expected) / np.linalg.norm(distances), abs=1e-9)


def test_unknown_pair_is_excluded(client):
    result = client.post_json("/v1/stress", dissimilarities=[1, None, 2], distances=[4, 100, 2])
    assert (result["ranks"], result["disparities"]) == ([1, None, 2], [3, None, 3])


@pytest.mark.parametrize(
    ("values", "distances", "column"), [([1, 2], [1], None), ([1, 2], [1, -1], "2"), ([1], [0], None), ([], [], None)]
)
def test_invalid_distances_are_rejected(client, values, distances, column):
    error = client.post_invalid("/v1/stress", dissimilarities=values, distances=distances)
    assert (error["field"], error.get("column")) == ("distances", column)


@pytest.mark.parametrize("spread", [1.0, 1e-7, 1e-9])
def test_values_are_ranked_by_all_their_digits(compiled, spread):
    values = 1 + spread * np.random.default_rng(0).permutation(70_000) / 100
    ranking, sorted_values = rank_pairs(values)
    assert np.array_equal(ranking.slots, np.argsort(values))
    assert np.array_equal(sorted_values, np.sort(values))
    assert not len(ranking.tie_ranges)


def test_values_that_differ_by_rounding_are_tied(compiled):
    assert rank_pairs(np.array([0.1 + 0.2, 1e-300, 0.3, 0.0, -0.0, np.nan]))[0].tie_ranges.tolist() == [[0, 2], [3, 5]]


@pytest.mark.parametrize("row_count", [3, 4, 17, 32, 65])
def test_the_diagonals_hold_each_pair_once(compiled, row_count):
    condensed = np.arange(row_count * (row_count - 1) / 2)
    values = create_complete_layout(row_count, np.random.default_rng(row_count)).read_values(
        PrecomputedSource(condensed, ["row"] * row_count)
    )
    assert np.array_equal(np.sort(values[~np.isnan(values)]), condensed)


@pytest.mark.parametrize("options", [*REGRESSIONS, {"model": "linear"}])
@pytest.mark.parametrize(
    ("workload", "dimension_count"), [("likert", 2), ("missing pairs", 3), ("noise", 1), ("community", 5)]
)
def test_exact_stress_and_its_gradient(compiled, options, workload, dimension_count):
    condensed, rng = DISSIMILARITIES[workload](21, 0), np.random.default_rng(1)
    pairs, points = create_ranked_pairs(condensed, 21, **options), rng.normal(size=(dimension_count, 21))
    regression = {"linear": True} if "model" in options else options

    def compute_expected(coordinates):
        return compute_stress(condensed, coordinates.T[np.argsort(pairs.layout.source_rows)], **regression) ** 2

    gradient, step = np.empty_like(points), 1e-7 * rng.normal(size=points.shape)
    assert pairs.exact_stress(points, gradient) == pytest.approx(compute_expected(points), rel=1e-9)
    assert np.vdot(gradient, step) == pytest.approx(
        (compute_expected(points + step) - compute_expected(points - step)) / 2, rel=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"ties": "secondary"}, {"model": "linear"}])
@pytest.mark.parametrize(
    ("workload", "dimension_count"), [("likert", 2), ("missing pairs", 3), ("sparse community", 6)]
)
def test_binned_stress_approximates_exact_stress(compiled, options, workload, dimension_count):
    pairs = create_ranked_pairs(DISSIMILARITIES[workload](150, 0), 150, **options)
    points = np.random.default_rng(1).normal(size=(dimension_count, 150))
    exact, binned_gradient = np.empty((2, *points.shape))
    value = evaluate_binned_stress(
        pairs.binned, create_workspace(pairs.binned, dimension_count), points, binned_gradient
    )
    assert value == pytest.approx(pairs.exact_stress(points, exact), rel=0.01)
    assert np.linalg.norm(binned_gradient - exact) < 0.03 * np.linalg.norm(exact)


def test_monotone_transform_of_distances_has_zero_stress(compiled):
    points = np.random.default_rng(0).normal(size=(2, 40))
    pairs = create_ranked_pairs(pdist(points.T) ** 3, 40)
    assert (
        pairs.exact_stress.evaluate_configuration(np.ascontiguousarray(points[:, pairs.layout.source_rows])).stress
        < 1e-12
    )
