"""Memory reservations, compute slots, and the limits on a call's actual use."""

import asyncio
import time

import numpy as np
import pytest

from ordina.core.errors import LimitError
from ordina.core.runtime.progress import get_progress_monitor
from ordina.jobs.memory import get_memory_usage, release_free_memory
from ordina.schemas.limits import Limits
from ordina.server import monitors
from ordina.server.admission import Admission, MemoryReservation, ThreadedCall
from ordina.server.monitors import TimeLimit
from ordina.server.problems import ProblemError

MIB = 2**20


def create_reservations(count, max_wait_seconds=30):
    release_free_memory()
    admission = Admission(Limits(max_memory_bytes=100 * MIB, max_wait_seconds=max_wait_seconds, max_concurrent_calls=1))
    return [MemoryReservation(admission) for _ in range(count)]


async def start_task(coroutine):
    task = asyncio.create_task(coroutine)
    await asyncio.sleep(0.01)
    return task


def test_a_request_waits_for_memory_while_smaller_ones_pass():
    async def run_scenario():
        first, second, small = create_reservations(3)
        await first.reserve_memory(70 * MIB)
        waiting = await start_task(second.reserve_memory(70 * MIB))
        await small.reserve_memory(20 * MIB)
        assert not waiting.done()
        first.release()
        await waiting
        assert sum(first.admission.reserved_bytes.values()) == 90 * MIB

    asyncio.run(run_scenario())


def test_memory_reservation_deadlock_rejects_one_request():
    async def run_scenario():
        first, second = create_reservations(2)
        await first.reserve_memory(40 * MIB)
        await second.reserve_memory(40 * MIB)
        waiting = await start_task(first.reserve_memory(80 * MIB))
        with pytest.raises(ProblemError):
            await second.reserve_memory(80 * MIB)
        second.release()
        await waiting

    asyncio.run(run_scenario())


def test_memory_wait_timeout_returns_503():
    async def run_scenario():
        first, second = create_reservations(2, max_wait_seconds=0.01)
        await first.reserve_memory(100 * MIB)
        await second.reserve_memory(2 * MIB)

    with pytest.raises(ProblemError) as raised:
        asyncio.run(run_scenario())
    assert (raised.value.response.status_code, raised.value.response.headers["retry-after"]) == (503, "5")


class Computation:
    """A task that allocates `byte_count` bytes, and then checks for cancellation until `is_done` is set."""

    def __init__(self, byte_count=0):
        self.byte_count, self.check_count, self.is_done = byte_count, 0, False

    def __call__(self):
        array = np.ones(self.byte_count, np.uint8)
        while not self.is_done:
            get_progress_monitor().raise_if_cancelled()
            self.check_count += 1
            sum(range(2000))
            time.sleep(0.001)
        return len(array)

    async def start(self, reservation, **options):
        task = asyncio.create_task(ThreadedCall(reservation, **options).run_task(self))
        await wait_until(lambda: self.check_count or task.done())
        return task


async def wait_until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.fixture
def early_demotion(monkeypatch):
    monkeypatch.setattr(monitors, "MAX_LIGHT_CPU_SECONDS", 0.005)


@pytest.mark.usefixtures("early_demotion")
def test_underestimated_call_is_paused_until_a_slot_is_free():
    async def run_scenario():
        first, second, third = create_reservations(3)
        heavy, underestimated = Computation(), Computation()
        heavy_task, task = await heavy.start(first, heavy=True), await underestimated.start(second, heavy=False)
        await wait_until(lambda: first.admission.paused_call_count)
        check_count = underestimated.check_count
        assert await ThreadedCall(third, heavy=False).run_task(lambda: 7) == 7
        await asyncio.sleep(0.05)
        assert underestimated.check_count == check_count
        heavy.is_done = True
        await wait_until(lambda: underestimated.check_count > check_count)
        assert first.admission.heavy_slots.locked()
        underestimated.is_done = True
        await asyncio.gather(heavy_task, task)
        assert not first.admission.heavy_slots.locked()

    asyncio.run(run_scenario())


@pytest.mark.usefixtures("early_demotion")
@pytest.mark.parametrize("is_heavy", [True, False])
def test_slot_wait_timeout_returns_503(is_heavy):
    async def run_scenario():
        first, second = create_reservations(2, max_wait_seconds=0.05)
        holder = await Computation().start(first, heavy=True)
        with pytest.raises(ProblemError) as raised:
            await ThreadedCall(second, heavy=is_heavy).run_task(Computation())
        assert raised.value.response.status_code == 503
        holder.cancel()

    asyncio.run(run_scenario())


def test_tiny_call_passes_queued_light_calls():
    async def run_scenario():
        (reservation,) = create_reservations(1)
        reservation.admission.light_slots = asyncio.Semaphore(0)
        queued = asyncio.create_task(ThreadedCall(reservation, heavy=False).run_task(lambda: 1))
        assert await ThreadedCall(reservation, heavy=False, tiny=True).run_task(lambda: 2) == 2
        assert not queued.done()
        reservation.admission.light_slots.release()
        assert await queued == 1

    asyncio.run(run_scenario())


def test_call_is_stopped_at_its_time_limit():
    async def run_scenario():
        call = ThreadedCall(create_reservations(1)[0], heavy=True, time_limit=TimeLimit(0.05, TimeoutError))
        await call.run_task(Computation())

    with pytest.raises(TimeoutError):
        asyncio.run(run_scenario())


def test_stopped_call_frees_its_memory_without_garbage_collection():
    async def run_scenario():
        call = ThreadedCall(create_reservations(1)[0], heavy=True, time_limit=TimeLimit(0.05, TimeoutError))
        initial_bytes = get_memory_usage()
        with pytest.raises(TimeoutError):
            await call.run_task(Computation(80 * MIB))
        assert get_memory_usage() < initial_bytes + 40 * MIB

    asyncio.run(run_scenario())


def test_call_that_exceeds_the_memory_limit_alone_gets_a_limit_error():
    async def run_scenario():
        await ThreadedCall(create_reservations(1)[0], heavy=True).run_task(Computation(300 * MIB))

    with pytest.raises(LimitError) as raised:
        asyncio.run(asyncio.wait_for(run_scenario(), 60))
    assert raised.value.limit_name == "max_memory_bytes"


def test_memory_limit_stops_only_the_call_that_caused_the_growth():
    async def run_scenario():
        first, second = create_reservations(2)
        earlier = Computation()
        earlier_task = await earlier.start(first, heavy=True)
        with pytest.raises(ProblemError):
            await ThreadedCall(second, heavy=False).run_task(Computation(300 * MIB))
        earlier.is_done = True
        assert await earlier_task == 0

    asyncio.run(asyncio.wait_for(run_scenario(), 60))


def test_free_memory_returns_to_the_system():
    release_free_memory()
    initial_bytes = get_memory_usage()
    cycle = [[bytearray(50_000) for _ in range(2000)]]
    cycle.append(cycle)
    top_of_heap = bytearray(50_000)
    del cycle
    assert get_memory_usage() > initial_bytes + 20 * MIB
    release_free_memory()
    assert get_memory_usage() < initial_bytes + 20 * MIB + len(top_of_heap)
