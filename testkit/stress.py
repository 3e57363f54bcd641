"""Reference implementations of disparities and stress. They share no code with the package."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist

TIE_RELATIVE_TOLERANCE = 1e-12


def compute_disparities(dissimilarities, distances, ties="primary", monotonicity="weak"):
    """Fit `distances` as a monotone function of `dissimilarities`. All three arrays have shape (pair_count,).

    `monotonicity` is "weak" (isotonic regression) or "strong" (rank images). With "secondary" `ties`, equal
    dissimilarities get equal disparities; with "primary" `ties` they are unconstrained among themselves.
    """
    order = np.argsort(dissimilarities)
    sorted_values = dissimilarities[order]
    starts_new_block = np.diff(sorted_values) > TIE_RELATIVE_TOLERANCE * np.abs(sorted_values[1:])
    block_indices = np.empty(len(dissimilarities), dtype=np.int64)
    block_indices[order] = np.concatenate([[0], np.cumsum(starts_new_block)])
    order = np.lexsort((distances, block_indices))
    disparities = np.empty(len(dissimilarities))
    disparities[order] = np.sort(distances) if monotonicity == "strong" else isotonic_regression(distances[order]).x
    if ties == "primary":
        return disparities
    block_sizes = np.bincount(block_indices)
    if monotonicity == "strong":
        return (np.bincount(block_indices, disparities) / block_sizes)[block_indices]
    block_means = np.bincount(block_indices, distances) / block_sizes
    return isotonic_regression(block_means, weights=block_sizes).x[block_indices]


def compute_stress(condensed, coordinates, ties="primary", monotonicity="weak", linear=False):
    """Return Kruskal's stress-1 of `coordinates`, over the pairs that are not NaN in `condensed`.

    If `linear` is true, the disparities are a least-squares line with a nonnegative slope.
    """
    dissimilarities, distances = np.asarray(condensed, float), pdist(np.asarray(coordinates, float))
    is_observed = ~np.isnan(dissimilarities)
    dissimilarities, distances = dissimilarities[is_observed], distances[is_observed]
    if linear:
        slope = max(np.polyfit(dissimilarities, distances, 1)[0], 0)
        disparities = distances.mean() + slope * (dissimilarities - dissimilarities.mean())
    else:
        disparities = compute_disparities(dissimilarities, distances, ties, monotonicity)
    return float(np.sqrt(((distances - disparities) ** 2).sum() / (distances**2).sum()))
