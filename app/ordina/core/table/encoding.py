"""Column type inference, and the encoding of cells as numbers and level indices."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import InputError, format_value, format_values
from ordina.core.table.grid import Grid, remap_codes
from ordina.core.table.table import Cell, Column, ColumnType

# Words for true and for false, by language. A boolean column uses the words of a single entry.
_BOOLEAN_WORDS = [
    ("yes y true t", "no n false f"),
    ("present", "absent"),
    ("ja j wahr waar sant", "nein nee nej nei n falsch onwaar falskt"),
    ("oui vrai", "non faux"),
    ("sí si sì sim verdadero vero verdadeiro", "no não nao falso"),
]
_BOOLEAN_VOCABULARIES = [
    dict.fromkeys(true_words.split(), True) | dict.fromkeys(false_words.split(), False)
    for true_words, false_words in _BOOLEAN_WORDS
]
_NUMBER_PATTERN = re.compile(r"[-+]?[0-9]{1,15}(\.[0-9]*)?")


class FactorizedColumn(NamedTuple):
    """One column's distinct cells, and each row's index among them (NaN where missing)."""

    labels: list[Cell]
    codes: Float64Vector
    ids: Sequence[str]
    field: str

    def create_error(self, label_index: int, name: str, reason: str) -> InputError:
        """Create an error that names the first row with the given label."""
        row_id, label = self.ids[int(np.argmax(self.codes == label_index))], self.labels[label_index]
        detail = f"Row {format_value(row_id)} has {format_value(label)} in column {format_value(name)}, {reason}"
        return InputError(detail, field=self.field, row=row_id, column=name)


def normalize_cell(cell: Cell) -> str | float:
    """Return a comparison key that ignores letter case, whitespace and number formatting."""
    if is_number(cell) and (type(cell) is float or abs(int(cell)) <= 2**53):
        return float(cell)
    text = " ".join(str(cell).casefold().split())
    return float(text) if _NUMBER_PATTERN.fullmatch(text) else text


def is_missing_code(numbers: NDArray[np.float64], codes: Iterable[Cell]) -> NDArray[np.bool_]:
    """Mark the `numbers` that equal one of the missing-value `codes`, so that 99 also matches the code "99.0"."""
    return np.isin(numbers, [key for key in map(normalize_cell, codes) if isinstance(key, float)])


def is_number(cell: Cell) -> bool:
    return type(cell) in (int, float)


def find_boolean_labels(cells: Iterable[Cell]) -> dict[str, bool] | None:
    """Return the boolean vocabulary (case-folded word to value) that contains all `cells`, or None."""
    words = {str(cell).casefold() for cell in cells}
    vocabulary = next((vocabulary for vocabulary in _BOOLEAN_VOCABULARIES if words <= vocabulary.keys()), None)
    if vocabulary and all(len(word) == 1 for word in words) and len(set(map(vocabulary.get, words))) < len(words):
        return None  # Two letters with one meaning, as in N, T and F, indicate category codes.
    return vocabulary


class LevelIndex:
    """Maps a cell to its index in a list of values: by exact match, or else by an unambiguous normalized match."""

    def __init__(self, values: Sequence[Cell]) -> None:
        self.exact_indices = {(cell, type(cell) is bool): index for index, cell in enumerate(values)}
        self.normalized_indices: dict[str | float, int | None] = {}
        for index, key in enumerate(map(normalize_cell, values)):
            self.normalized_indices[key] = None if key in self.normalized_indices else index

    def find_exact_index(self, cell: Cell) -> int | None:
        return self.exact_indices.get((cell, type(cell) is bool))

    def find_index(self, cell: Cell) -> int | None:
        index = self.find_exact_index(cell)
        if index is None and self.normalized_indices:
            return self.normalized_indices.get(normalize_cell(cell))
        return index


class ColumnEncoder:
    """Encodes cells for one resolved column. Its whole state is `column`."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @classmethod
    def fit(cls, declaration: Column, cells: FactorizedColumn, *, infers_type: bool) -> Self:
        """Complete `declaration` with the type (if `infers_type`) and the levels that `cells` imply."""
        column, labels = replace(declaration), get_known_labels(declaration, cells)
        if infers_type:
            column.type = _infer_type(column.name, cells, labels)
        if column.type == "binary" and not column.levels and not column.asymmetric and _are_two_names(labels.values()):
            column.type = "categorical"  # Neither label means absence, so only equality is defined.
        if column.type != "numeric" and not column.levels:
            column.levels = _infer_levels(column, cells, labels)
            column.accepts_new_levels = column.type == "categorical"
        return cls(column)

    @cached_property
    def _level_index(self) -> LevelIndex:
        return LevelIndex(self.column.levels)

    def transform(self, cells: FactorizedColumn, *, is_strict: bool = False) -> tuple[Column, Float64Vector]:
        """Return the column and each row's encoded value.

        New levels are appended to a copy of the column, so they never change the code of a fitted level. If
        `is_strict`, they are errors even where the fitted levels were inferred.
        """
        column, labels = self.column, get_known_labels(self.column, cells)
        values = [np.nan] * len(cells.labels)
        new_labels = {}
        for index, cell in labels.items():
            if (value := self.encode_cell(cell)) is not None:
                values[index] = value
            elif column.accepts_new_levels and not is_strict:
                new_labels[index] = cell
            else:
                raise cells.create_error(index, column.name, _describe_valid_cells(column))
        if new_labels:
            levels = list(column.levels)
            for index, cell in _sort_labels(new_labels):
                values[index] = len(levels)
                levels.append(cell)
            column = replace(column, levels=levels)
        return column, remap_codes(cells.codes, values)

    def encode_cell(self, cell: Cell) -> float | None:
        column = self.column
        if column.type == "numeric":
            return float(cell) if is_number(cell) else None
        if column.accepts_new_levels:
            return self._level_index.find_exact_index(cell)
        index = self._level_index.find_index(cell)
        if index is not None or len(column.levels) != 2 or column.type == "categorical":
            return index
        boolean, level_booleans = parse_boolean(cell), list(map(parse_boolean, column.levels))
        return level_booleans.index(boolean) if boolean is not None and set(level_booleans) == {False, True} else None


def get_number_encoding_key(column: Column) -> Hashable | None:
    """Return a key shared by declarations that encode numbers alike; None if levels are inferred or none is needed."""
    is_determined = column.missing if column.type == "numeric" else column.type == "binary" or column.levels
    if not is_determined or column.type == "multiple_choice":
        return None
    return column.type, repr(column.levels), repr(column.missing)


def encode_numbers(declaration: Column, numbers: Float64Matrix) -> Float64Matrix | None:
    """Encode many columns of numbers that have the same key at once. Returns None if a cell is invalid."""
    if declaration.type == "numeric":
        return np.where(is_missing_code(numbers, declaration.missing), np.nan, numbers)
    labels, label_codes = Grid(numbers.reshape(-1, 1)).factorize_column(0)
    encoder = ColumnEncoder(replace(declaration, levels=declaration.levels or [False, True]))
    label_values = np.full(len(labels), np.nan)
    for index, cell in get_known_labels(declaration, FactorizedColumn(labels, label_codes, (), "")).items():
        if (value := encoder.encode_cell(cell)) is None:
            return None
        label_values[index] = value
    return remap_codes(label_codes, label_values).reshape(numbers.shape)


def get_known_labels(column: Column, cells: FactorizedColumn) -> dict[int, Cell]:
    """Return the labels that are not missing-value codes, by label index."""
    if not column.missing:
        return dict(enumerate(cells.labels))
    missing_codes = LevelIndex(column.missing)
    return {index: cell for index, cell in enumerate(cells.labels) if missing_codes.find_index(cell) is None}


def _sort_labels(labels: dict[int, Cell]) -> list[tuple[int, Cell]]:
    """Order (index, label) pairs by label: numbers, then booleans, then text."""
    return sorted(labels.items(), key=lambda item: (type(item[1]) is str, type(item[1]) is bool, item[1]))


def _infer_type(name: str, cells: FactorizedColumn, labels: dict[int, Cell]) -> ColumnType:
    number_indices = [index for index, cell in labels.items() if is_number(cell)]
    if len(number_indices) == len(labels):
        return "numeric"
    if not number_indices:
        return "binary" if find_boolean_labels(labels.values()) else "categorical"
    other_indices = [index for index, cell in labels.items() if not is_number(cell)]
    if np.isin(cells.codes, number_indices).sum() >= np.isin(cells.codes, other_indices).sum():
        minority_index, majority_description = other_indices[0], "numbers"
    else:
        minority_index = number_indices[0]
        majority_description = f"cells such as {format_value(labels[other_indices[0]])}"
    raise cells.create_error(
        minority_index,
        name,
        f"among {majority_description}. Correct the cell; or in `columns`, list it under the column's `missing` codes, "
        "or give the column the `type` categorical, or ordinal with its `levels`.",
    )


def _are_two_names(cells: Collection[Cell]) -> bool:
    """Whether `cells` are two non-boolean words, such as male and female or M and F, but not yes and maybe."""
    return (
        len(cells) == 2
        and all(isinstance(normalize_cell(cell), str) for cell in cells)
        and not find_boolean_labels(cells)
        and not any(find_boolean_labels([cell]) for cell in cells if len(str(cell)) > 1)
    )


def _infer_levels(column: Column, cells: FactorizedColumn, labels: dict[int, Cell]) -> list[Cell]:
    if column.type == "binary":
        return [False, True]
    if column.type == "ordinal":
        for index, cell in labels.items():
            if not is_number(cell):
                raise cells.create_error(
                    index, column.name, "and the order of text is not inferred. List the column's `levels`."
                )
    return [cell for _, cell in _sort_labels(labels)]


def parse_boolean(cell: Cell) -> bool | None:
    key = normalize_cell(cell)
    if isinstance(key, float):
        return {0.0: False, 1.0: True}.get(key)
    return (find_boolean_labels([key]) or {}).get(key)


def _describe_valid_cells(column: Column) -> str:
    if column.type == "numeric":
        return "which is numeric. Correct the cell, or list it under the column's `missing` codes."
    if column.type == "binary" and list(column.levels) == [False, True]:
        return "which is binary. Write 0 and 1, or no and yes; or list the column's `levels`: absent, then present."
    return (
        f"which is {column.type} with the levels {format_values(column.levels, 12)}. "
        "Correct the cell, or change the column's `levels` or its `missing` codes."
    )
