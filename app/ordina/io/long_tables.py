"""Long tables, in which each row has an id, a variable and its value."""

from dataclasses import replace

import numpy as np

from ordina.core.arrays import Int64Vector
from ordina.core.errors import format_value, format_values
from ordina.core.table.grid import factorize_cells
from ordina.io.context import ParseContext
from ordina.io.formats.stored_table import attach_ids
from ordina.io.inference.cell_syntax import is_corner_name, is_missing, is_row_label_name
from ordina.io.inference.frame import Frame, find_frame, find_name_index
from ordina.io.inference.headers import has_table_header
from ordina.io.sheet import Content, Sheet

SAMPLE_ROW_COUNT = 100


def pivot_long_table(content: Content, context: ParseContext) -> Sheet:
    """Return a sheet with a row for each id and a column for each variable, in order of appearance.

    An absent pair is 0, or blank if no value is a number. A listed pair without a value is missing.
    """
    # `columns` and `id_column` describe the pivoted table.
    options = context.options.model_copy(update={"columns": [], "id_column": None})
    frame = find_frame(content, replace(context, options=options), _has_header)
    id_column, variable_column, value_column = columns = _find_long_columns(frame, context)
    context.resolved_options["long_columns"] = [frame.names[column] for column in columns]
    ids, rows = _factorize_labels(frame, id_column, context)
    names, variables = _factorize_labels(frame, variable_column, context)
    context.limits.validate_table_size(len(ids), len(names), context.field_name)
    context.limits.validate_limit("memory_bytes", 36 * len(ids) * len(names), context.field_name)
    values, value_codes = frame.body.numbers[:, value_column], frame.body.codes[:, value_column]
    flat_indices, shape = rows * len(names) + variables, (len(ids), len(names))
    numbers = np.full(shape, np.nan if np.isnan(values).all() else 0.0)
    codes = np.zeros(shape, np.int32)
    numbers.flat[flat_indices], codes.flat[flat_indices] = values, value_codes
    cell_indices, inverse, record_counts = np.unique(flat_indices, return_inverse=True, return_counts=True)
    if (is_repeated := record_counts > 1).any():
        _validate_repeats(frame, columns, np.flatnonzero(is_repeated[inverse]), context)
        totals = np.bincount(inverse, values / (record_counts[inverse] if options.long_aggregate == "mean" else 1))
        if np.isinf(totals).any():
            raise context.create_error("The sum of a repeated pair's values overflows. Rescale the values.")
        numbers.flat[cell_indices[is_repeated]], codes.flat[cell_indices[is_repeated]] = totals[is_repeated], 0
    body = Sheet(
        numbers, codes, frame.body.texts, np.arange(len(ids)), np.arange(len(names)), frame.body.decimal_separator
    )
    sheet = attach_ids(body, ids, names, frame.names[id_column])

    def format_source_address(row: int, column: int) -> str:
        """Column 0 holds the ids. An aggregated cell has several records, and an absent pair has none."""
        if column == 0:
            return frame.body.format_address(int(np.argmax(rows == row)), id_column)
        records = np.flatnonzero((rows == row) & (variables == column - 1)).tolist()
        if not records:
            return f"of {format_value(ids[row])} (a pair that the file does not list)"
        address = frame.body.format_address(records[0], value_column)
        return address if len(records) == 1 else f"{address} (the {options.long_aggregate} of {len(records):,} rows)"

    sheet.format_source_address = format_source_address
    assert sheet.schema is not None
    # Plain numbers are final. Text values, such as cover codes or answers, are interpreted as in any text file.
    sheet.schema.has_stored_types = frame.has_stored_types or not value_codes.any()
    return sheet


def _has_header(sheet: Sheet, context: ParseContext) -> bool:
    names = {name for name in context.options.long_columns if not name.isdigit()}
    return not names.isdisjoint(sheet.get_row_texts(0)) or has_table_header(sheet, context)


def _find_long_columns(frame: Frame, context: ParseContext) -> list[int]:
    """The indices of the id, variable and value columns."""
    option = context.format_option("long_columns")
    if names := context.options.long_columns:
        columns = [index for name in names if (index := find_name_index(name, frame.names)) is not None]
        if len(names) != 3 or len(set(columns)) != 3:
            raise context.create_error(
                f"{option} is {format_values(names)}. It must name the id, variable and value columns, in that order, "
                f"among {format_values(frame.names, 20)}."
            )
        return columns
    columns = list(range(len(frame.names)))
    if len(columns) == 4 and 0 in frame.unnamed_columns:  # The row numbers that R and pandas write.
        columns = columns[1:]
    if len(columns) < 3:
        raise context.create_error(f"A long table has at least 3 columns, but these are {format_values(frame.names)}.")
    # The value is the last numeric column, among those whose name is not that of an id or a variable.
    value_column = max(
        columns,
        key=lambda column: (
            not is_corner_name(frame.names[column]),
            np.isfinite(frame.body.numbers[:SAMPLE_ROW_COUNT, column]).mean() > 0.5,
            column,
        ),
    )
    label_columns = [column for column in columns if column != value_column]
    # Sort names such as `plot` first, then names such as `species`. The sort is stable.
    label_columns.sort(key=lambda column: not is_row_label_name(frame.names[column]))
    variable_column = next((column for column in label_columns[1:] if _is_variable_name(frame.names[column])), None)
    inferred = [label_columns[0], label_columns[1] if variable_column is None else variable_column, value_column]
    if len(columns) == 3 and (inferred == columns or is_row_label_name(frame.names[inferred[0]])):
        return inferred
    # Without a telling name, numeric ids beside text values look the same as a value column that is not last.
    candidates = [inferred, columns] if len(columns) == 3 else [inferred]
    name_lists = [[frame.names[column] for column in candidate] for candidate in candidates]
    raise context.create_error(
        f"The long table has the columns {format_values(frame.names, 20)}. "
        f"Set {option} to its id, variable and value columns, in that order.",
        suggestions=[
            context.create_suggestion(f"Use {format_values(names)}", long_columns=names) for names in name_lists
        ],
    )


def _is_variable_name(name: str) -> bool:
    return is_corner_name(name) and not is_row_label_name(name)


def _factorize_labels(frame: Frame, column: int, context: ParseContext) -> tuple[list[str], Int64Vector]:
    """Return the column's distinct texts, and the index of each row's text. Raise for a blank."""
    labels, codes = factorize_cells(frame.body.get_column_texts(column))
    if "" in labels:
        row = int(np.argmax(codes == labels.index("")))
        raise frame.create_cell_error(context, row, column, "but each row of a long table needs an id and a variable.")
    return labels, codes.astype(np.int64)


def _validate_repeats(frame: Frame, columns: list[int], rows: Int64Vector, context: ParseContext) -> None:
    """Raise unless `long_aggregate` is set and the `rows`, whose pairs are repeated, have no text values."""
    body, (id_column, variable_column, value_column) = frame.body, columns
    is_text = np.array([not is_missing(text) for text in body.texts])[body.codes[rows, value_column]]
    is_text &= np.isnan(body.numbers[rows, value_column])
    if context.options.long_aggregate and not is_text.any():
        return
    row = int(rows[is_text.argmax()])
    row_id, name = body.get_text(row, id_column), body.get_text(row, variable_column)
    detail = (
        f"{format_value(row_id)} has several rows for {format_value(name)}, such as row {body.row_indices[row] + 1:,}."
    )
    if is_text.any():
        raise context.create_error(f"{detail} Its value is not a number, so list the pair once.", row_id, name)
    raise context.create_error(
        f"{detail} Set {context.format_option('long_aggregate')} to sum or mean.",
        row_id,
        name,
        [
            context.create_suggestion("Add the values of a repeated pair", long_aggregate="sum"),
            context.create_suggestion("Average the values of a repeated pair", long_aggregate="mean"),
        ],
    )
