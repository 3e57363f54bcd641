"""Reading of submitted queries against the columns of a fitted input."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ordina.analyses.inputs.tables import RowLayout, get_cell_rows, get_encoder_class, read_cells, requires_encoding
from ordina.core.errors import InputError, format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.table.encoding import ColumnEncoder
from ordina.core.table.patterns import describe_similar_names
from ordina.core.table.table import Cell, Column, Table
from ordina.core.validation import get_column_count, resolve_row_ids
from ordina.schemas.inputs import Queries, is_flat_list
from ordina.schemas.limits import Limits


@dataclass(frozen=True)
class QueryReader:
    """Encodes the fitted `columns` of queries. Their cells are matched by name, or else by the input's `layout`."""

    layout: RowLayout
    columns: Sequence[Column]
    missing_values: Sequence[Cell] | None = None
    ignores_unknown_columns: bool = False  # The input's columns were chosen by `select`, so others are irrelevant.

    @cached_property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _encoders(self) -> list[ColumnEncoder]:
        return [get_encoder_class(column)(column) for column in self.columns]

    @cached_property
    def _indices(self) -> list[int]:
        return match_query_columns(self.layout.names, self.column_names)

    def read_queries(self, queries: Queries, limits: Limits, *, is_strict: bool = False) -> Table:
        """If `is_strict`, a category that the input lacks is an error. Otherwise it differs from all of the input's."""
        layout, indices = self.layout, self._indices
        if queries.columns:
            known_names = None if self.ignores_unknown_columns else layout.names
            indices = match_query_columns(queries.columns, self.column_names, known_names)
            has_ids = layout.id_name in queries.columns
            layout = layout._replace(names=queries.columns, id_name=layout.id_name if has_ids else None)
        untyped = read_cells(nest_flat_rows(queries, len(layout.names)), layout, limits, "queries")
        if self.missing_values:
            levels = {
                index: column.choices or column.levels for index, column in zip(indices, self.columns, strict=True)
            }
            untyped = untyped.mask_missing_values(self.missing_values, {i: v for i, v in levels.items() if v})
        columns, encoded_values = list(self.columns), {}
        for output_index, (index, encoder) in enumerate(zip(indices, self._encoders, strict=True)):
            if requires_encoding(untyped.grid, index, encoder.column):
                get_progress_monitor().raise_if_cancelled()
                cells = untyped.factorize_column(index)
                columns[output_index], encoded_values[output_index] = encoder.transform(cells, is_strict=is_strict)
        return Table(untyped.ids, columns, untyped.assemble_values(indices, encoded_values), "queries")

    def export_state(self) -> dict[str, Any]:
        return {
            "layout": self.layout._asdict(),
            "columns": list(map(asdict, self.columns)),
            "missing_values": self.missing_values,
            "ignores_unknown_columns": self.ignores_unknown_columns,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        columns = [Column(**column) for column in state["columns"]]
        return cls(RowLayout(**state["layout"]), columns, state["missing_values"], state["ignores_unknown_columns"])


def match_query_columns(
    names: Sequence[str], required_names: Sequence[str], known_names: Collection[str] | None = None
) -> list[int]:
    """Return the index in `names` of each required name. A name outside `known_names`, if given, is an error."""
    indices_by_name = {name: index for index, name in enumerate(names)}
    if len(indices_by_name) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise InputError(f"`queries` has the column {format_value(name)} twice.", field="queries", column=name)
    if absent_names := [name for name in required_names if name not in indices_by_name]:
        raise InputError(
            f"`queries` lacks the columns {format_values(absent_names)}. Add them, with null for a missing value.",
            field="queries",
            column=absent_names[0],
        )
    if known_names is not None and (unknown_names := indices_by_name.keys() - set(known_names)):
        name = min(unknown_names, key=indices_by_name.__getitem__)
        hint = describe_similar_names(name, list(known_names))
        detail = f"`queries` has the column {format_value(name)}, which the input lacks. Remove it. {hint}"
        raise InputError(detail, field="queries", column=name)
    return [indices_by_name[name] for name in required_names]


def nest_flat_rows(queries: Queries, column_count: int) -> Queries:
    """Read a flat list as one value for each query if there is one column, and otherwise as a single query."""
    if not is_flat_list(queries.rows):
        return queries
    return queries.model_copy(
        update={"rows": [[cell] for cell in queries.rows] if column_count == 1 else [queries.rows]}
    )


def take_query_columns(queries: Queries, names: Sequence[str], required_names: Sequence[str]) -> Any:
    """Return rows of the `required_names` cells, for queries of numbers whose cells are by default those of `names`."""
    queries = nest_flat_rows(queries, len(queries.columns or names))
    rows = get_cell_rows(queries)
    if not queries.columns and len(names) == len(required_names):
        return rows
    indices = match_query_columns(queries.columns or names, required_names, names)
    get_column_count(rows, resolve_row_ids(queries.ids, len(rows), "queries"), "queries", len(queries.columns or names))
    return rows.take(indices, axis=1) if isinstance(rows, np.ndarray) else [[row[i] for i in indices] for row in rows]
