"""Candidate rows for a single query, from a lower and an upper bound on each row's distance.

The tile kernels transpose the reference rows, which one query does not repay. The bounds only rule rows out, so the
neighbours and their distances are those of an exhaustive search.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.neighbors.norms import RELATIVE_MARGIN, NormSpace
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.kernels import FASTMATH_FLAGS, kernel

SAMPLE_STRIDE = 32
# Building an index takes about as long as this many scans, so it waits until the rows have been scanned as often.
MIN_SCANS_BEFORE_INDEXING = 16
# In the units of the index, these keep single precision clear of underflow and overflow.
MIN_SQUARED_NORM, MAX_SQUARED_NORM = 1e-30, 1e30


class InnerProductIndex:
    """Reference rows in single precision, which bound all squared Euclidean distances with one BLAS product.

    ‖x − q‖² = ‖x‖² − 2 x·q + ‖q‖². Computed in single precision, the first two terms have an error of at most
    `tolerance` × (2‖x‖² + ‖q‖²), and the third is the same for all rows.
    """

    def __init__(self, space: NormSpace) -> None:
        self.center, self.factors = np.median(space.values[::SAMPLE_STRIDE], axis=0), space.factors
        points = (space.values - self.center) * self.factors
        points, self.exponent = rescale_by_power_of_two(points, max(points.max(), -points.min()))
        self.tolerance = (len(self.factors) + 8) * float(np.finfo(np.float32).eps)
        self.squared_norms = np.einsum("ij,ij->i", points, points) + MIN_SQUARED_NORM
        # Shape (column_count + 1, row_count), which is faster to multiply by than its transpose.
        self.matrix = np.empty((len(self.factors) + 1, len(points)), np.float32)
        np.multiply(points.T, -2, out=self.matrix[:-1])
        self.matrix[-1] = self.squared_norms * (1 - 2 * self.tolerance)

    def select_rows(self, query_values: Float64Vector, k: int) -> Int64Vector | None:
        """Return rows that include the `k` nearest, or None if the query is too distant for single precision."""
        with np.errstate(over="ignore"):
            query = np.ldexp((query_values - self.center) * self.factors, -self.exponent)
            squared_norm = float(query @ query)
        if not squared_norm < MAX_SQUARED_NORM:
            return None
        lower_bounds = np.append(query, 1).astype(np.float32) @ self.matrix

        def get_upper_bounds(rows: slice | Int64Vector) -> NDArray[Any]:
            return np.asarray(lower_bounds[rows] + 4 * self.tolerance * (self.squared_norms[rows] + squared_norm / 2))

        return _select_rows(lower_bounds, get_upper_bounds, k)


def shortlist_rows(space: NormSpace, query: int, k: int, cache: dict[str, Any]) -> Int64Vector:
    """Return reference rows that include the `k` nearest to the query at index `query`.

    `cache` persists between the searches of one reference table, as in a stored model, and holds its index.
    """
    query_values = space.query_values[query]
    cache["scan_count"] = cache.get("scan_count", 0) + 1
    if space.power == 2 and cache["scan_count"] > MIN_SCANS_BEFORE_INDEXING:
        if "index" not in cache:
            cache["index"] = InnerProductIndex(space)
        rows: Int64Vector | None = cache["index"].select_rows(query_values, k)
        if rows is not None:
            return rows
    totals = np.empty(len(space.values))
    _sum_terms(space.values, query_values, space.factors, space.power, totals)
    return _select_rows(totals, lambda rows: totals[rows] * (1 + RELATIVE_MARGIN), k)


def _select_rows(
    lower_bounds: NDArray[Any], get_upper_bounds: Callable[[slice | Int64Vector], NDArray[Any]], k: int
) -> Int64Vector:
    """Return the rows whose lower bound is at most the k-th smallest upper bound. A sample removes most rows first."""

    def find_threshold(rows: slice | Int64Vector) -> float:
        return float(np.partition(get_upper_bounds(rows), k - 1)[k - 1])

    sample = slice(None, None, min(SAMPLE_STRIDE, len(lower_bounds) // k))
    rows = np.flatnonzero(lower_bounds <= find_threshold(sample))
    return rows[lower_bounds[rows] <= find_threshold(rows)]


@kernel(fastmath=FASTMATH_FLAGS)
def _sum_terms(
    values: Float64Matrix, query: Float64Vector, factors: Float64Vector, power: int, totals: Float64Vector
) -> None:
    for row in range(len(values)):
        total = 0.0
        for column in range(len(query)):
            difference = (values[row, column] - query[column]) * factors[column]
            total += difference * difference if power == 2 else abs(difference)
        totals[row] = total
