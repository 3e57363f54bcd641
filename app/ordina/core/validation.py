"""Validation of row ids, row lengths and numeric cells, shared by all input types."""

import struct
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import InputError, format_value

_NUMERIC_CELL_TYPES = {int, float, type(None)}


def resolve_row_ids(ids: Sequence[str] | None, row_count: int, field: str) -> Sequence[str]:
    """Return `ids` after checking their count and uniqueness. They default to "1", "2", …."""
    if ids is None:
        return list(map(str, range(1, row_count + 1)))
    if len(ids) != row_count:
        raise InputError(
            f"There are {len(ids):,} ids for {row_count:,} rows. Give one id per row.", field=f"{field}.ids"
        )
    if len(set(ids)) < row_count:
        duplicate_id, occurrence_count = Counter(ids).most_common(1)[0]
        frequency = "twice" if occurrence_count == 2 else f"{occurrence_count:,} times"
        raise InputError(
            f"The id {format_value(duplicate_id)} is used {frequency}. Make ids unique.", field=field, row=duplicate_id
        )
    return ids


def get_row_lengths(rows: Any, ids: Sequence[str], field: str) -> list[int]:
    """Return the length of each row of a 2-D array or a list of lists. Any other row raises `InputError`."""
    if isinstance(rows, np.ndarray):
        return [rows.shape[1]] * len(rows)
    if set(map(type, rows)) - {list}:
        row_id = next(row_id for row_id, cells in zip(ids, rows, strict=True) if type(cells) is not list)
        raise InputError(f"Row {format_value(row_id)} must be a list of cells.", field=field, row=row_id)
    return list(map(len, rows))


def get_column_count(rows: Any, ids: Sequence[str], field: str, expected_count: int | None = None) -> int:
    """Return the common length of `rows`, which must equal `expected_count` (by default, the first row's length)."""
    row_lengths = get_row_lengths(rows, ids, field)
    if not row_lengths:
        raise InputError(f"`{field}` has no rows.", field=field)
    column_count = row_lengths[0] if expected_count is None else expected_count
    if row_lengths.count(column_count) < len(row_lengths):
        row_id, length = next(pair for pair in zip(ids, row_lengths, strict=True) if pair[1] != column_count)
        raise InputError(
            f"Row {format_value(row_id)} has {length:,} cell{'s' * (length != 1)}, not {column_count:,}. "
            "Write null for a missing value.",
            field=field,
            row=row_id,
        )
    return column_count


def convert_to_numbers(cells: Any) -> Float64Vector | None:
    """Convert numbers and nulls to a new array, with NaN for null. Return None if any cell has another type."""
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64)
    return pack_numbers(cells) if set(map(type, cells)) <= _NUMERIC_CELL_TYPES else None


def pack_numbers(cells: Sequence[float | None]) -> Float64Vector:
    """Convert `cells`, whose types the caller has checked, to an array with NaN for None."""
    try:  # `struct` is several times faster than `np.array`, but rejects None.
        return np.frombuffer(bytearray(struct.Struct(f"{len(cells)}d").pack(*cells)))
    except struct.error:
        return np.array(cells, dtype=np.float64)


def parse_number_list(cells: Any, field: str, row_id: str | None = None) -> Float64Vector:
    """Convert finite numbers and nulls to an array. Any other cell raises `InputError` with its 1-based position."""
    numbers = convert_to_numbers(cells)
    if numbers is not None and not np.isinf(numbers).any():
        return numbers
    invalid_flags = (type(cell) not in _NUMERIC_CELL_TYPES for cell in cells) if numbers is None else np.isinf(numbers)
    index = next(index for index, is_invalid in enumerate(invalid_flags) if is_invalid)
    location = f"row {format_value(row_id)}" if row_id else f"`{field}`"
    raise InputError(
        f"Value {index + 1:,} of {location} is {format_value(cells[index])}. It must be a finite number or null.",
        field=field,
        row=row_id,
        column=str(index + 1),
    )


def parse_number_rows(rows: Any, ids: Sequence[str], field: str, column_count: int | None = None) -> Float64Matrix:
    """Convert `rows` to an array of shape (len(rows), column_count), validating each as `parse_number_list` does."""
    numbers = np.empty((len(rows), get_column_count(rows, ids, field, column_count)))
    for index, cells in enumerate(rows):
        numbers[index] = parse_number_list(cells, field, ids[index])
    return numbers
