"""Rankings encoded with one bit for each pair of items, so that Kendall's distance is a count of differing bits.

Strict rankings have one plane, which is set where the first item of a pair ranks higher. With ties, there are two
arrays: that plane and the opposite one side by side, and the plane of the pairs that are not tied. The position of a
pair's bit is arbitrary, as long as it is the same in every row.
"""

import numpy as np

from ordina.core.arrays import Float64Matrix, Int16Matrix, Int64Vector, UInt16Matrix, UInt64Matrix
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.float64 import LANE_COUNT, load_vector, pack_mask

WORDS_PER_CHUNK = 2**16
ITEMS_PER_GROUP = 16


def pack_all_pairs(ranks: Float64Matrix, *, allows_ties: bool) -> list[UInt64Matrix]:
    """Pack every row of `ranks` with no unused bits, which matters for short rankings."""
    word_count, plane_count = count_pairs(ranks.shape[1]) // 64 + 1, 2 if allows_ties else 1
    words = np.empty((len(ranks), plane_count * word_count), np.uint64)

    def pack_chunk(rows: slice) -> None:
        for plane in range(plane_count):
            _append_masks(-ranks[rows] if plane else ranks[rows], plane * word_count, words[rows])

    parallel_map(pack_chunk, split_range(len(ranks), 1 + WORDS_PER_CHUNK // ranks.shape[1] // plane_count))
    return _add_tie_plane(words) if allows_ties else [words]


def pack_item_range(ranks: Int16Matrix, rows: Int64Vector, items: slice, *, allows_ties: bool) -> list[UInt64Matrix]:
    """Pack the pairs of one of `items` and a later item, for `rows` of `ranks`.

    Each later item gets a 16-bit word for each group of `items`. That leaves some bits unused, but needs no vector
    masks, so long rankings pack faster than in `pack_all_pairs`.
    """
    length = sum(ranks.shape[1] - start for start in range(items.start, items.stop, ITEMS_PER_GROUP))
    length, plane_count = -(-length // 4) * 4, 2 if allows_ties else 1
    words = np.zeros((len(rows), plane_count * length), np.uint16)
    for plane in range(plane_count):
        _shift_in_comparisons(ranks, rows, items.start, items.stop, plane == 1, plane * length, words)
    return _add_tie_plane(words.view(np.uint64)) if allows_ties else [words.view(np.uint64)]


def _add_tie_plane(words: UInt64Matrix) -> list[UInt64Matrix]:
    higher, lower = np.hsplit(words, 2)
    return [words, higher | lower]


@kernel()
def _append_masks(ranks: Float64Matrix, first_word: int, words: UInt64Matrix) -> None:
    """Compare each item with one vector of later items at a time, and append the mask to the row's words."""
    item_count = ranks.shape[1]
    for row in range(len(ranks)):
        word_index, word, bit_count = first_word, 0, 0
        for item in range(item_count):
            for start in range(item + 1, item_count, LANE_COUNT):
                count = min(LANE_COUNT, item_count - start)
                mask = pack_mask(load_vector(ranks, row * item_count + start, count) > ranks[row, item])
                mask &= (1 << count) - 1
                word |= mask << bit_count
                bit_count += count
                if bit_count >= 64:
                    words[row, word_index] = word
                    bit_count -= 64
                    word_index, word = word_index + 1, mask >> (count - bit_count)
        words[row, word_index] = word


@kernel()
def _shift_in_comparisons(
    ranks: Int16Matrix,
    rows: Int64Vector,
    first_item: int,
    stop_item: int,
    is_reversed: bool,
    first_word: int,
    words: UInt16Matrix,
) -> None:
    for index in range(len(rows)):
        row_ranks, offset = ranks[rows[index]], first_word
        for group in range(first_item, stop_item, ITEMS_PER_GROUP):
            for item in range(group, min(group + ITEMS_PER_GROUP, stop_item)):
                rank, later_ranks = row_ranks[item], row_ranks[item + 1 :]
                later_words = words[index, offset + item + 1 - group :]
                for later in range(len(later_ranks)):
                    bit = later_ranks[later] < rank if is_reversed else later_ranks[later] > rank
                    later_words[later] = 2 * later_words[later] + bit
            offset += len(row_ranks) - group
