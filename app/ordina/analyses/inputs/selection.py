"""The row selection that all kinds of input share: the metadata join, `where`, and row weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ordina.analyses.inputs.metadata import (
    JoinedMetadata,
    Metadata,
    Variable,
    create_unknown_column_error,
    encode_metadata,
)
from ordina.analyses.inputs.tables import UntypedTable
from ordina.core.arrays import BoolVector, Float64Vector, Int64Vector
from ordina.core.errors import InputError, Suggestion, format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.table.conditions import Condition, evaluate_condition, evaluate_numbers, parse_condition
from ordina.core.table.encoding import FactorizedColumn
from ordina.core.table.table import Column
from ordina.core.validation import parse_number_list
from ordina.schemas.sources import DesignColumn, InputRequest

ID_NAME = "id"  # In `where`, the rows' ids, unless a column has this name.
MAX_ROW_WEIGHT = 1e15
MIN_ROW_WEIGHT = 1e-15


class RowSelector:
    """Tracks which rows of an input remain as filters are applied in turn.

    `table` is the input if it is a table, and `counts` are the input's own `weights`. Construction applies `where`,
    and drops the rows of weight 0, as repeating a row 0 times would.
    """

    def __init__(
        self,
        request: InputRequest,
        ids: Sequence[str],
        field: str,
        metadata: JoinedMetadata | None,
        table: UntypedTable | None = None,
        counts: Any = None,
    ) -> None:
        self.request, self.input_ids, self.field, self.metadata, self.table = request, ids, field, metadata, table
        self.indices = np.arange(len(ids))
        self._weights: Float64Vector | None = None
        if request.where:
            names = set(self._list_column_names())
            is_met = np.logical_and.reduce(
                [self._evaluate_condition(parse_condition(text, names)) for text in request.where]
            )
            self.keep_rows(np.flatnonzero(is_met), "where")
        if request.row_weights:
            self._weights = self._read_weight_column(request.row_weights)
        elif counts is not None:
            self._weights = parse_number_list(counts, f"{field}.weights")
            if len(counts) != len(ids):
                detail = f"There are {len(counts):,} `weights` for {len(ids):,} rows. Give one for each row."
                raise InputError(detail, field=f"{field}.weights")
        if self._weights is not None:
            self.keep_rows(np.flatnonzero(self._weights[self.indices] != 0), self._weight_field)

    @property
    def ids(self) -> Sequence[str]:
        if len(self.indices) == len(self.input_ids):
            return self.input_ids
        return [self.input_ids[index] for index in self.indices.tolist()]

    @property
    def dropped_ids(self) -> list[str]:
        if len(self.indices) == len(self.input_ids):
            return []
        return [self.input_ids[index] for index in np.delete(np.arange(len(self.input_ids)), self.indices).tolist()]

    def select_table(self) -> UntypedTable:
        assert self.table is not None
        return self.table if len(self.indices) == len(self.input_ids) else self.table.select_rows(self.indices)

    def keep_rows(self, indices: Int64Vector, field: str) -> None:
        """Keep the remaining rows at `indices`. `field` is the option to name if none is left."""
        if not len(indices):
            raise InputError(f"`{field}` drops all {len(self.indices):,} remaining rows. Relax it.", field=field)
        self.indices = self.indices[indices]

    def read_metadata(self, design_columns: Sequence[DesignColumn], variables: dict[str, Variable]) -> Metadata:
        """Encode the remaining rows' metadata, and add the table's design columns `variables` that it lacks."""
        joined = self.metadata.select_rows(self.indices) if self.metadata else None
        metadata = encode_metadata(joined, self.ids, design_columns, reads_all=self.request.uses_all_metadata)
        for name, field, _ in design_columns:
            if name not in metadata.variables:
                if name not in variables:
                    raise create_unknown_column_error(name, field, self._list_column_names())
                metadata.variables[name] = variables[name]
        if self.request.row_weights and [name for name, *_ in design_columns].count(self.request.row_weights) == 1:
            del metadata.variables[self.request.row_weights]  # Weights do not describe the rows.
        return metadata

    def get_weights(self) -> Float64Vector | None:
        """Return the remaining rows' weights, which are positive and finite."""
        if self._weights is None:
            return None
        weights, name = self._weights[self.indices], self.request.row_weights
        if (is_invalid := ~((weights >= MIN_ROW_WEIGHT) & (weights <= MAX_ROW_WEIGHT))).any():
            row_id, weight = self.ids[int(is_invalid.argmax())], weights[is_invalid][0]
            suggestions = []
            if name and np.isnan(weight):
                where = [*(self.request.where or ()), f"`{name}` is not missing"]
                suggestions.append(Suggestion(message="Drop the rows that have no weight", options={"where": where}))
            raise InputError(
                f"The weight of row {format_value(row_id)} is {'missing' if np.isnan(weight) else f'{weight:g}'}; it "
                f"must be 0, or between {MIN_ROW_WEIGHT:g} and {MAX_ROW_WEIGHT:g}.",
                field=self._weight_field,
                row=row_id,
                column=name,
                suggestions=suggestions,
            )
        return weights

    @property
    def _weight_field(self) -> str:
        return "row_weights" if self.request.row_weights else f"{self.field}.weights"

    def _list_column_names(self) -> list[str]:
        tables = (self.metadata.table if self.metadata else None, self.table)
        return [name for table in tables if table for name in table.layout.names]

    def _find_column(self, name: str, field: str) -> tuple[UntypedTable, int, Int64Vector]:
        """Return the table with that column (`metadata` first), its index, and each input row's row there, or −1."""
        if self.metadata and name in self.metadata.table.layout.names:
            return self.metadata.table, self.metadata.table.layout.names.index(name), self.metadata.join.row_indices
        if self.table and name in self.table.layout.names:
            return self.table, self.table.layout.names.index(name), np.arange(len(self.input_ids))
        raise create_unknown_column_error(name, field, self._list_column_names())

    def _evaluate_condition(self, condition: Condition) -> BoolVector:
        get_progress_monitor().raise_if_cancelled()
        if condition.name == ID_NAME and ID_NAME not in self._list_column_names():
            codes = np.arange(len(self.input_ids), dtype=np.float64)
            cells = FactorizedColumn(list(self.input_ids), codes, self.input_ids, self.field)
            return evaluate_condition(condition, Column(ID_NAME), cells)
        table, index, row_indices = self._find_column(condition.name, "where")
        column, is_met = table.get_declaration(index), None
        if index not in table.grid.labels:
            is_met = evaluate_numbers(condition, column, table.grid.values[:, index])
        if is_met is None:
            is_met = evaluate_condition(condition, column, table.factorize_column(index))
        # A row with no metadata is kept, and reported by `read_metadata` unless another filter drops it.
        return is_met[row_indices] | (row_indices < 0)

    def _read_weight_column(self, name: str) -> Float64Vector:
        """Return a weight for every input row: NaN where it is missing or the row is dropped."""
        table, index, row_indices = self._find_column(name, "row_weights")
        rows = self.indices[row_indices[self.indices] >= 0]
        weights = np.full(len(self.input_ids), np.nan)
        encoded = table.select_rows(row_indices[rows]).encode_columns([index])
        if (column_type := encoded.columns[0].type) != "numeric":
            detail = f"`row_weights` names {format_value(name)}, which is {column_type}; it must be numeric."
            raise InputError(detail, field="row_weights", column=name)
        weights[rows] = encoded.values[:, 0]
        return weights
