"""Progress monitors for a computation that is part of a larger one."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from ordina.core.runtime.progress import NamedArrays, ProgressMonitor, get_progress_monitor, use_progress_monitor


class _SilentMonitor(ProgressMonitor):
    def __init__(self) -> None:
        self.parent = get_progress_monitor()

    def raise_if_cancelled(self) -> None:
        self.parent.raise_if_cancelled()


class _RangeMonitor(_SilentMonitor):
    def __init__(self, start: float, stop: float) -> None:
        super().__init__()
        self.start, self.stop = start, stop

    def report_progress(self, stage: str, fraction: float, best_stress: float | None = None) -> None:
        self.parent.report_progress(stage, self.start + (self.stop - self.start) * fraction, best_stress)

    def load_or_compute_checkpoint(self, name: str, compute: Callable[[], NamedArrays]) -> NamedArrays:
        return self.parent.load_or_compute_checkpoint(name, compute)


def use_progress_range(start: float, stop: float) -> AbstractContextManager[None]:
    """Map the fractions reported in the context to the range from `start` to `stop`."""
    return use_progress_monitor(_RangeMonitor(start, stop))


def suppress_progress() -> AbstractContextManager[None]:
    """Discard the progress reports and checkpoints of the context. Cancellation still applies."""
    return use_progress_monitor(_SilentMonitor())
