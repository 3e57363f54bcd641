"""Conversion of submitted rows to untyped and then typed tables."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.inputs.declarations import create_column, reject_column, validate_column_options, validate_specs
from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.table.choices import ChoiceEncoder
from ordina.core.table.encoding import (
    ColumnEncoder,
    FactorizedColumn,
    encode_numbers,
    get_number_encoding_key,
)
from ordina.core.table.grid import Grid, build_grid, remap_codes
from ordina.core.table.missing import mask_missing_values
from ordina.core.table.table import Cell, Column, Table
from ordina.core.validation import get_column_count, resolve_row_ids
from ordina.schemas.inputs import ColumnSpec, Observations, Queries
from ordina.schemas.limits import Limits

MAX_GROUPED_LABEL_COUNT = 32  # Columns with more labels rarely have the same ones.


class RowLayout(NamedTuple):
    """The meaning of each cell of a submitted row, including the cells of unused columns."""

    names: Sequence[str]
    id_name: str | None = None
    label_names: Sequence[str] = ()  # Columns whose numbers are labels, and must not be rounded to doubles.
    list_names: Sequence[str] = ()  # Columns whose cells may be lists.


class UntypedTable(NamedTuple):
    """Submitted cells with their ids and declarations."""

    grid: Grid
    ids: Sequence[str]
    field: str
    layout: RowLayout
    specs: Sequence[ColumnSpec] = ()  # One for each column, or none.

    def get_data_indices(self) -> list[int]:
        """Return the indices of the columns that are neither ids nor ignored."""
        if not self.specs:
            return list(range(len(self.layout.names)))
        return [index for index, spec in enumerate(self.specs) if spec.type not in ("id", "ignore")]

    def get_declaration(self, index: int) -> Column:
        spec = self.specs[index] if self.specs else None
        return create_column(spec) if spec else Column(self.layout.names[index])

    def get_declared_type(self, index: int) -> str | None:
        return self.specs[index].type if self.specs and self.specs[index].type != "ignore" else None

    def factorize_column(self, index: int) -> FactorizedColumn:
        return FactorizedColumn(*self.grid.factorize_column(index), self.ids, self.field)

    def select_rows(self, indices: Int64Vector) -> UntypedTable:
        """Keep the rows at the distinct `indices`, in that order."""
        if len(indices) == len(self.ids) and (np.diff(indices) > 0).all():
            return self
        return self._replace(grid=self.grid.take_rows(indices), ids=[self.ids[index] for index in indices.tolist()])

    def mask_missing_values(self, codes: Sequence[Cell], levels: Mapping[int, Sequence[Cell]]) -> UntypedTable:
        """Make every cell that equals one of `codes` missing, unless it is among its column's `levels`."""
        return self._replace(grid=mask_missing_values(self.grid, codes, levels))

    def assemble_values(
        self, indices: list[int], encoded_values: Mapping[int, Float64Vector], *, copies: bool = False
    ) -> Float64Matrix:
        """Take the grid's columns at `indices`, and replace some by output index. The grid is never modified."""
        values = self.grid.values
        if copies or encoded_values or indices != list(range(values.shape[1])):
            values = values.take(indices, axis=1)
        for index, column_values in encoded_values.items():
            values[:, index] = column_values
        return values

    def encode_columns(self, indices: list[int], categorical: Collection[str] = ()) -> Table:
        """Resolve the type and levels of the columns at `indices`, and encode their cells.

        Columns named in `categorical` get that type regardless of their cells.
        """
        names, specs, labels = self.layout.names, self.specs, self.grid.labels
        columns = [Column(names[index]) for index in indices]
        encoded_values, number_groups, label_groups = {}, defaultdict(list), defaultdict(list)
        for output_index, index in enumerate(indices):
            # Most columns of a wide table hold numbers and declare only a name, and need no further work.
            is_declared = bool(specs) and len(specs[index].model_fields_set) > 1
            if not (is_declared or index in labels or names[index] in categorical):
                continue
            if not is_declared and names[index] not in categorical and len(labels[index]) <= MAX_GROUPED_LABEL_COUNT:
                label_groups[repr(labels[index])].append(output_index)  # Unlike ==, repr distinguishes 1 and True.
                continue
            column = self.get_declaration(index)
            is_forced = column.name in categorical
            if is_forced:
                levels = () if column.type == "multiple_choice" else column.levels
                column = Column(column.name, "categorical", levels=levels, missing=column.missing, label=column.label)
            if index not in labels and (key := get_number_encoding_key(column)):
                number_groups[key].append(output_index)
            elif requires_encoding(self.grid, index, column):
                infers_type = not is_forced and not self.get_declared_type(index)
                column, encoded_values[output_index] = self._encode_column(index, column, infers_type)
            if is_declared and not is_forced:
                validate_column_options(specs[index], column, self.field)
            columns[output_index] = column
        values = self.assemble_values(indices, encoded_values, copies=bool(number_groups or label_groups))
        for group in label_groups.values():  # Undeclared columns with equal labels have equal types and levels.
            get_progress_monitor().raise_if_cancelled()
            cells = self.factorize_column(indices[group[0]])
            encoder = ColumnEncoder.fit(columns[group[0]], cells, infers_type=True)
            fitted, label_values = encoder.transform(cells._replace(codes=np.arange(len(cells.labels), dtype=float)))
            values[:, group] = remap_codes(values.take(group, axis=1), label_values.tolist())
            for output_index in group:
                column = columns[output_index]
                column.type, column.levels = fitted.type, list(fitted.levels)
                column.accepts_new_levels = fitted.accepts_new_levels
        for group in number_groups.values():
            numbers = encode_numbers(columns[group[0]], values.take(group, axis=1))
            for output_index in group:
                column = columns[output_index]
                if numbers is None:  # This locates the invalid cell.
                    self._encode_column(indices[output_index], column, infers_type=False)
                elif column.type == "binary" and not column.levels:
                    column.levels = [False, True]
            values[:, group] = numbers
        return Table(self.ids, columns, values, self.field)

    def _encode_column(self, index: int, declaration: Column, infers_type: bool) -> tuple[Column, Float64Vector]:
        get_progress_monitor().raise_if_cancelled()
        cells = self.factorize_column(index)
        return get_encoder_class(declaration).fit(declaration, cells, infers_type=infers_type).transform(cells)


def get_encoder_class(column: Column) -> type[ColumnEncoder]:
    return ChoiceEncoder if column.type == "multiple_choice" else ColumnEncoder


def requires_encoding(grid: Grid, index: int, column: Column) -> bool:
    return index in grid.labels or column.type != "numeric" or bool(column.missing)


def read_untyped_table(
    observations: Observations,
    limits: Limits,
    *,
    categorical: Collection[str] = (),
    missing_values: Sequence[Cell] | None = None,
    field: str = "observations",
) -> UntypedTable:
    """Validate the declarations, the ids and the shape of the rows, and mask `missing_values`."""
    specs = observations.columns or []
    typed_specs = {index: spec for index, spec in enumerate(specs) if spec.type or spec.levels is not None}
    names: Sequence[str] = [spec.name for spec in specs]
    if not specs:
        first_id = (observations.ids or ["1"])[:1]
        names = resolve_row_ids(None, get_column_count(get_cell_rows(observations)[:1], first_id, field), field)
    elif len(set(names)) < len(names):
        reject_column(Counter(names).most_common(1)[0][0], field, "is named twice. Make the names unique.")
    layout = RowLayout(names)
    if typed_specs or categorical:
        validate_specs(typed_specs.values(), field)
        types = {spec.name: spec.type for spec in typed_specs.values()} | dict.fromkeys(categorical, "categorical")
        layout = RowLayout(
            names,
            next((spec.name for spec in typed_specs.values() if spec.type == "id"), None),
            [name for name, column_type in types.items() if column_type in ("id", "categorical", "multiple_choice")],
            [name for name, column_type in types.items() if column_type == "multiple_choice"],
        )
    untyped = read_cells(observations, layout, limits, field, specs)
    if not missing_values:
        return untyped
    return untyped.mask_missing_values(missing_values, {i: s.levels for i, s in typed_specs.items() if s.levels})


def get_cell_rows(submitted: Observations | Queries) -> Any:
    return submitted.rows.values if isinstance(submitted.rows, Grid) else submitted.rows


def read_cells(
    submitted: Observations | Queries, layout: RowLayout, limits: Limits, field: str, specs: Sequence[ColumnSpec] = ()
) -> UntypedTable:
    rows = get_cell_rows(submitted)
    limits.validate_limit("rows", len(rows), field)
    ids = resolve_row_ids(submitted.ids, len(rows), field)
    if not get_column_count(rows, ids, field, len(layout.names)):
        raise InputError(f"The rows of `{field}` have no cells.", field=field)
    limits.validate_table_size(len(rows), len(layout.names), field)
    if isinstance(submitted.rows, Grid):
        grid = submitted.rows
    elif isinstance(rows, np.ndarray):
        grid = Grid(rows.astype(np.float64, order="C"))
    else:
        label_indices, list_indices = (
            _find_indices(layout, layout.label_names),
            _find_indices(layout, layout.list_names),
        )
        grid = build_grid(rows, ids, layout.names, label_indices, list_indices, field)
    untyped = UntypedTable(grid, ids, field, layout, specs)
    if (name := layout.id_name) is None:
        return untyped
    if submitted.ids is not None:
        reject_column(name, field, "has the type `id`, and `ids` is also given. Remove one of them.")
    return untyped._replace(ids=_read_id_column(untyped.factorize_column(layout.names.index(name)), name))


def _find_indices(layout: RowLayout, names: Sequence[str]) -> set[int]:
    name_set = set(names)
    return {index for index, name in enumerate(layout.names) if name in name_set} if names else set()


def _read_id_column(cells: FactorizedColumn, name: str) -> Sequence[str]:
    ids = ["" if code != code else str(cells.labels[int(code)]) for code in cells.codes.tolist()]
    if "" in ids:
        row = cells.ids[ids.index("")]
        raise InputError(
            f"Row {row} has no id in column {format_value(name)}.", field=cells.field, row=row, column=name
        )
    return resolve_row_ids(ids, len(ids), cells.field)
