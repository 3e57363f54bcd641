"""Missing-value codes that apply to every column of a grid."""

from collections.abc import Mapping, Sequence

import numpy as np

from ordina.core.table.encoding import LevelIndex, is_missing_code, normalize_cell
from ordina.core.table.grid import Grid, remap_codes
from ordina.core.table.table import Cell


def mask_missing_values(grid: Grid, codes: Sequence[Cell], levels: Mapping[int, Sequence[Cell]]) -> Grid:
    """Return a copy of `grid` in which every cell that equals one of `codes` is missing.

    Letter case and number formatting are ignored, so 99 matches "99.0". `levels` holds declared levels by column
    index; a cell that is one of them is kept.
    """
    keys = set(map(normalize_cell, codes))
    masked = Grid(np.where(is_missing_code(grid.values, codes), np.nan, grid.values))
    for column in grid.labels.keys() | levels.keys():
        labels, label_codes = grid.factorize_column(column)
        level_index = LevelIndex(levels.get(column, ()))
        is_kept = [normalize_cell(cell) not in keys or level_index.find_index(cell) is not None for cell in labels]
        masked.labels[column] = [cell for cell, keeps in zip(labels, is_kept, strict=True) if keeps]
        masked.values[:, column] = remap_codes(label_codes, np.where(is_kept, np.cumsum(is_kept) - 1, np.nan))
    return masked
