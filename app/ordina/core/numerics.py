"""Numerical routines that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordina.core.arrays import Float64Vector


def rescale_by_power_of_two(values: NDArray[np.float64], magnitude: ArrayLike) -> tuple[NDArray[np.float64], Any]:
    """Divide `values` by the power of two that brings `magnitude` into [0.5, 1).

    The division is exact, so sums of squares neither overflow nor underflow and no digit changes. `magnitude` is a
    scalar or broadcasts against `values`; where it is 0, the values are unchanged. A value far above `magnitude` may
    become infinite. Returns a new array and the exponents: `np.ldexp(rescaled, exponents)` restores the input.
    """
    exponents = np.frexp(magnitude)[1]
    with np.errstate(over="ignore"):
        return np.ldexp(values, -exponents), exponents


def compute_midranks(values: Float64Vector) -> Float64Vector:
    """Rank `values` from 1. Tied values get the mean of their ranks, and NaN stays NaN."""
    order, ranks = np.argsort(values), np.empty(len(values))
    sorted_values = values[order]
    tie_bounds = np.flatnonzero(np.concatenate([[True], sorted_values[1:] != sorted_values[:-1], [True]]))
    ranks[order] = np.repeat((tie_bounds[:-1] + tie_bounds[1:] + 1) / 2, np.diff(tie_bounds))[: len(values)]
    ranks[np.isnan(values)] = np.nan
    return ranks


def divide_or_nan(numerators: NDArray[Any], denominators: NDArray[Any]) -> NDArray[np.float64]:
    """Divide elementwise, with NaN and no warning where a denominator is not positive, as for a mean of no values."""
    return np.asarray(numerators / np.where(denominators > 0, denominators, np.nan))


def normalize_vectors(values: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
    """Scale each vector along `axis` to a Euclidean norm of 1. A zero vector is unchanged."""
    norms = np.linalg.norm(values, axis=axis, keepdims=True)
    return np.asarray(values / np.where(norms > 0, norms, 1))


def convert_nan_to_none(numbers: Float64Vector) -> list[float | None]:
    """Return a list for a JSON result, in which a missing value is None."""
    return [number if number == number else None for number in numbers.tolist()]
