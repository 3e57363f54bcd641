"""Goodness of fit of a configuration."""

from dataclasses import dataclass

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.ordination.nmds.kernels import sum_products
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.tuning import SAMPLING


@dataclass(frozen=True)
class FitDiagnostics:
    """Row indices refer to the source, and lengths are in the configuration's units."""

    stress: float
    stress_error: float  # The standard error, if the pairs are a sample; otherwise 0.
    point_stress: Float64Vector
    linear_r_squared: float
    root_mean_square_distance: float
    knots: Float64Matrix  # See `build_disparity_function`.
    # The Shepard diagram: a sample of pairs by increasing dissimilarity.
    first_rows: Int64Vector
    second_rows: Int64Vector
    dissimilarities: Float64Vector
    distances: Float64Vector
    disparities: Float64Vector


def compute_fit_diagnostics(pairs: RankedPairs, coordinates: Float64Matrix) -> FitDiagnostics:
    evaluation, slots = pairs.exact_stress.evaluate_configuration(coordinates), pairs.ranking.slots
    disparities, row_residuals = evaluation.disparities, evaluation.row_residual_squares
    residual_sum, row_count = row_residuals.sum(), coordinates.shape[1]
    # In every model disparities and distances have the same mean, so sums of squares determine their correlation.
    mean_squares = evaluation.distance_sum**2 / pairs.known_count
    distance_variation = evaluation.distance_squares - mean_squares
    disparity_variation = sum_products(disparities, disparities) - mean_squares
    covariation = (distance_variation + disparity_variation - residual_sum / 2) / 2
    has_variation = min(distance_variation, disparity_variation) > 1e-12 * mean_squares
    sample_ranks = np.flatnonzero(slots < len(pairs.sample_values))
    sample_ranks = sample_ranks[:: -(-len(sample_ranks) // (2 * SAMPLING.shepard_pair_count)) or 1]
    first_rows, second_rows = pairs.layout.get_pair_rows(slots[sample_ranks])
    source_rows, point_stress = pairs.layout.source_rows, np.empty(row_count)
    point_stress[source_rows] = row_residuals / residual_sum if residual_sum else 1 / row_count
    is_sample = pairs.options.pairs == "sampled"
    return FitDiagnostics(
        stress=evaluation.stress,
        stress_error=_estimate_stress_error(pairs, coordinates, disparities, evaluation.stress) if is_sample else 0.0,
        point_stress=point_stress,
        linear_r_squared=min(covariation**2 / (distance_variation * disparity_variation), 1.0)
        if has_variation
        else 0.0,
        root_mean_square_distance=float(np.sqrt(evaluation.distance_squares / pairs.known_count)),
        knots=np.array([pairs.knot_values, disparities[pairs.first_knot_ranks], disparities[pairs.last_knot_ranks]]),
        first_rows=source_rows[first_rows],
        second_rows=source_rows[second_rows],
        dissimilarities=pairs.sample_values[slots[sample_ranks]],
        distances=_compute_pair_distances(coordinates, first_rows, second_rows),
        disparities=disparities[sample_ranks],
    )


def _compute_pair_distances(coordinates: Float64Matrix, first: Int64Vector, second: Int64Vector) -> Float64Vector:
    squares: Float64Vector = sum((axis[first] - axis[second]) ** 2 for axis in coordinates)  # type: ignore[assignment]
    return np.sqrt(squares)


def _estimate_stress_error(
    pairs: RankedPairs, coordinates: Float64Matrix, disparities: Float64Vector, stress: float
) -> float:
    """Apply the delta method as if the pairs were independent. A balanced sample is slightly more precise."""
    distances = _compute_pair_distances(coordinates, *pairs.layout.get_pair_rows(pairs.ranking.slots))
    deviations = (distances - disparities) ** 2 - (stress * distances) ** 2
    squared_stress_error = deviations.std(ddof=1) * np.sqrt(len(deviations)) / sum_products(distances, distances)
    return float(squared_stress_error / (2 * stress)) if stress else 0.0
