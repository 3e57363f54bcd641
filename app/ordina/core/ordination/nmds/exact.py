"""Kruskal's stress-1 by its definition, in float64. It finishes each fit and gives every reported figure."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector, UInt32Vector
from ordina.core.ordination.nmds.diagonals import CirculantLayout
from ordina.core.ordination.nmds.kernels import fast_helper, fast_kernel, specialize_dimensions, sum_products
from ordina.core.ordination.nmds.regression import LinearRegression, MonotoneRegression
from ordina.core.runtime.threads import parallel_map, split_range

MIN_PAIRS_PER_CHUNK, MAX_CHUNK_COUNT = 2**16, 32


@dataclass
class StressEvaluation:
    coordinates: Float64Matrix
    disparities: Float64Vector  # In rank order.
    row_residual_squares: Float64Vector  # Each pair counts for both of its rows.
    distance_squares: float
    distance_sum: float

    @property
    def stress(self) -> float:
        return float(np.sqrt(self.row_residual_squares.sum() / 2 / self.distance_squares))


class ExactStress:
    """An `Objective`. Evaluation reorders the ranking's ties, so it is not thread-safe."""

    def __init__(self, layout: CirculantLayout, regression: MonotoneRegression | LinearRegression) -> None:
        self.layout, self.regression = layout, regression
        pair_count = len(regression.ranking.slots)
        # Each chunk has its own sums for all rows, which must not outweigh its pairs.
        chunk_size = max(MIN_PAIRS_PER_CHUNK, -(-pair_count // MAX_CHUNK_COUNT), layout.row_count)
        self.chunks = split_range(pair_count, chunk_size)
        self.distances = np.empty(pair_count)
        self.last_evaluation: StressEvaluation | None = None

    def evaluate_configuration(self, coordinates: Float64Matrix) -> StressEvaluation:
        """The result shares buffers with this object, and is valid until the next evaluation."""
        if self.last_evaluation is None or not np.array_equal(coordinates, self.last_evaluation.coordinates):
            self(coordinates, np.empty_like(coordinates))
        assert self.last_evaluation
        return self.last_evaluation

    def __call__(self, coordinates: Float64Matrix, gradient: Float64Matrix) -> float:
        slots, offsets, stride = self.regression.ranking.slots, self.layout.offsets, self.layout.padded_row_count
        points, distances = np.ascontiguousarray(coordinates.T), self.distances

        def sum_gradients(targets: Float64Vector, squared_stress: float) -> Float64Matrix:
            def sum_chunk(chunk: slice) -> Float64Matrix:
                sums = np.zeros((len(points) + 1, len(coordinates) + 1))
                _sum_gradients(slots[chunk], offsets, stride, points, targets[chunk], squared_stress, sums)
                return sums

            return reduce(np.add, parallel_map(sum_chunk, self.chunks))

        parallel_map(
            lambda chunk: _compute_distances(slots[chunk], offsets, stride, points, distances[chunk]), self.chunks
        )
        self.regression.sort_ties(distances)
        distance_squares = sum_products(distances, distances)
        disparities, gradient_targets = self.regression.fit_disparities(distances)
        # The residuals of a projection are orthogonal to it, which gives squared stress without another pass.
        sums = sum_gradients(disparities, 1 - sum_products(disparities, disparities) / (distance_squares or np.nan))
        evaluation = StressEvaluation(coordinates.copy(), disparities, sums[:-1, -1], *sums[-1, :2].tolist())
        self.last_evaluation, squared_stress = evaluation, evaluation.stress**2
        if gradient_targets is not disparities:
            sums = sum_gradients(gradient_targets, squared_stress)
        np.multiply(sums[:-1, :-1].T, 2 / evaluation.distance_squares, out=gradient)
        return squared_stress


@fast_helper(forceinline=True)
def _get_pair_rows(slot: int, offsets: Int64Vector, stride: int, row_count: int) -> tuple[np.uint64, np.uint64]:
    diagonal = np.int64((slot + 0.5) * (1 / stride))  # Faster than integer division, and exact for 32-bit slots.
    first = slot - diagonal * stride
    second = first + offsets[np.uint64(diagonal)]
    return np.uint64(first), np.uint64(second - row_count if second >= row_count else second)


@fast_helper(forceinline=True)
def _compute_distance(dimension_count: int, points: Float64Matrix, first: np.uint64, second: np.uint64) -> float:
    square = 0.0
    for axis in range(dimension_count):
        square += (points[first, axis] - points[second, axis]) ** 2
    return float(np.sqrt(square))


@fast_kernel()
def _compute_distances(
    slots: UInt32Vector, offsets: Int64Vector, stride: int, points: Float64Matrix, distances: Float64Vector
) -> None:
    """Write the distance of each slot. `points` has shape (row_count, dimension_count)."""
    _run_distance_loop(points.shape[1], slots, offsets, stride, points, distances)


@specialize_dimensions
def _run_distance_loop(
    dimension_count: int,
    slots: UInt32Vector,
    offsets: Int64Vector,
    stride: int,
    points: Float64Matrix,
    distances: Float64Vector,
) -> None:
    for index in range(len(slots)):
        first, second = _get_pair_rows(slots[index], offsets, stride, len(points))
        distances[index] = _compute_distance(dimension_count, points, first, second)


@fast_kernel()
def _sum_gradients(
    slots: UInt32Vector,
    offsets: Int64Vector,
    stride: int,
    points: Float64Matrix,
    targets: Float64Vector,
    squared_stress: float,
    sums: Float64Matrix,
) -> None:
    """Add each point's gradient and squared residuals to its row of `sums`. The last row receives Σd² and Σd."""
    _run_gradient_loop(points.shape[1], slots, offsets, stride, points, targets, squared_stress, sums)


@specialize_dimensions
def _run_gradient_loop(
    dimension_count: int,
    slots: UInt32Vector,
    offsets: Int64Vector,
    stride: int,
    points: Float64Matrix,
    targets: Float64Vector,
    squared_stress: float,
    sums: Float64Matrix,
) -> None:
    distance_squares = distance_sum = 0.0
    for index in range(len(slots)):
        first, second = _get_pair_rows(slots[index], offsets, stride, len(points))
        distance = _compute_distance(dimension_count, points, first, second)
        residual = distance - targets[index]
        coefficient = residual / max(distance, 1e-150) - squared_stress
        for axis in range(dimension_count):
            term = coefficient * (points[first, axis] - points[second, axis])
            sums[first, axis] += term
            sums[second, axis] -= term
        sums[first, dimension_count] += residual**2
        sums[second, dimension_count] += residual**2
        distance_squares, distance_sum = distance_squares + distance**2, distance_sum + distance
    sums[len(points), 0], sums[len(points), 1] = distance_squares, distance_sum
