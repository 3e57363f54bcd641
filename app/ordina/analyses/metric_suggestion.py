"""The choice of a metric from the types and values of a table's columns."""

from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.table.table import Table
from ordina.schemas.inspect import SuggestedMetric

SAMPLE_CELL_COUNT, MIN_SAMPLE_ROW_COUNT = 2**17, 30
MAX_RATING = 10
# A table is sparse from this fraction of zeros. Ratings may start at 0, so small integers need more.
MIN_ZERO_FRACTION, MIN_SMALL_INTEGER_ZERO_FRACTION = 0.15, 0.45
MIN_TAIL_RATIO = 10
MAX_SPREAD_RATIO = 2  # Between the standard deviations of columns that are taken to have one unit.
MIN_LOWER_RANK_COUNT = 6  # With fewer cells above 1, a table may hold ranks by chance.


def suggest_table_metric(table: Table) -> SuggestedMetric:
    step = min(table.values.size // SAMPLE_CELL_COUNT, len(table.ids) // MIN_SAMPLE_ROW_COUNT)
    values = table.values[:: max(step, 1)]
    types = {column.type for column in table.columns}
    known = values[~np.isnan(values)]
    if types <= {"numeric", "binary"} and ((known == 0) | (known == 1)).all():
        return _create_suggestion("jaccard", "Every column records presence, and shared absences are not similarity.")
    if types == {"ordinal"}:
        return _create_suggestion("manhattan", "Every column is a rating scale.")
    if types != {"numeric"}:
        return _create_suggestion("gower", "The columns have mixed types or hold categories.")
    if _are_ranks(values):
        return suggest_ranking_metric(is_complete=len(known) == values.size, input="ranks")
    are_integers = np.array_equal(known, np.floor(known))
    are_small_integers = are_integers and np.abs(known).max() <= MAX_RATING
    # A table that has no 0 may write its absences as blanks.
    is_absent = values == 0 if (known == 0).any() else np.isnan(values)
    min_fraction = MIN_SMALL_INTEGER_ZERO_FRACTION if are_small_integers else MIN_ZERO_FRACTION
    # Deeply sampled counts have fewer zeros, but a long tail.
    has_long_tail = 2 * np.count_nonzero(known < known.max() / MIN_TAIL_RATIO) >= len(known)
    are_deep_counts = are_integers and not are_small_integers and has_long_tail
    is_sparse = is_absent.mean() >= min_fraction or (are_deep_counts and (known == 0).any())
    is_sparse &= 2 * is_absent.any(axis=0).sum() > len(table.columns) > 2
    if is_sparse and known.min() >= 0:
        return _create_suggestion("bray_curtis", "The values are sparse counts or abundances.")
    if are_small_integers and len(table.columns) > 1:
        return _create_suggestion("manhattan", "Every column is a short scale of integers, as ratings are.")
    spreads = np.ma.masked_invalid(values / np.abs(known).max()).std(axis=0).compressed()
    if spreads.max() > MAX_SPREAD_RATIO * spreads[spreads > 0].min(initial=np.inf):
        reason = "The columns are measurements on different scales, so each is standardized."
        return _create_suggestion("euclidean", reason, scale="zscore")
    return _create_suggestion("euclidean", "The columns are measurements on similar scales.")


def suggest_ranking_metric(is_complete: bool, **options: Any) -> SuggestedMetric:
    if is_complete:
        return _create_suggestion("kendall", "Each row ranks the same items.", **options)
    reason = "Each row ranks some of the items, and the others are taken to come last."
    return _create_suggestion("kendall", reason, unranked="last", **options)


def _are_ranks(values: Float64Matrix) -> bool:
    """Whether the known cells of every row are 1, 2, …, in any order."""
    if (values < 1).any():  # This excludes most tables without a sort.
        return False
    ordered = np.sort(values, axis=1)
    is_ranked = (ordered == np.arange(1, values.shape[1] + 1)) | np.isnan(ordered)
    return bool(values.shape[1] > 2 and is_ranked.all() and np.count_nonzero(values > 1) >= MIN_LOWER_RANK_COUNT)


def _create_suggestion(metric: str, reason: str, **options: Any) -> SuggestedMetric:
    return SuggestedMetric(metric=metric, reason=reason, options={"metric": metric, **options})
