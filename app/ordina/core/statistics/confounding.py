"""Detection of a metadata column that is confounded with a tested predictor."""

from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.groups import combine_codes, find_varying_rows
from ordina.core.statistics.anova import standardize_values

ConfoundingKind = Literal["nested", "partly_nested", "associated"]
MIN_R_SQUARED = 0.25  # A correlation of 0.5, which is conventionally a large effect.


class DesignVariable(NamedTuple):
    """The nonmissing values of a column, as consecutive codes from 0 if it is a factor."""

    values: Float64Vector | Int64Vector
    is_factor: bool


class Confounding(NamedTuple):
    kind: ConfoundingKind
    r_squared: float
    single_group_levels: Int64Vector  # Codes of the column's levels that are the evidence of nesting.


def detect_confounding(predictor: DesignVariable, column: DesignVariable, max_p_value: float) -> Confounding | None:
    """Classify the relation of `column` to `predictor`, over the same exchangeable units.

    - `nested`: the levels of the column are replicated, and each has a single value of the predictor.
    - `partly_nested`: a level contains a single group, and has too many units for that to be chance.
    - `associated`: the adjusted R² is at least `MIN_R_SQUARED`, and too large to be chance.

    Chance means a probability above `max_p_value` under random assignment.
    """
    unit_count = len(column.values)
    if unit_count < 4 or np.ptp(predictor.values) == 0 or np.ptp(column.values) == 0:
        return None
    if column.is_factor and column.values.max() + 1 > unit_count * 2 / 3:  # Identifiers and free text.
        return None
    r_squared, regressor_count, response_count = _compute_r_squared(predictor, column)
    if column.is_factor:
        levels = column.values.astype(np.int64)
        is_single_group = np.bincount(levels, find_varying_rows(predictor.values, levels)) == 0
        if is_single_group.all():
            return Confounding("nested", 1.0, np.flatnonzero(is_single_group))
        if predictor.is_factor and is_single_group.any():
            probabilities = _compute_single_group_probabilities(predictor.values.astype(np.int64), levels)
            is_improbable = is_single_group & (probabilities * len(probabilities) <= max_p_value)
            if is_improbable.any():
                return Confounding("partly_nested", r_squared, np.flatnonzero(is_improbable))
    residual_freedom = unit_count - 1 - regressor_count
    if residual_freedom < 1 or 1 - (1 - r_squared) * (unit_count - 1) / residual_freedom < MIN_R_SQUARED:
        return None
    from scipy.special import betaincc

    # Under normal theory, R² has a beta distribution.
    if betaincc(regressor_count / 2, residual_freedom / 2, r_squared) * response_count > max_p_value:
        return None
    return Confounding("associated", r_squared, np.empty(0, dtype=np.int64))


def _compute_r_squared(predictor: DesignVariable, column: DesignVariable) -> tuple[float, int, int]:
    """Return R² of one variable on the other, the number of regressors, and the number of responses tried.

    A numeric variable is the response. Between two factors, R² is the maximum over the predictor's group indicators.
    """
    response, regressor = (column, predictor) if predictor.is_factor and not column.is_factor else (predictor, column)
    if not regressor.is_factor:
        first, second = (standardize_values(each.values.astype(np.float64)) for each in (response, regressor))
        return min(float(first @ second) ** 2, 1.0), 1, 1
    levels = regressor.values.astype(np.int64)
    level_sizes = np.bincount(levels)
    if not response.is_factor:
        sums = np.bincount(levels, standardize_values(response.values.astype(np.float64)))
        return min(float(sums**2 @ (1 / level_sizes)), 1.0), len(level_sizes) - 1, 1
    groups = response.values.astype(np.int64)
    group_sizes, cells = np.bincount(groups), combine_codes(groups, levels)
    # Σ over levels of (cell size)² / (level size), accumulated unit by unit so that no contingency table is stored.
    uncentered = np.bincount(groups, np.bincount(cells)[cells] / level_sizes[levels])
    correction = group_sizes**2 / len(groups)
    r_squared = ((uncentered - correction) / (group_sizes - correction)).max()
    return min(float(r_squared), 1.0), len(level_sizes) - 1, len(group_sizes) if len(group_sizes) > 2 else 1


def _compute_single_group_probabilities(groups: Int64Vector, levels: Int64Vector) -> Float64Vector:
    """For each level, return the probability that a random sample of its size lies within a single group."""
    sample_sizes, unit_count = np.bincount(levels), len(groups)
    probabilities = np.zeros(unit_count + 1)  # By sample size.
    for group_size in np.bincount(groups).tolist():
        draws = np.arange(group_size)
        probabilities[1 : group_size + 1] += np.cumprod((group_size - draws) / (unit_count - draws))
    return probabilities[sample_sizes]
