"""Ranking distances computed for many pairs at once, from a dense rank matrix.

The Cayley and Ulam kernels here take O(m²) steps for m items, so they serve short rankings only.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Int16Matrix, Int64Vector, UInt8Matrix, UInt64Matrix, UInt64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.dissimilarity.rankings.order_bits import ITEMS_PER_GROUP, pack_all_pairs, pack_item_range
from ordina.core.dissimilarity.source import BlockFunction, divide_block_functions
from ordina.core.dissimilarity.tabular.reductions import (
    ColumnReduction,
    ReductionKernel,
    build_hamming_reduction,
)
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import split_range

MAX_BATCHED_ITEMS = 256  # A position must fit in one byte.
MAX_PACKED_ITEMS = 2048
# Bits are stored if they take at most twice the memory of the rank matrix, or this much.
MAX_PACKED_BYTES = 2**24
SLICE_BYTES = 2**20  # Otherwise each block packs its own rows, this much at a time.
BYTE_COMPARISON_SECONDS = 3e-11
BATCH_SIZE = 256


class DenseRanks:
    """A (row_count, item_count) matrix of mid-ranks, and the forms of it that kernels take, each computed once."""

    def __init__(self, values: Float64Matrix, has_ties: bool) -> None:
        self.values, self.has_ties = values, has_ties

    @cached_property
    def strict_bits(self) -> list[UInt64Matrix]:
        return pack_all_pairs(self.values, allows_ties=False)

    @cached_property
    def tie_aware_bits(self) -> list[UInt64Matrix]:
        return pack_all_pairs(self.values, allows_ties=True)

    @cached_property
    def doubled_ranks(self) -> Int16Matrix:
        return (2 * self.values).astype(np.int16)

    @cached_property
    def positions(self) -> UInt8Matrix:
        return (self.values - 1).astype(np.uint8)


class FastPath(NamedTuple):
    block_function: BlockFunction
    pair_seconds: float


# Takes the ranks of a block's rows, those of its columns, and the metric's parameters as keywords. Returns None for
# rankings that it does not support.
type FastPathBuilder = Callable[..., FastPath | None]


def create_reduction_builder(reduction: ReductionKernel, factor: float = 1) -> FastPathBuilder:
    """Apply a table metric's `reduction` to the ranks, with each difference multiplied by `factor`."""

    def build_fast_path(row_ranks: DenseRanks, ranks: DenseRanks) -> FastPath:
        ones = np.ones(ranks.values.shape[1])
        block_function = ColumnReduction(reduction, ranks.values, ones * factor, ones, row_values=row_ranks.values)
        return FastPath(block_function, 6e-11 * len(ones))

    return build_fast_path


def build_kendall_fast_path(row_ranks: DenseRanks, ranks: DenseRanks, tie_penalty: float) -> FastPath | None:
    """Encode each pair of items as one bit, set where the first ranks higher. Discordant pairs are differing bits."""
    row_count, item_count = max(len(row_ranks.values), len(ranks.values)), ranks.values.shape[1]
    if item_count > MAX_PACKED_ITEMS:
        return None
    has_ties = row_ranks.has_ties or ranks.has_ties
    bytes_per_item_pair = (3 if has_ties else 1) / 8
    row_bytes = count_pairs(item_count) * bytes_per_item_pair
    if row_count * row_bytes <= max(MAX_PACKED_BYTES, 16 * row_count * item_count):
        row_planes, planes = (each.tie_aware_bits if has_ties else each.strict_bits for each in (row_ranks, ranks))
        return FastPath(_bind_bit_planes(row_planes, planes, tie_penalty), row_bytes * BYTE_COMPARISON_SECONDS)

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        """Sum the counts over slices of the item pairs. They are exact, so the slices do not affect the result."""
        counts = np.zeros((2, len(rows), len(columns)))
        all_rows, all_columns = np.arange(len(rows)), np.arange(len(columns))
        group_bytes = (len(rows) + len(columns)) * item_count * ITEMS_PER_GROUP * bytes_per_item_pair
        for items in split_range(item_count - 1, ITEMS_PER_GROUP * max(int(SLICE_BYTES / group_bytes), 1)):
            row_planes = pack_item_range(row_ranks.doubled_ranks, rows, items, allows_ties=has_ties)
            planes = pack_item_range(ranks.doubled_ranks, columns, items, allows_ties=has_ties)
            for index, count_differences in enumerate(map(build_hamming_reduction, planes, row_planes)):
                counts[index] += count_differences(all_rows, all_columns)
        return _combine_counts(counts[0], counts[1], tie_penalty) if has_ties else counts[0].copy()

    return FastPath(compute_block, row_bytes * BYTE_COMPARISON_SECONDS)


def _bind_bit_planes(row_planes: list[UInt64Matrix], planes: list[UInt64Matrix], tie_penalty: float) -> BlockFunction:
    count_differences, *tie_functions = map(build_hamming_reduction, planes, row_planes)
    if not tie_functions:
        return count_differences
    if tie_penalty == 0.5:  # The tie counts cancel.
        return divide_block_functions(count_differences, 2)
    return lambda *pairs: _combine_counts(count_differences(*pairs), tie_functions[0](*pairs), tie_penalty)


def _combine_counts(
    difference_counts: Float64Matrix, single_tie_counts: Float64Matrix, tie_penalty: float
) -> Float64Matrix:
    """Over both planes, a discordant pair differs in two bits, and a pair that only one ranking ties in one."""
    return (difference_counts - single_tie_counts) / 2 + tie_penalty * single_tie_counts


class BatchArguments(NamedTuple):
    """Each of up to `BATCH_SIZE` rankings is one column of `positions`, so loops along a row vectorize."""

    positions: UInt8Matrix  # (item_count, BATCH_SIZE): the 0-based position of each item in each ranking.
    orderings: UInt8Matrix  # (row_count, item_count): the rankings that the batch is compared with, best item first.
    out: Float64Matrix
    first_column: int
    scratch_bytes: UInt8Matrix  # (item_count + 1, BATCH_SIZE)
    scratch_words: UInt64Vector  # (BATCH_SIZE,)


def create_batch_builder(distance_kernel: Callable[[BatchArguments], None], step_seconds: float) -> FastPathBuilder:
    """Run `distance_kernel` on batches of strict rankings. `step_seconds` is the cost of one inner step per pair."""

    def build_fast_path(row_ranks: DenseRanks, ranks: DenseRanks) -> FastPath | None:
        item_count = ranks.values.shape[1]
        if item_count > MAX_BATCHED_ITEMS:
            return None
        positions, orderings = ranks.positions, row_ranks.values.argsort(axis=1).astype(np.uint8)

        def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            out, row_orderings = np.empty((len(rows), len(columns))), orderings[rows]
            scratch = np.empty((item_count + 1, BATCH_SIZE), np.uint8), np.empty(BATCH_SIZE, np.uint64)
            for batch in split_range(len(columns), BATCH_SIZE):
                panel = np.zeros((item_count, BATCH_SIZE), np.uint8)
                panel[:, : batch.stop - batch.start] = positions[columns[batch]].T
                distance_kernel(BatchArguments(panel, row_orderings, out, batch.start, *scratch))
            return out

        return FastPath(compute_block, step_seconds * item_count * (item_count + 64))

    return build_fast_path


@kernel()
def compute_cayley(batch: BatchArguments) -> None:
    """Count the swaps of selection sort, which are minimal. Step k overwrites the value k with the value at index k."""
    item_count, permutations = len(batch.positions), batch.scratch_bytes
    swap_counts = permutations[item_count]
    for row in range(len(batch.orderings)):
        for k in range(item_count):
            source, target = batch.positions[batch.orderings[row, k]], permutations[k]
            for lane in range(BATCH_SIZE):
                target[lane] = source[lane]
        for lane in range(BATCH_SIZE):
            swap_counts[lane] = 0
        for k in range(item_count - 1):
            current_values, expected = permutations[k], np.uint8(k)
            for lane in range(BATCH_SIZE):
                swap_counts[lane] += current_values[lane] != expected
            for later in range(k + 1, item_count):
                later_values = permutations[later]
                for lane in range(BATCH_SIZE):
                    current_value, later_value = current_values[lane], later_values[lane]
                    later_values[lane] = current_value if later_value == expected else later_value
        distances = batch.out[row, batch.first_column :]
        for lane in range(min(BATCH_SIZE, len(distances))):
            distances[lane] = swap_counts[lane]


@kernel()
def compute_ulam(batch: BatchArguments) -> None:
    """Bit-parallel patience sorting, 64 positions per word. A 0 bit marks the top of a pile.

    Adding an item's bit carries up to the next pile top and clears it. A carry out of the last word has no top to
    replace, so it starts a new pile. The distance is the item count minus the pile count.
    """
    item_count, carries, states = len(batch.positions), batch.scratch_bytes, batch.scratch_words
    for row in range(len(batch.orderings)):
        for word in range((item_count + 63) // 64):
            for lane in range(BATCH_SIZE):
                states[lane] = ~np.uint64(0)
            for k in range(item_count):
                position, carry = batch.positions[batch.orderings[row, k]], carries[k]
                for lane in range(BATCH_SIZE):
                    bit = np.uint64(position[lane] >> 6 == word) << np.uint64(position[lane] & 63)
                    addend = bit | np.uint64((word > 0) & (carry[lane] != 0))
                    state = states[lane]
                    total = state + addend
                    carry[lane] = total < state
                    states[lane] = total | (state & ~bit)
        distances = batch.out[row, batch.first_column :]
        for lane in range(min(BATCH_SIZE, len(distances))):
            distances[lane] = item_count
        for k in range(item_count):
            carry = carries[k]
            for lane in range(min(BATCH_SIZE, len(distances))):
                distances[lane] -= carry[lane]
