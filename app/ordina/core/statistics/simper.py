"""SIMPER, the decomposition of the mean Bray–Curtis dissimilarity between two groups by column (Clarke 1993)."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.groups import split_rows_by_group
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

COLUMNS_PER_TASK = 512
TERMS_PER_CANCELLATION_CHECK = 2**27


class SimperPair(NamedTuple):
    """The mean and standard deviation of each column's term |x − y| / Σ(x + y), over all rows x and y of two groups."""

    first: int
    second: int
    contributions: Float64Vector
    standard_deviations: Float64Vector  # NaN if both groups have a single row.


def compute_simper(abundances: Float64Matrix, groups: Int64Vector) -> list[SimperPair]:
    """Decompose the dissimilarity between each two `groups` of the nonnegative (row_count, column_count) table."""
    abundances = rescale_by_power_of_two(abundances, abundances.max())[0]
    row_totals = abundances.sum(axis=1)
    members = split_rows_by_group(groups, int(groups.max()) + 1)
    column_ranges = split_range(abundances.shape[1], COLUMNS_PER_TASK)
    blocks = [np.ascontiguousarray(abundances[:, columns]) for columns in column_ranges]

    def compute_pair(pair: tuple[int, int]) -> SimperPair:
        first_rows, second_rows = members[pair[0]], members[pair[1]]

        def sum_terms(block: Float64Matrix) -> Float64Matrix:
            moments, step = np.zeros((2, block.shape[1])), TERMS_PER_CANCELLATION_CHECK // block.shape[1]
            for rows in split_range(len(first_rows), max(step // len(second_rows), 1)):
                get_progress_monitor().raise_if_cancelled()
                _add_terms(block, row_totals, first_rows[rows], second_rows, moments[0], moments[1])
            return moments

        sums, sums_of_squares = np.hstack(parallel_map(sum_terms, blocks))
        count = len(first_rows) * len(second_rows)
        variances = np.maximum(sums_of_squares - sums**2 / count, 0) / (count - 1 or np.nan)
        return SimperPair(*pair, sums / count, np.sqrt(variances))

    return parallel_map(compute_pair, list(combinations(range(len(members)), 2)))


@kernel(fastmath={"contract"})
def _add_terms(
    abundances: Float64Matrix,
    row_totals: Float64Vector,
    first_rows: Int64Vector,
    second_rows: Int64Vector,
    sums: Float64Vector,
    sums_of_squares: Float64Vector,
) -> None:
    for first in first_rows:
        for second in second_rows:
            total = row_totals[first] + row_totals[second]
            factor = 1 / total if total > 1e-300 else 0.0  # Two empty rows have a dissimilarity of 0.
            for column in range(len(sums)):
                term = abs(abundances[first, column] - abundances[second, column]) * factor
                sums[column] += term
                sums_of_squares[column] += term * term
