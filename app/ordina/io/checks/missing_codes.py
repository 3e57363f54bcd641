"""The check for numbers, such as 99, that stand for a missing value."""

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector
from ordina.core.table.grid import narrow_to_integer
from ordina.core.table.table import Cell
from ordina.io.checks.table import CheckedTable, Problem

MISSING_CODES = (
    *(77, 88, 97, 98, 99, 888, 997, 998, 999, 9998, 9999, 99999, 999999),
    *(-7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999, -99999),
)
_SORTED_CODES = np.sort(np.array(MISSING_CODES, float))
# A code is isolated if it is this many times as large as any other value of its column.
MIN_CODE_RATIO = 7
MAX_SCALE_VALUE = 11
MIN_LEVEL_FRACTION = 0.06  # Of the answers, for the highest point of a scale that has a code.
MIN_SHORT_CODE_ROW_COUNT, MAX_SCALE_COLUMN_COUNT, SAMPLE_ROW_COUNT = 20, 2000, 2000


def check_missing_codes(table: CheckedTable) -> Problem | None:
    """A value such as 99 or -99 is isolated from the other values of its column."""
    is_number_column = table.is_open_number | _find_filters_and_covariates(table)
    has_code = _get_code_mask(table.maxima) | _get_code_mask(table.minima)
    if has_code.any():  # In a long column of counts, the first rows prove that a maximum such as 99 is not isolated.
        sample = table.grid.values[:SAMPLE_ROW_COUNT, has_code]
        extents = sample.max(axis=0, initial=0, where=~np.isnan(sample) & ~_get_code_mask(sample))
        has_code[has_code] = (table.minima[has_code] < 0) | (table.maxima[has_code] >= MIN_CODE_RATIO * extents)
    candidates = np.flatnonzero(has_code & is_number_column & table.is_untyped).tolist()
    codes = {index: found for index in candidates if (found := _find_isolated_codes(table.grid.values[:, index]))}
    # Among counts that have zeros and long tails, some column is bound to have 99 as its only large value.
    has_long_tail = is_number_column & (table.minima == 0) & (table.maxima > 2 * MAX_SCALE_VALUE)
    has_long_tail[list(codes)] = False
    if np.count_nonzero(has_long_tail) >= max(2, len(codes)):
        is_tall = table.row_count >= MIN_SHORT_CODE_ROW_COUNT  # Only then does a column without 0 differ from those.
        codes = {
            index: found
            for index, found in codes.items()
            if table.minima[index] < 0 or (is_tall and table.minima[index] != 0)
        }
    elif not table.context.usage.is_abundance:
        codes = dict(sorted((_find_short_codes(table) | codes).items()))
    if not (indices := list(codes)):
        return None
    distinct_codes = sorted({code for found in codes.values() for code in found})
    subject = ", ".join(map(str, distinct_codes))
    suggestion = table.suggest_missing(f"{subject} is a missing-value code", codes)
    # `missing_values` applies to every column, so no other cell may have one of the codes.
    code_count = sum(np.count_nonzero(np.isin(table.grid.values[:, index], codes[index])) for index in indices)
    is_unique = np.count_nonzero(np.isin(table.frame.body.numbers, distinct_codes)) == code_count
    if is_unique and not table.context.usage.has_metadata:
        suggestion["options"] = {"missing_values": list(map(str, distinct_codes))}
    values = table.grid.values[:, indices[0]]
    is_code = np.isin(values, codes[indices[0]])
    reason = (
        f"far from the column's other values, {np.nanmin(values[~is_code]):g} to {np.nanmax(values[~is_code]):g}. "
        f"Such a value is in {np.count_nonzero(is_code):,} of its rows."
    )
    suggestions = [suggestion, table.suggest_type(f"{subject} is a measurement", indices, "numeric")]
    return table.create_problem(indices, reason, suggestions, codes[indices[0]][0])


def _find_filters_and_covariates(table: CheckedTable) -> BoolVector:
    """The numeric columns that are not compared, but whose values decide a `where` condition or a test."""
    usage, is_used = table.context.usage, np.zeros(len(table.names), bool)
    for index, name in enumerate(table.names) if usage.filter_columns or usage.tested_columns else ():
        is_covariate = name in usage.tested_columns and len(np.unique(table.grid.values[:, index])) > MAX_SCALE_VALUE
        is_used[index] = (name in usage.filter_columns or is_covariate) and index not in table.grid.labels
    return is_used & ~table.has_problem


def _get_code_mask(values: Float64Vector) -> BoolVector:
    """Equal to `np.isin(values, MISSING_CODES)`, whose overhead is noticeable in a small table."""
    return np.asarray(_SORTED_CODES.take(_SORTED_CODES.searchsorted(values), mode="clip") == values)


def _find_isolated_codes(values: Float64Vector) -> list[Cell]:
    """The conventional missing-value codes among `values` that lie far outside the range of all the others."""
    distinct = np.unique(values[~np.isnan(values)])
    is_code = _get_code_mask(distinct)
    others = distinct[~is_code]
    if len(others) < 2:
        return []
    extent = max(-others[0], others[-1])
    is_scale = extent <= MAX_SCALE_VALUE and not (others % 1).any()
    min_magnitude = MIN_CODE_RATIO * extent if extent < 1e6 else np.inf
    is_negative_code = (distinct < 0) & (others[0] >= 0) & ((distinct <= -99) | (is_scale and len(others) > 2))
    if len(values) < MIN_SHORT_CODE_ROW_COUNT / 2 and not np.isin(distinct, (99, -99, 999, -999, 9999, -9999)).any():
        return []  # Among so few values, a gap is not evidence for a less common code.
    is_far = (np.abs(distinct) >= min_magnitude) & (is_scale | (np.abs(distinct) > 99) | (distinct < 0))
    return list(map(narrow_to_integer, distinct[is_code & (is_negative_code | is_far)].tolist()))


def _find_short_codes(table: CheckedTable) -> dict[int, list[Cell]]:
    """The codes 8, 9 or -1 beside a scale from 1. A gap can be chance, so most such columns must have it."""
    is_candidate = (table.minima == 1) & np.isin(table.maxima, (8, 9)) | (table.minima == -1) & (table.maxima <= 10)
    candidates = np.flatnonzero(is_candidate & table.is_open_number & table.is_untyped).tolist()
    codes: dict[int, list[Cell]] = {}
    for index in candidates[:MAX_SCALE_COLUMN_COUNT] if table.row_count >= MIN_SHORT_CODE_ROW_COUNT else ():
        column = table.grid.values[:: max(table.row_count // SAMPLE_ROW_COUNT, 1), index]
        values, counts = np.unique_counts(column[~np.isnan(column)])
        is_code = np.isin(values, (-1,) if table.minima[index] == -1 else (8, 9))
        scale = values[~is_code].tolist()
        if len(scale) > 1 and scale == list(range(1, len(scale) + 1)) and is_code.any():
            # The tail of a count also has gaps, but then the values on both sides are rare.
            has_gap = values[0] == -1 or values[is_code][0] > len(scale) + 1
            has_gap &= counts[is_code].sum() > 1 and counts[~is_code][-1] >= MIN_LEVEL_FRACTION * counts.sum()
            is_rare = counts.sum() >= max(MIN_SHORT_CODE_ROW_COUNT, 3 * int(counts[is_code].sum()))
            codes |= {index: list(map(int, values[is_code]))} if has_gap and is_rare else {}
    is_supported = len(codes) > 1 or table.row_count >= 3 * MIN_SHORT_CODE_ROW_COUNT
    return codes if is_supported and 2 * len(codes) > min(len(candidates), MAX_SCALE_COLUMN_COUNT) else {}
