"""Parsing in a child process, for native libraries that a corrupt or hostile file can crash, hang or exhaust."""

import marshal
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from ordina.core.errors import LimitError, format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.context import BYTES_PER_CELL, ParseContext
from ordina.schemas.limits import Limits

BASE_MEMORY_BYTES = 2**27  # For the interpreter and the library, in addition to `max_memory_bytes`.
BASE_CPU_SECONDS = 10
BYTES_PER_CPU_SECOND = 2**17  # The CPU limit grows with the file's size at this rate.
CANCELLATION_POLL_SECONDS = 0.1
TYPICAL_EXPANSION = 40  # Peak memory over the file's size, for a compressed binary format.

# Thread stacks and allocator arenas count toward the memory limit, and HDF5 must not load filter plugins.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "HDF5_PLUGIN_PRELOAD": "::",
}


def estimate_memory(data: bytes, limits: Limits) -> int:
    """The size of the table is unknown until a library parses the file, so assume a typical expansion."""
    return min(BASE_MEMORY_BYTES // 4 + TYPICAL_EXPANSION * len(data), max(limits.max_memory_bytes // 2, len(data)))


def parse_in_subprocess(worker_name: str, data: bytes, context: ParseContext, **options: Any) -> dict[str, Any]:
    """Return the result of `parse_file(data, validate_size, **options)` in the module `workers.<worker_name>`."""
    limits = context.limits
    request = {
        "worker_name": worker_name,
        "options": options,
        "max_cells": limits.max_cells,
        "max_dense_cells": limits.max_memory_bytes // BYTES_PER_CELL,
        "max_memory_bytes": BASE_MEMORY_BYTES + limits.max_memory_bytes,
        "max_cpu_seconds": BASE_CPU_SECONDS + len(data) // BYTES_PER_CPU_SECOND,
    }
    output = _run_worker(request, data)
    response: dict[str, Any] = marshal.loads(output) if output else {"is_exhausted": True}
    if "shape" in response:
        context.validate_size(*response["shape"])
    if "is_exhausted" in response:
        raise LimitError(
            f"The {context.format} file could not be parsed within {limits.max_memory_bytes:,} bytes of memory and "
            f"{request['max_cpu_seconds']:,} seconds. It is corrupt or too large.",
            field=context.field_name,
            limit_name="max_memory_bytes",
        )
    if "exception" in response:
        raise context.create_error(
            f"The {context.format} file is corrupt, encrypted or of an unsupported version: "
            f"{format_value(response['exception'])}. Export it again, or save it as CSV."
        )
    if "error" in response:
        raise context.create_error(response["error"])
    result: dict[str, Any] = response["result"]
    return result


def _run_worker(request: dict[str, Any], data: bytes) -> bytes | None:
    """Return the child's output, or None if a signal or a limit ended it."""
    environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryFile() as input_file:
        marshal.dump(request, input_file)
        input_file.write(data)
        input_file.seek(0)
        command = [sys.executable, "-P", "-m", "ordina.io.workers"]
        with subprocess.Popen(
            command, stdin=input_file, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
        ) as process:
            try:
                while True:
                    get_progress_monitor().raise_if_cancelled()
                    with suppress(subprocess.TimeoutExpired):
                        output, diagnostics = process.communicate(timeout=CANCELLATION_POLL_SECONDS)
                        break
            finally:
                process.kill()
    if process.returncode == 1:  # An uncaught exception, such as a missing library, is no fault of the file.
        raise RuntimeError(f"The file parser failed: {diagnostics.decode(errors='replace')[-2000:]}")
    return None if process.returncode else output
