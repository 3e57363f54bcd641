"""The stored form of a fitted model."""

from typing import Any

from ordina.analyses.analysis import Analysis, AnalysisOutput
from ordina.analyses.models import FittedModel
from ordina.core.errors import InputError
from ordina.storage.resources import ResourceContent


def build_model(analysis: Analysis[Any], output: AnalysisOutput) -> ResourceContent:
    if output.model is None:
        raise InputError("With these options the fit cannot take new rows. Remove `save_model`.", field="save_model")
    fitted = output.model.fitted
    return ResourceContent(
        summary={"analysis": analysis.name, "row_count": fitted.source.row_count},
        documents={
            "description": {"options": output.result["options"], "columns": fitted.describe_query_columns()},
            "state": FittedModel(analysis, output.model).export_state(),
        },
    )


def add_model_id(output: AnalysisOutput, model_id: str) -> AnalysisOutput:
    return output._replace(result={**output.result, "model_id": model_id})
