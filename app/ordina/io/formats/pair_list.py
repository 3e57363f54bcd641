"""Dissimilarities as a list of pairs: each row has two ids and their value."""

import re

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.dissimilarity.condensed import count_pairs, get_pair_index
from ordina.core.errors import format_value
from ordina.core.table.grid import factorize_cells
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_missing
from ordina.io.sheet import NUMBER, TEXT, Sheet

OUTPUT_HEADER = ["first", "second", "distance"]
VALUE_NAME = re.compile(r"dist(ance)?|(dis)?similarity|value", re.IGNORECASE)


def is_pair_list(sheet: Sheet) -> bool:
    """Whether the sheet has the header that our own CSV output has."""
    return sheet.column_count == 3 and list(map(str.lower, sheet.get_row_texts(0))) == OUTPUT_HEADER


def mark_pair_list(sheet: Sheet, context: ParseContext) -> Sheet:
    """The cells are read later, by `read_pair_list`, as are those of a list with any other header."""
    context.implied_input = "dissimilarities"
    return sheet


def holds_pairs(body: Sheet, header: list[str]) -> bool:
    """Whether rows that were sent as dissimilarities list pairs. A matrix of three columns has at most three rows."""
    if body.column_count != 3 or not body.row_count:
        return False
    if (header and VALUE_NAME.fullmatch(header[2])) or _ends_with_pair(body):
        return True
    return body.row_count > 4 and not set(body.get_column_texts(0)).isdisjoint(body.get_column_texts(1))


def _ends_with_pair(body: Sheet) -> bool:
    return bool(body.take([body.row_count - 1]).classify_cells()[0].tolist() == [TEXT, TEXT, NUMBER])


def read_pair_list(body: Sheet, is_similarity: bool, context: ParseContext) -> tuple[Float64Vector, list[str]]:
    """Return the condensed matrix, with NaN for a pair that is not listed, and the ids in order of appearance.

    A pair may be listed in both orders with the same value. The pair of an id with itself is the diagonal.
    """
    values = body.numbers[:, 2]
    is_text = np.array([not is_missing(text) for text in body.texts])[body.codes[:, 2]] & np.isnan(values)
    is_invalid = np.column_stack([~body.take(columns=slice(2)).get_filled_mask(), is_text])
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0].tolist()
        detail = f"Cell {body.format_address(row, column)} is {format_value(body.get_text(row, column))}"
        raise context.create_error(f"{detail}. Each row must have two ids and a number.", body.row_indices[row] + 1)
    first_ids, second_ids = body.take(columns=slice(2)).get_cell_texts()
    ids, codes = factorize_cells([text for pair in zip(first_ids, second_ids, strict=True) for text in pair])
    context.limits.validate_limit("pairs", count_pairs(len(ids)), context.field_name)
    context.limits.validate_limit("memory_bytes", 8 * count_pairs(len(ids)), context.field_name)
    first, second = np.sort(codes.astype(np.int64).reshape(-1, 2), axis=1).T
    rows = np.flatnonzero((first != second) & ~np.isnan(values))
    indices = get_pair_index(first[rows], second[rows], len(ids))
    condensed = np.full(count_pairs(len(ids)), np.nan)
    condensed[indices] = values[rows]
    is_conflicting = np.zeros(len(values), bool)
    is_conflicting[rows] = ~np.isclose(condensed[indices], values[rows], rtol=1e-6, atol=0)
    if is_conflicting.any():
        row = int(is_conflicting.argmax())
        raise context.create_error(
            f"The pair {format_value(first_ids[row])}, {format_value(second_ids[row])} has several values. "
            "List it once, for example with their mean.",
            first_ids[row],
            second_ids[row],
        )
    sign = -1 if is_similarity else 1
    closest_value = np.fmin.reduce(sign * values[rows], initial=np.inf)
    if (
        is_distant := (first == second)
        & (sign * values > (closest_value if is_similarity else max(closest_value, 0)) + 1e-6)
    ).any():
        row = int(is_distant.argmax())
        raise context.create_error(
            f"{format_value(first_ids[row])} has the value {values[row]:.10g} with itself, so it is closer to another "
            "id than to itself. Check whether `input` is dissimilarities or similarities.",
            first_ids[row],
            first_ids[row],
        )
    return condensed, ids
