"""Enforcement of the time and memory that calls actually use, which can exceed their estimates.

Every check runs in `raise_if_cancelled`, which computations call frequently. That is also the only point at which
a thread can be paused or stopped.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ordina.core.errors import LimitError
from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor
from ordina.jobs.memory import MEMORY_TOLERANCE_BYTES, get_memory_usage, release_free_memory
from ordina.server.problems import create_overload_error

CHECK_INTERVAL_SECONDS = 0.01
# A light call is demoted after this CPU time in its own thread. Wall time would demote every call under load.
MAX_LIGHT_CPU_SECONDS = 0.25
# The longest that a call may block the event loop before it is restarted in a thread.
INLINE_TIMEOUT_SECONDS = 0.02
MIN_RELEASE_INTERVAL_SECONDS = 0.25


class TimeLimit(NamedTuple):
    seconds: float
    create_error: Callable[[], Exception]


class InlineMonitor(ProgressMonitor):
    """Cancels a call that runs on the event loop after `INLINE_TIMEOUT_SECONDS`."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + INLINE_TIMEOUT_SECONDS

    def raise_if_cancelled(self) -> None:
        if time.monotonic() > self._deadline:
            raise OperationCancelledError


class CallMonitor(ProgressMonitor):
    """The monitor of one call in a thread.

    `request_slot` is given for a light call. It is called once, when the call exceeds `MAX_LIGHT_CPU_SECONDS`, and
    the call's thread then blocks until `resume` or `cancel`. Paused time does not count towards `time_limit`.
    """

    def __init__(
        self,
        watchdog: MemoryWatchdog,
        reserved_bytes: int,
        time_limit: TimeLimit | None = None,
        request_slot: Callable[[], object] | None = None,
    ) -> None:
        self.reserved_bytes = reserved_bytes
        self.error: Exception | None = None
        self._watchdog, self._time_limit, self._request_slot = watchdog, time_limit, request_slot
        self._resumed = threading.Event()

    @contextmanager
    def track_usage(self) -> Iterator[None]:
        """Start the clocks and the memory accounting. Enter it in the call's own thread."""
        self._thread_id, self._start_cpu_seconds = threading.get_ident(), time.thread_time()
        self._deadline = time.monotonic() + (self._time_limit.seconds if self._time_limit else math.inf)
        self._next_check_time = time.monotonic() + CHECK_INTERVAL_SECONDS
        with self._watchdog.track_call(self):
            yield

    def cancel(self, error: Exception | None = None) -> None:
        """Stop the call at its next check. `error` is what its client receives."""
        self.error = self.error or error
        self.is_cancelled = True
        self.resume()

    def resume(self) -> None:
        self._resumed.set()

    def raise_if_cancelled(self) -> None:
        now = time.monotonic()
        if now >= self._next_check_time:
            self._next_check_time = now + CHECK_INTERVAL_SECONDS
            if self._time_limit and now > self._deadline:
                self.cancel(self._time_limit.create_error())
            self._watchdog.enforce_limit()
        # Kernel threads are shared by all calls, so only the call's own thread is paused.
        if self._request_slot and threading.get_ident() == self._thread_id:
            self._demote_if_heavy(self._request_slot, now)
        if self.is_cancelled:
            raise OperationCancelledError

    def _demote_if_heavy(self, request_slot: Callable[[], object], now: float) -> None:
        if time.thread_time() - self._start_cpu_seconds > MAX_LIGHT_CPU_SECONDS:
            remaining_seconds = self._deadline - now
            self._request_slot, self._deadline = None, math.inf
            request_slot()
            self._resumed.wait()
            self._deadline = time.monotonic() + remaining_seconds


class MemoryWatchdog:
    """Cancels a call when the process holds more than `max_bytes` above its idle baseline."""

    def __init__(
        self, max_bytes: int, get_reserved_bytes: Callable[[], int], get_cached_bytes: Callable[[], int]
    ) -> None:
        self._max_bytes, self._get_reserved_bytes = max_bytes, get_reserved_bytes
        self._get_cached_bytes = get_cached_bytes
        self._baseline_bytes = get_memory_usage()
        self._start_usage: dict[CallMonitor, int] = {}  # In order of start.
        self._next_release_time = 0.0
        self._lock = threading.Lock()

    @property
    def is_idle(self) -> bool:
        return not (self._start_usage or self._get_reserved_bytes())

    @contextmanager
    def track_call(self, monitor: CallMonitor) -> Iterator[None]:
        self._start_usage[monitor] = get_memory_usage()
        try:
            yield
        finally:
            del self._start_usage[monitor]

    def reset_baseline(self) -> None:
        """Return free memory to the system, and take the usage as the baseline if the service is still idle."""
        cached_bytes = self._get_cached_bytes()  # They count against `max_bytes`, so the baseline excludes them.
        if get_memory_usage() > self._baseline_bytes + MEMORY_TOLERANCE_BYTES // 4:
            release_free_memory()
            if self.is_idle:
                self._baseline_bytes = max(get_memory_usage() - cached_bytes, self._baseline_bytes)

    def enforce_limit(self) -> None:
        threshold = self._baseline_bytes + self._max_bytes
        if get_memory_usage() <= threshold:
            return
        with self._lock:
            start_usage = self._start_usage.copy()
            if time.monotonic() < self._next_release_time or any(monitor.is_cancelled for monitor in start_usage):
                return
            release_free_memory()
            self._next_release_time = time.monotonic() + MIN_RELEASE_INTERVAL_SECONDS
            if (usage := get_memory_usage()) > threshold:
                self._cancel_call_for_growth(start_usage, usage)

    def _cancel_call_for_growth(self, start_usage: dict[CallMonitor, int], usage: int) -> None:
        """Cancel the most recent call whose lifetime covers at least half of the unreserved growth.

        Threads share a heap, so usage cannot be measured per call. A call that started after the growth did not
        cause it, and of the others the most recent loses the least work.
        """
        growth = {monitor: usage - start - monitor.reserved_bytes for monitor, start in start_usage.items()}
        min_growth = max(max(growth.values(), default=0) // 2, MEMORY_TOLERANCE_BYTES)
        monitor = next((monitor for monitor in reversed(growth) if growth[monitor] >= min_growth), None)
        if monitor is None:
            return
        if len(growth) == 1 and self._get_reserved_bytes() <= monitor.reserved_bytes:
            detail = f"The call was stopped at the memory limit of {self._max_bytes:,} bytes. Reduce the input."
            monitor.cancel(LimitError(detail, limit_name="max_memory_bytes"))
        else:
            monitor.cancel(create_overload_error("The call was stopped at the shared memory limit. Try again shortly."))
