"""The consensus of a set of rankings, overall and per group."""

from itertools import compress

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Plan
from ordina.analyses.consensus_summaries import estimate_consensus_cost, split_rows, summarize_rankings, tabulate_items
from ordina.analyses.inputs.rows import resolve_rows
from ordina.core.arrays import Int64Vector
from ordina.core.clustering.distinct_rows import WeightedRows
from ordina.core.clustering.kemeny import MAX_EXACT_ITEMS
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.dissimilarity.rankings.source import validate_unranked
from ordina.core.errors import InputError, LimitError, Notice, create_warning, format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.table_writers import ResultTable
from ordina.plots.consensus import draw_mean_ranks, draw_pairwise_wins
from ordina.schemas.consensus import ConsensusRequest, ConsensusResult, ConsensusSummary, GroupConsensus
from ordina.schemas.limits import Limits

MAX_ITEMS = 5000
MAX_GROUPS = 1000


def plan_consensus(request: ConsensusRequest, limits: Limits) -> Plan:
    resolved = resolve_rows(request, limits)
    rankings = resolved.rankings
    assert rankings is not None
    validate_unranked(rankings, request.unranked)
    if (item_count := rankings.lists.item_count) > MAX_ITEMS:
        raise LimitError(f"A consensus takes at most {MAX_ITEMS:,} items, not {item_count:,}.", field="rankings")
    weights = np.ones(len(rankings.ids)) if resolved.row_weights is None else resolved.row_weights
    group_names, group_codes = list[str](), np.empty(0, np.int64)
    if request.group:
        group_names, group_codes = resolved.metadata.variables[request.group].encode_factor()
        if not 1 <= len(group_names) <= MAX_GROUPS:
            message = f"Column {format_value(request.group)} has {len(group_names):,} levels, not 1 to {MAX_GROUPS:,}."
            raise InputError(message, field="group", column=request.group)
    options = {"unranked": request.unranked, "tie_penalty": request.tie_penalty}

    def run_consensus() -> AnalysisOutput:
        summary = summarize_rankings(rankings, WeightedRows(np.arange(len(weights)), weights), options)
        groups = []
        for code, rows in enumerate(split_rows(group_codes, weights, len(group_names))):
            get_progress_monitor().report_progress("groups", (code + 1) / (len(group_names) + 1))
            name, size, weight = group_names[code], len(rows.indices), float(rows.weights.sum())
            groups.append(
                GroupConsensus(name=name, size=size, weight=weight, **summarize_rankings(rankings, rows, options))
            )
        warnings = _warn_about_consensus(summary, groups, rankings, group_codes)
        result = {"items": list(rankings.item_names), "weight": float(weights.sum()), **summary}
        result |= {"groups": groups} if request.group else {}
        return AnalysisOutput(result | resolved.describe_result(options | {"group": request.group}, warnings))

    return Plan(estimate_consensus_cost(rankings.lists, 1 + len(group_names)), run_consensus)


def _warn_about_consensus(
    summary: ConsensusSummary, groups: list[GroupConsensus], rankings: ParsedRankings, group_codes: Int64Vector
) -> list[Notice]:
    warnings = []
    if unproven := [each for each in (summary, *groups) if not each["optimal"]]:
        gap = max(1 - each["lower_bound"] / each["total_distance"] for each in unproven)
        message = (
            f"Majorities form cycles among more than {MAX_EXACT_ITEMS} items, so the ordering comes from a local "
            f"search. Its total distance is within {gap:.2%} of the minimum."
        )
        warnings.append(create_warning("consensus_not_proven", message))
    if unranked_items := list(compress(rankings.item_names, np.isnan(summary["mean_ranks"]))):
        message = f"No ranking has the items {format_values(unranked_items)}, so their positions are arbitrary."
        warnings.append(create_warning("unranked_items", message))
    if ids := [rankings.ids[row] for row in np.flatnonzero(group_codes < 0).tolist()]:
        message = f"Rows {format_values(ids)} have no `group`, so they count only in the overall consensus."
        warnings.append(create_warning("missing_metadata", message, ids))
    return warnings


def _get_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    """With groups, the overall consensus comes first, with an empty `group` cell."""
    result, items = output.result, output.result["items"]
    summaries = [result, *result.get("groups", ())]
    names = {"group": [summary.get("name") for summary in summaries]} if "groups" in result else {}
    statistics = ["weight", "total_distance", "lower_bound", "optimal", "kendall_w"]
    item_groups = {key: [name for name in cells for _ in items] for key, cells in names.items()}
    wins = {f"over {item}": column for item, column in zip(items, result["pairwise_wins"].T, strict=True)}
    return {
        "consensus": item_groups | tabulate_items(items, summaries),
        "agreement": names | {name: [summary[name] for summary in summaries] for name in statistics},
        "pairwise_wins": {"item": items} | wins,
    }


CONSENSUS = Analysis(
    name="consensus",
    path="/v1/rankings/consensus",
    summary="Consensus ranking",
    description=(
        "The Kemeny ordering, which has the least total Kendall distance to the rankings, with mean ranks, first "
        f"choices, pairwise wins and Kendall's W. It is exact for up to {MAX_EXACT_ITEMS} items."
    ),
    request=ConsensusRequest,
    result=ConsensusResult,
    example={
        "rankings": {
            "form": "orderings",
            "rows": [["tea", "coffee", "juice"], ["coffee", "tea", "juice"], ["tea", "juice", "coffee"]],
        }
    },
    plan=plan_consensus,
    writers={},
    plots={"ranks": draw_mean_ranks, "wins": draw_pairwise_wins},
    function_name="find_consensus",
    get_tables=_get_tables,
)
