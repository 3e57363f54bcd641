"""Each column's distance terms summed over all pairs of rows, in O(n log n) time for n rows."""

from collections.abc import Callable, Iterator

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.threads import parallel_map, split_range

CELLS_PER_CHUNK = 2**17
SAMPLED_TERM_COUNT = 2**19
TERMS_PER_CHUNK = 2**14


def compute_absolute_totals(values: Float64Matrix, factors: Float64Vector) -> Float64Vector:
    """Sum |x − y| × factor for each column of `values`. An infinite factor counts the pairs that differ."""
    totals = np.empty(len(factors))

    def fill_totals(chunk: slice) -> None:
        columns = values[:, chunk].T.copy()
        columns.sort()
        _sum_sorted_differences(columns, factors[chunk], totals[chunk])

    parallel_map(fill_totals, split_range(len(factors), 1 + CELLS_PER_CHUNK // len(values)))
    return totals


@kernel()
def _sum_sorted_differences(columns: Float64Matrix, factors: Float64Vector, totals: Float64Vector) -> None:
    """Each row of `columns` is sorted, NaN last. Of n known values, k × (n − k) pairs span the k-th interval."""
    for column in range(len(columns)):
        cells, factor, known_count, total, run_start = columns[column], factors[column], columns.shape[1], 0.0, 0
        while known_count and np.isnan(cells[known_count - 1]):
            known_count -= 1
        for k in range(1, known_count):
            if cells[k] != cells[k - 1]:
                lower_sum = k - run_start if np.isinf(factor) else (cells[k] - cells[k - 1]) * factor * k
                total, run_start = total + lower_sum * (known_count - k), k
        totals[column] = total


def compute_square_totals(values: Float64Matrix, factors: Float64Vector, minima: Float64Vector) -> Float64Vector:
    """Sum ((x − y) × factor)² for each column, as the count times the sum of squared deviations from the mean.

    `minima` are subtracted first, to avoid cancellation.
    """
    sums = np.zeros((3, len(factors)))
    _sum_squared_deviations(values, factors, minima, sums)
    return sums[0]  # type: ignore[no-any-return]


@kernel()
def _sum_squared_deviations(
    values: Float64Matrix, factors: Float64Vector, minima: Float64Vector, sums: Float64Matrix
) -> None:
    totals, counts, means = sums[0], sums[1], sums[2]
    for row in range(len(values)):
        for column in range(len(factors)):
            x = (values[row, column] - minima[column]) * factors[column]
            counts[column] += x == x
            means[column] += x if x == x else 0.0
    for column in range(len(factors)):
        means[column] /= max(counts[column], 1)
    for row in range(len(values)):
        for column in range(len(factors)):
            deviation = (values[row, column] - minima[column]) * factors[column] - means[column]
            totals[column] += deviation * deviation * counts[column] if deviation == deviation else 0.0


def iterate_sampled_pairs(values: Float64Matrix) -> Iterator[tuple[Float64Matrix, Float64Matrix]]:
    """Yield chunks of pairs as their first and second rows, for terms whose total has no closed form.

    The pairs are all those of a small table, or a fixed sample of a large one's.
    """
    row_count, column_count = values.shape
    sample_size = SAMPLED_TERM_COUNT // column_count + 64
    if count_pairs(row_count) <= sample_size:
        first, second = np.triu_indices(row_count, 1)
    else:  # Every row is the first of equally many pairs, so that an outlier has its exact frequency.
        rng = np.random.default_rng(0)
        first = np.resize(rng.permutation(row_count), sample_size)
        second = (first + rng.integers(1, row_count, sample_size)) % row_count
    for chunk in split_range(len(first), 1 + TERMS_PER_CHUNK // column_count):
        yield values[first[chunk]], values[second[chunk]]


def estimate_term_totals(
    values: Float64Matrix, compute_terms: Callable[[Float64Matrix, Float64Matrix], Float64Matrix]
) -> Float64Vector:
    """Sum each column's known terms over the sampled pairs. `compute_terms` returns pairs × columns."""
    totals = np.zeros(values.shape[1])
    with np.errstate(invalid="ignore"):
        for x, y in iterate_sampled_pairs(values):
            totals += np.nansum(compute_terms(x, y), axis=0)
    return totals
