"""Partitions of a dissimilarity matrix for a range of cluster counts, by any method, and their stability."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.cluster_sums import ClusterSums, compute_cluster_sums, refine_partition
from ordina.core.clustering.linkage import build_linkage_matrix, compute_merges, cut_tree
from ordina.core.clustering.medoids import find_medoids
from ordina.core.clustering.pair_matrix import PairMatrix
from ordina.core.groups import combine_codes, cross_tabulate
from ordina.core.numerics import divide_or_nan
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map

Method = Literal["average", "complete", "single", "ward", "medoids"]

MAX_BOOTSTRAP_ROWS = 1500
MAX_INTERSECTIONS = 512
MIN_PARALLEL_ROWS = 800  # Below this, threads would only contend for the GIL.


class Partitions(NamedTuple):
    """One entry of `labels`, and of `medoids` if the method has them, for each cluster count."""

    labels: list[Int64Vector]
    medoids: list[Int64Vector]
    merges: Float64Matrix | None


@dataclass(frozen=True)
class Partitioner:
    method: Method
    is_refined: bool  # Each partition is the start of k-means.
    tie_tolerance: float

    def find_partitions(self, matrix: PairMatrix, weights: Float64Vector, cluster_counts: range) -> Partitions:
        """Return the method's partitions, before any refinement."""
        if self.method != "medoids":
            merges = compute_merges(matrix, weights, self.method, self.tie_tolerance)
            linkage_matrix = build_linkage_matrix(merges)
            return Partitions([cut_tree(linkage_matrix, count) for count in cluster_counts], [], merges)
        square = matrix.compute_square()
        partitions = Partitions([], find_medoids(square, weights, cluster_counts), None)
        for medoids in partitions.medoids:
            labels = find_nearest_clusters(square[medoids].T)
            labels[medoids] = np.arange(len(medoids))  # No cluster is empty, even if two medoids are at distance 0.
            partitions.labels.append(labels)
        return partitions

    def evaluate_partitions[Result](
        self,
        matrix: PairMatrix,
        weights: Float64Vector,
        labels: list[Int64Vector],
        evaluate: Callable[[ClusterSums], Result],
    ) -> list[Result]:
        """Refine each partition in `labels` if that is enabled, and apply `evaluate` to its sums."""
        # The sums for the intersections of all partitions give those of each, in one pass over the matrix.
        intersections = labels[-1]
        if self.method == "medoids":  # The cuts of a tree are nested already.
            for coarser_labels in labels[:-1]:
                intersections = combine_codes(intersections, coarser_labels)
        is_shared = len(labels) > 1 and intersections.max() < MAX_INTERSECTIONS
        finest_sums = compute_cluster_sums(matrix, weights, intersections) if is_shared else None

        def evaluate_partition(labels: Int64Vector) -> Result:
            sums = finest_sums.merge_clusters(labels) if finest_sums else compute_cluster_sums(matrix, weights, labels)
            return evaluate(refine_partition(matrix, sums) if self.is_refined else sums)

        if matrix.row_count < MIN_PARALLEL_ROWS:
            return list(map(evaluate_partition, labels))
        return parallel_map(evaluate_partition, labels)

    def estimate_stability(
        self, matrix: PairMatrix, weights: Float64Vector, labels: list[Int64Vector], resample_count: int, seed: int
    ) -> Float64Vector:
        """Return each cluster's mean Jaccard index with its best match in a bootstrap sample (Hennig 2007).

        `labels` has partitions into consecutive counts, whose clusters are concatenated in the result. A cluster
        that no resample contains gets NaN.
        """
        first_count, probabilities = int(labels[0].max()) + 1, weights / weights.sum()
        draw_count = min(max(round(weights.sum()), len(weights)), MAX_BOOTSTRAP_ROWS)

        def compare_resample(resample: int) -> Float64Vector:
            get_progress_monitor().report_progress("stability", 0.3 + 0.1 * resample / resample_count)
            multiplicities = np.random.default_rng([seed, resample]).multinomial(draw_count, probabilities)
            rows = np.flatnonzero(multiplicities)
            submatrix, row_weights = matrix.select_rows(rows), multiplicities[rows].astype(np.float64)
            counts = range(min(first_count, len(rows)), min(first_count + len(labels) - 1, len(rows)) + 1)
            resampled = self.find_partitions(submatrix, row_weights, counts).labels
            if self.is_refined:
                resampled = self.evaluate_partitions(submatrix, row_weights, resampled, lambda sums: sums.labels)
            resampled += resampled[-1:] * (len(labels) - len(resampled))  # For counts above the distinct rows drawn.
            pairs = zip(labels, resampled, strict=True)
            return np.concatenate([_match_clusters(*pair, rows, row_weights) for pair in pairs])

        agreements = np.array(parallel_map(compare_resample, range(resample_count)))
        observation_counts = (~np.isnan(agreements)).sum(axis=0)
        return divide_or_nan(np.nansum(agreements, axis=0), observation_counts)


def find_nearest_clusters(distances: Float64Matrix) -> Int64Vector:
    """Return the first minimum of each row of (row_count, cluster_count) `distances`, up to rounding error."""
    minima = np.fmin.reduce(distances, axis=1, keepdims=True)
    return np.asarray((distances <= minima + 1e-12 * np.abs(minima)).argmax(axis=1))


def _match_clusters(
    labels: Int64Vector, resampled_labels: Int64Vector, rows: Int64Vector, weights: Float64Vector
) -> Float64Vector:
    """Return each cluster's largest weighted Jaccard index with a cluster of the resampled `rows`."""
    cluster_count = int(labels.max()) + 1
    intersections = cross_tabulate(labels[rows], resampled_labels, weights, (cluster_count, cluster_count))
    totals = intersections.sum(axis=1, keepdims=True)
    unions = np.where(totals, totals, np.nan) + intersections.sum(axis=0) - intersections
    return np.asarray((intersections / unions).max(axis=1))
