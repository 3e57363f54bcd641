"""JSON line logging. Logs must contain no API keys or user data, so exceptions and warnings lose their message."""

import logging
import sys
import threading
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

logger = logging.getLogger(__name__)

# Other libraries process user data and can quote it, so only the source location of their records is logged.
TRUSTED_LOGGERS = {"ordina", "uvicorn", "dbos"}

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def format_log_line(level: str, message: str, fields: dict[str, Any]) -> str:
    line = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    if identifier := request_id.get():
        line["request_id"] = identifier
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE).decode()


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"logger": record.name}
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            fields["error"] = record.exc_info[0].__name__
            fields["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        is_trusted = record.name.partition(".")[0] in TRUSTED_LOGGERS
        message = record.getMessage() if is_trusted else f"Library message at {record.pathname}:{record.lineno}"
        sys.stderr.write(format_log_line(record.levelname.lower(), message, fields))


def _log_warning(_message: object, category: type[Warning], filename: str, lineno: int, *_: object) -> None:
    logger.warning("%s at %s:%d", category.__name__, filename, lineno)


def _log_uncaught_exception(hook_arguments: Any) -> None:
    logger.error("Uncaught exception", exc_info=hook_arguments.exc_value)


def configure_logging(level: str) -> None:
    """Log Ordina's records from `level` up, and those of libraries and all Python warnings from `warning` up."""
    logging.basicConfig(handlers=[_JsonHandler()], level=logging.WARNING, force=True)
    logging.getLogger("ordina").setLevel(level.upper())
    # It reports each malformed form, which the client has already been told about.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    warnings.showwarning = _log_warning  # type: ignore[assignment]
    threading.excepthook = sys.unraisablehook = _log_uncaught_exception
