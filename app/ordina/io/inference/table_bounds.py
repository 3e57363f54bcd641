"""Detection of the titles above a table or matrix, and of the notes below it."""

import re

import numpy as np

from ordina.core.arrays import BoolVector, Int64Vector
from ordina.core.errors import format_values
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import are_same_series, is_id_column_name, is_row_label_name
from ordina.io.sheet import NUMBER, TEXT, Sheet

HEAD_ROW_COUNT = 60  # The number of rows, at either end of a sheet, that inference examines.
_NOTE = re.compile(r"[*#†©(]|```|(source|note|quelle|end of|generated|exported)|(\S+ ){3}", re.IGNORECASE)


def remove_titles_and_notes(sheet: Sheet, context: ParseContext, is_matrix: bool = False) -> Sheet:
    """Remove the rows before and after the table, and list them in a warning."""
    start = _SheetHead(sheet.take(slice(HEAD_ROW_COUNT)), sheet.row_count).find_first_row(is_matrix)
    stop = max(_find_first_note(sheet), start + 1)
    if removed_rows := [*range(start), *range(stop, sheet.row_count)]:
        descriptions = [
            f"row {sheet.row_indices[row] + 1}: {' '.join(filter(None, sheet.get_row_texts(row)))}"
            for row in removed_rows
        ]
        context.add_warning("rows_skipped", f"Skipped as titles or notes: {format_values(descriptions)}.")
    return sheet.take(slice(start, stop))


def _find_first_note(sheet: Sheet) -> int:
    """Notes are trailing rows of one cell, which match `_NOTE` or are a phrase that follows an empty row."""
    tail = sheet.take(slice(max(sheet.row_count - HEAD_ROW_COUNT, 0), None))
    cell_counts, indices = _count_per_row(tail.get_filled_mask()), tail.row_indices
    stop = tail.row_count
    for row in range(tail.row_count - 1, 0, -1):
        if cell_counts[row] > 1 or cell_counts.max() == 1:
            break
        text = "".join(tail.get_row_texts(row))
        follows_empty_row = indices[row] - indices[row - 1] > indices[row - 1] - indices[max(row - 2, 0)] > 0
        if _NOTE.match(text) or (follows_empty_row and " " in text):
            stop = row
    return sheet.row_count - tail.row_count + stop


def _count_per_row(mask: BoolVector) -> Int64Vector:
    """Equal to `mask.sum(axis=1)`, which is several times slower in a wide table."""
    return np.asarray(np.bitwise_count(np.packbits(mask, axis=1)).sum(axis=1, dtype=np.int64))


class _SheetHead:
    """The first rows of a sheet. Their last third is assumed to be typical of the table."""

    def __init__(self, sheet: Sheet, total_row_count: int) -> None:
        is_filled, kinds = sheet.get_filled_mask(), sheet.classify_cells()
        self.sheet, self.total_row_count = sheet, total_row_count
        self.cell_counts, self.first_columns = _count_per_row(is_filled), is_filled.argmax(axis=1)
        self.is_text, is_number = kinds == TEXT, kinds == NUMBER
        typical_rows = slice(-(sheet.row_count // 3 or 1), None)
        is_numeric_column = is_number[typical_rows].any(axis=0) & ~self.is_text[typical_rows].any(axis=0)
        self.table_width = is_filled[typical_rows].any(axis=0).sum()
        self.has_number = is_number.any(axis=1)
        self.is_data = (is_number & is_numeric_column).any(axis=1)
        # A header has text where the table has numbers, and lacks at most the name of the id column.
        is_mostly_text = _count_per_row(self.is_text & is_numeric_column) > _count_per_row(
            is_number & is_numeric_column
        )
        self.is_header = is_mostly_text & (self.cell_counts >= self.table_width - 1)
        steps = np.diff(sheet.row_indices)
        self.precedes_empty_row = steps > steps.min(initial=2)

    def find_first_row(self, is_matrix: bool) -> int:
        """The index of the first row that is not a title, a comment or an export detail."""
        if is_matrix:
            last_row = max(self.sheet.row_count - 2, 0)
            return next((row for row in range(last_row) if not self._is_matrix_title(row)), last_row)
        return next((row for row in range(self.sheet.row_count - 1) if not self._is_table_title(row)), 0)

    def _get_first_text(self, row: int) -> str:
        return self.sheet.get_text(row, int(self.first_columns[row]))

    def _is_table_title(self, row: int) -> bool:
        text = self._get_first_text(row)
        is_comment = text.startswith(("#", "//", "```")) or text.endswith(":")
        if self.is_header[row + 1 :].any():
            return self._is_title_above_header(row, row + 1 + int(self.is_header[row + 1 :].argmax()), is_comment)
        column, cell_count = self.first_columns[row], self.cell_counts[row]
        recurs = (self.sheet.codes[row + 1 :] == self.sheet.codes[row, column]).any()
        if self.is_header[row] or not self.is_text[row, column] or recurs:
            return False
        if are_same_series(text, self._get_first_text(row + 1)):
            return False
        if cell_count == self.table_width - 1 and not is_comment and self._is_header_without_corner(row):
            return False
        if cell_count == 1 and self.table_width > 1:
            return True
        is_set_apart = is_comment or self.precedes_empty_row[row : row + 10].any()
        return bool(is_set_apart and cell_count <= 2 and cell_count < self.table_width)

    def _is_header_without_corner(self, row: int) -> bool:
        """Whether a row that is one cell short is the header of a table of text with an unnamed id column."""
        counts, columns = self.cell_counts, self.first_columns
        is_all_text = bool(self.is_text[row].sum() == counts[row])
        if counts[row + 1] < self.table_width and columns[row + 1] > columns[row]:
            return False  # The next row is that header.
        if columns[row] > columns[row + 1]:
            return is_all_text
        if self.precedes_empty_row[row] or is_row_label_name(self._get_first_text(row + 1)):
            return False
        if counts[row] > 1:
            return bool(counts[row + 1] == self.table_width and is_all_text)
        labels = list(map(self._get_first_text, range(row + 1, self.sheet.row_count)))
        return " " not in self._get_first_text(row) and len(set(labels)) == len(labels)

    def _is_title_above_header(self, row: int, header_row: int, is_comment: bool) -> bool:
        cell_count, is_separated = self.cell_counts[row], self.precedes_empty_row[row:header_row].any()
        text, header_text = self._get_first_text(row), self._get_first_text(header_row)
        is_narrower = cell_count < self.cell_counts[header_row]
        if not self.is_header[row]:
            is_phrase = " " in text and is_row_label_name(header_text)
            is_set_apart = is_separated or is_comment or is_phrase or cell_count == 1
            starts_with_text = self.is_text[row, self.first_columns[row]]
            return bool(is_narrower or (is_set_apart and starts_with_text and cell_count <= 2))
        if is_comment or (is_separated and self.precedes_empty_row[row] and cell_count <= 2):
            return bool(not self.is_data[row + 1] or is_separated)
        if self.is_data[row + 1] and self.cell_counts[row + 1] >= self.cell_counts[header_row]:
            return False  # The other header belongs to a second table.
        if is_id_column_name(header_text) and not is_id_column_name(text):
            return True
        return bool(is_narrower and (cell_count == 1 or self.first_columns[row] == self.first_columns[header_row]))

    def _is_matrix_title(self, row: int) -> bool:
        """The first rows of a triangle are as short as a title, so a matrix needs different evidence."""
        counts, has_number = self.cell_counts, self.has_number
        has_labels = int(self.is_text[-1].any())
        # Each row's last number, which is the diagonal in a triangle that has one.
        last_numbers = self.sheet.numbers[np.arange(self.sheet.row_count), self.sheet.get_row_extents() - 1]
        if not self.is_text[row, self.first_columns[row]]:  # PHYLIP starts with the row count.
            return bool(has_labels and counts[row] == 1 and last_numbers[row] == self.total_row_count - row - 1)
        if not has_number[row + 1]:
            return bool(counts[row] < counts[row + 1] or counts[row] <= min(2, counts[-1] - 2) or counts[row] == 1)
        if counts[row] > 2 or (counts[row] == 2 and not has_number[row] and counts.max() <= 2 + has_labels):
            return False
        if has_labels and has_number[row]:  # Either a triangle's first row, or a detail such as "Sites: 12".
            return bool(counts[row + 1] <= 2 or self._get_first_text(row).endswith(":"))
        # A triangle without a diagonal starts with a label alone.
        lacks_diagonal = np.fmax.reduce(last_numbers[row + 1 :]) != np.fmin.reduce(last_numbers[row + 1 :])
        return not (has_labels and counts[row] + 1 == counts[row + 1] == 2 and lacks_diagonal)
