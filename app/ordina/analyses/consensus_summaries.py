"""The consensus of a group of rankings, its cost and its table, shared by the consensus and clusters analyses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ordina.analyses.analysis import Cost
from ordina.analyses.inputs.sources import SERIALIZATION_SECONDS
from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.clustering.consensus import find_consensus
from ordina.core.clustering.distinct_rows import WeightedRows
from ordina.core.clustering.kemeny import MAX_EXACT_ITEMS
from ordina.core.dissimilarity.rankings.lists import RankedLists
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.groups import split_rows_by_group
from ordina.schemas.consensus import ConsensusSummary

WORKING_MATRIX_COUNT = 9  # Item × item matrices that exist at once during one search.
MAX_SEARCH_SECONDS = 0.3  # Of the exact or the iterated search, apart from the part that grows with the item pairs.


def split_rows(codes: Int64Vector, weights: Float64Vector, group_count: int) -> list[WeightedRows]:
    """Return the rows of each group from 0 to `group_count` − 1. Rows with the code −1 are in none."""
    return [WeightedRows(rows, weights[rows]) for rows in split_rows_by_group(codes, group_count)]


def summarize_rankings(rankings: ParsedRankings, rows: WeightedRows, options: Mapping[str, Any]) -> ConsensusSummary:
    """Return the consensus of `rows`, under the resolved `unranked` and `tie_penalty` in `options`."""
    is_unranked_last, lists = options["unranked"] == "last", rankings.lists
    tie_penalty = options.get("tie_penalty", 0.5)
    consensus = find_consensus(rankings, rows, is_unranked_last=is_unranked_last, tie_penalty=tie_penalty)
    is_complete = is_unranked_last or (lists.lengths[rows.indices] == lists.item_count).all()
    kendall_w = consensus.statistics.compute_kendall_w() if is_complete else np.nan
    return ConsensusSummary(
        ordering=[rankings.item_names[item] for item in consensus.ordering.tolist()],
        total_distance=consensus.total_distance,
        optimal=not consensus.optimality_gap,
        lower_bound=consensus.total_distance - consensus.optimality_gap,
        mean_ranks=consensus.statistics.mean_ranks,
        first_choice_fractions=consensus.statistics.first_choice_fractions,
        pairwise_wins=consensus.pairwise_wins,
        kendall_w=None if np.isnan(kendall_w) else kendall_w,
    )


def estimate_consensus_cost(lists: RankedLists, summary_count: int) -> Cost:
    """Estimate the cost of `summary_count` summaries, which together cover each ranking at most twice."""
    cell_count, exact_item_count = lists.item_count**2, min(lists.item_count, MAX_EXACT_ITEMS)
    search_seconds = MAX_SEARCH_SECONDS * 2.0 ** (exact_item_count - MAX_EXACT_ITEMS) + 5e-4
    seconds = summary_count * (search_seconds + cell_count * (4e-7 + SERIALIZATION_SECONDS))
    seconds += min(summary_count, 2) * float(lists.lengths @ (lists.lengths * 5e-10 + 5e-8))
    memory_bytes = 8 * cell_count * (WORKING_MATRIX_COUNT + 2 * summary_count) + 16 * 2**exact_item_count
    memory_bytes += 64 * len(lists.lengths) + 80 * min(lists.items.size, 2**19)
    return Cost(seconds, memory_bytes, summary_count * cell_count)


def tabulate_items(items: Sequence[str], summaries: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return one row per item for each of `summaries`, in its consensus order."""
    indices_by_item = {item: index for index, item in enumerate(items)}
    ordered_items = [item for summary in summaries for item in summary["ordering"]]
    cells = np.repeat(np.arange(len(summaries)), len(items)), [indices_by_item[item] for item in ordered_items]
    return {
        "position": np.tile(np.arange(1, len(items) + 1), len(summaries)),
        "item": ordered_items,
        "mean_rank": np.array([summary["mean_ranks"] for summary in summaries])[cells],
        "first_choice_fraction": np.array([summary["first_choice_fractions"] for summary in summaries])[cells],
    }
