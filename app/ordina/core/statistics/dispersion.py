"""PERMDISP, the test of equal multivariate dispersions (Anderson 2006)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.groups import combine_codes, compute_group_means
from ordina.core.statistics.anova import compute_between_group_squares
from ordina.core.statistics.pairwise import PairTest
from ordina.core.statistics.permutations import Permutations, PermutationScheme
from ordina.core.statistics.spatial_medians import compute_median_distances


class DispersionTest(NamedTuple):
    f: float | None  # None, like `p_value`, if the distances are constant within every group.
    p_value: float | None
    distances: Float64Vector  # From each row to the spatial median of its group.
    group_means: Float64Vector


def run_dispersion_test(
    squares: Float64Vector,
    groups: Int64Vector,
    scheme: PermutationScheme,
    *,
    has_exact_medians: bool = True,
    adjusts_bias: bool = False,
) -> DispersionTest:
    """Test the distances to the group medians. `squares` are condensed squared dissimilarities."""
    distances = compute_median_distances(squares, groups, has_exact_medians)
    if adjusts_bias:
        distances = adjust_sample_size_bias(distances, groups)
    test = compare_mean_distances(distances, groups, scheme)
    f, p_value = (test.statistics["f"], test.p_value) if test else (None, None)
    return DispersionTest(f, p_value, distances, compute_group_means(distances, groups))


def adjust_sample_size_bias(distances: Float64Vector, groups: Int64Vector) -> Float64Vector:
    """Multiply the distances in a group of m rows by √(m / (m − 1)), as `betadisper(bias.adjust = TRUE)` does.

    A sample is closer to its own median than to that of its population, and more so the smaller it is.
    """
    group_sizes = np.bincount(groups)
    return distances * np.sqrt(group_sizes / np.maximum(group_sizes - 1, 1))[groups]


def compare_mean_distances(distances: Float64Vector, groups: Int64Vector, scheme: PermutationScheme) -> PairTest | None:
    """Return the F of a one-way ANOVA, with a p-value from permuted residuals, or None if the residuals are all 0.

    The p-value is computed from plot means, centred within strata. Otherwise variation that no permutation changes
    would dominate the residuals, and the test would reject about 10% of true null hypotheses at the 5% level.
    """
    groups = combine_codes(groups)
    min_sum_of_squares, group_count = 1e-12 * (distances @ distances), int(groups.max()) + 1
    between, within = _sum_between_groups(distances, groups), float(np.sum(_subtract_means(distances, groups) ** 2))
    if scheme.plots is not None:
        _, first_rows, plots = np.unique(scheme.plots, return_index=True, return_inverse=True)
        values, unit_groups = compute_group_means(distances, plots), groups[first_rows]
        scheme = replace(scheme, strata=scheme.strata[first_rows], plots=None)
    else:
        values, unit_groups = distances, groups
    strata = combine_codes(scheme.strata)
    values = _subtract_means(values, strata)
    residuals = _subtract_means(_subtract_means(values, unit_groups), strata)
    residual_sum = float(residuals @ residuals)
    if min(within, residual_sum) <= min_sum_of_squares:
        return None
    permutations = Permutations(scheme, unit_groups)
    p_values = permutations.compute_p_values(
        _sum_between_groups(values, unit_groups) / (values @ values),
        lambda orders: compute_between_group_squares(residuals[orders], unit_groups) / residual_sum,
        permutes_data=True,
    )
    f = between / (group_count - 1) / (within / (len(distances) - group_count))
    return PairTest({"f": f}, float(p_values[0]), permutations.is_exact)


def _subtract_means(values: Float64Vector, codes: Int64Vector) -> Float64Vector:
    return values - compute_group_means(values, codes)[codes]


def _sum_between_groups(values: Float64Vector, groups: Int64Vector) -> float:
    return float(compute_between_group_squares((values - values.mean())[None], groups)[0])
