"""The tiled SIMD loop that every column-wise distance uses, specialized by an inlined step function."""

from collections.abc import Callable
from typing import NamedTuple

from numba import uint64

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.runtime.kernels import kernel_helper
from ordina.core.simd.float64 import LANE_COUNT, allocate_stack_buffer, create_zero_vector, load_vector, store_vector
from ordina.core.simd.vectors import SimdVector, compute_sqrt

PANEL_CELL_COUNT = 4096  # 32 kB, which fits in the L1 cache.
PANEL_COLUMN_COUNT = PANEL_CELL_COUNT // LANE_COUNT


class ReductionArguments(NamedTuple):
    """The inputs and the output of one block. The step function defines the meaning of factors, bounds and units."""

    row_values: Float64Matrix  # The table that `rows` indexes.
    column_values: Float64Matrix  # The table that `columns` indexes. It has as many columns as `row_values`.
    factors: Float64Vector  # One for each table column.
    bounds: Float64Vector  # One for each table column.
    takes_root: bool
    rows: Int64Vector
    columns: Int64Vector
    units: Float64Matrix  # One for each pair: len(rows) × len(columns), as `out` is.
    out: Float64Matrix


@kernel_helper()
def _transpose_panel(values: Float64Matrix, rows: Int64Vector, first_column: int, panel: Float64Vector) -> None:
    """Copy up to LANE_COUNT rows into `panel`, one row per lane. Lanes past the last row are computed but not stored.

    With a constant lane count, LLVM unrolls this loop in every kernel, which doubles the compilation time.
    """
    column_count = min(PANEL_COLUMN_COUNT, values.shape[1] - first_column)
    for lane in range(min(len(rows), LANE_COUNT)):
        row = uint64(rows[lane])
        for column in range(column_count):
            panel[uint64(column * LANE_COUNT + lane)] = values[row, uint64(first_column + column)]


@kernel_helper(forceinline=True)
def _store_totals(out: Float64Matrix, index: int, lane_count: int, totals: SimdVector, takes_root: bool) -> None:
    totals = compute_sqrt(totals) if takes_root else totals
    if lane_count == LANE_COUNT:  # With a compile-time count, the store needs no mask.
        store_vector(out, index, LANE_COUNT, totals)
    else:
        store_vector(out, index, lane_count, totals)


@kernel_helper(inline="always")
def reduce_columns(step: Callable[..., SimdVector], arguments: ReductionArguments) -> None:
    """For each pair, fold `step(total, x, y, factor, bound, unit)` over the table's columns, starting from 0.

    Each iteration compares four rows (scalars x0 to x3, totals t0 to t3, flat output indices i0 to i3) with a
    transposed panel of LANE_COUNT other rows (the vector y). A lane holds one pair, so every total is summed in column
    order wherever the pair lies in a block, and symmetry is exact.
    """
    row_values, column_values, factors, bounds, takes_root, rows, columns, units, out = arguments
    panel = allocate_stack_buffer(PANEL_CELL_COUNT)
    last_row, width = len(rows) - 1, row_values.shape[1]
    for start in range(0, len(columns), LANE_COUNT):
        count = min(LANE_COUNT, len(columns) - start)
        for first in range(0, width, PANEL_COLUMN_COUNT):
            _transpose_panel(column_values, columns[start:], first, panel)
            end = min(first + PANEL_COLUMN_COUNT, width)
            for r0 in range(0, len(rows), 4):
                r1, r2, r3 = min(r0 + 1, last_row), min(r0 + 2, last_row), min(r0 + 3, last_row)
                x0, x1 = row_values[rows[r0]], row_values[rows[r1]]
                x2, x3 = row_values[rows[r2]], row_values[rows[r3]]
                i0, i1 = r0 * len(columns) + start, r1 * len(columns) + start
                i2, i3 = r2 * len(columns) + start, r3 * len(columns) + start
                t0 = t1 = t2 = t3 = create_zero_vector()
                if first:
                    t0, t1 = load_vector(out, i0, count), load_vector(out, i1, count)
                    t2, t3 = load_vector(out, i2, count), load_vector(out, i3, count)
                for column in range(uint64(first), uint64(end)):  # An unsigned index needs no wraparound check.
                    y = load_vector(panel, (column % PANEL_COLUMN_COUNT) * LANE_COUNT, LANE_COUNT)
                    factor, bound = factors[column], bounds[column]
                    t0 = step(t0, x0[column], y, factor, bound, load_vector(units, i0, count))
                    t1 = step(t1, x1[column], y, factor, bound, load_vector(units, i1, count))
                    t2 = step(t2, x2[column], y, factor, bound, load_vector(units, i2, count))
                    t3 = step(t3, x3[column], y, factor, bound, load_vector(units, i3, count))
                applies_root = takes_root and end == width
                _store_totals(out, i0, count, t0, applies_root)
                _store_totals(out, i1, count, t1, applies_root)
                _store_totals(out, i2, count, t2, applies_root)
                _store_totals(out, i3, count, t3, applies_root)
