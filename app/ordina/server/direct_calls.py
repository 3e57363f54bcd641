"""Admission and execution of a call whose response is its result."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import Request, Response

from ordina.analyses.analysis import Analysis, Plan
from ordina.analyses.inputs.submission import Submission
from ordina.core.errors import LimitError
from ordina.core.runtime.progress import OperationCancelledError, use_progress_monitor
from ordina.core.runtime.threads import get_thread_count
from ordina.server.admission import get_reservation, run_in_thread
from ordina.server.bodies import PARSED_BYTES_PER_BYTE, read_submission
from ordina.server.monitors import InlineMonitor, TimeLimit
from ordina.server.negotiation import negotiate_format, render_response
from ordina.server.planning import delete_model_on_error

# The estimated seconds on one core up to which a call runs on the event loop, as a tiny call, and as a light call.
MAX_INLINE_SECONDS = 2e-4
MAX_TINY_SECONDS = 0.002
MAX_LIGHT_SECONDS = 0.05

type Planner = Callable[[Submission], Awaitable[Plan]]


def _create_time_limit_error(analysis: Analysis[Any], max_seconds: float, cause: str) -> LimitError:
    hint = f"Send the same request to {analysis.path}/jobs." if analysis.has_jobs else "Reduce the input."
    return LimitError(f"{cause}, and a direct call may take {max_seconds:g} s. {hint}", limit_name="max_direct_seconds")


async def _admit_submission(
    request: Request, analysis: Analysis[Any], submission: Submission, planner: Planner
) -> Plan:
    """Plan a submission, reject it if it is too slow for a direct call, and reserve its memory."""
    reservation, parsed_bytes = get_reservation(request), submission.byte_count * PARSED_BYTES_PER_BYTE
    plan = await planner(submission)
    seconds, max_seconds = plan.cost.seconds / get_thread_count(), reservation.limits.max_direct_seconds
    if seconds > max_seconds:
        raise _create_time_limit_error(analysis, max_seconds, f"This needs about {seconds:,.0f} s")
    await reservation.reserve_memory(parsed_bytes + submission.dataset_bytes + plan.cost.memory_bytes)
    return plan


async def handle_direct_call(
    request: Request, analysis: Analysis[Any], planner: Planner, max_inline_seconds: float = MAX_INLINE_SECONDS
) -> Response:
    """Read the body, plan it with `planner`, run the plan, and render the output in a format of `analysis`."""
    output_format = negotiate_format(request, analysis)
    submission = await read_submission(request, analysis)
    # Only a JSON body can be planned twice, because parsing consumes a form's files.
    can_run_inline = submission.json is not None and not submission.is_heavy and not output_format.is_slow
    plan = await _admit_submission(request, analysis, submission, planner)

    def run_and_render(plan: Plan) -> Response:
        output = plan.run()
        with delete_model_on_error(request, output):
            return render_response(analysis, output, output_format)

    if can_run_inline and plan.cost.seconds < max_inline_seconds:
        with suppress(OperationCancelledError), use_progress_monitor(InlineMonitor()):
            return run_and_render(plan)
        plan = await _admit_submission(request, analysis, submission, planner)
    del submission
    max_seconds = get_reservation(request).limits.max_direct_seconds
    return await run_in_thread(
        request,
        partial(run_and_render, plan),
        heavy=plan.cost.seconds > MAX_LIGHT_SECONDS or output_format.is_slow,
        tiny=plan.cost.seconds <= MAX_TINY_SECONDS,
        time_limit=TimeLimit(
            max_seconds, partial(_create_time_limit_error, analysis, max_seconds, "This was stopped unfinished")
        ),
    )
