"""The interface between a preprocessed table and the implementation of a metric."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.source import BlockFunction, divide_block_functions
from ordina.core.dissimilarity.tabular.reductions import ColumnReduction, ReductionKernel, sum_weights
from ordina.core.table.scaling import ColumnScaling
from ordina.core.table.summary import ValueSummary, summarize_values
from ordina.core.table.table import Table


class ScaledTable(NamedTuple):
    """The output of a `Preprocessor`, with the parameters of its columns."""

    table: Table
    scaling: ColumnScaling
    weights: Float64Vector
    summary: ValueSummary
    row_weights: Float64Vector | None = None  # For fitting only.

    @classmethod
    def from_table(cls, table: Table, scaling: ColumnScaling, row_weights: Float64Vector | None = None) -> Self:
        weights = np.array([column.weight for column in table.columns], np.float64)
        return cls(table, scaling, weights, summarize_values(table.values), row_weights)

    @property
    def values(self) -> Float64Matrix:
        return self.table.values

    def replace_rows(self, table: Table) -> ScaledTable:
        """Return other preprocessed rows with the same column parameters."""
        return ScaledTable(table, self.scaling, self.weights, summarize_values(table.values))

    def standardize_values(self) -> Float64Matrix:
        return self.scaling.standardize_values(self.values)


class FittedMetric(ABC):
    """A metric bound to its reference rows. Whatever depends only on those rows is computed once and kept."""

    term_seconds = 5e-11  # The estimated time for one column of one pair.
    state_bytes = 0  # The memory that it keeps, if that can be much more than the table's.
    has_unknown_pairs = False  # A pair can be unknown even though no cell is missing.

    def __init__(self, reference: ScaledTable) -> None:
        self.reference = reference

    @abstractmethod
    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        """Return the distances from `rows`, which are queries or `self.reference` itself, to the reference rows."""

    def get_canonical_values(self) -> Float64Matrix:
        """Return a matrix in which two reference rows are equal if the metric cannot distinguish them."""
        return self.reference.values

    def compute_column_totals(self) -> Float64Vector | None:
        """Return each column's term summed over all reference pairs, in any common unit; None if it has no terms."""
        return None

    def is_complete(self, rows: ScaledTable) -> bool:
        """Whether neither `rows` nor the reference has a missing cell."""
        return rows.summary.is_complete and self.reference.summary.is_complete

    def bind_reduction(
        self, kernel: ReductionKernel, rows: ScaledTable, factors: Float64Vector, bounds: Float64Vector | None = None
    ) -> ColumnReduction:
        return ColumnReduction(kernel, self.reference.values, factors, bounds, row_values=rows.values)

    def bind_shared_weight(self, rows: ScaledTable, min_sums: Float64Vector | None = None) -> ColumnReduction:
        """Return the total weight of the columns in which both cells are known and their sum is at least `min_sums`."""
        min_sums = np.full_like(rows.weights, -np.inf) if min_sums is None else min_sums
        return self.bind_reduction(sum_weights, rows, rows.weights, min_sums)

    def compute_total_weight(self) -> float:
        """Sum the weights in the kernels' order, so that the shared weight of a complete pair is exactly equal."""
        return float(self.reference.weights.cumsum()[-1])

    def compensate_missing_cells(self, rows: ScaledTable, compute_sums: BlockFunction) -> BlockFunction:
        """Divide sums over the shared columns by those columns' fraction of the total weight, as R's `dist` does."""
        if self.is_complete(rows):
            return compute_sums
        shared_fraction = divide_block_functions(self.bind_shared_weight(rows), self.compute_total_weight())
        return divide_block_functions(compute_sums, shared_fraction)


def get_overflow_factor(*tables: ScaledTable) -> float:
    """Return a power of two that keeps sums of these tables' values finite. It cancels in a ratio of sums."""
    return 2.0**-32 if max(table.summary.max_magnitude for table in tables) > 1e290 else 1.0
