"""Splitting of delimited text into dictionary-encoded cells.

A CSV library reads typed columns of equal length, but a file may have titles, ragged rows, text among numbers or
100,000 columns. So each block of lines is read as a single column of cells in row-major order, with a marker cell after
each record. Arrow's reader dictionary-encodes that column, and each distinct text is then parsed once.

The standard `csv` module splits small files, for which importing Arrow takes longer than reading, and blocks in which a
quoted cell holds a delimiter, a quote or a line break.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import BoolVector, Float64Vector, Int64Vector
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map
from ordina.io.source_texts import TextBlock

BLOCK_BYTES = 2**20
MIN_ARROW_BYTES = 2**14
MIN_SCREENED_TEXT_COUNT = 2**11
END_MARKER = "\0"  # The text to split must not contain it.

# By decimal separator. Zero-padded numbers such as 007 are excluded, because they may be codes.
_PLAIN_NUMBER = {
    separator: rf"^[-+]?((0|[1-9][0-9]*)({point}[0-9]*)?|{point}[0-9]+)([eE][-+]?[0-9]+)?$"
    for separator, point in ((".", r"\."), (",", ","), ("", r"\x01"))
}


class UnclosedQuoteError(Exception):
    def __init__(self, row_index: int) -> None:
        self.row_index = row_index


class TextDictionary(Protocol):
    """The distinct cell texts of a block, without their quotes and padding."""

    def get_texts(self, indices: NDArray[Any]) -> list[str]: ...

    def find_texts(self, character: str) -> list[str]: ...

    def export_buffers(self) -> tuple[NDArray[np.uint8], NDArray[Any]]:
        """The concatenated texts in UTF-8, and the offset of each text and of the end."""

    def parse_numbers(self, decimal_separator: str) -> Float64Vector:
        """The value of each text that is a plain number, and NaN for the others."""


class CellBlock:
    """Consecutive records. `indices` maps each cell, and the marker after each record, to `dictionary`."""

    def __init__(self, indices: NDArray[np.int32], dictionary: TextDictionary) -> None:
        self.indices, self.dictionary = indices, dictionary
        marker_indices = np.flatnonzero(indices == indices[-1])
        self.record_lengths: Int64Vector = np.diff(marker_indices, prepend=-1) - 1
        self.record_starts: Int64Vector = marker_indices - self.record_lengths

    def export_texts(self) -> TextBlock:
        text_bytes, offsets = self.dictionary.export_buffers()
        return TextBlock(
            row_starts=self.record_starts, indices=self.indices, text_bytes=text_bytes, text_offsets=offsets
        )


class _ListDictionary:
    def __init__(self, texts: list[str]) -> None:
        self.texts = texts

    def get_texts(self, indices: NDArray[Any]) -> list[str]:
        return list(map(self.texts.__getitem__, indices.tolist()))

    def find_texts(self, character: str) -> list[str]:
        return [text for text in self.texts if character in text]

    def export_buffers(self) -> tuple[NDArray[np.uint8], NDArray[Any]]:
        encoded = list(map(str.encode, self.texts))
        return np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)])

    def parse_numbers(self, decimal_separator: str) -> Float64Vector:
        is_plain = re.compile(_PLAIN_NUMBER[decimal_separator]).match
        return np.array([float(text.replace(",", ".")) if is_plain(text) else np.nan for text in self.texts])


class _ArrowDictionary:
    def __init__(self, texts: Any) -> None:
        self.texts = texts

    def get_texts(self, indices: NDArray[Any]) -> list[str]:
        texts: list[str] = self.texts.take(_convert_to_arrow(indices)).to_pylist()
        return texts

    def find_texts(self, character: str) -> list[str]:
        import pyarrow.compute as pc

        if ord(character) not in self.export_buffers()[0]:
            return []
        texts: list[str] = self.texts.filter(pc.match_substring(self.texts, character)).to_pylist()
        return texts

    def export_buffers(self) -> tuple[NDArray[np.uint8], NDArray[Any]]:
        _, offsets, text_bytes = self.texts.buffers()
        return np.frombuffer(text_bytes, np.uint8), np.frombuffer(offsets, np.int32, len(self.texts) + 1)

    def parse_numbers(self, decimal_separator: str) -> Float64Vector:
        import pyarrow as pa

        if decimal_separator != "." or len(self.texts) < MIN_SCREENED_TEXT_COUNT:
            return _parse_plain_numbers(self.texts, decimal_separator)
        # Matching the pattern takes longer than parsing, so it is applied only to the texts that screening leaves.
        is_numeral = self._screen_numerals()
        numbers = np.empty(len(self.texts))
        try:
            numbers[is_numeral] = np.from_dlpack(self.texts.filter(_convert_mask(is_numeral)).cast("float64"))
        except pa.ArrowInvalid:  # Such as a date.
            is_numeral[:] = False
        numbers[~is_numeral] = _parse_plain_numbers(self.texts.filter(_convert_mask(~is_numeral)), decimal_separator)
        return numbers

    def _screen_numerals(self) -> BoolVector:
        """Whether each text starts with 1 to 9 or "0.", after any minus sign, and ends with a digit.

        If Arrow can cast such a text to a number, it is a plain number.
        """
        text_bytes, offsets = self.export_buffers()
        get_bytes = partial(text_bytes.take, mode="clip")
        starts = offsets[:-1] + (get_bytes(offsets[:-1]) == ord("-"))
        first, second, last = get_bytes(starts), get_bytes(starts + 1), get_bytes(offsets[1:] - 1)
        is_unpadded = ((first >= ord("1")) & (first <= ord("9"))) | ((first == ord("0")) & (second == ord(".")))
        return np.asarray(is_unpadded & (last >= ord("0")) & (last <= ord("9")) & (starts < offsets[1:]))


def _parse_plain_numbers(texts: Any, decimal_separator: str) -> Float64Vector:
    """The value of each of the Arrow strings `texts` that matches `_PLAIN_NUMBER`, and NaN for the others."""
    import pyarrow.compute as pc

    is_plain = pc.match_substring_regex(texts, _PLAIN_NUMBER[decimal_separator])
    numerals = texts.filter(is_plain)
    if decimal_separator == ",":
        numerals = pc.replace_substring(numerals, ",", ".")
    numbers = np.full(len(texts), np.nan)
    numbers[np.from_dlpack(is_plain.cast("uint8")).view(bool)] = np.from_dlpack(numerals.cast("float64"))
    return numbers


def _convert_mask(mask: BoolVector) -> Any:
    import pyarrow as pa

    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, pa.py_buffer(np.packbits(mask, bitorder="little"))])


def _convert_to_arrow(indices: NDArray[Any]) -> Any:
    """Convert to an Arrow array. `pyarrow.array` and `to_numpy` would import pandas, which takes 0.3 s."""
    import pyarrow as pa

    return pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices.astype(np.int64))])


def split_cells(data: bytes, delimiter: str) -> list[CellBlock]:
    """Split UTF-8 text with "\\n" line ends. A blank line is a record of one empty cell."""
    spans, start = [], 0
    while start < len(data):
        stop = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
        spans.append(slice(start, stop))
        start = stop
    attempts: Sequence[CellBlock | None] = [None] * len(spans)
    if len(data) >= MIN_ARROW_BYTES:
        attempts = parallel_map(partial(_split_with_arrow, data, delimiter), spans)
    blocks: list[CellBlock] = []
    pending = deque(zip(spans, attempts, strict=True))
    while pending:
        span, block = pending.popleft()
        if block is None:
            following_texts = (data[pending.popleft()[0]].decode() for _ in range(len(pending)))
            first_row = sum(len(block.record_lengths) for block in blocks)
            block = _split_with_csv(data[span].decode(), following_texts, delimiter, first_row)
        blocks.append(block)
    return blocks


def _split_with_arrow(data: bytes, delimiter: str, span: slice) -> CellBlock | None:
    """Return None if the block has a quoted cell that splitting at every delimiter and line break would cut."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    lines = data[span] if data[span.stop - 1] == ord("\n") else data[span] + b"\n"
    characters = np.frombuffer(lines.replace(b"\n", f"\n{END_MARKER}\n".encode()), np.uint8)
    # Replace each delimiter with a line break. Unlike `bytes.replace`, this releases the GIL.
    cells = (characters == ord(delimiter)).view(np.uint8)
    cells *= ord(delimiter) ^ ord("\n")
    cells ^= characters
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(cells)),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(cells) + 1, column_names=["cell"]),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types={"cell": pa.dictionary(pa.int32(), pa.string())}),
    )
    column = table.column(0).chunk(0)
    texts = pc.ascii_trim_whitespace(column.dictionary) if b" " in lines else column.dictionary
    if b'"' in lines:
        if pc.any(pc.match_substring_regex(texts, '^"([^"]*|[^"]*".+)$')).as_py():
            return None
        texts = pc.replace_substring_regex(texts, '^" *(.*?) *"$', r"\1")
    return CellBlock(np.from_dlpack(column.indices).view(np.int32), _ArrowDictionary(texts))


def _split_with_csv(text: str, following_texts: Iterator[str], delimiter: str, first_row: int) -> CellBlock:
    """Split `text`, and the next of `following_texts` too if a quoted cell continues into it."""
    lines = deque(text.removesuffix("\n").split("\n"))
    record_lines: list[str] = []

    def iterate_lines() -> Iterator[str]:
        while lines or (next_text := next(following_texts, None)) is not None:
            if not lines:
                get_progress_monitor().raise_if_cancelled()
                lines.extend((next_text or "").removesuffix("\n").split("\n"))
            record_lines.append(f"{lines.popleft()}\n")
            yield record_lines[-1]
        raise csv.Error  # The file ends within a quoted cell.

    get_progress_monitor().raise_if_cancelled()
    reader = csv.reader(iterate_lines(), delimiter=delimiter, skipinitialspace=True)
    cells: list[str] = []
    try:
        while lines:
            record_lines.clear()
            cells += next(reader) or [""]
            if len(record_lines) > 1:  # Two stray quotes would otherwise merge the lines between them.
                next(csv.reader(record_lines, delimiter=delimiter, skipinitialspace=True, strict=True))
            cells.append(END_MARKER)
    except csv.Error:
        raise UnclosedQuoteError(first_row + cells.count(END_MARKER)) from None
    indices_by_text = dict(zip(dict.fromkeys(cells), count()))
    indices = np.fromiter(map(indices_by_text.__getitem__, cells), np.int32, len(cells))
    return CellBlock(indices, _ListDictionary([text.strip() for text in indices_by_text]))
