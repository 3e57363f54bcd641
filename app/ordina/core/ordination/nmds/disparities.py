"""Disparities fitted to one configuration and held fixed while other configurations are optimized.

The regression is similar in all local minima. With fixed disparities a pair costs a quarter as much, and the stress
is an upper bound that is tight near the original configuration.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float32Vector, Int64Vector, UInt16Vector, UInt32Matrix, UInt32Vector
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.kernels import fast_kernel
from ordina.core.ordination.nmds.sweeps import gather_bounds
from ordina.core.ordination.nmds.workspace import BLENDED_TERMS, MONOTONE_TERM, SCALARS_DTYPE, Workspace
from ordina.core.simd.float32 import allocate_aligned_zeros


class FixedDisparities(NamedTuple):
    dimension_count: int
    row_count: int
    offsets: Int64Vector
    bin_bounds: UInt32Matrix  # As in `Workspace`.
    pair_bounds: UInt32Matrix
    inverse_degrees: Float32Vector  # 1 ÷ each row's known pairs per diagonal; 0 for padding.
    known_fraction: float
    squared_stress: float  # Of the original configuration,
    norm: float  # and its Frobenius norm.


def extract_disparities(pairs: BinnedPairs, workspace: Workspace) -> FixedDisparities:
    """Expand the regression of the workspace's last evaluation to all of `pairs`, which may have more diagonals."""
    row_count, bin_bounds = pairs.row_count, workspace.bin_bounds.copy()
    pair_bounds = allocate_aligned_zeros(*pairs.codes.shape).view(np.uint32)
    _expand_bounds(
        bin_bounds[BLENDED_TERMS if pairs.metric_weight else MONOTONE_TERM], pairs.codes.ravel(), pair_bounds.ravel()
    )
    inverse_degrees = np.zeros(pair_bounds.shape[1], dtype=np.float32)
    inverse_degrees[:row_count] = 1 / pairs.mean_degrees
    return FixedDisparities(
        dimension_count=len(workspace.coordinates),
        row_count=row_count,
        offsets=pairs.offsets,
        bin_bounds=bin_bounds,
        pair_bounds=pair_bounds,
        inverse_degrees=inverse_degrees,
        known_fraction=pairs.known_fraction,
        squared_stress=max(workspace.scalars[0]["squared_stress"], 1e-6),
        norm=float(np.linalg.norm(workspace.coordinates[:, :row_count])),
    )


def create_fixed_workspace(disparities: FixedDisparities, workspace: Workspace) -> Workspace:
    """Return a workspace that shares the buffers of `workspace` and evaluates stress against `disparities`."""
    return workspace._replace(
        fixed_bounds=disparities.pair_bounds,
        bin_bounds=disparities.bin_bounds,
        scalars=np.array([(0, disparities.squared_stress, disparities.norm)], dtype=SCALARS_DTYPE),
        gradients=workspace.gradients[:1],
        square_sums=workspace.square_sums[:1],
    )


@fast_kernel()
def _expand_bounds(bin_bounds: UInt32Vector, codes: UInt16Vector, pair_bounds: UInt32Vector) -> None:
    gather_bounds(bin_bounds, codes, pair_bounds)
