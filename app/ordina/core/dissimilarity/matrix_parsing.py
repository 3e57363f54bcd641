"""Parsing and validation of a submitted dissimilarity or similarity matrix."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.condensed import count_pairs, get_pair_index, infer_row_count
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.core.validation import get_row_lengths, parse_number_list, resolve_row_ids

_FIELD = "dissimilarities"
_ROWS_PER_BLOCK = 64
# Entries count as equal within these tolerances. The first is relative to the entry, and covers single-precision
# rounding. The second is relative to the largest entry of the row, and covers cancellation in 1 − r near 0.
_ENTRY_TOLERANCE = 1e-6
_ROW_TOLERANCE = 1e-12


def read_matrix(matrix: Any, condensed: Any, ids: Sequence[str] | None, is_similarity: bool) -> PrecomputedSource:
    """Validate a square or lower-triangular `matrix`, or a `condensed` vector. Exactly one of them must be None."""
    if (matrix is None) == (condensed is None):
        raise InputError("Give exactly one of `matrix` and `condensed`.", field=_FIELD)
    if matrix is None:
        row_count = infer_row_count(len(condensed))
        if count_pairs(row_count) != len(condensed):
            raise InputError(
                f"`condensed` has {len(condensed):,} values, but {row_count:,} rows have {count_pairs(row_count):,} "
                f"pairs and {row_count + 1:,} have {count_pairs(row_count + 1):,}.",
                field=f"{_FIELD}.condensed",
            )
        values = parse_number_list(condensed, f"{_FIELD}.condensed")
        values = values if is_similarity else _clip_rounding_errors(values)
        return PrecomputedSource(values, resolve_row_ids(ids, row_count, _FIELD), is_similarity)
    ids = resolve_row_ids(ids, len(matrix), _FIELD)
    values, diagonal = _condense_matrix(matrix, ids)
    source = PrecomputedSource(values if is_similarity else _clip_rounding_errors(values), ids, is_similarity)
    _validate_diagonal(diagonal, source)
    return source


def _clip_rounding_errors(values: Float64Vector) -> Float64Vector:
    """Replace negative dissimilarities with 0 if all are rounding errors, such as the −2.2e-16 that 1 − r can give."""
    minimum = np.fmin.reduce(values, initial=0)
    if minimum < 0 and -minimum <= _ROW_TOLERANCE * np.fmax.reduce(values, initial=0):
        return np.maximum(values, 0)
    return values


def _condense_matrix(matrix: Any, ids: Sequence[str]) -> tuple[Float64Vector, Float64Vector]:
    """Return the condensed form and the diagonal of `matrix`. A pair may be missing on one side of the diagonal."""
    row_count, field = len(ids), f"{_FIELD}.matrix"
    row_lengths = get_row_lengths(matrix, ids, field)
    for index, row_length in enumerate(row_lengths):
        expected_length = row_count if row_lengths[0] > 1 else index + 1
        if row_length != expected_length:
            raise InputError(
                f"Row {format_value(ids[index])} has {row_length:,} values, not {expected_length:,}. "
                "Send a square matrix, or a lower triangle with its diagonal.",
                field=field,
                row=ids[index],
            )
    values, diagonal = np.empty(count_pairs(row_count)), np.empty(row_count)
    for rows in split_range(row_count, _ROWS_PER_BLOCK):
        get_progress_monitor().raise_if_cancelled()
        row_block = np.full((rows.stop - rows.start, row_count), np.nan)
        for index, cells in enumerate(matrix[rows]):
            row_block[index, : len(cells)] = parse_number_list(cells, field, ids[rows.start + index])
        diagonal[rows] = row_block.diagonal(rows.start)
        row_magnitudes = np.fmax.reduce(np.abs(row_block), axis=1, initial=0)
        mismatch_index = _merge_row_block(row_block, rows.start, row_magnitudes, values)
        if mismatch_index >= 0:
            row, column = rows.start + mismatch_index // row_count, mismatch_index % row_count
            raise InputError(
                f"The matrix is not symmetric: row {format_value(ids[row])} gives "
                f"{row_block.flat[mismatch_index]:.10g} for {format_value(ids[column])}, but the transposed entry is "
                f"{matrix[column][row]:.10g}. Make them equal, for example by averaging.",
                field=field,
                row=ids[row],
                column=ids[column],
            )
    return values, diagonal


@kernel()
def _merge_row_block(
    row_block: Float64Matrix, first_row: int, row_magnitudes: Float64Vector, values: Float64Vector
) -> int:
    """Write `row_block`, of shape (block_height, row_count), to the condensed `values`. Earlier rows are written.

    Entries below the diagonal fill in missing ones above it. Returns the flat index of the first entry that differs
    from its transpose, or −1.
    """
    block_height, row_count = len(row_block), len(row_block[0])
    for block_row in range(block_height):
        start = get_pair_index(first_row + block_row, 0, row_count)
        for j in range(first_row + block_row + 1, row_count):
            values[start + j] = row_block[block_row, j]
    for j in range(first_row + block_height):  # Column-major order is sequential in `values`.
        start = get_pair_index(j, first_row, row_count)
        for block_row in range(max(j + 1 - first_row, 0), block_height):
            upper, lower = values[start + block_row], row_block[block_row, j]
            if np.isnan(upper):
                values[start + block_row] = lower
            elif abs(upper - lower) > _ENTRY_TOLERANCE * abs(upper) + _ROW_TOLERANCE * row_magnitudes[block_row]:
                return block_row * row_count + j
    return -1


def _reject_negative_pair(source: PrecomputedSource) -> NoReturn:
    """Raise an error that names the pair with the lowest value."""
    index, rows = int(np.nanargmin(source.values)), np.arange(source.row_count - 1)
    row_starts = get_pair_index(rows, rows + 1, source.row_count)
    row = int(np.searchsorted(row_starts, index, side="right")) - 1
    first_id, second_id = source.ids[row], source.ids[row + 1 + index - row_starts[row]]
    raise InputError(
        f"The dissimilarity of {format_value(first_id)} and {format_value(second_id)} is {source.values[index]:.10g}, "
        "which is less than the diagonal of 0. Correct it, or leave it blank if it is unknown.",
        field=f"{_FIELD}.matrix",
        row=first_id,
        column=second_id,
    )


def _validate_diagonal(diagonal: Float64Vector, source: PrecomputedSource) -> None:
    """Require a blank or constant diagonal, at least as close as any pair.

    A triangle that lacks its diagonal has the same shape as one that includes it, so only this check detects it.
    """
    present_indices = np.flatnonzero(~np.isnan(diagonal))
    if not len(present_indices):
        return
    sign = -1 if source.is_similarity else 1
    signed_diagonal = sign * diagonal[present_indices]
    expected_value = np.fmin(signed_diagonal.min(), sign * source.find_closest_pair_value())
    magnitude = np.fmax.reduce(np.abs(source.values[: source.row_count]), initial=0)
    if signed_diagonal.max() > expected_value + _ENTRY_TOLERANCE * magnitude:
        if (
            source.find_closest_pair_value() < 0 < sign
            and np.abs(signed_diagonal).max() <= _ENTRY_TOLERANCE * magnitude
        ):
            _reject_negative_pair(source)
        row = present_indices[signed_diagonal.argmax()]
        extreme, other_kind = ("largest", "dissimilarities") if source.is_similarity else ("smallest", "similarities")
        raise InputError(
            f"The diagonal of row {format_value(source.ids[row])} is {diagonal[row]:.10g}, but the diagonal must be "
            f"blank, or constant at the {extreme} value. Add the diagonal if this triangle lacks it; "
            f"if the values are {other_kind}, set `kind` (`input` for a file).",
            field=f"{_FIELD}.matrix",
            row=source.ids[row],
            column=source.ids[row],
        )
