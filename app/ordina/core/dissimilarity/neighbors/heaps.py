"""Bounded max-heaps that keep each row's nearest candidates, ordered by distance and then by index."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.bits import trailing_zeros
from ordina.core.simd.float64 import LANE_COUNT, load_vector, pack_mask

MISSING_INDEX = -1
CELLS_PER_CHUNK = 2**16


class Neighbors(NamedTuple):
    """Arrays of shape (row_count, k), nearest first. A row with too few known distances ends in MISSING_INDEX."""

    distances: Float64Matrix
    indices: Int64Matrix


class NeighborHeaps(NamedTuple):
    """One heap for each of `rows`, in that order. The result does not depend on the order of the candidates."""

    rows: Int64Vector  # Indices into the source.
    distances: Float64Matrix
    indices: Int64Matrix
    max_distances: Float64Vector  # The roots' distances, contiguous for vector loads.

    @classmethod
    def create_empty(cls, rows: Int64Vector, k: int) -> NeighborHeaps:
        shape = len(rows), k
        return cls(rows, np.full(shape, np.inf), np.full(shape, MISSING_INDEX), np.full(len(rows), np.inf))

    def extract_neighbors(self) -> Neighbors:
        """Sort the heaps in place, and return them in the order of the source."""
        chunks = split_range(len(self.rows), 1 + CELLS_PER_CHUNK // self.indices.shape[1])
        parallel_map(lambda chunk: _sort_heaps(self.distances[chunk], self.indices[chunk]), chunks)
        order = np.argsort(self.rows)
        return Neighbors(self.distances[order], self.indices[order])


@kernel()
def push_tile(
    heaps: NeighborHeaps, tile: Float64Matrix, first_heap: int, columns: Int64Vector, first_column_heap: int
) -> None:
    """Push the distances from the rows of consecutive heaps to the reference rows `columns`. NaN is never pushed.

    Unless `first_column_heap` is MISSING_INDEX, the columns have consecutive heaps too, and each pair above the
    diagonal is pushed both ways.
    """
    width, is_symmetric = len(columns), first_column_heap != MISSING_INDEX
    for tile_row in range(len(tile)):
        heap = first_heap + tile_row
        for start in range(max(heap + 1 - first_column_heap, 0) if is_symmetric else 0, width, LANE_COUNT):
            count = min(LANE_COUNT, width - start)
            distances = load_vector(tile, tile_row * width + start, count)
            mask = pack_mask(heaps.max_distances[heap] >= distances)
            if is_symmetric:
                mask |= pack_mask(load_vector(heaps.max_distances, first_column_heap + start, count) >= distances)
            mask &= (1 << count) - 1
            while mask:
                column = start + trailing_zeros(mask)
                mask &= mask - 1
                push_candidate(heaps, heap, tile[tile_row, column], columns[column])
                if is_symmetric:
                    push_candidate(heaps, first_column_heap + column, tile[tile_row, column], heaps.rows[heap])


@kernel_helper(forceinline=True)
def push_candidate(heaps: NeighborHeaps, heap: int, distance: float, index: int) -> None:
    if _is_farther(heaps.max_distances[heap], heaps.indices[heap, 0], distance, index) and index != heaps.rows[heap]:
        _replace_root(heaps.distances[heap], heaps.indices[heap], distance, index)
        heaps.max_distances[heap] = heaps.distances[heap, 0]


@kernel_helper(forceinline=True)
def _is_farther(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return (distance > other_distance) | ((distance == other_distance) & (index > other_index))


@kernel_helper()
def _replace_root(distances: Float64Vector, indices: Int64Vector, distance: float, index: int) -> None:
    node = 0
    while 2 * node + 1 < len(distances):
        child = 2 * node + 1
        if child + 1 < len(distances):
            child += _is_farther(distances[child + 1], indices[child + 1], distances[child], indices[child])
        if not _is_farther(distances[child], indices[child], distance, index):
            break
        distances[node], indices[node], node = distances[child], indices[child], child
    distances[node], indices[node] = distance, index


@kernel()
def _sort_heaps(distances: Float64Matrix, indices: Int64Matrix) -> None:
    for heap in range(len(distances)):
        for last in range(distances.shape[1] - 1, 0, -1):
            distance, index = distances[heap, last], indices[heap, last]
            distances[heap, last], indices[heap, last] = distances[heap, 0], indices[heap, 0]
            _replace_root(distances[heap, :last], indices[heap, :last], distance, index)
