"""Reading and selection of submitted rankings, applied identically to the input and to its queries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.inputs.queries import nest_flat_rows, take_query_columns
from ordina.core.arrays import Int64Vector
from ordina.core.dissimilarity.rankings.parsing import (
    ParsedRankings,
    RankingForm,
    RankingRows,
    read_rankings,
    select_rankings,
)
from ordina.core.errors import InputError
from ordina.core.table.encoding import is_missing_code, normalize_cell
from ordina.core.table.table import Cell
from ordina.core.validation import resolve_row_ids
from ordina.schemas.inputs import Item, Queries
from ordina.schemas.limits import Limits

RANKING_CELL_BYTES = 48  # The peak for one cell, over all its intermediate forms.


class RankingReader(NamedTuple):
    """Every field is a JSON value. Both index lists refer to `items`."""

    form: RankingForm
    items: Sequence[Item] | None
    missing_values: Sequence[Cell] | None
    min_row_coverage: float | None
    selected_indices: Sequence[int] = ()  # After `select` and `exclude`. Coverage is a fraction of these items.
    frequent_indices: Sequence[int] | None = None  # After `min_column_occurrences`, if it is set.

    def get_item_indices(self) -> Sequence[int]:
        return self.selected_indices if self.frequent_indices is None else self.frequent_indices

    def parse_rows(self, rows: Any, ids: Sequence[str] | None, limits: Limits, field: str) -> ParsedRankings:
        """Parse the rows of the request field `field` over all the items, within `limits`."""

        def validate_size(row_count: int, column_count: int) -> None:
            limits.validate_table_size(row_count, column_count, field)
            limits.validate_limit("memory_bytes", row_count * column_count * RANKING_CELL_BYTES, field)

        limits.validate_limit("rows", len(rows), field)
        if self.missing_values:
            rows = _mask_missing_values(rows, self.missing_values)
        ranking_rows = RankingRows(rows, resolve_row_ids(ids, len(rows), field), field)
        return read_rankings(self.form, ranking_rows, self.items, validate_size)

    def parse_queries(self, queries: Queries, limits: Limits) -> ParsedRankings:
        item_names = list(map(str, self.items or ()))
        if self.form == "ranks":
            rows = self._take_ranks(queries, item_names)
        elif queries.columns:
            raise InputError("Orderings have no named columns. Send each query as a list of items.", field="queries")
        else:
            rows = nest_flat_rows(queries, len(item_names)).rows
        return self.parse_rows(rows, queries.ids, limits, "queries")

    def _take_ranks(self, queries: Queries, item_names: list[str]) -> Any:
        """Return a rank for every item. Named queries need only the selected items, and leave the others unranked."""
        indices = self.selected_indices
        if not queries.columns or len(indices) == len(item_names):
            return take_query_columns(queries, item_names, item_names)
        rows = take_query_columns(queries, item_names, [item_names[index] for index in indices])
        if isinstance(rows, np.ndarray):
            ranks = np.full((len(rows), len(item_names)), np.nan)
            ranks[:, indices] = rows
            return ranks
        return [list(map(dict(zip(indices, row, strict=True)).get, range(len(item_names)))) for row in rows]

    def fit_items(self, rankings: ParsedRankings, min_occurrences: int | None) -> RankingReader:
        """Drop the items that fewer than `min_occurrences` of the sufficiently covered rows rank."""
        if not min_occurrences:
            return self
        lists, rows = rankings.lists, self._find_covered_rows(rankings)
        counts = np.bincount(lists.items[rows][lists.doubled_ranks[rows] > 0], minlength=lists.item_count)
        return self._replace(frequent_indices=[i for i in self.selected_indices if counts[i] >= min_occurrences])

    def apply_selection(self, rankings: ParsedRankings) -> tuple[ParsedRankings, Int64Vector]:
        """Return the selected rankings and the indices of their rows."""
        row_indices = self._find_covered_rows(rankings)
        return select_rankings(rankings, row_indices, self.get_item_indices()), row_indices

    def _find_covered_rows(self, rankings: ParsedRankings) -> Int64Vector:
        lists = rankings.lists
        if not self.min_row_coverage:
            return np.arange(len(rankings.ids))
        is_counted = np.isin(lists.items, self.selected_indices) & (lists.doubled_ranks > 0)
        coverage = np.count_nonzero(is_counted, axis=1) / max(len(self.selected_indices), 1)
        return np.flatnonzero(coverage >= self.min_row_coverage)


def _mask_missing_values(rows: Any, codes: Sequence[Cell]) -> Any:
    """Replace each cell that equals one of `codes` with a missing one, which leaves an item unranked."""
    if isinstance(rows, np.ndarray):
        return np.where(is_missing_code(rows, codes), np.nan, rows)
    keys = set(map(normalize_cell, codes))
    return [
        [None if cell is None or normalize_cell(cell) in keys else cell for cell in row] if type(row) is list else row
        for row in rows
    ]
