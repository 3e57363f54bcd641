"""Cosine and correlation distances over the cells that both rows have."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular import reductions
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable
from ordina.core.dissimilarity.tabular.projections import AngularMetric, rescale_rows
from ordina.core.dissimilarity.tabular.reductions import ColumnReduction

MIN_RELATIVE_VARIANCE = 1e-12  # Of a sum of squares; a smaller variance is the rounding error of a constant.
ROUNDING_TOLERANCE = 1e-14


def build_pairwise_angular_metric(reference: ScaledTable, *, centers_rows: bool) -> FittedMetric:
    metric_class = AngularMetric if reference.summary.is_complete else PairwiseCompleteAngularMetric
    return metric_class(reference, centers_rows=centers_rows)


class PairwiseCompleteAngularMetric(FittedMetric):
    """As R's `cor(use = "pairwise.complete.obs")`. A pair is unknown if its shared cells define no angle.

    Each sum over the shared cells is a reduction that skips missing cells. A sum of one row's cells is obtained by
    comparing that row with a constant that is missing wherever the other row is. It supports no queries.
    """

    term_seconds = 3e-10

    def __init__(self, reference: ScaledTable, *, centers_rows: bool) -> None:
        super().__init__(reference)
        self.centers_rows = centers_rows
        self.weights = reference.weights / reference.weights.max()
        self.values = rescale_rows(reference.standardize_values())
        if centers_rows:  # Centering on all known cells first avoids cancellation in the sums of each pair.
            known_counts = np.maximum(np.count_nonzero(~np.isnan(self.values), axis=1, keepdims=True), 1)
            self.values = rescale_rows(self.values - np.nansum(self.values, axis=1, keepdims=True) / known_counts)

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        values, weights, roots = self.values, self.weights, np.sqrt(self.weights)
        zeros, unbounded = values * 0, np.full_like(weights, np.inf)
        minus_ones = zeros - 1  # At most every value, so that |x − (−1)| = x + 1.
        sum_squared_differences = ColumnReduction(reductions.sum_known_squares, values, roots)
        sum_squares = ColumnReduction(reductions.sum_known_squares, zeros, roots, row_values=values)
        sum_shifted_values = ColumnReduction(reductions.sum_capped, minus_ones, weights, unbounded, row_values=values)
        sum_weights = ColumnReduction(reductions.sum_weights, values, weights, -unbounded)

        def compute_block(first: Int64Vector, second: Int64Vector) -> Float64Matrix:
            x_squares, y_squares = sum_squares(first, second), sum_squares(second, first).T
            products = (x_squares + y_squares - sum_squared_differences(first, second)) / 2
            x_floors, y_floors = MIN_RELATIVE_VARIANCE * x_squares, MIN_RELATIVE_VARIANCE * y_squares
            with np.errstate(invalid="ignore", divide="ignore"):
                if self.centers_rows:
                    total_weights = sum_weights(first, second)
                    x_sums = sum_shifted_values(first, second) - total_weights
                    y_sums = sum_shifted_values(second, first).T - total_weights
                    products -= x_sums * y_sums / total_weights
                    x_squares, y_squares = x_squares - x_sums**2 / total_weights, y_squares - y_sums**2 / total_weights
                distances = np.clip(1 - products / np.sqrt(x_squares * y_squares), 0, 2)
            distances[distances < ROUNDING_TOLERANCE] = 0
            return np.ascontiguousarray(np.where((x_squares > x_floors) & (y_squares > y_floors), distances, np.nan))

        return compute_block
