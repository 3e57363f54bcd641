"""Calls from request handlers to the job store, which also holds data sets and models."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from fastapi import Request

from ordina.jobs.errors import QueueFullError
from ordina.jobs.service import JobService
from ordina.server.admission import get_reservation
from ordina.server.problems import ProblemError, create_overload_error
from ordina.storage.errors import QuotaExceededError, UnavailableError

if TYPE_CHECKING:
    from ordina.jobs.store import JobStore

# Separate pools, so that a slow database delays no direct call, and large transfers delay no status query.
_query_executor = ThreadPoolExecutor(8, "store-query")
_transfer_executor = ThreadPoolExecutor(8, "store-transfer")


def call_store[Result](request: Request, operation: Callable[[JobStore], Result]) -> Result:
    """Apply `operation` to the store on the calling thread, and convert its failures to problem responses."""
    service: JobService = request.app.state.jobs
    try:
        return service.execute_operation(operation)
    except QueueFullError:
        raise create_overload_error("The job queue is full. Try again shortly.") from None
    except QuotaExceededError as error:
        raise ProblemError(409, "quota-exceeded", str(error)) from None
    except UnavailableError as error:
        raise ProblemError(503, "jobs-unavailable", str(error), {"Retry-After": "5"}) from None


async def execute_store_operation[Result](
    request: Request, operation: Callable[[JobStore], Result], *, is_transfer: bool = False
) -> Result:
    """Run `call_store` in a thread. `is_transfer` marks an operation that reads or writes documents."""
    await get_reservation(request).admission.ready.wait()
    executor = _transfer_executor if is_transfer else _query_executor
    return await asyncio.get_running_loop().run_in_executor(executor, call_store, request, operation)
