"""The child process: reads a request and a file from standard input, and writes a response to standard output."""

import importlib
import marshal
import os
import sys
from typing import Any

from ordina.io.workers import ParseError


class _SizeError(Exception):
    """The arguments are the row count and column count of a table that exceeds a limit."""


def _set_resource_limits(max_memory_bytes: int, max_cpu_seconds: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_CPU: max_cpu_seconds, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":  # Elsewhere this limit does not cover mapped memory.
        limits[resource.RLIMIT_DATA] = max_memory_bytes
    for name, limit in limits.items():
        current_limit, _ = resource.getrlimit(name)
        resource.setrlimit(name, (limit if current_limit == resource.RLIM_INFINITY else min(limit, current_limit),) * 2)


def _handle_request(request: dict[str, Any], data: bytes) -> bytes:
    def validate_size(row_count: int, column_count: int) -> None:
        is_too_large = (row_count - 1) * (column_count - 1) > request["max_cells"]
        if is_too_large or row_count * column_count > request["max_dense_cells"]:
            raise _SizeError(int(row_count), int(column_count))

    worker = importlib.import_module(f"ordina.io.workers.{request['worker_name']}")
    _set_resource_limits(request["max_memory_bytes"], request["max_cpu_seconds"])
    response: dict[str, Any]
    try:
        return marshal.dumps({"result": worker.parse_file(data, validate_size, **request["options"])})
    except _SizeError as error:
        response = {"shape": error.args, "is_exhausted": True}
    except MemoryError:
        response = {"is_exhausted": True}
    except ParseError as error:
        response = {"error": str(error)}
    except BaseException as error:  # A Rust panic is not an `Exception`.
        response = {"exception": ascii(str(error) or type(error).__name__)[1:-1]}
    return marshal.dumps(response)


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # Some libraries print to standard output.
        output.write(_handle_request(marshal.load(sys.stdin.buffer), sys.stdin.buffer.read()))
    os._exit(0)  # Freeing a large table one object at a time would only delay the parent.
