"""Input errors and result warnings."""

from collections.abc import Sequence
from typing import Any, TypedDict

MAX_WARNING_IDS = 100
MAX_LOCATION_LENGTH = 200
MAX_VALUE_LENGTH = 60


class Suggestion(TypedDict):
    """One way to resolve a problem. `options` replace the request's fields of the same names."""

    message: str
    options: dict[str, Any]


class InputError(ValueError):
    """Invalid input. `detail` says what to change; `errors` lists each problem with its location and suggestions."""

    def __init__(
        self,
        detail: str,
        *,
        field: str | None = None,
        row: str | None = None,
        column: str | None = None,
        suggestions: Sequence[Suggestion] = (),
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        location = {"field": field, "row": row, "column": column}
        cause: dict[str, Any] = {"message": detail}
        cause |= {key: value[:MAX_LOCATION_LENGTH] for key, value in location.items() if value is not None}
        if suggestions:
            cause["suggestions"] = list(suggestions)
        self.errors = [cause]


class LimitError(InputError):
    """The input exceeds a documented limit. `limit_name` is the field of `Limits` that sets it, if one does."""

    def __init__(self, detail: str, *, field: str | None = None, limit_name: str | None = None) -> None:
        super().__init__(detail, field=field)
        self.limit_name = limit_name


class MissingFileError(InputError):
    """A form has no file in `field`, which requires one."""

    def __init__(self, detail: str, *, field: str) -> None:
        super().__init__(detail, field=field)
        self.field = field


class Notice(TypedDict):
    """A warning about a result, with the ids of the affected rows."""

    code: str
    message: str
    ids: list[str]


def create_warning(code: str, message: str, ids: Sequence[str] = ()) -> Notice:
    return Notice(code=code, message=message, ids=list(ids[:MAX_WARNING_IDS]))


def format_value(value: object) -> str:
    """Quote a user's value for a message, truncated to `MAX_VALUE_LENGTH` characters."""
    text = str(value)
    return repr(text if len(text) <= MAX_VALUE_LENGTH else f"{text[:MAX_VALUE_LENGTH]}…")


def format_values(values: Sequence[object], max_count: int = 5) -> str:
    """Quote the first `max_count` values for a message, followed by the number omitted."""
    suffix = f" and {len(values) - max_count:,} more" if len(values) > max_count else ""
    return ", ".join(map(format_value, values[:max_count])) + suffix
