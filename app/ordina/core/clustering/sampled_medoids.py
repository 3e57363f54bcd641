"""Improvement of medoids that were found on a sample, in memory linear in the number of rows.

The loss is evaluated on a large evaluation sample. PAM is first repeated on small importance samples, as in CLARA, so
that a small distant cluster is not missed. Then each medoid is swapped for the best row of its cluster, which
successive halving finds without evaluating every row fully (Baharav and Tse 2019).
"""

from functools import partial

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.distinct_rows import WeightedRows, draw_sample
from ordina.core.clustering.medoids import NearestMedoids, find_medoids
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.runtime.progress import NamedArrays, get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

MIN_EVALUATION_ROWS, MAX_EVALUATION_ROWS = 2**13, 2**17
MAX_EVALUATION_CELLS = 2**22  # Evaluation rows × medoids.
EVALUATION_SECONDS = 1e-3  # The time for one row's distances to all evaluation rows; limits them for a slow metric.
RESTART_COUNT, MAX_RESTART_ROWS = 5, 1500
MAX_SWEEP_COUNT = 12
MIN_SWEEP_IMPROVEMENT = 1e-4  # Relative to the loss.
# Each halving stage keeps 1 / HALVING_FACTOR of the candidates, and multiplies the number of rows that score them.
HALVING_FACTOR, FIRST_STAGE_ROWS, FINALIST_COUNT = 4, 64, 4
TILE_CELLS, MIN_TILE_COLUMNS, MIN_CANDIDATES_PER_CHUNK = 2**16, 256, 32


def count_evaluation_rows(row_count: int, medoid_count: int, pair_seconds: float) -> int:
    affordable_count = min(MAX_EVALUATION_CELLS // medoid_count, int(EVALUATION_SECONDS / pair_seconds))
    return min(max(affordable_count, MIN_EVALUATION_ROWS), MAX_EVALUATION_ROWS, row_count)


def estimate_pair_count(evaluation_row_count: int, medoid_count: int) -> int:
    """Estimate the pairs that `improve_medoids` computes, for half of the maximum sweeps of six halving stages."""
    sweep_pair_count = evaluation_row_count * (6 * FIRST_STAGE_ROWS + (FINALIST_COUNT + 2) * medoid_count)
    return RESTART_COUNT * MAX_RESTART_ROWS**2 + MAX_SWEEP_COUNT // 2 * sweep_pair_count


def improve_medoids(
    compute_block: BlockFunction, rows: WeightedRows, medoids: Int64Vector, restart_row_count: int, seed: int
) -> Int64Vector:
    """Return medoids whose weighted loss over the evaluation `rows` is at most that of `medoids`.

    Medoids and `rows.indices` are indices for `compute_block`. Each restart and each sweep is a checkpoint.
    """
    monitor, stage_count = get_progress_monitor(), RESTART_COUNT + MAX_SWEEP_COUNT
    state: NamedArrays = {"medoids": medoids, "loss": np.array(np.inf)}
    for stage in range(stage_count):
        monitor.report_progress("medoids", 0.4 + 0.3 * stage / stage_count)
        previous_loss, is_restart = state["loss"], stage < RESTART_COUNT
        search = _SampledSearch(compute_block, rows, state["medoids"], np.random.default_rng([seed, stage]))
        run_stage = partial(search.run_restart, restart_row_count) if is_restart else search.run_sweep
        state = monitor.load_or_compute_checkpoint(f"medoids-{stage}", run_stage)
        if not is_restart and state["loss"] >= previous_loss * (1 - MIN_SWEEP_IMPROVEMENT):
            break
    return state["medoids"]


class _SampledSearch:
    """One stage of the search. Each stage returns `medoids` and their `loss`."""

    def __init__(
        self, compute_block: BlockFunction, rows: WeightedRows, medoids: Int64Vector, rng: np.random.Generator
    ) -> None:
        self.compute_block, self.rows, self.medoids, self.rng = compute_block, rows, medoids.copy(), rng

    def run_restart(self, row_count: int) -> NamedArrays:
        """Run PAM on rows drawn half by weight and half by their share of the loss, and keep the better medoids."""
        weights, medoid_count = self.rows.weights, len(self.medoids)
        distances = self._compute_distances(self.medoids, self.rows.indices).min(axis=0)
        loss = distances @ weights
        importances = 1 + distances * (weights.sum() / (loss or 1))
        sample = draw_sample(weights * importances, max(min(row_count, MAX_RESTART_ROWS), medoid_count), self.rng)
        indices, sample_weights = self.rows.indices[sample.indices], sample.weights / importances[sample.indices]
        square = self._compute_distances(indices, indices)
        medoids = indices[find_medoids(square, sample_weights, range(medoid_count, medoid_count + 1))[0]]
        new_loss = self._compute_distances(medoids, self.rows.indices).min(axis=0) @ weights
        return {"medoids": medoids if new_loss < loss else self.medoids, "loss": np.array(min(loss, new_loss))}

    def run_sweep(self) -> NamedArrays:
        """Try one swap for each medoid in turn."""
        indices, weights = self.rows
        distances = self._compute_distances(self.medoids, indices)
        nearest = NearestMedoids.from_distances(distances.copy())
        for position in range(len(self.medoids)):
            is_member = nearest.positions == position
            fallback_distances = np.where(is_member, nearest.second_distances, nearest.first_distances)
            affected_rows = np.flatnonzero(distances[position] <= nearest.second_distances)
            finalists = self._select_finalists(indices[is_member], affected_rows, fallback_distances)
            finalists = np.append(self.medoids[position], finalists)
            finalist_distances = self._compute_distances(finalists, indices)
            losses = np.einsum("ij,j->i", np.minimum(finalist_distances, fallback_distances), weights)
            if best := int(losses.argmin()):
                is_changed = np.minimum(distances[position], finalist_distances[best]) <= nearest.second_distances
                self.medoids[position], distances[position] = finalists[best], finalist_distances[best]
                nearest.update_rows(np.flatnonzero(is_changed), NearestMedoids.from_distances(distances[:, is_changed]))
        return {"medoids": self.medoids, "loss": np.array(nearest.first_distances @ weights)}

    def _select_finalists(
        self, candidates: Int64Vector, affected_rows: Int64Vector, fallback_distances: Float64Vector
    ) -> Int64Vector:
        """Successive halving. An affected row's loss is the smaller of its fallback and its distance to a candidate."""
        row_count = FIRST_STAGE_ROWS
        while len(candidates) > FINALIST_COUNT:
            sample = draw_sample(self.rows.weights[affected_rows], row_count, self.rng)
            rows = affected_rows[sample.indices]
            scoring_rows = WeightedRows(self.rows.indices[rows], sample.weights)
            compute_losses = partial(self._compute_losses, scoring_rows, fallback_distances[rows])
            chunk_size = max(TILE_CELLS // len(rows), MIN_CANDIDATES_PER_CHUNK)
            chunks = [candidates[chunk] for chunk in split_range(len(candidates), chunk_size)]
            losses = np.concatenate(parallel_map(compute_losses, chunks))
            kept_count = FINALIST_COUNT if len(rows) == len(affected_rows) else len(candidates) // HALVING_FACTOR
            candidates = candidates[np.argsort(losses, kind="stable")[: max(kept_count, FINALIST_COUNT)]]
            row_count *= HALVING_FACTOR
        return candidates

    def _compute_losses(
        self, rows: WeightedRows, fallback_distances: Float64Vector, candidates: Int64Vector
    ) -> Float64Vector:
        block = self.compute_block(candidates, rows.indices)
        return np.asarray(np.einsum("ij,j->i", np.minimum(block, fallback_distances, out=block), rows.weights))

    def _compute_distances(self, rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        distances = np.empty((len(rows), len(columns)))

        def fill_columns(chunk: slice) -> None:
            distances[:, chunk] = self.compute_block(rows, columns[chunk])

        parallel_map(fill_columns, split_range(len(columns), max(TILE_CELLS // len(rows), MIN_TILE_COLUMNS)))
        return distances
