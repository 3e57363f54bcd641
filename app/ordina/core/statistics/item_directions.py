"""The direction in which each item is preferred, on a configuration of rankings (the vector model of preference)."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.rankings.lists import RankedLists
from ordina.core.numerics import normalize_vectors
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.core.statistics.anova import standardize_values

CELLS_PER_CHUNK = 2**18


class ItemDirections(NamedTuple):
    items: Int64Vector  # Those whose rank varies, over more rows than the regression has coefficients.
    r_squared: Float64Vector
    directions: Float64Matrix  # Unit vectors towards better ranks.


def fit_item_directions(coordinates: Float64Matrix, lists: RankedLists, has_unranked_last: bool) -> ItemDirections:
    """Regress each item's negated mid-rank on `coordinates`, in time proportional to the total length of the lists.

    An unranked item is tied last if `has_unranked_last`. Otherwise an item is fitted over the rows that rank it.
    """
    regressors = np.column_stack([np.ones(len(coordinates)), standardize_values(coordinates, axis=None)])
    # For each item, the sums of products of the variables (1, coordinates, negated doubled rank).
    moments = np.zeros((lists.item_count, regressors.shape[1] + 1, regressors.shape[1] + 1))
    chunk_length = max(max(CELLS_PER_CHUNK, lists.item_count) // max(lists.items.shape[1], 1), 1)
    for chunk in split_range(len(coordinates), chunk_length):
        get_progress_monitor().raise_if_cancelled()
        is_ranked = lists.doubled_ranks[chunk] > 0
        rows, items = np.nonzero(is_ranked)[0], lists.items[chunk][is_ranked]
        _add_moments(moments, items, np.vstack([regressors[chunk][rows].T, -lists.doubled_ranks[chunk][is_ranked]]), 1)
        if has_unranked_last and not (lists.lengths[chunk] == lists.item_count).all():
            # Add every row as if the item were unranked, and subtract the rows that rank it.
            variables = np.vstack([regressors[chunk].T, -(lists.lengths[chunk] + lists.item_count + 1)])
            moments += variables @ variables.T
            _add_moments(moments, items, variables[:, rows], -1)
    counts, sums = np.maximum(moments[:, :1, :1], 1), moments[:, :1, 1:]
    scatter = moments[:, 1:, 1:] - sums.mT * sums / counts
    is_varying = scatter[:, -1, -1] > 1e-13 * moments[:, -1, -1]
    fitted_items = np.flatnonzero(is_varying & (counts[:, 0, 0] > regressors.shape[1]))
    scatter = scatter[fitted_items]
    slopes = np.matvec(np.linalg.pinv(scatter[:, :-1, :-1], 1e-10, hermitian=True), scatter[:, :-1, -1])
    r_squared = np.clip(np.vecdot(slopes, scatter[:, :-1, -1]) / scatter[:, -1, -1], 0, 1)
    directions = normalize_vectors(slopes, axis=1)
    return ItemDirections(fitted_items, r_squared, directions)


def _add_moments(moments: NDArray[np.float64], items: Int64Vector, variables: Float64Matrix, sign: int) -> None:
    """Add the outer product of each column of `variables`, times `sign`, to the moments of its item."""
    for first, second in combinations_with_replacement(range(len(variables)), 2):
        moments[:, first, second] += sign * np.bincount(items, variables[first] * variables[second], len(moments))
        moments[:, second, first] = moments[:, first, second]
