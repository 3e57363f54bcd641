"""Agglomerative clustering of weighted rows, with SciPy's algorithms, tie-breaking and output (Müllner 2011).

SciPy's own `linkage` holds the GIL, cannot be cancelled and takes no weights.
"""

from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.pair_matrix import PairMatrix, get_dissimilarity
from ordina.core.dissimilarity.condensed import get_pair_index
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.core.simd.bits import trailing_zeros
from ordina.core.simd.float64 import LANE_COUNT, load_vector, pack_mask

type Linkage = Literal["average", "complete", "single", "ward"]

AVERAGE, COMPLETE, WARD = range(3)
UPDATE_RULES = {"average": AVERAGE, "complete": COMPLETE, "ward": WARD}
STEPS_PER_CHUNK = 256
NO_INDEX = -1


class _ChainState(NamedTuple):
    """The state of the nearest-neighbour chain. A cluster is identified by the largest row index in it.

    Updating a condensed matrix in place costs a cache miss per entry. Instead, a cluster gets a contiguous buffer of
    its distances to all clusters when the chain first reaches it. The input is read once, and a buffer is brought up to
    date only when it is needed, by replaying the merges since its last use.
    """

    rule: int
    has_weights: bool
    tie_factor: float  # A distance is smaller than another only if it is below this multiple of it.
    buffers: Float64Matrix  # Infinite at the owner, at absorbed clusters and in the padding. Pages are touched on use.
    buffer_owners: Int64Vector  # By buffer: a cluster, or NO_INDEX.
    buffer_indices: Int64Vector  # By cluster: a buffer, or NO_INDEX.
    replayed_steps: Int64Vector  # By cluster: the number of merges that its buffer includes.
    weights: Float64Vector  # By cluster; 0 once it is absorbed.
    unread_rows: Int64Vector  # The rows without a buffer, in storage order.
    unread_offsets: Int64Vector  # For each of those: the index of a pair, minus the later row's storage index.
    chain: Int64Vector
    lengths: Int64Vector  # Of `chain`, `unread_rows`, and the used part of `buffers`.
    merges: Float64Matrix  # Per step: the absorbed cluster, the surviving cluster, their distance, and their weights.


def compute_merges(matrix: PairMatrix, weights: Float64Vector, linkage: Linkage, tie_tolerance: float) -> Float64Matrix:
    """Return (row_count − 1, 3) merges by increasing height: a row of each of the two clusters, and the height.

    A row of weight w acts as w identical rows. Distances within the relative `tie_tolerance` count as tied, and the
    earlier row wins a tie.
    """
    row_count, rows = matrix.row_count, np.arange(matrix.row_count)
    merges = np.zeros((row_count - 1, 5))
    if linkage == "single":
        tree_distances = np.full(row_count, np.inf)
    else:
        # An odd number of cache lines per buffer spreads a column of `buffers` over all cache sets.
        buffers = np.empty((row_count, (row_count + LANE_COUNT) // 16 * 16 + 24))
        state = _ChainState(
            rule=UPDATE_RULES[linkage],
            has_weights=bool((weights != 1).any()),
            tie_factor=1 - tie_tolerance,
            buffers=buffers,
            buffer_owners=np.full(row_count, NO_INDEX),
            buffer_indices=np.full(row_count, NO_INDEX),
            replayed_steps=np.zeros(row_count, np.int64),
            weights=weights.copy(),
            unread_rows=np.argsort(matrix.storage_indices),
            unread_offsets=get_pair_index(rows, 0, row_count),
            chain=np.empty(row_count, np.int64),
            lengths=np.array([0, row_count, 0]),
            merges=merges,
        )
    for steps in split_range(row_count - 1, STEPS_PER_CHUNK):
        get_progress_monitor().raise_if_cancelled()
        if linkage == "single":
            _extend_spanning_tree(matrix, steps.start, steps.stop, 1 - tie_tolerance, rows, tree_distances, merges)
        else:
            _follow_chain(matrix, steps.start, steps.stop, state)
    order = np.argsort(merges[:, 2], kind="stable")
    heights = merges[order, 2]
    tie_groups = np.cumsum(np.diff(heights, prepend=0) > tie_tolerance * heights)
    return np.column_stack([merges[order[np.lexsort((order, tie_groups))], :2], heights])


def build_linkage_matrix(merges: Float64Matrix) -> Float64Matrix:
    """Convert the output of `compute_merges` to SciPy's form: two node indices, the height and the row count."""
    linkage_matrix = np.column_stack([merges, np.zeros(len(merges))])
    _replace_rows_with_nodes(linkage_matrix, np.arange(2 * len(merges) + 1))
    return linkage_matrix


def cut_tree(linkage_matrix: Float64Matrix, cluster_count: int) -> Int64Vector:
    """Return each row's cluster, from 0, before the last `cluster_count` − 1 merges."""
    row_count = len(linkage_matrix) + 1
    parents, merge_count = np.arange(2 * row_count - 1), row_count - cluster_count
    parents[linkage_matrix[:merge_count, :2].astype(np.int64)] = row_count + np.arange(merge_count)[:, None]
    for _ in range(row_count.bit_length()):  # Pointer jumping.
        parents = parents[parents]
    return np.unique(parents[:row_count], return_inverse=True)[1]


@kernel()
def _extend_spanning_tree(
    matrix: PairMatrix,
    first_step: int,
    stop_step: int,
    tie_factor: float,
    remaining_rows: Int64Vector,
    tree_distances: Float64Vector,
    merges: Float64Matrix,
) -> None:
    """Prim's algorithm. `remaining_rows` are not yet in the tree, and `tree_distances` are their distances to it."""
    for step in range(first_step, stop_step):
        added_row = int(merges[step - 1, 1]) if step else 0
        kept_count, nearest_row, min_distance = 0, 0, np.inf
        for position in range(len(remaining_rows) - step):
            row = remaining_rows[position]
            if row != added_row:
                distance = min(tree_distances[position], get_dissimilarity(matrix, row, added_row))
                remaining_rows[kept_count], tree_distances[kept_count] = row, distance
                kept_count += 1
                if distance < min_distance * tie_factor:
                    nearest_row, min_distance = row, distance
        merges[step, 0], merges[step, 1], merges[step, 2] = added_row, nearest_row, min_distance


@kernel()
def _follow_chain(matrix: PairMatrix, first_step: int, stop_step: int, state: _ChainState) -> None:
    """Follow nearest neighbours until two clusters are each other's, merge them, and repeat for each step."""
    chain, chain_length, weights = state.chain, state.lengths[0], state.weights
    for step in range(first_step, stop_step):
        if chain_length == 0:
            chain_length, chain[0] = 1, 0
            while weights[chain[0]] == 0:
                chain[0] += 1
        while True:
            cluster = chain[chain_length - 1]
            if state.buffer_indices[cluster] == NO_INDEX:
                _read_buffer(matrix, state, cluster, step)
            previous = chain[chain_length - 2] if chain_length > 1 else NO_INDEX
            _replay_merges(state, cluster, step)
            nearest = _find_nearest(state.buffers[state.buffer_indices[cluster]], previous, state.tie_factor)
            if nearest == previous:
                break
            chain[chain_length] = nearest
            chain_length += 1
        chain_length -= 2
        _replay_merges(state, nearest, step)
        _merge_clusters(state, min(cluster, nearest), max(cluster, nearest), step)
    state.lengths[0] = chain_length


@kernel_helper()
def _read_buffer(matrix: PairMatrix, state: _ChainState, row: int, step: int) -> None:
    """Give `row` the first free buffer. Its distances to clusters with a buffer are in those; the rest are input."""
    owners, weights, index = state.buffer_owners, state.weights, 0
    while owners[index] != NO_INDEX:
        index += 1
    distances = state.buffers[index]
    for cell in range(len(distances)):
        distances[cell] = np.inf
    for other_index in range(state.lengths[2]):
        if owners[other_index] != NO_INDEX:
            distances[np.uint64(owners[other_index])] = state.buffers[other_index, np.uint64(row)]
    # The loops are minimal, so that the processor overlaps many cache misses.
    unread_count, stored_row, position = state.lengths[1] - 1, matrix.storage_indices[row], 0
    unread_rows, unread_offsets = state.unread_rows, state.unread_offsets
    while unread_rows[np.uint64(position)] != row:
        other = np.uint64(unread_rows[np.uint64(position)])
        distances[other] = matrix.values[np.uint64(unread_offsets[np.uint64(position)] + stored_row)]
        position += 1
    offset = unread_offsets[position]
    for later in range(np.uint64(position), np.uint64(unread_count)):
        other = np.uint64(unread_rows[later + np.uint64(1)])
        unread_rows[later], unread_offsets[later] = other, unread_offsets[later + np.uint64(1)]
        distances[other] = matrix.values[np.uint64(offset + matrix.storage_indices[other])]
    if state.rule == WARD and state.has_weights:
        for other in unread_rows[:unread_count]:
            distances[other] *= np.sqrt(2 * weights[row] * weights[other] / (weights[row] + weights[other]))
    owners[index], state.buffer_indices[row], state.replayed_steps[row] = row, index, step
    state.lengths[1], state.lengths[2] = unread_count, max(state.lengths[2], index + 1)


@kernel_helper()
def _replay_merges(state: _ChainState, cluster: int, step: int) -> None:
    """Apply the merges before `step` to the buffer of `cluster`."""
    distances, weight = state.buffers[state.buffer_indices[cluster]], state.weights[cluster]
    for past_step in range(state.replayed_steps[cluster], step):
        merge = state.merges[past_step]
        x, y = np.uint64(np.int64(merge[0])), np.uint64(np.int64(merge[1]))
        distances[y] = _update_distance(state.rule, distances[x], distances[y], merge[2], merge[3], merge[4], weight)
        distances[x] = np.inf
    state.replayed_steps[cluster] = step


@kernel_helper()
def _find_nearest(distances: Float64Vector, preferred: int, tie_factor: float) -> int:
    """Return the index of the minimum. A tie goes to `preferred`, unless that is NO_INDEX, and then to the first."""
    nearest, bound = preferred, np.inf if preferred == NO_INDEX else distances[preferred] * tie_factor
    for start in range(0, len(distances) - LANE_COUNT, LANE_COUNT):
        mask = pack_mask(bound > load_vector(distances, start, LANE_COUNT))
        while mask:
            index = start + trailing_zeros(mask)
            mask &= mask - 1
            if distances[index] < bound:
                nearest, bound = index, distances[index] * tie_factor
    return nearest


@kernel_helper()
def _merge_clusters(state: _ChainState, x: int, y: int, step: int) -> None:
    """Absorb cluster `x` into cluster `y`, whose buffers are both up to date, and release that of `x`."""
    x_distances, y_distances = state.buffers[state.buffer_indices[x]], state.buffers[state.buffer_indices[y]]
    rule, weights, merge = state.rule, state.weights, state.merges[step]
    height, x_weight, y_weight = y_distances[x], weights[x], weights[y]
    for other in range(len(weights)):
        y_distances[other] = _update_distance(
            rule, x_distances[other], y_distances[other], height, x_weight, y_weight, weights[other]
        )
    merge[0], merge[1], merge[2], merge[3], merge[4] = x, y, height, x_weight, y_weight
    weights[x], weights[y], state.replayed_steps[y] = 0, x_weight + y_weight, step + 1
    state.buffer_owners[state.buffer_indices[x]] = NO_INDEX


@kernel_helper(forceinline=True)
def _update_distance(
    rule: int, to_x: float, to_y: float, height: float, x_weight: float, y_weight: float, weight: float
) -> float:
    """The Lance–Williams distance from a cluster of `weight` to the union of x and y. Infinity propagates."""
    if rule == AVERAGE:
        return (x_weight * to_x + y_weight * to_y) / (x_weight + y_weight)
    if rule == COMPLETE:
        return max(to_x, to_y)
    scale = 1.0 / (x_weight + y_weight + weight)
    square = (weight + x_weight) * scale * to_x * to_x + (weight + y_weight) * scale * to_y * to_y
    return float(np.sqrt(square - weight * scale * height * height))


@kernel()
def _replace_rows_with_nodes(linkage_matrix: Float64Matrix, parents: Int64Vector) -> None:
    """Replace each merge's two rows with the nodes that contain them (union-find), and count the merged rows."""
    row_count = len(linkage_matrix) + 1
    for step in range(row_count - 1):
        merge = linkage_matrix[step]
        for side in range(2):
            node = int(merge[side])
            while parents[node] != node:
                parents[node] = parents[parents[node]]
                node = parents[node]
            parents[node], merge[side] = row_count + step, node
            merge[3] += linkage_matrix[node - row_count, 3] if node >= row_count else 1
        if merge[0] > merge[1]:
            merge[0], merge[1] = merge[1], merge[0]
