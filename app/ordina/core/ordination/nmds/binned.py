"""Binned stress: the float32 approximation of squared stress that the search minimizes. It is never reported.

Exact stress visits the pairs in rank order, which is random access, and sorts every tie. Binned stress requires the
pairs of a bin (see `binning`) to share a disparity. The regression then needs only each cell's count and sum of
distances, and both passes over the pairs follow the circulant layout. An evaluation has the steps of `Phase`.

The regression gives each bin a lower and an upper bound, and a pair's disparity is its distance clamped to them. The
bounds of an ordinary bin are equal. Those of a banded tie differ, which is the primary approach to ties.

The objective is (1 − w) × monotone stress² + w × linear stress², where w is `metric_weight`. With fixed disparities
(see `disparities`), the two regression phases are skipped.
"""

from enum import IntEnum

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.kernels import fast_helper, fast_kernel
from ordina.core.ordination.nmds.regression import push_block
from ordina.core.ordination.nmds.sweeps import (
    COUNT_SHIFT,
    FIXED_POINT_SCALE,
    MAX_DISTANCE,
    accumulate_cell_sums,
    accumulate_gradient,
    clear_gradients,
    gather_bounds,
)
from ordina.core.ordination.nmds.workspace import (
    BLENDED_TERMS,
    DISTANCE_SQUARES,
    LINEAR_TERM,
    MONOTONE_TERM,
    RESIDUAL_SQUARES,
    ROWS_PER_TILE,
    Workspace,
)
from ordina.core.runtime.threads import parallel_map
from ordina.core.simd.float32 import LANE_COUNT


class Phase(IntEnum):
    LOAD_COORDINATES = 0  # Scale the configuration into the workspace.
    SUM_CELLS = 1  # Per partition: count and sum the distances by cell.
    FIT_BOUNDS = 2  # Regress over the cells.
    SUM_GRADIENTS = 3  # Per partition: sum the residuals and their gradients.
    REDUCE_PARTITIONS = 4


PHASE_COUNT = len(Phase)


def evaluate_binned_stress(
    pairs: BinnedPairs, workspace: Workspace, coordinates: Float64Matrix, gradient: Float64Matrix
) -> float:
    """Return squared stress and write its gradient, using all threads."""
    arguments, partitions = (pairs, workspace, coordinates.ravel(), gradient.ravel()), range(len(workspace.gradients))
    _run_phase_from_python(*arguments, Phase.LOAD_COORDINATES.value, 0)
    parallel_map(lambda partition: _run_phase_from_python(*arguments, Phase.SUM_CELLS.value, partition), partitions)
    _run_phase_from_python(*arguments, Phase.FIT_BOUNDS.value, 0)
    parallel_map(lambda partition: _run_phase_from_python(*arguments, Phase.SUM_GRADIENTS.value, partition), partitions)
    return _run_phase_from_python(*arguments, Phase.REDUCE_PARTITIONS.value, 0)


@fast_kernel()
def _run_phase_from_python(
    pairs: BinnedPairs,
    workspace: Workspace,
    position: Float64Vector,
    gradient: Float64Vector,
    phase: int,
    partition: int,
) -> float:
    return run_phase(pairs, workspace, position, gradient, phase, partition)


@fast_helper(inline="always")
def run_phase(
    pairs: BinnedPairs,
    workspace: Workspace,
    position: Float64Vector,
    gradient: Float64Vector,
    phase: int,
    partition: int,
) -> float:
    if phase == Phase.LOAD_COORDINATES.value:
        _load_coordinates(pairs.row_count, workspace, position)
    elif phase == Phase.SUM_CELLS.value and not len(workspace.fixed_bounds):
        _sum_cells(pairs, workspace, partition)
    elif phase == Phase.FIT_BOUNDS.value and not len(workspace.fixed_bounds):
        _fit_bounds(pairs, workspace)
    elif phase == Phase.SUM_GRADIENTS.value:
        _sum_gradients(pairs, workspace, partition)
    elif phase == Phase.REDUCE_PARTITIONS.value:
        return _reduce_partitions(pairs.row_count, workspace, position, gradient)
    return 0.0


@fast_helper()
def _load_coordinates(row_count: int, workspace: Workspace, position: Float64Vector) -> None:
    """Scale the configuration to a diameter below `MAX_DISTANCE`, or to the norm that fixed disparities assume."""
    max_square = total_square = 1e-300
    for row in range(row_count):
        square = 0.0
        for axis in range(len(workspace.coordinates)):
            square += position[np.uint64(axis * row_count + row)] ** 2
        max_square, total_square = max(max_square, square), total_square + square
    scale, max_coordinate = 0.499 * MAX_DISTANCE / np.sqrt(max_square), MAX_DISTANCE / 2
    if len(workspace.fixed_bounds):
        scale, max_coordinate = workspace.scalars[0]["fixed_norm"] / np.sqrt(total_square), 1e12
    workspace.scalars[0]["scale"] = scale
    for axis in range(len(workspace.coordinates)):
        values = position[axis * row_count :]
        first_copy, second_copy = workspace.coordinates[axis], workspace.coordinates[axis, row_count:]
        for row in range(row_count):
            # Distances become unchecked indices, so a NaN must be replaced too.
            first_copy[row] = second_copy[row] = (
                values[row] * scale if abs(values[row] * scale) < max_coordinate else 0.0
            )


@fast_helper(forceinline=True)
def _get_partition_diagonals(pairs: BinnedPairs, workspace: Workspace, partition: int) -> range:
    diagonal_count, partition_count = len(pairs.offsets), len(workspace.gradients)
    return range(diagonal_count * partition // partition_count, diagonal_count * (partition + 1) // partition_count)


@fast_helper()
def _sum_cells(pairs: BinnedPairs, workspace: Workspace, partition: int) -> None:
    coordinates, accumulators, square_sum = workspace.coordinates, workspace.accumulators[partition], 0.0
    cells, distances = (
        workspace.tile_buffers[partition],
        workspace.tile_buffers[partition, ROWS_PER_TILE + LANE_COUNT :],
    )
    for cell in range(len(accumulators)):
        accumulators[cell] = 0
    for row in range(0, pairs.codes.shape[1], ROWS_PER_TILE):
        for diagonal in _get_partition_diagonals(pairs, workspace, partition):
            codes, offset = pairs.codes[diagonal, row : row + ROWS_PER_TILE], pairs.offsets[diagonal]
            square_sum += accumulate_cell_sums(
                len(coordinates), coordinates, row, offset, codes, pairs.band_count, cells, distances, accumulators
            )
    workspace.square_sums[partition, DISTANCE_SQUARES] = square_sum


@fast_helper(forceinline=True)
def _get_cell_totals(accumulators: Int64Matrix, cell: int) -> tuple[float, int]:
    """Return a cell's sum of distances and its pair count, over all partitions."""
    fixed_point_sum, count = 0, 0
    for partition in range(len(accumulators)):
        accumulator = accumulators[partition, np.uint64(cell)]
        fixed_point_sum += accumulator & ((1 << COUNT_SHIFT) - 1)
        count += accumulator >> COUNT_SHIFT
    return fixed_point_sum / FIXED_POINT_SCALE, count


@fast_helper()
def _fit_bounds(pairs: BinnedPairs, workspace: Workspace) -> None:
    """Set each bin's bounds for both terms, and estimate squared stress from the explained sums of squares."""
    first_cells, block_sums, block_counts = pairs.first_cells, workspace.block_sums, workspace.block_counts
    monotone, linear = workspace.bin_bound_halves[MONOTONE_TERM], workspace.bin_bound_halves[LINEAR_TERM]
    bin_sizes, block_count = workspace.accumulators[0], np.int64(0)  # Overwrites each bin's first cell once it is read.

    # Pool adjacent violators over the cells, and collect the moments of the linear regression.
    pair_count = distance_sum = target_sum = target_square_sum = product_sum = 0.0
    for bin_index in range(len(first_cells) - 1):
        bin_sum, bin_size, target = 0.0, 0, pairs.metric_targets[bin_index]
        for cell in range(first_cells[bin_index], first_cells[bin_index + 1]):
            cell_sum, cell_size = _get_cell_totals(workspace.accumulators, cell)
            if cell_size:
                block_count = push_block(block_sums, block_counts, block_count, cell_sum, cell_size)
                bin_sum, bin_size = bin_sum + cell_sum, bin_size + cell_size
        bin_sizes[first_cells[bin_index]] = bin_size
        pair_count += bin_size
        distance_sum += bin_sum
        product_sum += target * bin_sum
        target_sum += target * bin_size
        target_square_sum += target**2 * bin_size
    covariance = max(product_sum - target_sum * distance_sum / pair_count, 0.0)
    slope = covariance / (target_square_sum - target_sum**2 / pair_count + 1e-300)

    # Traverse the bins and the blocks together. A bin's bounds are the means of its first and last block.
    block, block_remainder, block_mean, explained_squares = -1, 0, 0.0, 0.0
    previous_cell, previous_upper, is_previous_banded = 0, 0.0, False
    for bin_index in range(len(first_cells) - 1):
        cell, is_banded = first_cells[bin_index], first_cells[bin_index + 1] - first_cells[bin_index] > 1
        prediction = distance_sum / pair_count + slope * (pairs.metric_targets[bin_index] - target_sum / pair_count)
        linear[2 * cell] = linear[2 * cell + 1] = _round_bound(prediction)
        bin_remainder, lower = bin_sizes[cell], -1.0
        if not bin_remainder:
            monotone[2 * cell] = monotone[2 * cell + 1] = _round_bound(block_mean)
            continue
        while bin_remainder:
            if not block_remainder:
                block += 1
                block_remainder, block_mean = block_counts[block], block_sums[block] / block_counts[block]
                explained_squares += block_mean * block_sums[block]
            lower, overlap = block_mean if lower < 0 else lower, min(bin_remainder, block_remainder)
            bin_remainder, block_remainder = bin_remainder - overlap, block_remainder - overlap
        # The pairs in a tie's outer cells are constrained only by the adjacent bins, so its bounds extend to those.
        if is_banded:
            lower = (previous_upper + lower) / 2 if is_previous_banded else previous_upper
        if is_previous_banded:
            monotone[2 * previous_cell + 1] = _round_bound(lower)
        monotone[2 * cell] = _round_bound(lower)
        monotone[2 * cell + 1] = MAX_DISTANCE if is_banded else _round_bound(block_mean)
        previous_cell, previous_upper, is_previous_banded = cell, block_mean, is_banded
    blended, weight = workspace.bin_bound_halves[BLENDED_TERMS], pairs.metric_weight
    for index in range(2, len(blended) if weight else 0):
        blended[index] = _round_bound((1 - weight) * monotone[index] + weight * linear[index])
    explained_squares += weight * (distance_sum**2 / pair_count + slope * covariance - explained_squares)
    distance_squares = _sum_column(workspace.square_sums, DISTANCE_SQUARES)
    workspace.scalars[0]["squared_stress"] = max(1 - explained_squares / distance_squares, 0.0)


@fast_helper(forceinline=True)
def _round_bound(distance: float) -> int:
    return int(min(max(distance + 0.5, 1.0), MAX_DISTANCE))


@fast_helper()
def _sum_gradients(pairs: BinnedPairs, workspace: Workspace, partition: int) -> None:
    coordinates, gradients = workspace.coordinates, workspace.gradients[partition]
    squared_stress, is_fixed = workspace.scalars[0]["squared_stress"], len(workspace.fixed_bounds) > 0
    residual_squares = distance_squares = 0.0
    clear_gradients(gradients)
    for term in range(2):
        metric_weight = 0.0 if is_fixed else pairs.metric_weight
        weight = metric_weight if term == LINEAR_TERM else 1 - metric_weight
        for row in range(0, pairs.codes.shape[1] if weight else 0, ROWS_PER_TILE):
            for diagonal in _get_partition_diagonals(pairs, workspace, partition):
                codes, offset = pairs.codes[diagonal, row : row + ROWS_PER_TILE], pairs.offsets[diagonal]
                if is_fixed:
                    bounds = workspace.fixed_bounds[diagonal, row : row + ROWS_PER_TILE]
                else:
                    bounds = workspace.tile_buffers[partition, : len(codes)]
                    gather_bounds(workspace.bin_bounds[term], codes, bounds)
                residual_sum, square_sum = accumulate_gradient(
                    len(coordinates),
                    coordinates,
                    row,
                    offset,
                    bounds,
                    squared_stress,
                    weight,
                    np.bool_(True),
                    gradients,
                )
                residual_squares += weight * residual_sum
                distance_squares += weight * square_sum
    workspace.square_sums[partition, DISTANCE_SQUARES] = distance_squares
    workspace.square_sums[partition, RESIDUAL_SQUARES] = residual_squares


@fast_helper()
def _reduce_partitions(row_count: int, workspace: Workspace, position: Float64Vector, gradient: Float64Vector) -> float:
    """Sum the partitions' gradients into `gradient`, and return squared stress."""
    dimension_count, distance_squares = len(workspace.coordinates), _sum_column(workspace.square_sums, DISTANCE_SQUARES)
    factor, radial_component, position_square = 2 * workspace.scalars[0]["scale"] / distance_squares, 0.0, 0.0
    for axis in range(dimension_count):
        axis_gradient = gradient[axis * row_count : (axis + 1) * row_count]
        for row in range(row_count):
            axis_gradient[row] = 0
        for partition in range(len(workspace.gradients)):
            first, second = workspace.gradients[partition, axis], workspace.gradients[partition, dimension_count + axis]
            wrapped = second[row_count:]
            for row in range(row_count):
                axis_gradient[row] += factor * (first[row] + second[row] + wrapped[row])
    # Stress is scale-invariant, so a radial component is only the error of the estimated `squared_stress`.
    for index in range(len(position)):
        radial_component += gradient[index] * position[index]
        position_square += position[index] ** 2
    for index in range(len(position)):
        gradient[index] -= radial_component / position_square * position[index]
    return _sum_column(workspace.square_sums, RESIDUAL_SQUARES) / distance_squares


@fast_helper(forceinline=True)
def _sum_column(matrix: Float64Matrix, column: int) -> float:
    total = 0.0
    for row in range(len(matrix)):
        total += matrix[row, column]
    return total
