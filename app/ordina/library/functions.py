"""The analysis functions that run in the caller's process, one for each entry of the catalog."""

from collections.abc import Callable
from typing import Any

from ordina.analyses.analysis import Analysis
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.submission import plan_submission
from ordina.analyses.models import PREDICTION, FittedModel
from ordina.library.arguments import build_submission
from ordina.library.execution import get_default_limits, run_plan
from ordina.library.models import Model
from ordina.library.results import Result, create_result, get_result_class
from ordina.library.signatures import build_docstring, build_signature
from ordina.schemas.limits import Limits

ANALYSIS_BY_FUNCTION_NAME = {analysis.function_name: analysis for analysis in ANALYSES}
_RESULT_SCHEMA_BY_NAME = {analysis.result.__name__: analysis.result for analysis in (*ANALYSES, PREDICTION)}
GENERATED_NAMES = [*ANALYSIS_BY_FUNCTION_NAME, *_RESULT_SCHEMA_BY_NAME]


def find_public_name(name: str) -> object:
    """Return the analysis function or the result class called `name`, or None if there is none."""
    if name in ANALYSIS_BY_FUNCTION_NAME:
        return create_function(ANALYSIS_BY_FUNCTION_NAME[name])
    return get_result_class(_RESULT_SCHEMA_BY_NAME[name]) if name in _RESULT_SCHEMA_BY_NAME else None


def create_function(analysis: Analysis[Any]) -> Callable[..., Result]:
    def run_analysis(
        data: Any = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Any
    ) -> Result:
        submission = build_submission(analysis, data, options)
        output = run_plan(lambda: plan_submission(analysis, submission, limits or get_default_limits()), show_progress)
        return create_result(analysis, output, output.model and Model(FittedModel(analysis, output.model)))

    return describe_function(run_analysis, analysis)


def describe_function(function: Callable[..., Result], analysis: Analysis[Any]) -> Callable[..., Result]:
    """Give `function` the name, signature and docstring of `analysis`, for `help` and interactive completion."""
    function.__name__ = function.__qualname__ = analysis.function_name
    function.__module__, function.__doc__ = "ordina", build_docstring(analysis)
    function.__signature__ = build_signature(analysis)  # type: ignore[attr-defined]
    return function
