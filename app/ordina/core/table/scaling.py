"""Ordinal scores and column scaling, fitted to the observations and reused for queries."""

from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Matrix, Float64Vector, Int32Vector
from ordina.core.errors import InputError, format_value
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.table.grid import remap_codes
from ordina.core.table.moments import compute_means, compute_medians, compute_standard_deviations
from ordina.core.table.summary import summarize_values
from ordina.core.table.table import Table
from ordina.core.table.validation import validate_cells

Scale = Literal["none", "zscore", "mean_absolute", "median_absolute", "range"]

# Both are relative to the largest magnitude that the observations have in the column.
MAX_QUERY_MAGNITUDE = 1e100
MIN_SPREAD = 1e-150


class ColumnScaling(NamedTuple):
    """Per-column parameters: a value x represents (x ÷ 2^exponent − center) × factor.

    Only the exact division is applied to the stored values. A distance subtracts two of them before it multiplies by
    the factor, so a large offset causes no loss of precision.
    """

    centers: Float64Vector
    factors: Float64Vector
    exponents: Int32Vector | None = None

    def rescale_table(self, table: Table) -> Table:
        """Divide each column by 2^exponent."""
        if self.exponents is None:
            return table
        with np.errstate(over="ignore"):
            values = np.ldexp(table.values, -self.exponents)
        hint = f"It is too far from the observations to be scaled: over {MAX_QUERY_MAGNITUDE:g} times their maximum."
        validate_cells(table, np.abs(values) > MAX_QUERY_MAGNITUDE, hint)
        return table.replace_values(values)

    def standardize_values(self, rescaled_values: Float64Matrix) -> Float64Matrix:
        return (rescaled_values - self.centers) * self.factors


class LevelScores(NamedTuple):
    """The mid-rank of each level of one ordinal column."""

    column_index: int
    midranks: Float64Vector


def fit_level_scores(table: Table, row_weights: Float64Vector | None = None) -> list[LevelScores]:
    """Compute the mid-ranks of every column whose `scoring` is `midrank`. A row of weight w occupies w ranks."""
    level_scores = []
    for index, column in enumerate(table.columns):
        if column.scoring == "midrank":
            level_count = len(column.levels)
            codes = np.nan_to_num(table.values[:, index], nan=level_count).astype(np.intp)
            counts = np.bincount(codes, row_weights, level_count)[:level_count]
            level_scores.append(LevelScores(index, counts.cumsum() - (counts - 1) / 2))
    return level_scores


def apply_level_scores(table: Table, level_scores: list[LevelScores]) -> Table:
    if not level_scores:
        return table
    values = table.values.copy()
    for index, midranks in level_scores:
        values[:, index] = remap_codes(values[:, index], midranks)
    return table.replace_values(values)


def fit_ordinal_scaling(table: Table) -> ColumnScaling:
    """Map each ordinal column's declared or observed range to [0, 1], and leave other columns unscaled."""
    centers, factors = np.zeros(len(table.columns)), np.ones(len(table.columns))
    for index, column in enumerate(table.columns):
        if column.type == "ordinal":
            minimum, maximum = 0, len(column.levels) - 1
            if column.scoring != "declared":
                minimum, maximum = np.fmin.reduce(table.values[:, index]), np.fmax.reduce(table.values[:, index])
            centers[index], factors[index] = (minimum, 1 / (maximum - minimum)) if maximum > minimum else (0, 0)
    return ColumnScaling(centers, factors)


def _compute_center_and_spread(
    values: Float64Matrix, scale: Scale, row_weights: Float64Vector | None
) -> tuple[Float64Vector, Float64Vector]:
    if scale == "zscore":
        return compute_means(values, row_weights), compute_standard_deviations(values, row_weights)
    compute_average = compute_means if scale == "mean_absolute" else compute_medians
    centers = compute_average(values, row_weights)
    return centers, compute_average(np.abs(values - centers), row_weights)


def fit_scaling(
    table: Table,
    scale: Scale,
    default: ColumnScaling,
    is_scaled: BoolVector | bool = True,
    row_weights: Float64Vector | None = None,
) -> tuple[ColumnScaling, Table]:
    """Estimate each column's center and spread by the method `scale`. A constant column gets the factor 0.

    Columns where `is_scaled` is false keep the center and factor of `default`. Returns the scaling and the table that
    its `rescale_table` would return.
    """
    if scale == "none":
        return default, table
    summary = summarize_values(table.values)
    magnitudes = np.maximum(-summary.column_minima, summary.column_maxima) * is_scaled
    values, exponents = rescale_by_power_of_two(table.values, magnitudes)
    centers = np.ldexp(summary.column_minima, -exponents)
    spreads = np.ldexp(summary.column_maxima, -exponents) - centers
    is_varying = spreads > 0
    if scale != "range":
        offsets, spreads[is_varying] = _compute_center_and_spread(
            values[:, is_varying] - centers[is_varying], scale, row_weights
        )
        centers[is_varying] += offsets
    if (is_degenerate := is_varying & (spreads < MIN_SPREAD)).any():
        name = table.columns[int(is_degenerate.argmax())].name
        raise InputError(
            f"Column {format_value(name)} varies, but its spread under `{scale}` is 0 because most of its values are "
            "equal. Choose another `scale`, such as `mean_absolute`.",
            field="scale",
            column=name,
        )
    factors = np.divide(1, spreads, out=np.zeros_like(spreads), where=is_varying)
    scaling = ColumnScaling(
        np.where(is_scaled, centers, default.centers), np.where(is_scaled, factors, default.factors), exponents
    )
    return scaling, table.replace_values(values)
