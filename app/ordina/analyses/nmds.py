"""The NMDS analysis: nonmetric, linear and classical multidimensional scaling."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, ModelParts, Plan
from ordina.analyses.inputs.sources import resolve_source
from ordina.analyses.metadata_fits import MetadataFitter
from ordina.analyses.nmds_cost import estimate_cost
from ordina.analyses.nmds_options import get_applicable_options, parse_initial, resolve_options
from ordina.analyses.nmds_prediction import export_model_parameters, plan_nmds_prediction
from ordina.analyses.nmds_tables import get_nmds_tables, stack_coordinates
from ordina.analyses.nmds_uncertainty import FIT_END_FRACTION, UncertaintyEstimator
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import Notice, create_warning, format_values
from ordina.core.ordination.nmds.fit import NmdsFit, fit_nmds
from ordina.core.ordination.nmds.optimizer import TerminationReason
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.progress import use_progress_range
from ordina.core.ordination.sources import SquareRootSource
from ordina.io.writers import write_npy
from ordina.plots.nmds import draw_scree_plot, draw_shepard_diagram
from ordina.plots.nmds_map import draw_nmds_map
from ordina.schemas.limits import Limits
from ordina.schemas.nmds import NmdsRequest, NmdsResult


def plan_nmds(request: NmdsRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits, queries=request.queries)
    source, options = resolved.source, resolve_options(request, resolved.source)
    initial, includes_shepard = parse_initial(request, source, options.dimensions), request.shepard
    metadata_fitter = MetadataFitter(request, resolved)
    uncertainty_estimator = UncertaintyEstimator(request, resolved, options)
    resolved_options = get_applicable_options(options) | {"shepard": includes_shepard}
    resolved_options |= uncertainty_estimator.options | metadata_fitter.options
    takes_root = options.model == "classical" and source.is_squared

    def run_nmds() -> AnalysisOutput:
        with use_progress_range(0.0, FIT_END_FRACTION if uncertainty_estimator.refit_count else 1.0):
            fit = fit_nmds(SquareRootSource(source) if takes_root else source, options, initial)
        result = _build_result(fit, options, "classical" if initial is None else "initial")
        shepard, parameters = _build_shepard(fit, source), export_model_parameters(fit)
        warnings = _create_warnings(fit, options, source.ids)
        if takes_root:
            result["square_root"] = True
        if includes_shepard:
            pair_ids = {key: [source.ids[row] for row in shepard[key].tolist()] for key in ("first", "second")}
            result["shepard"] = shepard | pair_ids
        if source.query_ids:
            result |= plan_nmds_prediction(source, parameters).run().result
            warnings += result["warnings"]
        uncertainty = uncertainty_estimator.estimate_uncertainty(fit.coordinates)
        metadata_fits = metadata_fitter.fit_configuration(fit.coordinates)
        result |= uncertainty.result | metadata_fits.result
        result |= resolved.describe_result(resolved_options, warnings + uncertainty.warnings + metadata_fits.warnings)
        drawing = {"shepard": shepard, "similarity": source.is_similarity} | metadata_fits.drawing
        fitted = resolved.fitted_source
        return AnalysisOutput(result, drawing, ModelParts(fitted, parameters) if fitted else None)

    cost = estimate_cost(resolved, options, uncertainty_estimator.refit_count)
    return Plan(metadata_fitter.add_cost(cost, options.dimensions), run_nmds)


def _build_result(fit: NmdsFit, options: NmdsOptions, first_start: str) -> dict[str, Any]:
    diagnostics, solution = fit.diagnostics, fit.solution
    best_run = solution.best_run
    starts = [
        {
            "start": "random" if run.start_index else first_start,
            "stress": diagnostics.stress + run.stress,
            "iterations": run.iteration_count,
            "stop_reason": run.termination_reason.name.lower() if run.termination_reason else "outrun",
        }
        for summary in solution.start_summaries
        for run in [replace(best_run, stress=0.0) if summary.start_index == best_run.start_index else summary]
    ]
    result = {
        "coordinates": fit.coordinates,
        "stress": diagnostics.stress,
        "stress_exact": options.pairs == "all",
        "stress_error": diagnostics.stress_error if options.pairs == "sampled" else None,
        "converged": solution.best_run.termination_reason != TerminationReason.MAX_ITERATIONS,
        "collapsed": solution.unregularized_stress is not None,
        "bare_stress": solution.unregularized_stress,
        "nonmetric_r_squared": 1 - diagnostics.stress**2,
        "linear_r_squared": diagnostics.linear_r_squared,
        "repeats": solution.repeat_count,
        "eigenvalues": fit.eigenvalues,
        "scree": [{"dimensions": count, "stress": stress} for count, stress in enumerate(fit.scree, 1)] or None,
        "explained_fractions": fit.explained_fractions,
        "point_stress": diagnostics.point_stress,
        "starts": starts,
    }
    return {name: value for name, value in result.items() if value is not None}


def _build_shepard(fit: NmdsFit, source: DissimilaritySource) -> dict[str, Any]:
    diagnostics = fit.diagnostics
    first, second = diagnostics.first_rows, diagnostics.second_rows
    return {
        "first": np.minimum(first, second),
        "second": np.maximum(first, second),
        "dissimilarities": -diagnostics.dissimilarities if source.is_similarity else diagnostics.dissimilarities,
        "distances": diagnostics.distances * fit.standardization.scale,
        "disparities": diagnostics.disparities * fit.standardization.scale,
    }


def _create_warnings(fit: NmdsFit, options: NmdsOptions, ids: Sequence[str]) -> list[Notice]:
    warnings, solution, dimension_count = [], fit.solution, options.dimensions
    if solution.outlying_rows is not None:
        outlying_ids = [ids[row] for row in solution.outlying_rows]
        consequence = (
            "The map was refitted with a linear term, so the distance to those rows is not meaningful."
            if options.collapse == "refit"
            else "The map shows only that separation."
        )
        message = f"The best fit collapses the other rows onto one point, away from {format_values(outlying_ids)}."
        message += f" {consequence}"
        warnings.append(create_warning("collapsed", f"{message} Consider mapping the groups separately.", outlying_ids))
    if solution.best_run.termination_reason == TerminationReason.MAX_ITERATIONS and options.max_iterations:
        warnings.append(
            create_warning(
                "not_converged", "Stress was still decreasing at the iteration limit. Increase `max_iterations`."
            )
        )
    if options.model == "nonmetric" and len(ids) <= 4 * dimension_count:
        message = f"With {len(ids)} rows in {dimension_count} dimensions, stress is low by chance."
        message += f" Use more than {4 * dimension_count} rows."
        warnings.append(create_warning("few_rows", message))
    if underdetermined_ids := [
        ids[row] for row in np.flatnonzero(fit.degrees <= dimension_count).tolist() if len(ids) > dimension_count + 1
    ]:
        message = (
            f"These rows have too few known pairs to determine their position: {format_values(underdetermined_ids)}."
        )
        warnings.append(create_warning("loose_rows", message, underdetermined_ids))
    if fit.eigenvalues is not None and not fit.coordinates.any(0).all():
        warnings.append(
            create_warning("empty_axes", "The dissimilarities span fewer dimensions, so the last axes are 0.")
        )
    return warnings


NMDS = Analysis(
    name="nmds",
    path="/v1/nmds",
    summary="A map of the rows (NMDS)",
    description="Places the rows so that the order of their distances follows the order of their dissimilarities, "
    "and says by Kruskal's stress how well that worked. It takes observations, rankings or dissimilarities.",
    request=NmdsRequest,
    result=NmdsResult,
    example={
        "observations": {
            "ids": ["bog", "fen", "marsh", "bank", "ditch", "lawn", "verge", "heath", "dune"],
            "rows": [
                [14, 6, 1, 0, 0],
                [9, 11, 2, 0, 1],
                [6, 13, 5, 1, 0],
                [2, 7, 9, 3, 1],
                [5, 8, 8, 0, 3],
                [0, 1, 14, 6, 0],
                [0, 3, 8, 9, 4],
                [4, 0, 1, 6, 12],
                [0, 0, 2, 11, 9],
            ],
        },
        "metric": "bray_curtis",
    },
    plan=plan_nmds,
    writers={"npy": lambda output: write_npy(stack_coordinates(output))},
    function_name="fit_nmds",
    get_tables=get_nmds_tables,
    plan_prediction=plan_nmds_prediction,
    plots={"map": draw_nmds_map, "shepard": draw_shepard_diagram, "scree": draw_scree_plot},
)
