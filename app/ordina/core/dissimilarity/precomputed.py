"""A stored dissimilarity or similarity matrix as a source: block access and duplicate rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import copy_block, get_pair_index, select_pairs
from ordina.core.dissimilarity.source import DissimilaritySource, RowSelection, resolve_indices
from ordina.core.runtime.kernels import kernel, kernel_helper
from ordina.core.validation import parse_number_rows, resolve_row_ids


class PrecomputedSource(DissimilaritySource):
    """A condensed matrix `values`, and `queries` of shape (query_count, row_count) with each query's entries."""

    def __init__(self, values: Float64Vector, ids: Sequence[str], is_similarity: bool = False) -> None:
        self.values, self.ids, self.is_similarity = values, ids, is_similarity
        self.queries = np.empty((0, len(ids)))

    def attach_queries(self, rows: Any, ids: Sequence[str] | None) -> PrecomputedSource:
        """Return a source that shares this matrix, with `rows` as its queries."""
        source = PrecomputedSource(self.values, self.ids, self.is_similarity)
        source.query_ids = resolve_row_ids(ids, len(rows), "queries")
        source.queries = parse_number_rows(rows, source.query_ids, "queries", self.row_count)
        return source

    def select_rows(self, indices: Int64Vector) -> PrecomputedSource:
        """Return the submatrix of the rows at the increasing `indices`."""
        if len(indices) == self.row_count:
            return self
        values = select_pairs(self.values, indices)
        return PrecomputedSource(values, [self.ids[index] for index in indices.tolist()], self.is_similarity)

    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        rows = resolve_indices(rows, self.row_count + len(self.queries))
        columns = resolve_indices(columns, self.row_count)
        block = np.empty((len(rows), len(columns)))
        is_query = rows >= self.row_count
        copy_block(self.values, self.row_count, np.where(is_query, 0, rows), columns, block)
        block[is_query] = self.queries[np.ix_(rows[is_query] - self.row_count, columns)]
        return block

    def compute_condensed(self) -> Float64Vector:
        return self.values

    def find_duplicate_rows(self) -> Int64Vector:
        representative_indices = np.arange(self.row_count)
        _assign_representatives(self.values, self.find_closest_pair_value(), representative_indices)
        return representative_indices

    def find_closest_pair_value(self) -> float:
        """Return the minimum dissimilarity or the maximum similarity, or NaN if every pair is missing."""
        return float((np.fmax if self.is_similarity else np.fmin).reduce(self.values, initial=np.nan))


@kernel_helper()
def _are_rows_equal(values: Float64Vector, row_count: int, i: int, j: int) -> bool:
    """Compare rows `i` and `j` in every column but those two. NaN equals NaN."""
    for column in range(row_count):
        if column != i and column != j:
            first = values[get_pair_index(min(i, column), max(i, column), row_count)]
            second = values[get_pair_index(min(j, column), max(j, column), row_count)]
            if first != second and not (np.isnan(first) and np.isnan(second)):
                return False
    return True


@kernel()
def _assign_representatives(values: Float64Vector, closest_value: float, representative_indices: Int64Vector) -> None:
    """Point each duplicate row at its first occurrence. On entry, `representative_indices` is `arange(row_count)`.

    Two rows are duplicates if their pair has `closest_value` and they are equal in every other column. This
    definition is invariant under monotonic transformations of `values`.
    """
    row_count = len(representative_indices)
    for i in range(row_count):
        if representative_indices[i] == i:
            for j in range(i + 1, row_count):
                if (
                    values[get_pair_index(i, j, row_count)] == closest_value
                    and representative_indices[j] == j
                    and _are_rows_equal(values, row_count, i, j)
                ):
                    representative_indices[j] = i
    if closest_value == 0:
        return
    # A nonzero `closest_value` denotes identity only if every pair that has it is a pair of duplicates.
    for i in range(row_count):
        for j in range(i + 1, row_count):
            is_closest = values[get_pair_index(i, j, row_count)] == closest_value
            if is_closest and representative_indices[i] != representative_indices[j]:
                for row in range(row_count):
                    representative_indices[row] = row
                return
