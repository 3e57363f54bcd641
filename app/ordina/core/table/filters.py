"""The filters that depend on a table's values: row minimums, the column minimum, and rarefaction."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector, Int64Vector
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.table.table import Table
from ordina.core.table.validation import validate_cells, validate_rows

MAX_RAREFIED_TOTAL = 10**9 - 1  # The limit of NumPy's hypergeometric sampler.
ROWS_PER_CHUNK = 256
_SUMMABLE_TYPES = ("numeric", "binary")


class TableFilter(NamedTuple):
    """Applied in the order of its fields. Each row's outcome depends only on that row, so it serves queries too."""

    min_row_coverage: float | None = None
    min_row_total: float | None = None
    column_indices: Sequence[int] | None = None  # The columns to keep; None keeps all.
    rarefy: int | None = None
    seed: int = 0

    def fit_columns(self, table: Table, min_occurrences: int | None) -> TableFilter:
        """Drop the numeric and binary columns that are nonzero in fewer than `min_occurrences` of the kept rows."""
        if not min_occurrences:
            return self
        is_nonzero = (table.values > 0) | (table.values < 0)
        is_rare = np.count_nonzero(is_nonzero[self._find_kept_rows(table)], axis=0) < min_occurrences
        is_rare &= [column.type in _SUMMABLE_TYPES for column in table.columns]
        return self._replace(column_indices=np.flatnonzero(~is_rare).tolist())

    def filter_table(self, table: Table) -> tuple[Table, Int64Vector]:
        """Return the filtered table and the indices of its rows in `table`."""
        row_indices = np.flatnonzero(self._find_kept_rows(table))
        if self.column_indices is not None:
            table = table.select_columns(self.column_indices)
        if len(row_indices) < len(table.ids):
            table = table.select_rows(row_indices)
        if self.rarefy and table.values.size:
            table, sampled_indices = rarefy_rows(table, self.rarefy, self.seed)
            row_indices = row_indices[sampled_indices]
        return table, row_indices

    def _find_kept_rows(self, table: Table) -> BoolVector:
        is_kept = np.ones(len(table.ids), np.bool_)
        if self.min_row_coverage:
            is_kept &= count_known_cells(table) / len(table.columns) >= self.min_row_coverage
        if self.min_row_total is not None:
            is_kept &= compute_row_totals(table) >= self.min_row_total
        return is_kept


def count_known_cells(table: Table) -> Int64Vector:
    return len(table.columns) - np.count_nonzero(np.isnan(table.values), axis=1)  # type: ignore[no-any-return]


def compute_row_totals(table: Table) -> Float64Vector:
    """Sum each row's known numeric and binary cells."""
    indices = [index for index, column in enumerate(table.columns) if column.type in _SUMMABLE_TYPES]
    values = table.select_columns(indices).values
    with np.errstate(over="ignore", invalid="ignore"):
        totals: Float64Vector = values.sum(axis=1)
        return np.nansum(values, axis=1) if np.isnan(totals).any() else totals


def rarefy_rows(table: Table, total: int, seed: int) -> tuple[Table, Int64Vector]:
    """Draw `total` individuals from each row without replacement. Returns the rows that have enough, and their indices.

    A row's random stream is derived from `seed` and its own counts, so its sample does not depend on the other rows,
    on its index, or on the thread count.
    """
    for column in table.columns:
        if column.type != "numeric":
            detail = (
                f"`rarefy` needs counts, and column {format_value(column.name)} is {column.type}. Add it to `exclude`."
            )
            raise InputError(detail, field="rarefy", column=column.name)
    is_invalid = (table.values < 0) | (table.values != np.floor(table.values))
    validate_cells(table, is_invalid, "`rarefy` needs counts: integers of at least 0.")
    row_totals = compute_row_totals(table)
    validate_rows(
        table, row_totals > MAX_RAREFIED_TOTAL, f"sums to over {MAX_RAREFIED_TOTAL:,}, the limit of `rarefy`."
    )
    row_indices = np.flatnonzero(row_totals >= total)
    sampled = table.select_rows(row_indices)

    def sample_rows(rows: slice) -> None:
        for row in sampled.values[rows]:
            columns = np.flatnonzero(row)
            counts = row[columns].astype(np.int64)
            digest = blake2b(columns.tobytes() + counts.tobytes(), digest_size=16).digest()
            rng = np.random.default_rng([seed, int.from_bytes(digest)])
            row[columns] = rng.multivariate_hypergeometric(counts, total)

    parallel_map(sample_rows, split_range(len(row_indices), ROWS_PER_CHUNK))
    return sampled, row_indices
