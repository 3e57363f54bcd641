"""Weighted sums of dissimilarities from each row to each cluster, and what follows from them.

Squared dissimilarities define centroids without coordinates: the squared distance from a row to the centroid of a
cluster is the row's mean squared dissimilarity to the members, minus half of the members' mean among themselves.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.pair_matrix import PairMatrix, get_dissimilarity
from ordina.core.dissimilarity.condensed import get_pair_index
from ordina.core.numerics import divide_or_nan
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range

ROWS_PER_CHUNK = 512
MAX_REFINEMENT_SWEEPS = 50
MIN_RELATIVE_GAIN = 1e-9  # A smaller gain is a tie, and moves no row.


class ClusterSums(NamedTuple):
    labels: Int64Vector
    weights: Float64Vector  # By row.
    sums: Float64Matrix  # (cluster_count, row_count): Σ weight × dissimilarity, over the members of the cluster.
    squared_sums: Float64Matrix  # The same for squared dissimilarities.

    @property
    def cluster_weights(self) -> Float64Vector:
        return np.asarray(np.bincount(self.labels, self.weights), np.float64)

    def compute_variances(self) -> Float64Vector:
        """Return each cluster's mean squared distance from its members to its centroid."""
        own_sums = self.squared_sums[self.labels, np.arange(len(self.labels))]
        return np.bincount(self.labels, self.weights * own_sums) / (2 * self.cluster_weights**2)

    def compute_silhouettes(self) -> Float64Vector:
        """Return each row's silhouette. A row's weight beyond 1 counts as further members at distance 0."""
        cluster_weights, rows = self.cluster_weights, np.arange(len(self.labels))
        peer_weights = cluster_weights[self.labels] - np.minimum(self.weights, 1)
        mean_distances = self.sums / cluster_weights[:, None]
        mean_distances[self.labels, rows] = divide_or_nan(self.sums[self.labels, rows], peer_weights)
        return compute_silhouettes(mean_distances.T, self.labels)

    def merge_clusters(self, labels: Int64Vector) -> ClusterSums:
        """Return the sums for a partition whose clusters are unions of this one's."""
        memberships = np.zeros((labels.max() + 1, len(self.sums)))
        memberships[labels, self.labels] = 1
        return ClusterSums(labels, self.weights, memberships @ self.sums, memberships @ self.squared_sums)


def compute_silhouettes(mean_distances: Float64Matrix, labels: Int64Vector) -> Float64Vector:
    """Return Rousseeuw's (1987) silhouettes from (row_count, cluster_count) `mean_distances`, which are overwritten.

    A row whose own mean is NaN, such as one that is alone in its cluster, gets 0.
    """
    rows = np.arange(len(labels))
    own_distances = mean_distances[rows, labels]
    mean_distances[rows, labels] = np.nan
    other_distances = np.fmin.reduce(mean_distances, axis=1)
    divisors = np.maximum(own_distances, other_distances)
    silhouettes = np.zeros(len(labels))
    np.divide(other_distances - own_distances, divisors, out=silhouettes, where=divisors > 0)
    return silhouettes


def compute_cluster_sums(matrix: PairMatrix, weights: Float64Vector, labels: Int64Vector) -> ClusterSums:
    """Compute the sums in one sequential pass over `matrix`."""
    order, cluster_count = np.argsort(matrix.storage_indices), labels.max() + 1
    sums, squared_sums = np.zeros((2, cluster_count, matrix.row_count))
    stored = ClusterSums(labels[order], weights[order], sums, squared_sums)
    for rows in split_range(matrix.row_count, ROWS_PER_CHUNK):
        get_progress_monitor().raise_if_cancelled()
        _accumulate_sums(matrix.values, rows.start, rows.stop, np.zeros((cluster_count, 2)), stored)
    if (order != np.arange(len(order))).any():
        sums, squared_sums = (array.take(matrix.storage_indices, axis=1) for array in (sums, squared_sums))
    return ClusterSums(labels, weights, sums, squared_sums)


def refine_partition(matrix: PairMatrix, start: ClusterSums) -> ClusterSums:
    """Move single rows while that lowers the within-cluster sum of squares (Hartigan's k-means). No cluster empties."""
    result = ClusterSums(start.labels.copy(), start.weights, start.sums.copy(), start.squared_sums.copy())
    distances = np.zeros(matrix.row_count)
    for _ in range(MAX_REFINEMENT_SWEEPS):
        cluster_weights, sizes, move_count = result.cluster_weights, np.bincount(result.labels), 0
        pair_sums = result.compute_variances() * cluster_weights**2
        for rows in split_range(matrix.row_count, ROWS_PER_CHUNK):
            get_progress_monitor().raise_if_cancelled()
            move_count += _move_rows(
                matrix, rows.start, rows.stop, result, sizes, cluster_weights, pair_sums, distances
            )
        if not move_count:
            break
    return result


@kernel()
def _accumulate_sums(
    condensed: Float64Vector, first_row: int, stop_row: int, row_totals: Float64Matrix, out: ClusterSums
) -> None:
    """Add each pair (i, j > i) to the sums of both rows. `row_totals` is zeroed scratch of shape (cluster_count, 2)."""
    row_count = len(out.labels)
    for i in range(first_row, stop_row):
        start, weight = get_pair_index(i, i + 1, row_count), out.weights[i]
        distances, labels, weights = condensed[start:], out.labels[i + 1 :], out.weights[i + 1 :]
        sums, squared_sums = out.sums[out.labels[i], i + 1 :], out.squared_sums[out.labels[i], i + 1 :]
        for j in range(len(labels)):
            sums[j] += weight * distances[j]
            squared_sums[j] += weight * distances[j] * distances[j]
        for j in range(len(labels)):
            label, distance = np.uint64(labels[j]), distances[j]
            term = weights[j] * distance
            row_totals[label, 0] += term
            row_totals[label, 1] += term * distance
        for cluster in range(len(row_totals)):
            out.sums[cluster, i] += row_totals[cluster, 0]
            out.squared_sums[cluster, i] += row_totals[cluster, 1]
            row_totals[cluster, 0] = row_totals[cluster, 1] = 0.0


@kernel()
def _move_rows(
    matrix: PairMatrix,
    first_row: int,
    stop_row: int,
    state: ClusterSums,
    sizes: Int64Vector,
    cluster_weights: Float64Vector,
    pair_sums: Float64Vector,
    distances: Float64Vector,
) -> int:
    """Move each row to its best cluster, and return the number of moves. `distances` is scratch for one row.

    `pair_sums` has each cluster's Σ weight × weight × squared dissimilarity, over its pairs.
    """
    move_count, squared_sums = 0, state.squared_sums
    for row in range(first_row, stop_row):
        origin, weight = state.labels[row], state.weights[row]
        if sizes[origin] == 1:
            continue
        target, min_cost = origin, np.inf
        for cluster in range(len(sizes)):
            # The increase in the sum of squares when the row joins the other members, per unit of the row's weight.
            total = cluster_weights[cluster]
            cost = squared_sums[cluster, row] - pair_sums[cluster] / total
            cost /= total - weight if cluster == origin else total + weight
            margin = MIN_RELATIVE_GAIN * squared_sums[cluster, row] / total
            if cost + (0.0 if cluster == origin else margin) < min_cost:
                target, min_cost = cluster, cost - (margin if cluster == origin else 0.0)
        if target == origin:
            continue
        for other in range(len(distances)):
            distances[other] = 0.0 if other == row else get_dissimilarity(matrix, row, other)
        for cluster, sign in ((origin, -1), (target, 1)):
            change, sums, squares = sign * weight, state.sums[cluster], squared_sums[cluster]
            sizes[cluster] += sign
            cluster_weights[cluster] += change
            pair_sums[cluster] += change * squares[row]
            for other in range(len(distances)):
                sums[other] += change * distances[other]
                squares[other] += change * distances[other] * distances[other]
        state.labels[row] = target
        move_count += 1
    return move_count
