"""Columns whose file format stores their types, so that no cell is parsed or checked."""

from collections.abc import Mapping, Sequence

import numpy as np

from ordina.core.table.grid import Grid, narrow_to_integer
from ordina.core.table.table import Cell
from ordina.io.sheet import Sheet
from ordina.schemas.inputs import ColumnSpec


def build_stored_grid(body: Sheet, specs: Mapping[int, ColumnSpec], columns: Sequence[int]) -> Grid:
    """Build the grid of `columns` that the same values would give in a JSON body.

    A cell with both a number and a text (a labelled value, a date, an integer past 2**53) is its text in a column that
    is declared to hold labels, and otherwise its number.
    """
    sheet = body.take(columns=columns)
    grid = Grid(sheet.copy_numbers())
    for index in sheet.find_text_columns().tolist():
        numbers, codes = grid.values[:, index], sheet.codes[:, index]
        is_text = codes > 0 if _holds_labels(specs.get(columns[index])) else (codes > 0) & np.isnan(numbers)
        if not is_text.any():
            continue
        is_number = ~is_text & ~np.isnan(numbers)
        text_codes, text_inverse = np.unique(codes[is_text], return_inverse=True)
        values, value_inverse = np.unique(numbers[is_number], return_inverse=True)
        labels: list[Cell] = [sheet.texts[code] for code in text_codes.tolist()]
        numbers[is_text], numbers[is_number] = text_inverse, len(labels) + value_inverse
        grid.labels[index] = [*labels, *map(narrow_to_integer, values.tolist())]
    return grid


def _holds_labels(spec: ColumnSpec | None) -> bool:
    if spec is None:
        return False
    return any(isinstance(level, str) for level in spec.levels) if spec.levels else spec.type == "categorical"
