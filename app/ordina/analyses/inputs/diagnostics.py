"""Warnings about an input's rows and columns that make its distances unreliable."""

from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.errors import MAX_WARNING_IDS, Notice, create_warning, format_value, format_values

# A column is dominant if it has at least this share of the terms, and over this multiple of the next largest share.
MIN_DOMINANT_SHARE, MIN_DOMINANT_RATIO = 0.8, 9
# A row is near-empty if it has less than this fraction of the median row's known cells.
MAX_NEAR_EMPTY_FRACTION = 0.5
# Row totals differ widely if the upper quantile is more than this multiple of some nonzero total.
MAX_TOTAL_RATIO, UPPER_TOTAL_QUANTILE = 10, 0.9


def find_near_empty_rows(known_counts: Int64Vector) -> Int64Vector:
    return np.flatnonzero(known_counts < max(MAX_NEAR_EMPTY_FRACTION * float(np.median(known_counts)), 1))


def warn_near_empty_rows(ids: Sequence[str], indices: Int64Vector) -> list[Notice]:
    reason = "have few or no values, so their distances are unreliable. `min_row_coverage` drops such rows."
    return _warn_rows("near_empty_rows", ids, indices, reason)


def warn_all_zero_rows(ids: Sequence[str], indices: Int64Vector) -> list[Notice]:
    reason = "are all zeros, so they are identical and share nothing with any other. `min_row_total` drops such rows."
    return _warn_rows("all_zero_rows", ids, indices, reason)


def warn_unequal_row_totals(ids: Sequence[str], totals: Float64Vector, *, uses_presence: bool) -> list[Notice]:
    """Name the rows with the lowest nonzero totals, if these are far below the typical large total."""
    positive_totals = np.sort(totals[totals > 0])
    if not len(positive_totals):
        return []
    upper_total = positive_totals[round(UPPER_TOTAL_QUANTILE * (len(positive_totals) - 1))]
    indices = np.flatnonzero((totals > 0) & (totals < upper_total / MAX_TOTAL_RATIO))
    remedy = "`rarefy`" if uses_presence else "`rarefy`, or a `transform` such as `row_total` or `hellinger`"
    reason = (
        f"have far lower totals than others: the nonzero totals range from {positive_totals[0]:,.6g} to "
        f"{positive_totals[-1]:,.6g}, which affects this metric. If they reflect sampling effort, set {remedy}."
    )
    return _warn_rows("unequal_row_totals", ids, indices[np.argsort(totals[indices], kind="stable")], reason)


def warn_dominant_column(shares: dict[str, float], takes_scale: bool) -> list[Notice]:
    if len(shares) < 2 or max(shares.values()) < MIN_DOMINANT_SHARE:
        return []
    first, second = nlargest(2, shares, key=shares.__getitem__)
    if not 0 < MIN_DOMINANT_RATIO * shares[second] < shares[first]:
        return []
    hint = "a `scale` such as `zscore`" if takes_scale else "a `transform`"
    message = (
        f"Column {format_value(first)} contributes {shares[first]:.1%} of the distances, so the other columns have "
        f"little effect. If that is unintended, use {hint}, or lower its `weight`."
    )
    return [create_warning("dominant_column", message)]


def _warn_rows(code: str, ids: Sequence[str], indices: Int64Vector, reason: str) -> list[Notice]:
    if not len(indices):
        return []
    row_ids = [ids[index] for index in indices.tolist()]
    return [create_warning(code, f"The rows {format_values(row_ids)} {reason}", row_ids[:MAX_WARNING_IDS])]
