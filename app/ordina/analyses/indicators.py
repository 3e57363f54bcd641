"""The columns of an abundance table that distinguish groups: indicator values and SIMPER."""

from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.design_check import estimate_design_check_seconds, find_confounders, warn_confounders
from ordina.analyses.inputs.design import Factor, StudyDesign
from ordina.analyses.inputs.sources import resolve_source
from ordina.analyses.permutation_results import (
    EXAMPLE_OBSERVATIONS,
    convert_records,
    describe_groups,
    describe_permutations,
    get_design_tables,
    validate_pairwise_group_count,
)
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.errors import InputError, Notice, create_warning
from ordina.core.numerics import convert_nan_to_none
from ordina.core.ordination.landmarks import PREVIEW_LANDMARK_COUNT, compute_landmark_mds
from ordina.core.statistics.indicators import IndicatorTest, run_indicator_test
from ordina.core.statistics.pairwise import adjust_p_values
from ordina.core.statistics.simper import SimperPair, compute_simper
from ordina.core.table.table import Table
from ordina.core.table.validation import validate_cells
from ordina.io.table_writers import ResultTable
from ordina.plots.permutation_tests import draw_indicators, draw_ordination
from ordina.plots.wording import SIGNIFICANCE_LEVEL
from ordina.schemas.indicators import Indicator, IndicatorsRequest, IndicatorsResult, Simper
from ordina.schemas.limits import Limits
from ordina.schemas.sources import RowsRequest

SIMPER_ENTRY_BYTES = 250  # One column of one pair of groups, as entries of the result's dictionaries.


class _RequestWithMetricOptions(RowsRequest, IndicatorsRequest):
    """The request with the other distance options at their defaults, as `resolve_source` needs it."""


def plan_indicators(request: IndicatorsRequest, limits: Limits) -> Plan:
    resolved = resolve_source(_RequestWithMetricOptions.model_construct(**vars(request)), limits)
    del resolved.options["scale"]
    table, design = resolved.abundances, StudyDesign(request, resolved)
    assert table is not None  # Bray–Curtis is an abundance metric.
    group = design.resolve_group(request.group)
    _validate_abundances(table)
    if request.simper:
        validate_pairwise_group_count(group, "simper")
    options = request.model_dump(include={"group", "p_adjustment", "simper"}) | design.options

    def run_test() -> AnalysisOutput:
        names = [column.name for column in table.columns]
        occurring_columns = np.flatnonzero(table.values.any(axis=0))
        test = run_indicator_test(table.values[:, occurring_columns], group.codes, design.scheme)
        adjusted_p_values = adjust_p_values(test.p_values, request.p_adjustment)
        confounders = find_confounders(design, {request.group: group.codes}, {})
        warnings = warn_confounders(confounders) + _warn_too_few_permutations(test, adjusted_p_values)
        result = {
            "indicators": _describe_indicators(test, adjusted_p_values, names, occurring_columns, group),
            "groups": describe_groups(group),
            "confounders": confounders,
            **describe_permutations(test.permutations, warnings),
        }
        if request.simper:
            pairs = compute_simper(table.values * [column.weight for column in table.columns], group.codes)
            result["simper"] = [_describe_simper(pair, names, group) for pair in pairs]
        drawing = {"points": compute_landmark_mds(resolved.source), "groups": group.describe_for_plot()}
        drawing |= collect_plot_factors(resolved)
        return AnalysisOutput(result | resolved.describe_result(options, warnings), drawing)

    cost = _estimate_cost(table.values, group, design.scheme.max_count, request.simper)
    seconds = PREVIEW_LANDMARK_COUNT * len(table.ids) * resolved.source.pair_seconds + estimate_design_check_seconds(
        design, 1
    )
    return Plan(cost._replace(seconds=cost.seconds + seconds), run_test)


def _validate_abundances(table: Table) -> None:
    validate_cells(table, np.isnan(table.values), "An absence must be 0.")
    if not table.values.any():
        raise InputError("Every abundance is 0, so there is nothing to test.", field="observations")


def _estimate_cost(abundances: Float64Matrix, group: Factor, permutation_count: int, has_simper: bool) -> Cost:
    (row_count, column_count), nonzero_count, sizes = (
        abundances.shape,
        int(np.count_nonzero(abundances)),
        group.level_sizes,
    )
    cell_count = column_count * len(sizes)
    seconds = (
        1e-3 + 2e-8 * abundances.size + permutation_count * (2e-9 * (nonzero_count + cell_count) + 1e-8 * row_count)
    )
    memory_bytes = 24 * abundances.size + 64 * (nonzero_count + cell_count) + 1000 * column_count + 2000 * row_count
    if has_simper:
        entry_count = count_pairs(len(sizes)) * column_count
        seconds += (row_count**2 - int(sizes @ sizes)) / 2 * (5e-9 + 4e-10 * column_count) + 1e-6 * entry_count
        memory_bytes += SIMPER_ENTRY_BYTES * entry_count
    return Cost(seconds, memory_bytes + 8 * permutation_count)


def _warn_too_few_permutations(test: IndicatorTest, adjusted_p_values: Float64Vector) -> list[Notice]:
    """Warn if columns that no permutation matched are still not significant after the adjustment."""
    permutations, min_adjusted_p_value = test.permutations, adjusted_p_values.min()
    is_at_floor = test.p_values.min() * (permutations.count + 1) < 1.5
    if permutations.is_exact or not is_at_floor or min_adjusted_p_value <= SIGNIFICANCE_LEVEL:
        return []
    message = (
        f"With {permutations.count:,} permutations and {len(adjusted_p_values):,} columns, even the smallest possible "
        f"p-value is adjusted to {min_adjusted_p_value:.3g}. Raise `permutations`, remove rare columns with "
        "`min_column_occurrences`, or control the false discovery rate with `p_adjustment`."
    )
    return [create_warning("few_permutations", message)]


def _describe_indicators(
    test: IndicatorTest, adjusted_p_values: Float64Vector, names: list[str], tested_columns: Int64Vector, group: Factor
) -> list[Indicator]:
    indicators = [
        Indicator(name=name, group=None, indval=0.0, specificity=0.0, fidelity=0.0, p_value=None, adjusted_p_value=None)
        for name in names
    ]
    vectors = tested_columns, test.groups, test.specificities, test.fidelities, test.p_values, adjusted_p_values
    for column, code, specificity, fidelity, p_value, adjusted in zip(
        *(each.tolist() for each in vectors), strict=True
    ):
        indicators[column] = Indicator(
            name=names[column],
            group=group.level_names[code],
            indval=specificity * fidelity,
            specificity=specificity,
            fidelity=fidelity,
            p_value=p_value,
            adjusted_p_value=adjusted,
        )
    return sorted(indicators, key=lambda indicator: -indicator["indval"])


def _describe_simper(pair: SimperPair, names: list[str], group: Factor) -> Simper:
    order = np.argsort(-pair.contributions, kind="stable")
    sorted_names = [names[column] for column in order.tolist()]
    deviations = convert_nan_to_none(pair.standard_deviations[order])
    return Simper(
        first=group.level_names[pair.first],
        second=group.level_names[pair.second],
        dissimilarity=float(pair.contributions.sum()),
        contributions=dict(zip(sorted_names, pair.contributions[order].tolist(), strict=True)),
        standard_deviations=dict(zip(sorted_names, deviations, strict=True)),
    )


def get_indicator_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    tables = {"indicators": convert_records(output.result["indicators"])}
    if pairs := output.result.get("simper"):
        simper: dict[str, Any] = {
            key: [pair[key] for pair in pairs for _ in pair["contributions"]] for key in ("first", "second")
        }
        contributions = np.array([list(pair["contributions"].values()) for pair in pairs])
        totals = np.maximum(contributions.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        tables["simper"] = simper | {
            "name": [name for pair in pairs for name in pair["contributions"]],
            "contribution": contributions.ravel(),
            "standard_deviation": [value for pair in pairs for value in pair["standard_deviations"].values()],
            "cumulative_fraction": (contributions.cumsum(axis=1) / totals).ravel(),
        }
    return tables | get_design_tables(output)


INDICATORS = Analysis(
    name="indicators",
    path="/v1/indicators",
    summary="Find the species that distinguish groups",
    description=(
        "For a table of abundances: each column's indicator value with a permutation p-value, and SIMPER, its "
        "contribution to the Bray–Curtis dissimilarity between each two groups."
    ),
    request=IndicatorsRequest,
    result=IndicatorsResult,
    example={"observations": EXAMPLE_OBSERVATIONS, "group": "soil"},
    plan=plan_indicators,
    writers={},
    plots={"indicators": draw_indicators, "map": draw_ordination},
    function_name="find_indicators",
    get_tables=get_indicator_tables,
)
