"""The direct route of every analysis."""

from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute

from ordina.analyses.analysis import Analysis
from ordina.analyses.metrics import list_metrics
from ordina.server.direct_calls import handle_direct_call
from ordina.server.openapi import describe_analysis_operation
from ordina.server.planning import plan_analysis


def create_direct_route(analysis: Analysis[Any]) -> APIRoute:
    async def handle_request(request: Request) -> Response:
        return await handle_direct_call(request, analysis, partial(plan_analysis, request, analysis))

    return APIRoute(
        analysis.path,
        handle_request,
        methods=["POST"],
        operation_id=analysis.name,
        summary=analysis.summary,
        description=analysis.description,
        tags=["Analyses"],
        openapi_extra=describe_analysis_operation(analysis),
    )


def add_measures_route(app: FastAPI) -> None:
    summary = "Every metric, with its formula and what it takes"
    app.add_api_route("/v1/measures", list_metrics, operation_id="measures", summary=summary, tags=["Analyses"])
