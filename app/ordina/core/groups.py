"""Operations on groups of rows, which are given as one integer code per row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector


def find_varying_rows(values: NDArray[Any], blocks: Int64Vector) -> NDArray[np.bool_]:
    """Mark the rows whose value differs from that of one representative row of their block."""
    representative_values = np.empty(blocks.max() + 1, values.dtype)
    representative_values[blocks] = values
    return np.asarray(values != representative_values[blocks])


def combine_codes(*columns: NDArray[Any]) -> Int64Vector:
    """Number the distinct combinations of values in `columns` from 0, in lexicographic order."""
    codes = np.unique(columns[0], return_inverse=True)[1]
    for column in columns[1:]:
        codes = np.unique(codes * len(codes) + np.unique(column, return_inverse=True)[1], return_inverse=True)[1]
    return codes


def split_rows_by_group(codes: Int64Vector, group_count: int) -> list[Int64Vector]:
    """Return the increasing row indices of each group from 0 to `group_count` − 1. The code −1 is in no group."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(group_count)))[1:]


def compute_group_means(values: Float64Vector, codes: Int64Vector) -> Float64Vector:
    """Return the mean of `values` in each group. `codes` are consecutive from 0."""
    return np.bincount(codes, values) / np.bincount(codes)


def cross_tabulate(
    first_codes: Int64Vector, second_codes: Int64Vector, weights: Float64Vector, shape: tuple[int, int]
) -> Float64Matrix:
    """Sum `weights` for each combination of two nonnegative codes. `shape` has the number of groups of each."""
    totals = np.bincount(first_codes * shape[1] + second_codes, weights, shape[0] * shape[1])
    return np.asarray(totals, np.float64).reshape(shape)
