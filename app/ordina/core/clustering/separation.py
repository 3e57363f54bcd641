"""How far apart clusters are, and the rules that use it to choose their number.

The separation of two clusters is the distance between their means along the line through their centroids, in pooled
standard deviations. Halving one normal distribution gives 2.65, and halving a uniform one 3.46. Unlike the silhouette,
it does not shrink when noise columns are added. `benchmarks.segments` was used to choose the thresholds.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.clustering.cluster_sums import ClusterSums

Criterion = Literal["separation", "silhouette"]

MAX_ASSESSED_CLUSTERS = 101  # Separation takes time and memory for every pair of clusters.
MIN_CLUSTER_FREQUENCY = 3  # A smaller cluster is treated as outliers.
SAMPLING_MARGIN = 3.0  # Over √(rows in a pair of clusters): about one standard error plus the bias of selection.
MAX_SEPARATION = 1000.0  # Reported for clusters without spread.
MIN_SEPARATION = 3.0  # For every pair of clusters of a preferred count.
MIN_SILHOUETTE_RATIO = 0.9  # To the best silhouette.
MIN_CENTROID_DISTANCE_RATIO = 0.5  # To the closest centroids under the best silhouette.
MIN_CENTROID_DISTANCE_DROP = 1.3  # The closest centroids, over the closest ones of every larger count.


class PartitionScores(NamedTuple):
    silhouette: float  # The weighted mean.
    min_separation: float  # Over all pairs of clusters.
    split_separation: float  # The largest s such that the clusters form two groups with all pairs across at least s.
    min_centroid_distance: float


def score_partition(sums: ClusterSums, silhouettes: Float64Vector) -> PartitionScores:
    """Score a partition. A score that is undefined for its number of clusters is NaN."""
    cluster_count = len(sums.sums)
    if cluster_count == 1:
        return PartitionScores(np.nan, np.nan, np.nan, np.nan)
    silhouette = float(np.average(silhouettes, weights=sums.weights))
    if cluster_count > MAX_ASSESSED_CLUSTERS:
        return PartitionScores(silhouette, np.nan, np.nan, np.nan)
    separations, centroid_distances = _compare_clusters(sums)
    is_pair, is_large = ~np.eye(cluster_count, dtype=bool), sums.cluster_weights >= MIN_CLUSTER_FREQUENCY
    return PartitionScores(
        silhouette,
        float(separations[is_pair].min()) if is_large.all() else 0.0,
        _find_bottleneck(separations[is_large][:, is_large]),
        float(centroid_distances[is_pair].min()),
    )


def choose_partition(scores: Sequence[PartitionScores], candidate_count: int, criterion: Criterion) -> int:
    """Return the index of the best of the first `candidate_count` `scores`, which are for consecutive cluster counts.

    The best silhouette tends to merge clusters that are distinct but closer to each other than to the rest. The
    criterion `separation` therefore takes the largest count whose clusters are all separated, if its silhouette is
    nearly the best, or if any further split produces much closer centroids.
    """
    silhouettes = np.round([score.silhouette for score in scores[:candidate_count]], 12)
    best = int(silhouettes.argmax())
    if criterion == "silhouette":
        return best
    distances = [score.min_centroid_distance for score in scores]
    for index in range(candidate_count - 1, best, -1):
        is_nearly_best = (
            silhouettes[index] >= MIN_SILHOUETTE_RATIO * silhouettes[best]
            and distances[index] >= MIN_CENTROID_DISTANCE_RATIO * distances[best]
        )
        is_last_split = distances[index] > MIN_CENTROID_DISTANCE_DROP * max(distances[index + 1 :], default=np.inf)
        if scores[index].min_separation > MIN_SEPARATION and (is_nearly_best or is_last_split):
            return index
    return best


def _compare_clusters(sums: ClusterSums) -> tuple[Float64Matrix, Float64Matrix]:
    """Return the (cluster_count, cluster_count) separations, less the sampling margin, and the centroid distances."""
    labels, weights, cluster_weights = sums.labels, sums.weights, sums.cluster_weights
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    member_fractions = np.zeros((len(sizes), len(labels)))
    member_fractions[labels, rows] = weights / cluster_weights[labels]
    variances = sums.compute_variances()
    squares = sums.squared_sums / cluster_weights[:, None] - variances[:, None]  # From each row to each centroid.
    squared_centroid_distances = member_fractions @ squares.T - variances[:, None]
    # A row is left out of its own centroid, which it would otherwise attract in many dimensions.
    remaining_fractions = 1 - np.minimum(weights, 1) / cluster_weights[labels]
    own_squares = squares[labels, rows] / np.where(remaining_fractions > 0, remaining_fractions, np.inf) ** 2
    # A difference of squared distances to two centroids is linear in the position along the line through them.
    positions = (squares - own_squares) / (squares.max() or 1)
    means = member_fractions @ positions.T
    scatters = cluster_weights[:, None] * (member_fractions @ ((positions - means[labels].T) ** 2).T)
    deviations = np.sqrt((scatters + scatters.T) / np.maximum(cluster_weights + cluster_weights[:, None] - 2, 1))
    margins = SAMPLING_MARGIN * np.sqrt((1 / sizes + 1 / sizes[:, None]) / 4)
    separations = (means + means.T) / np.maximum(deviations, 1e-9) - margins
    return separations.clip(0, MAX_SEPARATION), np.sqrt(squared_centroid_distances.clip(0))


def _find_bottleneck(separations: Float64Matrix) -> float:
    """Return the longest edge of the minimum spanning tree, or 0 for fewer than two clusters."""
    path_maxima = separations.copy()
    np.fill_diagonal(path_maxima, 0)
    for middle in range(len(separations)):  # Floyd–Warshall for minimax paths.
        np.minimum(path_maxima, np.maximum.outer(path_maxima[middle], path_maxima[middle]), out=path_maxima)
    return float(path_maxima.max(initial=0))
