"""The Mantel test of the correlation between two dissimilarity matrices (Mantel 1967)."""

from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int32Matrix, Int64Matrix
from ordina.core.dissimilarity.condensed import SquareView, get_pair_index
from ordina.core.numerics import compute_midranks
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.statistics.anova import standardize_values
from ordina.core.statistics.permutations import Permutations, PermutationScheme

CorrelationMethod = Literal["pearson", "spearman"]
ROWS_PER_BLOCK = 32


class MantelTest(NamedTuple):
    r: float
    p_value: float  # One-sided, for a positive correlation.
    permutations: Permutations


def run_mantel(
    first: Float64Vector, second: Float64Vector, method: CorrelationMethod, scheme: PermutationScheme
) -> MantelTest:
    """Correlate two condensed matrices, neither of them constant, and permute the rows and columns of `first`."""
    first, second = parallel_map(
        lambda values: standardize_values(compute_midranks(values) if method == "spearman" else values), [first, second]
    )
    permutations, square_view = Permutations(scheme), SquareView(first)

    def compute_correlations(orders: Int64Matrix) -> Float64Vector:
        int32_orders, correlations = orders.astype(np.int32), np.zeros(len(orders))
        inverse_orders = np.empty_like(int32_orders)
        np.put_along_axis(inverse_orders, orders, np.arange(permutations.row_count), axis=1)
        for rows in split_range(permutations.row_count, ROWS_PER_BLOCK):
            get_progress_monitor().raise_if_cancelled()
            _add_cross_products(square_view[rows], rows.start, second, int32_orders, inverse_orders, correlations)
        return correlations

    r = float(first @ second)
    p_values = permutations.compute_p_values(r, compute_correlations, min_batch_size=64)
    return MantelTest(min(max(r, -1.0), 1.0), float(p_values[0]), permutations)


@kernel(fastmath={"contract"})
def _add_cross_products(
    block: Float64Matrix,
    first_row: int,
    second: Float64Vector,
    orders: Int32Matrix,
    inverse_orders: Int32Matrix,
    sums: Float64Vector,
) -> None:
    """For each permutation π, add the terms first[π(i), π(j)] × second[i, j], j > i, whose row π(i) is in `block`.

    `block` holds whole rows of the first matrix, from `first_row`. The loop over them is outermost, so that the row
    with random access stays in the L1 cache and all other memory is read sequentially.
    """
    row_count = orders.shape[1]
    for offset in range(len(block)):
        values = block[offset]
        for permutation in range(len(orders)):
            row = int(inverse_orders[permutation, first_row + offset])
            columns, weights = orders[permutation, row + 1 :], second[get_pair_index(row, row + 1, row_count) :]
            total0 = total1 = total2 = total3 = 0.0  # Independent accumulators hide the latency of an addition.
            for quad in range(len(columns) // 4):
                total0 += values[np.uint32(columns[4 * quad])] * weights[4 * quad]
                total1 += values[np.uint32(columns[4 * quad + 1])] * weights[4 * quad + 1]
                total2 += values[np.uint32(columns[4 * quad + 2])] * weights[4 * quad + 2]
                total3 += values[np.uint32(columns[4 * quad + 3])] * weights[4 * quad + 3]
            for index in range(len(columns) // 4 * 4, len(columns)):
                total0 += values[columns[index]] * weights[index]
            sums[permutation] += (total0 + total1) + (total2 + total3)
