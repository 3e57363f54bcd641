"""Σ |x − y| between sparse nonnegative rows, in time proportional to the nonzero cells.

For nonnegative values, Σ |x − y| = Σ x + Σ y − 2 Σ min(x, y), and only the nonzero cells of x add to the last sum. All
three sums run in column order, so the result is exactly symmetric, exactly 0 for equal rows, and exact for integers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import uint64

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector, UInt32Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.float64 import LANE_COUNT, load_vector, store_vector
from ordina.core.simd.vectors import SimdVector, select_lanes

CACHE_LINE_BYTES = 64
CELLS_PER_CHUNK = 2**17
PANEL_ROW_COUNT = 4 * LANE_COUNT  # Four independent vector sums hide the latency of an addition.
# A panel spans enough columns to hold about this many nonzero cells of a row, which amortizes the loop over rows.
NONZEROS_PER_PANEL = 64
MIN_PANEL_COLUMNS, MAX_PANEL_COLUMNS = 4_096 // PANEL_ROW_COUNT, 32_768 // PANEL_ROW_COUNT  # 32 kB to 256 kB.
NONZERO_SECONDS = 1.2e-10  # The time for one nonzero cell of one pair.


class SparseRows(NamedTuple):
    """Compressed sparse rows. The cells of row i are at `offsets[i]:offsets[i + 1]`, in column order."""

    offsets: Int64Vector
    columns: UInt32Vector
    values: Float64Vector
    totals: Float64Vector
    column_count: int

    @property
    def mean_nonzero_count(self) -> float:
        return len(self.values) / len(self.totals)


def compress_rows(get_values: Callable[[slice], Float64Matrix], row_count: int, weights: Float64Vector) -> SparseRows:
    """Compress the dense rows that `get_values` returns for each chunk, with each column multiplied by its weight."""

    def compress_chunk(rows: slice) -> SparseRows:
        values = get_values(rows)
        offsets, totals = np.zeros(len(values) + 1, np.int64), np.empty(len(values))
        chunk = SparseRows(offsets, np.empty(values.size, np.uint32), np.empty(values.size), totals, len(weights))
        _copy_nonzero_cells(values, weights, chunk)
        return chunk._replace(columns=chunk.columns[: offsets[-1]].copy(), values=chunk.values[: offsets[-1]].copy())

    row_ranges = split_range(row_count, 1 + CELLS_PER_CHUNK // len(weights))
    chunks = parallel_map(compress_chunk, row_ranges)
    if len(chunks) == 1:
        return chunks[0]
    offsets = np.concatenate([[0], *(np.diff(chunk.offsets) for chunk in chunks)]).cumsum()
    totals = np.concatenate([chunk.totals for chunk in chunks])
    sparse = SparseRows(offsets, np.empty(offsets[-1], np.uint32), np.empty(offsets[-1]), totals, len(weights))

    def copy_chunk(index: int) -> None:
        cells = slice(offsets[row_ranges[index].start], offsets[row_ranges[index].stop])
        sparse.columns[cells], sparse.values[cells] = chunks[index].columns, chunks[index].values

    parallel_map(copy_chunk, range(len(chunks)))
    return sparse


@kernel()
def _copy_nonzero_cells(values: Float64Matrix, weights: Float64Vector, out: SparseRows) -> None:
    count = uint64(0)
    for row in range(len(values)):
        start, total = count, 0.0
        for column in range(len(weights)):  # Branch-free: a zero is overwritten by the next cell.
            value = values[row, column] * weights[column]
            out.columns[count], out.values[count] = column, value
            count += uint64(value != 0)
        for index in range(start, count):
            total += out.values[index]
        out.offsets[row + 1], out.totals[row] = count, total


def bind_sparse_differences(first: SparseRows, second: SparseRows) -> BlockFunction:
    """Return Σ |x − y| from the rows of `first` to those of `second`."""
    columns_per_nonzero = second.column_count / max(second.mean_nonzero_count, 1)
    panel_width = int(min(max(NONZEROS_PER_PANEL * columns_per_nonzero, MIN_PANEL_COLUMNS), MAX_PANEL_COLUMNS))

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        # Padding the block to whole panels avoids masked stores, which are slow on AMD processors.
        minima = np.zeros((len(rows), len(columns) + -len(columns) % PANEL_ROW_COUNT))
        panel = np.zeros((panel_width + 1) * PANEL_ROW_COUNT)
        panel = panel[-panel.ctypes.data % CACHE_LINE_BYTES // 8 :][: panel_width * PANEL_ROW_COUNT]
        _sum_minima(first, second, rows, columns, panel, np.zeros((len(rows) + len(columns), 2), np.int64), minima)
        block = first.totals[rows, None] + second.totals[columns]
        block -= 2 * minima[:, : len(columns)]
        return np.maximum(block, 0, out=block)

    return compute_block


@kernel_helper(forceinline=True)
def _add_minimum(totals: SimdVector, x: float, y: SimdVector) -> SimdVector:
    return totals + select_lanes(y > x, x, y)


@kernel_helper()
def _advance_ranges(sparse: SparseRows, rows: Int64Vector, end_column: int, ranges: Int64Matrix) -> None:
    """Move each row's range of cells, `ranges[row] = (start, stop)`, on to its next cells before `end_column`."""
    for row in range(len(rows)):
        stop = ranges[row, 0] = max(ranges[row, 1], sparse.offsets[rows[row]])
        while stop < sparse.offsets[rows[row] + 1] and sparse.columns[uint64(stop)] < end_column:
            stop += 1
        ranges[row, 1] = stop


@kernel_helper()
def _write_panel(
    sparse: SparseRows, ranges: Int64Matrix, first_column: int, factor: float, panel: Float64Vector
) -> None:
    """Write each range's cells, times `factor`, to its lane of `panel`. The factor 0 clears them again."""
    for lane in range(len(ranges)):
        for cell in range(uint64(ranges[lane, 0]), uint64(ranges[lane, 1])):
            panel[uint64((sparse.columns[cell] - first_column) * PANEL_ROW_COUNT + lane)] = sparse.values[cell] * factor


@kernel()
def _sum_minima(
    first: SparseRows,
    second: SparseRows,
    rows: Int64Vector,
    columns: Int64Vector,
    panel: Float64Vector,
    ranges: Int64Matrix,
    out: Float64Matrix,
) -> None:
    """Add Σ min(x, y) to `out`, whose width is a multiple of PANEL_ROW_COUNT. `panel` and `ranges` are zero on entry.

    The table's columns are processed one panel width at a time, so that the cells of `first` stay in the cache.
    PANEL_ROW_COUNT rows of `second` are expanded into `panel`, one row per lane. Each nonzero cell of `first` then
    takes one minimum and one addition for each of the four vector totals t0 to t3.
    """
    panel_width, row_ranges, column_ranges = len(panel) // PANEL_ROW_COUNT, ranges[: len(rows)], ranges[len(rows) :]
    for first_column in range(0, second.column_count, panel_width):
        _advance_ranges(first, rows, first_column + panel_width, row_ranges)
        _advance_ranges(second, columns, first_column + panel_width, column_ranges)
        for start in range(0, len(columns), PANEL_ROW_COUNT):
            lane_ranges = column_ranges[start : start + PANEL_ROW_COUNT]
            _write_panel(second, lane_ranges, first_column, 1.0, panel)
            for row in range(len(rows)):
                index = row * out.shape[1] + start
                t0, t1 = load_vector(out, index, LANE_COUNT), load_vector(out, index + LANE_COUNT, LANE_COUNT)
                t2 = load_vector(out, index + 2 * LANE_COUNT, LANE_COUNT)
                t3 = load_vector(out, index + 3 * LANE_COUNT, LANE_COUNT)
                for cell in range(uint64(row_ranges[row, 0]), uint64(row_ranges[row, 1])):
                    x, offset = first.values[cell], (first.columns[cell] - first_column) * PANEL_ROW_COUNT
                    t0 = _add_minimum(t0, x, load_vector(panel, offset, LANE_COUNT))
                    t1 = _add_minimum(t1, x, load_vector(panel, offset + LANE_COUNT, LANE_COUNT))
                    t2 = _add_minimum(t2, x, load_vector(panel, offset + 2 * LANE_COUNT, LANE_COUNT))
                    t3 = _add_minimum(t3, x, load_vector(panel, offset + 3 * LANE_COUNT, LANE_COUNT))
                store_vector(out, index, LANE_COUNT, t0)
                store_vector(out, index + LANE_COUNT, LANE_COUNT, t1)
                store_vector(out, index + 2 * LANE_COUNT, LANE_COUNT, t2)
                store_vector(out, index + 3 * LANE_COUNT, LANE_COUNT, t3)
            _write_panel(second, lane_ranges, first_column, 0.0, panel)
