"""Gower's coefficient for mixed columns, and simple matching, which treats every column as categorical."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import BlockFunction, divide_block_functions
from ordina.core.dissimilarity.tabular.choice_sets import ChoiceSets
from ordina.core.dissimilarity.tabular.contributions import compute_absolute_totals
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable
from ordina.core.dissimilarity.tabular.reductions import sum_capped
from ordina.core.table.scaling import ColumnScaling, fit_scaling

CHOICE_TERM_COST = 50  # The time for one multiple-choice term, relative to any other term.


class MatchingMetric(FittedMetric):
    """The weighted mean of the terms |x − y| × factor. With an infinite factor, any difference has the term 1."""

    term_seconds = 1e-10

    def __init__(self, reference: ScaledTable) -> None:
        super().__init__(reference)
        self.factors = np.full_like(reference.weights, np.inf)
        self.min_sums: Float64Vector | None = None  # A column counts only for pairs with x + y ≥ this value.

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        if self.is_complete(rows) and self.min_sums is None:
            return divide_block_functions(self.bind_term_sum(rows), self.compute_total_weight())
        return divide_block_functions(self.bind_term_sum(rows), self.bind_shared_weight(rows, self.min_sums))

    def bind_term_sum(self, rows: ScaledTable) -> BlockFunction:
        weights = rows.weights
        # Between reference rows, the cap keeps rounding from exceeding 1. A query may lie outside a column's range.
        caps = weights if rows is self.reference else np.where(np.isinf(self.factors), weights, np.inf)
        return self.bind_reduction(sum_capped, rows, self.factors * weights, caps)

    def compute_column_totals(self) -> Float64Vector:
        return compute_absolute_totals(self.reference.values, self.factors) * self.reference.weights


def fit_gower_ranges(reference: ScaledTable) -> dict[str, Any]:
    """Return the state of `GowerMetric`: the range scaling of the numeric columns."""
    is_numeric = np.array([column.type == "numeric" for column in reference.table.columns])
    scaling, _ = fit_scaling(reference.table, "range", reference.scaling, is_numeric)
    return {"range_scaling": scaling._asdict()}


class GowerMetric(MatchingMetric):
    """Gower (1971). An asymmetric binary column is omitted from pairs in which both cells are absent.

    The term of a multiple-choice column is the Jaccard distance between its two sets of choices.
    """

    def __init__(self, reference: ScaledTable, range_scaling: Mapping[str, Any]) -> None:
        self.scaling = ColumnScaling(**range_scaling)
        self.unscaled_reference = reference
        super().__init__(self._rescale_rows(reference))
        columns = reference.table.columns
        self.factors = np.where([column.type == "categorical" for column in columns], np.inf, self.scaling.factors)
        self.choice_sets = {
            index: ChoiceSets.from_column(column, reference.values[:, index], len(column.choices))
            for index, column in enumerate(columns)
            if column.type == "multiple_choice"
        }
        self.factors[list(self.choice_sets)] = 0
        self.term_seconds *= 1 + CHOICE_TERM_COST * len(self.choice_sets) / len(columns)
        is_asymmetric = [column.asymmetric for column in columns]
        if any(is_asymmetric):
            self.min_sums, self.has_unknown_pairs = np.where(is_asymmetric, 1, -np.inf), True

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        is_reference = rows is self.unscaled_reference
        return super().build_block_function(self.reference if is_reference else self._rescale_rows(rows))

    def bind_term_sum(self, rows: ScaledTable) -> BlockFunction:
        sum_other_terms = super().bind_term_sum(rows)
        choice_terms = []
        for index, sets in self.choice_sets.items():
            row_sets = sets
            if rows is not self.reference:
                choice_count = len(self.reference.table.columns[index].choices)
                row_sets = ChoiceSets.from_column(rows.table.columns[index], rows.values[:, index], choice_count)
            choice_terms.append((rows.weights[index], sets.bind_jaccard(row_sets)))

        def compute_block(row_indices: Int64Vector, column_indices: Int64Vector) -> Float64Matrix:
            block = sum_other_terms(row_indices, column_indices)
            for weight, compute_jaccard in choice_terms:
                block += weight * compute_jaccard(row_indices, column_indices)
            return block

        return compute_block

    def compute_column_totals(self) -> Float64Vector:
        totals = super().compute_column_totals()
        for index, sets in self.choice_sets.items():
            totals[index] = sets.estimate_jaccard_total() * self.reference.weights[index]
        return totals

    def _rescale_rows(self, rows: ScaledTable) -> ScaledTable:
        return rows._replace(table=self.scaling.rescale_table(rows.table))
