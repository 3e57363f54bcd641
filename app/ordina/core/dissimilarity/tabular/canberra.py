"""The Canberra distance."""

from functools import cached_property

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular.contributions import estimate_term_totals
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable, get_overflow_factor
from ordina.core.dissimilarity.tabular.reductions import ColumnReduction, sum_relative


class CanberraMetric(FittedMetric):
    """Σ w |x − y| ÷ (|x| + |y|). It depends on the origin, so the columns' centers are subtracted first."""

    term_seconds = 2e-10

    @cached_property
    def values(self) -> Float64Matrix:
        return self.reference.standardize_values() * get_overflow_factor(self.reference)

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        row_values = values = self.values
        if rows is not self.reference:
            factor = get_overflow_factor(rows, self.reference)
            row_values = rows.standardize_values() * factor
            if factor != get_overflow_factor(self.reference):
                values = values * factor
        reduction = ColumnReduction(sum_relative, values, rows.weights, row_values=row_values)
        return self.compensate_missing_cells(rows, reduction)

    def get_canonical_values(self) -> Float64Matrix:
        return self.values

    def compute_column_totals(self) -> Float64Vector:
        return estimate_term_totals(self.values, lambda x, y: abs(x - y) / (abs(x) + abs(y))) * self.reference.weights
