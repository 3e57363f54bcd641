"""The permutation engine of every test: restricted permutations, exact enumeration and p-values.

The exchangeable units are rows, or whole plots of rows. A unit never leaves its stratum. If a design has no more
distinct arrangements than the requested number of permutations, they are enumerated; otherwise they are sampled.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordina.core.arrays import Float64Vector, Int64Matrix, Int64Vector, UInt64Vector
from ordina.core.errors import LimitError
from ordina.core.groups import find_varying_rows
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

# Statistics are scaled to a magnitude of about 1. Two that are this close differ only by summation order.
TIE_TOLERANCE = 1e-12
VALUES_PER_BATCH = 2**17
MAX_STRATUM_SIZE = 2**21  # The shuffle multiplies it by 42 random bits, in an int64.


@dataclass(frozen=True)
class PermutationScheme:
    """Which rows are exchangeable under the null hypothesis, and how many permutations to draw."""

    max_count: int
    seed: int
    strata: Int64Vector  # A nonnegative code for each row.
    # A nonnegative code for each row. Plots have equal sizes, lie within one stratum, and keep their row order.
    plots: Int64Vector | None = None
    progress_range: tuple[float, float] | None = None  # The fractions of the whole computation that the test spans.

    def select_rows(self, rows: Int64Vector) -> PermutationScheme:
        """Restrict the scheme to `rows`, which must consist of whole plots."""
        plots = None if self.plots is None else self.plots[rows]
        return replace(self, strata=self.strata[rows], plots=plots, progress_range=None)

    def varies_within_plots(self, values: NDArray[Any]) -> bool:
        return self.plots is not None and bool(find_varying_rows(values, self.plots).any())

    def varies_within_strata(self, values: NDArray[Any]) -> bool:
        return bool(find_varying_rows(values, self.strata).any())


class Permutations:
    """The `count` permutations of one test, which exclude the observed arrangement if `is_exact`.

    `classes` has a code for each row, equal for rows that the statistic cannot distinguish, such as the rows of one
    group. It must be constant within plots. The default treats all rows as distinct. Each permutation depends only on
    the seed and its index, so results do not depend on batching or on the thread count.
    """

    def __init__(self, scheme: PermutationScheme, classes: Int64Vector | None = None) -> None:
        self.scheme, self.row_count = scheme, len(scheme.strata)
        strata, classes = scheme.strata, np.arange(self.row_count) if classes is None else classes
        self._plot_rows = None
        if scheme.plots is not None:
            plot_size = int(np.count_nonzero(scheme.plots == scheme.plots[0]))
            self._plot_rows = np.argsort(scheme.plots, kind="stable").reshape(-1, plot_size)
            strata, classes = strata[self._plot_rows[:, 0]], classes[self._plot_rows[:, 0]]
        if (stratum_size := np.bincount(strata).max()) > MAX_STRATUM_SIZE:
            raise LimitError(f"At most {MAX_STRATUM_SIZE:,} rows can be permuted together, not {stratum_size:,}.")
        self._enumeration = _Enumeration(strata, classes, scheme.max_count)
        self.is_exact = self._enumeration.count <= scheme.max_count
        self.count = self._enumeration.count - 1 if self.is_exact else scheme.max_count
        self._seeds = np.random.PCG64(scheme.seed).random_raw(self.count)
        self._units = np.argsort(strata, kind="stable")
        self._stratum_starts = np.searchsorted(strata[self._units], strata[self._units])

    def generate_orders(self, batch: slice, *, permutes_data: bool = False) -> Int64Matrix:
        """Return one permutation per row, such that `classes[orders]` are the arrangements.

        With `permutes_data`, the arrangements are `data[orders]` against fixed classes. That is the inverse
        permutation, and the inverse of a uniform sample is one too, so only enumerated orders change.
        """
        start, stop, _ = batch.indices(self.count)
        orders = np.empty((stop - start, len(self._units)), dtype=np.int64)
        if self.is_exact:
            self._enumeration.write_orders(start + 1, orders)
            orders = np.argsort(orders, axis=1) if permutes_data else orders
        else:
            _shuffle_units(self._seeds[batch], self._units, self._stratum_starts, orders)
        if self._plot_rows is None:
            return orders
        row_orders = np.empty((len(orders), self.row_count), dtype=np.int64)
        row_orders[:, self._plot_rows] = self._plot_rows[orders]
        return row_orders

    def compute_p_values(
        self,
        observed: ArrayLike,
        compute_statistics: Callable[[Int64Matrix], NDArray[Any]],
        *,
        permutes_data: bool = False,
        min_batch_size: int = 4,
    ) -> Float64Vector:
        """Return the fraction of arrangements, the observed one included, whose statistic is at least `observed`.

        `compute_statistics` maps orders (batch size, row_count) to statistics (batch size,) or (batch size, statistic
        count) of magnitude about 1. It is called from several threads.
        """
        thresholds = np.atleast_1d(observed) - TIE_TOLERANCE
        exceedance_counts, lock = np.ones(len(thresholds), dtype=np.int64), threading.Lock()

        def count_exceedances(batch: slice) -> None:
            if self.scheme.progress_range:
                start, stop = self.scheme.progress_range
                get_progress_monitor().report_progress(
                    "permutations", start + (stop - start) * batch.start / self.count
                )
            statistics = compute_statistics(self.generate_orders(batch, permutes_data=permutes_data))
            counts = (statistics.reshape(len(statistics), -1) >= thresholds).sum(axis=0)
            with lock:
                exceedance_counts[:] += counts

        if self.count:
            max_batch_size = max(VALUES_PER_BATCH // max(self.row_count, len(thresholds)), min_batch_size)
            batch_count = math.ceil(self.count / max_batch_size)
            parallel_map(count_exceedances, split_range(self.count, math.ceil(self.count / batch_count)))
        return exceedance_counts / (1 + self.count)


class _Enumeration:
    """The distinct arrangements of `classes` within `strata`, numbered so that 0 is the observed one.

    `count` is the product over strata of multinomial coefficients. Counting stops once it exceeds `max_count`.
    """

    def __init__(self, strata: Int64Vector, classes: Int64Vector, max_count: int) -> None:
        self.units = np.lexsort((classes, strata))
        # A cell is the units of one class in one stratum. Both are contiguous in `self.units`.
        is_stratum_start = np.diff(strata[self.units], prepend=-1) != 0
        cell_starts = np.flatnonzero(is_stratum_start | (np.diff(classes[self.units], prepend=-1) != 0))
        self.cell_bounds = np.append(cell_starts, len(strata))
        self.stratum_bounds = np.append(np.flatnonzero(is_stratum_start[cell_starts]), len(cell_starts))  # In cells.
        self.stratum_counts = np.ones(len(self.stratum_bounds) - 1, dtype=np.int64)
        self.count = 1
        for cell in np.flatnonzero(~is_stratum_start[cell_starts]):
            stratum = np.searchsorted(self.stratum_bounds, cell, "right") - 1
            preceding_count = int(cell_starts[cell] - cell_starts[self.stratum_bounds[stratum]])
            cell_size = int(self.cell_bounds[cell + 1] - cell_starts[cell])
            # C(n, k) ≥ 2ᵏ for k ≤ n / 2, so the cap on k avoids huge integers and still exceeds `max_count`.
            factor = math.comb(preceding_count + cell_size, min(preceding_count, cell_size, max_count.bit_length()))
            self.count *= factor
            if self.count > max_count:
                break
            self.stratum_counts[stratum] *= factor

    def write_orders(self, first_index: int, orders: Int64Matrix) -> None:
        scratch = np.empty_like(self.cell_bounds)
        _unrank_arrangements(
            first_index, self.units, self.cell_bounds, self.stratum_bounds, self.stratum_counts, scratch, orders
        )


@kernel()
def _unrank_arrangements(
    first_index: int,
    units: Int64Vector,
    cell_bounds: Int64Vector,
    stratum_bounds: Int64Vector,
    stratum_counts: Int64Vector,
    remaining_counts: Int64Vector,
    orders: Int64Matrix,
) -> None:
    """Write consecutive arrangements. An index has one mixed-radix digit per stratum: a lexicographic multiset rank."""
    for row in range(len(orders)):
        index = first_index + row
        for stratum in range(len(stratum_counts)):
            count, first_cell, stop_cell = stratum_counts[stratum], stratum_bounds[stratum], stratum_bounds[stratum + 1]
            rank, index = index % count, index // count
            for cell in range(first_cell, stop_cell):
                remaining_counts[cell] = cell_bounds[cell + 1] - cell_bounds[cell]
            stop = cell_bounds[stop_cell]
            for position in range(cell_bounds[first_cell], stop):
                for cell in range(first_cell, stop_cell):
                    completion_count = count * remaining_counts[cell] // (stop - position)
                    if rank < completion_count:
                        orders[row, units[position]] = units[cell_bounds[cell + 1] - remaining_counts[cell]]
                        remaining_counts[cell] -= 1
                        count = completion_count
                        break
                    rank -= completion_count


@kernel()
def _shuffle_units(seeds: UInt64Vector, units: Int64Vector, stratum_starts: Int64Vector, orders: Int64Matrix) -> None:
    """Run the inside-out Fisher–Yates shuffle within each stratum, with one SplitMix64 generator per seed."""
    for index in range(len(seeds)):
        state, order = seeds[index], orders[index]
        for position in range(len(units)):
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            start = stratum_starts[position]
            # 42 random bits times a count below 2²¹ fit in an int64. Unsigned indices need no wraparound check.
            offset = (np.int64(bits >> np.uint64(22)) * (position - start + 1)) >> 42
            unit, other_unit = np.uint64(units[position]), np.uint64(units[np.uint64(start + offset)])
            order[unit] = order[other_unit]
            order[other_unit] = unit
