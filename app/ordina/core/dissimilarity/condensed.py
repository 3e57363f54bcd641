"""Condensed matrices: the strict upper triangle of a symmetric matrix in row-major order, as in SciPy's `pdist`."""

from math import isqrt

import numpy as np
from numba.extending import register_jitable

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import parallel_map, split_range

# Reading down a column of the triangle touches one cache line per element. This many lines stay in the L1 cache.
_COLUMNS_PER_CHUNK = 128
_ROWS_PER_CHUNK = 128


def count_pairs(row_count: int) -> int:
    return row_count * (row_count - 1) // 2


def infer_row_count(pair_count: int) -> int:
    """Return the largest row count whose number of pairs does not exceed `pair_count`."""
    return (1 + isqrt(1 + 8 * pair_count)) // 2


def get_pair_index[Index: (int, Int64Vector)](first: Index, second: Index | int, row_count: int) -> Index:
    """Return the condensed index of the pair `first` < `second`. Callable from kernels, and from Python with arrays.

    The index is linear in `second`, so `get_pair_index(i, 0, row_count) + j` addresses the pair (i, j) for any j > i.
    """
    return first * (2 * row_count - first - 3) // 2 + second - 1  # type: ignore[return-value]


register_jitable(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(get_pair_index)


@kernel()
def copy_block(
    condensed: Float64Vector, row_count: int, rows: Int64Vector, columns: Int64Vector, out: Float64Matrix
) -> None:
    """Gather the entries at `rows` × `columns` into `out`, of shape (len(rows), len(columns)). The diagonal is 0."""
    for chunk_start in range(0, len(columns), _COLUMNS_PER_CHUNK):
        for out_row in range(len(rows)):
            for out_column in range(chunk_start, min(chunk_start + _COLUMNS_PER_CHUNK, len(columns))):
                i, j = rows[out_row], columns[out_column]
                out[out_row, out_column] = 0.0 if i == j else condensed[get_pair_index(min(i, j), max(i, j), row_count)]


@kernel()
def store_upper_triangle(
    tile: Float64Matrix, first_row: int, first_column: int, row_count: int, condensed: Float64Vector
) -> None:
    """Write the entries of `tile` above the diagonal to `condensed`. `tile[0, 0]` is (`first_row`, `first_column`)."""
    for tile_row in range(len(tile)):
        skipped_count = max(first_row + tile_row + 1 - first_column, 0)
        source = tile[tile_row, skipped_count:]
        destination = condensed[get_pair_index(first_row + tile_row, first_column + skipped_count, row_count) :]
        for offset in range(len(source)):
            destination[offset] = source[offset]


def count_missing_pairs(condensed: Float64Vector) -> Int64Vector:
    """Return the number of NaN pairs that involve each row, with shape (row_count,)."""
    missing_counts = np.zeros(infer_row_count(len(condensed)), np.int64)
    _accumulate_missing_counts(condensed, missing_counts)
    return missing_counts


@kernel()
def _accumulate_missing_counts(condensed: Float64Vector, missing_counts: Int64Vector) -> None:
    row_count = len(missing_counts)
    for i in range(row_count):
        row_values = condensed[get_pair_index(i, i + 1, row_count) :]
        column_counts = missing_counts[i + 1 :]
        row_missing_count = 0
        for offset in range(len(column_counts)):
            is_missing = np.isnan(row_values[offset])
            column_counts[offset] += is_missing
            row_missing_count += is_missing
        missing_counts[i] += row_missing_count


class SquareView:
    """A read-only square view of a condensed matrix. Slicing it materializes only the selected rows.

    It is not a dataclass, because orjson would serialize a dataclass field by field.
    """

    def __init__(self, condensed: Float64Vector) -> None:
        self.condensed = condensed

    def __len__(self) -> int:
        return infer_row_count(len(self.condensed))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self)

    def __getitem__(self, rows: slice) -> Float64Matrix:
        start, stop, _ = rows.indices(len(self))
        out = np.empty((stop - start, len(self)))
        _expand_rows(self.condensed, start, out)
        return out


@kernel()
def _expand_rows(condensed: Float64Vector, first_row: int, out: Float64Matrix) -> None:
    """Fill `out`, of shape (block_height, row_count), with the square matrix's rows from `first_row` onwards."""
    block_height, row_count = out.shape
    for out_row in range(block_height):
        i = first_row + out_row
        source, destination = condensed[get_pair_index(i, i + 1, row_count) :], out[out_row, i + 1 :]
        out[out_row, i] = 0
        for offset in range(len(destination)):
            destination[offset] = source[offset]
    # Below the diagonal, column j of the block is a contiguous range of row j of the triangle.
    for j in range(first_row + block_height if block_height else 0):
        start = get_pair_index(j, first_row, row_count)
        for out_row in range(max(j + 1 - first_row, 0), block_height):
            out[out_row, j] = condensed[start + out_row]


def select_pairs(condensed: Float64Vector, rows: Int64Vector) -> Float64Vector:
    """Return the condensed matrix of `rows`, in their order."""
    selected, row_count = np.empty(count_pairs(len(rows))), infer_row_count(len(condensed))

    def copy_rows(chunk: slice) -> None:
        block = np.empty((chunk.stop - chunk.start, len(rows) - chunk.start))
        copy_block(condensed, row_count, rows[chunk], rows[chunk.start :], block)
        values = block[~np.tri(*block.shape, dtype=np.bool_)]
        start = get_pair_index(chunk.start, chunk.start + 1, len(rows))
        selected[start : start + len(values)] = values

    parallel_map(copy_rows, split_range(len(rows), _ROWS_PER_CHUNK))
    return selected
