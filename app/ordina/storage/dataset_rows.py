"""The cells of a data set and its metadata, read a page at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.inputs.input_files import get_matrix_ids
from ordina.analyses.inputs.metadata import create_unknown_column_error, join_by_id
from ordina.analyses.inputs.tables import UntypedTable, read_untyped_table
from ordina.core.arrays import Int64Vector
from ordina.core.table.grid import Grid, narrow_to_integer
from ordina.core.table.missing import mask_missing_values
from ordina.core.validation import resolve_row_ids
from ordina.schemas.inputs import ColumnSpec, Observations, Rankings
from ordina.schemas.inspect import InspectRequest
from ordina.schemas.limits import Limits

MAX_CELLS_PER_PAGE = 1_000_000


class _Column(NamedTuple):
    name: str
    source: str  # "input" or "metadata".
    table: UntypedTable
    position: int
    row_indices: Int64Vector  # For each row of the data set, its row in `table`, or −1.

    def get_description(self) -> dict[str, Any]:
        """The type is the declared one, or else follows from whether the column has labels."""
        spec = self.table.specs[self.position] if self.table.specs else ColumnSpec(name=self.name)
        default_type = "categorical" if self.position in self.table.grid.labels else "numeric"
        declaration = spec.model_dump(include={"type", "levels", "label"}, exclude_none=True)
        return {"name": self.name, "type": default_type, "source": self.source} | declaration

    def read_cells(self, rows: slice) -> list[Any]:
        grid, indices = self.table.grid, self.row_indices[rows]
        values = np.where(indices < 0, np.nan, grid.values[indices, self.position])
        page = Grid(values[:, None], {0: grid.labels[self.position]} if self.position in grid.labels else {})
        if self.table.specs and (missing_codes := self.table.specs[self.position].missing):
            page = mask_missing_values(page, missing_codes, {})
        labels = page.labels.get(0)
        return [
            None if value != value else narrow_to_integer(value) if labels is None else labels[int(value)]
            for value in page.values[:, 0].tolist()
        ]


class RowReader:
    """The columns of a table or of ranks, followed by those of the metadata. Orderings and matrices have only these."""

    def __init__(self, request: InspectRequest, limits: Limits) -> None:
        self.columns: list[_Column] = []
        if observations := request.observations or _convert_ranks(request.rankings):
            table = read_untyped_table(observations, limits, missing_values=request.missing_values)
            self.ids = table.ids
            self._add_columns("input", table, np.arange(len(table.ids)))
        else:
            self.ids = _get_ids(request)
        if request.metadata:
            table = read_untyped_table(
                request.metadata, limits, missing_values=request.missing_values, field="metadata"
            )
            self._add_columns("metadata", table, join_by_id(self.ids, table.ids).row_indices)

    def _add_columns(self, source: str, table: UntypedTable, row_indices: Int64Vector) -> None:
        names = enumerate(table.layout.names)
        self.columns += [
            _Column(name, source, table, position, row_indices)
            for position, name in names
            if name != table.layout.id_name
        ]

    def read_page(self, offset: int, limit: int, names: Sequence[str]) -> dict[str, Any]:
        """Return at most `limit` rows and about `MAX_CELLS_PER_PAGE` cells of the columns `names` (by default, all)."""
        columns = self._select_columns(names) if names else self.columns
        rows = slice(offset, offset + min(limit, 1 + MAX_CELLS_PER_PAGE // max(len(columns), 1)))
        ids = list(self.ids[rows])
        cells = zip(*(column.read_cells(rows) for column in columns), strict=True) if columns else [()] * len(ids)
        descriptions = [column.get_description() for column in columns]
        return {"row_count": len(self.ids), "columns": descriptions, "ids": ids, "rows": list(cells)}

    def _select_columns(self, names: Sequence[str]) -> list[_Column]:
        columns_by_name = {column.name: column for column in reversed(self.columns)}  # The input's has precedence.
        for name in names:
            if name not in columns_by_name:
                raise create_unknown_column_error(name, "columns", list(columns_by_name))
        return [columns_by_name[name] for name in names]


def _convert_ranks(rankings: Rankings | None) -> Observations | None:
    if rankings is None or rankings.form != "ranks":
        return None
    columns = [ColumnSpec(name=str(item)) for item in rankings.items or ()]
    return Observations.model_construct(rows=rankings.rows, columns=columns, ids=rankings.ids)


def _get_ids(request: InspectRequest) -> Sequence[str]:
    if rankings := request.rankings:
        return resolve_row_ids(rankings.ids, len(rankings.rows), "rankings")
    assert request.dissimilarities is not None
    return get_matrix_ids(request.dissimilarities)
