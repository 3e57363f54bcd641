"""Cells that must all be numbers, as ranks and dissimilarities are."""

from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import Suggestion, format_values
from ordina.core.table.encoding import is_number
from ordina.core.table.grid import Grid, remap_codes
from ordina.core.table.table import Cell
from ordina.io.context import ParseContext
from ordina.io.inference.columns import ColumnReader, mask_missing_codes
from ordina.io.inference.frame import Frame


def read_numbers(frame: Frame, context: ParseContext, columns: Sequence[int]) -> Float64Matrix:
    """Read ranks or dissimilarities, where every cell is a number or missing. Shape: (row_count, len(columns))."""
    reader = ColumnReader(frame, context)
    grid = reader.read_grid(columns)
    reader.add_warnings(columns)
    selected_names = set(context.usage.select_names(frame.names)) if grid.labels else set()
    texts = {
        index: column_texts
        for index, labels in sorted(grid.labels.items())
        if frame.names[columns[index]] in selected_names and (column_texts := list(filterfalse(is_number, labels)))
    }
    if texts:
        index = min(texts)
        is_text = [not is_number(label) for label in grid.labels[index]]
        row = int(np.argmax(remap_codes(grid.values[:, index], is_text) == 1))
        is_ranks = context.field_name == "file" and context.usage.options.get("input") == "ranks"
        suggestions = _suggest_rank_fixes(grid, texts, [frame.names[column] for column in columns], context)
        reason = "which is not a number. Correct it, or leave it empty."
        raise frame.create_cell_error(context, row, columns[index], reason, suggestions if is_ranks else [])
    for index, labels in grid.labels.items():
        numbers = [float(label) if is_number(label) else np.nan for label in labels]
        grid.values[:, index] = remap_codes(grid.values[:, index], numbers)
    grid.labels = {}
    mask_missing_codes(grid, list(map(frame.specs.get, columns)), context.usage.missing_values)
    return grid.values


def _suggest_rank_fixes(
    grid: Grid, texts: dict[int, list[Cell]], names: list[str], context: ParseContext
) -> list[Suggestion]:
    """Suggest that the `texts` among ranks mean unranked, and that a column without numbers is not an item."""
    declarations = [
        {"name": names[index]} | ({"missing": cells} if len(cells) < len(grid.labels[index]) else {"type": "ignore"})
        for index, cells in texts.items()
    ]
    has_gaps = any("missing" in declaration for declaration in declarations)
    if not has_gaps and len(names) - len(texts) < 2:
        return []
    options: dict[str, Any] = {"unranked": "last"} if has_gaps and "unranked" not in context.usage.options else {}
    message = "Read the text as unranked" if has_gaps else f"Leave out {format_values([names[i] for i in texts])}"
    return [context.create_suggestion(message, columns=declarations, **options)]
