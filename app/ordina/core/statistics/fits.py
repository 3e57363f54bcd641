"""Variables fitted to a configuration, as in vegan's `envfit`: numeric ones as directions, factors as centroids."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.groups import combine_codes, compute_group_means
from ordina.core.numerics import normalize_vectors
from ordina.core.statistics.anova import compute_between_group_squares, standardize_values
from ordina.core.statistics.permutations import Permutations, PermutationScheme

MIN_SINGULAR_VALUE = 1e-9  # Of a configuration with unit norm. Shorter axes are rounding error.


class VariableFit(NamedTuple):
    r_squared: float
    p_value: float | None
    position: Float64Matrix  # A unit direction, or one centroid per level that occurs, in the order of the codes.


def fit_variables(
    coordinates: Float64Matrix, values: Float64Matrix, is_numeric: BoolVector, scheme: PermutationScheme
) -> dict[int, VariableFit]:
    """Fit each column of `values` (row_count, column_count) to `coordinates`, over the rows where it is not NaN.

    The result maps column indices to fits, and omits constant columns. A fit has no p-value if its column varies
    within plots or is constant within strata.
    """
    is_present = ~np.isnan(values)
    is_varying = np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0)
    # Columns with the same missing rows share their sampled permutations. An enumeration is specific to one column.
    batches: dict[tuple[bytes, str], tuple[list[int], Permutations | None]] = {}
    is_unrestricted = scheme.plots is None and not scheme.strata.any()
    for column in sorted(np.flatnonzero(is_varying).tolist(), key=lambda column: not is_numeric[column]):
        pattern, permutations = is_present[:, column].tobytes(), None
        if is_unrestricted and (pattern, "sampled") in batches and _has_many_arrangements(values[:, column], scheme):
            kind = "sampled"
        else:
            permutations = _create_permutations(values[:, column], scheme)
            kind = "untested" if permutations is None else f"exact {column}" if permutations.is_exact else "sampled"
        batches.setdefault((pattern, kind), ([], permutations))[0].append(column)
    fits: dict[int, VariableFit] = {}
    for columns, permutations in batches.values():
        rows = np.flatnonzero(is_present[:, columns[0]])
        if (coordinates[rows] != coordinates[rows[0]]).any():
            numeric_count = int(is_numeric[columns].sum())
            batch_fits = _fit_complete_columns(coordinates[rows], values[:, columns][rows], numeric_count, permutations)
            fits.update(zip(columns, batch_fits, strict=True))
    return fits


def _has_many_arrangements(values: Float64Vector, scheme: PermutationScheme) -> bool:
    """Return True only if free permutation cannot be enumerated. This sufficient condition avoids sorting."""
    threshold = np.fmin.reduce(values) / 2 + np.fmax.reduce(values) / 2
    lower_count, upper_count = np.count_nonzero(values < threshold), np.count_nonzero(values >= threshold)
    return bool(min(lower_count, upper_count) >= scheme.max_count.bit_length())  # C(2k, k) ≥ 2ᵏ.


def _create_permutations(values: Float64Vector, scheme: PermutationScheme) -> Permutations | None:
    """Return the permutations of the nonmissing rows, or None if `scheme` cannot test this column."""
    codes, rows = combine_codes(values), np.flatnonzero(~np.isnan(values))
    row_scheme = scheme.select_rows(rows)
    if scheme.varies_within_plots(codes) or not row_scheme.varies_within_strata(codes[rows]):
        return None
    return Permutations(row_scheme, codes[rows])


def _fit_complete_columns(
    coordinates: Float64Matrix, values: Float64Matrix, numeric_count: int, permutations: Permutations | None
) -> list[VariableFit]:
    """Fit `numeric_count` numeric columns and then factors. Both kinds of R² are sums over the principal axes."""
    basis, singular_values, rotation = np.linalg.svd(standardize_values(coordinates, axis=None), full_matrices=False)
    rank = int((singular_values > MIN_SINGULAR_VALUE).sum())
    axes, singular_values, rotation = np.ascontiguousarray(basis.T[:rank]), singular_values[:rank], rotation[:rank]
    variables = standardize_values(values[:, :numeric_count])
    factors = [combine_codes(column) for column in values.T[numeric_count:]]

    def compute_r_squared(orders: Int64Matrix) -> Float64Matrix:
        r_squared = np.zeros((len(orders), values.shape[1]))
        for axis, singular_value in zip(axes, singular_values, strict=True):
            permuted_axis = axis.take(orders)
            r_squared[:, :numeric_count] += (permuted_axis @ variables) ** 2
            for column, codes in enumerate(factors, numeric_count):
                r_squared[:, column] += singular_value**2 * compute_between_group_squares(permuted_axis, codes)
        return r_squared

    observed = compute_r_squared(np.arange(len(coordinates))[None])[0]
    p_values: list[float | None] = [None] * len(observed)
    if permutations:
        p_values = permutations.compute_p_values(observed, compute_r_squared, permutes_data=True).tolist()
    slopes = (axes @ variables).T / singular_values @ rotation
    directions = normalize_vectors(slopes, axis=1)
    positions = [*directions, *(compute_centroids(coordinates, codes) for codes in factors)]
    return list(map(VariableFit, np.minimum(observed, 1).tolist(), p_values, positions))


def compute_centroids(coordinates: Float64Matrix, codes: Int64Vector) -> Float64Matrix:
    return np.column_stack([compute_group_means(axis, codes) for axis in coordinates.T])


def compute_weighted_averages(
    coordinates: Float64Matrix, abundances: Float64Matrix
) -> tuple[Float64Matrix, Float64Vector]:
    """Return each column's abundance-weighted mean of `coordinates` (NaN for a column of zeros), and its total."""
    unit = np.abs(coordinates).max() or 1.0
    with np.errstate(invalid="ignore", over="ignore"):
        weights = np.nan_to_num(abundances) if np.isnan(abundances.sum()) else abundances
        totals = weights.sum(axis=0)
        return weights.T @ (coordinates / unit) / totals[:, None] * unit, totals


def expand_weighted_averages(
    averages: Float64Matrix, column_totals: Float64Vector, coordinates: Float64Matrix, row_totals: Float64Vector
) -> Float64Matrix:
    """Stretch each axis of the columns' `averages` about their mean to the weighted variance of the rows.

    Averaging shrinks the columns towards the centre, and this undoes it, as vegan's `wascores(expand = TRUE)` does.
    """
    unit = np.abs(coordinates).max() or 1.0
    column_weights, row_weights = column_totals / column_totals.max(), row_totals / row_totals.max()
    center = np.average(averages / unit, axis=0, weights=column_weights)  # Also the weighted mean of the rows.
    offsets = averages / unit - center
    column_variances = np.average(offsets**2, axis=0, weights=column_weights)
    row_variances = np.average((coordinates / unit - center) ** 2, axis=0, weights=row_weights)
    has_spread = column_variances > MIN_SINGULAR_VALUE**2
    factors = np.sqrt(np.divide(row_variances, column_variances, out=np.ones(len(center)), where=has_spread))
    return np.asarray((center + offsets * factors) * unit)
