"""Optimization of one point against fixed landmarks. Relocation and out-of-sample embedding both use it."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float32Matrix, Float32Vector, UInt32Vector
from ordina.core.ordination.nmds.kernels import KernelInt, fast_helper, specialize_dimensions
from ordina.core.ordination.nmds.sweeps import MAX_AXIS_COUNT, MIN_SQUARED_DISTANCE, compute_pair_terms
from ordina.core.simd.float32 import (
    LANE_COUNT,
    allocate_stack_vectors,
    create_zero_vector,
    load_vector,
    sum_lanes,
)


class Landmarks(NamedTuple):
    """Buffers for the fixed points, in the units of `sweeps`, padded to whole SIMD vectors with bounds of 0."""

    coordinates: Float32Matrix
    bounds: UInt32Vector
    positions: Float32Matrix  # Three scratch positions for the moving point.


def allocate_landmarks(dimension_count: int, landmark_count: int) -> Landmarks:
    coordinates = np.zeros((dimension_count, landmark_count + LANE_COUNT), dtype=np.float32)
    bounds = np.zeros(landmark_count + LANE_COUNT, dtype=np.uint32)
    return Landmarks(coordinates, bounds, np.empty((3, dimension_count), dtype=np.float32))


@fast_helper()
def optimize_point(
    landmarks: Landmarks,
    landmark_count: KernelInt,
    known_count: KernelInt,
    position: Float32Vector,
    squared_stress: float,
    step_count: KernelInt,
) -> tuple[float, float]:
    """Lower the point's cost, Σ(d − d̂)² − stress² × Σd², by majorization steps on the first `landmark_count` landmarks.

    `known_count` of those have bounds. Returns the cost and Σ(d − d̂)², both from before the last step.
    """
    # Majorization converges with over-relaxation by any factor below 2. In one dimension its own step is exact.
    step_size = (1.8 if len(position) > 1 else 1.0) / max(known_count, 1)
    residual_sum = square_sum = 0.0
    for _ in range(step_count):
        residual_sum, square_sum = _take_step(
            len(position), landmarks, landmark_count, position, squared_stress, step_size
        )
    return residual_sum - squared_stress * square_sum, residual_sum


@specialize_dimensions
def _take_step(
    dimension_count: int,
    landmarks: Landmarks,
    landmark_count: KernelInt,
    position: Float32Vector,
    squared_stress: float,
    step_size: float,
) -> tuple[float, float]:
    residual_sums, square_sums = create_zero_vector(), create_zero_vector()
    point, gradients = allocate_stack_vectors(MAX_AXIS_COUNT), allocate_stack_vectors(MAX_AXIS_COUNT)
    differences = allocate_stack_vectors(MAX_AXIS_COUNT)
    for axis in range(dimension_count):
        point[axis], gradients[axis] = create_zero_vector() + position[axis], create_zero_vector()
    for index in range(0, landmark_count, LANE_COUNT):
        squares = create_zero_vector() + MIN_SQUARED_DISTANCE
        for axis in range(dimension_count):
            differences[axis] = point[axis] - load_vector(landmarks.coordinates[axis], index)
            squares += differences[axis] * differences[axis]
        residual, distance, coefficient = compute_pair_terms(
            squares, landmarks.bounds, index, squared_stress, np.bool_(True)
        )
        residual_sums, square_sums = residual_sums + residual * residual, square_sums + distance * distance
        for axis in range(dimension_count):
            gradients[axis] += coefficient * differences[axis]
    for axis in range(dimension_count):
        position[axis] -= step_size * sum_lanes(gradients[axis])
    return float(sum_lanes(residual_sums)), float(sum_lanes(square_sums))


@fast_helper(forceinline=True)
def copy_position(source: Float32Vector, destination: Float32Vector) -> None:
    for axis in range(len(source)):
        destination[axis] = source[axis]


@fast_helper(forceinline=True)
def compute_squared_distance(first: Float32Vector, second: Float32Vector) -> float:
    square = 0.0
    for axis in range(len(first)):
        square += (first[axis] - second[axis]) ** 2
    return square
