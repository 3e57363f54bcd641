"""The circulant pair layout, in which NMDS stores every per-pair array.

The rows are shuffled, and the diagonal with offset s holds the pairs (i, (i + s) mod n) for i = 0 … n − 1. Offsets
1 … n ÷ 2 cover every pair. For n = 6:

    offset 1:  0-1  1-2  2-3  3-4  4-5  5-0
    offset 2:  0-2  1-3  2-4  3-5  4-0  5-1
    offset 3:  0-3  1-4  2-5   .    .    .     With even n, the last diagonal's second half repeats its first.

A per-pair array has shape (diagonal_count, padded_row_count), and a pair's *slot* is its flat index. Padding and
repeated pairs are marked as unknown, so loops need no remainder handling. The layout has two benefits:

- Along a diagonal, both rows of a pair advance by 1. With each axis stored twice in succession, index i + s needs no
  modulo, so coordinates and gradients are read and written as contiguous SIMD vectors.
- A diagonal contains every row exactly twice. The offsets are in random order, so any prefix of the diagonals is a
  balanced random sample of the pairs. Mini-batches and screening both use such prefixes.
"""

from dataclasses import dataclass

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector, UInt32Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.ordination.nmds.kernels import fast_kernel
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.float32 import LANE_COUNT

ROWS_PER_BLOCK = 64


@dataclass(frozen=True)
class CirculantLayout:
    source_rows: Int64Vector  # The source's row at each shuffled index.
    offsets: Int64Vector  # One per diagonal: 1 to their count, in any order.

    @property
    def row_count(self) -> int:
        return len(self.source_rows)

    @property
    def padded_row_count(self) -> int:
        return -(-self.row_count // LANE_COUNT) * LANE_COUNT

    @property
    def pair_count(self) -> int:
        has_half_diagonal = 2 * self.offsets.max() == self.row_count
        return self.row_count * len(self.offsets) - self.row_count // 2 * int(has_half_diagonal)

    def get_pair_rows(self, slots: UInt32Vector | Int64Vector) -> tuple[Int64Vector, Int64Vector]:
        """Return the shuffled indices of the two rows of each slot."""
        diagonals, first_rows = np.divmod(slots.astype(np.int64), self.padded_row_count)
        return first_rows, (first_rows + self.offsets[diagonals]) % self.row_count

    def read_values(self, source: DissimilaritySource) -> Float64Matrix:
        """Return the source's value for each slot, with NaN for unknown pairs and padding."""
        row_count, values = self.row_count, np.empty((len(self.offsets), self.padded_row_count))
        relative_columns = np.arange(self.offsets.max() + min(ROWS_PER_BLOCK, row_count))

        def read_block(rows: slice) -> None:
            columns = (rows.start + relative_columns) % row_count
            block = source.compute_block(self.source_rows[rows], self.source_rows[columns])
            _copy_diagonals(np.ascontiguousarray(block), self.offsets, rows.start, values)

        parallel_map(read_block, split_range(row_count, ROWS_PER_BLOCK))
        values[:, row_count:] = np.nan
        values[2 * self.offsets == row_count, row_count // 2 :] = np.nan
        return values


def create_complete_layout(row_count: int, rng: np.random.Generator) -> CirculantLayout:
    return CirculantLayout(rng.permutation(row_count), rng.permutation(row_count // 2) + 1)


@fast_kernel()
def _copy_diagonals(block: Float64Matrix, offsets: Int64Vector, first_row: int, values: Float64Matrix) -> None:
    """Copy the diagonals of `block` at `offsets` into the rows of `values`."""
    for diagonal in range(len(offsets)):
        destination, first_column = values[diagonal, first_row:], np.uint64(offsets[diagonal])
        for row in range(len(block)):
            destination[row] = block[row, first_column + np.uint64(row)]
