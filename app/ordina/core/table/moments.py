"""Column means, medians and standard deviations that skip missing cells. A weight of w counts a row w times."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector


def compute_means(values: Float64Matrix, row_weights: Float64Vector | None) -> Float64Vector:
    if row_weights is None:
        return np.nanmean(values, axis=0)
    cell_weights = _get_cell_weights(values, row_weights)
    return np.nansum(values * cell_weights, axis=0) / cell_weights.sum(axis=0)


def compute_standard_deviations(values: Float64Matrix, row_weights: Float64Vector | None) -> Float64Vector:
    """Return the sample standard deviations, with Bessel's correction."""
    if row_weights is None:
        return np.nanstd(values, axis=0, ddof=1)
    cell_weights = _get_cell_weights(values, row_weights)
    sums_of_squares = np.nansum((values - compute_means(values, row_weights)) ** 2 * cell_weights, axis=0)
    return np.sqrt(sums_of_squares / count_degrees_of_freedom(cell_weights))


def compute_medians(values: Float64Matrix, row_weights: Float64Vector | None) -> Float64Vector:
    """Return the medians. Where exactly half of the weight is below an interval, the median is its midpoint."""
    if row_weights is None:
        return np.nanmedian(values, axis=0)
    order = values.argsort(axis=0)
    sorted_values = np.take_along_axis(values, order, axis=0)
    cumulative_weights = np.where(np.isnan(sorted_values), 0, row_weights[order]).cumsum(axis=0)
    half_weights, columns = cumulative_weights[-1] / 2, np.arange(values.shape[1])
    lower = sorted_values[(cumulative_weights >= half_weights).argmax(axis=0), columns]
    upper = sorted_values[(cumulative_weights > half_weights).argmax(axis=0), columns]
    return (lower + upper) / 2  # type: ignore[no-any-return]


def count_degrees_of_freedom(cell_weights: Float64Matrix) -> Float64Vector:
    """Return the divisor of each column's sample variance, from its cells' weights (0 where missing).

    Integer weights are frequencies, so the divisor is their sum minus 1. Other weights have an arbitrary unit, so
    their mean is subtracted instead.
    """
    totals: Float64Vector = cell_weights.sum(axis=0)
    are_frequencies = (cell_weights % 1 == 0).all()
    return totals - (1 if are_frequencies else totals / np.count_nonzero(cell_weights, axis=0))


def _get_cell_weights(values: Float64Matrix, row_weights: Float64Vector) -> Float64Matrix:
    return np.where(np.isnan(values), 0, row_weights[:, None])
