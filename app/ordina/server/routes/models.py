"""The routes under /v1/models."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.routing import APIRoute

from ordina.analyses.analysis import Plan
from ordina.analyses.inputs.submission import Submission
from ordina.analyses.models import PREDICTION, FittedModel
from ordina.schemas.resources import ModelPage, StoredModel
from ordina.server.bodies import parse_submission
from ordina.server.direct_calls import handle_direct_call
from ordina.server.openapi import describe_analysis_operation
from ordina.server.paging import DEFAULT_PAGE_SIZE, PageCursor, PageSize
from ordina.server.resources import ResourceLoader, delete_resource, describe_resource, list_resources, load_resource

router = APIRouter(prefix="/v1/models", tags=["Models"])

ModelId = Annotated[str, Path(alias="id")]

# Under concurrent predictions, contention for the GIL makes a thread cost more than this.
MAX_INLINE_PREDICTION_SECONDS = 1e-3
# A model derives packed copies of its rows, or a search tree, on first use.
_MODEL_LOADER = ResourceLoader("model", "model", lambda state, *_: FittedModel.from_state(state), memory_factor=3)


@router.get("", operation_id="list_models", summary="Your models, newest first", response_model=ModelPage)
async def list_models(request: Request, limit: PageSize = DEFAULT_PAGE_SIZE, cursor: PageCursor = None) -> Response:
    return await list_resources(request, "model", router.prefix, cursor, limit)


@router.get("/{id}", operation_id="get_model", summary="A model's options and columns", response_model=StoredModel)
async def get_model(request: Request, model_id: ModelId) -> Response:
    return await describe_resource(request, "model", model_id)


@router.delete("/{id}", status_code=204, operation_id="delete_model", summary="Delete a model")
async def delete_model(request: Request, model_id: ModelId) -> None:
    await delete_resource(request, "model", model_id)


async def predict_queries(request: Request) -> Response:
    async def plan_prediction(submission: Submission) -> Plan:
        model = await load_resource(request, _MODEL_LOADER, request.path_params["id"])
        return await parse_submission(request, submission, model.plan_prediction)

    return await handle_direct_call(request, PREDICTION, plan_prediction, MAX_INLINE_PREDICTION_SECONDS)


def create_prediction_route() -> APIRoute:
    """The endpoint takes only the request, so that it can be dispatched as the direct calls are."""
    operation = describe_analysis_operation(PREDICTION)
    operation["parameters"].insert(0, {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}})
    return APIRoute(
        PREDICTION.path,
        predict_queries,
        methods=["POST"],
        operation_id="predict",
        summary=PREDICTION.summary,
        description=PREDICTION.description,
        tags=router.tags,
        openapi_extra=operation,
    )
