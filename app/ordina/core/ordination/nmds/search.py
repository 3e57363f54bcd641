"""The global search for the lowest minimum of binned stress: multistart, followed by iterated local search.

Every random start is annealed, and the best few get a local search. If those agree, the search ends. Otherwise it
continues with generations of perturbed copies of the best configuration, until stress stops falling.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.ordination.nmds.annealing import anneal_runs
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.disparities import FixedDisparities
from ordina.core.ordination.nmds.local_search import LocalOptimizer
from ordina.core.ordination.nmds.optimizer import TerminationReason
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.runs import (
    Run,
    count_repeats,
    get_stress,
    pack_runs,
    perturb_run,
    select_distinct_runs,
    unpack_runs,
)
from ordina.core.ordination.nmds.tuning import ANNEALING, BINNING, DEGENERACY, SEARCH, SearchEffort
from ordina.core.ordination.procrustes import normalize_configuration
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

STARTS_PER_CHECKPOINT, STARTS_PER_TASK = 60, 5
RESTART_SCALE = 100  # A perturbation this large leaves nothing of its parent.

ProgressCallback = Callable[[float, float | None], None]


class SearchResult(NamedTuple):
    candidate_runs: list[Run]  # Best first.
    start_summaries: list[Run]  # The first rows only; `stress` is the excess over the best run at the same stage.


def has_few_rows(row_count: int, dimension_count: int) -> bool:
    return row_count <= SEARCH.small_rows_per_dimension * max(dimension_count, 2)


def get_search_effort(row_count: int, dimension_count: int) -> SearchEffort:
    if has_few_rows(row_count, dimension_count):
        return SEARCH.small_effort
    return SEARCH.medium_effort if row_count <= SEARCH.max_medium_row_count else SEARCH.large_effort


class GlobalSearch:
    def __init__(self, pairs: BinnedPairs, dimension_count: int, options: NmdsOptions, effort: SearchEffort) -> None:
        self.dimension_count, self.options, self.effort = dimension_count, options, effort
        self.tolerance = max(options.tolerance, BINNING.min_tolerance)
        coarse_count = SEARCH.coarse_diagonals_per_dimension * dimension_count
        self.coarse_pairs = pairs.take_diagonals(int(coarse_count / pairs.known_fraction))
        self.pairs = pairs.take_diagonals(
            int(max(SEARCH.max_pair_count / pairs.row_count, coarse_count) / pairs.known_fraction)
        )
        self.thread_optimizers: dict[int, LocalOptimizer] = {}
        self.has_reached_generation_limit = False

    def find_minima(
        self, initial: Float64Matrix, is_user_initial: bool, checkpoint_name: str, report_progress: ProgressCallback
    ) -> SearchResult:
        """`checkpoint_name` distinguishes the searches of one fit."""
        initial_run, start_count, monitor = Run(0, initial), self.options.random_starts, get_progress_monitor()
        if not start_count:
            run = self._get_optimizer().optimize_run(initial_run, self.tolerance)
            return SearchResult([run], [_summarize_run(run, run.stress)])
        coarse_optimizer = LocalOptimizer(self.coarse_pairs, self.dimension_count, self.options)
        coarse_run = coarse_optimizer.optimize_run(initial_run, SEARCH.coarse_tolerance, relocates=False)
        disparities = coarse_optimizer.fit_disparities(coarse_run.coordinates, self.pairs)

        all_runs: list[Run] = []
        best_runs: list[Run] = []
        for batch in split_range(start_count, STARTS_PER_CHECKPOINT):
            run_batch = partial(self._run_random_starts, disparities, batch)
            runs = unpack_runs(monitor.load_or_compute_checkpoint(f"{checkpoint_name}-starts{batch.start}", run_batch))
            all_runs += [_summarize_run(run, 0.0) for run in runs]
            best_runs = sorted(best_runs + runs, key=get_stress)[: SEARCH.retained_run_count]
            report_progress(0.6 * batch.stop / start_count, best_runs[0].stress)

        def improve_runs() -> NamedArrays:
            runs = self._improve_runs(
                initial_run if is_user_initial else coarse_run, best_runs, disparities, report_progress
            )
            return pack_runs(self._confirm_best_run(runs, best_runs, disparities))

        candidates = unpack_runs(monitor.load_or_compute_checkpoint(f"{checkpoint_name}-minima", improve_runs))
        summaries = {run.start_index: _summarize_run(run, best_runs[0].stress) for run in [initial_run, *all_runs]}
        summaries |= {run.start_index: _summarize_run(run, candidates[0].stress) for run in reversed(candidates)}
        return SearchResult(candidates, list(summaries.values()))

    def _run_random_starts(self, disparities: FixedDisparities, batch: slice) -> NamedArrays:
        rng = np.random.default_rng([self.options.seed, batch.start, 1])
        shape = batch.stop - batch.start, self.dimension_count + 1, self.pairs.row_count
        noises = rng.standard_normal(shape, dtype=np.float32) / np.float32(shape[1] * shape[2]) ** 0.5
        # Fixed disparities favor their own minimum, so if all starts get a local search, some are not annealed.
        variants = [(schedule, self.effort.annealing_length) for schedule in SEARCH.schedules]
        variants += [] if self.effort.elite_count else [(SEARCH.schedules[0], 0.0)]

        def run_task(task: slice) -> list[Run]:
            runs = [Run(batch.start + index + 1, noises[index]) for index in range(task.start, task.stop)]
            schedule, length = variants[task.start // STARTS_PER_TASK % len(variants)]
            runs = anneal_runs(runs, disparities, schedule, length, self.options.max_iterations)
            return runs if self.effort.elite_count else list(map(self._run_local_search, runs))

        tasks = split_range(len(noises), STARTS_PER_TASK)
        return pack_runs([run for runs in parallel_map(run_task, tasks) for run in runs])

    def _improve_runs(
        self, initial_run: Run, random_runs: list[Run], disparities: FixedDisparities, report_progress: ProgressCallback
    ) -> list[Run]:
        """`random_runs` are sorted by stress. Returns every run that was optimized, best first."""
        effort, stalled_count = self.effort, 0
        rng = np.random.default_rng([self.options.seed, initial_run.start_index, 2])
        runs, elite_runs, pending_runs = random_runs, [], []
        if effort.elite_count:
            runs, margin = [], effort.elite_margin
            elite_runs = select_distinct_runs(random_runs, effort.elite_count, margin, SEARCH.min_basin_residual)
            pending_runs = [run for run in random_runs if all(run is not elite_run for elite_run in elite_runs)]
        runs = self._run_generation(0, random_runs[0], [initial_run, *elite_runs], disparities, rng) + runs
        for generation in range(1, SEARCH.max_generation_count + 1):
            best = min(runs, key=get_stress)
            report_progress(0.7 + 0.3 * generation / SEARCH.max_generation_count, best.stress)
            if best.termination_reason != TerminationReason.CONVERGED or _is_search_finished(
                runs, stalled_count, effort
            ):
                break
            disparities = self._get_optimizer().fit_disparities(best.coordinates, self.pairs)
            new_runs = [_add_auxiliary_axis(best, rng) for _ in range(effort.reheating_count)]
            new_runs += pending_runs[generation - 1 : generation]
            offspring = self._run_generation(generation, best, new_runs, disparities, rng)
            has_improved = min(map(get_stress, offspring)) < best.stress - SEARCH.equality_tolerance
            stalled_count = 0 if has_improved else stalled_count + 1
            runs += offspring
        else:
            self.has_reached_generation_limit = True
        return sorted(runs, key=get_stress)

    def _confirm_best_run(self, runs: list[Run], random_runs: list[Run], disparities: FixedDisparities) -> list[Run]:
        """Search again from other starts, with equal effort, until one of them repeats the best configuration.

        Only the best start is perturbed, so without this a reproducible result could have no repeat.
        """
        is_tiny = self.pairs.row_count <= SEARCH.max_tiny_row_count
        max_count = SEARCH.max_tiny_confirmation_count if is_tiny else SEARCH.max_confirmation_count
        for _ in range(max_count if self.effort.max_stalled_generations else 0):
            random_runs = [run for run in random_runs if run.start_index != runs[0].start_index]
            # The best run of each start, and the annealed state of the starts that have none.
            latest_runs = {run.start_index: run for run in [*random_runs, *reversed(runs)]}
            # No repeat can be expected if stress was still falling, or is too low to determine the configuration.
            # A tiny input often reaches the generation limit at its optimum, so the limit is no evidence there.
            is_unstable = (self.has_reached_generation_limit and not is_tiny) or runs[
                0
            ].stress < DEGENERACY.near_zero_stress
            if is_unstable or len(random_runs) < 2 or count_repeats(runs[0], list(latest_runs.values())):
                break
            first_run, *random_runs = random_runs
            runs = sorted(
                runs + self._improve_runs(first_run, random_runs, disparities, lambda *_: None), key=get_stress
            )
        return runs

    def _run_generation(
        self, generation: int, parent: Run, runs: list[Run], disparities: FixedDisparities, rng: np.random.Generator
    ) -> list[Run]:
        """Optimize `runs`, perturbations of `parent`, and restarts. After generation 0, `parent` is the best run."""
        effort, scales, schedule = self.effort, SEARCH.perturbation_scales, SEARCH.schedules[(generation + 1) % 2]
        scale_indices = range(generation * effort.perturbation_count, (generation + 1) * effort.perturbation_count)
        runs = [perturb_run(parent, scales[index % len(scales)], rng) for index in scale_indices] + runs
        restarts = [perturb_run(parent, RESTART_SCALE, rng) for _ in range(effort.restart_count)]

        def optimize_run(run: Run) -> Run:
            if len(run.coordinates) > self.dimension_count:
                (run,) = anneal_runs([run], disparities, schedule, effort.annealing_length, self.options.max_iterations)
            if effort.screening_margin is None or any(run is restart for restart in restarts):
                return self._run_local_search(run)
            tolerance = self.tolerance * SEARCH.screening_tolerance_factor
            return self._get_optimizer().optimize_run(run, tolerance, disparities=disparities)

        results = parallel_map(optimize_run, restarts + runs)
        if effort.screening_margin is None:
            return results
        if generation:
            best_stress, margin = parent.stress, effort.screening_margin
        else:
            best_stress, margin = np.inf, SEARCH.first_screening_margin * bool(effort.screening_margin)
        return results[: len(restarts)] + self._finish_screened_runs(results[len(restarts) :], best_stress, margin)

    def _finish_screened_runs(self, runs: list[Run], best_stress: float, margin: float) -> list[Run]:
        """Optimize with free disparities one run from each new minimum within `margin` of the lowest stress."""
        runs, finalists, other_runs, seen_stresses = sorted(runs, key=get_stress), [], [], [best_stress]
        for run in runs:
            is_new_minimum = all(abs(run.stress - stress) > SEARCH.equality_tolerance / 2 for stress in seen_stresses)
            if is_new_minimum and run.stress <= min(best_stress, runs[0].stress) * (1 + margin):
                finalists.append(run)
                seen_stresses.append(run.stress)
            else:
                other_runs.append(run)
        results = parallel_map(self._run_local_search, finalists)
        # The other runs are credited with the same gain from refitted disparities, so that stresses stay comparable.
        gain = finalists[0].stress - results[0].stress if finalists and finalists[0] is runs[0] else 0.0
        min_stress = min([best_stress, *map(get_stress, results)])
        return results + [replace(run, stress=max(run.stress - gain, min_stress)) for run in other_runs]

    def _run_local_search(self, run: Run) -> Run:
        return self._get_optimizer().optimize_run(run, self.tolerance)

    def _get_optimizer(self) -> LocalOptimizer:
        if (thread := threading.get_ident()) not in self.thread_optimizers:
            self.thread_optimizers[thread] = LocalOptimizer(self.pairs, self.dimension_count, self.options)
        return self.thread_optimizers[thread]


def _is_search_finished(runs: list[Run], stalled_count: int, effort: SearchEffort) -> bool:
    """Whether the runs near the lowest stress agree on it: all of them, or most after a generation without gain."""
    lowest = min(map(get_stress, runs))
    near_count = sum(run.stress < lowest * (1 + SEARCH.near_optimal_relative_tolerance) for run in runs)
    optimal_count = sum(run.stress <= lowest + SEARCH.equality_tolerance for run in runs)
    required_count = near_count * (SEARCH.consensus_fraction if stalled_count else 1)
    return stalled_count >= effort.max_stalled_generations or optimal_count >= max(required_count, 2)


def _add_auxiliary_axis(run: Run, rng: np.random.Generator) -> Run:
    row_count = run.coordinates.shape[1]
    auxiliary_axis = rng.normal(scale=ANNEALING.reheating_noise / row_count**0.5, size=row_count)
    return replace(run, coordinates=np.vstack([normalize_configuration(run.coordinates), auxiliary_axis]))


def _summarize_run(run: Run, best_stress: float) -> Run:
    coordinates = run.coordinates[:, : SEARCH.summary_row_count].copy()
    return Run(run.start_index, coordinates, run.stress - best_stress, run.iteration_count, run.termination_reason)
