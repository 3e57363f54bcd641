"""Ranking distances computed one pair at a time, in at most O(m log m) for lists of m items.

This path accepts any rankings: tied, partial, or over a very large set of items.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.dissimilarity.rankings.lists import RankedLists, get_doubled_last_rank, write_doubled_midranks
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.runtime.kernels import kernel, kernel_helper


class PairwiseArguments(NamedTuple):
    """The inputs and buffers of one block of `rows` × `columns`."""

    row_lists: RankedLists  # The rankings that `rows` indexes.
    lists: RankedLists  # The rankings that `columns` indexes.
    uses_common_items: bool  # If false, unranked items are tied last.
    tie_penalty: float
    divisors: Float64Vector  # Indexed by the number of items compared.
    rows: Int64Vector
    columns: Int64Vector
    positions: Int64Vector  # Indexed by item: its 1-based position in the column's list, or 0 if it is unranked there.
    scratch: Int64Matrix
    out: Float64Matrix


class AlignedPair(NamedTuple):
    """The doubled mid-ranks that two rankings give the same items, in the order of the first ranking."""

    x: Int64Vector
    y: Int64Vector
    repeat_count: int  # Further items, absent from both lists, whose ranks equal those of the last element.
    tie_penalty: float
    scratch: Int64Matrix


def build_pairwise_block_function(
    distance_kernel: Callable[[PairwiseArguments], None],
    row_lists: RankedLists,
    lists: RankedLists,
    uses_common_items: bool,
    tie_penalty: float,
    divisors: Float64Vector,
) -> BlockFunction:
    """Bind `distance_kernel` to both sets of lists. Each call has its own buffers, so calls may run concurrently."""

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        positions, out = np.zeros(lists.item_count, np.int64), np.empty((len(rows), len(columns)))
        scratch = np.empty((4, row_lists.items.shape[1] + lists.items.shape[1] + 2), np.int64)
        distance_kernel(
            PairwiseArguments(
                row_lists, lists, uses_common_items, tie_penalty, divisors, rows, columns, positions, scratch, out
            )
        )
        return out

    return compute_block


@kernel_helper()
def _align_all_items(arguments: PairwiseArguments, i: int, j: int) -> tuple[int, int]:
    """Align the items of row `i`, then those that only row `j` ranks, then one element for all remaining items.

    Returns the aligned length and the repeat count of the last element.
    """
    row_lists, lists = arguments.row_lists, arguments.lists
    x, y, is_aligned = arguments.scratch[0], arguments.scratch[1], arguments.scratch[2]
    length, last_rank_i, last_rank_j = (
        row_lists.lengths[i],
        get_doubled_last_rank(row_lists, i),
        get_doubled_last_rank(lists, j),
    )
    for position in range(lists.lengths[j] + 1):
        is_aligned[position] = False
    for k in range(length):
        position = arguments.positions[row_lists.items[i, k]]
        x[k] = row_lists.doubled_ranks[i, k]
        y[k] = lists.doubled_ranks[j, position - 1] if position else last_rank_j
        is_aligned[position] = True
    for k in range(lists.lengths[j]):
        x[length], y[length] = last_rank_i, lists.doubled_ranks[j, k]
        length += not is_aligned[k + 1]
    x[length], y[length] = last_rank_i, last_rank_j
    return min(length + 1, lists.item_count), max(lists.item_count - length - 1, 0)


@kernel_helper()
def _align_common_items(arguments: PairwiseArguments, i: int, j: int) -> tuple[int, int]:
    """Align the items that rows `i` and `j` both rank, re-ranked among themselves. The repeat count is 0."""
    row_lists, lists, scratch = arguments.row_lists, arguments.lists, arguments.scratch
    x, y, aligned_indices, ranks_j = scratch[0], scratch[1], scratch[2], scratch[3]
    for position in range(lists.lengths[j] + 1):
        aligned_indices[position] = -1
    length = 0
    for k in range(row_lists.lengths[i]):
        position = arguments.positions[row_lists.items[i, k]]
        x[length], aligned_indices[position] = row_lists.doubled_ranks[i, k], length
        length += position > 0
    common_count = 0
    for k in range(lists.lengths[j]):
        ranks_j[common_count], aligned_indices[common_count] = lists.doubled_ranks[j, k], aligned_indices[k + 1]
        common_count += aligned_indices[common_count] >= 0
    write_doubled_midranks(x[:length], x)
    write_doubled_midranks(ranks_j[:length], ranks_j)
    for k in range(length):
        y[aligned_indices[k]] = ranks_j[k]
    return length, 0


@kernel_helper()
def _align_pair(arguments: PairwiseArguments, i: int, j: int) -> AlignedPair:
    if arguments.uses_common_items:
        length, repeat_count = _align_common_items(arguments, i, j)
    else:
        length, repeat_count = _align_all_items(arguments, i, j)
    scratch = arguments.scratch
    return AlignedPair(scratch[0, :length], scratch[1, :length], repeat_count, arguments.tie_penalty, scratch[2:])


@kernel_helper(inline="always")
def _fill_block(compute_distance: Callable[[AlignedPair], Any], arguments: PairwiseArguments) -> None:
    for column_index, j in enumerate(arguments.columns):
        items = arguments.lists.items[j, : arguments.lists.lengths[j]]
        for k, item in enumerate(items):
            arguments.positions[item] = k + 1
        for row_index, i in enumerate(arguments.rows):
            pair = _align_pair(arguments, i, j)
            divisor = arguments.divisors[len(pair.x) + pair.repeat_count]
            arguments.out[row_index, column_index] = compute_distance(pair) / divisor
        for item in items:
            arguments.positions[item] = 0


@kernel_helper()
def _count_discordant_pairs(pair: AlignedPair) -> float:
    """Return the discordant pairs plus `tie_penalty` × the pairs tied in exactly one ranking.

    A Fenwick tree over the ranks in `y` counts the earlier items that `y` ranks later (Knight's method). Items tied in
    `x` are all queried before any of them is inserted.
    """
    x, y, length, tree, rank_counts = pair.x, pair.y, len(pair.x), pair.scratch[0], pair.scratch[1]
    for k in range(length + 1):
        tree[k] = rank_counts[k] = 0
    discordant_count = single_tie_count = start = 0
    for k in range(length if pair.repeat_count else 0):
        single_tie_count += pair.repeat_count * ((x[k] == x[-1]) != (y[k] == y[-1]))
    for k in range(length):
        y[k] = min(y[k] >> 1, length)  # Distinct mid-ranks stay distinct, and the last rank stays last.
    while start < length:
        stop = start + 1
        while stop < length and x[stop] == x[start]:
            stop += 1
        for k in range(start, stop):
            node = y[k]
            single_tie_count += 2 * rank_counts[node] + k - start
            discordant_count += start
            while node:
                discordant_count -= tree[node]
                node &= node - 1
        for k in range(start, stop):
            node = y[k]
            # Net effect of both loops: ties in `y` with earlier groups are added, and ties in both are subtracted.
            single_tie_count -= rank_counts[node]
            rank_counts[node] += 1
            while node <= length:
                tree[node] += 1
                node += node & -node
        start = stop
    return discordant_count + pair.tie_penalty * single_tie_count


@kernel()
def compute_kendall(arguments: PairwiseArguments) -> None:
    _fill_block(_count_discordant_pairs, arguments)


@kernel_helper()
def _count_transpositions(pair: AlignedPair) -> int:
    """Traverse each cycle of the permutation once. A cycle of length c takes c − 1 transpositions."""
    y, transposition_count = pair.y, len(pair.y)
    for start in range(len(y)):
        transposition_count -= y[start] > 0
        k = start
        while y[k]:
            successor = y[k] // 2 - 1
            y[k] = 0
            k = successor
    return transposition_count


@kernel()
def compute_cayley(arguments: PairwiseArguments) -> None:
    _fill_block(_count_transpositions, arguments)


@kernel_helper()
def _count_moves(pair: AlignedPair) -> int:
    """Count the items outside the longest increasing subsequence of `y`, which patience sorting finds."""
    pile_tops, pile_count = pair.scratch[0], 0
    for rank in pair.y:
        pile, range_length = 0, pile_count + 1
        while range_length > 1:  # Branch-free binary search.
            half = range_length >> 1
            pile += half * (pile_tops[pile + half - 1] < rank)
            range_length -= half
        pile_tops[pile] = rank
        pile_count += pile == pile_count
    return len(pair.y) - pile_count


@kernel()
def compute_ulam(arguments: PairwiseArguments) -> None:
    _fill_block(_count_moves, arguments)


@kernel_helper(inline="always")
def _sum_over_items(compute_term: Callable[[int], int], pair: AlignedPair) -> int:
    total = pair.repeat_count * compute_term(pair.x[-1] - pair.y[-1]) if pair.repeat_count else 0
    for k in range(len(pair.x)):
        total += compute_term(pair.x[k] - pair.y[k])
    return total


@kernel_helper()
def _sum_squared_differences(pair: AlignedPair) -> float:
    return _sum_over_items(lambda difference: difference * difference, pair) / 4


@kernel()
def compute_spearman(arguments: PairwiseArguments) -> None:
    _fill_block(_sum_squared_differences, arguments)


@kernel_helper()
def _sum_absolute_differences(pair: AlignedPair) -> float:
    return _sum_over_items(abs, pair) / 2


@kernel()
def compute_footrule(arguments: PairwiseArguments) -> None:
    _fill_block(_sum_absolute_differences, arguments)


@kernel_helper()
def _count_unequal_ranks(pair: AlignedPair) -> int:
    return _sum_over_items(bool, pair)


@kernel()
def compute_hamming(arguments: PairwiseArguments) -> None:
    _fill_block(_count_unequal_ranks, arguments)
