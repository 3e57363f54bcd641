"""The warning and the exception that the library adds to `InputError`."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from ordina.core.errors import Notice

_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])


class ResultWarning(UserWarning):
    """An entry of a result's `warnings`. `code` is stable, and `ids` lists the affected rows."""

    def __init__(self, message: str, code: str = "", ids: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.code, self.ids = code, list(ids)


class ServiceError(RuntimeError):
    """A response or a job failure that is not caused by invalid input. `type` is the problem document's type."""

    def __init__(self, message: str, status: int = 0, type: str = "") -> None:
        super().__init__(message)
        self.status, self.type = status, type


def emit_warnings(notices: Iterable[Notice]) -> None:
    """Report each warning through the `warnings` module, attributed to the caller's line."""
    for notice in notices:
        warning = ResultWarning(notice["message"], notice["code"], notice["ids"])
        warnings.warn(warning, skip_file_prefixes=(_PACKAGE_DIRECTORY,))
