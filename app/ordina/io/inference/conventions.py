"""Conventions that give a table's cells their meaning: cover codes, blanks as absences, checkboxes and scales."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from ordina.core.arrays import BoolVector
from ordina.core.errors import format_values
from ordina.core.table.encoding import is_number, normalize_cell
from ordina.core.table.grid import Grid, remap_codes
from ordina.core.table.table import Cell
from ordina.io.inference.cell_syntax import ABSENCE_TEXTS, fold_text, is_remarks_name
from ordina.io.inference.columns import UNDECLARED, ColumnReader, get_numeric_mask, store_labels
from ordina.io.inference.cover_codes import COVER_VALUES, is_cover_code
from ordina.io.inference.response_scales import choose_scales, is_non_answer, normalize_response
from ordina.schemas.inputs import ColumnSpec
from ordina.schemas.uploads import CoverScale

MIN_UNCHECKED_FRACTION = 0.25  # Of a checkbox that has no neighbour, and whose mark is neither a tick nor in its name.
_TICK = re.compile(r"[x×✓✔√☑☒*•+]|y|yes|true|checked|selected|present", re.IGNORECASE)


class CellTable:
    """Columns of a frame as a `Grid`, with one declaration each. Here `index` refers to the grid's columns."""

    def __init__(self, reader: ColumnReader, columns: list[int]) -> None:
        self.reader, self.frame, self.context, self.columns = reader, reader.frame, reader.context, columns
        self.grid: Grid = reader.read_grid(columns)
        self.names = [self.frame.names[column] for column in columns]
        self.specs: list[ColumnSpec | None] = list(map(self.frame.specs.get, columns))

    def get_spec(self, index: int) -> ColumnSpec:
        return self.specs[index] or UNDECLARED

    def update_spec(self, index: int, **fields: Any) -> None:
        self.specs[index] = (self.specs[index] or ColumnSpec(name=self.names[index])).model_copy(update=fields)

    def get_type_mask(self, *types: str | None) -> BoolVector:
        """Whether each column's declared type is one of `types`, where None stands for no type."""
        if not any(self.specs):
            return np.full(len(self.specs), None in types)
        return np.array([(spec and spec.type) in types for spec in self.specs], bool)

    @cached_property
    def is_blank(self) -> BoolVector:
        """For each cell, whether it is empty, a period or a dash, other than one declared as a missing-value code."""
        body = self.frame.body.take(columns=self.columns)
        is_blank = np.isnan(body.numbers)
        if not self.frame.is_inferred:
            return np.zeros_like(is_blank)
        if not is_blank.any():
            return is_blank
        texts = {text for text in ABSENCE_TEXTS if not self.reader.is_declared_missing(text, UNDECLARED)}
        is_blank &= np.array([text in texts for text in body.texts])[body.codes]
        for index, spec in enumerate(self.specs):
            if spec and spec.missing and not ABSENCE_TEXTS.isdisjoint(spec.missing):
                is_blank[:, index] = False
        return is_blank

    def convert_cover_codes(self, indices: list[int], scale: CoverScale) -> list[int]:
        """Convert the columns among `indices` that hold only cover codes to numbers, and return their indices."""
        converted_indices, values = [], COVER_VALUES[scale]
        for index in indices:
            labels, codes = self.grid.factorize_column(index)
            other_labels = [label for label in labels if not is_cover_code(label)]
            if all(self.reader.is_declared_missing(label, self.get_spec(index)) for label in other_labels):
                keys = map(normalize_cell, labels)
                self.grid.values[:, index] = remap_codes(codes, [values.get(key, np.nan) for key in keys])
                self.grid.labels.pop(index, None)
                self.reader.text_cells.pop(index, None)
                converted_indices.append(index)
        return converted_indices

    def fill_zeros(self, is_column_filled: BoolVector, *, includes_markers: bool) -> int:
        """Set blank cells to 0, and if `includes_markers` also cells such as NA. Returns the number of cells."""
        is_filled = np.isnan(self.grid.values) & is_column_filled & get_numeric_mask(self.grid)
        if not includes_markers:
            is_filled &= self.is_blank
        if cell_count := int(np.count_nonzero(is_filled)):
            self.grid.values[is_filled] = 0
        return cell_count

    def fill_unchecked_cells(self, index: int) -> None:
        """Give the blank cells of a checkbox column the label "", and in a typed source also its null cells."""
        labels, codes = self.grid.factorize_column(index)
        is_unchecked = self.is_blank[:, index] if self.frame.is_inferred else np.isnan(codes)
        store_labels(self.grid, index, [*labels, ""], np.where(is_unchecked, len(labels), codes))

    def infer_response_scales(self, indices: list[int]) -> dict[int, list[str]]:
        """Make the columns among `indices` that hold a standard scale ordinal. Returns the non-answers of each."""
        cells = self.reader.text_cells
        counts = {index: cells[index].counts for index in indices if index in cells and not cells[index].number_count}
        non_answers = {}
        for index, scale in choose_scales(counts).items():
            texts = list(map(str, self.grid.labels[index]))
            non_answers[index] = list(filter(is_non_answer, texts))
            levels = {response: response.capitalize() for response in scale}
            for text in sorted(set(texts).difference(non_answers[index]), key=lambda text: (counts[index][text], text)):
                levels[normalize_response(text)] = text
            labels: list[Cell | None] = [levels.get(normalize_response(text)) for text in texts]
            store_labels(self.grid, index, labels, self.grid.values[:, index])
            self.update_spec(index, type="ordinal", levels=list(levels.values()))
            if missing := [*(self.get_spec(index).missing or ()), *non_answers[index]]:
                self.update_spec(index, missing=missing)
        return non_answers

    def infer_checkboxes(self, indices: list[int], includes_numbers: bool) -> None:
        """Make the columns among `indices` that hold one mark or blanks asymmetric binary.

        With `includes_numbers`, the mark may be a number, as in exports that write 1 for a checked box.
        """
        label_indices = filter(self.grid.labels.__contains__, indices)
        marks = {index: mark for index in label_indices if (mark := self._find_text_mark(index)) is not None}
        if includes_numbers:
            marks |= self._find_number_marks(indices)
        if not marks:
            return
        blank_fractions = dict(zip(marks, self.is_blank[:, list(marks)].mean(axis=0).tolist(), strict=True))
        for index, mark in marks.items():
            has_neighbor = bool(blank_fractions.get(index - 1) or blank_fractions.get(index + 1))
            is_explicit = isinstance(mark, str) and bool(_TICK.fullmatch(mark) or self._is_in_name(index, mark))
            if self.grid.labels.get(index, [None])[0] == 0:
                self.update_spec(index, type="binary", asymmetric=True, levels=[0, mark])
            elif (
                (has_neighbor or is_explicit or blank_fractions[index] >= MIN_UNCHECKED_FRACTION)
                if blank_fractions[index]
                else is_explicit and any(blank_fractions.values())
            ):
                column = self.grid.values[:, index]
                column[:] = np.where(self.is_blank[:, index], 0, np.where(np.isnan(column), np.nan, 1))
                self.grid.labels[index] = ["", mark]
                self.update_spec(index, type="binary", asymmetric=True, levels=["", mark])

    def _is_in_name(self, index: int, mark: str) -> bool:
        return len(mark) > 1 and fold_text(mark) in fold_text(self.names[index])

    def _find_text_mark(self, index: int) -> Cell | None:
        """The column's only label, or a tick that it has beside 0, or under an abundance metric + beside -."""
        match self.grid.labels.get(index):
            case [str(mark)] if not is_remarks_name(self.names[index]) and not mark[0].isdigit():
                return mark
            case [zero, str(mark)] if is_number(zero) and zero == 0 and _TICK.fullmatch(mark):
                return mark
            case ["+", "-"] | ["-", "+"] if self.context.usage.is_abundance:
                return "+"
        return None

    def _find_number_marks(self, indices: list[int]) -> dict[int, Cell]:
        """The numeric columns with one positive integer and blanks, if two or more have that number twice."""
        values = self.grid.values
        if not np.isnan(values[:100]).any():
            return {}
        maxima = np.fmax.reduce(values)
        is_mark = get_numeric_mask(self.grid) & (maxima == np.fmin.reduce(values)) & (maxima >= 1)
        candidates = [index for index in indices if is_mark[index] and maxima[index].is_integer()]
        blank_counts = self.is_blank[:, candidates].sum(axis=0)
        if np.count_nonzero((blank_counts > 0) & (blank_counts < len(values) - 1)) < 2 or len(values) < 4:
            return {}
        return {index: int(maxima[index]) for index in candidates}

    def warn_non_answers(self, non_answers: dict[int, list[str]]) -> None:
        if names := [self.names[index] for index, texts in non_answers.items() if texts]:
            texts = sorted({text for texts in non_answers.values() for text in texts})
            message = f"{format_values(texts)} has no position on the scale of {format_values(names)}, and is missing."
            self.context.add_warning("read_as_missing", message)
