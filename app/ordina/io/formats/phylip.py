"""PHYLIP distance matrices: the row count, then each row's name and distances. A row may continue on further lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.errors import format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.context import ParseContext
from ordina.io.formats.delimited import convert_to_utf8
from ordina.io.formats.stored_table import create_numeric_sheet
from ordina.io.inference.cell_syntax import is_missing
from ordina.io.sheet import Sheet
from ordina.schemas.limits import Limits

SNIFF_BYTES = 2**20
STRICT_NAME_WIDTH = 10
_ROW_COUNT = re.compile(rb"\s*([2-9]|[1-9][0-9]{1,6})[ \t]*[\r\n]")


class _RowError(Exception):
    """The arguments are the line number, the row's name and the number of distances that it should have."""


def is_phylip(data: bytes) -> bool:
    """The first line is the row count, and the first two rows fit it."""
    if not _ROW_COUNT.match(data[:100]):
        return False
    lines = data[:SNIFF_BYTES].decode("latin-1").replace("\r", "\n").split("\n")
    for has_strict_names in (False, True):
        with suppress(_RowError):
            return len(list(islice(_iterate_rows(lines, has_strict_names), 2))) == 2
    return False


def estimate_memory(data: bytes, limits: Limits) -> int:
    return 10 * len(data)


def read_phylip(data: bytes, context: ParseContext) -> Sheet:
    """The matrix is square, or a lower triangle with or without its diagonal."""
    context.implied_input = "dissimilarities"
    lines = convert_to_utf8(data, context).decode().split("\n")
    row_count = int(data[:100].split()[0])
    context.validate_size(row_count, row_count)
    errors = []
    for has_strict_names in (False, True):
        try:
            rows = list(_iterate_rows(lines, has_strict_names))
            break
        except _RowError as error:
            errors.append(error.args)
    else:
        line_number, name, expected_count = max(errors)
        detail = f"The row {format_value(name)} on line {line_number:,} must have {expected_count:,} finite distances."
        raise context.create_error(detail, line_number)
    if len(rows) != row_count:
        raise context.create_error(f"The first line states {row_count:,} rows, but the file has {len(rows):,}.")
    matrix = np.full((row_count, row_count), np.nan)
    for index, (_, distances) in enumerate(rows):
        matrix[index, : len(distances)] = distances
    names = [name for name, _ in rows]
    return create_numeric_sheet(matrix, names, names)


def _iterate_rows(lines: list[str], has_strict_names: bool) -> Iterator[tuple[str, Float64Vector]]:
    """Yield each row's name and distances. A strict name fills 10 characters; another ends at a tab or a space."""
    numbered_lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    row_count, first_length = int(next(numbered_lines)[1]), 0
    for index, (line_number, line) in enumerate(numbered_lines):
        get_progress_monitor().raise_if_cancelled()
        if has_strict_names:
            name, rest = line[:STRICT_NAME_WIDTH], line[STRICT_NAME_WIDTH:]
        else:
            name, rest, *_ = [*line.lstrip().split("\t" if "\t" in line else None, 1), ""]
        tokens = rest.split()
        first_length = first_length if index else len(tokens)
        expected_count = row_count if first_length > 1 else min(index + first_length, row_count)
        while 0 < len(tokens) < expected_count and (continuation := next(numbered_lines, None)):
            tokens += continuation[1].split()
        distances = _parse_distances(tokens)
        if distances is None or len(distances) != expected_count:
            raise _RowError(line_number, name.strip(), expected_count)
        yield name.strip(), distances


def _parse_distances(tokens: list[str]) -> Float64Vector | None:
    with suppress(ValueError):
        try:
            distances = np.array(tokens, np.float64)
        except ValueError:
            distances = np.array(["nan" if is_missing(token) else token for token in tokens], np.float64)
        return None if np.isinf(distances).any() else distances
    return None
