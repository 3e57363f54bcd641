"""Univariate sums of squares that several tests share."""

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.kernels import kernel


def standardize_values(values: NDArray[np.float64], axis: int | None = 0) -> NDArray[np.float64]:
    """Return `values` with centred columns and a norm of 1, per column or overall (`axis=None`). Constants become 0."""
    standardized = rescale_by_power_of_two(values, np.abs(values).max(axis=axis))[0]
    standardized -= standardized[0].copy()  # Exact for values with a large common offset, unlike the mean.
    standardized -= standardized.mean(axis=0)
    standardized /= np.maximum(np.linalg.norm(standardized, axis=axis), np.finfo(float).tiny)
    return standardized


def compute_between_group_squares(centered: Float64Matrix, groups: Int64Vector) -> Float64Vector:
    """Return the between-group sum of squares of each row of `centered`, which has shape (any, len(groups))."""
    group_sizes = np.bincount(groups)
    sums = np.zeros((len(centered), len(group_sizes)))
    _add_by_group(centered, groups, sums)
    return sums**2 @ (1 / group_sizes)


@kernel()
def _add_by_group(values: Float64Matrix, groups: Int64Vector, sums: Float64Matrix) -> None:
    for row in range(len(values)):
        for index in range(len(groups)):
            sums[row, np.uint64(groups[index])] += values[row, index]
