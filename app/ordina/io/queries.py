"""Files of queries, which are read with the columns and conventions of the main file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from ordina.core.errors import format_value, format_values
from ordina.core.table.grid import Grid
from ordina.core.table.table import Cell
from ordina.io.checks.layout import validate_body
from ordina.io.checks.numbers import check_ambiguous_separators, check_text_among_numbers
from ordina.io.checks.table import CheckedTable
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import fold_text
from ordina.io.inference.columns import ColumnReader, get_numeric_mask, store_labels
from ordina.io.inference.cover_codes import is_cover_code
from ordina.io.inference.frame import Frame, find_frame
from ordina.io.inference.headers import has_table_header
from ordina.io.inference.ids import assign_ids, find_id_column
from ordina.io.inference.number_cells import read_numbers
from ordina.io.inference.response_scales import is_non_answer
from ordina.io.long_tables import pivot_long_table
from ordina.io.rankings import parse_ordinal_numerals, read_orderings
from ordina.io.sheet import Content, Sheet
from ordina.io.usage import Usage
from ordina.schemas.inputs import ColumnSpec, Queries
from ordina.schemas.uploads import CoverScale, Input


class FileConventions(BaseModel):
    """How the main file was read, without its cells. Stored models contain it, so its fields must remain readable."""

    input: Input
    names: list[str] = Field(default_factory=list)  # Of every column in the file, including the unused ones.
    required_names: list[str] = Field(default_factory=list)  # The compared columns, the items, or a matrix's ids.
    data_names: list[str] = Field(default_factory=list)  # Those, and the design and deselected columns.
    ignores_unknown_columns: bool = False
    id_name: str | None = None
    specs: list[dict[str, Any]] = Field(default_factory=list)  # The declared and inferred `ColumnSpec` fields.
    spellings: dict[str, dict[str, str]] = Field(default_factory=dict)  # By column name; of orderings, under "".
    numeric_names: list[str] = Field(default_factory=list)
    scale_names: list[str] = Field(default_factory=list)  # The columns with an inferred response scale.
    zero_filled_names: list[str] = Field(default_factory=list)  # The columns in which a blank is 0.
    missing_as_zero: bool = False  # In those columns, a marker such as NA is also 0.
    cover_names: list[str] = Field(default_factory=list)
    cover_scale: CoverScale | None = None
    zero_values: list[str] = Field(default_factory=list)
    missing_values: list[Cell] = Field(default_factory=list)
    reading_options: dict[str, Any] = Field(default_factory=dict)  # Tried if a query file cannot be read by itself.

    def get_checkbox_marks(self) -> dict[str, Cell]:
        """Return the mark of each column in which a blank cell means unchecked."""
        binary_specs = (spec for spec in self.specs if spec.get("type") == "binary" and spec.get("levels"))
        return {spec["name"]: spec["levels"][1] for spec in binary_specs if spec["levels"][0] == ""}


def describe_table(table: CheckedTable) -> dict[str, Any]:
    """Return the `FileConventions` fields of a table of observations."""

    def get_names(indices: Any) -> list[str]:
        return [table.names[index] for index in indices]

    is_required, options = table.is_compared & ~table.is_removed, table.context.options
    specs = [spec for index, spec in enumerate(table.specs) if spec and is_required[index]]
    return {
        "names": table.frame.names,
        "required_names": get_names(np.flatnonzero(is_required).tolist()),
        "data_names": get_names(np.flatnonzero(~table.is_removed & ~table.get_type_mask("ignore")).tolist()),
        "specs": [spec.model_dump(include={"name", "type", "levels", "missing"}, exclude_none=True) for spec in specs],
        "spellings": table.reader.spellings,
        "numeric_names": get_names(np.flatnonzero(get_numeric_mask(table.grid) & table.is_untyped).tolist()),
        "scale_names": get_names(table.scale_indices),
        "zero_filled_names": get_names(np.flatnonzero(table.is_zero_filled).tolist()),
        "missing_as_zero": bool(options.missing_as_zero),
        "cover_names": get_names(table.cover_indices),
        "cover_scale": options.cover_scale,
        "zero_values": options.zero_values,
    }


def read_queries(content: Content, context: ParseContext, conventions: FileConventions) -> Queries:
    """Read queries as the main file was read. `conventions` is not modified."""
    context.usage = Usage({"input": conventions.input}, missing_values=conventions.missing_values)
    context.main_id_name = conventions.id_name
    if conventions.input == "orderings":
        rankings = read_orderings(content, context, dict(conventions.spellings.get("", {})))
        return Queries.model_construct(rows=rankings.rows, ids=rankings.ids)
    if conventions.input == "long":
        content = _add_absent_columns(pivot_long_table(content, context), conventions.required_names)
    elif conventions.input == "ranks" and isinstance(content, Sheet):
        content = parse_ordinal_numerals(content)
    frame, columns = _match_columns(content, context, conventions)
    specs = {fields["name"]: fields for fields in conventions.specs}
    for column in columns:
        fields, missing = specs.get(frame.names[column], {}), frame.specs[column].missing
        if fields:
            missing = [*fields.get("missing", ()), *(missing or ())] or None
            frame.specs[column] = frame.specs[column].model_copy(update=fields | {"missing": missing})
    if conventions.input not in ("observations", "long"):
        names = conventions.required_names if conventions.input == "ranks" else None
        return Queries.model_construct(rows=read_numbers(frame, context, columns), columns=names, ids=frame.ids)
    grid = _read_query_cells(frame, context, columns, conventions)
    return Queries.model_construct(rows=grid, columns=conventions.required_names, ids=frame.ids)


def _read_query_cells(frame: Frame, context: ParseContext, columns: list[int], conventions: FileConventions) -> Grid:
    options = context.options
    options.cover_scale = options.cover_scale or conventions.cover_scale
    options.zero_values = [*options.zero_values, *conventions.zero_values]
    spellings = {name: dict(labels) for name, labels in conventions.spellings.items()}
    table = CheckedTable(ColumnReader(frame, context, spellings), columns)

    def find_indices(names: list[str]) -> list[int]:
        name_set = set(names)
        return [index for index, name in enumerate(table.names) if name in name_set]

    if options.cover_scale:
        indices = find_indices(conventions.cover_names or conventions.numeric_names)
        for index in sorted(set(indices).difference(table.convert_cover_codes(indices, options.cover_scale))):
            cell = next(label for label in table.grid.factorize_column(index)[0] if not is_cover_code(label))
            raise table.create_problem([index], "which is not a cover code.", [], cell).error
    if options.missing_as_zero is not False:
        table.is_zero_filled[
            slice(None) if options.missing_as_zero else find_indices(conventions.zero_filled_names)
        ] = 1
        # A frame or an array has only one way to leave a cell empty, so that is its blank.
        includes_markers = options.missing_as_zero or conventions.missing_as_zero or not frame.is_inferred
        table.fill_zeros(table.is_zero_filled, includes_markers=includes_markers)
    for index in find_indices(list(conventions.get_checkbox_marks())):
        table.fill_unchecked_cells(index)
    non_answers = {}
    for index in set(find_indices(conventions.scale_names)).intersection(table.grid.labels):
        labels = table.grid.labels[index]
        non_answers[index] = [label for label in map(str, labels) if is_non_answer(label)]
        known_labels = [None if label in non_answers[index] else label for label in labels]
        store_labels(table.grid, index, known_labels, table.grid.values[:, index])
    table.warn_non_answers(non_answers)
    table.reader.add_warnings(set(columns))
    for index in set(find_indices(conventions.numeric_names)).intersection(table.grid.labels):
        table.update_spec(index, type="numeric")
    if problem := check_ambiguous_separators(table) or check_text_among_numbers(table):
        raise problem.error
    return table.grid


def _add_absent_columns(sheet: Sheet, names: Sequence[str]) -> Sheet:
    """Give a pivoted long table a column of zeros for each of `names` that none of its rows mentions."""
    assert sheet.schema is not None
    keys = set(map(fold_text, sheet.schema.names))
    sheet.schema.names += [name for name in names if fold_text(name) not in keys]
    padding = ((0, 0), (0, len(sheet.schema.names) - sheet.column_count))
    sheet.numbers, sheet.codes = np.pad(sheet.numbers, padding), np.pad(sheet.codes, padding)
    sheet.column_indices = np.arange(len(sheet.schema.names))
    return sheet


def _match_columns(content: Content, context: ParseContext, conventions: FileConventions) -> tuple[Frame, list[int]]:
    """Return the frame and the index of each required column."""
    required_names = conventions.required_names
    main_keys = {fold_text(name) for name in conventions.names if not name.isdigit()}

    def has_header(sheet: Sheet, context: ParseContext) -> bool:
        names = sheet.get_row_texts(0)
        # A first row of 1, 2, 3 may be ranks, so it is not evidence of a header.
        repeats_names = names[-len(required_names) :] == required_names and required_names[0] != "1"
        return (
            (repeats_names and sheet.row_count > 1)
            or not main_keys.isdisjoint(map(fold_text, names))
            or has_table_header(sheet, context)
        )

    frame = find_frame(content, context, has_header)
    is_named = frame.has_header and bool(main_keys or set(frame.names) & set(required_names))
    has_leading_ids = False
    if is_named:
        columns = _match_by_name(frame, required_names, context)
    else:
        columns, has_leading_ids = _match_by_position(frame.body.column_count, conventions, context)
    for column, name in zip(columns, required_names, strict=True):
        frame.names[column] = name
        frame.specs.setdefault(column, ColumnSpec(name=name))
    frame.id_column = find_id_column(frame, context)
    if frame.id_column is None and 0 not in frame.specs and has_leading_ids:
        frame.id_column = 0
    if is_named:
        validate_body(frame, context)
    assign_ids(frame, context)
    unknown_names = [frame.names[column] for column in frame.get_used_columns() if column not in frame.specs]
    unknown_names = [name for name in unknown_names if fold_text(name) not in main_keys]
    if is_named and unknown_names and not conventions.ignores_unknown_columns:
        declarations = [{"name": name, "type": "ignore"} for name in unknown_names]
        raise context.create_error(
            f"The input has no column {format_values(unknown_names)}.",
            column=unknown_names[0],
            suggestions=[context.create_suggestion(f"Leave out {format_values(unknown_names)}", columns=declarations)],
        )
    return frame, columns


def _match_by_name(frame: Frame, required_names: Sequence[str], context: ParseContext) -> list[int]:
    indices = {fold_text(name): index for index, name in enumerate(frame.names)}
    indices |= {name: index for index, name in enumerate(frame.names)}
    if missing_names := [name for name in required_names if name not in indices and fold_text(name) not in indices]:
        detail = f"The header lacks {format_values(missing_names)}. It must have the compared columns of the input."
        raise context.create_error(detail, column=missing_names[0])
    return [indices[name] if name in indices else indices[fold_text(name)] for name in required_names]


def _match_by_position(
    column_count: int, conventions: FileConventions, context: ParseContext
) -> tuple[list[int], bool]:
    """Return the index of each required column, and whether an id column precedes them.

    The file has all the main file's columns, or else its data or required columns after an optional id column.
    """
    layouts = [(conventions.names, 0)] + [
        (names, offset) for offset in (0, 1) for names in (conventions.data_names, conventions.required_names) if names
    ]
    for names, offset in layouts:
        if column_count == len(names) + offset:
            indices = {name: index + offset for index, name in enumerate(names)}
            columns = [indices[name] for name in conventions.required_names]
            return columns, bool(offset) or column_count == len(conventions.data_names or columns) + 1
    first_name, required_count = format_value(conventions.required_names[0]), len(conventions.required_names)
    detail = f"The rows have {column_count:,} cells, but the input has {required_count:,} columns, from {first_name}."
    raise context.create_error(detail)
