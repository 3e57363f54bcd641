"""Out-of-sample embedding: the position of a row in a fixed configuration, from its dissimilarities to landmarks.

One routine serves queries, stored models, and the rows of inputs that are too large for a fit of all pairs. A row's
result depends only on its own dissimilarities.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isqrt
from typing import Any, NamedTuple, Self

import numpy as np

from ordina.core.arrays import BoolVector, Float32Vector, Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, format_value
from ordina.core.ordination.landmarks import LandmarkProjection
from ordina.core.ordination.nmds.disparity_function import (
    DisparityFunction,
    build_disparity_function,
    compute_disparity_bounds,
)
from ordina.core.ordination.nmds.kernels import KernelInt, fast_helper, fast_kernel
from ordina.core.ordination.nmds.majorization import (
    Landmarks,
    allocate_landmarks,
    compute_squared_distance,
    copy_position,
    optimize_point,
)
from ordina.core.ordination.nmds.sweeps import MAX_DISTANCE
from ordina.core.ordination.nmds.tuning import EMBEDDING
from ordina.core.runtime.threads import parallel_map, split_range

PAIRS_PER_CHUNK = 2**17
RESIDUAL_SQUARES, STRESS, MIN_DISPARITY, MAX_DISPARITY, KNOWN_COUNT = range(5)  # Columns of the kernel's statistics.


class Embedding(NamedTuple):
    """One entry per embedded row. Lengths are in the units of the model's `coordinates`."""

    coordinates: Float64Matrix  # (dimension_count, row_count)
    residual_squares: Float64Vector  # Σ(d − d̂)² over the row's pairs with the landmarks,
    stress: Float64Vector  # and the stress-1 of those pairs.
    known_counts: Int64Vector
    is_extrapolated: BoolVector  # A dissimilarity is above the fitted range, or none is below its maximum.


@dataclass(frozen=True)
class EmbeddingModel:
    landmark_rows: Int64Vector  # In the source. Every prefix is a representative sample.
    coordinates: Float64Matrix  # Of the landmarks.
    knots: Float64Matrix  # See `build_disparity_function`.
    stress: float
    # The classical model projects rows instead of optimizing them, after dividing dissimilarities by `length_unit`.
    projection: LandmarkProjection | None = None
    length_unit: float = 1.0

    def export_state(self) -> dict[str, Any]:
        """Return JSON values and arrays. Stored models contain them, so the keys must remain readable."""
        return vars(self) | {"projection": self.projection and vars(self.projection)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        projection = state["projection"] and LandmarkProjection(**state["projection"])
        return cls(**{**state, "projection": projection})

    def embed_rows(
        self, source: DissimilaritySource, rows: range, report_progress: Callable[[float], None] = lambda _: None
    ) -> Embedding:
        """Minimize each row's contribution to stress. Raises InputError for a row that lacks the pairs it needs."""
        dimension_count, landmark_count = self.coordinates.shape
        screening_count = EMBEDDING.screening_landmark_count
        center = self.coordinates[:, :screening_count].mean(1, keepdims=True)
        centered = np.ascontiguousarray(self.coordinates - center)
        squared_norms, screening = (centered * centered).sum(0), centered[:, :screening_count]
        pseudoinverse = np.linalg.pinv(screening @ screening.T, 1e-6, hermitian=True) @ screening
        radius, squared_stress = float(squared_norms.max()) ** 0.5, min(self.stress**2, 0.5)
        geometry = _Geometry(centered, squared_norms, pseudoinverse, radius, squared_stress, not self.projection)
        function = build_disparity_function(self.knots, source.is_similarity)
        positions, statistics = np.zeros((len(rows), dimension_count)), np.zeros((len(rows), KNOWN_COUNT + 1))

        def embed_chunk(chunk: slice) -> None:
            report_progress(chunk.start / len(rows))
            chunk_rows = slice(rows.start + chunk.start, rows.start + chunk.stop)
            values = np.ascontiguousarray(source.compute_block(chunk_rows, self.landmark_rows))
            if self.projection:
                with np.errstate(over="ignore", invalid="ignore"):
                    projected = self.projection.project_rows((values / self.length_unit) ** 2)
                positions[chunk] = projected[:, :dimension_count] - center.T
            extremes = np.column_stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
            landmarks = allocate_landmarks(dimension_count, landmark_count)
            _embed_rows(geometry, function, values, extremes, landmarks, positions[chunk], statistics[chunk])

        parallel_map(embed_chunk, split_range(len(rows), -(-PAIRS_PER_CHUNK // landmark_count)))
        residual_squares, stress, min_disparities, max_disparities, known_counts = statistics.T
        if (is_invalid := known_counts < (landmark_count if self.projection else 1)).any():
            raise _create_unknown_pair_error(source, rows[is_invalid.argmax()], landmark_count, bool(self.projection))
        is_extrapolated = (max_disparities > self.knots[2, -1]) | (min_disparities >= self.knots[1, -1])
        return Embedding(
            positions.T + center, residual_squares, stress.copy(), known_counts.astype(np.int64), is_extrapolated
        )


def select_landmarks(coordinates: Float64Matrix, landmark_count: int) -> Int64Vector:
    """Return a sample of rows that is stratified by position, as is every prefix of it. Rows are in random order.

    A simple random sample misstates the sizes of clusters, which moves all embedded rows in the same direction.
    """
    row_count = coordinates.shape[1]
    if row_count <= EMBEDDING.min_landmark_count:
        return np.arange(row_count)
    strips = np.argsort(np.argsort(coordinates[0])) // isqrt(4 * row_count)
    path = np.lexsort((coordinates[min(1, len(coordinates) - 1)] * (-1) ** strips, strips))
    # Multiples of the golden ratio, modulo 1, select evenly spaced indices at every sample size.
    return path[np.argsort(np.arange(row_count) * (5**0.5 - 1) / 2 % 1)[:landmark_count]]


def _create_unknown_pair_error(
    source: DissimilaritySource, row: int, landmark_count: int, is_classical: bool
) -> InputError:
    is_query = row >= source.row_count
    row_id = source.query_ids[row - source.row_count] if is_query else source.ids[row]
    subject = f"{'Query' if is_query else 'Row'} {format_value(row_id)}"
    if is_classical:
        detail = f"{subject} has unknown dissimilarities, but the classical model requires all. Use another `model`."
        return InputError(detail, field="model", row=row_id)
    if landmark_count == source.row_count:
        return InputError(f"{subject} has no known dissimilarity to any row.", field="queries", row=row_id)
    detail = f"{subject} has no known dissimilarity to any of the {landmark_count:,} sampled rows."
    return InputError(f"{detail} Remove it, or set `pairs` to `all`.", field="pairs", row=row_id)


class _Geometry(NamedTuple):
    coordinates: Float64Matrix  # Centered on the screening landmarks, which are the first ones.
    squared_norms: Float64Vector
    pseudoinverse: Float64Matrix  # Of the screening landmarks' coordinates, transposed.
    radius: float
    squared_stress: float
    optimizes_positions: bool  # Otherwise `positions` is an input, and only the statistics are computed.


@fast_kernel()
def _embed_rows(
    geometry: _Geometry,
    function: DisparityFunction,
    values: Float64Matrix,
    extremes: Float64Matrix,
    landmarks: Landmarks,
    positions: Float64Matrix,
    statistics: Float64Matrix,
) -> None:
    """`extremes` has each row's lowest and highest value."""
    best, landmark_count = landmarks.positions[0], values.shape[1]
    for row in range(len(values)):
        if np.isnan(extremes[row, 0]):
            continue
        min_disparity, max_disparity, row_values = np.inf, 0.0, values[row]
        for value in extremes[row]:
            lower, upper = compute_disparity_bounds(function, value)
            min_disparity, max_disparity = min(min_disparity, lower), max(max_disparity, upper)
        # Each row has its own scale, so that the bounds of a distant row still fit in 16 bits.
        scale, known_count = (MAX_DISTANCE - 2) / max(max_disparity, geometry.radius), np.int64(0)
        for index in range(landmark_count):
            landmarks.bounds[index] = 0
            if not np.isnan(row_values[index]):
                lower, upper = compute_disparity_bounds(function, row_values[index])
                landmarks.bounds[index] = np.int64(lower * scale + 0.5) | (np.int64(upper * scale) + 1) << 16
                known_count += 1
        for axis in range(len(best)):
            best[axis] = min(max(positions[row, axis] * scale, -1e15), 1e15)
            source_axis, scaled_axis = geometry.coordinates[axis], landmarks.coordinates[axis]
            for index in range(landmark_count):
                scaled_axis[index] = source_axis[index] * scale

        if geometry.optimizes_positions:
            _trilaterate_row(geometry, function, row_values, scale, best)
            is_distant = min_disparity > EMBEDDING.distant_radius_count * geometry.radius
            start_count = 1 if is_distant else EMBEDDING.start_count * (1 if len(best) > 1 else 3)
            _search_position(landmarks, landmark_count, known_count, start_count, geometry.squared_stress)
            for axis in range(len(best)):
                positions[row, axis] = best[axis] / scale
        # With a weight of 1, the cost is Σ(d − d̂)² − Σd².
        cost, residual_sum = optimize_point(landmarks, landmark_count, known_count, best, 1.0, np.int64(1))
        statistics[row, RESIDUAL_SQUARES] = residual_sum / scale / scale
        statistics[row, STRESS] = np.sqrt(residual_sum / max(residual_sum - cost, 1.0))
        statistics[row, MIN_DISPARITY], statistics[row, MAX_DISPARITY] = min_disparity, max_disparity
        statistics[row, KNOWN_COUNT] = known_count


@fast_helper(inline="always")
def _trilaterate_row(
    geometry: _Geometry, function: DisparityFunction, values: Float64Vector, scale: float, position: Float32Vector
) -> None:
    """Solve |x − y|² = d̂² over the screening landmarks y, which is linear in x once its mean is subtracted."""
    screening_count = geometry.pseudoinverse.shape[1]
    for axis in range(len(position)):
        known_count, excess_sum, weight_sum, product_sum = 0, 0.0, 0.0, 0.0
        for index in range(screening_count):
            if not np.isnan(values[index]):
                excess = compute_disparity_bounds(function, values[index])[0] ** 2 - geometry.squared_norms[index]
                weight = geometry.pseudoinverse[axis, index]
                known_count, excess_sum = known_count + 1, excess_sum + excess
                weight_sum, product_sum = weight_sum + weight, product_sum + weight * excess
        known_count = max(known_count, 1)
        estimate = (excess_sum * weight_sum / known_count - product_sum) * screening_count / known_count / 2
        position[axis] = min(max(estimate * scale, -1e7), 1e7)


@fast_helper(inline="always")
def _search_position(
    landmarks: Landmarks, landmark_count: KernelInt, known_count: KernelInt, start_count: int, squared_stress: float
) -> None:
    """Improve the estimate in the first scratch position: compare starts on few landmarks, and converge on all."""
    best, trial, previous = landmarks.positions[0], landmarks.positions[1], landmarks.positions[2]
    screening_count, screening_known_count = landmark_count, known_count
    if known_count == landmark_count and landmark_count > EMBEDDING.screening_landmark_count:
        screening_count = screening_known_count = np.int64(EMBEDDING.screening_landmark_count)
    nearest = 0
    for index in range(screening_count):  # Subtracting 1 makes the bounds of an unknown pair the largest.
        nearest = (
            index if np.uint32(landmarks.bounds[index] - 1) < np.uint32(landmarks.bounds[nearest] - 1) else nearest
        )
    best_cost, step_count = np.inf, np.int64(EMBEDDING.screening_step_count)
    for start in range(start_count):
        for axis in range(len(best)):
            if start == 0:
                trial[axis] = best[axis] + 1  # The gradient is undefined exactly at a landmark.
            elif start == 1:
                trial[axis] = landmarks.coordinates[axis, nearest] + 1
            elif start == 2:
                trial[axis] = -best[axis]
            else:
                trial[axis] = 1.5 * landmarks.coordinates[axis, (nearest + start * 7919) % landmark_count]
        optimize_point(landmarks, screening_count, screening_known_count, trial, squared_stress, step_count)
        if start and compute_squared_distance(trial, best) < (EMBEDDING.min_start_separation * MAX_DISTANCE) ** 2:
            continue
        cost = optimize_point(landmarks, landmark_count, known_count, trial, squared_stress, np.int64(2))[0]
        if cost < best_cost:
            best_cost = cost
            copy_position(trial, best)
    for _ in range(EMBEDDING.max_step_count):
        copy_position(best, previous)
        optimize_point(landmarks, landmark_count, known_count, best, squared_stress, np.int64(1))
        if compute_squared_distance(best, previous) < (EMBEDDING.step_tolerance * MAX_DISTANCE) ** 2 * squared_stress:
            break
