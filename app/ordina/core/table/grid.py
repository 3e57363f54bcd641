"""Untyped cells: the common representation of JSON rows and files before column types are resolved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.threads import split_range
from ordina.core.table.table import Cell
from ordina.core.validation import convert_to_numbers

_CELL_TYPES = {bool, int, float, str, tuple, type(None)}
_CELLS_PER_CHUNK = 2**15


@dataclass
class Grid:
    """`values` (rows × columns) holds a label index in a column that has `labels`, else a number; NaN where missing."""

    values: Float64Matrix
    labels: dict[int, list[Cell]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def take_columns(self, columns: Sequence[int]) -> Grid:
        labels = {index: self.labels[column] for index, column in enumerate(columns) if column in self.labels}
        return Grid(self.values.take(np.array(columns, np.intp), axis=1), labels)

    def take_rows(self, rows: Int64Vector) -> Grid:
        """Return a copy with the given rows, and only the labels that occur in them."""
        grid = Grid(self.values[rows])
        for column, labels in self.labels.items():
            used_codes, grid.values[:, column] = Grid(grid.values).factorize_column(column)
            grid.labels[column] = [labels[int(code)] for code in used_codes]
        return grid

    def factorize_column(self, column: int) -> tuple[list[Cell], Float64Vector]:
        """Return the column's distinct cells, and each row's index among them (NaN where missing)."""
        values = self.values[:, column]
        if column in self.labels:
            return self.labels[column], values
        numbers = np.unique(values[~np.isnan(values)])
        codes = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
        return list(map(narrow_to_integer, numbers.tolist())), codes


def narrow_to_integer(number: float) -> int | float:
    """Convert an integral value to `int`, so that it is formatted as 3 and not 3.0."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def format_large_integer(cell: Cell) -> Cell:
    """Convert an integer past 64 bits to text, because JSON libraries round it or reject it."""
    return str(cell) if type(cell) is int and not -(2**63) <= cell < 2**64 else cell


def factorize_cells(cells: Sequence[Any]) -> tuple[list[Any], Float64Vector]:
    """Return the distinct cells in order of first occurrence, and each cell's index among them (NaN for None)."""
    labels = [cell for cell in dict.fromkeys(cells) if cell is not None]
    codes: dict[Any, float] = {cell: float(code) for code, cell in enumerate(labels)} | {None: np.nan}
    return labels, np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))


def remap_codes(codes: Float64Vector, replacements: Sequence[float] | Float64Vector) -> Float64Vector:
    """Replace each code with `replacements[code]`. NaN stays NaN."""
    return np.append(replacements, np.nan)[np.where(np.isnan(codes), -1, codes).astype(np.intp)]


def build_grid(
    rows: Any,
    ids: Sequence[str],
    names: Sequence[str],
    label_columns: Collection[int],
    list_columns: Collection[int],
    field: str,
) -> Grid:
    """Convert lists of JSON cells, all of one length, to a grid.

    Columns whose indices are in `label_columns` are stored as labels even if they hold only numbers, because a double
    cannot represent every large integer. A cell of `list_columns` may be a list, and its label is then a tuple.
    `ids`, `names` and `field` locate an invalid cell.
    """
    values = np.empty((len(rows), len(names)))
    grid = Grid(values)
    if not label_columns and _fill_with_numbers(values, rows):
        return grid
    for index, cells in enumerate(zip(*rows, strict=True)):
        numbers = None if index in label_columns else convert_to_numbers(cells)
        if numbers is not None:
            values[:, index] = numbers
            continue
        types = set(map(type, cells))
        if list in types and index in list_columns:
            cells = tuple(map(_freeze_list, cells))
            types = set(map(type, cells))
        if not types <= _CELL_TYPES:
            row_id = next(row_id for row_id, cell in zip(ids, cells, strict=True) if type(cell) not in _CELL_TYPES)
            raise InputError(
                f"Row {format_value(row_id)} has a list or an object in column {format_value(names[index])}. "
                "A cell is a number, text, true, false or null; only a `multiple_choice` cell may list such values.",
                field=field,
                row=row_id,
                column=names[index],
            )
        if bool in types and types & {int, float}:  # True and 1 are the same dictionary key.
            keys = [None if cell is None else (cell, type(cell) is bool) for cell in cells]
            distinct_keys, values[:, index] = factorize_cells(keys)
            grid.labels[index] = [cell for cell, _ in distinct_keys]
        else:
            grid.labels[index], values[:, index] = factorize_cells(cells)
        if int in types:
            grid.labels[index] = list(map(format_large_integer, grid.labels[index]))
    return grid


def _freeze_list(cell: Any) -> Any:
    return tuple(cell) if type(cell) is list and set(map(type, cell)) <= {bool, int, float, str} else cell


def _fill_with_numbers(values: Float64Matrix, rows: Any) -> bool:
    """Copy `rows` into `values`, and return whether every cell was a number or None."""
    for chunk in split_range(len(rows), 1 + _CELLS_PER_CHUNK // values.shape[1]):
        numbers = convert_to_numbers(list(chain.from_iterable(rows[chunk])))
        if numbers is None:
            return False
        values[chunk] = numbers.reshape(-1, values.shape[1])
    return True
