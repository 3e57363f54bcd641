"""Chunked JSON, CSV and `.npy` writers, which never hold a large matrix as text."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import batched, islice, pairwise
from operator import length_hint
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ordina.core.decimal_text import format_rows
from ordina.core.dissimilarity.condensed import SquareView
from ordina.core.runtime.threads import parallel_map, split_range

type ArrayLike = NDArray[Any] | SquareView

VALUES_PER_CHUNK = 25_000
MAX_PARALLEL_CHUNKS = 8
# A small result does not load the formatting kernel.
MIN_KERNEL_VALUES = 10_000
# Strings can be shared, so a list of ids may take far more space as text than in memory. An id has at most 1,000
# characters, which bounds a chunk to a few megabytes.
MAX_STRINGS_PER_CHUNK = 2_000
_VALUES_PER_STRING = VALUES_PER_CHUNK // MAX_STRINGS_PER_CHUNK
# A larger dictionary maps column names to values, so its text is no larger than its memory. It is written whole.
_MAX_RECORD_KEYS = 64
_SCALAR_TYPES = {str, float, int, bool, type(None)}
_ARRAY_TYPES = (np.ndarray, SquareView)
# Text that a spreadsheet would evaluate as a formula. A signed number is not one.
_FORMULA = re.compile(r"[\t\r\n]|\s*(?![-+]?\d+(\.\d+)?\Z)[-+=@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def _split_rows(array: ArrayLike, min_row_size: int = 1) -> list[slice]:
    return split_range(len(array), max(VALUES_PER_CHUNK // max(math.prod(array.shape[1:]), min_row_size), 1))


def _map_chunks[Chunk](encode: Callable[[Chunk], bytes], chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """Apply `encode` to a few chunks at a time in parallel. It returns finished bytes, so that no copy is serial."""
    for batch in batched(chunks, MAX_PARALLEL_CHUNKS, strict=False):
        yield from parallel_map(encode, batch)


def _format_with_kernel(chunk: NDArray[Any], *, writes_null: bool) -> tuple[memoryview, list[int]] | None:
    """Return `format_rows` of a large float matrix. It gives the same text as orjson, which formats the rest."""
    if chunk.dtype == np.float64 and chunk.ndim == 2 and chunk.size >= MIN_KERNEL_VALUES and chunk.flags.writeable:
        return format_rows(chunk, writes_null=writes_null)
    return None


def _encode_json_elements(values: ArrayLike | list[Any], rows: slice) -> bytes:
    """Return the JSON text of `values[rows]`, preceded by the list's opening bracket or by a comma."""
    prefix, chunk = b"," if rows.start else b"[", values[rows]
    if isinstance(chunk, np.ndarray):
        chunk = np.ascontiguousarray(chunk)
        if formatted := _format_with_kernel(chunk[None] if chunk.ndim == 1 else chunk, writes_null=True):
            return b"".join([prefix, formatted[0]] if chunk.ndim == 1 else [prefix, b"[", formatted[0], b"]"])
    return prefix + memoryview(encode_json(chunk))[1:-1]


def _encode_csv_rows(chunk: NDArray[Any]) -> Sequence[bytes | memoryview]:
    matrix = np.ascontiguousarray(chunk).reshape(len(chunk), -1)
    if formatted := _format_with_kernel(matrix, writes_null=False):
        text, row_ends = formatted
        return [text[previous_end + 3 : end] for previous_end, end in pairwise([-3, *row_ends])]
    return encode_json(matrix)[2:-2].replace(b"null", b"").split(b"],[")


def _convert_array(value: Any) -> Any:
    """Convert an array that orjson cannot serialize, which is any but a contiguous numeric one."""
    return value[:] if isinstance(value, SquareView) else value.tolist()


def encode_json(value: Any) -> bytes:
    """NaN is written as null."""
    return orjson.dumps(value, default=_convert_array, option=orjson.OPT_SERIALIZE_NUMPY)


def _count_values(value: Any) -> int:
    """Estimate the size of a value's JSON text, in numbers. Every list element counts as a long string."""
    if isinstance(value, dict):
        if (count := len(value)) > _MAX_RECORD_KEYS:
            return 1
        for member in value.values():
            if type(member) not in _SCALAR_TYPES:
                count += _count_values(member)
        return count
    if isinstance(value, list):
        if value and isinstance(value[0], dict):
            return len(value) * _count_values(value[0])
        is_nested = value and isinstance(value[0], list)
        return (sum(map(length_hint, value)) if is_nested else len(value)) * _VALUES_PER_STRING
    return math.prod(value.shape) if isinstance(value, _ARRAY_TYPES) else 1


def write_json(value: Any) -> Iterator[bytes]:
    """Write `value` in chunks of about `VALUES_PER_CHUNK` numbers, however its arrays and lists are nested."""
    value_count = _count_values(value)
    if value_count <= VALUES_PER_CHUNK:
        yield encode_json(value)
    elif isinstance(value, dict):
        for index, (key, member) in enumerate(value.items()):
            yield (b"," if index else b"{") + encode_json(key) + b":"
            yield from write_json(member)
        yield b"}"
    else:
        encode = partial(_encode_json_elements, value)
        if isinstance(value, list):
            yield from map(encode, split_range(len(value), max(len(value) * VALUES_PER_CHUNK // value_count, 1)))
        else:
            yield from _map_chunks(encode, _split_rows(value))
        yield b"]"


def encode_csv_cell(text: str) -> bytes:
    """Encode user text as a CSV cell, escaped against formula injection."""
    if _FORMULA.match(text):
        text = f"'{text}"
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


def write_csv(header: Sequence[str], labels: Iterable[str | Sequence[str]], values: ArrayLike) -> Iterator[bytes]:
    """Write one line per row of `values`, preceded by its label or labels. NaN is an empty cell."""
    encode_cell = cache(encode_csv_cell)
    prefixes = (
        encode_cell(label) if isinstance(label, str) else b",".join(map(encode_cell, label)) for label in labels
    )
    header_line = b",".join(map(encode_cell, header)) + b"\n"

    def encode_lines(chunk: tuple[slice, list[bytes]]) -> bytes:
        rows, row_prefixes = chunk
        parts: list[bytes | memoryview] = [] if rows.start else [header_line]
        for row, prefix in zip(_encode_csv_rows(values[rows]), row_prefixes, strict=False):
            parts += prefix, b",", row, b"\n"
        return b"".join(parts)

    blocks = _split_rows(values, _VALUES_PER_STRING)
    yield from _map_chunks(encode_lines, ((rows, list(islice(prefixes, rows.stop - rows.start))) for rows in blocks))
    if not blocks:
        yield header_line


def write_npy(values: ArrayLike) -> Iterator[bytes]:
    header = io.BytesIO()
    layout = {"descr": values[:0].dtype.str, "fortran_order": False, "shape": values.shape}
    np.lib.format.write_array_header_1_0(header, layout)
    yield header.getvalue()
    yield from _map_chunks(lambda rows: values[rows].tobytes(), _split_rows(values))
