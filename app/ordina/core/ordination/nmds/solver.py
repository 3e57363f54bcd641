"""The best configuration for one number of dimensions: a search on binned stress, refined on exact stress."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.degeneracy import DegeneracyDiagnostics
from ordina.core.ordination.nmds.duplicates import DuplicateRows
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.refinement import Refiner
from ordina.core.ordination.nmds.runs import Run, count_repeats, pack_runs, unpack_runs
from ordina.core.ordination.nmds.search import GlobalSearch, get_search_effort
from ordina.core.ordination.nmds.starts import compute_classical_start
from ordina.core.ordination.nmds.tuning import DEGENERACY, INITIALIZATION, SearchEffort
from ordina.core.ordination.procrustes import normalize_configuration
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor

SEARCH_END_FRACTION = 0.7  # Of the reported progress.

StageCallback = Callable[[str, float, float | None], None]  # Takes the stage, its fraction done and the best stress.


@dataclass
class Solution:
    best_run: Run
    start_summaries: list[Run]  # See `SearchResult`.
    repeat_count: int = 0  # The other starts with any run that matches `best_run`.
    # Set if the optimum is degenerate.
    unregularized_stress: float | None = None
    outlying_rows: Int64Vector | None = None  # In the source.


class Solver:
    """`effort` replaces the search effort that suits the row count."""

    def __init__(self, source: DissimilaritySource, pairs: RankedPairs, effort: SearchEffort | None = None) -> None:
        self.source, self.pairs, self.options, self.effort = source, pairs, pairs.options, effort
        self.duplicates = DuplicateRows(source.find_duplicate_rows(), pairs.layout.source_rows)

    def find_optimum(self, dimension_count: int, initial: Float64Matrix | None, report: StageCallback) -> Solution:
        return self._solve_pairs(self.pairs.binned, dimension_count, initial, f"{dimension_count}d", report)

    def regularize_if_degenerate(
        self, optimum: Solution, initial: Float64Matrix | None, report: StageCallback
    ) -> Solution:
        """Refit a degenerate `optimum` with a linear term of increasing weight, until its points are well spread."""
        best_run, dimension_count = optimum.best_run, len(optimum.best_run.coordinates)
        diagnostics = DegeneracyDiagnostics(self.pairs, self.duplicates, best_run.coordinates)
        if self.options.model != "nonmetric" or not diagnostics.is_degenerate(best_run.stress):
            return optimum
        solution = optimum
        for attempt, weight in enumerate(DEGENERACY.metric_weights if self.options.collapse == "refit" else ()):
            pairs = self.pairs.binned._replace(metric_weight=weight)
            solution = self._solve_pairs(pairs, dimension_count, initial, f"{dimension_count}d-refit{attempt}", report)
            if DegeneracyDiagnostics(self.pairs, self.duplicates, solution.best_run.coordinates).is_well_spread:
                break
        outlying_rows = self.pairs.layout.source_rows[diagnostics.find_outlying_rows()]
        return replace(solution, unregularized_stress=best_run.stress, outlying_rows=outlying_rows)

    def _solve_pairs(
        self, pairs: BinnedPairs, dimension_count: int, initial: Float64Matrix | None, name: str, report: StageCallback
    ) -> Solution:
        """`name` distinguishes the checkpoints of this search from the fit's others."""
        if initial is None:
            start = compute_classical_start(self.source, self.pairs.layout.source_rows, pairs, dimension_count)
            noise_scale = INITIALIZATION.classical_noise
        else:
            start, noise_scale = initial, INITIALIZATION.user_initial_noise
        noise = np.random.default_rng(self.options.seed).standard_normal(start.shape)
        start = normalize_configuration(start / (abs(start).max() or 1) + noise * noise_scale)
        effort = self.effort or get_search_effort(pairs.row_count, dimension_count)
        search = GlobalSearch(pairs, dimension_count, self.options, effort)
        candidates, start_summaries = search.find_minima(
            start, initial is not None, name, lambda done, stress: report("search", SEARCH_END_FRACTION * done, stress)
        )
        if not effort.refinement_count:
            return Solution(candidates[0], start_summaries)
        report("finish", SEARCH_END_FRACTION, candidates[0].stress)

        def refine_candidates() -> NamedArrays:
            refiner = Refiner(self.pairs, pairs, self.duplicates, len(search.pairs.offsets) < len(pairs.offsets))
            return pack_runs([refiner.refine_candidates(candidates, effort)])

        arrays = get_progress_monitor().load_or_compute_checkpoint(f"{name}-refined", refine_candidates)
        (best_run,) = unpack_runs(arrays)
        return Solution(best_run, start_summaries, count_repeats(best_run, candidates + start_summaries))
