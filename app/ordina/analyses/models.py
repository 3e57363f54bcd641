"""Fitted models, which embed, assign or match new rows without a second fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ordina.analyses.analysis import Analysis, AnalysisOutput, ModelParts, Plan
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.fitted import FittedSource
from ordina.analyses.inputs.submission import Submission, decode_values, translate_validation_errors, validate_cost
from ordina.analyses.inputs.uploads import read_query_file
from ordina.core.errors import InputError, MissingFileError, Notice, format_value
from ordina.io.json_queries import JsonQueryReader
from ordina.io.queries import FileConventions
from ordina.io.table_writers import ResultTable
from ordina.schemas.inputs import Queries
from ordina.schemas.limits import Limits
from ordina.schemas.predictions import PredictRequest, PredictResult
from ordina.schemas.sources import Dropped


@dataclass(frozen=True)
class FittedModel:
    """The `model` of an output of `analysis`. It is immutable, so threads may share one instance."""

    analysis: Analysis[Any]
    parts: ModelParts

    def plan_prediction(self, submission: Submission, limits: Limits) -> Plan:
        """Plan the prediction for the `queries` of `submission`. `PREDICTION` declares its result and formats."""
        values, file_warnings = decode_values(PredictRequest, submission, limits), list[Notice]()
        if submission.json is None:
            queries, file_warnings = self._read_query_file(values, submission.files, limits)
            request = PredictRequest.model_construct(queries=queries)
        else:
            with translate_validation_errors():
                request = PredictRequest.model_validate(values)
            if self._json_reader:
                request.queries, file_warnings = self._json_reader.read_queries(request.queries)
        request._model = self
        plan = PREDICTION.plan(request, limits)
        validate_cost(plan.cost, limits)

        def run_and_add_warnings() -> AnalysisOutput:
            output = plan.run()
            return output._replace(result={**output.result, "warnings": file_warnings + output.result["warnings"]})

        return Plan(plan.cost, run_and_add_warnings) if file_warnings else plan

    @cached_property
    def _json_reader(self) -> JsonQueryReader | None:
        return JsonQueryReader(self.parts.conventions) if self.parts.conventions else None

    def _read_query_file(
        self, options: Mapping[str, Any], files: dict[str, bytes], limits: Limits
    ) -> tuple[Queries, list[Notice]]:
        for name in files.keys() - {"queries"}:
            raise InputError(f"A prediction takes only the file `queries`, not {format_value(name)}.", field=name)
        if not files:
            raise MissingFileError("The form has no `queries` file.", field="queries")
        assert self.parts.conventions is not None
        return read_query_file(self.parts.conventions, options, files, limits)

    def export_state(self) -> dict[str, Any]:
        """Return JSON values and arrays, for `serialize_document`."""
        fitted, parameters, conventions = self.parts
        return {
            "analysis": self.analysis.name,
            "fitted": fitted.export_state(),
            "parameters": parameters,
            "conventions": conventions and conventions.model_dump(mode="json"),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        analysis = _get_analysis(state["analysis"])
        conventions = state["conventions"] and FileConventions.model_validate(state["conventions"])
        return cls(analysis, ModelParts(FittedSource.from_state(state["fitted"]), state["parameters"], conventions))


def _plan_prediction(request: PredictRequest, limits: Limits) -> Plan:
    model: FittedModel = request._model
    assert model.analysis.plan_prediction is not None
    source = model.parts.fitted.attach_queries(request.queries, limits)
    plan = model.analysis.plan_prediction(source, model.parts.parameters)

    def run_prediction() -> AnalysisOutput:
        result = {"query_ids": list(source.query_ids), "options": {}, "warnings": [], **plan.run().result}
        if source.dropped_query_ids:
            result["dropped"] = Dropped(rows=[], columns=[], queries=list(source.dropped_query_ids))
        return AnalysisOutput(result, {"analysis": model.analysis.name})

    return Plan(plan.cost, run_prediction)


def _get_analysis(name: str) -> Analysis[Any]:
    return next(analysis for analysis in ANALYSES if analysis.name == name)


def _get_tables(output: AnalysisOutput) -> Mapping[str, ResultTable]:
    """Return the query tables of the analysis that fitted the model, so that both have the same layout."""
    get_tables = _get_analysis(output.drawing["analysis"]).get_tables
    assert get_tables is not None
    return get_tables(output)


# It is not in the catalog, because it is reached only through a `FittedModel`.
PREDICTION = Analysis(
    name="prediction",
    path="/v1/models/{id}/predict",
    summary="Apply a model to new rows",
    description=(
        "Returns what `queries` would have added to the result of the call that saved the model. "
        "A row's prediction does not depend on the other queries."
    ),
    request=PredictRequest,
    result=PredictResult,
    example={"queries": {"ids": ["new"], "rows": [[3, 25]]}},
    plan=_plan_prediction,
    writers={},
    get_tables=_get_tables,
    has_jobs=False,
)
