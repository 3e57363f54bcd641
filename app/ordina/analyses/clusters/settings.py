"""Resolution of a clusters request: the method, the counts to compare, and their cost."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ordina.analyses.analysis import Cost
from ordina.analyses.clusters.rows import ClusteredRows
from ordina.analyses.inputs.sources import ResolvedSource
from ordina.core.clustering.partitions import MAX_BOOTSTRAP_ROWS, MAX_INTERSECTIONS, Partitioner
from ordina.core.clustering.sampled_medoids import count_evaluation_rows, estimate_pair_count
from ordina.core.clustering.separation import Criterion
from ordina.core.dissimilarity.condensed import count_pairs, infer_row_count
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, LimitError, Suggestion
from ordina.core.ordination.landmarks import PREVIEW_LANDMARK_COUNT
from ordina.core.runtime.threads import get_thread_count
from ordina.schemas.clusters import ClustersRequest
from ordina.schemas.limits import Limits

DEFAULT_MAX_CLUSTERS = 10
SAMPLE_SIZE = 3000  # The rows on which counts are compared, when the full matrix is too large.
SILHOUETTE_SAMPLE_SIZE, MIN_SILHOUETTE_ROWS_PER_CLUSTER = 768, 16
# Scaling statistics are sums whose rounding depends on the row order. That noise must not decide a tie.
COMPUTED_TIE_TOLERANCE = 1e-12
BYTES_PER_PAIR = 24  # The condensed matrix, and either the square matrix or the linkage buffers.
BYTES_PER_ROW = 320


@dataclass(frozen=True)
class ClusterSettings:
    partitioner: Partitioner
    criterion: Criterion
    requested_count: int | None
    max_clusters: int | None  # None if no counts are compared.
    candidate_counts: range
    searched_counts: range  # The candidates, and one more count if the criterion looks ahead.
    has_larger_counts: bool  # The rows allow a count above the candidates.
    fitted_row_count: int  # The distinct rows of positive weight.
    matrix_row_count: int  # Those among which all pairs are computed.
    resample_count: int
    seed: int

    @property
    def is_sampled(self) -> bool:
        return self.matrix_row_count < self.fitted_row_count

    @property
    def squares_input(self) -> bool:
        return self.partitioner.method == "ward" or self.partitioner.is_refined

    def describe_options(self, cluster_count: int) -> dict[str, Any]:
        """Return the options that reproduce the result."""
        options: dict[str, Any] = {"method": self.partitioner.method, "refine": self.partitioner.is_refined}
        options["clusters"] = cluster_count
        if self.max_clusters:
            options |= {"max_clusters": self.max_clusters, "criterion": self.criterion}
        if self.resample_count:
            options["stability"] = self.resample_count
        return options | ({"seed": self.seed} if self.resample_count or self.is_sampled else {})


def resolve_settings(
    request: ClustersRequest, resolved: ResolvedSource, rows: ClusteredRows, limits: Limits
) -> ClusterSettings:
    """Apply the defaults, validate the counts, and decide between the full matrix and a sample."""
    source, row_count = resolved.source, int(np.count_nonzero(rows.distinct.weights))
    max_clusters = request.max_clusters or (None if request.clusters else DEFAULT_MAX_CLUSTERS)
    criterion = request.criterion or ("silhouette" if request.method else "separation")
    max_count = min(row_count, max(round(rows.distinct.weights.sum()), row_count) - 1)
    counts = _resolve_counts(request, max_clusters, row_count, max_count)
    looks_ahead = max_clusters is not None and criterion == "separation" and counts[-1] < row_count
    partitioner = Partitioner(
        method=request.method or ("average" if source.is_similarity else "ward"),
        is_refined=request.method is None if request.refine is None else request.refine,
        tie_tolerance=COMPUTED_TIE_TOLERANCE if resolved.compared_table else 0.0,
    )
    settings = ClusterSettings(
        partitioner=partitioner,
        criterion=criterion,
        requested_count=request.clusters,
        max_clusters=max_clusters,
        candidate_counts=counts,
        searched_counts=range(counts.start, counts.stop + looks_ahead),
        has_larger_counts=counts[-1] < max_count,
        fitted_row_count=row_count,
        matrix_row_count=row_count,
        resample_count=request.stability or 0,
        seed=request.seed,
    )
    cost = estimate_fit_cost(settings, source)
    if request.method not in (None, "medoids"):
        _validate_linkage_size(cost, limits)
    elif count_pairs(source.row_count) > limits.max_pairs or cost.memory_bytes > limits.max_memory_bytes:
        affordable_pair_count = min(limits.max_pairs, limits.max_memory_bytes // (2 * BYTES_PER_PAIR))
        sample_size = max(min(SAMPLE_SIZE, infer_row_count(affordable_pair_count)), 2 * counts.stop)
        partitioner = replace(partitioner, method="medoids")
        settings = replace(settings, partitioner=partitioner, matrix_row_count=min(sample_size, row_count))
    return settings


def _resolve_counts(request: ClustersRequest, max_clusters: int | None, row_count: int, max_count: int) -> range:
    """`row_count` rows are fitted, and silhouettes can be compared for up to `max_count` clusters."""
    if row_count < 2:
        raise InputError(f"Clustering needs at least 2 rows with a positive weight, and the input has {row_count}.")
    if request.clusters and request.clusters > row_count:
        message = f"`clusters` is {request.clusters:,}; it must be at most the {row_count:,} rows to cluster."
        raise InputError(message, field="clusters")
    if max_clusters is None:
        if request.criterion:
            message = "`criterion` does not apply when `clusters` is given without `max_clusters`. Remove it."
            raise InputError(message, field="criterion")
        return range(request.clusters or 0, (request.clusters or 0) + 1)
    counts = range(2, min(max_clusters, max_count) + 1)
    if not counts:
        suggestion = Suggestion(message="Make two clusters.", options={"clusters": 2, "max_clusters": None})
        message = "Comparing numbers of clusters needs at least 3 rows. Give `clusters` alone."
        raise InputError(message, field="clusters", suggestions=[suggestion])
    if request.clusters and request.clusters not in counts:
        message = f"`clusters` is {request.clusters}, which is not among the compared counts, 2 to {counts[-1]}."
        suggestion = Suggestion(message="Do not compare counts.", options={"max_clusters": None, "criterion": None})
        raise InputError(message, field="max_clusters", suggestions=[suggestion])
    return counts


def _validate_linkage_size(cost: Cost, limits: Limits) -> None:
    try:
        limits.validate_limit("pairs", cost.pair_count, "method")
        limits.validate_limit("memory_bytes", cost.memory_bytes, "method")
    except LimitError as error:
        message = "Cluster around medoids, which needs no full matrix."
        error.errors[0]["suggestions"] = [Suggestion(message=message, options={"method": "medoids", "refine": True})]
        raise


def estimate_fit_cost(settings: ClusterSettings, source: DissimilaritySource) -> Cost:
    """Estimate the cost of the partitions, silhouettes, coordinates and stability."""
    matrix_row_count, counts = settings.matrix_row_count, settings.searched_counts
    pair_count, thread_count = count_pairs(matrix_row_count), get_thread_count()
    # The rows outside the matrix are compared with all of its rows, or only with the medoids and a smaller sample.
    outside_row_count = source.row_count - settings.fitted_row_count
    compared_pair_count = pair_count + source.row_count * PREVIEW_LANDMARK_COUNT
    compared_pair_count += 3 * outside_row_count * matrix_row_count
    seconds = 1e-3 + _estimate_search_seconds(settings, matrix_row_count) + source.row_count * 1e-6
    # Sums, their refined copy, and the temporary arrays of the scores, for each partition in progress.
    memory_bytes = BYTES_PER_PAIR * pair_count + 88 * matrix_row_count * counts[-1] * min(len(counts), thread_count)
    memory_bytes += 32 * matrix_row_count * min(MAX_INTERSECTIONS, matrix_row_count) * (len(counts) > 1)
    memory_bytes += 8 * matrix_row_count * len(counts) + BYTES_PER_ROW * source.row_count
    memory_bytes += thread_count * 4 * 8 * min(max(2**17, 64 * matrix_row_count), source.row_count**2)
    if settings.is_sampled:
        reference_count = max(SILHOUETTE_SAMPLE_SIZE, MIN_SILHOUETTE_ROWS_PER_CLUSTER * counts[-1])
        if settings.partitioner.is_refined:
            reference_count += matrix_row_count
        else:
            evaluation_row_count = count_evaluation_rows(source.row_count, counts[-1], source.pair_seconds)
            compared_pair_count += estimate_pair_count(evaluation_row_count, counts[-1])
            memory_bytes += 8 * evaluation_row_count * (3 * counts[-1] + 32 * thread_count)
        compared_pair_count += source.row_count * reference_count
    if settings.resample_count:
        resample_row_count = min(matrix_row_count, MAX_BOOTSTRAP_ROWS)
        seconds += settings.resample_count * (1e-3 + _estimate_search_seconds(settings, resample_row_count))
        memory_bytes += thread_count * (32 * count_pairs(resample_row_count) + 32 * counts[-1] ** 2)
        memory_bytes += 24 * settings.resample_count * sum(counts)
    return Cost(seconds + compared_pair_count * (source.pair_seconds + 1e-9), memory_bytes, pair_count)


def _estimate_search_seconds(settings: ClusterSettings, row_count: int) -> float:
    counts, pair_seconds = settings.searched_counts, 1.5e-8
    partition_seconds = 3e-4 + 2e-8 * counts[-1] * row_count
    if settings.partitioner.method == "medoids":
        partition_seconds += count_pairs(row_count) * 6e-9 + counts[-1] ** 2 * row_count * 5e-10
    if settings.partitioner.is_refined:
        partition_seconds += count_pairs(row_count) * 6e-9
    return count_pairs(row_count) * pair_seconds + len(counts) * partition_seconds
