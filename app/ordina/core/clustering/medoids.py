"""Partitioning around medoids (Kaufman and Rousseeuw 1990) for weighted rows: BUILD, then the best SWAP repeatedly.

The loss after every possible move is kept in a table. A move changes the two nearest medoids of few rows, and only
their terms are recomputed, so the search reads the matrix a few times in total and not once per move.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Matrix, Float64Vector, Int64Vector
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

CELLS_PER_CHUNK = 2**27  # Between cancellation checks.
MIN_PARALLEL_CELLS, COLUMNS_PER_TASK = 2**20, 1024
RELATIVE_LOSS_TOLERANCE = 1e-12  # Losses closer than this are tied.


class NearestMedoids(NamedTuple):
    """For each row: the position of its nearest medoid, and its distances to that and to the second nearest."""

    positions: Int64Vector
    first_distances: Float64Vector
    second_distances: Float64Vector

    @classmethod
    def from_distances(cls, distances: Float64Matrix) -> NearestMedoids:
        """`distances` has shape (medoid_count, row_count), and is overwritten."""
        positions, rows = distances.argmin(axis=0), np.arange(distances.shape[1])
        first_distances = distances[positions, rows]
        distances[positions, rows] = np.inf
        return cls(positions, first_distances, distances.min(axis=0))

    def update_rows(self, rows: Int64Vector, replacement: NearestMedoids) -> None:
        for target, values in zip(self, replacement, strict=True):
            target[rows] = values


class _SwapSearch:
    """With row c added as a medoid, the loss is `addition_losses[c]`. Removing medoid m adds `removal_costs[m, c]`."""

    def __init__(self, square: Float64Matrix, weights: Float64Vector, max_medoid_count: int) -> None:
        self.square, self.weights, row_count = square, weights, len(square)
        self.medoids = np.empty(0, np.int64)
        self.addition_losses = np.einsum("ij,j->i", square, weights)
        self.removal_costs = np.zeros((max_medoid_count, row_count))
        self.tolerance = RELATIVE_LOSS_TOLERANCE * self.addition_losses.max()
        self.nearest = NearestMedoids(np.zeros(row_count, np.int64), *np.full((2, row_count), np.inf))

    def add_medoid(self) -> None:
        """Add the row that lowers the loss most. A tie goes to the last row, as in R's `pam`."""
        losses = self.addition_losses.copy()
        losses[self.medoids] = np.inf
        row = np.flatnonzero(losses <= losses.min() + self.tolerance)[-1]
        self.medoids = np.append(self.medoids, row)
        self._reassign_rows(self.square[row] < self.nearest.second_distances)

    def apply_best_swap(self) -> bool:
        """Return whether any swap lowers the loss. A tie goes to the first row."""
        removal_costs = self.removal_costs[: len(self.medoids)]
        losses = self.addition_losses + removal_costs.min(axis=0)
        losses[self.medoids] = np.inf
        if losses.min() >= self.nearest.first_distances @ self.weights - 2 * self.tolerance:
            return False
        row = (losses <= losses.min() + self.tolerance).argmax()
        tied_positions = np.flatnonzero(removal_costs[:, row] <= removal_costs[:, row].min() + self.tolerance / 2)
        position = tied_positions[self.medoids[tied_positions].argmin()]
        changed_distances = np.minimum(self.square[row], self.square[self.medoids[position]])
        self.medoids[position] = row
        self._reassign_rows(changed_distances <= self.nearest.second_distances)
        return True

    def _reassign_rows(self, is_affected: BoolVector) -> None:
        rows, row_count = np.flatnonzero(is_affected), len(self.square)
        previous = NearestMedoids(*map(np.copy, self.nearest))  # type: ignore[arg-type]
        self.nearest.update_rows(rows, NearestMedoids.from_distances(self.square[self.medoids[:, None], rows]))

        def update_columns(columns: slice) -> None:
            for chunk in split_range(len(rows), CELLS_PER_CHUNK // (columns.stop - columns.start)):
                get_progress_monitor().raise_if_cancelled()
                inputs = (self.square, self.weights, rows[chunk], columns.start, columns.stop, previous, self.nearest)
                _replace_terms(*inputs, self.addition_losses, self.removal_costs)

        is_parallel = len(rows) * row_count > MIN_PARALLEL_CELLS
        parallel_map(update_columns, split_range(row_count, COLUMNS_PER_TASK if is_parallel else row_count))


def find_medoids(square: Float64Matrix, weights: Float64Vector, cluster_counts: range) -> list[Int64Vector]:
    """Return the medoids, as increasing row indices, for each of `cluster_counts`. The counts share one BUILD phase."""
    build, results = _SwapSearch(square, weights, cluster_counts[-1]), []
    for cluster_count in range(1, cluster_counts[-1] + 1):
        build.add_medoid()
        if cluster_count in cluster_counts:
            search = deepcopy(build, {id(square): square})
            while search.apply_best_swap():
                pass
            results.append(np.sort(search.medoids))
    return results


@kernel()
def _replace_terms(
    square: Float64Matrix,
    weights: Float64Vector,
    rows: Int64Vector,
    first_column: int,
    stop_column: int,
    previous: NearestMedoids,
    current: NearestMedoids,
    addition_losses: Float64Vector,
    removal_costs: Float64Matrix,
) -> None:
    """For each of `rows`, subtract its terms under `previous` from both tables, and add its terms under `current`."""
    losses = addition_losses[first_column:stop_column]
    for row in rows:
        distances = square[row, first_column:stop_column]
        for side in range(2):
            nearest, weight = (current, weights[row]) if side else (previous, -weights[row])
            costs = removal_costs[nearest.positions[row], first_column:stop_column]
            first_distance, second_distance = nearest.first_distances[row], nearest.second_distances[row]
            for column in range(len(distances)):
                term = min(distances[column], first_distance)
                losses[column] += weight * term
                costs[column] += weight * (min(distances[column], second_distance) - term)
