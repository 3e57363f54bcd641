"""The plan of a clusters request, and the assembly of its result."""

from typing import Any

import numpy as np

from ordina.analyses.analysis import AnalysisOutput, Cost, Plan
from ordina.analyses.clusters.fit import ClusterFit
from ordina.analyses.clusters.prediction import (
    build_model,
    estimate_prediction_cost,
    export_parameters,
    plan_prediction,
)
from ordina.analyses.clusters.profiles import build_profiles, estimate_profile_cost
from ordina.analyses.clusters.rows import find_clustered_rows
from ordina.analyses.clusters.settings import estimate_fit_cost, resolve_settings
from ordina.analyses.inputs.complete_pairs import validate_complete_source
from ordina.analyses.inputs.sources import ResolvedSource, resolve_source
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Float64Vector
from ordina.core.clustering.separation import MAX_ASSESSED_CLUSTERS, MIN_CLUSTER_FREQUENCY
from ordina.core.clustering.structure import detect_structure
from ordina.core.errors import Notice, create_warning
from ordina.core.groups import cross_tabulate
from ordina.schemas.clusters import Candidate, ClustersRequest
from ordina.schemas.limits import Limits

MAX_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw (1990).
MIN_STABLE_AGREEMENT = 0.6
VALUES_PER_ROW = 9  # In the result: the id, label, silhouette, coordinates and merge.


def plan_clusters(request: ClustersRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits, queries=request.queries)
    source = resolved.source
    rows = find_clustered_rows(resolved, max(request.clusters or 0, 2))
    settings = resolve_settings(request, resolved, rows, limits)
    is_ward = settings.partitioner.method == "ward"
    validate_complete_source(source, "Ward's method" if request.method == "ward" else "Clustering", squares=is_ward)
    costs = [
        estimate_fit_cost(settings, source),
        estimate_profile_cost(resolved, settings.candidate_counts[-1]),
        estimate_prediction_cost(source, settings.matrix_row_count),
        resolved.estimate_cost(0, 0, source.row_count * VALUES_PER_ROW)._replace(pair_count=0),
    ]

    def run_clusters() -> AnalysisOutput:
        return _build_output(ClusterFit(source, rows, settings), resolved, request.row_weights)

    return Plan(Cost(*map(sum, zip(*costs, strict=True))), run_clusters)


def _build_output(fit: ClusterFit, resolved: ResolvedSource, weight_column: str | None) -> AnalysisOutput:
    settings, rows, unit = fit.settings, fit.rows, fit.conversion.unit
    stabilities = fit.estimate_stability() if settings.resample_count else None
    # Public labels number the clusters in order of first appearance.
    clusters_by_label = np.argsort(np.unique(fit.labels[rows.positions], return_index=True)[1])
    numbering = np.argsort(clusters_by_label)
    labels, silhouettes = numbering[fit.labels[rows.positions]], fit.compute_silhouettes()
    result: dict[str, Any] = {
        "clusters": fit.cluster_count,
        "labels": labels,
        "sizes": np.bincount(labels),
        "silhouette": float(np.average(silhouettes, weights=rows.distinct.weights)) if fit.cluster_count > 1 else None,
        "point_silhouettes": silhouettes[rows.positions],
        "has_structure": _detect_structure(fit, resolved),
        "profiles": build_profiles(resolved, rows.table, labels, weight_column),
        "coordinates": fit.compute_coordinates() * unit,
    }
    if settings.max_clusters:
        result["candidates"] = _describe_candidates(fit, stabilities)
    if stabilities:
        result["stability"] = _match_stability(fit, stabilities)[clusters_by_label]
    if fit.start.merges is not None:
        result["linkage"] = fit.build_input_linkage(fit.start.merges)
    else:
        result["medoids"] = [fit.source.ids[row] for row in fit.medoids[clusters_by_label]]
    if fit.assigns_to_medoids:
        result["loss"] = fit.compute_loss() * unit
    if "consensus" in result["profiles"][0] and resolved.rankings:
        result["items"] = list(resolved.rankings.item_names)
    if settings.is_sampled:
        result["sample_size"] = fit.matrix.row_count
        result["silhouette_sample_size"] = len(fit.silhouette_references.indices)
    result |= {name: value for name, value in fit.conversion._asdict().items() if value and name != "unit"}
    parameters, warnings = export_parameters(fit.conversion, fit.references, numbering), _warn_about_fit(fit, result)
    if fit.source.query_ids:
        result |= plan_prediction(fit.source, parameters).run().result
        warnings += result["warnings"]
    result |= resolved.describe_result(settings.describe_options(fit.cluster_count), warnings)
    fitted = resolved.fitted_source
    model = build_model(fitted, parameters, is_sampled=settings.is_sampled) if fitted else None
    return AnalysisOutput(result, {"points": result["coordinates"]} | collect_plot_factors(resolved), model)


def _detect_structure(fit: ClusterFit, resolved: ResolvedSource) -> bool | None:
    if not 1 < fit.cluster_count < MAX_ASSESSED_CLUSTERS or fit.matrix_rows.weights.sum() < 2 * MIN_CLUSTER_FREQUENCY:
        return None
    data = resolved.rankings.lists if resolved.rankings and resolved.fitted_source else fit.rows.table
    return detect_structure(fit.partition.scores, data, fit.matrix_rows, fit.partition.labels)


def _describe_candidates(fit: ClusterFit, stabilities: list[Float64Vector] | None) -> list[Candidate]:
    candidates = []
    for index, count in enumerate(fit.settings.candidate_counts):
        scores = fit.candidates[index].scores
        candidates.append(Candidate(clusters=count, silhouette=scores.silhouette, separation=scores.min_separation))
        if stabilities:
            candidates[-1]["stability"] = float(np.nanmean(stabilities[index]))
    return candidates


def _match_stability(fit: ClusterFit, stabilities: list[Float64Vector]) -> Float64Vector:
    """Give each final cluster the stability of the matrix's cluster that it overlaps most. Medoids may have moved."""
    count, labels = fit.cluster_count, fit.labels[fit.matrix_positions]
    overlaps = cross_tabulate(labels, fit.partition.labels, fit.matrix_rows.weights, (count, count))
    stability = stabilities[fit.settings.candidate_counts.index(count)]
    return np.where(overlaps.any(axis=1), stability[overlaps.argmax(axis=1)], np.nan)


def _warn_about_fit(fit: ClusterFit, result: dict[str, Any]) -> list[Notice]:
    warnings, settings, silhouette = [], fit.settings, result["silhouette"]
    if result["has_structure"] is False:
        message = (
            f"No cluster structure was found. These {fit.cluster_count} clusters are no better separated than those "
            "that result from dividing a single group of rows, so their number and boundaries are arbitrary."
        )
        warnings.append(create_warning("no_structure", message))
    if silhouette is not None and silhouette <= MAX_WEAK_SILHOUETTE:
        message = (
            f"The mean silhouette is {silhouette:.2f}. At {MAX_WEAK_SILHOUETTE} or less, rows of one cluster are "
            "almost as far apart as rows of different clusters."
        )
        if result["has_structure"]:
            message += " There are distinct groups nevertheless, as is common with many noisy columns."
        warnings.append(create_warning("weak_clusters", message))
    if settings.max_clusters and settings.has_larger_counts and fit.best_count == settings.candidate_counts[-1]:
        message = f"The best count is the largest that was compared, {fit.best_count}. Raise `max_clusters`."
        warnings.append(create_warning("count_at_limit", message))
    if "stability" in result and (unstable := np.flatnonzero(result["stability"] < MIN_STABLE_AGREEMENT).tolist()):
        message = (
            f"Resampling does not reproduce {len(unstable):,} of the clusters, starting with cluster {unstable[0]}: "
            f"their mean Jaccard agreement is below {MIN_STABLE_AGREEMENT}."
        )
        warnings.append(create_warning("unstable_clusters", message))
    return warnings
