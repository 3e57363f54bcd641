"""The buffers of one evaluation of binned stress."""

from typing import Annotated, NamedTuple

import numba as nb
import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import (
    Float32Matrix,
    Float32Tensor,
    Float64Matrix,
    Float64Vector,
    Int64Matrix,
    UInt16Matrix,
    UInt32Matrix,
    UInt32Vector,
)
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.sweeps import COUNT_SHIFT, FIXED_POINT_SCALE, MAX_DISTANCE
from ordina.core.simd.float32 import LANE_COUNT, allocate_aligned_zeros

ROWS_PER_TILE = 1024  # Keeps a tile's coordinates, gradients and buffers in the L1 cache.
MIN_PAIRS_PER_PARTITION, MAX_PARTITION_COUNT = 200_000, 16  # A smaller partition does not repay a thread handoff.
MAX_PAIRS_PER_PARTITION = 2**COUNT_SHIFT // (FIXED_POINT_SCALE * MAX_DISTANCE)  # More could overflow an accumulator.
MONOTONE_TERM, LINEAR_TERM, BLENDED_TERMS = range(3)  # Rows of `bin_bounds`. The last is set if `metric_weight` > 0.
DISTANCE_SQUARES, RESIDUAL_SQUARES = range(2)  # Columns of `square_sums`.

SCALARS_DTYPE = np.dtype(
    [
        ("scale", np.float64),  # From the optimizer's coordinates to the workspace's.
        ("squared_stress", np.float64),  # As estimated by the regression.
        ("fixed_norm", np.float64),  # The Frobenius norm of the configuration that `fixed_bounds` were fitted to.
    ]
)


class Workspace(NamedTuple):
    """The diagonals are divided into partitions, which can run on separate threads. Their number depends only on the
    pair count, so sums do not depend on the thread count."""

    coordinates: Float32Matrix  # See `sweeps`.
    bin_bounds: UInt32Matrix  # (term, cell), set at each bin's first cell.
    bin_bound_halves: UInt16Matrix  # The same memory: lower bounds at even indices, upper bounds at odd ones.
    fixed_bounds: UInt32Matrix  # Each pair's bounds if disparities are fixed; otherwise empty.
    block_sums: Float64Vector  # The stack of pool-adjacent-violators.
    block_counts: UInt32Vector
    scalars: Annotated[NDArray[np.void], nb.from_dtype(SCALARS_DTYPE)[::1]]  # One mutable record.
    # The first index of the remaining arrays is the partition.
    accumulators: Int64Matrix
    gradients: Float32Tensor
    tile_buffers: UInt32Matrix
    square_sums: Float64Matrix


def create_workspace(pairs: BinnedPairs, dimension_count: int) -> Workspace:
    diagonal_count, padded_row_count = pairs.codes.shape
    partition_count = max(
        min(pairs.codes.size // MIN_PAIRS_PER_PARTITION // 2 * 2, MAX_PARTITION_COUNT),
        -(-diagonal_count // (MAX_PAIRS_PER_PARTITION // padded_row_count)),
    )
    cell_count = pairs.first_cells[-1]
    bin_bounds = np.zeros((3, cell_count), dtype=np.uint32)
    return Workspace(
        coordinates=allocate_aligned_zeros(dimension_count, 2 * padded_row_count),
        bin_bounds=bin_bounds,
        bin_bound_halves=bin_bounds.view(np.uint16),
        fixed_bounds=bin_bounds[:0],
        block_sums=np.empty(cell_count),
        block_counts=np.empty(cell_count, dtype=np.uint32),
        scalars=np.zeros(1, dtype=SCALARS_DTYPE),
        accumulators=np.empty((partition_count, cell_count), dtype=np.int64),
        gradients=allocate_aligned_zeros(partition_count, 2 * dimension_count, 2 * padded_row_count),
        tile_buffers=allocate_aligned_zeros(partition_count, 2 * ROWS_PER_TILE + LANE_COUNT).view(np.uint32),
        square_sums=np.empty((partition_count, 16)),  # Padded, so that partitions share no cache line.
    )
