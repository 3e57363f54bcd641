"""Conversion of exceptions to problem responses."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from ordina.analyses.inputs.submission import convert_validation_errors
from ordina.core.errors import InputError
from ordina.core.runtime.progress import OperationCancelledError
from ordina.io.writers import encode_json
from ordina.jobs.problems import create_input_problem
from ordina.schemas.problem import Problem, create_problem

PROBLEM_JSON = "application/problem+json"
CLIENT_CLOSED_REQUEST = 499


class ProblemError(Exception):
    """An HTTP-level error, as opposed to invalid input."""

    def __init__(self, status: int, problem_type: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.response = create_problem_response(create_problem(status, problem_type, detail), headers)


HANDLED_ERRORS = (
    ProblemError,
    InputError,
    RequestValidationError,
    HTTPException,
    MemoryError,
    OperationCancelledError,
    ClientDisconnect,
)


def create_overload_error(detail: str) -> ProblemError:
    return ProblemError(503, "overloaded", detail, {"Retry-After": "5"})


def create_not_ready_error(detail: str) -> ProblemError:
    return ProblemError(503, "not-ready", detail, {"Retry-After": "1"})


def create_problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode_json(problem), problem["status"], headers, PROBLEM_JSON)


def _get_allowed_methods(request: Request) -> str:
    """List the methods of all routes at the request's path. Starlette lists only those of the first."""
    scope = dict(request.scope)
    return ", ".join(
        method
        for method in ("GET", "POST", "DELETE")
        if any(route.matches(scope | {"method": method})[0] is Match.FULL for route in request.app.routes)
    )


async def create_error_response(request: Request, error: Exception) -> Response:
    match error:
        case ProblemError():
            return error.response
        case InputError():
            return create_problem_response(create_input_problem(error))
        case RequestValidationError():
            return create_problem_response(create_input_problem(convert_validation_errors(error.errors())))
        case HTTPException():
            problem_type = HTTPStatus(error.status_code).name.lower().replace("_", "-")
            detail = f"{error.detail}. The routes are listed at /docs."
            allowed_methods = _get_allowed_methods(request) if error.status_code == 405 else ""
            headers = {"Allow": allowed_methods} if allowed_methods else error.headers
            return create_problem_response(create_problem(error.status_code, problem_type, detail), headers)
        case MemoryError():
            return create_overload_error("The service ran out of memory. Try again, or send less.").response
    return Response(status_code=CLIENT_CLOSED_REQUEST)


def add_exception_handlers(app: FastAPI) -> None:
    for error_type in HANDLED_ERRORS:
        app.add_exception_handler(error_type, create_error_response)
