"""Rankings stored as lists from best to worst, so that a top-10 list takes ten cells for any number of items."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.runtime.kernels import kernel, kernel_helper


class RankedLists(NamedTuple):
    """One list per ranking. Only the first `lengths[row]` cells of a row are valid."""

    items: Int64Matrix  # (row_count, max_length): item indices, best first.
    doubled_ranks: Int64Matrix  # (row_count, max_length): twice each mid-rank, which is an integer; 0 past the end.
    lengths: Int64Vector
    item_count: int


def build_ranked_lists(items: Int64Matrix, scores: Float64Matrix, item_count: int) -> tuple[RankedLists, int]:
    """Rank `items` by `scores`, which has the same shape, ascends along each row and is padded with NaN.

    Returns the lists and the index of the first row with a tie, or −1.
    """
    lists = RankedLists(items, np.zeros_like(items), np.empty(len(items), np.int64), item_count)
    return lists, _assign_ranks(scores, lists)


@kernel()
def _assign_ranks(scores: Float64Matrix, lists: RankedLists) -> int:
    first_tied_row = -1
    for row in range(len(scores)):
        length = scores.shape[1]
        while length and np.isnan(scores[row, length - 1]):
            length -= 1
        lists.lengths[row] = length
        if write_doubled_midranks(scores[row, :length], lists.doubled_ranks[row]) and first_tied_row < 0:
            first_tied_row = row
    return first_tied_row


@kernel_helper()
def write_doubled_midranks(sorted_values: Float64Vector | Int64Vector, out: Int64Vector) -> bool:
    """Write twice the mid-rank of each value to `out`, which may alias `sorted_values`. Return whether any tie."""
    start, has_ties = 0, False
    while start < len(sorted_values):
        stop = start + 1
        while stop < len(sorted_values) and sorted_values[stop] == sorted_values[start]:
            stop, has_ties = stop + 1, True
        for index in range(start, stop):
            out[index] = start + stop + 1
        start = stop
    return has_ties


@kernel_helper(forceinline=True)
def get_doubled_last_rank(lists: RankedLists, row: int) -> int:
    """Twice the mid-rank of the unranked items of `row` when they are tied last."""
    return lists.lengths[row] + lists.item_count + 1  # type: ignore[no-any-return]


def compute_rank_matrix(lists: RankedLists) -> Float64Matrix:
    """Return the (row_count, item_count) mid-ranks, with unranked items tied last."""
    ranks = np.empty((len(lists.items), lists.item_count))
    _scatter_ranks(lists, ranks)
    return ranks


@kernel()
def _scatter_ranks(lists: RankedLists, ranks: Float64Matrix) -> None:
    for row in range(len(ranks)):
        for item in range(lists.item_count):
            ranks[row, item] = get_doubled_last_rank(lists, row) / 2
        for position in range(lists.lengths[row]):
            ranks[row, lists.items[row, position]] = lists.doubled_ranks[row, position] / 2


def compute_canonical_rows(lists: RankedLists) -> Float64Matrix:
    """Encode each list so that two rows are equal exactly when their rankings are, in any order of tied items."""
    cells = np.where(lists.doubled_ranks > 0, lists.doubled_ranks * lists.item_count + lists.items, 0)
    return np.sort(cells, axis=1).astype(np.float64)
