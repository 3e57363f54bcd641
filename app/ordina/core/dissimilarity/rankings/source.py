"""Validation of rankings against a metric, and construction of their dissimilarity source."""

from collections.abc import Mapping
from functools import partial
from math import log2
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ordina.core.dissimilarity.rankings.lists import RankedLists, compute_canonical_rows, compute_rank_matrix
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS, RankingMetricDefinition
from ordina.core.dissimilarity.rankings.pairwise import build_pairwise_block_function
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.dissimilarity.rankings.vectorized import DenseRanks
from ordina.core.dissimilarity.source import ComputedSource, QueryGroup, divide_block_functions
from ordina.core.errors import Suggestion, format_values

Unranked = Literal["last", "ignore"]

PAIR_OVERHEAD_SECONDS = 5e-10  # The cost of one pair that does not depend on the item count.
# A fast path needs the dense rank matrix, which may be this many times larger than the lists.
MAX_DENSE_EXPANSION = 2
MAX_SMALL_DENSE_EXPANSION = 32
MAX_SMALL_DENSE_CELLS = 2**24


class RankingDistances:
    """Distances to a set of reference rankings, on the metric's fast path where it has one for them.

    `unranked` ties the missing items of a list last, or restricts each pair to its common items. `normalize` divides
    each distance by the metric's maximum for the number of items compared. `parameters` has a value for each of the
    metric's declared parameters. Every path is exact, so the choice of path never changes a distance.
    """

    def __init__(
        self,
        rankings: ParsedRankings,
        metric: RankingMetricDefinition,
        parameters: Mapping[str, Any],
        *,
        unranked: Unranked | None,
        normalize: bool,
    ) -> None:
        self.rankings, self.metric, self.parameters = rankings, metric, parameters
        self.unranked, self.normalize = unranked, normalize
        self.reference = self._prepare_rankings(rankings)
        _, block_function, pair_seconds, is_complete = self._bind_rows(self.reference)
        ranks = self.reference.dense_ranks
        get_cells = ranks.values.view if ranks else partial(compute_canonical_rows, rankings.lists)
        self.source = ComputedSource(
            get_cells, block_function, rankings.ids, (), pair_seconds, metric.is_squared, is_complete
        )

    def attach_queries(self, queries: ParsedRankings) -> ComputedSource:
        """Return a source with `queries`, which rank the same items, after the reference rows."""
        return self.source.append_queries(queries.ids, [self._bind_rows(self._prepare_rankings(queries))])

    def export_state(self) -> dict[str, Any]:
        """Return everything that `from_state` needs, as JSON values and arrays."""
        return {
            "rankings": self.rankings._asdict() | {"lists": self.rankings.lists._asdict()},
            "metric": self.metric.name,
            "parameters": dict(self.parameters),
            "unranked": self.unranked,
            "normalize": self.normalize,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        rankings = ParsedRankings(**state["rankings"] | {"lists": RankedLists(**state["rankings"]["lists"])})
        metric = RANKING_METRICS[state["metric"]]
        return cls(rankings, metric, state["parameters"], unranked=state["unranked"], normalize=state["normalize"])

    def _prepare_rankings(self, rankings: ParsedRankings) -> _PreparedRankings:
        """Validate the rankings against the options, and expand them to a rank matrix if a fast path can use it."""
        lists = rankings.lists
        min_length = int(lists.lengths.min())
        is_partial = min_length < lists.item_count
        has_ties_last = self.unranked == "last" and min_length < lists.item_count - 1
        validate_unranked(rankings, self.unranked)
        if not self.metric.takes_ties:
            _validate_no_ties(rankings, self.metric, has_ties_last)
        dense_ranks = None
        if not (is_partial and self.unranked == "ignore") and _is_dense_matrix_affordable(lists):
            dense_ranks = DenseRanks(compute_rank_matrix(lists), rankings.first_tied_row >= 0 or has_ties_last)
        return _PreparedRankings(lists, min_length, float(lists.lengths.mean()), dense_ranks)

    def _bind_rows(self, rows: _PreparedRankings) -> QueryGroup:
        reference, metric, item_count = self.reference, self.metric, rows.lists.item_count
        min_common_count = rows.min_length + reference.min_length - item_count
        uses_common_items = self.unranked == "ignore" and min_common_count < item_count
        fast_path = None
        if rows.dense_ranks and reference.dense_ranks:
            fast_path = metric.build_fast_path(rows.dense_ranks, reference.dense_ranks, **self.parameters)
        if fast_path:
            block_function, pair_seconds = fast_path
            if self.normalize:
                block_function = divide_block_functions(block_function, metric.compute_maximum(item_count))
        else:
            divisors = (
                metric.compute_maximum(np.arange(item_count + 1.0)) if self.normalize else np.ones(item_count + 1)
            )
            divisors[:2] = np.nan  # The distance over fewer than two items is undefined.
            tie_penalty = self.parameters.get("tie_penalty", 0.0)
            block_function = build_pairwise_block_function(
                metric.kernel, rows.lists, reference.lists, uses_common_items, tie_penalty, divisors
            )
            length = (rows.mean_length + reference.mean_length) / 2 + 2
            pair_seconds = 1.5e-9 * length * (6 + log2(length))
        is_complete = not uses_common_items or min_common_count >= 2
        indices = np.arange(len(rows.lists.lengths))
        return QueryGroup(indices, block_function, PAIR_OVERHEAD_SECONDS + pair_seconds, is_complete)


class _PreparedRankings(NamedTuple):
    lists: RankedLists
    min_length: int
    mean_length: float
    dense_ranks: DenseRanks | None


def validate_unranked(rankings: ParsedRankings, unranked: Unranked | None) -> None:
    """Require the option `unranked` if any ranking is incomplete."""
    lists = rankings.lists
    if unranked or lists.lengths.min() == lists.item_count:
        return
    row = int((lists.lengths < lists.item_count).argmax())
    missing_items = np.setdiff1d(np.arange(lists.item_count), lists.items[row, : lists.lengths[row]]).tolist()
    suggestions = [
        Suggestion(message="Unranked items are tied last, as on a ballot", options={"unranked": "last"}),
        Suggestion(message="Unranked items are unknown", options={"unranked": "ignore"}),
    ]
    raise rankings.create_row_error(
        row,
        f"leaves {format_values([rankings.item_names[item] for item in missing_items])} unranked. "
        "Set `unranked` to `last` (tied at the bottom) or `ignore` (compare the items that both rank).",
        [] if rankings.field == "queries" else suggestions,  # A stored model's option cannot be changed.
    )


def _validate_no_ties(rankings: ParsedRankings, metric: RankingMetricDefinition, has_ties_last: bool) -> None:
    hint = f"and `{metric.name}` takes no ties. Choose a `metric` such as `kendall`."
    if rankings.first_tied_row >= 0:
        raise rankings.create_row_error(rankings.first_tied_row, f"has a tie, {hint}")
    if has_ties_last:
        row = int((rankings.lists.lengths < rankings.lists.item_count - 1).argmax())
        raise rankings.create_row_error(row, f"ties its unranked items, {hint}")


def _is_dense_matrix_affordable(lists: RankedLists) -> bool:
    row_count, max_length = map(int, lists.items.shape)
    is_small = row_count * lists.item_count <= MAX_SMALL_DENSE_CELLS
    return lists.item_count <= max_length * (MAX_SMALL_DENSE_EXPANSION if is_small else MAX_DENSE_EXPANSION)
