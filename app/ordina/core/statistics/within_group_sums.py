"""The permutation test on the weighted sum of pair values within groups, shared by PERMANOVA and ANOSIM.

Each permutation is screened in float32, and recomputed in float64 only if its sum is close to the observed one. The
p-value is therefore that of a float64 computation.

The screening kernel stores the upper triangle in strips of `STRIP_WIDTH` columns. For one strip and one labelling it
builds a table with a row per group, which holds the group's weight in the columns of its members and 0 elsewhere.
Matrix row i then contributes its dot product with table row `labels[i]`: one multiply-add per pair, with no comparison,
for any number of groups.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float32Matrix, Float64Vector, Int16Matrix, Int64Matrix, Int64Vector
from ordina.core.dissimilarity.condensed import copy_block, count_pairs, get_pair_index
from ordina.core.runtime.kernels import FASTMATH_FLAGS, kernel, kernel_helper
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.float32 import LANE_COUNT, allocate_aligned_zeros, create_zero_vector, load_vector, sum_lanes
from ordina.core.simd.vectors import SimdVector
from ordina.core.statistics.permutations import Permutations

MAX_GROUP_COUNT = 2**15  # Labels are int16, so that a batch of labellings stays in the cache.
STRIP_WIDTH = 2 * LANE_COUNT
LABELLINGS_PER_PASS = 4  # These share each load of matrix values. The kernel is unrolled for this number.
ROWS_PER_FLOAT32_SUM = 128  # Bounds the rounding error of an accumulator.
STRIPS_PER_TASK = 8
# The error of a screened sum, relative to the total magnitude of its terms. About 80 times float32's unit roundoff.
FLOAT32_ERROR_BOUND = 5e-6


class WithinGroupTest(NamedTuple):
    within_sum: float
    mean_value: float  # Over all pairs.
    p_value: float


def estimate_within_group_seconds(row_count: int, permutation_count: int) -> float:
    return 1e-3 + count_pairs(row_count) * (8e-9 + 5e-11 * permutation_count) + 1e-8 * row_count * permutation_count


def run_within_group_test(
    values: Float64Vector, groups: Int64Vector, weights: Float64Vector, permutations: Permutations
) -> WithinGroupTest:
    """Test whether the sum over groups g of `weights[g]` × (the sum of `values` within g) is small.

    `values` are condensed and nonnegative, and `groups` are consecutive codes from 0.
    """
    row_count, group_sizes, labels = len(groups), np.bincount(groups), groups.astype(np.int16)
    total_weight = float(weights @ (group_sizes * (group_sizes - 1) / 2))
    mean_value = float(values.mean())
    observed = _sum_within_groups(values, labels[None], weights)
    scale = mean_value * total_weight or 1.0  # The expected sum under free permutation.
    strips, deviation = _pack_strips(values, row_count, mean_value)
    # The second term covers the rounding of the float64 sums, which matters if all values are nearly equal.
    error_bound = FLOAT32_ERROR_BOUND * max(row_count, 2 * total_weight) * deviation + 1e-11 * scale

    def compute_statistics(orders: Int64Matrix) -> Float64Vector:
        labellings = np.zeros((len(orders) + -len(orders) % LABELLINGS_PER_PASS, row_count), dtype=np.int16)
        labels.take(orders, out=labellings[: len(orders)], mode="clip")
        sums = np.full(len(labellings), mean_value * total_weight)
        table = allocate_aligned_zeros(len(weights) * LABELLINGS_PER_PASS, STRIP_WIDTH)
        _screen_labellings(strips, labellings, weights, table, sums)
        sums = sums[: len(orders)]
        for index in np.flatnonzero(np.abs(sums - observed) <= error_bound).tolist():
            get_progress_monitor().raise_if_cancelled()
            sums[index] = _sum_within_groups(values, labellings[index : index + 1], weights)
        return np.asarray(sums / -scale)

    p_values = permutations.compute_p_values(observed / -scale, compute_statistics, min_batch_size=64)
    return WithinGroupTest(observed, mean_value, float(p_values[0]))


def _pack_strips(values: Float64Vector, row_count: int, mean_value: float) -> tuple[Float32Matrix, float]:
    """Return the stacked strips of `values` − `mean_value`, and the standard deviation of `values`.

    A strip holds rows [0, stop) of columns [stop − STRIP_WIDTH, stop), with zeros outside the upper triangle. The last
    strip comes first and ends at `row_count`, so that only the shortest strip has columns of padding.
    """
    stops = np.arange(row_count, 0, -STRIP_WIDTH)
    offsets = np.cumsum(stops) - stops
    strips, indices = allocate_aligned_zeros(int(stops.sum()), STRIP_WIDTH), np.arange(row_count)
    is_upper = ~np.tri(STRIP_WIDTH, dtype=bool)

    def pack_strips(task: slice) -> float:
        sum_of_squares, buffer = 0.0, np.empty(row_count * STRIP_WIDTH)
        for offset, stop in zip(offsets[task].tolist(), stops[task].tolist(), strict=True):
            width = min(stop, STRIP_WIDTH)
            block = buffer[: stop * width].reshape(stop, width)
            copy_block(values, row_count, indices[:stop], indices[stop - width : stop], block)
            block -= mean_value
            block[-width:] *= is_upper[:width, :width]
            strips[offset : offset + stop, -width:] = block
            sum_of_squares += float(np.vdot(block, block))
        return sum_of_squares

    return strips, (sum(parallel_map(pack_strips, split_range(len(stops), STRIPS_PER_TASK))) / len(values)) ** 0.5


@kernel_helper(forceinline=True)
def _add_products(
    total: SimdVector, left: SimdVector, right: SimdVector, table: Float32Matrix, label: int, slot: int
) -> SimdVector:
    """Add the products of a strip row, in its `left` and `right` halves, with the table row of `label` and `slot`."""
    index = (label * LABELLINGS_PER_PASS + slot) * STRIP_WIDTH
    return total + (left * load_vector(table, index) + right * load_vector(table, index + LANE_COUNT))


@kernel_helper()
def _fill_table(
    table: Float32Matrix, labellings: Int16Matrix, first: int, stop: int, weights: Float64Vector, factor: float
) -> None:
    """Set the members' cells to `factor` × weight, for the strip that ends at `stop` and one pass of labellings."""
    start = stop - STRIP_WIDTH
    for slot in range(LABELLINGS_PER_PASS):
        for column in range(max(start, 0), stop):
            label = np.uint16(labellings[first + slot, np.uint64(column)])
            table[label * LABELLINGS_PER_PASS + slot, np.uint64(column - start)] = factor * weights[label]


@kernel()
def _screen_labellings(
    strips: Float32Matrix, labellings: Int16Matrix, weights: Float64Vector, table: Float32Matrix, sums: Float64Vector
) -> None:
    """Add each labelling's weighted within-group sum to `sums`. `table` is zero on entry and on return."""
    offset = 0
    for stop in range(labellings.shape[1], 0, -STRIP_WIDTH):
        for first in range(0, len(labellings), LABELLINGS_PER_PASS):
            _fill_table(table, labellings, first, stop, weights, 1.0)
            for first_row in range(0, stop, ROWS_PER_FLOAT32_SUM):
                total0 = total1 = total2 = total3 = create_zero_vector()
                for row in range(np.uint64(first_row), np.uint64(min(first_row + ROWS_PER_FLOAT32_SUM, stop))):
                    index = (offset + np.int64(row)) * STRIP_WIDTH
                    left, right = load_vector(strips, index), load_vector(strips, index + LANE_COUNT)
                    total0 = _add_products(total0, left, right, table, labellings[first, row], 0)
                    total1 = _add_products(total1, left, right, table, labellings[first + 1, row], 1)
                    total2 = _add_products(total2, left, right, table, labellings[first + 2, row], 2)
                    total3 = _add_products(total3, left, right, table, labellings[first + 3, row], 3)
                sums[first] += sum_lanes(total0)
                sums[first + 1] += sum_lanes(total1)
                sums[first + 2] += sum_lanes(total2)
                sums[first + 3] += sum_lanes(total3)
            _fill_table(table, labellings, first, stop, weights, 0.0)
        offset += stop


@kernel(fastmath=FASTMATH_FLAGS)
def _sum_within_groups(values: Float64Vector, labellings: Int16Matrix, weights: Float64Vector) -> float:
    """Return the weighted within-group sum of the first labelling, in float64."""
    row_count, total = labellings.shape[1], 0.0
    for row in range(row_count):
        label, row_total = labellings[0, row], 0.0
        row_values, later_labels = values[get_pair_index(row, row + 1, row_count) :], labellings[0, row + 1 :]
        for index in range(len(later_labels)):
            value = row_values[index]
            row_total += value if later_labels[index] == label else 0.0
        total += row_total * weights[label]
    return total
