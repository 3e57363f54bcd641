"""Extended dissimilarities (Williamson 1978; De'ath 1999): shortest paths in place of saturated or unknown values."""

import threading
from copy import copy

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource, RowSelection, resolve_indices
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import parallel_map, split_range

PIVOTS_PER_ROUND = 64  # Their rows stay in the L2 cache while every other row is relaxed through them.
ROWS_PER_CHUNK = 64
RELAXATION_SECONDS = 3e-10
THRESHOLD_TOLERANCE = 1e-12  # Relative. A value that rounding left just below the threshold is replaced too.


class StepAcrossSource(DissimilaritySource):
    """`base`, with each value that is unknown or at least `threshold` replaced by a shortest path.

    A path's steps are the other values between reference rows. Paths are found on first use, in O(n³) time and n²
    doubles, unless `path_lengths` gives them. A query takes one step to a reference row, and is never an intermediate.
    """

    is_complete = True

    def __init__(self, base: DissimilaritySource, threshold: float, path_lengths: Float64Matrix | None = None) -> None:
        self.base, self.threshold, self.ids = base, threshold, base.ids
        # The search is charged to the pairs, each of which is stored twice.
        self.pair_seconds = 3 * base.pair_seconds + 2 * RELAXATION_SECONDS * base.row_count
        self._lock = threading.Lock()
        self._path_lengths = [] if path_lengths is None else [path_lengths]  # Shared with the copies that have queries.

    def attach_queries(self, base: DissimilaritySource) -> StepAcrossSource:
        """Return the same paths over `base`, which is this source's base with queries."""
        source = copy(self)
        source.base, source.query_ids, source.dropped_query_ids = base, base.query_ids, base.dropped_query_ids
        return source

    def get_path_lengths(self) -> Float64Matrix:
        """Return the n × n shortest path lengths."""
        with self._lock:
            if not self._path_lengths:
                self._path_lengths.append(self._find_shortest_paths())
        return self._path_lengths[0]

    def prepare_blocks(self) -> None:
        self.get_path_lengths()

    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        rows = resolve_indices(rows, self.row_count + len(self.query_ids))
        columns = resolve_indices(columns, self.row_count)
        path_lengths, is_query = self.get_path_lengths(), rows >= self.row_count
        extended = path_lengths[np.ix_(np.where(is_query, 0, rows), columns)]
        if is_query.any():
            extended[is_query] = self._find_query_paths(rows[is_query], path_lengths.take(columns, axis=1))
        steps = self._compute_steps(rows, columns)
        return np.where(np.isinf(steps), extended, steps)

    def find_duplicate_rows(self) -> Int64Vector:
        return self.base.find_duplicate_rows()

    def _compute_steps(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        """Return the base's values, with infinity where they are to be replaced."""
        block = self.base.compute_block(rows, columns)
        if (block < 0).any():
            raise InputError("`step_across` takes no negative dissimilarity.", field="step_across")
        return np.where(block < self.threshold * (1 - THRESHOLD_TOLERANCE), block, np.inf)

    def _find_shortest_paths(self) -> Float64Matrix:
        """Run the Floyd–Warshall algorithm, with a block of pivots in each round."""
        lengths, chunks = np.empty((self.row_count, self.row_count)), split_range(self.row_count, ROWS_PER_CHUNK)

        def fill_rows(rows: slice) -> None:
            lengths[rows] = self._compute_steps(rows, slice(None))

        parallel_map(fill_rows, chunks)
        np.fill_diagonal(lengths, 0)
        for pivots in split_range(self.row_count, PIVOTS_PER_ROUND):
            for pivot in range(pivots.start, pivots.stop):
                _relax_paths(
                    lengths[pivots, pivot : pivot + 1].copy(), lengths[pivot : pivot + 1].copy(), lengths[pivots]
                )
            pivot_rows = lengths[pivots].copy()

            def relax_rows(rows: slice, pivots: slice = pivots, pivot_rows: Float64Matrix = pivot_rows) -> None:
                _relax_paths(lengths[rows, pivots].copy(), pivot_rows, lengths[rows])

            parallel_map(relax_rows, chunks)
        self._validate_connected(lengths[:1], np.zeros(1, np.int64))
        for rows in chunks:  # The two directions of a path are summed in different orders.
            lengths[rows] = np.minimum(lengths[rows], lengths[:, rows].T)
        return lengths

    def _find_query_paths(self, rows: Int64Vector, path_lengths: Float64Matrix) -> Float64Matrix:
        lengths = np.full((len(rows), path_lengths.shape[1]), np.inf)
        _relax_paths(self._compute_steps(rows, slice(None)), path_lengths, lengths)
        self._validate_connected(lengths, rows)
        return lengths

    def _validate_connected(self, lengths: Float64Matrix, rows: Int64Vector) -> None:
        if not np.isinf(lengths).any():
            return
        row, column = divmod(int(lengths.argmax()), lengths.shape[1])
        if rows[row] >= self.row_count:
            row_id, subject = self.query_ids[rows[row] - self.row_count], "any reference row"
        else:
            row_id, subject = self.ids[column], f"row {format_value(self.ids[0])}"
        raise InputError(
            f"No path of dissimilarities below {self.threshold:g} joins row {format_value(row_id)} to {subject}. "
            "Raise `step_across`, or drop the disconnected rows.",
            field="step_across",
            row=row_id,
        )


@kernel()
def _relax_paths(first_legs: Float64Matrix, second_legs: Float64Matrix, lengths: Float64Matrix) -> None:
    """Lower `lengths[i, j]` to the minimum over k of `first_legs[i, k] + second_legs[k, j]`: a min-plus product."""
    for i in range(len(lengths)):
        row = lengths[i]
        for k in range(len(second_legs)):
            first_leg, second_leg = first_legs[i, k], second_legs[k]
            if first_leg < np.inf:
                for j in range(len(row)):
                    length, current = first_leg + second_leg[j], row[j]
                    row[j] = length if length < current else current
