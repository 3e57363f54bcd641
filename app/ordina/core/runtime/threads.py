"""The bounded thread pool that runs all kernels."""

import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.resources import get_cpu_limit

_thread_count = get_cpu_limit()
_pool = ThreadPoolExecutor(max(_thread_count - 1, 1), "kernel")


def get_thread_count() -> int:
    return _thread_count


def set_thread_count(thread_count: int) -> None:
    """Set the number of threads that one `parallel_map` call uses, including the calling thread."""
    global _thread_count, _pool
    _thread_count, _pool = thread_count, ThreadPoolExecutor(max(thread_count - 1, 1), "kernel")


def parallel_map[Item, Result](task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `task` to each item and return the results in order. Cancellation is checked between items.

    The calling thread also processes items, and waits only for pool threads that have already started. A small
    request therefore never queues behind a long one, and nested calls cannot deadlock.
    """
    results: list[Any] = [None] * len(items)
    pending_indices = iter(range(len(items)))
    raise_if_cancelled = get_progress_monitor().raise_if_cancelled

    def process_items() -> None:
        try:
            for index in pending_indices:
                raise_if_cancelled()
                results[index] = task(items[index])
        finally:
            for _ in pending_indices:  # After an exception, drain the iterator so that the other threads stop.
                pass

    # A cancelled future stays queued while the pool is busy, so it must not keep `task` and `results` alive.
    worker_count, weak_process_items = min(_thread_count, len(items)) - 1, weakref.proxy(process_items)
    futures = [_pool.submit(copy_context().run, weak_process_items) for _ in range(worker_count)]
    try:
        process_items()
    finally:
        exceptions = [future.exception() for future in futures if not future.cancel()]
    for exception in filter(None, exceptions):
        raise exception
    return results


def split_range(length: int, step: int) -> list[slice]:
    """Split `range(length)` into slices of `step` items. For reproducible sums, `step` ignores the thread count."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
