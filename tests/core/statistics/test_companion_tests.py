"""ANOSIM, Mantel, Procrustes, indicator values and SIMPER against their definitions."""

import numpy as np
import pytest
from scipy import spatial, stats
from scipy.spatial.distance import cdist, pdist, squareform

from ordina.core.statistics.anosim import run_anosim
from ordina.core.statistics.indicators import run_indicator_test
from ordina.core.statistics.mantel import run_mantel
from ordina.core.statistics.procrustes import run_procrustes_test
from ordina.core.statistics.simper import compute_simper
from tests.core.statistics import oracles
from tests.core.statistics.oracles import compute_exhaustive_p_value, create_scheme, generate_counts

SMALL_GROUPS = np.array([0, 1, 0, 2, 1, 0])


@pytest.mark.parametrize("metric", ["cityblock", "braycurtis"])
def test_anosim_r_matches_definition_with_ties(metric):
    condensed, groups = pdist(generate_counts(70), metric), np.arange(70) // 25
    assert run_anosim(condensed, groups, create_scheme(70, 9)).r == pytest.approx(
        oracles.compute_anosim_r(condensed, groups)
    )


def test_anosim_exact_p_value():
    condensed = pdist(generate_counts(6) > 0, "hamming")
    expected = compute_exhaustive_p_value(lambda order: oracles.compute_anosim_r(condensed, SMALL_GROUPS[order]), 6)
    assert run_anosim(condensed, SMALL_GROUPS, create_scheme(6)).p_value == pytest.approx(expected)


@pytest.mark.parametrize(("method", "correlate"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
@pytest.mark.parametrize("row_count", [5, 75])
def test_mantel_matches_correlations_of_permuted_matrices(method, correlate, row_count):
    first, second = (pdist(generate_counts(row_count, seed), "cityblock") for seed in (1, 2))
    test, matrix = run_mantel(first, second * 1e200, method, create_scheme(row_count, 150)), squareform(first)
    orders = [np.arange(row_count), *test.permutations.generate_orders(slice(None))]
    correlations = np.array([correlate(squareform(matrix[order][:, order]), second).statistic for order in orders])
    assert test.r == pytest.approx(correlations[0])
    assert test.p_value == pytest.approx(np.mean(correlations >= correlations[0] - 1e-12))
    assert len(orders) == (120 if row_count == 5 else 151)


@pytest.mark.parametrize("dimension_counts", [(2, 2), (3, 1), (2, 3)])
def test_procrustes_matches_scipy(dimension_counts):
    rng = np.random.default_rng(0)
    target, other = (rng.normal(3, size=(5, count)) for count in dimension_counts)
    test = run_procrustes_test(target, other, create_scheme(5))
    target, other = (np.pad(each, [(0, 0), (0, max(dimension_counts) - each.shape[1])]) for each in (target, other))
    expected_target, expected_aligned, disparity = spatial.procrustes(target, other)
    assert (test.sum_of_squares, test.correlation**2) == pytest.approx((disparity, 1 - disparity))
    assert test.target == pytest.approx(expected_target)
    assert test.residuals == pytest.approx(np.linalg.norm(expected_aligned - expected_target, axis=1))
    assert test.p_value == pytest.approx(
        compute_exhaustive_p_value(lambda order: -spatial.procrustes(target, other[order])[2], 5)
    )


def test_indicator_values_and_exact_p_values_match_definition():
    abundances = generate_counts(6).astype(float)
    abundances = abundances[:, abundances.any(axis=0)]
    test, expected = (
        run_indicator_test(abundances, SMALL_GROUPS, create_scheme(6)),
        oracles.compute_indicator_values(abundances, SMALL_GROUPS),
    )
    assert test.specificities * test.fidelities == pytest.approx(expected.max(axis=0))
    assert expected[test.groups, np.arange(expected.shape[1])] == pytest.approx(expected.max(axis=0))
    assert test.p_values == pytest.approx(
        compute_exhaustive_p_value(
            lambda order: oracles.compute_indicator_values(abundances, SMALL_GROUPS[order]).max(axis=0), 6
        )
    )


def test_simper_decomposes_mean_bray_curtis():
    abundances, groups = np.random.default_rng(0).poisson(1, size=(14, 600)).astype(float), np.arange(14) % 3
    pairs = compute_simper(abundances, groups)
    assert [pair[:2] for pair in pairs] == [(0, 1), (0, 2), (1, 2)]
    for pair in pairs:
        first, second = abundances[groups == pair.first], abundances[groups == pair.second]
        terms = np.array([abs(x - y) / (x + y).sum() for x in first for y in second])
        assert pair.contributions == pytest.approx(terms.mean(axis=0))
        assert pair.standard_deviations == pytest.approx(terms.std(axis=0, ddof=1))
        assert pair.contributions.sum() == pytest.approx(cdist(first, second, "braycurtis").mean())
