"""Distances from any rows, including queries, to fitted clusters, and the assignment to the nearest one."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.partitions import find_nearest_clusters
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.numerics import divide_or_nan
from ordina.core.runtime.threads import parallel_map, split_range

type DistanceRule = Literal["minimum", "maximum", "mean", "centroid"]

CELLS_PER_CHUNK = 2**17
MIN_ROWS_PER_CHUNK, MAX_ROWS_PER_CHUNK = 16, 4096
MISSING_LABEL = -1


class ClusterReferences(NamedTuple):
    """The rows that represent each cluster, grouped by cluster, and the `rule` that reduces the distances to them."""

    rule: DistanceRule
    indices: Int64Vector
    weights: Float64Vector
    starts: Int64Vector  # The first position of each cluster in `indices`.
    variances: Float64Vector  # By cluster; used by the rule `centroid`.

    @classmethod
    def from_labels(
        cls,
        rule: DistanceRule,
        indices: Int64Vector,
        weights: Float64Vector,
        labels: Int64Vector,
        variances: Float64Vector | None = None,
    ) -> ClusterReferences:
        order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
        variances = np.zeros(len(sizes)) if variances is None else variances
        return cls(rule, indices[order], weights[order], np.cumsum(sizes) - sizes, variances)

    def reduce_block(self, block: Float64Matrix) -> Float64Matrix:
        """Reduce dissimilarities to `indices`, which are overwritten, to (row_count, cluster_count) distances.

        Unknown pairs are skipped. The rule `centroid` gives squared distances, which a non-Euclidean metric can make
        negative.
        """
        if self.rule in ("minimum", "maximum"):
            return (np.fmin if self.rule == "minimum" else np.fmax).reduceat(block, self.starts, axis=1)
        if self.rule == "centroid":
            block *= block
        block *= self.weights
        totals = np.add.reduceat(block, self.starts, axis=1)
        known_weights = np.add.reduceat(self.weights, self.starts)
        if np.isnan(totals).any():
            is_known = ~np.isnan(block)
            totals = np.add.reduceat(np.where(is_known, block, 0), self.starts, axis=1)
            known_weights = np.add.reduceat(is_known * self.weights, self.starts, axis=1)
        means = divide_or_nan(totals, known_weights)
        return np.asarray(means - self.variances if self.rule == "centroid" else means)


class Assignment(NamedTuple):
    """Where a row has no known distance to any (further) cluster, its label is MISSING_LABEL and its distance NaN."""

    labels: Int64Vector
    distances: Float64Vector
    runner_up_labels: Int64Vector
    runner_up_distances: Float64Vector


def map_row_chunks[Result](task: Callable[[slice], Result], row_count: int, column_count: int) -> list[Result]:
    """Apply `task` in parallel to chunks of rows whose block with `column_count` columns fits in a core's cache."""
    rows_per_chunk = min(max(CELLS_PER_CHUNK // column_count, MIN_ROWS_PER_CHUNK), MAX_ROWS_PER_CHUNK)
    return parallel_map(task, split_range(row_count, rows_per_chunk))


def assign_rows(compute_block: BlockFunction, rows: Int64Vector, references: ClusterReferences) -> Assignment:
    """Find the nearest and the second nearest cluster of each of `rows`. A tie goes to the lower cluster."""

    def assign_chunk(chunk: slice) -> list[Int64Vector | Float64Vector]:
        with np.errstate(over="ignore"):
            distances = references.reduce_block(compute_block(rows[chunk], references.indices))
        distances[np.isinf(distances)] = np.nan  # Overflow leaves the order of the clusters unknown.
        positions, fields = np.arange(len(distances)), []
        for _ in range(2):
            labels = find_nearest_clusters(distances)
            minima = distances[positions, labels]
            distances[positions, labels] = np.nan
            minima = np.sqrt(minima.clip(0)) if references.rule == "centroid" else minima
            fields += [np.where(np.isnan(minima), MISSING_LABEL, labels), minima]
        return fields

    chunks = map_row_chunks(assign_chunk, len(rows), len(references.indices))
    return Assignment(*map(np.concatenate, zip(*chunks, strict=True)))
