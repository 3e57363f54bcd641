"""Weighted summaries of a table's columns in each cluster, and overall."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.groups import cross_tabulate
from ordina.core.numerics import divide_or_nan, rescale_by_power_of_two
from ordina.core.runtime.threads import parallel_map, split_range

CELLS_PER_CHUNK = 2**18
COLUMNS_PER_CHUNK = 1024


class Contrast(NamedTuple):
    """Means of features: numeric columns, level indicators or ranks. A mean over no known value is NaN."""

    means: Float64Matrix  # (cluster_count, feature_count)
    overall_means: Float64Vector
    effect_sizes: Float64Matrix  # (mean − overall mean) ÷ overall standard deviation; 0 for a constant feature.


def standardize_differences(means: Float64Matrix, overall_means: Float64Vector, variances: Float64Vector) -> Contrast:
    return Contrast(means, overall_means, (means - overall_means) / np.sqrt(np.where(variances > 0, variances, np.inf)))


def contrast_means(values: Float64Matrix, labels: Int64Vector, weights: Float64Vector) -> Contrast:
    """Compare the clusters in each column of the (row_count, column_count) `values`, skipping NaN."""
    parts = [
        _contrast_columns(values[:, columns], labels, weights)
        for columns in split_range(values.shape[1], COLUMNS_PER_CHUNK)
    ]
    return Contrast(*(np.concatenate(fields, axis=-1) for fields in zip(*parts, strict=True)))


def contrast_levels(codes: Int64Vector, level_count: int, labels: Int64Vector, weights: Float64Vector) -> Contrast:
    """Compare the clusters in their fraction of each level. `codes` has level indices, and −1 where missing."""
    cluster_count = int(labels.max()) + 1
    totals = cross_tabulate(labels, codes + 1, weights, (cluster_count, level_count + 1))[:, 1:]
    fractions = divide_or_nan(totals, totals.sum(axis=1, keepdims=True))
    overall_fractions = divide_or_nan(totals.sum(axis=0), totals.sum(keepdims=True)[0])
    return standardize_differences(fractions, overall_fractions, overall_fractions * (1 - overall_fractions))


def _contrast_columns(values: Float64Matrix, labels: Int64Vector, weights: Float64Vector) -> Contrast:
    cluster_count = int(labels.max()) + 1
    chunks = split_range(len(values), CELLS_PER_CHUNK // max(values.shape[1], cluster_count))
    extremes = parallel_map(lambda rows: (np.fmin.reduce(values[rows]), np.fmax.reduce(values[rows])), chunks)
    minima, maxima = np.fmin.reduce(extremes)[0], np.fmax.reduce(extremes)[1]
    # Sums are taken from each column's minimum, in a unit near its range, so that squares keep their digits.
    magnitudes = np.fmax(np.abs(minima), np.abs(maxima))
    offsets, exponents = rescale_by_power_of_two(minima, magnitudes)

    def sum_chunk(rows: slice) -> Float64Matrix:
        differences = rescale_by_power_of_two(values[rows], magnitudes)[0] - offsets
        is_missing = np.isnan(differences)
        differences[is_missing] = 0
        memberships = (labels[rows] == np.arange(cluster_count)[:, None]) * weights[rows]
        return np.array([memberships @ terms for terms in (1.0 - is_missing, differences, differences**2)])

    known_weights, sums, squared_sums = np.sum(parallel_map(sum_chunk, chunks), axis=0)
    overall_means = divide_or_nan(sums.sum(axis=0), known_weights.sum(axis=0))
    variances = divide_or_nan(squared_sums.sum(axis=0), known_weights.sum(axis=0)) - overall_means**2
    contrast = standardize_differences(divide_or_nan(sums, known_weights), overall_means, variances)
    means, overall_means = (np.ldexp(array + offsets, exponents) for array in contrast[:2])
    return Contrast(means, overall_means, contrast.effect_sizes)
