"""A condensed matrix that is read in a given row order without being copied."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import SquareView, get_pair_index, select_pairs
from ordina.core.runtime.kernels import kernel_helper
from ordina.core.runtime.threads import parallel_map, split_range

ROWS_PER_CHUNK = 64


class PairMatrix(NamedTuple):
    """Nonnegative dissimilarities. Row i of the matrix is row `storage_indices[i]` of the condensed `values`."""

    values: Float64Vector
    storage_indices: Int64Vector  # A permutation.

    @property
    def row_count(self) -> int:
        return len(self.storage_indices)

    def compute_square(self) -> Float64Matrix:
        """Return the full (row_count, row_count) matrix."""
        view, square = SquareView(self.values), np.empty((self.row_count, self.row_count))
        row_indices = np.argsort(self.storage_indices)
        is_permuted = (row_indices != np.arange(self.row_count)).any()

        def fill_rows(stored_rows: slice) -> None:
            chunk = view[stored_rows]
            square[row_indices[stored_rows]] = chunk.take(self.storage_indices, axis=1) if is_permuted else chunk

        parallel_map(fill_rows, split_range(self.row_count, ROWS_PER_CHUNK))
        return square

    def select_rows(self, rows: Int64Vector) -> PairMatrix:
        """Return a copy with the pairs among `rows`."""
        return PairMatrix(select_pairs(self.values, self.storage_indices[rows]), np.arange(len(rows)))


@kernel_helper(forceinline=True)
def get_dissimilarity(matrix: PairMatrix, first: int, second: int) -> float:
    """Read the entry of two different rows. Unsigned indices avoid Numba's wraparound test."""
    i, j = matrix.storage_indices[np.uint64(first)], matrix.storage_indices[np.uint64(second)]
    index = get_pair_index(min(i, j), max(i, j), len(matrix.storage_indices))
    return matrix.values[np.uint64(index)]  # type: ignore[no-any-return]
