"""The interface that every input is converted to: dissimilarities, computed one rectangular block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import count_pairs, store_upper_triangle
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

RowSelection = slice | Int64Vector
# Takes row indices and column indices, and returns a new array of shape (len(rows), len(columns)).
BlockFunction = Callable[[Int64Vector, Int64Vector], Float64Matrix]

MAX_TILE_SIDE = 256  # A tile of this size fits in one core's L2 cache.
TILE_SECONDS = 0.05  # The target duration of a tile, which is the unit of scheduling and cancellation.


class DissimilaritySource(ABC):
    """Dissimilarities between n reference rows, indexed from 0. Queries have the indices n, n + 1, ….

    NaN marks an unknown pair.
    """

    ids: Sequence[str]
    query_ids: Sequence[str] = ()
    dropped_query_ids: Sequence[str] = ()  # Submitted queries that a row filter removed.
    is_similarity = False  # Larger values mean more similar rows.
    is_squared = False  # The values are squared distances.
    is_complete = False  # No pair is unknown.
    pair_seconds = 2e-9  # The estimated time to compute one pair on one core.

    @property
    def row_count(self) -> int:
        return len(self.ids)

    @property
    def tile_side(self) -> int:
        return min(MAX_TILE_SIDE, 1 + isqrt(int(TILE_SECONDS / self.pair_seconds)))

    @abstractmethod
    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        """Return a new rows × columns array, computed on the calling thread. Only `rows` may include queries."""

    @abstractmethod
    def find_duplicate_rows(self) -> Int64Vector:
        """Return, for each reference row, the index of the first identical row, which may be its own."""

    def prepare_blocks(self) -> None:  # noqa: B027
        """Do any work that all blocks share, on all threads. Otherwise the first block does it while others wait."""

    def compute_condensed(self) -> Float64Vector:
        """Return all pairs of reference rows in the order of SciPy's `pdist`. The caller must not modify the array."""
        return compute_all_pairs(self)


def compute_all_pairs(
    source: DissimilaritySource, report_progress: Callable[[float], None] = lambda _: None
) -> Float64Vector:
    """Compute the condensed matrix in parallel. `report_progress` receives the completed fraction."""
    source.prepare_blocks()
    row_count, side = source.row_count, source.tile_side
    # Wide tiles are stored faster than square ones. A width that is a power of two would cause cache set conflicts.
    height, width = (side + 1) // 2, 4 * side + side // 8
    condensed = np.empty(count_pairs(row_count))

    def fill_rows(rows: slice) -> None:
        for start in range(rows.start, row_count, width):
            block = source.compute_block(rows, slice(start, start + width))
            store_upper_triangle(block, rows.start, start, row_count, condensed)
        report_progress(1 - (1 - rows.stop / row_count) ** 2)

    if row_count > height:
        parallel_map(fill_rows, split_range(row_count, height))
    else:
        fill_rows(slice(0, row_count))
    return condensed


def split_query_tiles(source: DissimilaritySource) -> list[tuple[slice, list[slice]]]:
    """Return blocks of query indices, each with the column ranges of its tiles. Shorter blocks get wider tiles."""
    row_count, query_count, side = source.row_count, len(source.query_ids), source.tile_side
    height = min(side, max(query_count // 8, 32), query_count)
    column_ranges = split_range(row_count, side * (side // height))
    return [
        (slice(row_count + rows.start, row_count + rows.stop), column_ranges)
        for rows in split_range(query_count, height)
    ]


def compute_query_matrix(source: DissimilaritySource, report_progress: Callable[[float], None]) -> Float64Matrix:
    """Compute the queries × reference rows matrix in parallel."""
    source.prepare_blocks()
    row_count = source.row_count
    matrix = np.empty((len(source.query_ids), row_count))

    def fill_rows(tiles: tuple[slice, list[slice]]) -> None:
        rows, column_ranges = tiles
        report_progress((rows.start - row_count) / len(matrix))
        for columns in column_ranges:
            matrix[rows.start - row_count : rows.stop - row_count, columns] = source.compute_block(rows, columns)

    parallel_map(fill_rows, split_query_tiles(source))
    return matrix


@dataclass
class ComputedSource(DissimilaritySource):
    """A source that computes each block on demand with `block_function`."""

    get_cells: Callable[[], Float64Matrix]  # Rows that are equal in this matrix are duplicates.
    block_function: BlockFunction
    ids: Sequence[str]
    query_ids: Sequence[str]
    pair_seconds: float
    is_squared: bool
    is_complete: bool
    query_groups: Sequence[QueryGroup] = ()
    search_cache: dict[str, Any] = field(default_factory=dict)  # Shared by all sources with these reference rows.

    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        get_progress_monitor().raise_if_cancelled()
        rows = resolve_indices(rows, len(self.ids) + len(self.query_ids))
        columns = resolve_indices(columns, len(self.ids))
        if len(rows) * len(columns) * self.pair_seconds > 8 * TILE_SECONDS and max(len(rows), len(columns)) > 1:
            # A slow block is halved, so that cancellation is checked often enough.
            if len(rows) > len(columns):
                return np.vstack([self.compute_block(half, columns) for half in np.array_split(rows, 2)])
            return np.hstack([self.compute_block(rows, half) for half in np.array_split(columns, 2)])
        block = self.block_function(rows, columns)
        if not self.is_complete and np.isnan(block.max(initial=0)):
            block[rows[:, None] == columns] = 0
        return block

    def find_duplicate_rows(self) -> Int64Vector:
        return find_duplicate_rows(self.get_cells()[: self.row_count])

    def append_queries(self, query_ids: Sequence[str], groups: Sequence[QueryGroup]) -> ComputedSource:
        """Return a source that shares this one's reference rows, and has queries that `groups` partition."""
        row_count = self.row_count
        block_functions = [self.block_function, *(group.block_function for group in groups)]
        # The leading entry of each lookup table represents all reference rows.
        function_indices, offsets = np.zeros((2, len(query_ids) + 1), np.int64)
        for index, group in enumerate(groups, 1):
            function_indices[group.query_indices + 1] = index
            offsets[group.query_indices + 1] = row_count + group.query_indices - np.arange(len(group.query_indices))

        def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            entries = np.maximum(rows - (row_count - 1), 0)
            row_functions, local_rows = function_indices[entries], rows - offsets[entries]
            used_functions = np.flatnonzero(np.bincount(row_functions)).tolist()
            if len(used_functions) == 1:
                return block_functions[used_functions[0]](local_rows, columns)
            block = np.empty((len(rows), len(columns)))
            for index in used_functions:
                is_member = row_functions == index
                block[is_member] = block_functions[index](local_rows[is_member], columns)
            return block

        pair_seconds = max(self.pair_seconds, *(group.pair_seconds for group in groups))
        is_complete = self.is_complete and all(group.is_complete for group in groups)
        return ComputedSource(
            self.get_cells,
            compute_block,
            self.ids,
            query_ids,
            pair_seconds,
            self.is_squared,
            is_complete,
            groups,
            self.search_cache,
        )


class QueryGroup(NamedTuple):
    """Queries that use the same kernels, such as those with missing cells.

    The group of a query depends on that query alone, so its distances do too, including their rounding.
    """

    query_indices: Int64Vector
    block_function: BlockFunction  # Its row indices refer to `query_indices`, and its columns to the reference rows.
    pair_seconds: float
    is_complete: bool


def divide_block_functions(numerator: BlockFunction, denominator: BlockFunction | float) -> BlockFunction:
    """Return the elementwise quotient. 0 ÷ 0, as for rows with no column in common, marks the pair as unknown."""

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        block = numerator(rows, columns)
        if not callable(denominator):
            return np.divide(block, denominator, out=block)
        with np.errstate(invalid="ignore"):
            return np.divide(block, denominator(rows, columns), out=block)

    return compute_block


def find_duplicate_rows(values: Float64Matrix) -> Int64Vector:
    """Return, for each row of `values`, the index of the first equal row. −0 equals 0, and all NaNs are equal."""
    canonical_values = values + 0.0
    canonical_values[np.isnan(canonical_values)] = np.nan
    first_indices: dict[bytes, int] = {}
    rows = np.ascontiguousarray(canonical_values).view(f"V{8 * values.shape[1]}").ravel().tolist()
    return np.fromiter(map(first_indices.setdefault, rows, range(len(rows))), np.int64, len(rows))


def resolve_indices(selection: RowSelection, length: int) -> Int64Vector:
    """Convert a selection from `length` rows to the contiguous, writable index array that kernels take."""
    if isinstance(selection, slice):
        return np.arange(*selection.indices(length))
    return np.require(selection, np.int64, ["C", "W"])
