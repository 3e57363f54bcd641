"""Measurement of a process's memory, and its return to the operating system."""

import ctypes
import gc

import psutil

# Allowance for memory that belongs to no request or job: libraries imported on first use, and fragmentation.
MEMORY_TOLERANCE_BYTES = 2**26

_PROCESS = psutil.Process()
# glibc keeps freed blocks in per-thread arenas. Other C libraries have no such function.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def get_memory_usage(process: psutil.Process = _PROCESS) -> int:
    """Return the resident bytes, excluding mapped files such as libraries where the system reports them."""
    usage = process.memory_info()
    return int(usage.rss - getattr(usage, "shared", 0))


def release_free_memory() -> None:
    """Collect reference cycles, such as tracebacks that hold arrays, and return free pages to the system."""
    gc.collect()
    if _malloc_trim:
        _malloc_trim(0)
