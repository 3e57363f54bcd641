"""Bray–Curtis, Ružička, Jaccard and Dice: the absolute differences of two rows relative to their total abundance."""

from functools import cached_property

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector, UInt64Matrix
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular import reductions
from ordina.core.dissimilarity.tabular.contributions import compute_absolute_totals
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable, get_overflow_factor
from ordina.core.dissimilarity.tabular.reductions import ColumnReduction, build_hamming_reduction, pack_bits
from ordina.core.dissimilarity.tabular.sparse import NONZERO_SECONDS, SparseRows, bind_sparse_differences, compress_rows
from ordina.core.runtime.kernels import kernel

MIN_DISJOINT_RATIO = 1 - 2e-14  # Larger ratios become 1, so that all pairs with no shared column are exactly tied.
# The sparse kernel is faster than the dense one on a table that is at least this wide and at most this dense.
MIN_SPARSE_COLUMNS, MAX_SPARSE_DENSITY = 256, 0.4
WORD_SECONDS = 1e-10  # To compare 64 presence bits.


class AbundanceRows:
    """Nonnegative rows, and the forms of them that kernels take, each computed on first use."""

    def __init__(self, values: Float64Matrix, weights: Float64Vector) -> None:
        self.values, self.weights = values, weights

    @cached_property
    def totals(self) -> Float64Vector:
        return np.einsum("ij,j->i", self.values, self.weights)  # type: ignore[no-any-return]

    @cached_property
    def presence_bits(self) -> UInt64Matrix:
        return pack_bits(self.values > 0)

    @cached_property
    def sparse_rows(self) -> SparseRows:
        return compress_rows(self.values.__getitem__, len(self.values), self.weights)


class AbundanceMetric(FittedMetric):
    """Σ w |x − y| divided by Σ w (x + y), or by Σ w max(x, y) if `divides_by_union`."""

    def __init__(self, reference: ScaledTable, *, uses_presence: bool, divides_by_union: bool) -> None:
        super().__init__(reference)
        self.uses_presence, self.divides_by_union = uses_presence, divides_by_union
        self.weights = reference.weights / reference.weights.max()
        self.reference_rows = self._prepare_rows(reference, get_overflow_factor(reference))
        self.uses_bits = uses_presence and self.weights.min() == 1
        self.is_sparse = False
        if reference.summary.is_complete and self.uses_bits:
            self.term_seconds = WORD_SECONDS / 64
        elif reference.summary.is_complete and len(self.weights) >= MIN_SPARSE_COLUMNS:
            density = np.count_nonzero(reference.values != 0) / reference.values.size
            if density <= MAX_SPARSE_DENSITY:
                self.is_sparse, self.term_seconds = True, float(NONZERO_SECONDS * density)

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        first = second = self.reference_rows
        if rows is not self.reference:
            factor = get_overflow_factor(rows, self.reference)
            first = self._prepare_rows(rows, factor)
            if factor != get_overflow_factor(self.reference):
                second = self._prepare_rows(self.reference, factor)
        if self.is_complete(rows):
            return self._build_complete_path(first, second)
        return self._build_incomplete_path(first, second, self.bind_shared_weight(rows))

    def get_canonical_values(self) -> Float64Matrix:
        return self.reference_rows.values

    def compute_column_totals(self) -> Float64Vector:
        values = self.reference_rows.values
        return compute_absolute_totals(values, self.weights / (values.size * 4))

    def _prepare_rows(self, rows: ScaledTable, factor: float) -> AbundanceRows:
        if self.uses_presence:
            return AbundanceRows(np.sign(rows.values), self.weights)
        return AbundanceRows(rows.values if factor == 1 else rows.values * factor, self.weights)

    def _build_complete_path(self, first: AbundanceRows, second: AbundanceRows) -> BlockFunction:
        sum_differences: BlockFunction
        if self.is_sparse:
            sum_differences = bind_sparse_differences(first.sparse_rows, second.sparse_rows)
            row_totals, column_totals = first.sparse_rows.totals, second.sparse_rows.totals
        else:
            if self.uses_bits:
                sum_differences = build_hamming_reduction(second.presence_bits, first.presence_bits)
            else:
                sum_differences = ColumnReduction(
                    reductions.sum_absolute, second.values, self.weights, row_values=first.values
                )
            row_totals, column_totals = first.totals, second.totals
        return divide_by_abundance(sum_differences, row_totals, column_totals, divides_by_union=self.divides_by_union)

    def _build_incomplete_path(
        self, first: AbundanceRows, second: AbundanceRows, sum_shared_weights: BlockFunction
    ) -> BlockFunction:
        caps = np.full_like(self.weights, np.inf)
        sum_differences, sum_abundances = (
            ColumnReduction(reduction_kernel, second.values, self.weights, caps, row_values=first.values)
            for reduction_kernel in (reductions.sum_capped, reductions.sum_row_pairs)
        )

        def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            block = sum_differences(rows, columns)
            _divide_differences(block, np.zeros(len(rows)), sum_abundances(rows, columns), self.divides_by_union)
            block[sum_shared_weights(rows, columns) == 0] = np.nan
            return block

        return compute_block


def divide_by_abundance(
    sum_differences: BlockFunction, row_totals: Float64Vector, column_totals: Float64Vector, *, divides_by_union: bool
) -> BlockFunction:
    """Divide Σ |x − y| by Σ (x + y), or by Σ max(x, y), given the total of each of a block's rows and columns."""

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        block = sum_differences(rows, columns)
        _divide_differences(block, row_totals[rows], column_totals[columns][None], divides_by_union)
        return block

    return compute_block


@kernel()
def _divide_differences(
    differences: Float64Matrix, row_totals: Float64Vector, other_totals: Float64Matrix, divides_by_union: bool
) -> None:
    """Divide in place. The abundance of pair (i, j) is `row_totals[i] + other_totals[i, j]`; one row is broadcast."""
    for i in range(len(differences)):
        row, other_row, row_total = differences[i], other_totals[min(i, len(other_totals) - 1)], row_totals[i]
        for j in range(len(row)):
            divisor = (row_total + other_row[j] + row[j]) / 2 if divides_by_union else row_total + other_row[j]
            ratio = row[j] / divisor if divisor > 0 else 0.0
            row[j] = 1.0 if ratio > MIN_DISJOINT_RATIO else ratio
