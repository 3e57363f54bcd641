"""Progress reporting, cancellation and checkpoints for long computations."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from numpy.typing import NDArray

NamedArrays = dict[str, NDArray[Any]]


class OperationCancelledError(Exception):
    """The caller cancelled the computation."""


class ProgressMonitor:
    """The monitor of one computation. The base class cancels; subclasses add progress and checkpoints."""

    is_cancelled = False

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise OperationCancelledError

    def report_progress(self, stage: str, fraction: float, best_stress: float | None = None) -> None:
        """Record the completed `fraction` (0 to 1) of the whole computation. Called frequently, from any thread."""
        self.raise_if_cancelled()

    def load_or_compute_checkpoint(self, name: str, compute: Callable[[], NamedArrays]) -> NamedArrays:
        """Return the arrays of a deterministic stage. `name` is unique in the computation and valid in a path."""
        return compute()


_current_monitor: ContextVar[ProgressMonitor] = ContextVar("progress_monitor")
_DEFAULT_MONITOR = ProgressMonitor()


def get_progress_monitor() -> ProgressMonitor:
    return _current_monitor.get(_DEFAULT_MONITOR)


def use_progress_monitor(monitor: ProgressMonitor) -> AbstractContextManager[Any]:
    """Install `monitor` for a `with` block, in the current context, which `parallel_map` propagates to its threads."""
    return _current_monitor.set(monitor)
