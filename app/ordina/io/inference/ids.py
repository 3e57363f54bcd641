"""Inference of the id column."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from ordina.core.errors import Suggestion, format_value, format_values
from ordina.core.table.encoding import find_boolean_labels
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import (
    MISSING_SYMBOLS,
    NUMBER_LIKE,
    is_corner_name,
    is_id_column_name,
    is_missing,
    is_row_label_name,
)
from ordina.io.inference.frame import MAX_NAME_LENGTH, Frame, find_name_index
from ordina.schemas.inputs import ColumnSpec
from ordina.schemas.uploads import NO_ID_COLUMN

SAMPLE_SIZE = 100  # The number of column names, or of cells in a column, that inference examines.


def assign_ids(frame: Frame, context: ParseContext, is_matrix: bool = False) -> None:
    """Set `frame.ids` from its id column, or raise for the first empty, overlong or duplicate id."""
    column = frame.id_column
    context.resolved_options["id_column"] = NO_ID_COLUMN if column is None else frame.names[column]
    if column is None:
        return
    ids = frame.body.get_column_texts(column)
    # In a matrix, and where a format stores its ids, "." and "-" are labels.
    missing_ids = {""} if is_matrix or frame.has_stored_types else {"", *MISSING_SYMBOLS}
    if len(set(ids)) == len(ids) and missing_ids.isdisjoint(ids) and max(map(len, ids)) <= MAX_NAME_LENGTH:
        frame.ids = ids
        return
    first_rows: dict[str, int] = {}
    invalid_rows = [
        row
        for row, text in enumerate(ids)
        if text in missing_ids or len(text) > MAX_NAME_LENGTH or first_rows.setdefault(text, row) != row
    ]
    row = invalid_rows[0]
    reason = f"but that column holds the ids. Give the row an id of 1 to {MAX_NAME_LENGTH:,} characters"
    if ids[row] in first_rows:
        reason = f"a duplicate of the id in {frame.body.format_address(first_rows[ids[row]], column)}. Make ids unique"
    suggestions = [] if is_matrix else _suggest_id_fixes(frame, context, column, invalid_rows)
    hint = f"or set {context.format_option('id_column')}."
    raise frame.create_cell_error(context, row, column, f"{reason}, {hint}", suggestions)


def _suggest_id_fixes(frame: Frame, context: ParseContext, column: int, invalid_rows: list[int]) -> list[Suggestion]:
    """Number the rows unless tables are joined by id, or skip the rows whose ids are invalid."""
    skipping = frame.suggest_skipping(context, invalid_rows)
    if context.usage.has_metadata:
        return skipping
    columns = [{"name": frame.names[column], "type": "ignore"}]
    message = f"Number the rows, and leave out {format_value(frame.names[column])}"
    return [context.create_suggestion(message, id_column=NO_ID_COLUMN, columns=columns), *skipping]


def find_id_column(
    frame: Frame, context: ParseContext, uses_content: bool = True, joined_ids: Collection[str] = ()
) -> int | None:
    """Return the index of the id column: the one that the request declares, or the format, or else the inferred one.

    With `uses_content`, a first column of unique text holds ids whatever its name. `joined_ids` are the ids of the
    table that this one is joined to.
    """
    option = context.options.id_column
    declared = [column for column, spec in frame.specs.items() if spec.type == "id"]
    if option is not None:
        declared = list(dict.fromkeys([*_resolve_id_option(option, frame, context), *declared]))
    if len(declared) > 1 or (declared and declared[0] in frame.specs and frame.specs[declared[0]].type != "id"):
        names = format_values([frame.names[column] for column in declared])
        raise context.create_error(
            f"{context.format_option('id_column')} and {context.format_option('columns')} disagree about {names}."
        )
    stored = frame.schema.id_column if frame.schema else None
    if stored is not None and (stored not in frame.specs or stored in frame.pattern_columns):
        if not declared and option is None:
            return stored
        if declared != [stored]:
            frame.specs[stored] = ColumnSpec(name=frame.names[stored], type="ignore")
    if declared or option is not None or frame.is_array or frame.body.column_count == 1:
        return declared[0] if declared else None
    return _infer_id_column(frame, context, uses_content, joined_ids)


def _infer_id_column(
    frame: Frame, context: ParseContext, uses_content: bool, joined_ids: Collection[str]
) -> int | None:
    names, specs = frame.names, frame.specs.keys() - frame.pattern_columns
    candidates = [index for index, name in enumerate(names[:SAMPLE_SIZE]) if is_row_label_name(name)]
    candidates = [index for index in candidates if index not in specs]
    if 0 not in specs:
        is_corner = frame.body.is_transposed and is_corner_name(names[0])
        if 0 in frame.unnamed_columns or is_corner or is_id_column_name(names[0]):
            return 0
        if joined_ids and set(joined_ids) <= set(frame.body.get_column_texts(0)):
            return 0
    if context.main_id_name in names and (shared := names.index(context.main_id_name)) not in specs:
        return shared
    if 0 not in specs and (0 in candidates or uses_content) and _is_unique(frame, 0, requires_text=0 not in candidates):
        return 0
    for column in candidates:
        if _is_unique(frame, column, requires_text=not is_id_column_name(names[column])):
            return column
    return 0 if 0 in candidates and not _holds_groups(frame, 0) else None


def _holds_groups(frame: Frame, column: int) -> bool:
    """Whether every label recurs, as a `site` with several samples does. One repeated label is a duplicate id."""
    counts = Counter(frame.body.get_column_texts(column))
    return len(counts) > 1 and min(counts.values()) > 1 and not any(map(NUMBER_LIKE.fullmatch, counts))


def _resolve_id_option(option: str, frame: Frame, context: ParseContext) -> list[int]:
    """Resolve a column name, a 1-based position or "none" to a list of at most one column index."""
    index = find_name_index(option, frame.names)
    if index is not None:
        return [index]
    if option.lower() == NO_ID_COLUMN:
        return []
    if option in map(str, range(1, len(frame.names) + 1)):
        return [int(option) - 1]
    raise context.create_error(
        f"{context.format_option('id_column')} is {format_value(option)}, "
        f"but the file's columns are {format_values(frame.names, 20)}."
    )


def _is_unique(frame: Frame, column: int, requires_text: bool) -> bool:
    """Whether the column's cells are all filled and distinct, and with `requires_text`, not numbers or booleans."""
    if requires_text and not frame.body.codes[:SAMPLE_SIZE, column].any():
        return False
    if requires_text and frame.has_stored_types and not np.isnan(frame.body.numbers[:, column]).all():
        return False  # Numbers with value labels.
    cells = frame.body.get_column_texts(column)
    if len(set(cells)) < len(cells) or not all(cells):
        return False
    if not requires_text:
        return True
    # A numeric column with one typo is not text, but zero-padded numbers such as 007 are.
    sample = cells[:SAMPLE_SIZE]
    text_count = sum(not (NUMBER_LIKE.fullmatch(cell) or is_missing(cell)) for cell in sample)
    is_zero_padded = any(cell[0] == "0" and cell[1:].isdigit() for cell in sample)
    return (2 * text_count > len(sample) or is_zero_padded) and not find_boolean_labels(cells)
