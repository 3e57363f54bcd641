"""The distinct rows of an input, with summed weights, in a canonical order.

Every clustering step breaks ties and draws samples in this order. The order depends only on the rows' content, so a
partition is the same for any permutation of the input, and an integer weight is the same as repeating the row.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector, UInt64Vector

MAX_COUNT_WEIGHT = 1e12  # Larger weights are rescaled like fractional ones, so that their products stay finite.


class WeightedRows(NamedTuple):
    indices: Int64Vector  # Into a source.
    weights: Float64Vector

    def select_rows(self, positions: Int64Vector) -> WeightedRows:
        return WeightedRows(self.indices[positions], self.weights[positions])


def collapse_rows(keys: UInt64Vector | Int64Vector, weights: Float64Vector) -> tuple[WeightedRows, Int64Vector]:
    """Merge the rows that have equal `keys`. Return them in key order, and each input row's position among them."""
    _, indices, positions = np.unique(keys, return_index=True, return_inverse=True)
    return WeightedRows(indices, np.bincount(positions, weights)), positions


def convert_to_frequencies(weights: Float64Vector) -> Float64Vector:
    """Return integer `weights` unchanged, as counts. Rescale any others to a mean of 1 over the positive ones."""
    if weights.max() <= MAX_COUNT_WEIGHT and (weights == weights.round()).all():
        return weights
    relative_weights = weights / weights.max()
    return np.asarray(relative_weights * (np.count_nonzero(weights) / relative_weights.sum()))


def draw_sample(weights: Float64Vector, size: int, rng: np.random.Generator) -> WeightedRows:
    """Draw up to `size` increasing positions in the positive `weights`, without replacement.

    This is priority sampling (Duffield, Lund and Thorup 2007): under the returned weights, a sum over the sample is an
    unbiased estimate of the sum over all rows.
    """
    if len(weights) <= size:
        return WeightedRows(np.arange(len(weights)), weights)
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priorities, size)
    positions = np.sort(order[:size])
    return WeightedRows(positions, np.maximum(weights[positions], priorities[order[size]]))
