"""Reductions over a table's columns for a block of pairs. Each kernel is one step function inlined in the driver.

A missing cell is NaN, for which every comparison is false. The steps that skip missing cells rely on this.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector, UInt64Matrix
from ordina.core.dissimilarity.tabular.driver import ReductionArguments, reduce_columns
from ordina.core.dissimilarity.tabular.power import compute_fraction_power
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.simd.float64 import count_differing_bits
from ordina.core.simd.vectors import SimdVector, select_lanes

ReductionKernel = Callable[[ReductionArguments], None]

reduction_step = kernel_helper(forceinline=True)


@dataclass(slots=True)
class ColumnReduction:
    """A block function that applies one of the kernels below. See `ReductionArguments` for the fields."""

    kernel: ReductionKernel
    values: Float64Matrix
    factors: Float64Vector
    bounds: Float64Vector | None = None
    takes_root: bool = False
    row_values: Float64Matrix | None = None  # The table that a block's rows index, if it is not `values`.

    def __call__(self, rows: Int64Vector, columns: Int64Vector, units: Float64Matrix | None = None) -> Float64Matrix:
        out = np.empty((len(rows), len(columns)))
        row_values = self.values if self.row_values is None else self.row_values
        bounds = self.factors if self.bounds is None else self.bounds
        units = out if units is None else units
        self.kernel(
            ReductionArguments(
                row_values, self.values, self.factors, bounds, self.takes_root, rows, columns, units, out
            )
        )
        return out


@reduction_step
def _add_square(total: SimdVector, x: float, y: SimdVector, *_: Any) -> SimdVector:
    return total + (y - x) * (y - x)


@kernel()
def sum_squares(arguments: ReductionArguments) -> None:
    """Σ (x − y)². Omitting the factors halves the time."""
    reduce_columns(_add_square, arguments)


@reduction_step
def add_scaled_square(total: SimdVector, x: float, y: SimdVector, factor: float, *_: Any) -> SimdVector:
    difference = (y - x) * factor
    return total + difference * difference


@kernel()
def sum_scaled_squares(arguments: ReductionArguments) -> None:
    """Σ ((x − y) × factor)²."""
    reduce_columns(add_scaled_square, arguments)


@reduction_step
def _add_known_square(total: SimdVector, x: float, y: SimdVector, factor: float, *_: Any) -> SimdVector:
    difference = (y - x) * factor
    return select_lanes(difference >= -np.inf, total + difference * difference, total)


@kernel()
def sum_known_squares(arguments: ReductionArguments) -> None:
    """Σ ((x − y) × factor)² over known cells."""
    reduce_columns(_add_known_square, arguments)


@reduction_step
def add_absolute(total: SimdVector, x: float, y: SimdVector, factor: float, *_: Any) -> SimdVector:
    return total + abs(y - x) * factor


@kernel()
def sum_absolute(arguments: ReductionArguments) -> None:
    """Σ |x − y| × factor."""
    reduce_columns(add_absolute, arguments)


@reduction_step
def _add_capped(total: SimdVector, x: float, y: SimdVector, factor: float, cap: float, _: SimdVector) -> SimdVector:
    term = abs(y - x) * factor
    term = select_lanes(term > 0, term, 0)
    return total + select_lanes(term > cap, cap, term)


@kernel()
def sum_capped(arguments: ReductionArguments) -> None:
    """Σ min(|x − y| × factor, bound) over known cells. With an infinite factor, any difference adds the bound."""
    reduce_columns(_add_capped, arguments)


@reduction_step
def _take_maximum(total: SimdVector, x: float, y: SimdVector, factor: float, *_: Any) -> SimdVector:
    term = abs(y - x) * factor
    return select_lanes(term > total, term, total)


@kernel()
def find_max_absolute(arguments: ReductionArguments) -> None:
    """max |x − y| × factor over known cells."""
    reduce_columns(_take_maximum, arguments)


@reduction_step
def _add_power(total: SimdVector, x: float, y: SimdVector, factor: float, p: float, unit: SimdVector) -> SimdVector:
    fraction = abs(y - x) * factor / unit
    return select_lanes(fraction > 0, total + compute_fraction_power(fraction, p), total)


@kernel()
def sum_powers(arguments: ReductionArguments) -> None:
    """Σ (|x − y| × factor ÷ unit)^bound over known cells, where the unit is the pair's largest difference."""
    reduce_columns(_add_power, arguments)


@reduction_step
def _add_relative(total: SimdVector, x: float, y: SimdVector, weight: float, *_: Any) -> SimdVector:
    term = abs(y - x) / (abs(x) + abs(y))
    return select_lanes(term > 0, total + term * weight, total)


@kernel()
def sum_relative(arguments: ReductionArguments) -> None:
    """Σ factor × |x − y| ÷ (|x| + |y|) over known cells that are not both 0."""
    reduce_columns(_add_relative, arguments)


@reduction_step
def _add_weight(total: SimdVector, x: float, y: SimdVector, weight: float, min_sum: float, _: SimdVector) -> SimdVector:
    return select_lanes(y >= min_sum - x, total + weight, total)


@kernel()
def sum_weights(arguments: ReductionArguments) -> None:
    """Σ factor over the columns in which both cells are known and x + y ≥ bound."""
    reduce_columns(_add_weight, arguments)


@reduction_step
def _add_both_cells(total: SimdVector, x: float, y: SimdVector, weight: float, *_: Any) -> SimdVector:
    return select_lanes(x + y > 0, total + (x + y) * weight, total)


@kernel()
def sum_row_pairs(arguments: ReductionArguments) -> None:
    """Σ (x + y) × factor over known, nonnegative cells."""
    reduce_columns(_add_both_cells, arguments)


@reduction_step
def _add_differing_bits(total: SimdVector, x: float, y: SimdVector, *_: Any) -> SimdVector:
    return total + count_differing_bits(x, y)


@kernel()
def _sum_differing_bits(arguments: ReductionArguments) -> None:
    reduce_columns(_add_differing_bits, arguments)


def pack_bits(flags: NDArray[Any]) -> UInt64Matrix:
    """Pack each row of booleans into 64-bit words, padded with zeros."""
    packed_bytes = np.packbits(flags, axis=1)
    words = np.zeros((len(flags), -(-packed_bytes.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : packed_bytes.shape[1]] = packed_bytes
    return words


def build_hamming_reduction(words: UInt64Matrix, row_words: UInt64Matrix | None = None) -> ColumnReduction:
    """Count the differing bits of packed rows. The driver copies the words as doubles, with no arithmetic on them."""
    row_values = None if row_words is None else row_words.view(np.float64)
    return ColumnReduction(_sum_differing_bits, words.view(np.float64), np.ones(words.shape[1]), row_values=row_values)
