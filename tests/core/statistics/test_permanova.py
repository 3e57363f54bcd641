import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from ordina.core.statistics.dispersion import compare_mean_distances, run_dispersion_test
from ordina.core.statistics.model_matrix import LinearModel
from ordina.core.statistics.permanova import run_permanova
from ordina.core.statistics.spatial_medians import compute_median_distances
from tests.core.statistics import oracles
from tests.core.statistics.oracles import create_scheme, encode_indicators, generate_counts


def build_model(formula, **predictors):
    """Predictors with upper-case names are factors."""
    factors = {name: values for name, values in predictors.items() if name.isupper() and name in formula}
    covariates = {name: values for name, values in predictors.items() if name.islower() and name in formula}
    return LinearModel([frozenset(term) for term in formula.split()], factors, covariates)


def build_blocks(formula, **predictors):
    blocks = []
    for term in formula.split():
        block = np.ones((len(predictors[term[0]]), 1))
        for name in term:
            columns = encode_indicators(predictors[name]) if name.isupper() else predictors[name][:, None]
            block = np.einsum("ij,ik->ijk", block, columns).reshape(len(block), -1)
        blocks.append(block)
    return blocks


@pytest.mark.parametrize("row_count", [24, 150])
@pytest.mark.parametrize(
    ("formula", "by"),
    [
        *[
            (formula, "terms")
            for formula in ("A", "x", "x A xA", "A B AB", "A AB", "xA", "x y A xy xyA", "A C", "C A x")
        ],
        *[(formula, "margin") for formula in ("x A B", "A C y", "x AB")],
    ],
)
def test_terms_match_hat_matrix_traces(row_count, formula, by):
    rng = np.random.default_rng(1)
    predictors = {"A": rng.integers(3, size=row_count), "B": rng.integers(2, size=row_count)}
    predictors |= {"x": rng.normal(5, size=row_count), "y": rng.normal(size=row_count), "C": predictors["A"] // 2}
    condensed = pdist(generate_counts(row_count), "braycurtis")
    test = run_permanova(condensed**2, build_model(formula, **predictors), by, create_scheme(row_count, 9))
    gram = oracles.compute_gram(condensed)
    expected = oracles.compute_anova_table(gram, build_blocks(formula, **predictors), by)
    for term, (freedom, sum_of_squares, f) in zip(test.terms.values(), expected, strict=True):
        assert term[:4] == pytest.approx((freedom, sum_of_squares, sum_of_squares / gram.trace(), f), abs=1e-9)
        assert (term.p_value is None) == (freedom == 0)
    assert test.model.sum_of_squares + test.residual_sum_of_squares == pytest.approx(gram.trace())
    assert test.model.degrees_of_freedom + test.residual_degrees_of_freedom == row_count - 1


@pytest.mark.parametrize(("scale", "offset"), [(1e300, 0), (1e-300, 0), (1, 1.7e9)])
def test_covariate_unit_and_origin_do_not_change_the_result(scale, offset):
    squares, values = pdist(generate_counts(30)) ** 2, np.random.default_rng(0).integers(50, size=30).astype(float)
    expected, actual = (
        run_permanova(squares, build_model("x A xA", x=x, A=np.arange(30) % 3), "terms", create_scheme(30, 99))
        for x in (values, values * scale + offset)
    )
    np.testing.assert_allclose(list(actual.terms.values()), list(expected.terms.values()))


@pytest.mark.parametrize(("formula", "by"), [("A", "terms"), ("x A", "terms"), ("x A", "margin")])
@pytest.mark.parametrize("strata", [np.zeros(6, int), np.array([0, 1, 0, 1, 0, 1])])
def test_exact_p_values_match_exhaustive_permutation_with_ties(formula, by, strata):
    condensed = pdist([[0.1], [0.2], [0.4], [0.4], [0.7], [0.8]])
    predictors = {"A": np.array([0, 0, 0, 1, 1, 1]), "x": np.array([1.0, 1, 4, 2, 2, 7])}
    gram, blocks = oracles.compute_gram(condensed), build_blocks(formula, **predictors)
    expected = oracles.compute_exhaustive_p_value(
        lambda order: [f for *_, f in oracles.compute_anova_table(gram[order][:, order], blocks, by)],
        6,
        lambda order: (strata[order] == strata).all(),
    )
    test = run_permanova(condensed**2, build_model(formula, **predictors), by, create_scheme(6, strata=strata))
    assert test.permutations.is_exact
    assert [term.p_value for term in test.terms.values()] == pytest.approx(expected)


@pytest.mark.parametrize(("row_count", "group_count"), [(31, 2), (64, 3), (90, 40), (290, 5)])
@pytest.mark.parametrize("outlier", [0, 1e4])
def test_float32_screening_gives_the_float64_p_value(row_count, group_count, outlier):
    points = np.random.default_rng(2).normal(size=(row_count, 3))
    points[0] += outlier
    squares, groups = pdist(points) ** 2, np.arange(row_count) % group_count
    test = run_permanova(squares, build_model("A", A=groups), "terms", create_scheme(row_count, 201))
    weighted_indicators, matrix = encode_indicators(groups) / np.sqrt(np.bincount(groups)), squareform(squares)
    orders = [np.arange(row_count), *test.permutations.generate_orders(slice(None))]
    sums = np.array([np.vdot(weighted_indicators[order], matrix @ weighted_indicators[order]) for order in orders])
    assert test.model.p_value == np.mean(sums <= sums[0])


@pytest.mark.parametrize("metric", ["euclidean", "braycurtis"])
def test_dispersions_are_distances_to_spatial_medians(metric):
    condensed, groups = pdist(generate_counts(27), metric), np.arange(27) % 3
    test = run_dispersion_test(condensed**2, groups, create_scheme(27))
    expected = oracles.compute_distances_to_medians(condensed, groups)
    samples = [expected[groups == group] for group in range(3)]
    assert test.distances == pytest.approx(expected, rel=1e-4)
    assert test.f == pytest.approx(stats.f_oneway(*samples).statistic, rel=1e-3)
    assert test.group_means == pytest.approx([sample.mean() for sample in samples], rel=1e-4)


def test_exact_dispersion_p_value_matches_exhaustive_permutation_of_residuals():
    distances, groups = np.array([1.0, 2.5, 0.7, 2.0, 3.1, 1.2]), np.array([0, 1, 0, 2, 1, 2])
    residuals = distances - (np.bincount(groups, distances) / 2)[groups]

    def compute_f(order):  # The identity stands for the observed distances.
        values = distances if (groups[np.argsort(order)] == groups).all() else residuals[order]
        return stats.f_oneway(*(values[groups == group] for group in range(3))).statistic

    test = compare_mean_distances(distances, groups, create_scheme(6))
    assert test.p_value == pytest.approx(oracles.compute_exhaustive_p_value(compute_f, 6))


@pytest.mark.parametrize(("metric", "tolerance"), [("euclidean", 1e-9), ("braycurtis", 0.005), ("cityblock", 0.005)])
@pytest.mark.parametrize("distinct_count", [4, 1100])
def test_approximate_medians_are_close_to_exact_medians(metric, tolerance, distinct_count):
    squares, groups = pdist(np.resize(generate_counts(distinct_count), (1100, 25)), metric) ** 2, np.arange(1100) % 3
    exact, approximate = (compute_median_distances(squares, groups, is_exact) for is_exact in (True, False))
    assert approximate == pytest.approx(exact, abs=tolerance * exact.mean())
