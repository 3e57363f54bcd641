"""PROTEST, the permutation test of a symmetric Procrustes fit (Jackson 1995)."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.core.statistics.anova import standardize_values
from ordina.core.statistics.permutations import Permutations, PermutationScheme

VALUES_PER_CHUNK = 2**19


class ProcrustesTest(NamedTuple):
    sum_of_squares: float  # m² = 1 − correlation².
    correlation: float
    p_value: float
    target: Float64Matrix  # Centred, with a sum of squares of 1.
    aligned: Float64Matrix  # The other configuration, standardized likewise, times `rotation` and `correlation`.
    rotation: Float64Matrix
    residuals: Float64Vector  # The distance between each row's two positions.
    permutations: Permutations


def run_procrustes_test(target: Float64Matrix, other: Float64Matrix, scheme: PermutationScheme) -> ProcrustesTest:
    """Fit `other` to `target` by translation, rotation, reflection and scaling.

    Both have shape (row_count, dimension count), and neither is a single point. The one with fewer dimensions is
    padded with zeros.
    """
    dimension_count = max(target.shape[1], other.shape[1])
    target, other = (standardize_values(values, axis=None) for values in (target, other))

    def compute_correlations(orders: Int64Matrix) -> Float64Vector:
        correlations = np.empty(len(orders))
        for chunk in split_range(len(orders), max(VALUES_PER_CHUNK // (other.size + dimension_count**2), 1)):
            get_progress_monitor().raise_if_cancelled()
            correlations[chunk] = np.linalg.svdvals(target.T @ other.take(orders[chunk], axis=0)).sum(axis=1)
        return correlations

    padded_target, padded_other = (
        np.pad(each, [(0, 0), (0, dimension_count - each.shape[1])]) for each in (target, other)
    )
    left_vectors, singular_values, right_vectors = np.linalg.svd(padded_other.T @ padded_target)
    rotation, correlation = left_vectors @ right_vectors, min(float(singular_values.sum()), 1.0)
    aligned = padded_other @ rotation * correlation
    residuals, permutations = np.linalg.norm(aligned - padded_target, axis=1), Permutations(scheme)
    p_value = float(permutations.compute_p_values(correlation, compute_correlations)[0])
    return ProcrustesTest(
        float(residuals @ residuals), correlation, p_value, padded_target, aligned, rotation, residuals, permutations
    )
