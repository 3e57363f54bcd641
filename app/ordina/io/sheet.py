"""The rectangle of cells that every file format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import BoolVector, Float64Matrix, Float64Vector, Int64Vector
from ordina.core.runtime.threads import parallel_map
from ordina.core.table.grid import narrow_to_integer
from ordina.io.inference.cell_syntax import NUMBER_LIKE, is_missing, normalize_text, parse_number
from ordina.io.row_chunks import reduce_columns, split_rows
from ordina.io.source_texts import SourceTexts
from ordina.schemas.inputs import ColumnSpec, Rankings

type Indices = slice | Sequence[int] | Int64Vector
type Content = Sheet | NDArray[Any] | Rankings

BLANK, NUMBER, TEXT = range(3)  # The kinds of cell.
_PROBE_ROW_COUNTS = (1, 8, None)
_PLAIN_STATE_FIELDS = ("texts", "row_indices", "column_indices", "decimal_separator", "record_lengths", "is_transposed")


class Vocabulary(dict[str, int]):
    """Maps raw cell text to the index of its normalized form in `texts`, so that each is interpreted once."""

    def __init__(self, texts: Sequence[str] = ("",)) -> None:
        super().__init__(zip(texts, count()))
        self.texts = list(texts)

    def __missing__(self, raw_text: str) -> int:
        text = raw_text if raw_text.isascii() and raw_text.isalnum() else normalize_text(raw_text)
        self[raw_text] = code = self.setdefault(text, len(self.texts))
        if code == len(self.texts):
            self.texts.append(text)
        return code

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.int32]:
        joined = "".join(texts)
        if joined.isascii() and joined.isprintable() and " " not in joined and "=" not in joined:
            # All texts are already normalized, as ids usually are, so each needs only one lookup.
            key_count, set_default = len(self), self.setdefault
            alias_count = key_count - len(self.texts)
            codes = [set_default(text, len(self) - alias_count) for text in texts]
            self.texts += reversed(list(islice(reversed(self), len(self) - key_count)))
            return np.array(codes, np.int32)
        return np.fromiter(map(self.__getitem__, texts), np.int32, len(texts))

    def parse_numbers(self, decimal_separator: str) -> Float64Vector:
        """The number that each of `texts` spells, or NaN."""
        # Truncation to one character gives each text's initial, and a text that starts with a letter is no number.
        indices = np.flatnonzero(~np.strings.isalpha(np.array(self.texts, "U1"))).tolist()
        numbers = np.full(len(self.texts), np.nan)
        numbers[indices] = [parse_number(self.texts[index], decimal_separator) for index in indices]
        return numbers


@dataclass
class Schema:
    """What a file's format declares about its table. A sheet with a schema holds only the data rows."""

    names: list[str]
    id_column: int | None = None  # Inferred if None.
    specs: dict[int, ColumnSpec] = field(default_factory=dict)  # By column index. A request's `columns` override them.
    labels: dict[int, str] = field(default_factory=dict)  # By column index: the question text or variable label.
    has_stored_types: bool = False  # Cells are values, as in a JSON body: text is never parsed or checked.

    def export_state(self) -> dict[str, Any]:
        specs = [[column, spec.model_dump(exclude_none=True)] for column, spec in self.specs.items()]
        return vars(self) | {"specs": specs, "labels": list(map(list, self.labels.items()))}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Schema:
        specs = {column: ColumnSpec.model_construct(**fields) for column, fields in state["specs"]}
        return cls(state["names"], state["id_column"], specs, dict(state["labels"]), state["has_stored_types"])

    def merge_spec(self, column: int, spec: ColumnSpec) -> ColumnSpec:
        """Add the format's declaration of `column` to a request's `spec`, as far as the two are compatible."""
        stored = self.specs.get(column)
        if stored is None or stored.type == "ignore":
            return spec
        inherited = {"missing"} if spec.type not in ("id", "ignore") else set()
        if spec.type is None and spec.levels is None:
            inherited |= {"type", "levels", "separator"}
        elif spec.type in (None, "ordinal", "categorical", "binary"):
            inherited.add("levels" if spec.type else "type")
        fields = stored.model_dump(include=inherited, exclude_none=True) | spec.model_dump(exclude_none=True)
        return ColumnSpec.model_construct(**fields)


@dataclass
class Sheet:
    """Cells as two arrays of shape (row_count, column_count). A cell has a number, a text, both or neither.

    A sheet is never modified after it is read, because it may be interpreted several times.
    """

    numbers: Float64Matrix  # NaN where a cell is not a plain number.
    codes: NDArray[np.int32]  # Indices into `texts`; 0 for a blank, and for most numbers.
    texts: list[str]
    row_indices: Int64Vector  # Each row's 0-based index in the file.
    column_indices: Int64Vector
    decimal_separator: str = "."  # Empty if no cell determines it.
    source_texts: SourceTexts | None = None  # Text files: the spelling of the numbers.
    record_lengths: Int64Vector | None = None  # Text files: the cell count of the file's row at each index.
    is_transposed: bool = False
    schema: Schema | None = None  # Describes the whole sheet, so `take` drops it.
    # Pivoted tables: maps an entry of `row_indices` and one of `column_indices` to the cell's address in the file.
    format_source_address: Callable[[int, int], str] | None = None

    @property
    def row_count(self) -> int:
        return len(self.row_indices)

    @property
    def column_count(self) -> int:
        return len(self.column_indices)

    def export_state(self) -> dict[str, Any]:
        """The sheet as JSON values and arrays. The keys are stored with data sets, so they must not change."""
        text_columns, schema = self.find_text_columns(), self.schema
        return {
            "numbers": np.ascontiguousarray(self.numbers),
            "text_columns": text_columns,
            "text_codes": np.ascontiguousarray(self.codes[:, text_columns]),
            "source_texts": self.source_texts and vars(self.source_texts),
            "schema": schema and schema.export_state(),
        } | {name: getattr(self, name) for name in _PLAIN_STATE_FIELDS}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Sheet:
        codes = np.zeros(state["numbers"].shape, np.int32)
        codes[:, state["text_columns"]] = state["text_codes"]
        return cls(
            numbers=state["numbers"],
            codes=codes,
            source_texts=state["source_texts"] and SourceTexts(**state["source_texts"]),
            schema=state["schema"] and Schema.from_state(state["schema"]),
            **{name: state[name] for name in _PLAIN_STATE_FIELDS},
        )

    def take(self, rows: Indices = slice(None), columns: Indices = slice(None)) -> Sheet:
        """Select rows and columns. Consecutive indices give a view."""
        row_key, column_key = _convert_to_slice(rows), _convert_to_slice(columns)
        sheet = Sheet(**vars(self))  # `replace` would take longer than the selection does in a small table.
        sheet.numbers, sheet.codes = self.numbers[row_key][:, column_key], self.codes[row_key][:, column_key]
        sheet.row_indices, sheet.column_indices = self.row_indices[row_key], self.column_indices[column_key]
        sheet.schema = None
        return sheet

    def transpose(self) -> Sheet:
        return replace(
            self,
            numbers=self.numbers.T,
            codes=self.codes.T,
            row_indices=self.column_indices,
            column_indices=self.row_indices,
            is_transposed=not self.is_transposed,
            schema=None,
        )

    def shift_first_row(self) -> Sheet:
        """Move the first row of a text file one cell to the right. Its last cell must be blank."""
        assert self.source_texts is not None
        numbers, codes = self.copy_numbers(), self.codes.copy()
        numbers[0], codes[0] = np.roll(numbers[0], 1), np.roll(codes[0], 1)
        source_texts = self.source_texts.shift_row(int(self.row_indices[0]))
        return replace(self, numbers=numbers, codes=codes, source_texts=source_texts)

    def copy_numbers(self) -> Float64Matrix:
        """A C-contiguous copy of `numbers`. Page faults dominate a large copy, so all threads take part."""
        numbers = np.empty(self.numbers.shape)
        parallel_map(lambda rows: np.copyto(numbers[rows], self.numbers[rows]), split_rows(numbers.shape))
        return numbers

    def get_filled_mask(self) -> BoolVector:
        return ~np.isnan(self.numbers) | (self.codes > 0)

    def drop_empty_rows(self) -> Sheet:
        return self.transpose().drop_empty_columns().transpose()

    def drop_empty_columns(self) -> Sheet:
        # The first rows decide most columns, so only the others are scanned in full.
        is_empty, columns = np.ones(self.column_count, bool), np.arange(self.column_count)
        for row_count in _PROBE_ROW_COUNTS:
            is_empty[columns] = ~self.take(slice(row_count), columns).get_filled_mask().any(axis=0)
            if not len(columns := np.flatnonzero(is_empty)):
                return self.take()
        return self.take(columns=np.flatnonzero(~is_empty))

    def find_text_columns(self) -> Int64Vector:
        """The indices of the columns in which any cell has a text."""
        return np.flatnonzero(reduce_columns(lambda codes: codes.max(axis=0, initial=0), self.codes, np.maximum))

    def get_row_extents(self) -> Int64Vector:
        """For each row, the number of cells up to and including its last filled one."""
        extents = np.full(self.row_count, self.column_count)
        short_rows = np.flatnonzero(~self.take(columns=slice(-1, None)).get_filled_mask())
        extents[short_rows] -= self.take(short_rows).get_filled_mask()[:, ::-1].argmax(axis=1)
        return extents

    def classify_cells(self) -> NDArray[np.int8]:
        """BLANK, NUMBER or TEXT for each cell. This is slow per distinct text, so call it on a few rows."""
        is_text = np.isnan(self.numbers)
        kinds: NDArray[np.int8] = (~is_text).view(np.int8)
        is_text &= self.codes > 0
        codes, inverse = np.unique(self.codes[is_text], return_inverse=True)
        text_kinds = [
            BLANK if is_missing(text) else TEXT if text[0].isalpha() or not NUMBER_LIKE.fullmatch(text) else NUMBER
            for text in map(self.texts.__getitem__, codes.tolist())
        ]
        kinds[is_text] = np.array(text_kinds, np.int8)[inverse]
        return kinds

    def get_cell_texts(self) -> list[list[str]]:
        """Every cell as it is written in the file, as one list per column."""
        texts, row_count = self._get_flat_texts(), self.row_count
        return [texts[column * row_count : (column + 1) * row_count] for column in range(self.column_count)]

    def _get_flat_texts(self) -> list[str]:
        """The text of every cell, in column-major order."""
        codes, numbers = self.codes.T.ravel(), self.numbers.T.ravel()
        texts = list(map(self.texts.__getitem__, codes.tolist()))
        indices = np.flatnonzero((codes == 0) & ~np.isnan(numbers))
        if self.source_texts is None:
            numerals = [str(narrow_to_integer(number)) for number in numbers[indices].tolist()]
        elif len(indices):
            rows, columns = self.row_indices[indices % self.row_count], self.column_indices[indices // self.row_count]
            numerals = self.source_texts.get_texts(*((columns, rows) if self.is_transposed else (rows, columns)))
        else:
            numerals = []
        for index, numeral in zip(indices.tolist(), numerals, strict=True):
            texts[index] = numeral
        return texts

    def get_row_texts(self, row: int) -> list[str]:
        return self.take([row])._get_flat_texts()

    def get_column_texts(self, column: int) -> list[str]:
        return self.take(columns=[column])._get_flat_texts()

    def get_text(self, row: int, column: int) -> str:
        if code := int(self.codes[row, column]):
            return self.texts[code]
        return self.take([row], [column])._get_flat_texts()[0]

    def format_address(self, row: int, column: int) -> str:
        """The cell's position in the file in A1 notation."""
        file_row, file_column = int(self.row_indices[row]), int(self.column_indices[column])
        if self.format_source_address:
            return self.format_source_address(file_row, file_column)
        return format_address(file_column, file_row) if self.is_transposed else format_address(file_row, file_column)


def format_address(row: int, column: int) -> str:
    """A1 notation for 0-based indices: (6, 1) is B7."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _convert_to_slice(indices: Indices) -> Any:
    """Convert consecutive indices to a slice, which NumPy indexes without a copy."""
    if isinstance(indices, slice):
        return indices
    if len(indices) == 1:
        return slice(indices[0], indices[0] + 1)
    indices = np.asarray(indices, np.int64)
    is_consecutive = len(indices) and (indices[1:] - indices[:-1] == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_consecutive else indices
