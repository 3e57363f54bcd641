"""Disparities: the values closest to a configuration's distances that the model permits."""

from dataclasses import dataclass

import numpy as np

from ordina.core.arrays import Float64Vector, UInt32Matrix, UInt32Vector
from ordina.core.ordination.nmds.kernels import KernelInt, fast_helper, fast_kernel, sum_products
from ordina.core.ordination.nmds.options import Monotonicity, Ties
from ordina.core.ordination.nmds.ranking import PairRanking, rank_pairs, sort_ties_by_distance
from ordina.core.runtime.threads import parallel_map, split_range

VALUES_PER_CHUNK = 2**16


@dataclass(frozen=True)
class MonotoneRegression:
    """Kruskal's isotonic regression (weak monotonicity) or Guttman's rank images (strong)."""

    ranking: PairRanking
    ties: Ties
    monotonicity: Monotonicity

    def sort_ties(self, distances: Float64Vector) -> None:
        """Reorder `distances`, which follow the ranking, and the ranking itself as `fit_disparities` requires."""
        if self.ties == "primary":
            sort_ties_by_distance(distances, self.ranking)

    def fit_disparities(self, distances: Float64Vector) -> tuple[Float64Vector, Float64Vector]:
        """Return the disparities, and the targets that replace them in the gradient. May overwrite `distances`."""
        if self.monotonicity == "weak":
            _fit_isotonic(self._average_ties(distances))
            return distances, distances  # A projection, so the gradient can treat it as constant.
        distance_order = np.argsort(distances)
        rank_images = self._average_ties(distances[distance_order])
        # Each distance is also another pair's rank image, so its gradient includes that pair's residual.
        image_residuals = np.empty_like(rank_images)
        image_residuals[distance_order] = self._average_ties(distances - rank_images)
        return rank_images, image_residuals + rank_images

    def _average_ties(self, values: Float64Vector) -> Float64Vector:
        if self.ties == "secondary":
            _average_ranges(values, self.ranking.tie_ranges)
        return values


@dataclass(frozen=True)
class LinearRegression:
    """Least squares with an intercept and a nonnegative slope. It has the methods of `MonotoneRegression`."""

    ranking: PairRanking
    standardized_values: Float64Vector  # The sorted dissimilarities, with a mean of 0 and a sum of squares of 1.

    def sort_ties(self, distances: Float64Vector) -> None:
        """The order within ties does not affect a linear fit."""

    def fit_disparities(self, distances: Float64Vector) -> tuple[Float64Vector, Float64Vector]:
        mean, slope = distances.mean(), max(sum_products(distances, self.standardized_values), 0.0)
        np.multiply(self.standardized_values, slope, out=distances)
        distances += mean
        return distances, distances


def regress_distances(
    dissimilarities: Float64Vector, distances: Float64Vector, ties: Ties, monotonicity: Monotonicity
) -> tuple[Float64Vector, Float64Vector]:
    """Return each pair's mid-rank, with ties as the regression defines them, and its disparity. NaN stays NaN."""
    ranking, _ = rank_pairs(dissimilarities)
    ranks, disparities = np.full((2, len(dissimilarities)), np.nan)
    sorted_ranks = np.arange(1.0, len(ranking.slots) + 1)
    _average_ranges(sorted_ranks, ranking.tie_ranges)
    ranks[ranking.slots] = sorted_ranks
    regression = MonotoneRegression(ranking, ties, monotonicity)
    regression.sort_ties(distances[ranking.slots])
    disparities[ranking.slots] = regression.fit_disparities(distances[ranking.slots])[0]
    return ranks, disparities


@fast_helper(forceinline=True)
def push_block(
    sums: Float64Vector, counts: UInt32Vector, block_count: KernelInt, total: float, count: KernelInt
) -> np.int64:
    """Push a block onto the stack of pool-adjacent-violators, merging while means decrease. Return the stack size."""
    while block_count > 0 and sums[np.uint64(block_count - 1)] * count > total * counts[np.uint64(block_count - 1)]:
        block_count -= 1
        total += sums[np.uint64(block_count)]
        count += counts[np.uint64(block_count)]
    sums[np.uint64(block_count)], counts[np.uint64(block_count)] = total, count
    return np.int64(block_count + 1)


def _fit_isotonic(values: Float64Vector) -> None:
    """Pool adjacent violators in place: within chunks in parallel, and then among the chunks' blocks."""
    counts, block_count = np.ones(len(values), dtype=np.uint32), len(values)
    if len(values) > VALUES_PER_CHUNK:
        chunks, block_count = split_range(len(values), VALUES_PER_CHUNK), 0
        pooled_counts = parallel_map(lambda chunk: _pool_blocks(values[chunk], counts[chunk]), chunks)
        for chunk, pooled_count in zip(chunks, pooled_counts, strict=True):
            for array in (values, counts):
                array[block_count : block_count + pooled_count] = array[chunk][:pooled_count]
            block_count += pooled_count
    _expand_blocks(values, counts, _pool_blocks(values[:block_count], counts[:block_count]))


@fast_kernel()
def _pool_blocks(sums: Float64Vector, counts: UInt32Vector) -> int:
    """Merge blocks in place until their means increase. Return the number of blocks."""
    block_count = np.int64(0)
    for index in range(len(sums)):
        block_count = push_block(sums, counts, block_count, sums[index], np.int64(counts[index]))
    return int(block_count)


@fast_kernel()
def _expand_blocks(values: Float64Vector, counts: UInt32Vector, block_count: int) -> None:
    """Replace the block sums at the start of `values` with each block's mean, repeated for all of its members."""
    stop = len(values)
    for block in range(block_count - 1, -1, -1):
        mean, block_values = values[block] / counts[block], values[stop - counts[block] : stop]
        for index in range(len(block_values)):
            block_values[index] = mean
        stop -= len(block_values)


@fast_kernel()
def _average_ranges(values: Float64Vector, ranges: UInt32Matrix) -> None:
    for range_index in range(len(ranges)):
        range_values, total = values[ranges[range_index, 0] : ranges[range_index, 1]], 0.0
        for index in range(len(range_values)):
            total += range_values[index]
        for index in range(len(range_values)):
            range_values[index] = total / len(range_values)
