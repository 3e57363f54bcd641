"""The fitted regression as a function of any dissimilarity, including those outside the fitted range."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Int32Vector
from ordina.core.ordination.nmds.kernels import fast_helper
from ordina.core.ordination.nmds.ranking import TIE_TOLERANCE

GRID_CELL_COUNT = 8192  # Many more cells than knots, so that most lookups need no bisection.
MAX_NORMALIZED_VALUE = 1e100  # Keeps squared disparities finite.
START, END, LOWER, UPPER, SLOPE = range(5)  # Columns of `DisparityFunction.segments`.


class DisparityFunction(NamedTuple):
    """Piecewise linear. A value tied with a knot (START to END) gets the knot's range of disparities (LOWER to UPPER).

    A larger value gets one disparity, on the line from UPPER to the next knot's LOWER.
    """

    value_factor: float  # Normalizes dissimilarities, and negates similarities.
    segments: Float64Matrix
    grid_origin: float
    grid_scale: float
    grid: Int32Vector  # The segment at each boundary of a uniform grid over the knots.


def build_disparity_function(knots: Float64Matrix, is_similarity: bool) -> DisparityFunction:
    """`knots` has three rows: increasing dissimilarities, and the lowest and highest disparity of each.

    The function continues past both ends with the slope between the median and the last knot. The regression's own
    last slope depends on a few pairs, and is often 0.
    """
    value_factor = float(np.ldexp(1.0, np.clip(-np.frexp(abs(knots[0]).max())[1], -1000, 1000)))
    values, (lower, upper), median = knots[0] * value_factor, knots[1:], (knots.shape[1] - 1) // 2
    rise, run = upper[-1] - lower[median], values[-1] - values[median]
    outer_slope = rise / run if rise > 0 and run > 0 else max(upper[-1], 1e-6)
    if lower[0] > 0:
        first_value = values[0] - lower[0] / outer_slope
        values, lower, upper = np.insert([values, lower, upper], 0, [first_value, 0, 0], axis=1)
    lower, upper = np.maximum(lower, 0), np.maximum(upper, 0)  # A linear model can predict negative distances.
    margins = TIE_TOLERANCE * abs(values)
    slopes = np.append(np.maximum(lower[1:] - upper[:-1], 0) / np.maximum(np.diff(values), 1e-300), outer_slope)
    starts = values - margins
    extent = max(starts[-1] - starts[0], 1e-100)
    boundaries = starts[0] + np.arange(GRID_CELL_COUNT + 2) * (extent / GRID_CELL_COUNT)
    grid = (np.searchsorted(starts, boundaries, "right") - 1).astype(np.int32)
    segments = np.column_stack([starts, values + margins, lower, upper, slopes])
    return DisparityFunction(
        -value_factor if is_similarity else value_factor, segments, float(starts[0]), GRID_CELL_COUNT / extent, grid
    )


@fast_helper(forceinline=True)
def compute_disparity_bounds(function: DisparityFunction, value: float) -> tuple[float, float]:
    """Return the lowest and the highest disparity of `value`, which must not be NaN."""
    segments, value = function.segments, min(value * function.value_factor, MAX_NORMALIZED_VALUE)
    cell = np.uint32(min(max((value - function.grid_origin) * function.grid_scale, 0.0), GRID_CELL_COUNT))
    first, last = np.uint32(function.grid[cell]), np.uint32(function.grid[np.uint32(cell + 1)])
    while first < last:
        middle = np.uint32((first + last + 1) >> 1)
        is_reached = segments[middle, START] <= value
        first, last = middle if is_reached else first, last if is_reached else np.uint32(middle - 1)
    excess = value - segments[first, END]
    upper = segments[first, UPPER] + segments[first, SLOPE] * max(excess, 0.0)
    return upper if excess > 0 else segments[first, LOWER], upper
