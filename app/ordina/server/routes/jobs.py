"""The job submission route of each analysis, and the routes under /v1/jobs."""

import math
import re
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, Path, Request, Response
from fastapi.sse import EventSourceResponse
from prometheus_client import Gauge

from ordina.analyses.analysis import Analysis
from ordina.analyses.catalog import ANALYSES
from ordina.core.errors import InputError, format_value
from ordina.jobs.record import JobRecord
from ordina.jobs.service import JobService
from ordina.schemas.jobs import UNFINISHED_STATUSES, Job, JobPage, Status
from ordina.server.admission import get_reservation, run_in_thread
from ordina.server.bodies import read_submission
from ordina.server.middleware.access import get_owner
from ordina.server.negotiation import negotiate_format, render_response
from ordina.server.openapi import describe_format_parameters, describe_request_body, describe_result_response
from ordina.server.paging import DEFAULT_PAGE_SIZE, PageCursor, PageSize, fetch_page, get_public_path
from ordina.server.planning import plan_analysis
from ordina.server.problems import ProblemError
from ordina.server.routes.waiting import MAX_WAIT_SECONDS, stream_events, wait_for_job
from ordina.server.store_access import execute_store_operation
from ordina.storage.errors import UnavailableError

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])

JOB_ANALYSES = {analysis.name: analysis for analysis in ANALYSES if analysis.has_jobs}
UNFINISHED_JOB_GAUGE = Gauge("ordina_jobs", "Unfinished jobs, in the whole fleet", ["status"])
HEAVY_RESULT_BYTES = 2**22
Prefer = Annotated[
    str | None,
    Header(description=f"`wait=N` waits up to N seconds (at most {MAX_WAIT_SECONDS}) for the job to finish."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, description="A repeat of this request with the same key returns the same job."),
]


def add_job_routes(app: FastAPI) -> None:
    for analysis in JOB_ANALYSES.values():
        _add_submit_route(app, analysis)
    app.include_router(router)
    for status in UNFINISHED_STATUSES:
        UNFINISHED_JOB_GAUGE.labels(status).set_function(partial(_count_jobs, app.state.jobs, status))


def _count_jobs(service: JobService, status: Status) -> float:
    try:
        return service.execute_operation(lambda store: store.repository.count_jobs(status))
    except UnavailableError:
        return math.nan


def _add_submit_route(app: FastAPI, analysis: Analysis[Any]) -> None:
    async def enqueue_job(request: Request, key: str | None) -> JobRecord:
        for name in request.query_params:
            detail = (
                f"A job submission takes no query parameter {format_value(name)}. "
                "Send options in the body, and `format` to the result route."
            )
            raise InputError(detail, field=name)
        submission, owner = await read_submission(request, analysis), get_owner(request)
        planned_submission = replace(submission, files=dict(submission.files))  # Planning removes its files.
        try:
            cost = (await plan_analysis(request, analysis, planned_submission)).cost
        except ProblemError as error:
            # A replay gets its job even if the data set has since been deleted, or the quota has been reached.
            if not key or error.response.status_code not in (404, 409):
                raise
            if record := await execute_store_operation(
                request, lambda store: store.find_replayed_job(owner, analysis.name, submission, key), is_transfer=True
            ):
                return record
            raise
        submission.dataset = planned_submission.dataset
        return await execute_store_operation(
            request, lambda store: store.submit_job(owner, analysis.name, submission, cost, key), is_transfer=True
        )

    async def submit_job(
        request: Request, response: Response, idempotency_key: IdempotencyKey = None, prefer: Prefer = None
    ) -> Job:
        record = await enqueue_job(request, _unquote_key(idempotency_key))
        get_reservation(request).release()
        job = _describe_job(request, await wait_for_job(request, record, prefer))
        response.headers["Location"] = job.links.job
        return job

    location = {"description": "The job's path.", "schema": {"type": "string"}}
    app.add_api_route(
        f"{analysis.path}/jobs",
        submit_job,
        methods=["POST"],
        status_code=202,
        operation_id=f"{analysis.name}_job",
        summary=f"{analysis.summary}, as a job",
        description=f"Takes what `{analysis.path}` takes, validates it, and enqueues it. An accepted job is durable.",
        tags=["Jobs"],
        responses={202: {"description": "The job.", "headers": {"Location": location}}},
        openapi_extra={"requestBody": describe_request_body(analysis)},
    )


def _unquote_key(header: str | None) -> str | None:
    """Accept the Idempotency-Key both as a Structured Fields string (RFC 9651) and as a bare value."""
    match = re.fullmatch(r'"((?:[^"\\]|\\["\\])*)"', header or "")
    return re.sub(r"\\(.)", r"\1", match[1]) if match else header


def _describe_job(request: Request, record: JobRecord) -> Job:
    return record.to_job(get_public_path(request, router.prefix))


def _create_not_found_error() -> ProblemError:
    return ProblemError(404, "job-not-found", "There is no such job. It may have expired, or been deleted.")


async def _get_owned_job(request: Request, job_id: Annotated[str, Path(alias="id")]) -> JobRecord:
    """Another owner's job gets the same 404 as a missing job."""
    record = (
        await execute_store_operation(request, lambda store: store.repository.get_job(job_id))
        if job_id.isalnum()
        else None
    )
    if record is None or record.owner not in get_owner(request).key_ids:
        raise _create_not_found_error()
    return record


OwnedJob = Annotated[JobRecord, Depends(_get_owned_job)]


@router.get("", operation_id="list_jobs", summary="Your jobs, newest first")
async def list_jobs(
    request: Request, status: Status | None = None, limit: PageSize = DEFAULT_PAGE_SIZE, cursor: PageCursor = None
) -> JobPage:
    owner = get_owner(request)
    records, next_path = await fetch_page(
        request, router.prefix, cursor, limit, lambda store, *page: store.repository.list_jobs(owner, status, *page)
    )
    return JobPage(jobs=[_describe_job(request, record) for record in records], next=next_path)


@router.get("/{id}", operation_id="get_job", summary="A job's state and progress")
async def get_job(request: Request, record: OwnedJob, prefer: Prefer = None) -> Job:
    return _describe_job(request, await wait_for_job(request, record, prefer))


@router.get(
    "/{id}/result",
    operation_id="get_job_result",
    summary="A job's result, as the direct call gives it",
    openapi_extra={
        "parameters": describe_format_parameters([*JOB_ANALYSES.values()]),
        "responses": {"200": describe_result_response([*JOB_ANALYSES.values()])},
    },
)
async def get_result(request: Request, record: OwnedJob, prefer: Prefer = None) -> Response:
    analysis = JOB_ANALYSES[record.analysis]
    output_format = negotiate_format(request, analysis)
    record = await wait_for_job(request, record, prefer)
    if record.status in UNFINISHED_STATUSES:
        detail = f"The job is {record.status}. Retry later, or send `Prefer: wait=60`."
        raise ProblemError(409, "job-not-finished", detail, {"Retry-After": "1"})
    if record.status != "succeeded":
        cause = record.failure["detail"] if record.failure else "It was cancelled."
        raise ProblemError(409, f"job-{record.status}", f"The job has no result. {cause}")
    await get_reservation(request).reserve_memory(record.result_bytes)
    output = await execute_store_operation(request, lambda store: store.load_result(record.id), is_transfer=True)
    if output is None:
        raise _create_not_found_error()
    is_heavy = output_format.is_slow or record.result_bytes > HEAVY_RESULT_BYTES
    return await run_in_thread(request, lambda: render_response(analysis, output, output_format), heavy=is_heavy)


@router.get(
    "/{id}/events",
    operation_id="get_job_events",
    summary="A job's progress, as server-sent events",
    description="Each event's data is the job. The last is sent when it finishes.",
    response_class=Response,
    responses={200: {"description": "The events.", "content": {"text/event-stream": {}}}},
)
async def get_events(request: Request, record: OwnedJob) -> Response:
    events = stream_events(request, record, get_public_path(request, router.prefix))
    return EventSourceResponse(events, headers={"Cache-Control": "no-cache", "X-Accel-Buffering": "no"})


@router.post("/{id}/cancel", operation_id="cancel_job", summary="Cancel a job; a finished job is unchanged")
async def cancel_job(request: Request, record: OwnedJob) -> Job:
    await execute_store_operation(request, lambda store: store.cancel_job(record.id))
    return _describe_job(request, await _get_owned_job(request, record.id))


@router.delete("/{id}", status_code=204, operation_id="delete_job", summary="Cancel and delete a job")
async def delete_job(request: Request, record: OwnedJob) -> None:
    await execute_store_operation(request, lambda store: store.delete_job(record.id))
