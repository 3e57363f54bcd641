"""Indicator values (Dufrêne and Legendre 1997)."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.kernels import kernel
from ordina.core.statistics.permutations import Permutations, PermutationScheme


class IndicatorTest(NamedTuple):
    """Each vector has one entry per column, for the group in which the column's indicator value is largest."""

    groups: Int64Vector
    specificities: Float64Vector  # The mean abundance in the group, over the sum of all groups' means.
    fidelities: Float64Vector  # The fraction of the group's rows in which the column is nonzero.
    p_values: Float64Vector  # For the maximum over groups, so the choice of the group needs no further adjustment.
    permutations: Permutations


def run_indicator_test(abundances: Float64Matrix, groups: Int64Vector, scheme: PermutationScheme) -> IndicatorTest:
    """Test the nonnegative `abundances` (row_count, column_count), in which every column has a nonzero value."""
    column_count, inverse_sizes = abundances.shape[1], 1 / np.bincount(groups)
    group_count = len(inverse_sizes)
    columns, rows = map(np.ascontiguousarray, np.nonzero(abundances.T))
    column_bounds = np.searchsorted(columns, np.arange(column_count + 1))
    values = rescale_by_power_of_two(abundances[rows, columns], abundances.max(axis=0)[columns])[0]

    cells, shape = columns * group_count + groups[rows], (column_count, group_count)
    means = np.bincount(cells, values, column_count * group_count).reshape(shape) * inverse_sizes
    fidelities = np.bincount(cells, minlength=column_count * group_count).reshape(shape) / np.bincount(groups)
    specificities = means / means.sum(axis=1, keepdims=True)
    best = np.arange(column_count), (specificities * fidelities).argmax(axis=1)

    def compute_maxima(orders: Int64Matrix) -> Float64Matrix:
        maxima, scratch = np.empty((len(orders), column_count)), np.zeros((group_count, 2))
        _compute_max_indicator_values(column_bounds, rows, values, groups[orders], inverse_sizes, scratch, maxima)
        return maxima

    permutations = Permutations(scheme, groups)
    p_values = permutations.compute_p_values(specificities[best] * fidelities[best], compute_maxima)
    return IndicatorTest(best[1], specificities[best], fidelities[best], p_values, permutations)


@kernel()
def _compute_max_indicator_values(
    column_bounds: Int64Vector,
    rows: Int64Vector,
    values: Float64Vector,
    labellings: Int64Matrix,
    inverse_sizes: Float64Vector,
    totals: Float64Matrix,
    maxima: Float64Matrix,
) -> None:
    """Write each labelling's maximum indicator value for each column of a compressed sparse column matrix.

    `totals` is zeroed scratch space for each group's abundance and occurrence count.
    """
    for column in range(len(column_bounds) - 1):
        for index in range(len(labellings)):
            for entry in range(np.uint64(column_bounds[column]), np.uint64(column_bounds[column + 1])):
                label = np.uint64(labellings[index, np.uint64(rows[entry])])
                totals[label, 0] += values[entry]
                totals[label, 1] += 1
            sum_of_means = maximum = 0.0
            for group in range(len(totals)):
                mean = totals[group, 0] * inverse_sizes[group]
                sum_of_means += mean
                maximum = max(maximum, mean * totals[group, 1] * inverse_sizes[group])
                totals[group, 0] = totals[group, 1] = 0
            maxima[index, column] = maximum / sum_of_means
