"""The SIMD loops along one diagonal, which take most of a fit's time.

`coordinates` are float32, with each axis stored twice in succession (see `diagonals`), and scaled so that disparities
are at most `MAX_DISTANCE`. A pair's *bounds* are its lowest and highest permitted disparity, packed into the low and
high 16 bits of one word. Bounds of 0 mark an unknown pair.
"""

import numpy as np

from ordina.core.arrays import Float32Matrix, Int64Vector, UInt16Vector, UInt32Vector
from ordina.core.ordination.nmds.binning import BANDED_FLAG
from ordina.core.ordination.nmds.kernels import KernelBool, fast_helper, specialize_dimensions
from ordina.core.simd.float32 import (
    LANE_COUNT,
    allocate_stack_vectors,
    clamp_vector,
    create_zero_vector,
    estimate_inverse_sqrt,
    load_halves,
    load_vector,
    store_vector,
    sum_lanes,
)
from ordina.core.simd.vectors import SimdVector, select_lanes

MAX_DISTANCE = 2**16 - 1
# A cell's accumulator holds a pair count above a fixed-point sum of distances, so one addition updates both.
FIXED_POINT_SCALE, COUNT_SHIFT = 4, 40
MAX_AXIS_COUNT = 11  # The most dimensions that a request permits, and the auxiliary one.
MIN_SQUARED_DISTANCE = 1e-12  # Prevents division by zero for coincident points.


@fast_helper(forceinline=True)
def compute_inverse_distances(squares: SimdVector, is_precise: KernelBool) -> SimdVector:
    """A Newton step reaches float32 precision. Stochastic gradients do not need it, but a line search does."""
    estimate = estimate_inverse_sqrt(squares)
    return estimate * (1.5 - (0.5 * estimate) * (squares * estimate)) if is_precise else estimate


@fast_helper(forceinline=True)
def compute_pair_terms(
    squares: SimdVector, bounds: UInt32Vector, index: int, squared_stress: float, is_precise: KernelBool
) -> tuple[SimdVector, SimdVector, SimdVector]:
    """Return residuals, distances and gradient coefficients, each 0 for an unknown pair.

    A pair's gradient is its coefficient, (d − d̂) ÷ d − stress², times the difference of its coordinates. The second
    term is the derivative of the denominator of stress.
    """
    lower, upper = load_halves(bounds, index)
    inverse_distance = select_lanes(upper > 0, compute_inverse_distances(squares, is_precise), 0)
    distance = squares * inverse_distance
    residual = distance - clamp_vector(distance, lower, upper)
    return residual, distance, (residual - distance * squared_stress) * inverse_distance


@specialize_dimensions
def accumulate_cell_sums(
    dimension_count: int,
    coordinates: Float32Matrix,
    first_row: int,
    offset: int,
    codes: UInt16Vector,
    band_count: int,
    cell_buffer: UInt32Vector,
    distance_buffer: UInt32Vector,
    accumulators: Int64Vector,
) -> float:
    """Add each pair's distance to its cell's accumulator. Return the known pairs' sum of squared distances."""
    square_sums = create_zero_vector()
    for index in range(0, len(codes), LANE_COUNT):
        row, code = first_row + index, load_vector(codes, index)
        squares = create_zero_vector() + MIN_SQUARED_DISTANCE
        for axis in range(dimension_count):
            difference = load_vector(coordinates[axis], row) - load_vector(coordinates[axis], row + offset)
            squares += difference * difference
        distance = squares * compute_inverse_distances(squares, np.bool_(True))
        square_sums += select_lanes(code > 0, squares, 0)
        banded_cell = code - BANDED_FLAG + distance * (band_count / MAX_DISTANCE)
        store_vector(cell_buffer, index, select_lanes(code >= BANDED_FLAG, banded_cell, code))
        store_vector(distance_buffer, index, distance * FIXED_POINT_SCALE + 0.5)
    for index in range(len(codes)):
        accumulators[cell_buffer[index]] += np.int64(distance_buffer[index]) + (1 << COUNT_SHIFT)
    return float(sum_lanes(square_sums))


@fast_helper(forceinline=True)
def gather_bounds(bin_bounds: UInt32Vector, codes: UInt16Vector, pair_bounds: UInt32Vector) -> None:
    for index in range(len(codes)):
        pair_bounds[index] = bin_bounds[codes[index] & np.uint16(BANDED_FLAG - 1)]


@specialize_dimensions
def accumulate_gradient(
    dimension_count: int,
    coordinates: Float32Matrix,
    first_row: int,
    offset: int,
    bounds: UInt32Vector,
    squared_stress: float,
    weight: float,
    is_precise: KernelBool,
    gradients: Float32Matrix,
) -> tuple[float, float]:
    """Add `weight` times each pair's gradient. Return the sums of squared residuals and of squared distances.

    `gradients` has one row per axis for the pairs' first rows, then one per axis for their second rows. Separate rows
    prevent a vector load from overlapping the preceding store, which would stall the processor.
    """
    residual_sums, square_sums = create_zero_vector(), create_zero_vector()
    differences = allocate_stack_vectors(MAX_AXIS_COUNT)
    for index in range(0, len(bounds), LANE_COUNT):
        first, second = first_row + index, first_row + index + offset
        squares = create_zero_vector() + MIN_SQUARED_DISTANCE
        for axis in range(dimension_count):
            differences[axis] = load_vector(coordinates[axis], first) - load_vector(coordinates[axis], second)
            squares += differences[axis] * differences[axis]
        residual, distance, coefficient = compute_pair_terms(squares, bounds, index, squared_stress, is_precise)
        residual_sums, square_sums = residual_sums + residual * residual, square_sums + distance * distance
        for axis in range(dimension_count):
            term = coefficient * weight * differences[axis]
            first_gradient, second_gradient = gradients[axis], gradients[dimension_count + axis]
            store_vector(first_gradient, first, load_vector(first_gradient, first) + term)
            store_vector(second_gradient, second, load_vector(second_gradient, second) - term)
    return float(sum_lanes(residual_sums)), float(sum_lanes(square_sums))


@fast_helper(forceinline=True)
def clear_gradients(gradients: Float32Matrix) -> None:
    for axis in range(len(gradients)):
        for index in range(0, gradients.shape[1], LANE_COUNT):
            store_vector(gradients[axis], index, create_zero_vector())
