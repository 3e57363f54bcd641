"""A table's cells as the checks see them, and the means to describe a problem in its columns."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.core.table.table import Cell
from ordina.io.inference.columns import ColumnReader, TextCells, get_numeric_mask
from ordina.io.inference.conventions import CellTable
from ordina.io.row_chunks import reduce_columns

MAX_NAMED_COLUMNS = 10
_DIGIT_OR_SEPARATOR = re.compile(r"[\d;|,]")


class Problem(NamedTuple):
    error: InputError
    indices: Sequence[int]  # The columns that it concerns, which later checks skip.


class CheckedTable(CellTable):
    """Every mask and index refers to the columns of `grid`."""

    def __init__(self, reader: ColumnReader, columns: list[int]) -> None:
        super().__init__(reader, columns)
        usage = self.context.usage
        selected_names = set(usage.select_names(self.frame.names))
        self.is_design: BoolVector = np.array([name in usage.design_columns for name in self.names], bool)
        # The columns whose values reach the result, and those of them that are not design columns.
        self.is_selected: BoolVector = np.array([name in selected_names for name in self.names], bool)
        self.is_selected = (self.is_selected & ~self.get_type_mask("ignore")) | self.is_design
        self.is_compared: BoolVector = self.is_selected & ~self.is_design
        self.is_undeclared: BoolVector = np.array([spec is None for spec in self.specs], bool)
        self.is_zero_filled: BoolVector = np.zeros(len(columns), bool)  # The columns in which a blank is 0.
        self.is_removed = np.zeros(
            len(columns), bool
        )  # Left out without a problem, because no result can depend on it.
        self.has_problem = np.zeros(len(columns), bool)
        self.cover_indices: list[int] = []
        self.scale_indices: list[int] = []  # The columns with an inferred response scale.
        self.groups: dict[str, Float64Vector] = {}  # Each row's level in each tested design column.

    @property
    def row_count(self) -> int:
        return len(self.grid)

    @property
    def is_open(self) -> BoolVector:
        """Whether each column is compared, and neither removed nor part of a problem that was already found."""
        return self.is_compared & ~self.has_problem & ~self.is_removed

    @property
    def is_open_number(self) -> BoolVector:
        return self.is_open & get_numeric_mask(self.grid)

    @cached_property
    def is_untyped(self) -> BoolVector:
        """Whether each column lacks a declared type, and one that a convention implies."""
        return self.get_type_mask(None)

    @cached_property
    def minima(self) -> Float64Vector:
        return reduce_columns(np.fmin.reduce, self.grid.values, np.fmin)

    @cached_property
    def maxima(self) -> Float64Vector:
        return reduce_columns(np.fmax.reduce, self.grid.values, np.fmax)

    @cached_property
    def structured_cells(self) -> dict[int, TextCells]:
        """The entries of `reader.text_cells` that may hold numbers, dates or lists, unlike a column of plain words."""
        return {
            index: cells
            for index, cells in self.reader.text_cells.items()
            if cells.number_count or self.specs[index] or _DIGIT_OR_SEPARATOR.search("".join(cells.counts))
        }

    @cached_property
    def _joined_names(self) -> str:
        return "\n".join(self.names).lower()

    def find_named(self, is_candidate: BoolVector, matches: Callable[[str], object], keywords: str = "") -> list[int]:
        """The indices of the candidate columns whose name `matches`.

        Every matching name contains one of the space-separated `keywords`, so most wide tables need no further test.
        """
        if keywords and not any(keyword in self._joined_names for keyword in keywords.split()):
            return []
        return [index for index in np.flatnonzero(is_candidate).tolist() if matches(self.names[index])]

    def iterate_text_cells(self, *, is_structured: bool = False) -> Iterator[tuple[int, TextCells]]:
        """Yield the open, untyped columns that have text, and with `is_structured` only `structured_cells`."""
        text_cells = self.structured_cells if is_structured else self.reader.text_cells
        is_candidate = (self.is_open & self.is_untyped).tolist()
        return ((index, cells) for index, cells in text_cells.items() if is_candidate[index])

    def iterate_label_counts(self, *, is_structured: bool = False) -> Iterator[tuple[int, dict[str, int]]]:
        """Yield the open, untyped columns that have labels and no numbers, with the count of each label."""
        text_cells = self.iterate_text_cells(is_structured=is_structured)
        return ((index, cells.counts) for index, cells in text_cells if cells.counts and not cells.number_count)

    def find_row(self, index: int, cell: Cell) -> int:
        """The first row in which a column has the text or the number `cell`."""
        body, column = self.frame.body, self.columns[index]
        if isinstance(cell, str):
            return int(np.argmax(body.codes[:, column] == body.texts.index(cell)))
        is_cell = body.numbers[:, column] == cell
        if not is_cell.any():  # The number is formatted, as in 12%.
            labels, codes = self.grid.factorize_column(index)
            is_cell = codes == (labels.index(cell) if cell in labels else 0)
        return int(np.argmax(is_cell))

    def create_problem(
        self, indices: Sequence[int], reason: str, suggestions: Sequence[Suggestion], cell: Cell | None = None
    ) -> Problem:
        """Describe a problem that the columns `indices` share.

        `reason` continues a sentence that starts with the first column's name, or with its `cell` if one is given.
        """
        name, other_names = self.names[indices[0]], [self.names[index] for index in indices[1:]]
        if other_names:
            reason += f" The same applies to {format_values(other_names, MAX_NAMED_COLUMNS)}."
        if cell is None:
            error = self.context.create_error(f"Column {format_value(name)} {reason}", None, name, suggestions)
        else:
            row, column = self.find_row(indices[0], cell), self.columns[indices[0]]
            error = self.frame.create_cell_error(self.context, row, column, reason, suggestions)
        return Problem(error, indices)

    def suggest_fields(self, message: str, fields_by_index: Mapping[int, Mapping[str, Any]]) -> Suggestion:
        columns = [{"name": self.names[index], **fields} for index, fields in fields_by_index.items()]
        return self.context.create_suggestion(message, columns=columns)

    def suggest_type(self, message: str, indices: Sequence[int], column_type: str) -> Suggestion:
        return self.suggest_fields(message, {index: {"type": column_type} for index in indices})

    def suggest_categories(self, message: str, indices: Sequence[int]) -> list[Suggestion]:
        """Suggest the type categorical, unless the metric cannot compare it."""
        is_possible = self.context.usage.takes_categories or self.is_design[list(indices)].all()
        return [self.suggest_type(message, indices, "categorical")] if is_possible else []

    def suggest_missing(self, message: str, codes_by_index: Mapping[int, Sequence[Cell]]) -> Suggestion:
        fields = {i: {"missing": [*(self.get_spec(i).missing or ()), *codes]} for i, codes in codes_by_index.items()}
        return self.suggest_fields(message, fields)

    def suggest_ignoring(self, indices: Sequence[int]) -> list[Suggestion]:
        """Suggest leaving out columns, unless that leaves none or an option names one of them."""
        is_left = self.is_selected.copy() if self.context.field_name == "metadata" else self.is_compared.copy()
        is_left[list(indices)] = False
        if not is_left.any() or self.is_design[list(indices)].any() or self.context.field_name == "queries":
            return []
        return [self.suggest_type(f"Leave out {self.format_names(indices)}", indices, "ignore")]

    def format_names(self, indices: Sequence[int]) -> str:
        return format_values([self.names[index] for index in indices])
