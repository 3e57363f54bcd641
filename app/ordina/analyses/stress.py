"""The stress analysis: one monotone regression of user-supplied distances."""

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.core.errors import InputError
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.ordination.nmds.regression import regress_distances
from ordina.core.validation import parse_number_list
from ordina.io.table_writers import ResultTable
from ordina.io.writers import write_npy
from ordina.schemas.limits import Limits
from ordina.schemas.stress import StressRequest, StressResult


def plan_stress(request: StressRequest, _: Limits) -> Plan:
    dissimilarities = parse_number_list(request.dissimilarities, "dissimilarities")
    distances = parse_number_list(request.distances, "distances")
    if len(dissimilarities) != len(distances):
        detail = f"There are {len(dissimilarities):,} dissimilarities and {len(distances):,} distances."
        raise InputError(f"{detail} The counts must be equal.", field="distances")
    is_known = ~np.isnan(dissimilarities)
    if (is_invalid := is_known & ~(distances >= 0)).any():
        position = str(is_invalid.argmax() + 1)
        raise InputError(f"Distance {position} must be a number, 0 or more.", field="distances", column=position)
    if not distances[is_known].any():
        raise InputError("Stress needs a known pair whose distance is above 0.", field="distances")
    ties, monotonicity = request.ties or "primary", request.monotonicity or "weak"

    def run_regression() -> AnalysisOutput:
        scaled, exponent = rescale_by_power_of_two(np.where(is_known, abs(distances), 0), distances[is_known].max())
        ranks, disparities = regress_distances(dissimilarities, scaled, ties, monotonicity)
        return AnalysisOutput(
            StressResult(
                ranks=ranks,
                disparities=np.ldexp(disparities, exponent),
                stress=float(np.linalg.norm((scaled - disparities)[is_known]) / np.linalg.norm(scaled)),
                options={"ties": ties, "monotonicity": monotonicity},
                warnings=[],
            )
        )

    return Plan(Cost(2e-7 * len(dissimilarities), 80 * len(dissimilarities), len(dissimilarities)), run_regression)


def _get_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    ranks, disparities = output.result["ranks"], output.result["disparities"]
    return {"pairs": {"pair": np.arange(1, len(ranks) + 1), "rank": ranks, "disparity": disparities}}


STRESS = Analysis(
    name="stress",
    path="/v1/stress",
    summary="One monotone regression and its stress",
    description="Regresses distances on the order of dissimilarities, and gives Kruskal's stress-1.",
    request=StressRequest,
    result=StressResult,
    example={"dissimilarities": [0.1, 0.3, 0.3, 0.6, 0.9], "distances": [1, 4, 2, 3, 7]},
    plan=plan_stress,
    writers={"npy": lambda output: write_npy(output.result["disparities"])},
    function_name="compute_stress",
    get_tables=_get_tables,
    takes_files=False,
    has_jobs=False,
)
