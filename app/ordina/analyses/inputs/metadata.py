"""Columns that describe the rows and are excluded from the distances: `metadata` and the design columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ordina.analyses.inputs.tables import UntypedTable, read_untyped_table
from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.errors import InputError, Notice, create_warning, format_value, format_values
from ordina.core.table.patterns import describe_similar_names
from ordina.core.table.table import Column, Table
from ordina.core.validation import resolve_row_ids
from ordina.schemas.limits import Limits
from ordina.schemas.sources import DesignColumn, InputRequest


@dataclass(frozen=True)
class Variable:
    """One metadata column, with its values in the order of the source's rows. NaN is missing."""

    column: Column
    values: Float64Vector
    is_type_declared: bool = False

    def encode_factor(self) -> tuple[list[str], Int64Vector]:
        """Return the names of the levels that occur, and each row's index into them (−1 where missing)."""
        is_present = ~np.isnan(self.values)
        codes = np.full(len(is_present), -1)
        level_indices, codes[is_present] = np.unique(self.values[is_present], return_inverse=True)
        levels = [self.column.levels[int(index)] for index in level_indices]
        names = [str(level).lower() if isinstance(level, bool) else str(level) for level in levels]
        if len(set(names)) < len(names):  # Distinct levels such as 1 and "1" need distinct names.
            names = list(map(repr, levels))
        return names, codes


@dataclass
class Metadata:
    variables: dict[str, Variable] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)


class IdJoin(NamedTuple):
    """The result of matching the ids of an input to those of a second table."""

    row_indices: Int64Vector  # For each id of the input, its row in the second table, or −1.
    unmatched_ids: list[str]  # The second table's ids that the input lacks.

    def validate_complete(self, ids: Sequence[str], field: str) -> None:
        """Raise InputError unless the table in `field` has a row for each of `ids`, which `row_indices` refers to."""
        if absent_ids := [ids[row] for row in np.flatnonzero(self.row_indices < 0).tolist()]:
            hint = f" Its unmatched ids are {format_values(self.unmatched_ids)}." if self.unmatched_ids else ""
            detail = f"`{field}` has no row for {format_values(absent_ids)}. Add a row for each id.{hint}"
            raise InputError(detail, field=field, row=absent_ids[0])


def join_by_id(ids: Sequence[str], other_ids: Sequence[str]) -> IdJoin:
    indices_by_id = dict(zip(other_ids, range(len(other_ids)), strict=True))
    row_indices = np.array([indices_by_id.pop(row_id, -1) for row_id in ids], np.int64)
    return IdJoin(row_indices, list(indices_by_id))


class JoinedMetadata(NamedTuple):
    table: UntypedTable
    join: IdJoin

    def select_rows(self, indices: Int64Vector) -> JoinedMetadata:
        """Restrict the join to the input's rows at `indices`."""
        return self._replace(join=self.join._replace(row_indices=self.join.row_indices[indices]))


def join_metadata(request: InputRequest, ids: Sequence[str], limits: Limits) -> JoinedMetadata | None:
    """Match `request.metadata` to `ids`. An id may lack metadata here, because a filter may yet drop its row."""
    if (metadata := request.metadata) is None:
        return None
    categorical = get_categorical_names(request.get_design_columns())
    table = read_untyped_table(
        metadata, limits, categorical=categorical, missing_values=request.missing_values, field="metadata"
    )
    if metadata.ids is None and table.layout.id_name is None and list(ids) != resolve_row_ids(None, len(ids), ""):
        raise InputError(
            f"`metadata` has no ids, and is joined by id, never by position. Give it the ids {format_values(ids, 3)}.",
            field="metadata.ids",
        )
    return JoinedMetadata(table, join_by_id(ids, table.ids))


def get_categorical_names(design_columns: Sequence[DesignColumn]) -> set[str]:
    return {column.name for column in design_columns if column.is_categorical}


def encode_metadata(
    metadata: JoinedMetadata | None, ids: Sequence[str], design_columns: Sequence[DesignColumn], *, reads_all: bool
) -> Metadata:
    """Encode the columns of `metadata` for the rows `ids`.

    Unless `reads_all`, only the design columns must be valid. The others then serve only the check for confounding, and
    one that cannot be encoded is omitted.
    """
    if metadata is None:
        return Metadata()
    metadata.join.validate_complete(ids, "metadata")
    untyped = metadata.table.select_rows(metadata.join.row_indices)
    design_names = {column.name for column in design_columns}
    indices = {index for index, name in enumerate(untyped.layout.names) if name in design_names}
    sorted_indices = sorted(indices.union(untyped.get_data_indices()) if reads_all else indices)
    table = untyped.encode_columns(sorted_indices, get_categorical_names(design_columns))
    for column in table.columns:
        if column.transform or column.weight != 1:
            raise InputError(
                f"Column {format_value(column.name)} is metadata, so it takes no `weight` or `transform`.",
                field="metadata.columns",
                column=column.name,
            )
    warnings = []
    if unmatched_ids := metadata.join.unmatched_ids:
        message = f"No row matches the metadata ids {format_values(unmatched_ids)}."
        warnings.append(create_warning("unmatched_metadata", message, unmatched_ids))
    variables = extract_variables(untyped, sorted_indices, table)
    variables |= encode_valid_columns(untyped, sorted(set(untyped.get_data_indices()).difference(sorted_indices)))
    return Metadata(variables, warnings)


def encode_valid_columns(untyped: UntypedTable, indices: Sequence[int]) -> dict[str, Variable]:
    """Encode the columns at `indices`, omitting any with an invalid cell."""
    variables: dict[str, Variable] = {}
    for index in indices:
        with suppress(InputError):
            variables |= extract_variables(untyped, [index], untyped.encode_columns([index]))
    return variables


def extract_variables(untyped: UntypedTable, indices: Sequence[int], table: Table) -> dict[str, Variable]:
    """Return the columns of `table` as variables. It encodes the columns `indices` of `untyped`."""
    return {
        column.name: Variable(column, table.values[:, position].copy(), bool(untyped.get_declared_type(index)))
        for position, (index, column) in enumerate(zip(indices, table.columns, strict=True))
    }


def create_unknown_column_error(name: str, field: str, available_names: Sequence[str]) -> InputError:
    hint = describe_similar_names(name, available_names) if available_names else "Send a `metadata` table that has it."
    return InputError(f"`{field}` names {format_value(name)}, but no column has that name. {hint}", field=field)
