"""The options that only the service adds to an analysis's request: `dataset` and `save_model`."""

from functools import cache
from typing import Any, NamedTuple

from pydantic import create_model

from ordina.analyses.analysis import Analysis, Plan
from ordina.analyses.inputs.rows import INPUT_FIELDS
from ordina.analyses.inputs.submission import Submission, decode_values, plan_values, translate_validation_errors
from ordina.core.errors import InputError
from ordina.schemas.base import Model
from ordina.schemas.limits import Limits
from ordina.schemas.resources import DatasetOption, SaveModelOption


class ServicePlan(NamedTuple):
    plan: Plan
    saves_model: bool


class DatasetRequiredError(Exception):
    """The submission names a data set. The caller must load it into `submission.dataset`, and plan again."""

    def __init__(self, dataset_id: str) -> None:
        super().__init__(dataset_id)
        self.dataset_id = dataset_id


def get_service_request(analysis: Analysis[Any]) -> type[Model]:
    """Return the request model with the service's options. It describes the body; `analysis.request` validates it."""
    model: type[Model] = analysis.request
    return _extend_request(model, bool(analysis.plan_prediction)) if analysis.takes_files else model


@cache
def _extend_request(model: type[Model], has_model: bool) -> type[Model]:
    optional_inputs: dict[str, Any] = {
        name: (field.annotation | None, None)
        for name, field in model.model_fields.items()
        if name in INPUT_FIELDS and field.is_required() and field.annotation
    }
    bases = (DatasetOption, SaveModelOption, model) if has_model else (DatasetOption, model)
    return create_model(model.__name__, __base__=bases, __doc__=model.__doc__, **optional_inputs)


def plan_service_submission(analysis: Analysis[Any], submission: Submission, limits: Limits) -> ServicePlan:
    """Plan a submission as `plan_submission` does. The caller saves the model, if one is requested."""
    model = get_service_request(analysis) if submission.json is None else analysis.request
    values = decode_values(model, submission, limits)
    if analysis.takes_files and (dataset_id := _pop_option(DatasetOption, values)) is not None:
        sent_inputs = [name for name in INPUT_FIELDS if values.get(name) is not None] + list(submission.files)
        for name in filter({"file", *INPUT_FIELDS}.__contains__, sent_inputs):
            raise InputError(f"Send either `dataset` or `{name}`, not both.", field="dataset")
        if submission.dataset is None:
            raise DatasetRequiredError(dataset_id)
    saves_model = bool(analysis.plan_prediction and _pop_option(SaveModelOption, values))
    return ServicePlan(plan_values(analysis, values, submission, limits, keeps_model=saves_model), saves_model)


def _pop_option(option_model: type[Model], values: dict[str, Any]) -> Any:
    """Remove the only field of `option_model` from `values`. Returns its validated value, or None if it is absent."""
    (name,) = option_model.model_fields
    if name not in values:
        return None
    with translate_validation_errors():
        return getattr(option_model.model_validate({name: values.pop(name)}), name)
