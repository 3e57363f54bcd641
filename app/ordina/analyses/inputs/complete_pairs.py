"""The condensed matrix of a source, for analyses that require a nonnegative dissimilarity for every pair."""

from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.dissimilarity.condensed import count_missing_pairs
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, format_value
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.progress import get_progress_monitor

MAX_DISSIMILARITY = 1e150
# A matrix whose maximum lies in this range is used without rescaling, which saves a copy.
MIN_UNSCALED_MAXIMUM, MAX_UNSCALED_MAXIMUM = 1e-6, 1e6


class CompletePairs(NamedTuple):
    values: Float64Vector  # Condensed dissimilarities divided by `unit`. May be shared with the source: do not modify.
    unit: float  # A power of two, chosen so that squares of `values` neither overflow nor underflow.
    conversions: dict[str, Any]  # The result fields `similarity_ceiling` and `square_root`, where they apply.


def validate_complete_source(source: DissimilaritySource, analysis_name: str, *, squares: bool) -> None:
    """Raise the errors that can be detected without computing a pair.

    `analysis_name` is the subject of error messages. `squares` says whether the analysis squares the dissimilarities.
    """
    if squares and source.is_similarity:
        raise InputError(
            f"{analysis_name} squares its input, so it does not accept similarities. Convert each similarity s to a "
            "distance first, such as √(1 − s).",
            field="dissimilarities.kind",
        )
    if isinstance(source, PrecomputedSource):
        _validate_values(source.compute_condensed(), source, analysis_name)


def compute_complete_pairs(source: DissimilaritySource, analysis_name: str, *, squares: bool) -> CompletePairs:
    """Compute and validate all pairs.

    Similarities are subtracted from their maximum, or from 1 if that is larger. If the analysis `squares` its input,
    a squared metric is replaced by its square root.
    """
    get_progress_monitor().report_progress("distances", 0.0)
    values = source.compute_condensed()
    _validate_values(values, source, analysis_name)
    conversions: dict[str, Any] = {}
    if source.is_similarity:
        conversions["similarity_ceiling"] = max(float(values.max()), 1.0)
        values = conversions["similarity_ceiling"] - values
    elif squares and source.is_squared:
        conversions["square_root"] = True
        values = np.sqrt(values)
    maximum = values.max()
    if not maximum <= MAX_DISSIMILARITY:
        raise InputError(
            f"The maximum dissimilarity is {maximum:.3g}; it must be at most {MAX_DISSIMILARITY:g} to be squared "
            "without overflow. Rescale the input."
        )
    if maximum == 0 or MIN_UNSCALED_MAXIMUM < maximum < MAX_UNSCALED_MAXIMUM:
        return CompletePairs(values, 1.0, conversions)
    rescaled_values, exponent = rescale_by_power_of_two(values, maximum)
    return CompletePairs(rescaled_values, 2.0 ** int(exponent), conversions)


def _validate_values(values: Float64Vector, source: DissimilaritySource, analysis_name: str) -> None:
    """Reject missing and negative dissimilarities. The error names the row that has the most of them."""
    minimum = values.min()
    if np.isnan(minimum):
        invalid_counts = count_missing_pairs(values)
        problem, hint = "unknown", "Supply the missing values, or remove the affected rows."
    elif minimum < 0 and not source.is_similarity:
        invalid_counts = count_missing_pairs(np.where(values < 0, np.nan, 0))
        problem, hint = "negative", "Shift the values so that 0 means identical."
    else:
        return
    row = int(invalid_counts.argmax())
    row_values = source.compute_block(slice(row, row + 1), slice(0, source.row_count))[0]
    row_values[row] = 0
    row_id, other_id = source.ids[row], source.ids[int(row_values.argmin())]  # argmin returns the first NaN, if any.
    raise InputError(
        f"{analysis_name} requires a dissimilarity of at least 0 for every pair, but that of rows "
        f"{format_value(row_id)} and {format_value(other_id)} is {problem} ({invalid_counts.sum() // 2:,} such in "
        f"total). {hint}",
        row=row_id,
        column=other_id,
    )
