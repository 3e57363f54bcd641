"""Planning of an analysis request, including its `dataset` and `save_model` options."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from fastapi import Request

from ordina.analyses.analysis import Analysis, AnalysisOutput, Plan
from ordina.analyses.inputs.stored import StoredInput
from ordina.analyses.inputs.submission import Submission
from ordina.server.bodies import parse_submission
from ordina.server.middleware.access import get_owner
from ordina.server.problems import ProblemError
from ordina.server.resources import ResourceLoader, load_resource
from ordina.server.store_access import call_store, execute_store_operation
from ordina.storage.models import add_model_id, build_model
from ordina.storage.requests import DatasetRequiredError, plan_service_submission

# The minimum time of a durable write. It also keeps a call that saves a model off the event loop.
MODEL_WRITE_SECONDS = 0.01

_DATASET_LOADER = ResourceLoader(
    "dataset", "input", lambda state, memory_bytes, _: StoredInput.from_state(state, memory_bytes), memory_factor=1
)


async def plan_analysis(request: Request, analysis: Analysis[Any], submission: Submission) -> Plan:
    """Load the submission's data set into `submission.dataset`, and return a plan that also saves any model."""
    planner = partial(plan_service_submission, analysis)
    try:
        plan, saves_model = await parse_submission(request, submission, planner)
    except DatasetRequiredError as error:
        submission.dataset = await load_resource(request, _DATASET_LOADER, error.dataset_id)
        plan, saves_model = await parse_submission(request, submission, planner)
    if not saves_model:
        return plan
    owner = get_owner(request)
    await execute_store_operation(request, lambda store: store.resources.validate_quota(owner, 1))

    def run_and_save_model() -> AnalysisOutput:
        output = plan.run()
        content = build_model(analysis, output)
        record = call_store(request, lambda store: store.resources.create_resource("model", owner, content))
        return add_model_id(output, record.id)

    return Plan(plan.cost._replace(seconds=plan.cost.seconds + MODEL_WRITE_SECONDS), run_and_save_model)


@contextmanager
def delete_model_on_error(request: Request, output: AnalysisOutput) -> Iterator[None]:
    """If the block raises, delete the model that was saved with `output`, because the caller never gets its id."""
    try:
        yield
    except Exception:
        if model_id := output.result.get("model_id"):
            with suppress(ProblemError):  # A store outage must not replace the original error.
                call_store(request, lambda store: store.resources.delete_resource(model_id))
        raise
