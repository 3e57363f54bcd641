"""PERMANOVA, with pairwise comparisons and the test of equal dispersions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.design_check import estimate_design_check_seconds, find_confounders, warn_confounders
from ordina.analyses.inputs.complete_pairs import compute_complete_pairs, validate_complete_source
from ordina.analyses.inputs.design import PERMUTATION_PROGRESS_RANGE, Factor, StudyDesign
from ordina.analyses.inputs.sources import ResolvedSource, resolve_source
from ordina.analyses.inputs.terms import ResolvedModel, resolve_model
from ordina.analyses.permanova_tables import get_permanova_tables, write_permanova_csv, write_permanova_npy
from ordina.analyses.permutation_results import (
    EXAMPLE_OBSERVATIONS,
    describe_groups,
    describe_pairs,
    describe_permutations,
    estimate_pairwise_work,
    resolve_pairwise_options,
    warn_untested_pairs,
)
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Float64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.errors import InputError, Notice, create_warning, format_values
from ordina.core.ordination.landmarks import compute_landmark_mds
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map
from ordina.core.statistics.dispersion import adjust_sample_size_bias, compare_mean_distances, run_dispersion_test
from ordina.core.statistics.pairwise import compare_group_pairs
from ordina.core.statistics.permanova import PermanovaTest, run_permanova, run_permanova_on_pair
from ordina.core.statistics.within_group_sums import estimate_within_group_seconds
from ordina.plots.permutation_tests import draw_dispersions, draw_permanova_map
from ordina.plots.wording import SIGNIFICANCE_LEVEL
from ordina.schemas.limits import Limits
from ordina.schemas.permanova import PermanovaRequest, PermanovaResult, Split, TermResult

# Exact medians need a full eigendecomposition, which takes O(n³) time and cannot be cancelled.
MAX_DEFAULT_EXACT_ROW_COUNT, MAX_EXACT_ROW_COUNT = 1000, 4000
ECHOED_FIELDS = {"group", "terms", "factors", "covariates", "dispersion"}


def plan_permanova(request: PermanovaRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits)
    design = StudyDesign(request, resolved)
    model = resolve_model(request, design)
    if request.dispersion == "exact" and len(design.ids) > MAX_EXACT_ROW_COUNT:
        detail = f"`dispersion` can be exact up to {MAX_EXACT_ROW_COUNT:,} rows, not {len(design.ids):,}. Use `auto`."
        raise InputError(detail, field="dispersion")
    validate_complete_source(resolved.source, "PERMANOVA", squares=True)
    options = request.model_dump(include=ECHOED_FIELDS, exclude_none=True) | design.options
    options |= resolve_pairwise_options(request, model.group)
    if request.terms:
        options["by"] = request.by
    if request.adjust_dispersion_bias:
        options["adjust_dispersion_bias"] = True
    # A replay may declare the resolved column types, which would turn these factors into covariates.
    if coded_names := [name for name in model.model.factors if design.variables[name].column.type == "numeric"]:
        options["factors"] = [*(request.factors or ()), *coded_names]
    computation = _PermanovaComputation(request, resolved, design, model, options)
    return Plan(computation.estimate_cost(), computation.run_tests)


@dataclass(frozen=True)
class _PermanovaComputation:
    request: PermanovaRequest
    resolved: ResolvedSource
    design: StudyDesign
    resolved_model: ResolvedModel
    options: dict[str, Any]

    @property
    def has_exact_medians(self) -> bool:
        return self.request.dispersion == "exact" or len(self.design.ids) <= MAX_DEFAULT_EXACT_ROW_COUNT

    def estimate_cost(self) -> Cost:
        row_count, permutation_count = len(self.design.ids), self.design.scheme.max_count
        pair_count, group = count_pairs(row_count), self.resolved_model.group
        seconds, memory_bytes = estimate_within_group_seconds(row_count, permutation_count), 20 * pair_count
        if column_count := self.resolved_model.column_count * (2 if self.request.by == "margin" else 1):
            decomposition_seconds = (
                1e-9 * column_count**2 * (row_count + column_count * len(self.resolved_model.term_names))
            )
            seconds = decomposition_seconds + permutation_count * column_count * (6e-11 * pair_count + 1e-8 * row_count)
            memory_bytes = 24 * pair_count + 8 * row_count * (6 * column_count + 2048)
        if group and self.request.pairwise:
            seconds, memory_bytes = seconds * (1 + estimate_pairwise_work(group)), 2 * memory_bytes
        if group and self.request.dispersion != "none":
            seconds += 3e-8 * pair_count + self.has_exact_medians * 1e-10 * row_count**3
            seconds += 5e-9 * row_count * permutation_count * (len(group.level_names) if self.request.pairwise else 1)
            group_bytes = 16 * int(group.level_sizes @ group.level_sizes)
            memory_bytes += max((40 if self.has_exact_medians else 4) * row_count**2, group_bytes)
        seconds += pair_count * self.resolved.source.pair_seconds
        seconds += estimate_design_check_seconds(self.design, len(self.resolved_model.term_names))
        return Cost(seconds, memory_bytes + 8 * permutation_count, pair_count)

    def run_tests(self) -> AnalysisOutput:
        model, _, group, _, model_warnings = self.resolved_model
        values, unit, conversions = compute_complete_pairs(self.resolved.source, "PERMANOVA", squares=True)
        if values.max() == 0:
            raise InputError("Every dissimilarity is 0, so there is nothing to test. Check the input and the metric.")
        squares, scheme, warnings = values * values, self.design.scheme, list(model_warnings)
        # For a few hundred rows, the plot's ordination takes half as long as the test, so the two run concurrently.
        tasks: list[Callable[[], Any]] = [
            partial(run_permanova, squares, model, self.request.by, scheme),
            partial(compute_landmark_mds, values),
        ]
        outputs = parallel_map(lambda task: task(), tasks)
        test, drawing = outputs[0], {"points": outputs[1] * unit} | collect_plot_factors(self.resolved)
        del values, tasks
        result = self._describe_test(test, unit, warnings) | describe_permutations(test.permutations, warnings)
        result |= {"group_column": group and group.column_name, "groups": describe_groups(group) if group else []}
        if group:
            drawing["groups"] = group.describe_for_plot()
        if group and self.request.pairwise:
            get_progress_monitor().report_progress("pairwise", PERMUTATION_PROGRESS_RANGE[1])
            test_pair = partial(run_permanova_on_pair, squares, model, self.request.by, group.column_name)
            comparisons = compare_group_pairs(group.codes, scheme, self.options["p_adjustment"], test_pair)
            result["pairwise"] = describe_pairs(comparisons, group, ["f", "r_squared"])
            warnings += warn_untested_pairs(result["pairwise"])
        if group and self.request.dispersion != "none":
            get_progress_monitor().report_progress("dispersions", 0.8)
            self._add_dispersion_test(result, squares, unit, group, warnings)
        result["confounders"] = find_confounders(self.design, model.factors, model.covariates)
        warnings += warn_confounders(result["confounders"])
        return AnalysisOutput(result | conversions | self.resolved.describe_result(self.options, warnings), drawing)

    def _describe_test(self, test: PermanovaTest, unit: float, warnings: list[Notice]) -> dict[str, Any]:
        factor_names = self.resolved_model.model.factors.keys()
        terms = [
            TermResult(
                name=self.resolved_model.term_names[term],
                type="interaction" if len(term) > 1 else "factor" if term <= factor_names else "covariate",
                degrees_of_freedom=term_test.degrees_of_freedom,
                sum_of_squares=term_test.sum_of_squares * unit**2,
                r_squared=term_test.r_squared,
                f=term_test.f,
                p_value=term_test.p_value,
            )
            for term, term_test in test.terms.items()
        ]
        if test.model.f is None:
            warnings.append(create_warning("infinite_f", "The residual sum of squares is 0, so F is infinite."))
        if names := [term["name"] for term in terms if not term["degrees_of_freedom"]]:
            message = f"These terms add nothing to the other terms, so they have no test: {format_values(names)}."
            warnings.append(create_warning("aliased_terms", message))
        if names := [term["name"] for term in terms if term["degrees_of_freedom"] and term["p_value"] is None]:
            message = (
                f"These terms are constant within each stratum, so they have no p-value: {format_values(names)}. To "
                "test one that was applied to whole strata, send another request with that column as `plots`."
            )
            warnings.append(create_warning("untestable_terms", message))
        return {
            "f": test.model.f,
            "r_squared": test.model.r_squared,
            "p_value": test.model.p_value,
            "degrees_of_freedom": Split(between=test.model.degrees_of_freedom, within=test.residual_degrees_of_freedom),
            "sums_of_squares": Split(
                between=test.model.sum_of_squares * unit**2, within=test.residual_sum_of_squares * unit**2
            ),
            "terms": terms,
        }

    def _add_dispersion_test(
        self, result: dict[str, Any], squares: Float64Vector, unit: float, group: Factor, warnings: list[Notice]
    ) -> None:
        scheme, adjusts_bias = replace(self.design.scheme, progress_range=None), self.request.adjust_dispersion_bias
        f, p_value, distances, means = run_dispersion_test(
            squares, group.codes, scheme, has_exact_medians=self.has_exact_medians, adjusts_bias=adjusts_bias
        )
        result["dispersion"] = {
            "f": f,
            "p_value": p_value,
            "exact": self.has_exact_medians,
            "distances": distances * unit,
        }
        for summary, mean in zip(result["groups"], means.tolist(), strict=True):
            summary["dispersion"] = mean * unit
        if self.request.pairwise:
            comparisons = compare_group_pairs(
                group.codes,
                scheme,
                self.options["p_adjustment"],
                lambda rows, pair_scheme: compare_mean_distances(distances[rows], group.codes[rows], pair_scheme),
            )
            result["dispersion"]["pairwise"] = describe_pairs(comparisons, group, ["f"])
        if p_value is None:
            message = "The distances to the median do not vary within any group, so dispersions cannot be tested."
            warnings.append(create_warning("dispersion_undefined", message))
        elif p_value <= SIGNIFICANCE_LEVEL:
            message = (
                f"The groups differ in dispersion (p = {p_value:.3g}). That alone can make PERMANOVA's p-value small, "
                "especially if the group sizes differ."
            )
            if not adjusts_bias and np.ptp(group.level_sizes):
                adjusted = compare_mean_distances(adjust_sample_size_bias(distances, group.codes), group.codes, scheme)
                if adjusted and adjusted.p_value > SIGNIFICANCE_LEVEL:
                    message += (
                        " The difference may be due to the group sizes alone: with `adjust_dispersion_bias`, "
                        f"p = {adjusted.p_value:.3g}."
                    )
            warnings.append(create_warning("unequal_dispersions", message))


PERMANOVA = Analysis(
    name="permanova",
    path="/v1/permanova",
    summary="Test whether groups or covariates explain the dissimilarities",
    description=(
        "PERMANOVA of one `group`, or of a model's `terms`, with pairwise comparisons and restricted permutations. "
        "`dispersion` tests whether the groups are equally dispersed, since unequal dispersions alone can give a small "
        "p-value."
    ),
    request=PermanovaRequest,
    result=PermanovaResult,
    example={"observations": EXAMPLE_OBSERVATIONS, "metric": "bray_curtis", "group": "soil"},
    plan=plan_permanova,
    writers={"csv": write_permanova_csv, "npy": write_permanova_npy},
    plots={"map": draw_permanova_map, "dispersion": draw_dispersions},
    function_name="run_permanova",
    get_tables=get_permanova_tables,
)
