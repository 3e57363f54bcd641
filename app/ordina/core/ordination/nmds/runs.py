"""Optimization runs, and their selection and storage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.ordination.nmds.optimizer import OptimizationResult, StoppingCriteria, TerminationReason
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.tuning import BINNING, SEARCH
from ordina.core.ordination.procrustes import compute_procrustes_residuals, normalize_configuration
from ordina.core.runtime.progress import NamedArrays


@dataclass(slots=True)
class Run:
    """The current state of the optimization of one start."""

    start_index: int  # 0 is the classical or user-supplied start.
    coordinates: Float64Matrix
    stress: float = np.inf
    iteration_count: int = 0
    termination_reason: TerminationReason = TerminationReason.RUNNING

    def get_stopping_criteria(self, options: NmdsOptions, tolerance: float, stress_floor: float) -> StoppingCriteria:
        remaining_iterations = options.max_iterations - self.iteration_count
        return StoppingCriteria(tolerance, stress_floor, remaining_iterations, options.solver == "steepest_descent")

    def apply_result(self, result: OptimizationResult) -> Run:
        iteration_count = self.iteration_count + result.iteration_count
        return Run(self.start_index, result.coordinates, result.stress, iteration_count, result.termination_reason)


def get_stress(run: Run) -> float:
    return run.stress


def select_distinct_runs(runs: list[Run], max_count: int, relative_margin: float, min_residual: float) -> list[Run]:
    """Select the best runs within `relative_margin` of the lowest stress, best first.

    The Procrustes residual between any two selected configurations exceeds `min_residual`.
    """
    max_stress = min(run.stress for run in runs) * (1 + relative_margin) + BINNING.stress_floor
    runs = sorted((run for run in runs if run.stress <= max_stress), key=get_stress)
    if max_count == 1 or len(runs) == 1:
        return runs[:1]
    configurations, remaining = (
        normalize_configuration(np.array([run.coordinates for run in runs])),
        np.arange(len(runs)),
    )
    selected_runs: list[Run] = []
    while len(remaining) and len(selected_runs) < max_count:
        selected_runs.append(runs[remaining[0]])
        residuals = compute_procrustes_residuals(configurations[remaining[1:]], configurations[remaining[0]])
        remaining = remaining[1:][residuals > min_residual]
    return selected_runs


def count_repeats(best_run: Run, runs: list[Run]) -> int:
    """Count the starts other than that of `best_run` for which a run matches its configuration, on the first rows."""
    runs, rows = [run for run in runs if run.start_index != best_run.start_index], slice(SEARCH.summary_row_count)
    if not runs:
        return 0
    configurations = normalize_configuration(np.array([run.coordinates[:, rows] for run in (best_run, *runs)]))
    is_match = compute_procrustes_residuals(configurations[1:], configurations[0]) < SEARCH.repeat_residual
    return len({run.start_index for run in compress(runs, is_match)})


def perturb_run(run: Run, scale: float, rng: np.random.Generator) -> Run:
    """Add Gaussian noise with `scale` times the configuration's norm. Unlike annealing, this finds narrow basins."""
    noise = rng.standard_normal(run.coordinates.shape) * (scale / run.coordinates.size**0.5)
    coordinates = (normalize_configuration(run.coordinates) + noise) / (1 + scale**2) ** 0.5
    return Run(run.start_index, coordinates, np.inf, run.iteration_count)


def pack_runs(runs: Sequence[Run]) -> NamedArrays:
    """Convert runs to the arrays of a checkpoint."""
    scalars = [(run.start_index, run.stress, run.iteration_count, run.termination_reason) for run in runs]
    return {"coordinates": np.array([run.coordinates for run in runs]), "scalars": np.array(scalars)}


def unpack_runs(arrays: NamedArrays) -> list[Run]:
    entries = zip(arrays["coordinates"], arrays["scalars"].tolist(), strict=True)
    return [
        Run(int(start_index), coordinates, stress, int(iteration_count), TerminationReason(reason))
        for coordinates, (start_index, stress, iteration_count, reason) in entries
    ]
