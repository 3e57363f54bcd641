"""Admission control: requests share a memory budget and compute slots, and get a 503 after waiting too long."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from functools import partial

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ordina.core.runtime.progress import OperationCancelledError, use_progress_monitor
from ordina.core.runtime.resources import get_cpu_limit
from ordina.schemas.limits import Limits
from ordina.server.cache import ResourceCache
from ordina.server.monitors import CallMonitor, MemoryWatchdog, TimeLimit
from ordina.server.problems import ProblemError, create_overload_error

MIN_RESERVATION_BYTES = 2**20
# Threads beyond those of all other calls, so that tiny calls never queue behind them.
TINY_CALL_THREAD_COUNT = 8
MAX_PAUSED_CALLS = 24
# The stall timeout of a transfer that holds memory while another request waits for memory.
CONTENDED_STALL_SECONDS = 5
# Free memory returns to the system after this idle time. Consecutive requests reuse it without page faults.
RELEASE_DELAY_SECONDS = 1
OVERLOAD_MESSAGE = "The service is busy with other large requests. Try again shortly, or submit a job."


class Admission:
    """The state that all requests share. It is modified only on the event loop."""

    def __init__(self, limits: Limits, max_cache_bytes: int = 0) -> None:
        self.limits = limits
        self.cache = ResourceCache(max_cache_bytes)
        self.ready = asyncio.Event()
        self.reserved_bytes: dict[MemoryReservation, int] = {}
        self.waiting: set[MemoryReservation] = set()
        self.memory_released = asyncio.Event()
        self.heavy_slots = asyncio.Semaphore(limits.max_concurrent_calls)
        self.light_slots = asyncio.Semaphore(light_slot_count := get_cpu_limit() + 1)
        self.paused_call_count = 0
        thread_count = limits.max_concurrent_calls + light_slot_count + MAX_PAUSED_CALLS + TINY_CALL_THREAD_COUNT
        self.threads = ThreadPoolExecutor(thread_count, "request")
        self.watchdog = MemoryWatchdog(
            limits.max_memory_bytes, self.get_total_reserved_bytes, lambda: self.cache.byte_count
        )
        self._release_timer: asyncio.TimerHandle | None = None

    def get_total_reserved_bytes(self) -> int:
        return sum(self.reserved_bytes.copy().values())  # A copy, because the watchdog calls this from threads.

    def get_unreserved_bytes(self) -> int:
        """Return the part of the budget that the cache may use."""
        return self.limits.max_memory_bytes - self.get_total_reserved_bytes()

    @asynccontextmanager
    async def limit_wait(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.limits.max_wait_seconds):
                yield
        except TimeoutError:
            raise create_overload_error(OVERLOAD_MESSAGE) from None

    def schedule_memory_release(self) -> None:
        if self._release_timer:
            self._release_timer.cancel()
        self._release_timer = asyncio.get_running_loop().call_later(RELEASE_DELAY_SECONDS, self._release_if_idle)

    def _release_if_idle(self) -> None:
        if self.watchdog.is_idle:
            self.threads.submit(self.watchdog.reset_baseline)


class MemoryReservation:
    """One request's part of the memory budget, held until the response has been sent."""

    def __init__(self, admission: Admission) -> None:
        self.admission, self.limits = admission, admission.limits

    @property
    def byte_count(self) -> int:
        return self.admission.reserved_bytes.get(self, 0)

    @property
    def stall_timeout(self) -> float:
        """The seconds that this request's upload or download may currently go without progress."""
        if self.byte_count and self.admission.waiting:
            return min(CONTENDED_STALL_SECONDS, self.limits.max_wait_seconds / 2, self.limits.max_stall_seconds)
        return self.limits.max_stall_seconds

    async def reserve_memory(self, byte_count: int) -> None:
        """Set the reservation to `byte_count`, waiting for other requests to release memory if necessary."""
        if byte_count < MIN_RESERVATION_BYTES:
            self.release()
            return
        admission, budget = self.admission, self.limits.max_memory_bytes
        byte_count = min(byte_count, budget)
        async with admission.limit_wait():
            while admission.get_total_reserved_bytes() - self.byte_count + byte_count > budget:
                if self.byte_count and admission.reserved_bytes.keys() - admission.waiting == {self}:
                    raise create_overload_error(OVERLOAD_MESSAGE)  # Deadlock: every holder is waiting.
                admission.waiting.add(self)
                try:
                    await admission.memory_released.wait()
                finally:
                    admission.waiting.discard(self)
        if byte_count < self.byte_count:
            self.release()
        admission.reserved_bytes[self] = byte_count
        admission.cache.evict_entries(admission.get_unreserved_bytes())

    def release(self) -> None:
        admission = self.admission
        if admission.reserved_bytes.pop(self, None):
            admission.waiting.clear()
            admission.memory_released.set()
            admission.memory_released = asyncio.Event()
            admission.schedule_memory_release()


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, admission: Admission) -> None:
        self.app, self.admission = app, admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reservation = scope["reservation"] = MemoryReservation(self.admission)
        try:
            await self.app(scope, receive, send)
        finally:
            reservation.release()


def get_reservation(request: Request) -> MemoryReservation:
    reservation: MemoryReservation = request.scope["reservation"]
    return reservation


class ThreadedCall:
    """One call in a thread.

    A heavy call holds a heavy slot, a light call a light slot, and a tiny call neither, so that no call queues behind
    much longer ones. A light or tiny call that runs long is demoted: it is paused until it gets a heavy slot.
    """

    def __init__(
        self, reservation: MemoryReservation, *, heavy: bool, tiny: bool = False, time_limit: TimeLimit | None = None
    ) -> None:
        admission = self._admission = reservation.admission
        self._initial_slots = admission.heavy_slots if heavy else None if tiny else admission.light_slots
        self._held_slots: asyncio.Semaphore | None = None
        self._demotion: asyncio.Task[None] | None = None
        self._loop = asyncio.get_running_loop()
        request_slot = None if heavy else partial(self._loop.call_soon_threadsafe, self._start_demotion)
        self.monitor = CallMonitor(admission.watchdog, reservation.byte_count, time_limit, request_slot)

    async def run_task[Result](self, task: Callable[[], Result]) -> Result:
        def run_with_monitor() -> Result:
            with self.monitor.track_usage(), use_progress_monitor(self.monitor):
                self.monitor.raise_if_cancelled()
                return task()

        try:
            if self._initial_slots:
                await self._acquire_slot(self._initial_slots)
            return await self._loop.run_in_executor(self._admission.threads, copy_context().run, run_with_monitor)
        except OperationCancelledError as error:
            # The frames hold the call's arrays, and are in a reference cycle that could outlive the reservation.
            traceback.clear_frames(error.__traceback__)
            if self.monitor.error:
                raise self.monitor.error from None
            raise
        finally:
            self.monitor.cancel()
            if self._demotion:
                self._demotion.cancel()
            self._release_slot()
            self._admission.schedule_memory_release()

    async def _acquire_slot(self, slots: asyncio.Semaphore) -> None:
        async with self._admission.limit_wait():
            await slots.acquire()
            self._held_slots = slots

    def _release_slot(self) -> None:
        if self._held_slots:
            self._held_slots.release()
            self._held_slots = None

    def _start_demotion(self) -> None:
        if not self.monitor.is_cancelled:
            self._release_slot()
            self._demotion = asyncio.create_task(self._resume_with_heavy_slot())

    async def _resume_with_heavy_slot(self) -> None:
        self._admission.paused_call_count += 1
        try:
            if self._admission.paused_call_count > MAX_PAUSED_CALLS:
                raise create_overload_error(OVERLOAD_MESSAGE)
            await self._acquire_slot(self._admission.heavy_slots)
            self.monitor.resume()
        except ProblemError as error:
            self.monitor.cancel(error)
        finally:
            self._admission.paused_call_count -= 1


async def run_in_thread[Result](
    request: Request,
    task: Callable[[], Result],
    *,
    heavy: bool,
    tiny: bool = False,
    time_limit: TimeLimit | None = None,
) -> Result:
    """Run `task` as a `ThreadedCall`, and cancel it if the client disconnects. The body must have been read."""
    call = ThreadedCall(get_reservation(request), heavy=heavy, tiny=tiny, time_limit=time_limit)

    async def cancel_on_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        call.monitor.cancel()

    listener = asyncio.create_task(cancel_on_disconnect())
    try:
        return await call.run_task(task)
    finally:
        listener.cancel()
