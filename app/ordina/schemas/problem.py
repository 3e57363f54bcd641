"""Errors as RFC 9457 problem documents."""

from collections.abc import Sequence
from typing import Annotated, NotRequired, TypedDict

from pydantic import Field

from ordina.core.errors import Suggestion


class Cause(TypedDict):
    message: str
    field: NotRequired[str]
    row: NotRequired[str]
    column: NotRequired[str]
    limit: NotRequired[Annotated[str, Field(description="The exceeded limit, such as `max_direct_seconds`.")]]
    suggestions: NotRequired[Annotated[list[Suggestion], Field(description="Alternative fixes. Apply one.")]]


class Problem(TypedDict):
    """`type` is stable, `detail` says what to change, and `errors` says where."""

    type: str
    title: str
    status: int
    detail: str
    errors: Sequence[Cause]


def create_problem(status: int, problem_type: str, detail: str, errors: Sequence[Cause] = ()) -> Problem:
    title = problem_type.replace("-", " ").capitalize()
    return Problem(type=f"urn:ordina:problem:{problem_type}", title=title, status=status, detail=detail, errors=errors)
