"""The entry point: from a source to a standardized configuration with its diagnostics."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError
from ordina.core.ordination.classical import fit_classical_scaling
from ordina.core.ordination.nmds.diagnostics import FitDiagnostics, compute_fit_diagnostics
from ordina.core.ordination.nmds.diagonals import CirculantLayout, create_complete_layout
from ordina.core.ordination.nmds.embedding import EmbeddingModel, select_landmarks
from ordina.core.ordination.nmds.optimizer import TerminationReason
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.runs import Run
from ordina.core.ordination.nmds.solver import Solution, Solver
from ordina.core.ordination.nmds.standardization import Standardization, fit_standardization
from ordina.core.ordination.nmds.tuning import EMBEDDING, SAMPLING
from ordina.core.ordination.progress import use_progress_range
from ordina.core.ordination.sources import RowSubsetSource
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor

SEARCH_START_FRACTION, SEARCH_END_FRACTION = 0.1, 0.95  # Of the reported progress.
REFERENCE_END_FRACTION, EMBEDDING_END_FRACTION = 0.3, 0.95  # The same, with sampled pairs.
MIN_SCALE = float(np.finfo(float).tiny)  # Smaller values lose digits to underflow.


@dataclass
class NmdsFit:
    """Row indices refer to the source. Lengths other than `coordinates` are in the units of `model`."""

    coordinates: Float64Matrix  # (row_count, dimension_count), standardized.
    standardization: Standardization
    model: EmbeddingModel
    diagnostics: FitDiagnostics
    degrees: Int64Vector  # Each row's number of known pairs.
    solution: Solution
    scree: list[float] = field(default_factory=list)
    eigenvalues: Float64Vector | None = None
    explained_fractions: Float64Vector | None = None


def get_reference_row_count(row_count: int, options: NmdsOptions) -> int:
    """Return the number of rows whose pairs are all fitted."""
    if options.pairs == "all":
        return row_count
    is_slow = options.monotonicity == "strong" or options.model == "classical"
    return min(SAMPLING.slow_reference_row_count if is_slow else SAMPLING.reference_row_count, row_count * 3 // 4)


def get_landmark_count(source: DissimilaritySource, options: NmdsOptions) -> int:
    """If pairs can be unknown, a row's few known pairs may involve any reference row."""
    reference_count = get_reference_row_count(source.row_count, options)
    is_limited = source.is_complete and options.model != "classical"
    affordable_count = max(EMBEDDING.landmark_pair_budget // source.row_count, EMBEDDING.min_landmark_count)
    return min(reference_count, affordable_count, EMBEDDING.max_landmark_count) if is_limited else reference_count


def get_evaluation_diagonal_count(row_count: int) -> int:
    return min(max(SAMPLING.evaluation_pair_count // row_count, SAMPLING.min_evaluation_diagonal_count), row_count // 8)


def fit_nmds(source: DissimilaritySource, options: NmdsOptions, initial: Float64Matrix | None = None) -> NmdsFit:
    """`initial` has shape (row_count, dimension_count). With `max_iterations` 0, it is only scored."""
    get_progress_monitor().report_progress("distances", 0.0)
    rng = np.random.default_rng(options.seed)
    if options.pairs == "all":
        layout = create_complete_layout(source.row_count, rng)
    else:
        offsets = np.arange(get_evaluation_diagonal_count(source.row_count)) + 1
        layout = CirculantLayout(rng.permutation(source.row_count), offsets)
    if initial is not None and not options.max_iterations:
        return _score_initial(source, layout, options, initial)
    if options.pairs == "sampled":
        return _fit_sampled(source, layout, options, initial)
    if options.model == "classical":
        return _fit_classical(source, layout, options)
    return _fit_all_pairs(source, layout, options, initial)


def _fit_all_pairs(
    source: DissimilaritySource, layout: CirculantLayout, options: NmdsOptions, initial: Float64Matrix | None
) -> NmdsFit:
    pairs, monitor, main_count = RankedPairs(source, layout, options), get_progress_monitor(), options.dimensions
    solver, start = Solver(source, pairs), None if initial is None else initial.T.take(layout.source_rows, axis=1)
    counts = [*(count for count in _get_scree_range(options) if count != main_count), main_count]

    def report_stage(index: int, stage: str, stage_fraction: float, stress: float | None) -> None:
        search_fraction = (index + stage_fraction) / len(counts)
        fraction = SEARCH_START_FRACTION + (SEARCH_END_FRACTION - SEARCH_START_FRACTION) * search_fraction
        is_main = counts[index] == main_count
        monitor.report_progress(stage if is_main else "scree", fraction, stress if is_main else None)

    stresses = {}
    for index, count in enumerate(counts):
        report_stage(index, "search", 0.0, None)
        solution = solver.find_optimum(count, start if count == main_count else None, partial(report_stage, index))
        stresses[count] = solution.best_run.stress
    solution = solver.regularize_if_degenerate(
        solution, start, lambda *_: monitor.report_progress("refit", SEARCH_END_FRACTION)
    )
    fit = _describe_solution(source, pairs, solution)
    return replace(fit, scree=[stresses[count] for count in _get_scree_range(options)])


def _fit_classical(source: DissimilaritySource, layout: CirculantLayout, options: NmdsOptions) -> NmdsFit:
    dimension_count, pairs = options.dimensions, RankedPairs(source, layout, options)
    scaling = fit_classical_scaling(source, max(dimension_count, options.scree_dimensions or 0))
    all_axes, unit = np.ascontiguousarray(scaling.projection.landmark_coordinates.T), scaling.length_unit
    with np.errstate(over="ignore"):
        eigenvalues = scaling.projection.eigenvalues[:dimension_count] * unit * unit
    if not MIN_SCALE < eigenvalues[0] < np.inf:
        raise InputError(
            f"The maximum dissimilarity is {unit:.3g}; it must be between about 1e-150 and 1e150 for the classical "
            "model's eigenvalues to be representable. Rescale the input.",
            field="model",
        )
    shuffled = all_axes.take(layout.source_rows, axis=1)
    scree = [pairs.exact_stress.evaluate_configuration(shuffled[:count]).stress for count in _get_scree_range(options)]
    run = Run(0, shuffled[:dimension_count], termination_reason=TerminationReason.CONVERGED)
    fit = _describe_solution(source, pairs, Solution(run, []), unit)
    rows, coordinates = np.arange(source.row_count), all_axes[:dimension_count]
    model = EmbeddingModel(rows, coordinates, fit.model.knots, fit.model.stress, scaling.projection, unit)
    fractions = scaling.explained_fractions[:dimension_count]
    return replace(fit, model=model, scree=scree, eigenvalues=eigenvalues, explained_fractions=fractions)


def _score_initial(
    source: DissimilaritySource, layout: CirculantLayout, options: NmdsOptions, initial: Float64Matrix
) -> NmdsFit:
    scale, dimension_count = float(abs(initial).max()), initial.shape[1]
    coordinates = initial.T.take(layout.source_rows, axis=1) / scale
    run = Run(0, coordinates, 0.0, termination_reason=TerminationReason.MAX_ITERATIONS)
    fit = _describe_solution(source, RankedPairs(source, layout, options), Solution(run, [run]), 1.0)
    identity = Standardization(np.zeros((dimension_count, 1)), np.eye(dimension_count), scale)
    return replace(fit, coordinates=initial, standardization=identity)


def _fit_sampled(
    source: DissimilaritySource, layout: CirculantLayout, options: NmdsOptions, initial: Float64Matrix | None
) -> NmdsFit:
    """Fit all pairs of the reference rows, embed every row in the result, and evaluate it on the pairs of `layout`."""
    monitor, rows = get_progress_monitor(), layout.source_rows[: get_reference_row_count(source.row_count, options)]
    # The sampling error exceeds the gain of the last iterations.
    reference_options = replace(options, pairs="all", tolerance=options.tolerance * SAMPLING.tolerance_factor)
    with use_progress_range(0.0, REFERENCE_END_FRACTION):
        reference = fit_nmds(
            RowSubsetSource(source, rows), reference_options, None if initial is None else initial[rows]
        )
    model, landmark_count = reference.model, get_landmark_count(source, options)
    landmark_rows, landmarks = rows[model.landmark_rows[:landmark_count]], model.coordinates[:, :landmark_count].copy()
    model = replace(model, landmark_rows=landmark_rows, coordinates=landmarks)

    def report_embedding(fraction: float) -> None:
        total = REFERENCE_END_FRACTION + (EMBEDDING_END_FRACTION - REFERENCE_END_FRACTION) * fraction
        monitor.report_progress("finish", total, model.stress)

    def embed_all_rows() -> NamedArrays:
        return model.embed_rows(source, range(source.row_count), report_embedding)._asdict()

    embedding = monitor.load_or_compute_checkpoint("embedding", embed_all_rows)
    coordinates, residual_squares = embedding["coordinates"], embedding["residual_squares"]
    pairs = RankedPairs(source, layout, options, is_evaluation_sample=True)
    diagnostics = compute_fit_diagnostics(pairs, coordinates.take(layout.source_rows, axis=1))
    scale = reference.standardization.scale if model.projection else _compute_scale(source, pairs, diagnostics)
    standardization, solution = fit_standardization(coordinates, scale), reference.solution
    if residual_squares.any():
        diagnostics = replace(diagnostics, point_stress=residual_squares / residual_squares.sum())
    if solution.outlying_rows is not None:
        solution = replace(solution, outlying_rows=rows[solution.outlying_rows])
    elif options.dimensions <= len(reference.scree):
        reference.scree[options.dimensions - 1] = diagnostics.stress
    return replace(
        reference,
        coordinates=standardization.transform_coordinates(coordinates),
        standardization=standardization,
        model=model,
        diagnostics=diagnostics,
        degrees=embedding["known_counts"],
        solution=solution,
        # Eigenvalues are sums of squares over the rows.
        eigenvalues=None if reference.eigenvalues is None else reference.eigenvalues * (source.row_count / len(rows)),
    )


def _describe_solution(
    source: DissimilaritySource, pairs: RankedPairs, solution: Solution, scale: float | None = None
) -> NmdsFit:
    """By default, `scale` equates the sums of squares of the distances and the dissimilarities."""
    rows, coordinates = pairs.layout.source_rows, solution.best_run.coordinates
    diagnostics, inverse_order = compute_fit_diagnostics(pairs, coordinates), np.argsort(rows)
    standardization = fit_standardization(coordinates, scale or _compute_scale(source, pairs, diagnostics))
    landmarks = select_landmarks(coordinates, get_landmark_count(source, pairs.options))
    model = EmbeddingModel(rows[landmarks], coordinates.take(landmarks, axis=1), diagnostics.knots, diagnostics.stress)
    standardized = standardization.transform_coordinates(coordinates.take(inverse_order, axis=1))
    return NmdsFit(standardized, standardization, model, diagnostics, pairs.degrees[inverse_order], solution)


def _compute_scale(source: DissimilaritySource, pairs: RankedPairs, diagnostics: FitDiagnostics) -> float:
    root_mean_square = 1.0 if source.is_similarity else pairs.root_mean_square
    if root_mean_square < MIN_SCALE:
        raise InputError(
            f"The root mean square of the dissimilarities is {root_mean_square:.3g}; it must be at least "
            f"{MIN_SCALE:.3g} for the coordinates to be representable. Rescale the input."
        )
    return root_mean_square / diagnostics.root_mean_square_distance


def _get_scree_range(options: NmdsOptions) -> range:
    return range(1, (options.scree_dimensions or 0) + 1)
