"""The Kemeny ordering: the order of items with the least total Kendall distance to a set of rankings.

Placing item i before item j costs at least the smaller of the two win counts, and `excess[i, j]` more. Minimizing the
total excess is the weighted feedback arc set problem, which is NP-hard.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Matrix, Int64Vector
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor

MAX_EXACT_ITEMS = 20
MARGIN_BITS = 36  # Margins become integers of this size, so that ties are exact and their sums fit in 63 bits.
MAX_PERTURBATIONS, PERTURBATION_CELLS = 1000, 3 * 10**7  # Perturbations × items² is at most the second.
PERTURBED_ITEM_COUNT = 8
MAX_PACKED_CYCLES = 20_000


class KemenyOrdering(NamedTuple):
    items: Int64Vector  # Best first.
    optimality_gap: float  # The total distance is at most this much above the minimum.


def find_kemeny_ordering(wins: Float64Matrix, initial_order: Int64Vector) -> KemenyOrdering:
    """`wins[i, j]` is the weight of the rankings that put item i above item j. `initial_order` also breaks ties.

    After a local search, the order is split wherever no later item beats an earlier one, which loses no optimum. Parts
    of up to `MAX_EXACT_ITEMS` items are solved exactly, and larger ones by iterated local search.
    """
    unit = 2.0 ** (int(np.frexp(wins.max())[1]) - MARGIN_BITS)
    margins = _select_items(np.rint((wins - wins.T) / unit).astype(np.int64), initial_order)
    order, gap = _find_local_optimum(margins, np.arange(len(margins))), 0
    is_upset = np.tril(_select_items(margins, order) > 0).T  # [i, j]: the later item j beats i.
    last_upsets = np.where(is_upset, np.arange(len(order)), 0).max(axis=1)
    stops = np.flatnonzero(np.maximum.accumulate(last_upsets) <= np.arange(len(order))) + 1
    for start, stop in pairwise([0, *stops.tolist()]):
        if stop - start > MAX_EXACT_ITEMS:
            items = order[start:stop]
            items[:] = items[_search_iteratively(_select_items(margins, items))]
            gap += _bound_optimality_gap(_select_items(margins, items))
        elif stop - start > 1:
            items = np.sort(order[start:stop])
            order[start:stop] = items[_solve_exactly(_select_items(margins, items))]
    return KemenyOrdering(initial_order[order], gap * unit)


def _select_items(margins: Int64Matrix, items: Int64Vector) -> Int64Matrix:
    return margins.take(items, axis=0).take(items, axis=1)


def _solve_exactly(margins: Int64Matrix) -> list[int]:
    """Dynamic programming over the subsets of the items, in O(2^m × m) time."""
    get_progress_monitor().raise_if_cancelled()
    item_count, excess = len(margins), margins.clip(0)
    # The excess of placing an item after a subset is the sum of one table entry for each half of the subset's bits.
    low_bit_count = item_count // 2
    low_costs, high_costs = (
        (np.arange(2 ** len(part))[:, None] >> np.arange(len(part)) & 1) @ part
        for part in np.split(excess.T, [low_bit_count])
    )
    last_items = np.zeros(2**item_count, np.int64)
    _fill_subset_table(low_costs, high_costs, low_bit_count, np.zeros_like(last_items), last_items)
    order, subset = [], 2**item_count - 1
    while subset:
        order.append(int(last_items[subset]))
        subset ^= 1 << order[-1]
    return order[::-1]


def _find_local_optimum(margins: Int64Matrix, order: Int64Vector) -> Int64Vector:
    while _reinsert_items(margins, order):
        get_progress_monitor().raise_if_cancelled()
    return order


def _search_iteratively(margins: Int64Matrix) -> Int64Vector:
    """Permute a few random positions, return to a local optimum, and keep it unless it is worse."""
    item_count, rng = len(margins), np.random.default_rng(0)
    is_forward = ~np.tri(item_count, dtype=bool)
    best_order, best_agreement = np.arange(item_count), margins.sum(where=is_forward)
    for _ in range(min(MAX_PERTURBATIONS, PERTURBATION_CELLS // item_count**2)):
        order, positions = best_order.copy(), rng.choice(item_count, PERTURBED_ITEM_COUNT, replace=False)
        order[np.sort(positions)] = order[positions]
        agreement = _select_items(margins, _find_local_optimum(margins, order)).sum(where=is_forward)
        if agreement >= best_agreement:
            best_order, best_agreement = order, agreement
    return best_order


def _bound_optimality_gap(margins: Int64Matrix) -> int:
    """Return the excess of the identity order, minus a lower bound on that of any order.

    Every order contradicts at least one majority in each cycle of three, so a greedy packing of such cycles into the
    margins bounds the excess (Conitzer, Davenport and Kalagnanam 2006).
    """
    residuals = margins.clip(0)
    winners, losers = np.nonzero(np.tril(residuals))
    gap = int(residuals[winners, losers].sum())
    for upset in np.argsort(winners - losers, kind="stable")[:MAX_PACKED_CYCLES]:
        get_progress_monitor().raise_if_cancelled()
        winner, loser = winners[upset], losers[upset]
        between = slice(loser + 1, winner)
        capacities = np.minimum(residuals[loser, between], residuals[between, winner])
        flows = np.diff(np.minimum(np.cumsum(capacities), residuals[winner, loser]), prepend=0)
        residuals[loser, between] -= flows
        residuals[between, winner] -= flows
        gap -= int(flows.sum())
    return gap


@kernel()
def _fill_subset_table(
    low_costs: Int64Matrix, high_costs: Int64Matrix, low_bit_count: int, costs: Int64Vector, last_items: Int64Vector
) -> None:
    """For each subset, find the least excess of an order of its items, and its last item (the highest, in a tie)."""
    for subset in range(1, len(costs)):
        low, high, min_cost = subset & ((1 << low_bit_count) - 1), subset >> low_bit_count, 2**62
        for item in range(low_costs.shape[1]):
            if subset >> item & 1:
                cost = costs[subset ^ (1 << item)] + low_costs[low, item] + high_costs[high, item]
                if cost <= min_cost:
                    min_cost, last_items[subset] = cost, item
        costs[subset] = min_cost


@kernel()
def _reinsert_items(margins: Int64Matrix, order: Int64Vector) -> bool:
    """Move the item at each position of `order` to its best position. Return whether any item moved."""
    has_moved = False
    for origin in range(len(order)):
        item, target, max_gain = order[origin], origin, 0
        for step, stop in ((-1, -1), (1, len(order))):
            gain = 0
            for position in range(origin + step, stop, step):
                gain -= step * margins[item, order[position]]
                if gain > max_gain:
                    target, max_gain = position, gain
        step = 1 if target > origin else -1
        for position in range(origin, target, step):
            order[position] = order[position + step]
        order[target] = item
        has_moved |= target != origin
    return has_moved
