"""The Mantel test of the correlation between the dissimilarities of two inputs."""

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.inputs.complete_pairs import CompletePairs, compute_complete_pairs, validate_complete_source
from ordina.analyses.inputs.design import StudyDesign
from ordina.analyses.inputs.other_input import OtherInput, attribute_errors_to_other
from ordina.analyses.inputs.sources import resolve_source
from ordina.analyses.permutation_results import convert_records, describe_permutations, get_design_tables
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Int64Vector
from ordina.core.dissimilarity.condensed import count_pairs, select_pairs
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, Notice
from ordina.core.ordination.landmarks import compute_landmark_mds
from ordina.core.statistics.mantel import run_mantel
from ordina.io.table_writers import ResultTable
from ordina.plots.permutation_tests import draw_mantel_scatter, draw_ordination
from ordina.schemas.limits import Limits
from ordina.schemas.mantel import MantelRequest, MantelResult

ANALYSIS_NAME = "The Mantel test"
MAX_PLOTTED_PAIR_COUNT = 5000


def plan_mantel(request: MantelRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits)
    with attribute_errors_to_other():
        other_resolved = resolve_source(request.other, limits)
        validate_complete_source(other_resolved.source, ANALYSIS_NAME, squares=False)
    other, design = (
        OtherInput.join_inputs(request, resolved, request.other, other_resolved),
        StudyDesign(request, resolved),
    )
    design.validate_exchangeable_rows()
    validate_complete_source(resolved.source, ANALYSIS_NAME, squares=False)

    def run_test() -> AnalysisOutput:
        first = _compute_varying_pairs(resolved.source, np.arange(len(design.ids)))
        with attribute_errors_to_other():
            second = _compute_varying_pairs(other_resolved.source, other.row_indices)
        test = run_mantel(first.values, second.values, request.method, design.scheme)
        warnings: list[Notice] = []
        result = {"r": test.r, "p_value": test.p_value} | describe_permutations(test.permutations, warnings)
        sample = np.random.default_rng(0).choice(pair_count, min(pair_count, MAX_PLOTTED_PAIR_COUNT), replace=False)
        drawing = {
            "points": compute_landmark_mds(first.values) * first.unit,
            "pairs": {"first": first.values[sample] * first.unit, "other": second.values[sample] * second.unit},
            **collect_plot_factors(resolved),
        }
        description = other.describe_result({"method": request.method} | design.options, warnings)
        return AnalysisOutput(result | first.conversions | description, drawing)

    pair_count, other_pair_count = count_pairs(len(design.ids)), count_pairs(other_resolved.source.row_count)
    is_ranked, permutation_count = request.method == "spearman", design.scheme.max_count
    seconds = 1e-3 + pair_count * resolved.source.pair_seconds + other_pair_count * other_resolved.source.pair_seconds
    seconds += pair_count * (4e-8 + 2e-7 * is_ranked) + permutation_count * (
        7e-10 * pair_count + 3e-8 * len(design.ids)
    )
    memory_bytes = (112 if is_ranked else 40) * pair_count + 8 * (other_pair_count + permutation_count)
    return Plan(Cost(seconds, memory_bytes, pair_count + other_pair_count), run_test)


def _compute_varying_pairs(source: DissimilaritySource, rows: Int64Vector) -> CompletePairs:
    """Return the condensed matrix of `rows`, whose correlation with another must be defined."""
    pairs = compute_complete_pairs(source, ANALYSIS_NAME, squares=False)
    if not np.array_equal(rows, np.arange(source.row_count)):
        pairs = pairs._replace(values=select_pairs(pairs.values, rows))
    if pairs.values.max() - pairs.values.min() <= 1e-12 * pairs.values.max():
        raise InputError(
            "All dissimilarities are equal, so their correlation is undefined. Check the input and metric."
        )
    return pairs


def get_mantel_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    record = {**output.result, "method": output.result["options"]["method"]}
    return {"mantel": convert_records([record], ["method", "r", "p_value"])} | get_design_tables(output)


MANTEL = Analysis(
    name="mantel",
    path="/v1/mantel",
    summary="Test whether two sets of dissimilarities are correlated",
    description="The Mantel test between the dissimilarities of the input and those of `other`, for the same rows.",
    request=MantelRequest,
    result=MantelResult,
    example={
        "observations": {"rows": [[9, 2, 0], [7, 4, 1], [6, 6, 1], [2, 8, 6], [1, 5, 8], [0, 3, 11]]},
        "metric": "bray_curtis",
        "other": {"observations": {"rows": [[0.8], [0.7], [0.5], [0.4], [0.2], [0.1]]}},
    },
    plan=plan_mantel,
    writers={},
    plots={"scatter": draw_mantel_scatter, "map": draw_ordination},
    function_name="run_mantel",
    get_tables=get_mantel_tables,
)
