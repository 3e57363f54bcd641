"""Long polling (`Prefer: wait`) and server-sent events. Both poll the store, because any worker may run the job."""

import asyncio
import re
import time
from collections.abc import AsyncIterator

from fastapi import Request
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from ordina.jobs.record import JobRecord
from ordina.schemas.jobs import UNFINISHED_STATUSES
from ordina.server.problems import ProblemError
from ordina.server.store_access import execute_store_operation

MAX_WAIT_SECONDS = 600
KEEPALIVE_INTERVAL_SECONDS = 15
_WAIT_PATTERN = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)


async def _poll_job(request: Request, record: JobRecord, timeout_seconds: float) -> AsyncIterator[JobRecord]:
    """Yield the job's record until it finishes or is deleted, `timeout_seconds` elapse, or the server shuts down."""
    job_id, start_time = record.id, time.monotonic()
    yield record
    while record.status in UNFINISHED_STATUSES and not request.app.state.is_stopping():
        elapsed_seconds = time.monotonic() - start_time
        if elapsed_seconds >= timeout_seconds:
            return
        # The interval starts short, for small jobs, and grows to the interval between progress updates.
        await asyncio.sleep(min(0.004 + elapsed_seconds / 10, 0.2, timeout_seconds - elapsed_seconds))
        try:
            latest_record = await execute_store_operation(request, lambda store: store.repository.get_job(job_id))
        except ProblemError:
            latest_record = record  # The job survives an outage, so the wait continues.
        if latest_record is None:
            return
        yield (record := latest_record)


async def wait_for_job(request: Request, record: JobRecord, prefer: str | None) -> JobRecord:
    """Return the job's record when it finishes, or when the `wait` of the `Prefer` header elapses."""
    if match := _WAIT_PATTERN.search(prefer or ""):
        async for latest_record in _poll_job(request, record, min(float(match[1]), MAX_WAIT_SECONDS)):
            record = latest_record
            if await request.is_disconnected():
                break
    return record


async def stream_events(request: Request, record: JobRecord, collection_path: str) -> AsyncIterator[bytes]:
    """Yield an event whenever the job changes, and keepalive comments in between."""
    sent_json, sent_at = "", 0.0
    async for latest_record in _poll_job(request, record, float("inf")):
        if (job_json := latest_record.to_job(collection_path).model_dump_json()) != sent_json:
            yield format_sse_event(data_str=job_json)
        elif time.monotonic() - sent_at > KEEPALIVE_INTERVAL_SECONDS:
            yield KEEPALIVE_COMMENT
        else:
            continue
        sent_json, sent_at = job_json, time.monotonic()
