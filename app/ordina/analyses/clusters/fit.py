"""The fit of a clustering: partition the matrix of all distinct rows or of a sample, then extend it to the others."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ordina.analyses.clusters.prediction import Conversion
from ordina.analyses.clusters.rows import ClusteredRows
from ordina.analyses.clusters.settings import MIN_SILHOUETTE_ROWS_PER_CLUSTER, SILHOUETTE_SAMPLE_SIZE, ClusterSettings
from ordina.analyses.inputs.complete_pairs import compute_complete_pairs
from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.assignment import (
    MISSING_LABEL,
    ClusterReferences,
    DistanceRule,
    assign_rows,
    map_row_chunks,
)
from ordina.core.clustering.cluster_sums import ClusterSums, compute_silhouettes
from ordina.core.clustering.distinct_rows import WeightedRows, draw_sample
from ordina.core.clustering.linkage import build_linkage_matrix
from ordina.core.clustering.pair_matrix import PairMatrix
from ordina.core.clustering.partitions import find_nearest_clusters
from ordina.core.clustering.sampled_medoids import count_evaluation_rows, improve_medoids
from ordina.core.clustering.separation import PartitionScores, choose_partition, score_partition
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, Suggestion, format_values
from ordina.core.numerics import divide_or_nan
from ordina.core.ordination.landmarks import PREVIEW_LANDMARK_COUNT, fit_landmark_projection
from ordina.core.ordination.sources import RowSubsetSource
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor

LINKAGE_RULES: dict[str, DistanceRule] = {"single": "minimum", "complete": "maximum", "average": "mean"}


class ScoredPartition(NamedTuple):
    """A partition of the rows of the matrix."""

    labels: Int64Vector
    scores: PartitionScores
    silhouettes: Float64Vector
    variances: Float64Vector  # By cluster.
    central_rows: Int64Vector  # By cluster: the member with the least total dissimilarity to the others.

    @classmethod
    def from_sums(cls, sums: ClusterSums) -> ScoredPartition:
        own_sums = sums.sums[sums.labels, np.arange(len(sums.labels))]
        order, sizes = np.lexsort((own_sums.astype(np.float32), sums.labels)), np.bincount(sums.labels)
        silhouettes = sums.compute_silhouettes()
        scores = score_partition(sums, silhouettes)
        return cls(sums.labels, scores, silhouettes, sums.compute_variances(), order[np.cumsum(sizes) - sizes])


class ClusterFit:
    """Constructing it partitions the matrix and chooses the count. Properties extend the result to all distinct rows.

    Clusters are numbered independently of the input's row order. Distances are in `conversion.unit`.
    """

    def __init__(self, source: DissimilaritySource, rows: ClusteredRows, settings: ClusterSettings) -> None:
        self.source, self.rows, self.settings, self.monitor = source, rows, settings, get_progress_monitor()
        self.fitted_positions = np.flatnonzero(rows.distinct.weights)
        self.fitted_rows = rows.distinct.select_rows(self.fitted_positions)
        sample = draw_sample(self.fitted_rows.weights, settings.matrix_row_count, self._create_rng(0))
        self.matrix_positions = self.fitted_positions[sample.indices]
        # A sampled row stands for others like it. Those are not its duplicates, so the sample keeps its own size.
        scale = self.fitted_rows.weights[sample.indices].sum() / sample.weights.sum()
        self.matrix_rows = WeightedRows(self.fitted_rows.indices[sample.indices], sample.weights * scale)
        self.matrix, self.conversion = self._compute_matrix()
        self.compute_block = self.conversion.bind_source(source)

        self.monitor.report_progress("partitions", 0.15)
        partitioner, weights = settings.partitioner, self.matrix_rows.weights
        self.start = partitioner.find_partitions(self.matrix, weights, settings.searched_counts)
        self.monitor.report_progress("silhouettes", 0.3)
        partitions = partitioner.evaluate_partitions(self.matrix, weights, self.start.labels, ScoredPartition.from_sums)
        counts = settings.candidate_counts
        self.candidates, scores = partitions[: len(counts)], [partition.scores for partition in partitions]
        self.best_count = counts[choose_partition(scores, len(counts), settings.criterion)]
        self.cluster_count = settings.requested_count or self.best_count
        self.partition = partitions[counts.index(self.cluster_count)]

    @cached_property
    def medoids(self) -> Int64Vector:
        """The source row at the centre of each cluster, for the method `medoids`."""
        if self.settings.partitioner.is_refined:
            return self.matrix_rows.indices[self.partition.central_rows]
        medoids = self.matrix_rows.indices[self.start.medoids[self.settings.searched_counts.index(self.cluster_count)]]
        if not self.settings.is_sampled:
            return medoids
        size = count_evaluation_rows(len(self.fitted_positions), self.cluster_count, self.source.pair_seconds)
        sample = draw_sample(self.fitted_rows.weights, size, self._create_rng(1))
        max_distance = self.matrix.values.max()

        def compute_known_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            block = self.compute_block(rows, columns)
            return block if self.source.is_complete else np.nan_to_num(block, copy=False, nan=max_distance)

        rows = WeightedRows(self.fitted_rows.indices[sample.indices], sample.weights)
        return improve_medoids(compute_known_block, rows, medoids, self.matrix.row_count, self.settings.seed)

    @property
    def assigns_to_medoids(self) -> bool:
        return self.settings.partitioner.method == "medoids" and not self.settings.partitioner.is_refined

    @cached_property
    def references(self) -> ClusterReferences:
        """What defines the distance from a further row to each cluster."""
        if self.assigns_to_medoids:
            clusters = np.arange(self.cluster_count)
            return ClusterReferences.from_labels("minimum", self.medoids, np.ones(len(clusters)), clusters)
        rule = "centroid" if self.settings.squares_input else LINKAGE_RULES[self.settings.partitioner.method]
        return ClusterReferences.from_labels(rule, *self.matrix_rows, self.partition.labels, self.partition.variances)

    @cached_property
    def labels(self) -> Int64Vector:
        """The cluster of each distinct row."""
        indices = self.rows.distinct.indices
        labels = np.full(len(indices), MISSING_LABEL)
        if self.assigns_to_medoids and self.settings.is_sampled:
            labels[self.rows.positions[self.medoids]] = np.arange(self.cluster_count)
        else:
            labels[self.matrix_positions] = self.partition.labels
        positions, references = self._sort_by_source_index(np.flatnonzero(labels == MISSING_LABEL)), self.references

        def assign_remaining_rows() -> NamedArrays:
            self.monitor.report_progress("assignment", 0.7)
            labels[positions] = assign_rows(self.compute_block, indices[positions], references).labels
            return {"labels": labels}

        if len(positions):
            labels = self.monitor.load_or_compute_checkpoint("labels", assign_remaining_rows)["labels"]
        if ids := [self.source.ids[row] for row in np.sort(indices[labels == MISSING_LABEL])]:
            message = "Drop the rows that have under half of their values."
            raise InputError(
                f"Rows {format_values(ids)} have no known distance to any cluster. Supply their missing values, or "
                "drop them with `min_row_coverage`.",
                row=ids[0],
                suggestions=[Suggestion(message=message, options={"min_row_coverage": 0.5})],
            )
        return labels

    def compute_loss(self) -> float:
        """Return the weighted mean distance from the fitted rows to their medoids."""
        rows = self.fitted_rows.select_rows(np.argsort(self.fitted_rows.indices))
        distances = assign_rows(self.compute_block, rows.indices, self.references).distances
        return float(np.average(distances, weights=rows.weights))

    @cached_property
    def silhouette_references(self) -> ClusterReferences:
        """All fitted rows, or in a sampled fit, an equal number of rows from each cluster."""
        if not self.settings.is_sampled:
            return ClusterReferences.from_labels("mean", *self.matrix_rows, self.partition.labels)
        size = max(SILHOUETTE_SAMPLE_SIZE // self.cluster_count, MIN_SILHOUETTE_ROWS_PER_CLUSTER)
        members = ClusterReferences.from_labels("mean", *self.fitted_rows, self.labels[self.fitted_positions])
        rng = self._create_rng(2)
        samples = [draw_sample(weights, size, rng) for weights in np.split(members.weights, members.starts[1:])]
        positions = np.concatenate([start + each.indices for start, each in zip(members.starts, samples, strict=True)])
        labels = np.repeat(np.arange(self.cluster_count), [len(sample.indices) for sample in samples])
        weights = np.concatenate([sample.weights for sample in samples])
        return ClusterReferences.from_labels("mean", members.indices[positions], weights, labels)

    def compute_silhouettes(self) -> Float64Vector:
        """Return the silhouette of each distinct row."""
        (indices, weights), labels = self.rows.distinct, self.labels
        silhouettes = np.full(len(indices), np.nan)
        if self.cluster_count == 1:
            return silhouettes
        if not self.settings.is_sampled:
            silhouettes[self.matrix_positions] = self.partition.silhouettes
        positions = self._sort_by_source_index(np.flatnonzero(np.isnan(silhouettes)))
        references = self.silhouette_references
        # A fitted row is a member of its own cluster, at distance 0, which the silhouette excludes.
        peer_fractions = 1 - np.minimum(weights, 1) / np.bincount(labels, weights)[labels]

        def fill_chunk(chunk: slice) -> None:
            self.monitor.report_progress("silhouettes", 0.75 + 0.2 * chunk.start / len(positions))
            rows = positions[chunk]
            means = references.reduce_block(self.compute_block(indices[rows], references.indices))
            own_cells = np.arange(len(rows)), labels[rows]
            means[own_cells] = divide_or_nan(means[own_cells], peer_fractions[rows])
            silhouettes[rows] = compute_silhouettes(means, labels[rows])

        map_row_chunks(fill_chunk, len(positions), len(references.indices))
        return silhouettes

    def estimate_stability(self) -> list[Float64Vector]:
        """Return the stability of each cluster of each candidate partition."""
        labels, settings = [partition.labels for partition in self.candidates], self.settings

        def resample_partitions() -> NamedArrays:
            arguments = (self.matrix, self.matrix_rows.weights, labels, settings.resample_count, settings.seed)
            return {"agreements": settings.partitioner.estimate_stability(*arguments)}

        agreements = self.monitor.load_or_compute_checkpoint("stability", resample_partitions)["agreements"]
        return np.split(agreements, np.cumsum(settings.candidate_counts)[:-1])

    def compute_coordinates(self) -> Float64Matrix:
        """Return two principal coordinates of each input row by landmark MDS. Unknown pairs count as average ones."""
        sample = draw_sample(self.matrix_rows.weights, PREVIEW_LANDMARK_COUNT, self._create_rng(3)).indices
        projection = fit_landmark_projection(self.matrix.select_rows(sample).values ** 2, 2)
        landmarks, rows = self.matrix_rows.indices[sample], np.arange(self.source.row_count)

        def project_chunk(chunk: slice) -> Float64Matrix:
            squares = np.square(self.compute_block(rows[chunk], landmarks))
            if not self.source.is_complete:
                squares = np.where(np.isnan(squares), projection.mean_squares, squares)
            return projection.project_rows(squares)

        coordinates = np.concatenate(map_row_chunks(project_chunk, len(rows), len(landmarks)))
        return np.asarray(coordinates * np.where(coordinates[landmarks[0]] > 0, -1, 1))

    def build_input_linkage(self, merges: Float64Matrix) -> Float64Matrix:
        """Convert `merges` of the matrix rows to a linkage matrix of all input rows.

        The other rows join at height 0: a duplicate joins its first occurrence, and a row of weight 0 joins the nearest
        fitted row of its cluster.
        """
        indices, matrix_indices = self.rows.distinct.indices, self.matrix_rows.indices
        anchors, unfitted_positions = indices.copy(), np.flatnonzero(self.rows.distinct.weights == 0)

        def anchor_chunk(chunk: slice) -> None:
            positions = unfitted_positions[chunk]
            block = self.compute_block(indices[positions], matrix_indices)
            block[self.labels[positions, None] != self.partition.labels] = np.nan
            anchors[positions] = matrix_indices[find_nearest_clusters(block)]

        map_row_chunks(anchor_chunk, len(unfitted_positions), len(matrix_indices))
        pairs = np.column_stack([np.arange(self.source.row_count), anchors[self.rows.positions]])
        pairs = np.vstack([pairs[pairs[:, 0] != pairs[:, 1]], matrix_indices[merges[:, :2].astype(np.int64)]])
        heights = np.concatenate([np.zeros(len(pairs) - len(merges)), merges[:, 2] * self.conversion.unit])
        return build_linkage_matrix(np.column_stack([pairs, heights]))

    def _compute_matrix(self) -> tuple[PairMatrix, Conversion]:
        source, indices = self.source, self.matrix_rows.indices
        if not isinstance(source, PrecomputedSource) or len(indices) < source.row_count:
            source, indices = RowSubsetSource(source, indices), np.arange(len(indices))
        values, unit, conversions = compute_complete_pairs(source, "Clustering", squares=self.settings.squares_input)
        return PairMatrix(values, indices), Conversion(unit, **conversions)

    def _sort_by_source_index(self, positions: Int64Vector) -> Int64Vector:
        """Order `positions` of distinct rows so that the input is read sequentially."""
        return positions[np.argsort(self.rows.distinct.indices[positions])]

    def _create_rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=[stream]))
