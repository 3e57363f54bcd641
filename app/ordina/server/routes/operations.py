"""Routes for operators and orchestrators."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ordina.server.admission import get_reservation
from ordina.server.problems import create_not_ready_error

router = APIRouter(tags=["Operations"])


@router.get("/healthz", operation_id="health", name="health", summary="Is the process alive?")
async def get_health() -> dict[str, str]:
    return {"status": "alive"}


@router.get("/readyz", operation_id="readiness", name="readiness", summary="Are the kernels compiled?")
async def get_readiness(request: Request) -> dict[str, str]:
    if not get_reservation(request).admission.ready.is_set():
        detail = "The kernels are being loaded. The first start compiles them, which takes longer."
        raise create_not_ready_error(detail)
    return {"status": "ready"}


@router.get("/metrics", operation_id="metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
def get_metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
