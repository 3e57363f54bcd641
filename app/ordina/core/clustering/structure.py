"""Whether a partition reflects separate groups, or only divides a single one."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.distinct_rows import WeightedRows, draw_sample
from ordina.core.clustering.separation import PartitionScores
from ordina.core.dissimilarity.rankings.lists import RankedLists, compute_rank_matrix
from ordina.core.numerics import normalize_vectors, rescale_by_power_of_two
from ordina.core.table.table import Table

MAX_UNIMODAL_SEPARATION = 3.2  # What dividing a normal distribution gives, with sampling error.
MAX_INCONCLUSIVE_SEPARATION = 3.8  # What dividing a skewed or truncated one can give.
MAX_UNIFORM_SEPARATION = 4.5  # What dividing a uniform one gives, with sampling error.
MIN_CONCLUSIVE_SILHOUETTE = 0.6
MAX_DISCRETE_VALUES = 11  # A rating from 0 to 10.
MAX_TESTED_ROWS, MAX_TESTED_COLUMNS = 1000, 200
MIN_DEPENDENCE_Z = 2.33  # The 1% level of a one-sided test.


def detect_structure(
    scores: PartitionScores, data: Table | RankedLists | None, rows: WeightedRows, labels: Int64Vector
) -> bool | None:
    """Return whether the clusters `labels` of `rows` are separate groups, or None if that is inconclusive.

    `data` is what the distances come from, if it is known.
    """
    if scores.split_separation <= MAX_UNIMODAL_SEPARATION:
        return False
    if not _exceeds_independent_columns(scores, data, rows, labels):
        return False
    return True if scores.split_separation > MAX_INCONCLUSIVE_SEPARATION else None


def _exceeds_independent_columns(
    scores: PartitionScores, data: Table | RankedLists | None, rows: WeightedRows, labels: Int64Vector
) -> bool:
    """Random answers also fall into separate groups, one for each value of a discrete column.

    If the columns are independent, the clusters must therefore be clearly separated in a continuous column.
    """
    is_clearly_separated = scores.split_separation > MAX_UNIFORM_SEPARATION
    if data is None or (is_clearly_separated and scores.silhouette > MIN_CONCLUSIVE_SILHOUETTE):
        return True
    if (len(data.columns) if isinstance(data, Table) else data.item_count) > MAX_TESTED_COLUMNS:
        return True
    positions, weights = draw_sample(rows.weights, MAX_TESTED_ROWS, np.random.default_rng(0))
    indices = rows.indices[positions]
    sample_size = float(weights.sum() ** 2 / (weights @ weights))  # Kish's effective size.
    if isinstance(data, RankedLists):
        return _compute_rank_dependence(data, indices, weights, sample_size) > MIN_DEPENDENCE_Z
    values = data.values[indices]
    features, feature_columns = _standardize_table(data, values, weights)
    # The sum of squared correlations between independent columns is χ² (Schott 2005).
    correlations = (features.T @ features)[feature_columns[:, None] < feature_columns]
    if _standardize_chi_square(sample_size * np.square(correlations).sum(), len(correlations)) > MIN_DEPENDENCE_Z:
        return True
    if not is_clearly_separated or not len(feature_columns):
        return False
    clusters = _standardize_levels(labels[positions].astype(np.float64), weights)
    strongest = int(np.bincount(feature_columns, np.square(features.T @ clusters).sum(axis=1)).argmax())
    return data.columns[strongest].type == "numeric" and len(np.unique(values[:, strongest])) > MAX_DISCRETE_VALUES


def _compute_rank_dependence(
    lists: RankedLists, rows: Int64Vector, weights: Float64Vector, sample_size: float
) -> float:
    """Test the ranks for correlations beyond those of their fixed sum, which make every pair −1 ÷ (items − 1)."""
    subset = RankedLists(lists.items[rows], lists.doubled_ranks[rows], lists.lengths[rows], lists.item_count)
    features = _standardize_numbers(compute_rank_matrix(subset), weights)
    features = features[:, features.any(axis=0)]
    item_count = features.shape[1]
    if item_count < 4:  # Three items have as many free correlations as they have variances.
        return np.inf
    residuals = (features.T @ features)[~np.tri(item_count, dtype=bool)] + 1 / (item_count - 1)
    return _standardize_chi_square(sample_size * residuals @ residuals, len(residuals))


def _standardize_table(
    table: Table, values: Float64Matrix, weights: Float64Vector
) -> tuple[Float64Matrix, Int64Vector]:
    """Return unit-length features of the columns that vary, and the column of each feature."""
    is_categorical = np.array([column.type == "categorical" for column in table.columns])
    blocks, columns = [_standardize_numbers(values[:, ~is_categorical], weights)], [np.flatnonzero(~is_categorical)]
    for index in np.flatnonzero(is_categorical):
        blocks.append(_standardize_levels(values[:, index], weights))
        columns.append(np.full(blocks[-1].shape[1], index))
    features = np.hstack(blocks)
    is_varying = features.any(axis=0)
    return features[:, is_varying], np.concatenate(columns)[is_varying]


def _center_columns(values: Float64Matrix, weights: Float64Vector) -> Float64Matrix:
    """Subtract each column's weighted mean and multiply by √weights. A missing cell becomes 0."""
    is_known = ~np.isnan(values)
    values = np.where(is_known, values - np.fmin.reduce(values), 0)
    values = rescale_by_power_of_two(values, values.max(axis=0))[0]
    means = weights @ values / np.maximum(weights @ is_known, np.finfo(float).tiny)
    return np.asarray((values - means) * is_known * np.sqrt(weights)[:, None])


def _standardize_numbers(values: Float64Matrix, weights: Float64Vector) -> Float64Matrix:
    return normalize_vectors(_center_columns(values, weights), axis=0)


def _standardize_levels(codes: Float64Vector, weights: Float64Vector) -> Float64Matrix:
    """Return an orthonormal basis of the centred indicators of the most frequent levels."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(levels) > MAX_DISCRETE_VALUES:
        levels = levels[counts > np.sort(counts)[-MAX_DISCRETE_VALUES - 1]]
    indicators = np.where(np.isnan(codes)[:, None], np.nan, codes[:, None] == levels)
    basis, singular_values, _ = np.linalg.svd(_center_columns(indicators, weights), full_matrices=False)
    return np.asarray(basis[:, singular_values > 1e-9 * singular_values.max(initial=0)])


def _standardize_chi_square(statistic: float, degrees_of_freedom: int) -> float:
    """Convert a χ² statistic to a standard normal one (Wilson and Hilferty 1931)."""
    if not degrees_of_freedom:
        return 0.0
    variance = 2 / (9 * degrees_of_freedom)
    return float((np.cbrt(statistic / degrees_of_freedom) - 1 + variance) / np.sqrt(variance))
