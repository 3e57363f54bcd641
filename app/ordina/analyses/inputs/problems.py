"""Collection of all of an input's problems into one error."""

from collections.abc import Callable, Mapping
from typing import Any

from ordina.core.errors import InputError, LimitError, MissingFileError
from ordina.io.suggestions import complete_suggestion, merge_options

MAX_READING_COUNT = 12
MAX_DETAILED_PROBLEMS = 10

type Cause = dict[str, Any]  # An entry of `InputError.errors`.


def collect_problems[Value](
    read: Callable[[Mapping[str, Any], list[InputError]], Value], options: Mapping[str, Any]
) -> tuple[Value | None, list[Cause], Mapping[str, Any]]:
    """Call `read` repeatedly, each time with the first suggestion of every problem so far, until it finds no new one.

    One problem can hide others, as an ambiguous header hides those of the columns. `read` raises a problem that ends
    the reading, and appends the others to its second argument. Returns the last complete reading, if there was one,
    all problems, and the options of that reading.
    """
    problems: list[Cause] = []
    result, result_options, fixed_options = None, options, dict(options)
    for _ in range(MAX_READING_COUNT):
        errors: list[InputError] = []
        try:
            result, result_options = read(fixed_options, errors), fixed_options
        except LimitError, MissingFileError:
            if not problems:
                raise
        except InputError as error:
            errors.append(error)
        previous_options = fixed_options
        for cause in (cause for error in errors for cause in error.errors):
            if any(cause["message"] == problem["message"] for problem in problems):
                continue
            problems.append(cause)
            if suggestions := cause.get("suggestions"):
                fixed_options = merge_options(fixed_options, suggestions[0]["options"])
                cause["suggestions"] = [complete_suggestion(suggestion, options) for suggestion in suggestions]
        if fixed_options == previous_options:
            break
    return result, problems, result_options


def combine_problems(problems: list[Cause]) -> InputError:
    messages = [problem["message"] for problem in problems[:MAX_DETAILED_PROBLEMS]]
    if len(problems) > 1:
        messages = [
            f"The input has {len(problems)} problems.",
            *(f"({n}) {text}" for n, text in enumerate(messages, 1)),
        ]
    error = InputError(" ".join(messages))
    error.errors = problems
    return error
