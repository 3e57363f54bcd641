"""Exact search in a balanced KD-tree, for Manhattan and Euclidean norms in few dimensions.

SciPy's `KDTree` orders ties arbitrarily and rounds distances differently from the other routes. Here a leaf is one SIMD
vector of rows, and its distances come from the same steps as those of the source, so they are identical.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.neighbors.heaps import MISSING_INDEX, NeighborHeaps, push_candidate
from ordina.core.dissimilarity.neighbors.norms import RELATIVE_MARGIN, NormSpace
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.dissimilarity.tabular.reductions import add_absolute, add_scaled_square
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.simd.bits import trailing_zeros
from ordina.core.simd.float64 import LANE_COUNT, create_zero_vector, load_vector, pack_mask, store_vector

ROWS_PER_CHUNK = 512
MAX_DEPTH = 64


class KdTree(NamedTuple):
    """A complete binary tree. Node 1 is the root, node i has the children 2i and 2i + 1, and all leaves are equal."""

    rows: Int64Vector  # The reference rows, leaf by leaf. MISSING_INDEX marks padding.
    columns: Float64Matrix  # (column_count, len(rows)): their values.
    lower_corners: Float64Matrix  # (2 × leaf_count, column_count): each node's bounding box.
    upper_corners: Float64Matrix


def build_kd_tree(space: NormSpace) -> KdTree:
    """Split all nodes of one level at a time, each at the median of its widest column."""
    row_count, column_count = space.values.shape
    leaf_count = 1 << ((row_count - 1) // LANE_COUNT).bit_length()
    rows = np.arange(-(-row_count // leaf_count) * leaf_count)
    columns = np.ascontiguousarray(space.values.take(rows, axis=0, mode="wrap").T)  # Padding repeats the first rows.
    lower_corners, upper_corners = np.zeros((2, 2 * leaf_count, column_count))
    for level in range(leaf_count.bit_length()):
        get_progress_monitor().raise_if_cancelled()
        nodes, node_values = slice(2**level, 2 ** (level + 1)), columns.reshape(column_count, 2**level, -1)
        lower_corners[nodes], upper_corners[nodes] = node_values.min(axis=2).T, node_values.max(axis=2).T
        if nodes.start < leaf_count:
            widest = ((upper_corners[nodes] - lower_corners[nodes]) * space.factors).argmax(axis=1)
            keys, node_size = node_values[widest, np.arange(2**level)], node_values.shape[2]
            order = (keys.argpartition(node_size // 2) + np.arange(0, len(rows), node_size)[:, None]).ravel()
            rows, columns = rows[order], columns.take(order, axis=1)
    return KdTree(np.where(rows < row_count, rows, MISSING_INDEX), columns, lower_corners, upper_corners)


def search_kd_tree(
    source: DissimilaritySource, space: NormSpace, k: int, report_progress: Callable[[float], None]
) -> NeighborHeaps:
    """Search for each query, or without queries, for each reference row in tree order, for cache locality."""
    tree, query_count = build_kd_tree(space), len(source.query_ids)
    value_rows = np.arange(query_count) if query_count else tree.rows[tree.rows != MISSING_INDEX]
    heaps = NeighborHeaps.create_empty(value_rows + (source.row_count if query_count else 0), k)

    def search_chunk(chunk: slice) -> None:
        report_progress(chunk.start / len(value_rows))
        scratch = np.empty(MAX_DEPTH, np.int64), np.empty(MAX_DEPTH), np.empty(LANE_COUNT)
        _search_rows(tree, space, space.query_values[value_rows[chunk]], heaps, chunk.start, *scratch)

    parallel_map(search_chunk, split_range(len(value_rows), ROWS_PER_CHUNK))
    return heaps


@kernel()
def _search_rows(
    tree: KdTree,
    space: NormSpace,
    points: Float64Matrix,
    heaps: NeighborHeaps,
    first_heap: int,
    stack_nodes: Int64Vector,
    stack_totals: Float64Vector,
    leaf_totals: Float64Vector,
) -> None:
    """Search depth first, nearer child first. A total is a distance before its root is taken."""
    leaf_count = len(tree.lower_corners) // 2
    leaf_size = len(tree.rows) // leaf_count
    for index in range(len(points)):
        point, heap, max_total = points[index], first_heap + index, np.inf
        stack_nodes[0], stack_totals[0], depth = 1, 0.0, 1
        while depth:
            depth -= 1
            node = stack_nodes[depth]
            if stack_totals[depth] > max_total:
                continue
            if node < leaf_count:
                left, right = (
                    _sum_box_differences(tree, space, point, 2 * node),
                    _sum_box_differences(tree, space, point, 2 * node + 1),
                )
                stack_nodes[depth], stack_totals[depth] = 2 * node + (left <= right), max(left, right)
                stack_nodes[depth + 1], stack_totals[depth + 1] = 2 * node + (left > right), min(left, right)
                depth += 2
                continue
            start, totals = (node - leaf_count) * leaf_size, create_zero_vector()
            for column in range(len(point)):
                values = load_vector(tree.columns, column * len(tree.rows) + start, leaf_size)
                if space.power == 2:
                    totals = add_scaled_square(totals, point[column], values, space.factors[column])
                else:
                    totals = add_absolute(totals, point[column], values, space.factors[column])
            store_vector(leaf_totals, 0, LANE_COUNT, totals)
            mask = pack_mask(max_total >= totals) & ((1 << leaf_size) - 1)
            while mask:
                lane = trailing_zeros(mask)
                mask &= mask - 1
                if tree.rows[start + lane] != MISSING_INDEX:
                    distance = np.sqrt(leaf_totals[lane]) if space.takes_root else leaf_totals[lane]
                    push_candidate(heaps, heap, distance, tree.rows[start + lane])
            max_distance = heaps.max_distances[heap]
            max_total = (max_distance * max_distance if space.takes_root else max_distance) * (1 + RELATIVE_MARGIN)


@kernel_helper(forceinline=True)
def _sum_box_differences(tree: KdTree, space: NormSpace, point: Float64Vector, node: int) -> float:
    """Return the least total from `point` to anything in the box of `node`."""
    total, box = 0.0, np.uint64(node)
    for column in range(len(point)):
        lower, upper = tree.lower_corners[box, column], tree.upper_corners[box, column]
        difference = (min(max(point[column], lower), upper) - point[column]) * space.factors[column]
        total += difference * difference if space.power == 2 else abs(difference)
    return total
