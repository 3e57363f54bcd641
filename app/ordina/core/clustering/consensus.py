"""Summaries of a weighted set of rankings: mean ranks, first choices, pairwise wins and the Kemeny ordering."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.clustering.distinct_rows import WeightedRows
from ordina.core.clustering.kemeny import find_kemeny_ordering
from ordina.core.clustering.row_hashes import rank_names
from ordina.core.dissimilarity.rankings.lists import RankedLists
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.numerics import divide_or_nan
from ordina.core.runtime.kernels import kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range

CELLS_PER_CHUNK = 2**18
ITEM_PAIRS_PER_CHUNK = 2**25


class ItemStatistics(NamedTuple):
    """By item. A mean is over the rankings that give the item a rank, and NaN if there are none."""

    mean_ranks: Float64Vector
    rank_variances: Float64Vector
    first_choice_fractions: Float64Vector  # Items tied for first share the ranking's weight equally.

    def compute_kendall_w(self) -> float:
        """Return the coefficient of concordance, corrected for ties. Every ranking must rank every item."""
        between_items = self.mean_ranks.var()
        total = between_items + self.rank_variances.mean()
        return float(between_items / total) if total > 0 else np.nan


class Consensus(NamedTuple):
    ordering: Int64Vector
    total_distance: float
    optimality_gap: float
    pairwise_wins: Float64Matrix  # [i, j]: the weight of the rankings that put item i above item j.
    statistics: ItemStatistics


def compute_item_statistics(lists: RankedLists, rows: WeightedRows, *, is_unranked_last: bool) -> ItemStatistics:
    """Summarize the mid-ranks in `rows` of `lists`, in time proportional to their listed cells."""
    item_count, max_length = lists.item_count, max(lists.items.shape[1], 1)
    moments, first_choices = np.zeros((3, item_count)), np.zeros(item_count)
    for chunk in split_range(len(rows.indices), 1 + max(CELLS_PER_CHUNK, item_count) // max_length):
        get_progress_monitor().raise_if_cancelled()
        indices, weights = rows.indices[chunk], rows.weights[chunk]
        ranks, lengths = lists.doubled_ranks[indices] / 2, lists.lengths[indices]
        is_listed = ranks > 0
        is_first = is_listed & (ranks == ranks[:, :1])
        items, listed_ranks, cell_weights = lists.items[indices][is_listed], ranks[is_listed], weights.repeat(lengths)
        first_choice_weights = (weights / np.maximum(is_first.sum(axis=1), 1)).repeat(lengths) * is_first[is_listed]
        first_choices += np.bincount(items, first_choice_weights, item_count)
        for power in range(3):
            terms = listed_ranks**power
            if is_unranked_last:  # Every item gets the last rank, and the listed ones are corrected.
                last_terms = ((lengths + item_count + 1) / 2) ** power
                moments[power] += weights @ last_terms
                terms -= last_terms.repeat(lengths)
            moments[power] += np.bincount(items, cell_weights * terms, item_count)
    means, mean_squares = divide_or_nan(moments[1:], moments[0])
    return ItemStatistics(means, (mean_squares - means**2).clip(0), first_choices / (first_choices.sum() or 1))


def find_consensus(
    rankings: ParsedRankings, rows: WeightedRows, *, is_unranked_last: bool, tie_penalty: float
) -> Consensus:
    """Find the strict ordering with the least weighted Kendall distance to `rows` of `rankings`.

    Unless unranked items are tied last, each ranking is compared on the items that it lists. Ties between optimal
    orderings are broken by mean rank and then by item name, so they do not depend on the order of the rows.
    """
    lists = rankings.lists
    wins, ties = np.zeros((2, lists.item_count, lists.item_count))
    for chunk in split_range(len(rows.indices), 1 + ITEM_PAIRS_PER_CHUNK // max(lists.items.shape[1], 1) ** 2):
        get_progress_monitor().raise_if_cancelled()
        _count_item_pairs(lists, rows.indices[chunk], rows.weights[chunk], wins, ties)
    if is_unranked_last:
        # Item i also beats j in the rankings that list i but not j.
        wins = (ties.diagonal()[:, None] - wins.T - ties - ties.T).clip(0)
        tied_weight = max(rows.weights.sum() * len(wins) * (len(wins) - 1) / 2 - wins.sum(), 0)
    else:
        tied_weight = ties.sum(where=~np.eye(len(ties), dtype=bool))
    statistics = compute_item_statistics(lists, rows, is_unranked_last=is_unranked_last)
    initial_order = np.lexsort((rank_names(rankings.item_names), statistics.mean_ranks.round(9)))
    ordering, optimality_gap = find_kemeny_ordering(wins, initial_order)
    discordant_weight = np.tril(wins[np.ix_(ordering, ordering)]).sum()
    return Consensus(ordering, float(discordant_weight + tie_penalty * tied_weight), optimality_gap, wins, statistics)


@kernel()
def _count_item_pairs(
    lists: RankedLists, rows: Int64Vector, weights: Float64Vector, wins: Float64Matrix, ties: Float64Matrix
) -> None:
    """Add each row's weight to `wins` or `ties` for every pair of its items in list order, and to ties[item, item]."""
    for index in range(len(rows)):
        row, weight = rows[index], weights[index]
        items, ranks = lists.items[row, : lists.lengths[row]], lists.doubled_ranks[row]
        for position in range(len(items)):
            item, later = items[position], position
            while later < len(items) and ranks[later] == ranks[position]:
                ties[item, items[later]] += weight
                later += 1
            for other in items[later:]:
                wins[item, np.uint64(other)] += weight
