"""Refinement of the search's best minima on exact stress."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ordina.core.ordination.nmds.binned import evaluate_binned_stress
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.duplicates import DuplicateRows
from ordina.core.ordination.nmds.local_search import LocalOptimizer
from ordina.core.ordination.nmds.optimizer import Objective, TerminationReason, minimize_stress
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.runs import Run, get_stress, perturb_run, select_distinct_runs
from ordina.core.ordination.nmds.tuning import BINNING, OPTIMIZER, REFINEMENT, SEARCH, SearchEffort
from ordina.core.ordination.nmds.workspace import create_workspace


@dataclass(frozen=True)
class Refiner:
    pairs: RankedPairs
    binned_pairs: BinnedPairs  # With the linear term of a regularized fit.
    duplicates: DuplicateRows
    has_new_pairs: bool  # The search used only some of the pairs.

    def refine_candidates(self, candidates: list[Run], effort: SearchEffort) -> Run:
        """Return the best result, with its exact stress. `candidates` are sorted by binned stress."""
        options = self.pairs.options
        if options.model == "nonmetric" and self.binned_pairs.metric_weight:  # Exact stress has no linear term.
            run = self._complete_binned_search(candidates[0])
            return replace(run, stress=self.pairs.exact_stress.evaluate_configuration(run.coordinates).stress)
        refined_runs = []
        for run in self._select_candidates(candidates, effort):
            refined_runs.append(self._minimize_exact_stress(self._complete_binned_search(run)))
            if refined_runs[-1].termination_reason == TerminationReason.PERFECT_FIT:
                break
        best_run = min(refined_runs, key=get_stress)
        has_converged = best_run.termination_reason == TerminationReason.CONVERGED
        if options.monotonicity == "strong" and options.random_starts and has_converged:
            rng = np.random.default_rng(options.seed)
            perturbation_count = REFINEMENT.strong_perturbation_pair_budget // self.pairs.known_count
            for scale in REFINEMENT.strong_perturbation_scales[:perturbation_count]:
                run = perturb_run(replace(best_run, iteration_count=candidates[0].iteration_count), scale, rng)
                best_run = min(best_run, self._minimize_exact_stress(run), key=get_stress)
        return best_run

    def _select_candidates(self, runs: list[Run], effort: SearchEffort) -> list[Run]:
        """With fewer rows, exact stress more often ranks close minima differently from binned stress."""
        row_count, is_weak = self.binned_pairs.row_count, self.pairs.options.monotonicity == "weak"
        max_count = effort.refinement_count if row_count < REFINEMENT.strict_row_count else 1
        margin = (effort.refinement_margin if is_weak else REFINEMENT.strong_margin) / row_count
        # Other basins come first; otherwise variants of the best configuration could fill the selection.
        basins = select_distinct_runs(runs, max(max_count // 2, 1), margin, REFINEMENT.basin_residual / row_count)
        variants = select_distinct_runs(runs, max_count, margin, REFINEMENT.variant_residual / row_count)
        return list({id(run): run for run in basins + variants}.values())[:max_count]

    def _complete_binned_search(self, run: Run) -> Run:
        """Adapt `run` to the pairs and the duplicate rows that the search ignored."""
        pairs, dimension_count = self.binned_pairs, len(run.coordinates)
        tolerance = max(self.pairs.options.tolerance, BINNING.min_tolerance)
        if self.has_new_pairs:
            diagonal_count = int(REFINEMENT.relocation_pair_count / pairs.row_count / pairs.known_fraction)
            sample = pairs.take_diagonals(max(len(pairs.offsets) // 4, diagonal_count))
            optimizer = LocalOptimizer(sample, dimension_count, self.pairs.options)
            disparities = optimizer.fit_disparities(run.coordinates, sample)
            run = optimizer.optimize_run(run, tolerance * SEARCH.screening_tolerance_factor, disparities=disparities)
        if self.has_new_pairs or self.duplicates.has_duplicates:
            objective = partial(evaluate_binned_stress, pairs, create_workspace(pairs, dimension_count))
            run = self._minimize_constrained(objective, run, tolerance, BINNING.stress_floor)
        return run

    def _minimize_exact_stress(self, run: Run) -> Run:
        strictness = min(1, (self.binned_pairs.row_count / REFINEMENT.strict_row_count) ** 2)
        tolerance = max(self.pairs.options.tolerance * strictness, OPTIMIZER.min_tolerance)
        return self._minimize_constrained(self.pairs.exact_stress, run, tolerance, OPTIMIZER.perfect_stress)

    def _minimize_constrained(self, objective: Objective, run: Run, tolerance: float, stress_floor: float) -> Run:
        coordinates = self.duplicates.copy_representative_coordinates(run.coordinates)
        criteria = run.get_stopping_criteria(self.pairs.options, tolerance, stress_floor)
        return run.apply_result(minimize_stress(self.duplicates.constrain_objective(objective), coordinates, criteria))
