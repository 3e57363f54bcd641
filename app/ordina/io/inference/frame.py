"""The table within a sheet: its header, id column and body."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

import numpy as np

from ordina.core.errors import InputError, Suggestion, format_value
from ordina.core.table.patterns import describe_similar_names
from ordina.io.context import ParseContext
from ordina.io.formats.npy import convert_to_sheet
from ordina.io.inference.cell_syntax import fold_text, is_id_column_name, is_row_label_name
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT, remove_titles_and_notes
from ordina.io.sheet import NUMBER, TEXT, Content, Schema, Sheet
from ordina.io.suggestions import suggest_input, suggest_skipping
from ordina.schemas.inputs import ColumnSpec, apply_declarations

MAX_NAME_LENGTH = 1000

type HeaderDetector = Callable[[Sheet, ParseContext], bool]


@dataclass
class Frame:
    body: Sheet
    names: list[str]  # Without a header, the 1-based positions.
    has_header: bool
    specs: dict[int, ColumnSpec]  # The declarations of the request and of the file's format, by column index.
    unnamed_columns: list[int]  # Those whose header cell is empty.
    id_column: int | None = None
    ids: list[str] | None = None
    schema: Schema | None = None
    is_array: bool = False  # From a .npy file, which holds only data unless an option says otherwise.
    pattern_columns: set[int] = field(default_factory=set)  # Those that only a pattern declares.
    unmatched_names: list[str] = field(default_factory=list)  # Of the declarations that match no column.

    @property
    def has_stored_types(self) -> bool:
        return self.schema is not None and self.schema.has_stored_types

    @property
    def is_inferred(self) -> bool:
        """Whether the cells' meaning is inferred from text, and can therefore be ambiguous."""
        return not (self.is_array or self.has_stored_types)

    def create_cell_error(
        self, context: ParseContext, row: int, column: int, reason: str, suggestions: Sequence[Suggestion] = ()
    ) -> InputError:
        """Create an error that locates and quotes a cell. `reason` continues its sentence."""
        name, text = self.names[column], format_value(self.body.get_text(row, column))
        detail = f"Cell {self.body.format_address(row, column)} in column {format_value(name)} is {text}, {reason}"
        return context.create_error(detail, self.ids[row] if self.ids else row + 1, name, suggestions)

    def suggest_skipping(self, context: ParseContext, rows: Sequence[int]) -> list[Suggestion]:
        """Suggest the option that removes `rows` of the body, if there is one and it leaves a table."""
        is_reshaped = context.usage.options.get("input") == "long" or (self.schema and self.body.is_transposed)
        if not self.is_inferred or is_reshaped or 2 * len(rows) > self.body.row_count + 1:
            return []
        axis = "columns" if self.body.is_transposed else "rows"
        return [suggest_skipping(context, axis, self.body.row_indices[list(rows)].tolist())]

    def describe_roles(self, used_columns: Collection[int]) -> list[dict[str, Any]]:
        """A declaration for every column, with the type id or ignore for those that hold no data."""
        roles = [
            {"name": name} if index in used_columns else {"name": name, "type": "ignore"}
            for index, name in enumerate(self.names)
        ]
        if self.id_column is not None:
            roles[self.id_column]["type"] = "id"
        return roles

    def get_used_columns(self) -> list[int]:
        unused = {self.id_column, *(index for index, spec in self.specs.items() if spec.type == "ignore")}
        return list(filterfalse(unused.__contains__, range(len(self.names))))


def find_frame(
    content: Content, context: ParseContext, detect_header: HeaderDetector, allows_short_rows: bool = False
) -> Frame:
    """Find the table's bounds, names and declarations, but not its ids. Declared names need not exist."""
    options = context.options
    if isinstance(content, Sheet) and content.schema is not None:
        return _create_declared_frame(content, content.schema, context)
    is_array = not isinstance(content, Sheet)
    if isinstance(content, Sheet):
        sheet = _align_rows(remove_titles_and_notes(content, context), context, allows_short_rows).drop_empty_columns()
    else:
        sheet = convert_to_sheet(content, context)
    if options.skip_columns:
        skipped = set(options.skip_columns)
        sheet = sheet.take(columns=[i for i, key in enumerate(sheet.column_indices.tolist()) if key + 1 not in skipped])
        if not sheet.column_count:
            raise context.create_error(f"{context.format_option('skip_columns')} leaves no column.")
    sheet = sheet.transpose() if options.transpose else sheet
    has_header = options.header
    if has_header is None:
        has_header = not is_array and detect_header(sheet, context)
    context.resolved_options |= {"header": has_header, "transpose": options.transpose}
    names = sheet.get_row_texts(0) if has_header else [""] * sheet.column_count
    body = sheet.take(slice(int(has_header), None))
    if not body.row_count:
        hint = f"Add rows, or set {context.format_option('header')} to false if this row is data."
        raise context.create_error(f"The file has a header and no rows. {hint}")
    context.limits.validate_limit("rows", body.row_count, context.field_name)
    unnamed_columns = [index for index, name in enumerate(names) if not name] if has_header else []
    default_name = "column {}" if has_header else "{}"
    names = [name[:MAX_NAME_LENGTH] or default_name.format(index + 1) for index, name in enumerate(names)]
    if has_header:
        names[0] = names[0].removeprefix("# ")  # numpy.savetxt writes its header as a comment.
    elif len(options.columns) == len(names) and not apply_declarations(options.columns, names)[0]:
        names = [spec.name for spec in options.columns]
    return _apply_declarations(Frame(body, names, has_header, {}, unnamed_columns, is_array=is_array), context)


def _create_declared_frame(sheet: Sheet, schema: Schema, context: ParseContext) -> Frame:
    """The frame of a format that declares its header. A request's declaration extends or replaces the format's."""
    if "long_columns" not in context.resolved_options:
        context.reject_options("a format that declares its columns", "skip_columns")
    if not sheet.row_count:
        raise context.create_error("The file has no rows.")
    context.limits.validate_limit("rows", sheet.row_count, context.field_name)
    names = [name[:MAX_NAME_LENGTH] or f"column {index + 1}" for index, name in enumerate(schema.names)]
    specs = {index: spec.model_copy(update={"name": names[index]}) for index, spec in schema.specs.items()}
    return _apply_declarations(Frame(sheet, names, True, specs, [], schema=schema), context)


def find_name_index(name: str, names: list[str]) -> int | None:
    """Find `name` exactly, or else as the only match under `fold_text`."""
    if name in names:
        return names.index(name)
    matches = [index for index, other in enumerate(names) if fold_text(other) == fold_text(name.strip())]
    return matches[0] if len(matches) == 1 else None


def _apply_declarations(frame: Frame, context: ParseContext) -> Frame:
    """Add the request's declarations to `frame`. A name that differs in case is replaced by the declared one."""
    specs, names = context.options.columns, frame.names
    if not specs:
        return frame
    exact_indices = {name: index for index, name in enumerate(names)}
    folded_indices = {fold_text(name): index for index, name in enumerate(names)}
    named_columns = set()
    for spec in specs:
        index = exact_indices.get(spec.name, folded_indices.get(fold_text(spec.name.strip())))
        if index in named_columns:
            detail = f"{context.format_option('columns')} declares {format_value(spec.name)} twice."
            raise context.create_error(detail, column=spec.name)
        if index is not None:
            named_columns.add(index)
            names[index] = spec.name
    declarations, frame.unmatched_names = apply_declarations(specs, names)
    frame.pattern_columns = declarations.keys() - named_columns
    for index, spec in declarations.items():
        stored = frame.specs.get(index)
        if not (index in frame.pattern_columns and stored and stored.type == "ignore"):
            frame.specs[index] = frame.schema.merge_spec(index, spec) if frame.schema else spec
    return frame


def validate_declared_columns(frame: Frame, context: ParseContext, other_names: Collection[str] = ()) -> None:
    """Raise if a declaration matches no column of the frame, unless its name is in `other_names`."""
    for name in frame.unmatched_names:
        if name not in other_names:
            detail = f"{context.format_option('columns')} declares {format_value(name)}, which matches no column."
            raise context.create_error(f"{detail} {describe_similar_names(name, frame.names)}", column=name)


def _align_rows(sheet: Sheet, context: ParseContext, allows_short_rows: bool) -> Sheet:
    """Raise for a ragged row of a text file. R's header has no cell for the id column, and is shifted right."""
    if sheet.record_lengths is None or sheet.row_count < 2:
        return sheet
    lengths, extents = sheet.record_lengths[sheet.row_indices], sheet.get_row_extents()
    is_header_short = (lengths[1:] == lengths[0] + 1).all() and extents[1:].max() > extents[0]
    if is_header_short and context.options.header is not False and _lacks_corner(sheet, context, allows_short_rows):
        return sheet.shift_first_row()
    ragged_rows = np.flatnonzero((lengths < extents[0]) | (extents > lengths[0]))
    if len(ragged_rows) and not allows_short_rows:
        row = ragged_rows[0]
        row_number = sheet.row_indices[row] + 1
        suggestions = []
        if sheet.row_count > 3 and (np.diff(lengths[1:]) == 1).all():
            suggestions = suggest_input(context, "dissimilarities", "The file is a triangle of dissimilarities")
        elif 2 * len(ragged_rows) < sheet.row_count:
            suggestions = [suggest_skipping(context, "rows", sheet.row_indices[ragged_rows].tolist())]
        raise context.create_error(
            f"Row {row_number:,}, which starts with {format_value(sheet.get_text(row, 0))}, has {lengths[row]:,} "
            f"cells, and row {sheet.row_indices[0] + 1:,} has {lengths[0]:,}. Give every row the same number of cells, "
            f"with quotes around a cell that holds the delimiter; or set {context.format_option('delimiter')}, "
            f"or list the row in {context.format_option('skip_rows')}.",
            row_number,
            suggestions=suggestions,
        )
    return sheet


def _lacks_corner(sheet: Sheet, context: ParseContext, allows_short_rows: bool) -> bool:
    """Whether a first row that is one cell short is R's header, and not data or the result of an unquoted comma."""
    first_text, kinds = sheet.get_text(0, 0), sheet.take(slice(2), slice(2)).classify_cells()
    is_numbered = np.array_equal(sheet.numbers[1:, 0], np.arange(1, sheet.row_count))
    if is_numbered and context.resolved_options.get("delimiter") != "," and not allows_short_rows:
        return True
    if is_id_column_name(first_text) or (is_row_label_name(first_text) and kinds[1].tolist() == [TEXT, NUMBER]):
        return False
    recurs = (sheet.codes[1:HEAD_ROW_COUNT] == sheet.codes[0, 0]).any()
    return not allows_short_rows or (kinds[0, 0] == TEXT and not recurs)
