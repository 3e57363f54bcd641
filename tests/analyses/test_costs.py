"""Cost estimates compared with measurement, for every analysis. `benchmarks.costs` does the same on larger inputs."""

import pytest

from ordina.analyses.analysis import AnalysisOutput, Cost, Plan
from ordina.analyses.catalog import ANALYSES
from ordina.core.runtime.progress import get_progress_monitor
from testkit.costs import Tolerances, find_underestimate, iterate_cases, measure_cases

# CPU time depends on the machine, so its bound is wide.
TOLERANCES = Tolerances(time_factor=20, time_allowance_seconds=0.5, max_estimated_seconds=0.1, max_traced_seconds=0.2)


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_estimates_cover_measured_cost(compiled, analysis):
    results = measure_cases(analysis, iterate_cases(analysis, scale=1, varies_all_inputs=False), TOLERANCES)
    assert results
    assert not (failures := [f"{label}: {result}" for label, result in results.items() if result]), "\n".join(failures)


def allocate_memory():
    return AnalysisOutput({"length": len(bytearray(10**7))})


def loop_until_cancelled():
    while True:
        get_progress_monitor().raise_if_cancelled()


@pytest.mark.parametrize("run", [allocate_memory, loop_until_cancelled])
def test_underestimate_is_detected(run):
    assert find_underestimate(lambda: Plan(Cost(0, 10**6), run), TOLERANCES._replace(time_allowance_seconds=0.1))
