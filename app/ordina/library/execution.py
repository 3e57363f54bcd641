"""Execution of a plan in the caller's process."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache

from threadpoolctl import ThreadpoolController

from ordina.analyses.analysis import AnalysisOutput, Plan
from ordina.core.runtime.progress import use_progress_monitor
from ordina.core.runtime.resources import get_memory_limit
from ordina.library.progress import open_progress_bar
from ordina.schemas.limits import Limits


class _SingleThreadedBlas:
    """Limits BLAS to one thread while any call runs, as the server does, so that both round alike.

    The BLAS setting is process-wide, so calls are counted: the last one to finish restores it.
    """

    def __init__(self) -> None:
        self._lock, self._call_count, self._restoration = threading.Lock(), 0, ExitStack()

    @contextmanager
    def apply_limit(self) -> Iterator[None]:
        with self._lock:
            if not self._call_count:
                self._restoration.enter_context(_get_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
            self._call_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._call_count -= 1
                if not self._call_count:
                    self._restoration.close()


@lru_cache(maxsize=1)
def _get_controller(module_count: int) -> ThreadpoolController:
    """Find the loaded BLAS libraries. The search takes milliseconds, so it is repeated only after new imports."""
    return ThreadpoolController()


_blas = _SingleThreadedBlas()


@cache
def get_default_limits() -> Limits:
    """Return the server's default limits, except that one call may use all of the memory."""
    return Limits(max_memory_bytes=get_memory_limit())


def run_plan(create_plan: Callable[[], Plan], show_progress: bool | None) -> AnalysisOutput:
    with _blas.apply_limit(), open_progress_bar(show_progress) as bar, use_progress_monitor(bar):
        try:
            return create_plan().run()
        finally:
            bar.is_cancelled = True  # After KeyboardInterrupt, this stops the tasks on other threads.
