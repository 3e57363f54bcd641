"""Inference of whether a table's first row is a header."""

import re

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.errors import InputError, format_values
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import are_same_series, fold_text, is_corner_name, is_missing
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.sheet import NUMBER, TEXT, Sheet

_RANK_NAME = re.compile(r"(rank|choice|pref|pos|place|top)|(first|best|1st)\b")


def has_table_header(sheet: Sheet, context: ParseContext) -> bool:
    """Whether the first row of a table of observations or ranks holds names. Raises if that is ambiguous."""
    head = sheet.take(slice(HEAD_ROW_COUNT))
    first_row = head.take([0])
    if is_corner_name(head.get_text(0, 0)) or _has_declared_name(first_row, context):
        return True
    kinds = first_row.classify_cells()[0]
    is_text, has_number = kinds == TEXT, (kinds == NUMBER).any()
    if is_text.any() and not has_number and (~np.isnan(head.numbers[1:, is_text])).any():
        return True
    body_kinds = head.take(slice(1, None)).classify_cells()
    is_text_over_numbers = is_text & (body_kinds == NUMBER).any(axis=0) & ~(body_kinds == TEXT).any(axis=0)
    if not has_number:
        has_one_cell = head.row_count > 1 < head.column_count and not kinds[1:].any()
        if has_one_cell and are_same_series(head.get_text(0, 0), head.get_text(1, 0)):
            return False  # An id followed by missing cells.
        # In a table of text, most cells of a data row recur in the rows below it.
        recurs = (head.codes[1:] == head.codes[0]).any(axis=0) & is_text
        return bool(is_text_over_numbers.any() or 2 * recurs.sum() <= is_text.sum() - (sheet.column_count == 2))
    if is_text_over_numbers.sum() == 1 and not _are_years(head.numbers[0, kinds == NUMBER]):
        raise create_header_error(head, context)  # Either numbered columns, or a typo in the first data row.
    has_labels = bool((body_kinds[:, 0] == TEXT).all())
    return bool(is_text_over_numbers.any()) or _has_numeric_header(head, has_labels, context)


def _has_declared_name(first_row: Sheet, context: ParseContext) -> bool:
    declared_names = {spec.name for spec in context.options.columns} | {context.options.id_column or "1"}
    names = {name for name in declared_names if not name.isdigit()}
    return bool(names and names.intersection(first_row.get_row_texts(0)))


def _has_numeric_header(head: Sheet, has_labels: bool, context: ParseContext) -> bool:
    """Whether a first row of numbers holds names, such as years, wavelengths or plot numbers."""
    if head.row_count == 1:
        return False
    corner = head.get_text(0, 0)
    numbers = head.numbers[0, int(np.isnan(head.numbers[0, 0])) :]
    steps = np.diff(np.clip(numbers, -1e300, 1e300))
    is_increasing = bool(len(steps) and (steps > 0).all() and (numbers % 1 == 0).all())
    is_consecutive = is_increasing and bool((steps == 1).all())
    if not corner:
        if is_consecutive or _are_years(numbers) or (has_labels and len(np.unique(numbers)) == len(numbers)):
            return True
        is_ambiguous = bool(head.take(slice(1, None), [0]).get_filled_mask().all())
    elif has_labels:
        is_series = (is_increasing and len(steps) > 2) or _are_years(numbers)
        is_ambiguous = is_series and not are_same_series(corner, head.get_text(1, 0))
    else:
        is_ambiguous = is_consecutive and (_are_years(numbers) or (numbers[0] == 0 and len(steps) > 2))
        is_ambiguous |= _are_years(numbers) and not ((head.numbers[1:] > 1000) & (head.numbers[1:] < 3000)).any()
    if is_ambiguous:
        raise create_header_error(head, context)
    return False


def _are_years(numbers: Float64Vector) -> bool:
    is_year = (numbers > 1800) & (numbers < 2200) & (numbers % 1 == 0)
    return bool(len(numbers) > 1 and is_year.all() and (np.diff(numbers) > 0).all())


def create_header_error(sheet: Sheet, context: ParseContext) -> InputError:
    return context.create_error(
        f"The row that starts at {sheet.format_address(0, 0)} with {format_values(sheet.get_row_texts(0), 4)} "
        f"could be a header or data. Set {context.format_option('header')} to true or false.",
        suggestions=[
            context.create_suggestion("The first row holds names", header=True),
            context.create_suggestion("The first row is data", header=False),
        ],
    )


def has_ordering_header(sheet: Sheet, context: ParseContext) -> bool:
    """Whether the first row of a file of orderings holds names, which never recur as items. Raises if ambiguous."""
    names = sheet.get_row_texts(0)
    names_id_column = (context.options.id_column or "0") in set(names) - set("0123456789")
    if not names[0] or is_corner_name(names[0]) or names_id_column:
        return True
    rows = zip(*sheet.take(slice(1, 10 * HEAD_ROW_COUNT)).get_cell_texts(), strict=True)
    item_sets = [frozenset(item for cell in row for item in split_items(fold_text(cell))) for row in rows]
    first_items = {item for name in names for item in split_items(fold_text(name))}
    if not item_sets or first_items & frozenset().union(*item_sets):
        return False
    is_numbered = len(names) > 1 and names[-1][-1:].isdigit()
    is_series = is_numbered and not any(are_same_series(names[-1], item) for item in item_sets[0])
    differs_in_kind = all(map(str.isdigit, first_items)) != all(map(str.isdigit, item_sets[0]))
    if is_series or differs_in_kind or any(map(_RANK_NAME.match, first_items)):
        return True
    if (len(item_sets) > 1 and len(set(item_sets)) == 1) or len(item_sets) > HEAD_ROW_COUNT:
        return True
    raise create_header_error(sheet, context)


def split_items(cell: str) -> list[str]:
    """The items in a cell of an ordering, which `=` and `>` separate."""
    return [] if is_missing(cell) else [item for item in map(str.strip, re.split("[=>]", cell)) if not is_missing(item)]
