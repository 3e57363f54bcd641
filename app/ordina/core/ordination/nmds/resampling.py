"""Refits to resampled tables: bootstrap confidence regions, and a permutation test of stress."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError
from ordina.core.ordination.classical import fit_classical_scaling
from ordina.core.ordination.nmds.diagonals import create_complete_layout
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.regions import compute_region_covariances
from ordina.core.ordination.nmds.solver import Solver
from ordina.core.ordination.nmds.tuning import RESAMPLING
from ordina.core.ordination.procrustes import align_configuration
from ordina.core.ordination.progress import suppress_progress
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.table.table import Table

REFITS_PER_CHECKPOINT = 32
MAX_PARALLEL_ROW_COUNT = 1500  # Larger refits run one at a time, on all threads, which bounds the memory.
BOOTSTRAP_STREAM, PERMUTATION_STREAM = 3, 4  # Distinguish the random streams of one seed.


class BootstrapResult(NamedTuple):
    covariances: Float64Matrix  # (row_count, dimension_count, dimension_count); see `regions`.
    mean_correlation: float
    refit_count: int


class StressTestResult(NamedTuple):
    observed_stress: float
    null_stresses: Float64Vector
    p_value: float


class _Refit(NamedTuple):
    rows: Int64Vector  # The table's rows that were fitted.
    coordinates: Float64Matrix  # (dimension_count, len(rows))
    stress: float


@dataclass(frozen=True)
class Resampler:
    """`build_source` repeats the preprocessing and the metric on a resampled `table`."""

    table: Table
    build_source: Callable[[Table], DissimilaritySource]
    options: NmdsOptions
    omits_zero_rows: bool  # The metric is undefined for a row of zeros.

    def run_bootstrap(self, coordinates: Float64Matrix, refit_count: int) -> BootstrapResult:
        """Refit to columns drawn with replacement, and align each refit to `coordinates` (row_count, dimension_count).

        A row that has no data in the drawn columns is omitted from that refit.
        """
        (row_count, dimension_count), table = coordinates.shape, self.table
        unit = abs(coordinates).max()
        reference = coordinates.T / unit

        def run_refit(index: int) -> NamedArrays:
            rng = np.random.default_rng([self.options.seed, index, BOOTSTRAP_STREAM])
            drawn = np.sort(rng.integers(len(table.columns), size=len(table.columns)))
            columns = [table.columns[column] for column in drawn.tolist()]
            refit = self._refit_table(
                replace(table, columns=columns, values=table.values.take(drawn, 1)), rng, reference
            )
            deviations, correlation = np.full((row_count, dimension_count), np.nan), np.nan
            if refit is not None:
                fitted_deviations, correlation = _compute_deviations(refit.coordinates, reference[:, refit.rows])
                deviations[refit.rows] = fitted_deviations.T
            return {"deviations": deviations, "correlations": np.array(correlation)}

        refits = self._collect_refits("bootstrap", refit_count, run_refit)
        correlations = refits["correlations"][~np.isnan(refits["correlations"])]
        if (is_unfitted := np.isnan(refits["deviations"][:, :, 0]).all(0)).any():
            row_id = table.ids[int(is_unfitted.argmax())]
            detail = f"None of the {refit_count} resampled tables could be fitted with row {row_id!r}."
            raise InputError(f"{detail} Increase `bootstrap`, or provide more columns.", field="bootstrap", row=row_id)
        covariances = compute_region_covariances(refits["deviations"], len(table.columns))
        with np.errstate(over="ignore", under="ignore"):
            covariances = covariances * unit * unit
        if not np.isfinite(covariances).all() or unit * unit < 1e-300:
            detail = f"The coordinates reach {unit:.3g}, so their covariances are not representable. Rescale the input."
            raise InputError(detail, field="bootstrap")
        return BootstrapResult(covariances, float(correlations.mean()), len(correlations))

    def run_stress_test(self, permutation_count: int) -> StressTestResult:
        """Test the null hypothesis of independent columns, by permuting each column separately.

        The observed table is refitted by the same reduced search as the permuted ones, so that all are exchangeable.
        A table that cannot be fitted counts as stress 0, which can only raise the p-value.
        """

        def run_refit(index: int) -> NamedArrays:
            rng = np.random.default_rng([self.options.seed, index, PERMUTATION_STREAM])
            table = self.table.replace_values(rng.permuted(self.table.values, axis=0)) if index else self.table
            refit = self._refit_table(table, rng, None)
            return {"stresses": np.array(refit.stress if refit else 0.0)}

        stresses = self._collect_refits("stress_test", permutation_count + 1, run_refit)["stresses"]
        p_value = np.count_nonzero(stresses <= stresses[0] + RESAMPLING.stress_tie_tolerance) / len(stresses)
        return StressTestResult(float(stresses[0]), stresses[1:], p_value)

    def _collect_refits(self, stage: str, refit_count: int, run_refit: Callable[[int], NamedArrays]) -> NamedArrays:
        """Stack the arrays of all refits in index order, with a checkpoint for each batch."""
        monitor, batches = get_progress_monitor(), []

        def run_batch(indices: range) -> NamedArrays:
            with suppress_progress():
                is_small = len(self.table.ids) <= MAX_PARALLEL_ROW_COUNT
                results = parallel_map(run_refit, indices) if is_small else list(map(run_refit, indices))
            return {name: np.stack([result[name] for result in results]) for name in results[0]}

        for batch in split_range(refit_count, max(REFITS_PER_CHECKPOINT, refit_count // 64)):
            monitor.report_progress(stage, batch.start / refit_count)
            indices = range(batch.start, batch.stop)
            batches.append(monitor.load_or_compute_checkpoint(f"{stage}-{batch.start}", partial(run_batch, indices)))
        return {name: np.concatenate([arrays[name] for arrays in batches]) for name in batches[0]}

    def _refit_table(self, table: Table, rng: np.random.Generator, initial: Float64Matrix | None) -> _Refit | None:
        """Fit the rows that have data. Return None if they cannot be fitted, as when all dissimilarities are equal.

        A bootstrap refit has an `initial` configuration, and is regularized if degenerate, as the original fit is.
        Other refits keep the optimum, and get its exact stress.
        """
        has_data = table.values > 0 if self.omits_zero_rows else ~np.isnan(table.values)
        rows, dimension_count = np.flatnonzero(has_data.any(1)), self.options.dimensions
        if len(rows) < min(dimension_count + 2, len(table.ids)):
            return None
        seed, tolerance = int(rng.integers(2**32)), max(self.options.tolerance, RESAMPLING.tolerance)
        options = replace(self.options, seed=seed, tolerance=tolerance, random_starts=RESAMPLING.random_start_count)
        try:
            source = self.build_source(table if len(rows) == len(table.ids) else table.select_rows(rows))
            layout = create_complete_layout(len(rows), rng)
            pairs = RankedPairs(source, layout, options)
            if options.model == "classical":
                coordinates = fit_classical_scaling(source, dimension_count).projection.landmark_coordinates.T
                stress = pairs.exact_stress.evaluate_configuration(coordinates[:, layout.source_rows]).stress
                return _Refit(rows, coordinates, stress)
        except InputError:
            return None
        rows, solver = rows[layout.source_rows], Solver(source, pairs, RESAMPLING.effort)
        start = None if initial is None else initial.take(rows, axis=1)
        solution = solver.find_optimum(dimension_count, start, lambda *_: None)
        if start is None:
            coordinates = solution.best_run.coordinates
            return _Refit(rows, coordinates, pairs.exact_stress.evaluate_configuration(coordinates).stress)
        run = solver.regularize_if_degenerate(solution, start, lambda *_: None).best_run
        return _Refit(rows, run.coordinates, run.stress)


def _compute_deviations(coordinates: Float64Matrix, reference: Float64Matrix) -> tuple[Float64Matrix, float]:
    """Return the deviations from `reference` after Procrustes alignment, and the Procrustes correlation.

    The two are scaled to equal norms. Least-squares scaling would shrink a poor refit, and so understate its spread.
    """
    coordinates, reference = (points - points.mean(1, keepdims=True) for points in (coordinates, reference))
    norm = np.linalg.norm(reference)
    aligned = align_configuration(coordinates, reference) * (norm / np.linalg.norm(coordinates))
    return aligned - reference, min(float(np.vdot(aligned, reference) / norm**2), 1.0)
