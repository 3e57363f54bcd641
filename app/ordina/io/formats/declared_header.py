"""Functions shared by the formats that are delimited text or a workbook with a header of their own."""

import re

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import format_value
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_total_label
from ordina.io.sheet import Sheet

MAX_COMMENT_ROW_COUNT = 100
_SEARCH_AREA = slice(20), slice(12)


def get_leading_texts(sheet: Sheet) -> list[str]:
    """The distinct texts in the top left corner, where a header is searched for."""
    return [sheet.texts[code] for code in set(sheet.codes[_SEARCH_AREA].ravel().tolist())]


def find_header_row(sheet: Sheet, header_texts: list[str]) -> int | None:
    """The index of the first row that has one of `header_texts`, if the rows above it are short enough to be titles."""
    for row, codes in enumerate(sheet.codes[_SEARCH_AREA].tolist() if header_texts else ()):
        if any(sheet.texts[code] in header_texts for code in codes):
            cell_counts = sheet.take(slice(row + 1)).get_filled_mask().sum(axis=1)
            return row if (cell_counts[:-1] < cell_counts[-1]).all() else None
    return None


def get_first_text(sheet: Sheet, row: int) -> str:
    """The first cell of `row` if it exists and is text, and otherwise an empty string."""
    return sheet.texts[sheet.codes[row, 0]] if row < sheet.row_count else ""


def find_first_cell(sheet: Sheet, pattern: re.Pattern[str]) -> int | None:
    """The index of the row whose first cell matches `pattern`, if only comment rows precede it."""
    for row in range(MAX_COMMENT_ROW_COUNT):
        text = get_first_text(sheet, row)
        if pattern.fullmatch(text):
            return row
        if not text.startswith("#"):
            break
    return None


def split_header(
    sheet: Sheet, header_row: int, context: ParseContext, header_row_count: int = 1, allows_short_rows: bool = False
) -> tuple[list[str], Sheet]:
    """Return the names in `header_row`, and the rows below the header. Raise for a row of another length."""
    header = sheet.take(slice(header_row, header_row + header_row_count))
    column_count = int(header.get_row_extents().max())
    body = sheet.take(slice(header_row + header_row_count, None))
    if not body.row_count:
        raise context.create_error("The file has a header and no rows.")
    is_ragged = body.get_row_extents() > column_count
    if body.record_lengths is not None and not allows_short_rows:
        is_ragged |= body.record_lengths[body.row_indices] < column_count
    if is_ragged.any():
        row = int(is_ragged.argmax())
        row_number = int(body.row_indices[row]) + 1
        raise context.create_error(
            f"Row {row_number:,}, which starts with {format_value(body.get_text(row, 0))}, does not have the header's "
            f"{column_count:,} cells. Correct it, or list it in {context.format_option('skip_rows')}.",
            row_number,
            suggestions=[context.create_suggestion("Skip the row", skip_rows=[row_number])],
        )
    return header.get_row_texts(0)[:column_count], body.take(columns=slice(column_count))


def take_counts(body: Sheet, names: list[str], columns: slice, context: ParseContext) -> Float64Matrix:
    """The numbers in `columns`, with 0 for a blank. Raise for text, and for totals that were added to the file."""
    cells = body.take(columns=columns)
    if is_total_label(body.get_text(body.row_count - 1, 0)):
        row_number = int(body.row_indices[-1]) + 1
        suggestion = context.create_suggestion("Skip the row", skip_rows=[row_number])
        raise context.create_error(f"Row {row_number:,} holds totals. Remove it.", row_number, None, [suggestion])
    if cells.column_count and is_total_label(name := names[columns][-1]):
        raise context.create_error(f"Column {format_value(name)} holds totals. Remove it.", column=name)
    is_blank = np.isnan(cells.numbers)
    if not is_blank.any():
        return cells.numbers
    if (is_text := is_blank & (cells.codes > 0)).any():
        row, column = np.argwhere(is_text)[0].tolist()
        detail = (
            f"Cell {cells.format_address(row, column)} is {format_value(cells.get_text(row, column))}, not a count."
        )
        raise context.create_error(detail, cells.row_indices[row] + 1, names[columns][column])
    return np.where(is_blank, 0, cells.numbers)
