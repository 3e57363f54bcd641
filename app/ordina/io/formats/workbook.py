"""Workbooks: xlsx, xlsb, xls and ods."""

from typing import Any

import numpy as np

from ordina.core.errors import format_value, format_values
from ordina.io.context import ParseContext
from ordina.io.formats.archives import get_unzipped_size, list_zip_members
from ordina.io.inference.dialect import infer_decimal_separator
from ordina.io.isolation import parse_in_subprocess
from ordina.io.sheet import Sheet, Vocabulary, format_address
from ordina.schemas.limits import Limits


def is_xlsx(data: bytes) -> bool:
    return any(member.filename.startswith("xl/workbook.") for member in list_zip_members(data))


def is_ods(data: bytes) -> bool:
    return {"mimetype", "content.xml"} <= {member.filename for member in list_zip_members(data)}


def is_xls(data: bytes) -> bool:
    """The signature of a compound file, which is also the container of an encrypted xlsx workbook."""
    return data.startswith(b"\xd0\xcf\x11\xe0")


def estimate_memory(data: bytes, limits: Limits) -> int:
    return len(data) + 4 * min(get_unzipped_size(data) or 3 * len(data), limits.max_unzipped_bytes)


def read_workbook(data: bytes, context: ParseContext) -> Sheet:
    options = context.options
    context.reject_options("a workbook", "delimiter")
    context.limits.validate_limit("unzipped_bytes", get_unzipped_size(data), context.field_name)
    cells = parse_in_subprocess("workbook", data, context, sheet=options.sheet, excluded_sheet=context.excluded_sheet)
    context.sheet_names = cells["sheet_names"]
    if not cells["candidate_names"] and options.sheet is not None:
        raise context.create_error(
            f"There is no sheet {format_value(options.sheet)}. "
            f"Set {context.format_option('sheet')} to one of {format_values(context.sheet_names, 20)}.",
            suggestions=[context.create_suggestion(f"Read {name}", sheet=name) for name in context.sheet_names[:10]],
        )
    if "name" not in cells:
        raise context.create_error("The sheet is empty.")
    context.resolved_options["sheet"] = cells["name"]
    skipped_rows = {row - 1 for row in options.skip_rows}
    for row, column in cells["uncalculated_cells"]:
        if row not in skipped_rows:
            raise context.create_error(
                f"Cell {format_address(row, column)} has a formula that was never calculated. "
                "Open the workbook in a spreadsheet program, recalculate it and save it again.",
                row + 1,
            )
    if other_names := [name for name in cells["candidate_names"] if name != cells["name"]]:
        hint = f"Set {context.format_option('sheet')} to read {format_values(other_names)} instead."
        context.add_warning("other_sheets", f"The sheet {format_value(cells['name'])} was read. {hint}")
    sheet = _build_sheet(cells, context)
    return sheet.take(np.flatnonzero(~np.isin(sheet.row_indices, list(skipped_rows)))).drop_empty_columns()


def _build_sheet(cells: dict[str, Any], context: ParseContext) -> Sheet:
    row_indices, column_indices = np.array(cells["row_indices"], np.int64), np.arange(cells["column_count"])
    shape = len(row_indices), len(column_indices)
    context.validate_size(*shape)
    numbers, codes = np.frombuffer(cells["numbers"]).copy(), np.zeros(shape[0] * shape[1], np.int32)
    vocabulary, text_indices = Vocabulary(), np.array(cells["text_indices"], np.int64)
    codes[text_indices] = vocabulary.encode_texts(cells["texts"])
    is_infinite = np.isinf(numbers)
    if is_infinite.any():
        numbers[is_infinite], codes[is_infinite] = np.nan, vocabulary["#NUM!"]
    # Numbers that were entered as text have a decimal separator, as in a text file.
    separator = context.options.decimal or infer_decimal_separator(
        lambda character: (text for text in vocabulary.texts if character in text), "\t"
    )
    numbers[text_indices] = vocabulary.parse_numbers(separator)[codes[text_indices]]
    # An id in the first column keeps the leading zeros that its format shows.
    rows_by_index = {row_index: row for row, row_index in enumerate(cells["row_indices"])}
    for row_index, column_index, digit_count in cells["padded_cells"]:
        if column_index == cells["first_column"] and row_index in rows_by_index:
            index = rows_by_index[row_index] * shape[1]
            if not codes[index] and numbers[index].is_integer():
                codes[index] = vocabulary[f"{numbers[index]:0{digit_count}.0f}"]
    column_indices += cells["first_column"]
    return Sheet(numbers.reshape(shape), codes.reshape(shape), vocabulary.texts, row_indices, column_indices, separator)
