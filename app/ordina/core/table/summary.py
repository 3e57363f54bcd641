"""Extreme values and completeness of a matrix, computed in one pass."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.runtime.kernels import kernel


class ValueSummary(NamedTuple):
    column_minima: Float64Vector  # 0 for a column whose cells are all missing, as is its maximum.
    column_maxima: Float64Vector
    is_complete: bool
    has_negative_values: bool
    max_magnitude: float
    min_nonzero_magnitude: float


def summarize_values(values: Float64Matrix) -> ValueSummary:
    statistics = np.empty((4, values.shape[1]))
    totals = _scan_values(values, statistics)
    return ValueSummary(statistics[0], statistics[1], *totals)


@kernel()
def _scan_values(values: Float64Matrix, statistics: Float64Matrix) -> tuple[bool, bool, float, float]:
    """Fill the four rows of `statistics` with per-column values, and return the scalar fields of `ValueSummary`."""
    minima, maxima, min_magnitudes, missing_counts = statistics[0], statistics[1], statistics[2], statistics[3]
    for column in range(len(minima)):
        minima[column], maxima[column], min_magnitudes[column], missing_counts[column] = np.inf, -np.inf, np.inf, 0
    for row in range(len(values)):
        for column in range(len(minima)):
            x, minimum, maximum, magnitude = values[row, column], minima[column], maxima[column], min_magnitudes[column]
            minima[column] = x if x < minimum else minimum
            maxima[column] = x if x > maximum else maximum
            min_magnitudes[column] = abs(x) if (x != 0) & (abs(x) < magnitude) else magnitude
            missing_counts[column] += x != x
    is_complete, has_negative_values, max_magnitude, min_magnitude = True, False, 0.0, np.inf
    for column in range(len(minima)):
        if minima[column] > maxima[column]:
            minima[column] = maxima[column] = 0
        is_complete &= missing_counts[column] == 0
        has_negative_values |= minima[column] < 0
        max_magnitude = max(max_magnitude, -minima[column], maxima[column])
        min_magnitude = min(min_magnitude, min_magnitudes[column])
    return is_complete, has_negative_values, max_magnitude, min_magnitude
