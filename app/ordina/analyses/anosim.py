"""ANOSIM, the rank-based test of differences between groups."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.design_check import estimate_design_check_seconds, find_confounders, warn_confounders
from ordina.analyses.inputs.complete_pairs import compute_complete_pairs, validate_complete_source
from ordina.analyses.inputs.design import StudyDesign
from ordina.analyses.inputs.sources import resolve_source
from ordina.analyses.permutation_results import (
    EXAMPLE_OBSERVATIONS,
    convert_records,
    describe_groups,
    describe_pairs,
    describe_permutations,
    estimate_pairwise_work,
    get_design_tables,
    resolve_pairwise_options,
    warn_untested_pairs,
)
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.errors import InputError
from ordina.core.ordination.landmarks import compute_landmark_mds
from ordina.core.statistics.anosim import run_anosim, run_anosim_on_pair
from ordina.core.statistics.pairwise import compare_group_pairs
from ordina.core.statistics.within_group_sums import estimate_within_group_seconds
from ordina.io.table_writers import ResultTable, write_table_csv
from ordina.plots.permutation_tests import draw_anosim_map
from ordina.schemas.anosim import AnosimRequest, AnosimResult
from ordina.schemas.limits import Limits


def plan_anosim(request: AnosimRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits)
    source, design = resolved.source, StudyDesign(request, resolved)
    group = design.resolve_group(request.group)
    validate_complete_source(source, "ANOSIM", squares=False)
    options: dict[str, Any] = design.options | {"group": request.group} | resolve_pairwise_options(request, group)

    def run_test() -> AnalysisOutput:
        values, unit, conversions = compute_complete_pairs(source, "ANOSIM", squares=False)
        if values.min() == values.max():
            raise InputError("All dissimilarities are equal, so there is nothing to rank. Check the input and metric.")
        result: dict[str, Any] = run_anosim(values, group.codes, design.scheme)._asdict()
        confounders = find_confounders(design, {request.group: group.codes}, {})
        warnings = warn_confounders(confounders)
        result |= describe_permutations(result.pop("permutations"), warnings)
        result |= {"groups": describe_groups(group), "confounders": confounders}
        if request.pairwise:
            test_pair = partial(run_anosim_on_pair, values, group.codes)
            comparisons = compare_group_pairs(group.codes, design.scheme, options["p_adjustment"], test_pair)
            result["pairwise"] = describe_pairs(comparisons, group, ["r"])
            warnings += warn_untested_pairs(result["pairwise"])
        drawing = {"points": compute_landmark_mds(values) * unit, "groups": group.describe_for_plot()}
        drawing |= collect_plot_factors(resolved)
        return AnalysisOutput(result | conversions | resolved.describe_result(options, warnings), drawing)

    pair_count = count_pairs(source.row_count)
    seconds = estimate_within_group_seconds(source.row_count, design.scheme.max_count) + 1e-7 * pair_count
    if request.pairwise:
        seconds *= 1 + estimate_pairwise_work(group)
    seconds += pair_count * source.pair_seconds + estimate_design_check_seconds(design, 1)
    memory_bytes = (72 if request.pairwise else 56) * pair_count + 8 * design.scheme.max_count
    return Plan(Cost(seconds, memory_bytes, pair_count), run_test)


def get_anosim_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    column_names = ["r", "p_value", "mean_rank_between", "mean_rank_within"]
    return {"anosim": convert_records([output.result], column_names)} | get_design_tables(output)


def write_anosim_csv(output: AnalysisOutput) -> Iterable[bytes]:
    """Write the overall test, followed by any pairwise tests."""
    pairs = [pair | {"test": "pairwise"} for pair in output.result.get("pairwise", ())]
    column_names = ["test", "r", "p_value", *(("first", "second", "adjusted_p_value") if pairs else ())]
    return write_table_csv(convert_records([{**output.result, "test": "anosim"}, *pairs], column_names))


ANOSIM = Analysis(
    name="anosim",
    path="/v1/anosim",
    summary="Test whether groups differ, by ranks",
    description="ANOSIM: whether the dissimilarities between groups rank higher than those within groups.",
    request=AnosimRequest,
    result=AnosimResult,
    example={"observations": EXAMPLE_OBSERVATIONS, "metric": "bray_curtis", "group": "soil"},
    plan=plan_anosim,
    writers={"csv": write_anosim_csv},
    plots={"map": draw_anosim_map},
    function_name="run_anosim",
    get_tables=get_anosim_tables,
)
