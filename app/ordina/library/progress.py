"""A progress bar for terminals and notebooks."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ordina.core.runtime.progress import ProgressMonitor

DELAY_SECONDS = 1.0  # A shorter computation shows no bar, and does not import tqdm.


class ProgressBar(ProgressMonitor):
    def __init__(self, *, is_enabled: bool) -> None:
        self._is_enabled, self._start_time = is_enabled, time.monotonic()
        self._bar: Any = None
        self._lock = threading.Lock()

    def report_progress(self, stage: str, fraction: float, best_stress: float | None = None) -> None:
        self.raise_if_cancelled()
        if not self._is_enabled or time.monotonic() < self._start_time + DELAY_SECONDS:
            return
        with self._lock:
            if self._bar is None:
                from tqdm import tqdm

                self._bar = tqdm(total=1.0, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}")
            stress_text = "" if best_stress is None else f", stress {best_stress:.4f}"
            self._bar.set_description(stage + stress_text, refresh=False)
            self._bar.update(max(min(fraction, 1.0) - self._bar.n, 0))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def open_progress_bar(show_progress: bool | None) -> Iterator[ProgressBar]:
    """Yield a progress bar. With `show_progress` None, it is shown only in a terminal or a notebook."""
    if show_progress is None:
        show_progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    bar = ProgressBar(is_enabled=show_progress)
    try:
        yield bar
    finally:
        bar.close()
