"""Inference of whether a matrix has a row of column labels and a column of row labels."""

import numpy as np
from numpy.typing import NDArray

from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_corner_name
from ordina.io.inference.headers import create_header_error
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.sheet import BLANK, NUMBER, TEXT, Sheet
from ordina.schemas.uploads import NO_ID_COLUMN


def find_matrix_labels(sheet: Sheet, context: ParseContext) -> tuple[bool, bool]:
    """Return whether the first row, and whether the first column, holds labels."""
    row_kinds = sheet.take([0]).classify_cells()[0]
    column_kinds = sheet.take(slice(1, HEAD_ROW_COUNT), [0]).classify_cells()[:, 0]
    has_header, id_column = context.options.header, context.options.id_column
    has_labels = None if id_column is None else id_column.lower() != NO_ID_COLUMN
    if has_labels and id_column not in ("1", sheet.get_text(0, 0)):
        option = context.format_option("id_column")
        raise context.create_error(f"A matrix has its ids in its first column. Set {option} to 1 or none.")
    if has_labels is None and has_header is not False and _has_mirrored_labels(sheet):
        return True, True
    # One text among numbers is more likely a typo than a label.
    if has_labels is None and 2 * (column_kinds == TEXT).sum() > (column_kinds == NUMBER).sum() + 1:
        has_labels = True
    text_count, number_count = (row_kinds[1:] == TEXT).sum(), (row_kinds[1:] == NUMBER).sum()
    if has_header is None and 2 * text_count > number_count + (sheet.column_count > 2):
        has_header = True
    if has_header is None and has_labels:
        has_header = row_kinds[0] == BLANK or set(sheet.get_row_texts(0)) >= set(sheet.get_column_texts(0)[1:])
    elif has_header is None:
        has_header = _has_numeric_header(sheet, row_kinds, context)
    if has_labels is None and has_header and sheet.row_count > 1:
        is_square = sheet.column_count == sheet.row_count
        has_extra_column = is_square and sheet.get_row_extents()[1:].max() == sheet.column_count
        repeats_header = row_kinds[0] == TEXT and sheet.get_text(1, 0) in sheet.get_row_texts(0)
        has_labels = has_extra_column or repeats_header or BLANK in (row_kinds[0], row_kinds[-1])
    elif has_labels is None:
        has_labels = sheet.column_count == sheet.row_count + 1
    return bool(has_header), bool(has_labels)


def _has_mirrored_labels(sheet: Sheet) -> bool:
    """Whether the first row and column have the same distinct texts. Even "." and "-" are then labels."""
    codes = sheet.codes[0, 1:]
    are_texts = len(codes) > 1 and codes.all() and np.isnan(sheet.numbers[0, 1:]).all()
    return bool(are_texts and np.array_equal(codes, sheet.codes[1:, 0]) and len(np.unique(codes)) == len(codes))


def _has_numeric_header(sheet: Sheet, row_kinds: NDArray[np.int8], context: ParseContext) -> bool:
    first_row, first_column = sheet.get_row_texts(0), sheet.get_column_texts(0)[1:]
    labels = list(filter(None, first_row))
    are_integers = all(map(str.isdigit, labels[1:]))
    if len(set(labels)) < len(labels) or not first_column:
        return False
    if sheet.row_count == sheet.column_count + 1:
        return are_integers and len(labels) == sheet.column_count
    # The first row and column of any symmetric matrix are equal, just as labels are.
    if labels[-len(first_column) :] != first_column:
        return False
    if not first_row[-1]:
        return True
    if first_row[0]:
        return bool(row_kinds[0] == TEXT and (are_integers or is_corner_name(first_row[0])))
    if not np.isnan(np.diagonal(sheet.numbers)).all() or (row_kinds == TEXT).any():
        return True
    if len(first_column) > 2 and np.isnan(sheet.numbers[1, 1:]).all():
        return True  # The first row of a lower triangle has only its label.
    if len(first_column) > 2 and (sheet.numbers[1:, 0] == sheet.numbers[1, 0] + np.arange(len(first_column))).all():
        raise create_header_error(sheet, context)
    return False
