"""Multiple-choice columns, whose cells each hold a set of choices."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Vector
from ordina.core.errors import LimitError, format_value, format_values
from ordina.core.table.encoding import ColumnEncoder, FactorizedColumn, LevelIndex, get_known_labels, normalize_cell
from ordina.core.table.grid import narrow_to_integer, remap_codes
from ordina.core.table.table import Column

MAX_CHOICE_COUNT = 512
MAX_PARTS_PER_CHOICE = 8  # A declared choice may itself contain the separator.


class ChoiceEncoder(ColumnEncoder):
    """Encodes each distinct set of choices as one level. A cell is text with separators, or a tuple of choices."""

    @classmethod
    def fit(cls, declaration: Column, cells: FactorizedColumn, *, infers_type: bool = False) -> Self:
        """The declared `levels` become the choices; without them, the choices are those that occur, sorted."""
        labels = get_known_labels(declaration, cells).values()
        separator = declaration.separator or next(
            (separator for separator in ";|" if any(type(cell) is str and separator in cell for cell in labels)), ","
        )
        choices = list(map(_format_choice, declaration.levels))
        if not choices:
            names = sorted({name for cell in labels for name in _split_cell(cell, separator)}, reverse=True)
            choices = sorted({normalize_cell(name): name for name in names}.values(), key=_get_sort_key)
        column = replace(
            declaration, levels=(), choices=choices, separator=separator, accepts_new_levels=not declaration.levels
        )
        return cls(cls(column).transform(cells)[0])

    @cached_property
    def _choice_index(self) -> LevelIndex:
        return LevelIndex(self.column.choices)

    @cached_property
    def _codes_by_set(self) -> dict[tuple[int, ...], int]:
        return {tuple(indices): code for code, indices in enumerate(self.column.level_choices)}

    def transform(self, cells: FactorizedColumn, *, is_strict: bool = False) -> tuple[Column, Float64Vector]:
        """Return the column, with any new combinations and choices appended to a copy, and each row's level index."""
        column, choices = self.column, list(self.column.choices)
        new_indices: dict[str | float, int] = {}
        sets = {}
        for label_index, cell in get_known_labels(column, cells).items():
            indices = set()
            for name, index in self._match_choices(cell):
                if index is None and (is_strict or not column.accepts_new_levels):
                    reason = (
                        f"and {format_value(name)} is not one of its choices, {format_values(column.choices, 12)}. "
                        "Correct the cell, or change the column's `levels` or `separator`."
                    )
                    raise cells.create_error(label_index, column.name, reason)
                if index is None:
                    index = new_indices.setdefault(normalize_cell(name), len(choices))
                    if index == len(choices):
                        choices.append(name)
                indices.add(index)
            sets[label_index] = tuple(sorted(indices))
        if len(choices) > MAX_CHOICE_COUNT:
            raise LimitError(
                f"Column {format_value(column.name)} has {len(choices):,} different choices, and a `multiple_choice` "
                f"column takes at most {MAX_CHOICE_COUNT}. Check its `separator`, or give it another `type`.",
                field=cells.field,
            )
        new_sets = sorted(set(sets.values()) - self._codes_by_set.keys())
        new_codes = {indices: code for code, indices in enumerate(new_sets, len(column.levels))}
        if new_sets:
            new_levels = [f"{column.separator}".join(choices[index] for index in indices) for indices in new_sets]
            level_choices = [*column.level_choices, *map(list, new_sets)]
            column = replace(column, choices=choices, levels=[*column.levels, *new_levels], level_choices=level_choices)
        values = [np.nan] * len(cells.labels)
        for label_index, key in sets.items():
            values[label_index] = new_codes[key] if key in new_codes else self._codes_by_set[key]
        return column, remap_codes(cells.codes, values)

    def _match_choices(self, cell: Any) -> Iterable[tuple[str, int | None]]:
        """Yield each choice of `cell` with its index, or None. The longest run of parts that is one choice wins."""
        separator = self.column.separator or ","
        if type(cell) is not str:
            yield from ((name, self._choice_index.find_index(name)) for name in _split_cell(cell, separator))
            return
        parts, start = cell.split(separator), 0
        max_part_count = 1 if self.column.accepts_new_levels else MAX_PARTS_PER_CHOICE
        while start < len(parts):
            for stop in range(min(start + max_part_count, len(parts)), start, -1):
                name = separator.join(parts[start:stop]).strip()
                if (index := self._choice_index.find_index(name)) is not None:
                    break
            if name:
                yield name, index
            start = stop


def get_choice_flags(column: Column, codes: Float64Vector) -> NDArray[np.bool_]:
    """Return, for the encoded cells `codes`, a rows × choices matrix of what each row chose. A missing row has none."""
    used_codes, inverse = np.unique(np.nan_to_num(codes, nan=-1).astype(np.intp), return_inverse=True)
    flags = np.zeros((len(used_codes), len(column.choices)), np.bool_)
    for row, code in enumerate(used_codes.tolist()):
        if code >= 0:
            flags[row, column.level_choices[code]] = True
    return flags[inverse]


def _split_cell(cell: Any, separator: str) -> list[str]:
    parts = cell if type(cell) is tuple else cell.split(separator) if type(cell) is str else [cell]
    return [name for part in parts if (name := _format_choice(part))]


def _format_choice(choice: Any) -> str:
    return str(narrow_to_integer(choice) if type(choice) is float else choice).strip()


def _get_sort_key(name: str) -> tuple[bool, str | float]:
    key = normalize_cell(name)
    return isinstance(key, str), key
