"""Jaccard distances between the cells of one multiple-choice column."""

from typing import NamedTuple, Self

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector, UInt64Matrix
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular.reductions import build_hamming_reduction, pack_bits
from ordina.core.table.choices import get_choice_flags
from ordina.core.table.table import Column

MAX_SAMPLED_ROW_COUNT = 512


class ChoiceSets(NamedTuple):
    """One set of choices for each row."""

    bits: UInt64Matrix  # One bit for each choice that the reference rows have.
    sizes: Float64Vector  # NaN for a missing cell.
    new_choice_counts: Float64Vector  # Choices of a query that have no bit, and so differ from every reference row.

    @classmethod
    def from_column(cls, column: Column, codes: Float64Vector, reference_choice_count: int) -> Self:
        used_codes, inverse = np.unique(codes, return_inverse=True)
        flags = get_choice_flags(column, used_codes)
        sizes = np.where(np.isnan(used_codes), np.nan, flags.sum(axis=1))
        new_choice_counts = flags[:, reference_choice_count:].sum(axis=1, dtype=np.float64)
        # The padding gives a column with no choices one word.
        bits = pack_bits(np.pad(flags[:, :reference_choice_count], [(0, 0), (0, 1)]))
        return cls(bits[inverse], sizes[inverse], new_choice_counts[inverse])

    def bind_jaccard(self, row_sets: ChoiceSets) -> BlockFunction:
        """Return the distances from `row_sets` to these sets: 0 if both are empty, or if either is missing."""
        count_differences = build_hamming_reduction(self.bits, row_sets.bits)

        def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            differences = count_differences(rows, columns) + row_sets.new_choice_counts[rows, None]
            union_sizes = (row_sets.sizes[rows, None] + self.sizes[columns] + differences) / 2
            return np.divide(differences, union_sizes, out=np.zeros_like(differences), where=union_sizes > 0)

        return compute_block

    def estimate_jaccard_total(self) -> float:
        """Sum the distances over all pairs: exactly for few rows, and from a seeded sample of rows for more."""
        row_count = len(self.sizes)
        rows = np.random.default_rng(0).permutation(row_count)[:MAX_SAMPLED_ROW_COUNT]
        sample_total = float(self.bind_jaccard(self)(rows, rows).sum()) / 2
        return sample_total * count_pairs(row_count) / max(count_pairs(len(rows)), 1)
