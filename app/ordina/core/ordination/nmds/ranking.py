"""The rank order of the dissimilarities, and their ties.

NumPy sorts integers several times faster than it computes an argsort, so each value's leading bits and its slot are
packed into one 64-bit sort key.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, UInt32Matrix, UInt32Vector, UInt64Vector
from ordina.core.ordination.nmds.kernels import fast_kernel
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import get_thread_count, parallel_map

TIE_TOLERANCE = 1e-12  # Relative.
MAX_INSERTION_SORT_LENGTH = 64
MIN_PARALLEL_PAIR_COUNT, PARALLEL_CHUNK_COUNT = 2**16, 8
SIGN_BIT = np.uint64(1 << 63)


class PairRanking(NamedTuple):
    slots: UInt32Vector  # Of the known pairs, by increasing dissimilarity.
    tie_ranges: UInt32Matrix  # The (start, stop) in `slots` of each group of two or more equal values.
    slot_mask: int  # The low bits of a sort key, which hold the slot.


def rank_pairs(values: Float64Vector) -> tuple[PairRanking, Float64Vector]:
    """Return the ranking of the values that are not NaN, and those values in increasing order."""
    slot_mask = (1 << len(values).bit_length()) - 1
    keys = np.empty(len(values), dtype=np.uint64)
    keys = keys[: _pack_keys(values.view(np.uint64), slot_mask, keys)]
    slots, sorted_values = np.empty(len(keys), dtype=np.uint32), keys.view(np.float64)
    _sort_keys(keys, slot_mask, values, slots, get_thread_count())
    if not _sort_near_ties(slots, sorted_values):
        slots[:] = np.argsort(values)[: len(slots)]
        np.take(values, slots, out=sorted_values)
    tie_ranges = np.empty((len(slots) // 2 + 1, 2), dtype=np.uint32)  # Only the pages written become resident.
    return PairRanking(slots, tie_ranges[: _find_ties(sorted_values, tie_ranges)], slot_mask), sorted_values


def _sort_keys(
    keys: UInt64Vector, slot_mask: int, values: Float64Vector, slots: UInt32Vector, thread_count: int
) -> None:
    """Sort `keys`, write their slots, and overwrite them with their values. No order depends on `thread_count`."""
    if thread_count == 1 or len(keys) < MIN_PARALLEL_PAIR_COUNT:
        keys.sort()
        _unpack_keys(keys, slot_mask, values, slots, keys.view(np.float64))
        return
    middle = len(keys) // 2
    keys.partition(middle)
    halves = slice(middle), slice(middle, None)
    parallel_map(lambda half: _sort_keys(keys[half], slot_mask, values, slots[half], thread_count // 2), halves)


def sort_ties_by_distance(distances: Float64Vector, ranking: PairRanking) -> None:
    """Sort `distances` and `ranking.slots` in place within each tie. Tied distances lose their lowest bits."""
    keys, (slots, all_tie_ranges, slot_mask) = distances.view(np.uint64), ranking

    def sort_ties(tie_ranges: UInt32Matrix) -> None:
        if _pack_ties(keys, slots, tie_ranges, slot_mask):
            for start, stop in tie_ranges[tie_ranges[:, 1] - tie_ranges[:, 0] > MAX_INSERTION_SORT_LENGTH].tolist():
                keys[start:stop].sort()
        _unpack_ties(keys, slots, tie_ranges, slot_mask)

    if len(keys) < MIN_PARALLEL_PAIR_COUNT:
        sort_ties(all_tie_ranges)
    else:
        boundaries = np.linspace(0, len(keys), PARALLEL_CHUNK_COUNT + 1)[1:-1].astype(np.uint32)
        parallel_map(sort_ties, np.split(all_tie_ranges, np.searchsorted(all_tie_ranges[:, 0], boundaries)))


@fast_kernel()
def _pack_keys(value_bits: UInt64Vector, slot_mask: int, keys: UInt64Vector) -> int:
    """Write a key that sorts like the float for each value that is not NaN. Return the number of keys."""
    key_count, infinity_bits = 0, np.uint64(0x7FF << 52)
    for slot in range(len(value_bits)):
        bits = value_bits[slot]
        sortable_bits = ~bits if bits > SIGN_BIT else bits | SIGN_BIT
        keys[np.uint64(key_count)] = sortable_bits & ~np.uint64(slot_mask) | np.uint64(slot)
        key_count += bits & ~SIGN_BIT <= infinity_bits
    return key_count


@kernel()
def _unpack_keys(
    keys: UInt64Vector, slot_mask: int, values: Float64Vector, slots: UInt32Vector, sorted_values: Float64Vector
) -> None:
    for index in range(len(keys)):
        slots[index] = keys[index] & np.uint64(slot_mask)
    for index in range(len(keys)):
        sorted_values[index] = values[slots[index]]


@kernel()
def _sort_near_ties(slots: UInt32Vector, sorted_values: Float64Vector) -> bool:
    """Insertion-sort the values that differ only in the bits that their keys omit.

    Returns False if that takes more than 8 moves per value; the caller then uses an argsort.
    """
    remaining_moves = 8 * len(slots)
    for index in range(1, len(slots)):
        value, slot, position = sorted_values[index], slots[index], index
        while position and sorted_values[position - 1] - value > TIE_TOLERANCE * abs(value):
            sorted_values[position], slots[position] = sorted_values[position - 1], slots[position - 1]
            position -= 1
            sorted_values[position], slots[position] = value, slot
            remaining_moves -= 1
        if remaining_moves < 0:
            return False
    return True


@kernel()
def _find_ties(sorted_values: Float64Vector, tie_ranges: UInt32Matrix) -> int:
    """Write the range of each tie, without branching on the data. Return the number of ties."""
    tie_count, start, length = 0, 0, len(sorted_values)
    for stop in range(1, length + 1):
        is_boundary = stop == length or (
            sorted_values[stop] - sorted_values[stop - 1] > TIE_TOLERANCE * abs(sorted_values[stop])
        )
        tie_ranges[np.uint64(tie_count), 0], tie_ranges[np.uint64(tie_count), 1] = start, stop
        tie_count += is_boundary & (stop - start > 1)
        start = stop if is_boundary else start
    return tie_count


@fast_kernel()
def _pack_ties(keys: UInt64Vector, slots: UInt32Vector, tie_ranges: UInt32Matrix, slot_mask: int) -> bool:
    """Put each tied pair's slot in its key and insertion-sort the short ties. Return whether any tie is long."""
    has_long_tie = False
    for tie in range(len(tie_ranges)):
        tie_keys, tie_slots = keys[tie_ranges[tie, 0] : tie_ranges[tie, 1]], slots[tie_ranges[tie, 0] :]
        is_short = len(tie_keys) <= MAX_INSERTION_SORT_LENGTH
        has_long_tie |= not is_short
        for index in range(len(tie_keys)):
            key, position = tie_keys[index] & ~np.uint64(slot_mask) | tie_slots[index], index
            while is_short and position > 0 and tie_keys[position - 1] > key:
                tie_keys[position] = tie_keys[position - 1]
                position -= 1
            tie_keys[position] = key
    return has_long_tie


@fast_kernel()
def _unpack_ties(keys: UInt64Vector, slots: UInt32Vector, tie_ranges: UInt32Matrix, slot_mask: int) -> None:
    for tie in range(len(tie_ranges)):
        for index in range(tie_ranges[tie, 0], tie_ranges[tie, 1]):
            slots[index] = keys[index] & np.uint64(slot_mask)
