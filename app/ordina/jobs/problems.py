"""Input errors as problem documents, with the hints that apply only to the service."""

from typing import cast

from ordina.core.errors import InputError, LimitError, MissingFileError
from ordina.schemas.problem import Cause, Problem, create_problem


def create_input_problem(error: InputError) -> Problem:
    """Build the 422 document of a direct call or a failed job."""
    problem_type = "past-limit" if isinstance(error, LimitError) else "invalid-input"
    hint = _format_hint(error)
    causes = [error.errors[0] | {"message": error.errors[0]["message"] + hint}, *error.errors[1:]]
    if isinstance(error, LimitError) and error.limit_name:
        causes[0]["limit"] = error.limit_name
    return create_problem(422, problem_type, error.detail + hint, cast(list[Cause], causes))


def _format_hint(error: InputError) -> str:
    match error:
        case LimitError(limit_name=str(limit_name)):
            scope = "" if limit_name == "max_direct_seconds" else ", which limits direct calls and jobs alike"
            return f" The operator can raise ORDINA_{limit_name.upper()}{scope}."
        case MissingFileError():
            return f" With curl, write -F {error.field}=@table.csv."
    return ""
