"""Confidence regions from the deviations of bootstrap refits."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.ordination.nmds.tuning import RESAMPLING

COVERAGE = 0.95


def compute_region_covariances(deviations: NDArray[np.float64], column_count: int) -> Float64Matrix:
    """Return for each row the matrix C for which eᵀC⁻¹e ≤ χ²(`COVERAGE`) is the confidence region of its error e.

    `deviations` has shape (refit_count, row_count, dimension_count), and is NaN where a refit omits a row. C is the
    second moment of the row's deviations, enlarged for heavy tails and for being estimated from finite samples.
    """
    from scipy.special import chdtri

    row_count, dimension_count = deviations.shape[1:]
    moments = np.empty((row_count, dimension_count, dimension_count))
    quantiles, refit_counts = np.empty(row_count), np.empty(row_count)
    for row in range(row_count):
        sample = deviations[~np.isnan(deviations[:, row, 0]), row]
        moments[row], refit_counts[row] = sample.T @ sample / len(sample), len(sample)
        squared_radii = (sample @ np.linalg.pinv(moments[row], hermitian=True) * sample).sum(1)
        quantiles[row] = np.quantile(squared_radii, COVERAGE, method="weibull")
    factors = np.maximum(quantiles / chdtri(dimension_count, 1 - COVERAGE), 1)
    factors *= _compute_hotelling_factor(refit_counts, dimension_count)
    factors *= _compute_hotelling_factor(column_count * RESAMPLING.effective_column_fraction, dimension_count)
    moments *= factors[:, None, None]
    return moments


def _compute_hotelling_factor(degrees_of_freedom: ArrayLike, dimension_count: int) -> Float64Vector:
    """Return the `COVERAGE` quantile of Hotelling's T² over that of χ², which applies to a known covariance.

    T² diverges as the degrees of freedom approach `dimension_count`, so they are at least 3 above it.
    """
    from scipy.special import chdtri, fdtri

    degrees = np.maximum(degrees_of_freedom, dimension_count + 3)
    denominator_degrees = degrees - dimension_count + 1
    quantile = fdtri(dimension_count, denominator_degrees, COVERAGE) * dimension_count * degrees / denominator_degrees
    return np.asarray(quantile / chdtri(dimension_count, 1 - COVERAGE))
