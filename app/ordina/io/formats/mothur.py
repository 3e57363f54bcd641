"""The shared files and count tables of mothur. The samples, which mothur calls groups, become the rows."""

import re

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import format_value, format_values
from ordina.io.context import ParseContext
from ordina.io.formats.declared_header import find_first_cell, get_first_text, split_header, take_counts
from ordina.io.formats.stored_table import create_numeric_sheet
from ordina.io.sheet import Sheet

ID_NAME = "Group"
_SHARED_HEADER = re.compile(r"label\tGroup\tnum ?\w+", re.IGNORECASE)
COUNT_TABLE_CORNER = re.compile("Representative[_ ]Sequence", re.IGNORECASE)
SHARED_CORNER = re.compile("label", re.IGNORECASE)
_GROUP_INDEX = re.compile(r"#? ?([0-9]{1,9}),(.+)")
_COMPRESSED_COUNT = re.compile(r"([0-9]{1,9}),([0-9]{1,15})")


def is_shared_file(sheet: Sheet) -> bool:
    if not SHARED_CORNER.fullmatch(get_first_text(sheet, 0)):
        return False
    return bool(_SHARED_HEADER.fullmatch("\t".join(sheet.take(columns=slice(3)).get_row_texts(0))))


def is_count_table(sheet: Sheet) -> bool:
    return find_first_cell(sheet, COUNT_TABLE_CORNER) is not None


def read_shared_file(sheet: Sheet, context: ParseContext) -> Sheet:
    """The columns are label, Group, numOtus and the counts. Each label, a clustering cutoff, is a separate table."""
    labels = sheet.take(slice(1, None)).get_column_texts(0)
    # Several tables in one file may each have a header, and differ in their number of columns.
    distinct_labels = [label for label in dict.fromkeys(labels) if label.lower() != "label"]
    label = None if "sheet" in context.resolved_options else context.options.sheet
    if (label is None and len(distinct_labels) > 1) or (label is not None and label not in distinct_labels):
        raise context.create_error(
            f"The shared file has a table for each of the labels {format_values(distinct_labels, 20)}. "
            f"Set {context.format_option('sheet')} to one of them.",
            column="label",
            suggestions=[context.create_suggestion(f"Read label {each}", sheet=each) for each in distinct_labels[:10]],
        )
    if label is not None:
        context.sheet_names, context.resolved_options["sheet"] = distinct_labels, label
        rows = [row for row, row_label in enumerate(labels, 1) if row_label == label]
        header_row = max((row for row in range(rows[0]) if get_first_text(sheet, row).lower() == "label"), default=0)
        sheet = sheet.take([header_row, *rows])
        sheet = sheet.take(columns=slice(int(sheet.get_row_extents()[1:].max())))
    names, body = split_header(sheet, 0, context)
    counts = take_counts(body, names, slice(3, None), context)
    return create_numeric_sheet(counts, body.get_column_texts(1), names[3:], ID_NAME)


def read_count_table(sheet: Sheet, context: ParseContext) -> Sheet:
    """The columns are the sequence's name, its total and its count in each group."""
    is_compressed = get_first_text(sheet, 0).startswith("#Compressed Format")
    header_row = find_first_cell(sheet, COUNT_TABLE_CORNER) or 0
    names, body = split_header(sheet, header_row, context, allows_short_rows=is_compressed)
    if len(names) < 3:
        raise context.create_error("The count table has totals but no groups, so it has no samples to compare.")
    if is_compressed:
        counts = _expand_counts(body, _read_group_columns(sheet.take(slice(1, header_row)), names[2:]), context)
    else:
        counts = take_counts(body, names, slice(2, None), context)
    return create_numeric_sheet(counts.T, names[2:], body.get_column_texts(0), ID_NAME)


def _read_group_columns(comments: Sheet, groups: list[str]) -> dict[int, int]:
    """Map each group index to its position in `groups`. The comment `#2,A 1,B` gives indices in any order."""
    positions = {group: position for position, group in enumerate(groups)}
    matches = (_GROUP_INDEX.fullmatch(text) for cells in comments.get_cell_texts() for text in cells)
    return {int(match[1]): positions[match[2]] for match in matches if match and match[2] in positions}


def _expand_counts(body: Sheet, group_columns: dict[int, int], context: ParseContext) -> Float64Matrix:
    """In the compressed format, each cell after the total is a group index, a comma and a count."""
    cells = body.take(columns=slice(2, None))
    counts = np.zeros(cells.numbers.shape)
    for column in range(cells.column_count):
        rows = np.flatnonzero(cells.take(columns=[column]).get_filled_mask())
        for row, text in zip(rows.tolist(), cells.take(rows, [column]).get_column_texts(0), strict=True):
            match = _COMPRESSED_COUNT.fullmatch(text)
            if match is None or int(match[1]) not in group_columns:
                detail = (
                    f"Cell {cells.format_address(row, column)} is {format_value(text)}, not a group index and a count."
                )
                raise context.create_error(detail, cells.row_indices[row] + 1)
            counts[row, group_columns[int(match[1])]] = int(match[2])
    return counts
