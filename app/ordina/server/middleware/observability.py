"""A request id, a log line and metrics for every request."""

import asyncio
import logging
import random
import re
import sys
import time
from functools import cache

from prometheus_client import Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ordina.jobs.logs import format_log_line, request_id
from ordina.schemas.problem import create_problem
from ordina.server.problems import create_problem_response

logger = logging.getLogger(__name__)

REQUEST_DURATION = Histogram(
    "ordina_request_seconds",
    "Time to answer a request",
    ["method", "route", "status"],
    buckets=[0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
)
IN_FLIGHT_REQUESTS = Gauge("ordina_requests_in_flight", "Requests being answered")
RECORDED_METHODS = {"GET", "HEAD", "POST", "DELETE"}
PROBE_ROUTES = {"/healthz", "/readyz", "/metrics"}
_VALID_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_get_duration_histogram = cache(REQUEST_DURATION.labels)


class ObservabilityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.in_flight_count = app, 0
        self._pending_lines: list[str] = []
        IN_FLIGHT_REQUESTS.set_function(lambda: self.in_flight_count)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        client_request_id = dict(scope["headers"]).get(b"x-request-id", b"")
        identifier = (
            client_request_id if _VALID_REQUEST_ID.fullmatch(client_request_id) else b"%016x" % random.getrandbits(64)
        )
        token = request_id.set(identifier.decode())
        start_time, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", identifier)]
            await send(message)

        self.in_flight_count += 1
        try:
            await self.app(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if status or not scope["app"].state.is_stopping():
                raise
            problem = create_problem(503, "shutting-down", "The service stopped before this call finished. Try again.")
            await create_problem_response(problem, {"Retry-After": "5"})(scope, receive, send_with_id)
        except Exception:
            if status:
                raise
            logger.exception("The request failed")
            detail = f"The service failed. Its log has the cause, under the request id {identifier.decode()}."
            await create_problem_response(create_problem(500, "internal-error", detail))(scope, receive, send_with_id)
        finally:
            self.in_flight_count -= 1
            self._record_request(scope, status, time.perf_counter() - start_time)
            request_id.reset(token)

    def _record_request(self, scope: Scope, status: int, seconds: float) -> None:
        """Record the route template only, because a path or query can contain a job id or user data."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in RECORDED_METHODS else "other"
        _get_duration_histogram(method, route, status).observe(seconds)
        if logger.isEnabledFor(logging.DEBUG if route in PROBE_ROUTES else logging.INFO):
            # The logging module would take a fifth of a small request's time, and a write for each line a tenth.
            # So the lines of one iteration of the event loop are written together.
            if not self._pending_lines:
                asyncio.get_running_loop().call_soon(self._write_pending_lines)
            fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 6)}
            self._pending_lines.append(format_log_line("info", "request", fields))

    def _write_pending_lines(self) -> None:
        lines, self._pending_lines = self._pending_lines, []
        sys.stderr.write("".join(lines))
