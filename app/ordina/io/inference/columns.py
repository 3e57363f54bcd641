"""Conversion of a column's cells to numbers or labels. Nothing here rejects a table: `ordina.io.checks` does."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector
from ordina.core.errors import format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.core.table.encoding import LevelIndex, find_boolean_labels, normalize_cell
from ordina.core.table.grid import Grid, factorize_cells, remap_codes
from ordina.core.table.table import Cell
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import ABSENCE_TEXTS, fold_text, is_missing
from ordina.io.inference.formatted_numbers import parse_formatted_numbers, parse_measurements, parse_upper_limits
from ordina.io.inference.frame import Frame
from ordina.io.inference.response_scales import normalize_response
from ordina.io.stored_types import build_stored_grid
from ordina.schemas.inputs import ColumnSpec

UNDECLARED = ColumnSpec(name="undeclared")
_MAX_COUNTER_CELLS = 200  # Up to this many cells, counting in Python is faster than in NumPy.
_MAX_BULK_ROW_COUNT = 1000  # In longer columns, the overhead of reading each one separately is negligible.
_BULK_CELLS_PER_CHUNK = 2**16

type Spellings = dict[str, dict[str, str]]  # For each column name, the canonical spelling of each folded label.


@dataclass(slots=True)
class TextCells:
    """The cells of one column that were not read as numbers."""

    counts: dict[str, int]  # The number of cells with each text, before spellings are merged.
    missing_texts: list[str]  # The markers, such as NA, that were read as missing without a declaration.
    number_count: int  # The number of other cells that are not blank.


class _PlainLabels(NamedTuple):
    """The meaning of a column's distinct texts."""

    offsets: dict[str, int]  # The position of each label among the texts.
    values: list[float]  # The label index of each text, or NaN.
    missing_texts: list[str]
    spellings: dict[str, str]


class ColumnReader:
    """Reads columns of a frame into a `Grid`. Here `column` indexes the frame and `index` the grid."""

    def __init__(self, frame: Frame, context: ParseContext, spellings: Spellings | None = None) -> None:
        self.frame, self.body, self.context = frame, frame.body, context
        self.spellings = {} if spellings is None else spellings  # Queries share the main file's.
        self.text_cells: dict[int, TextCells] = {}  # By index, for each column that has text.
        self._missing_values = LevelIndex(context.usage.missing_values)
        self._zero_texts = set(map(fold_text, context.options.zero_values))
        self._units: dict[int, str] = {}
        self._halved_columns: list[int] = []
        self._merged_spellings: dict[int, list[str]] = {}

    def read_grid(self, columns: Sequence[int]) -> Grid:
        """Read `columns`. The grid shares memory with the sheet only if no cell can change."""
        if self.frame.has_stored_types:
            return build_stored_grid(self.body, self.frame.specs, columns)
        body, context = self.body.take(columns=columns), self.context
        text_indices = body.find_text_columns().tolist()
        may_change = text_indices or self.frame.specs or context.options.cover_scale or context.usage.missing_values
        is_copied = not body.numbers.flags.c_contiguous or may_change or np.isnan(body.numbers).any()
        grid = Grid(body.copy_numbers() if is_copied else np.require(body.numbers, requirements="W"))
        indices = {column: index for index, column in enumerate(columns)}
        verbatim = [column for column, spec in self.frame.specs.items() if column in indices and _is_verbatim(spec)]
        for column, cells in zip(verbatim, self.body.take(columns=verbatim).get_cell_texts(), strict=True):
            texts, codes = factorize_cells(cells)
            store_labels(grid, indices[column], self._read_verbatim_labels(column, texts, codes), codes)
        if body.row_count <= _MAX_BULK_ROW_COUNT and not (self._zero_texts or context.options.cover_scale):
            self._read_plain_label_columns(grid, columns, text_indices)
        for index in text_indices:
            get_progress_monitor().raise_if_cancelled()
            if index not in grid.labels:
                self._read_text_cells(grid, index, columns[index])
        self.text_cells = dict(sorted(self.text_cells.items()))
        return grid

    def add_warnings(self, columns: Collection[int]) -> None:
        """Report the units that were removed from `columns`, and the limits and spellings that were replaced."""
        context = self.context
        for column, unit in self._units.items():
            if column in columns:
                name = format_value(self.frame.names[column])
                message = f"Column {name} was read as numbers, without its unit {format_value(unit)}."
                context.add_warning("unit_removed", message)
        if names := [self.frame.names[column] for column in self._halved_columns if column in columns]:
            message = f"In {format_values(names)}, a value below a limit was read as half of the limit."
            context.add_warning("limits_halved", message)
        if merged := [pair for column, pairs in self._merged_spellings.items() if column in columns for pair in pairs]:
            hint = f"To keep them distinct, list both as `levels` in {context.format_option('columns')}."
            context.add_warning("spellings_merged", f"Read as one value: {format_values(merged)}. {hint}")

    def is_declared_missing(self, cell: Cell, spec: ColumnSpec) -> bool:
        if self._missing_values.find_index(cell) is not None:
            return LevelIndex(spec.levels or ()).find_index(cell) is None
        return bool(spec.missing) and LevelIndex(spec.missing or ()).find_index(cell) is not None

    @cached_property
    def _values_by_code(self) -> Float64Vector:
        """Scratch space with one entry for each text of the sheet."""
        return np.full(len(self.body.texts), np.nan)

    def _read_plain_label_columns(self, grid: Grid, columns: Sequence[int], indices: list[int]) -> None:
        """Read the undeclared columns of words among `indices`, interpreting each set of texts once.

        The result equals that of `_read_text_cells`, whose overhead dominates in a wide table such as one of genotypes.
        """
        body, names, specs = self.body, self.frame.names, self.frame.specs
        indices = [
            index for index in indices if columns[index] not in specs and names[columns[index]] not in self.spellings
        ]
        interpret_codes = cache(self._interpret_plain_labels)
        for span in split_range(len(indices), _BULK_CELLS_PER_CHUNK // body.row_count):
            get_progress_monitor().raise_if_cancelled()
            chunk = np.array(indices[span])
            chunk = chunk[np.isnan(grid.values[:, chunk]).all(axis=0)]
            # One key for each pair of a column and a text, so that a single sort counts the texts of all columns.
            keys = body.codes[:, [columns[index] for index in chunk.tolist()]] + np.arange(len(chunk)) * len(body.texts)
            keys, inverse, key_counts = np.unique(keys, return_inverse=True, return_counts=True)
            bounds = np.searchsorted(keys, np.arange(len(chunk) + 1) * len(body.texts)).tolist()
            codes, counts, values = (keys % len(body.texts)).tolist(), key_counts.tolist(), [np.nan] * len(keys)
            for index, (start, stop) in zip(chunk.tolist(), pairwise(bounds), strict=True):
                if plain := interpret_codes(tuple(codes[start:stop])):
                    values[start:stop], grid.labels[index] = plain.values, list(plain.offsets)
                    label_counts = {text: counts[start + offset] for text, offset in plain.offsets.items()}
                    self.text_cells[index] = TextCells(label_counts, plain.missing_texts, 0)
                    self.spellings[names[columns[index]]] = plain.spellings.copy()
            grid.values[:, chunk] = np.array(values)[inverse]

    def _interpret_plain_labels(self, codes: tuple[int, ...]) -> _PlainLabels | None:
        """Interpret a column's distinct codes, or return None if a text may be a number or has several spellings."""
        texts = [self.body.texts[code] for code in codes]
        labels, missing_texts = self._split_missing(list(filter(None, texts)), UNDECLARED, has_numbers=False)
        spellings = {fold_text(label): label for label in labels}
        if not labels or len(spellings) < len(labels) or not all(label[0].isalpha() for label in labels):
            return None
        offsets, label_indices = dict(zip(texts, count())), dict(zip(labels, count()))
        values = [label_indices.get(text, np.nan) for text in texts]
        return _PlainLabels({label: offsets[label] for label in labels}, values, missing_texts, spellings)

    def _read_text_cells(self, grid: Grid, index: int, column: int) -> None:
        """Convert the cells of one column that are not plain numbers."""
        spec, numbers = self.frame.specs.get(column, UNDECLARED), grid.values[:, index]
        is_number_cell = numbers == numbers
        rows = np.flatnonzero(~is_number_cell)
        cell_codes = self.body.codes[rows, column]
        if len(rows) <= _MAX_COUNTER_CELLS:
            counts_by_code = dict(Counter(cell_codes.tolist()))
        else:
            counts_by_code = dict(zip(*(part.tolist() for part in np.unique_counts(cell_codes)), strict=True))
        counts_by_code.pop(0, None)
        all_counts = {self.body.texts[code]: count for code, count in counts_by_code.items()}
        number_count = len(numbers) - len(rows)
        zeros = {text: 0.0 for text in all_counts if self._zero_texts and fold_text(text) in self._zero_texts}
        texts = [text for text in all_counts if text not in zeros]
        present_texts, missing_texts = self._split_missing(texts, spec, has_numbers=bool(number_count))
        parsed = self._parse_numbers(column, present_texts, spec, numbers)
        if not number_count and spec.type is None and 0 < 2 * len(parsed) < len(present_texts):
            parsed = {}  # Such as 100% among labels.
            self._units.pop(column, None)
        if number_count or parsed or not present_texts or self.context.options.cover_scale:
            parsed |= zeros
        else:
            present_texts += zeros  # In a column of labels, no text means 0.
        counts = {text: all_counts[text] for text in present_texts if text not in parsed}
        if counts and number_count:  # A code such as -99 does not make a column of labels mixed.
            is_code = np.isin(numbers, _list_missing_numbers(spec, self.context.usage.missing_values))
            numbers[is_code], number_count = np.nan, number_count - int(is_code.sum())
        self.text_cells[index] = TextCells(counts, missing_texts, number_count + sum(all_counts[t] for t in parsed))
        values = [parsed.get(text, np.nan) for text in all_counts]
        if counts:
            values = self._factorize_labels(grid, index, column, dict(zip(all_counts, values, strict=True)))
        self._values_by_code[list(counts_by_code)] = values
        numbers[rows] = self._values_by_code[cell_codes]

    def _factorize_labels(self, grid: Grid, index: int, column: int, parsed: dict[str, float]) -> list[float]:
        """Store a column's labels, and replace its plain numbers with label indices.

        `parsed` has the number, or NaN, of each text in the column. Returns the label index of each.
        """
        cells, numbers = self.text_cells[index], grid.values[:, index]
        text_labels = self._merge_spellings(column, cells.counts)
        labels: list[Cell] = []
        value_indices = [np.nan] * len(parsed)
        if cells.number_count:
            labels, codes = Grid(np.append(numbers, list(parsed.values()))[:, None]).factorize_column(0)
            numbers[:], value_indices = codes[: len(numbers)], codes[len(numbers) :].tolist()
            # 0 and 1 among yes and no are booleans too. A single letter may mean something else, as t does trace.
            booleans = find_boolean_labels(cells.counts) if min(map(len, cells.counts)) > 1 else None
            if booleans and set(labels) <= {0, 1} and not self.frame.specs.get(column, UNDECLARED).levels:
                labels, text_labels = list(map(bool, labels)), {text: booleans[text.casefold()] for text in text_labels}
                cells.number_count = 0
        label_indices = {label: position for position, label in enumerate(labels)}
        for position, text in enumerate(parsed):
            if text in text_labels:
                value_indices[position] = label_indices.setdefault(text_labels[text], len(label_indices))
        grid.labels[index] = list(label_indices)
        return value_indices

    def _parse_numbers(
        self, column: int, texts: list[str], spec: ColumnSpec, numbers: Float64Vector
    ) -> dict[str, float]:
        """Parse the formatted numbers among `texts`. Units such as cm, and limits, need the type numeric."""
        texts = [text for text in texts if not text[0].isalpha()]
        if not texts or spec.levels or spec.type == "binary":
            return {}
        file_separator, declared_separator = self.body.decimal_separator, self.context.options.decimal
        allows_symbol = spec.type == "numeric" or not np.nan_to_num(numbers).any()
        parsed, unit = parse_formatted_numbers(texts, file_separator, declared_separator, allows_symbol)
        if parsed and not file_separator and not declared_separator:
            self.context.resolved_options.pop("decimal", None)  # This column implies its own.
        if spec.type == "numeric" and (halves := parse_upper_limits(texts, declared_separator or file_separator)):
            parsed |= halves
            self._halved_columns.append(column)
        if spec.type == "numeric" and not unit:
            measurements, unit = parse_measurements(texts, declared_separator or file_separator)
            parsed |= measurements
        if unit:
            self._units[column] = unit
        return parsed

    def _read_verbatim_labels(self, column: int, texts: list[str], codes: Float64Vector) -> list[Cell | None]:
        """The label of each text in a categorical column, where 1.10 and 1.1 are distinct."""
        spec = self.frame.specs[column]
        counts = dict(zip(texts, np.bincount(codes.astype(np.intp)).tolist(), strict=True))
        present_texts, _ = self._split_missing(texts, spec, has_numbers=False)
        labels = self._merge_spellings(column, {text: counts[text] for text in present_texts})
        labels |= {text: int(text) for text in present_texts if re.fullmatch("0|-?[1-9][0-9]{0,14}", text)}
        if spec.type == "binary" and spec.levels and spec.levels[0] == "":
            labels |= dict.fromkeys(ABSENCE_TEXTS.difference(spec.levels), "")
        return list(map(labels.get, texts))

    def _split_missing(self, texts: list[str], spec: ColumnSpec, has_numbers: bool) -> tuple[list[str], list[str]]:
        """Return the texts that are values, and those that are standard markers of a missing value."""
        levels = LevelIndex(spec.levels) if spec.levels else None
        if spec.missing or self.context.usage.missing_values:
            texts = [text for text in texts if not self.is_declared_missing(text, spec)]
        is_sign_column = "+" in texts and not has_numbers and not self.context.options.cover_scale
        missing_texts = [
            text
            for text in texts
            if is_missing(text)
            and not (levels and levels.find_index(text) is not None)
            and not (is_sign_column and text == "-")
        ]
        present_texts = [text for text in texts if text not in missing_texts]
        # Python writes None for a missing value, but among labels such as low and high it is a category.
        if not levels and (none_texts := [text for text in present_texts if text.lower() == "none"]):
            other_texts = [text for text in present_texts if text not in none_texts]
            if find_boolean_labels(other_texts) if other_texts else has_numbers:
                return other_texts, missing_texts + none_texts
        return present_texts, missing_texts

    def _merge_spellings(self, column: int, counts: dict[str, int]) -> dict[str, Cell]:
        """Map texts that differ only in case to the declared spelling, or else to the most frequent one."""
        spec = self.frame.specs.get(column, UNDECLARED)
        levels = {level for level in spec.levels or () if isinstance(level, str)}
        spellings = self.spellings.setdefault(self.frame.names[column], {})
        spellings |= {fold_text(level): level for level in spec.levels or () if isinstance(level, str)}
        if spec.type == "ordinal":
            responses = {normalize_response(level): level for level in levels}
            for text in counts if len(responses) == len(levels) else ():
                spellings.setdefault(fold_text(text), responses.get(normalize_response(text), text))
        labels: dict[str, Cell] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text.isupper(), text.endswith("."), text)):
            labels[text] = text if text in levels else spellings.setdefault(fold_text(text), text)
        merged = [f"{text} = {label}" for text, label in labels.items() if text != label]
        if merged and not levels and not find_boolean_labels(counts):
            self._merged_spellings[column] = merged
        return labels


def get_numeric_mask(grid: Grid) -> BoolVector:
    """Whether each column of `grid` holds numbers rather than label indices."""
    is_numeric = np.ones(grid.values.shape[1], bool)
    is_numeric[list(grid.labels)] = False
    return is_numeric


def mask_missing_codes(grid: Grid, specs: Sequence[ColumnSpec | None], missing_values: Sequence[Cell]) -> None:
    """Set the declared missing-value codes in the numeric columns of `grid` to NaN."""
    if numbers := _list_missing_numbers(UNDECLARED, missing_values):
        is_undeclared = np.array([spec is None for spec in specs], bool)
        grid.values[np.isin(grid.values, numbers) & get_numeric_mask(grid) & is_undeclared] = np.nan
    for index, spec in enumerate(specs):
        if spec is not None and index not in grid.labels and (numbers := _list_missing_numbers(spec, missing_values)):
            grid.values[np.isin(grid.values[:, index], numbers), index] = np.nan


def _list_missing_numbers(spec: ColumnSpec, missing_values: Sequence[Cell]) -> list[float]:
    """The numbers among a column's own codes, and among the `missing_values` that are not its levels."""
    if not (spec.missing or missing_values):
        return []
    keys = set(map(normalize_cell, missing_values)).difference(map(normalize_cell, spec.levels or ()))
    return [key for key in keys.union(map(normalize_cell, spec.missing or ())) if isinstance(key, float)]


def store_labels(grid: Grid, index: int, labels: list[Cell | None], codes: Float64Vector) -> None:
    """Store a column of `codes` into `labels`, merging equal labels. A None label is missing."""
    grid.labels[index], merged_codes = factorize_cells(labels)
    grid.values[:, index] = remap_codes(codes, merged_codes.tolist())


def _is_verbatim(spec: ColumnSpec) -> bool:
    """Whether the declaration needs the cells' exact text, also for numbers and missing-value markers."""
    has_missing_level = any(isinstance(level, str) and is_missing(level) for level in spec.levels or ())
    return spec.type in ("categorical", "multiple_choice") or has_missing_level
