"""JSON queries for a fitted table or ranks, which are read with the columns and conventions of the model's input."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ordina.core.errors import Notice, create_warning
from ordina.core.table.encoding import normalize_cell, parse_boolean
from ordina.core.table.table import Cell
from ordina.io.inference.cell_syntax import ABSENCE_TEXTS, fold_text
from ordina.io.inference.cover_codes import COVER_VALUES
from ordina.io.inference.response_scales import is_non_answer
from ordina.io.queries import FileConventions
from ordina.schemas.inputs import Queries, is_flat_list

type CellConverter = Callable[[Cell | None], Cell | None]


class JsonQueryReader:
    """Rewrites JSON queries so that they equal the same rows in a file, in which null is a blank cell.

    A query that cannot be matched to the columns is returned unchanged, for the fitted source to reject.
    """

    def __init__(self, conventions: FileConventions) -> None:
        self.conventions = conventions

    def read_queries(self, queries: Queries) -> tuple[Queries, list[Notice]]:
        if self.conventions.input not in ("observations", "long", "ranks") or not len(queries.rows):
            return queries, []
        rows, ids = queries.rows, queries.ids
        if is_flat_list(rows):
            rows = [[cell] for cell in rows] if len(queries.columns or self.conventions.data_names) == 1 else [rows]
        if isinstance(rows, np.ndarray):
            cell_counts = {rows.shape[-1] if rows.ndim == 2 else 0}
        else:
            cell_counts = {len(row) if type(row) is list else 0 for row in rows}
        names = queries.columns or self._find_names(max(cell_counts))
        if not names or cell_counts != {len(names)}:
            return queries, []
        if not self._converters and self._unused_names.isdisjoint(names):
            return Queries.model_construct(rows=rows, columns=names, ids=ids), []

        if isinstance(rows, np.ndarray):
            rows = np.where(np.isnan(rows), np.array(None), rows).tolist()
        columns = list(zip(names, zip(*rows, strict=True), strict=True))
        for name, cells in columns:
            if name == self.conventions.id_name and ids is None and None not in cells:
                ids = list(map(_format_id, cells))
        columns = [(name, cells) for name, cells in columns if name not in self._unused_names]
        if not columns:
            return queries, []
        if not self.conventions.ignores_unknown_columns:  # Otherwise a misspelled name would be an absence.
            columns += [(name, (None,) * len(rows)) for name in sorted(self._zero_filled_names.difference(names))]
        null_count = sum(cells.count(None) for name, cells in columns if name in self._zero_filled_names)
        message = f"{null_count:,} null cells were read as absences (0), as the blank cells of the model's input were."
        rows = list(map(list, zip(*(self._convert_cells(name, cells) for name, cells in columns), strict=True)))
        converted = Queries.model_construct(rows=rows, columns=[name for name, _ in columns], ids=ids)
        return converted, [create_warning("read_as_absent", message)] if null_count else []

    def _find_names(self, cell_count: int) -> list[str]:
        """Unnamed cells are those of the input's data columns, of all its columns, or of the compared columns."""
        conventions = self.conventions
        layouts = (conventions.data_names, conventions.names, conventions.required_names)
        return next((names for names in layouts if len(names) == cell_count), [])

    def _convert_cells(self, name: str, cells: Sequence[Any]) -> Sequence[Any]:
        if (convert_cell := self._converters.get(name)) is None:
            return cells
        return [cell if isinstance(cell, list | dict) else convert_cell(cell) for cell in cells]

    @cached_property
    def _unused_names(self) -> set[str]:
        """The input's columns that are not compared. A fitted source may not know them, such as a file's ids."""
        return set(self.conventions.names).difference(self.conventions.required_names)

    @cached_property
    def _zero_filled_names(self) -> set[str]:
        conventions = self.conventions
        if conventions.input == "long" and not conventions.zero_filled_names:  # Its absent pairs were 0.
            return set(conventions.numeric_names).intersection(conventions.required_names)
        declared_names = [spec["name"] for spec in conventions.specs if spec.get("type") == "numeric"]
        text_names = conventions.spellings.keys() - {*conventions.numeric_names, *declared_names}
        return set(conventions.zero_filled_names).intersection(conventions.required_names).difference(text_names)

    @cached_property
    def _converters(self) -> dict[str, CellConverter]:
        """The function that converts a cell, for each column that has a convention."""
        conventions = self.conventions
        converters = {name: _bind_spellings(labels) for name, labels in conventions.spellings.items() if labels}
        converters |= dict.fromkeys(conventions.scale_names, _convert_response)
        converters |= {name: _bind_checkbox(mark) for name, mark in conventions.get_checkbox_marks().items()}
        zero_codes: dict[str | float, float] = dict.fromkeys(map(normalize_cell, conventions.zero_values), 0)
        cover_codes = zero_codes | (COVER_VALUES[conventions.cover_scale] if conventions.cover_scale else {})
        cover_names = set(conventions.cover_names)
        for name in self._zero_filled_names.union(cover_names, conventions.numeric_names if zero_codes else ()):
            codes = cover_codes if name in cover_names else zero_codes
            converters[name] = _bind_number_codes(codes, is_blank_zero=name in self._zero_filled_names)
        return converters


def _format_id(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _convert_response(cell: Cell | None) -> Cell | None:
    return None if isinstance(cell, str) and (not cell or is_non_answer(cell)) else cell


def _bind_spellings(spellings: dict[str, str]) -> CellConverter:
    return lambda cell: (spellings.get(fold_text(cell), cell) or None) if isinstance(cell, str) else cell


def _bind_checkbox(mark: Cell) -> CellConverter:
    def convert_checkbox(cell: Cell | None) -> Cell | None:
        if cell is None or cell in ABSENCE_TEXTS:
            return ""
        if normalize_cell(cell) == normalize_cell(mark) or (is_checked := parse_boolean(cell)) is None:
            return cell
        return mark if is_checked else ""

    return convert_checkbox


def _bind_number_codes(codes: dict[str | float, float], *, is_blank_zero: bool) -> CellConverter:
    def convert_code(cell: Cell | None) -> Cell | None:
        if cell is None or cell in ABSENCE_TEXTS:
            return 0 if is_blank_zero else None
        return codes.get(normalize_cell(cell), cell) if codes else cell

    return convert_code
