"""The lifecycle of a process's job store, worker and compute processes."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ordina.core.runtime.kernels import KERNELS
from ordina.jobs.processes import ComputeProcessPool
from ordina.jobs.warmup import initialize_compute_process
from ordina.schemas.jobs import JobOptions
from ordina.schemas.limits import Limits
from ordina.storage.errors import UnavailableError, translate_storage_errors

if TYPE_CHECKING:
    from ordina.jobs.store import JobStore
    from ordina.jobs.worker import Worker

logger = logging.getLogger(__name__)

RETRY_INTERVAL_SECONDS = 2


class JobService:
    def __init__(
        self, options: JobOptions, limits: Limits, thread_count: int, *, runs_worker: bool, serves_requests: bool
    ) -> None:
        self.options, self.thread_count = options, thread_count
        self.runs_worker, self.serves_requests = runs_worker, serves_requests
        self.pool = ComputeProcessPool(options.storage_location, limits, thread_count)
        self._store: JobStore | None = None
        self._worker: Worker | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def start(self) -> None:
        """Load the kernels, open the job store, and start the worker."""
        # A compute process loads its kernels concurrently with this process, unless both would have to compile them.
        if self.runs_worker and all(kernel.is_cached for kernel in KERNELS):
            self.pool.ensure_idle_process()
        initialize_compute_process(self.thread_count)
        self._open_store()

    def _open_store(self) -> None:
        """If the store is unavailable, retry in the background every `RETRY_INTERVAL_SECONDS`."""
        # DBOS is slow to import, so commands that run no jobs do not import it.
        from ordina.jobs.store import JobStore
        from ordina.jobs.worker import Worker

        with self._lock:
            if self._is_closed:
                return
            try:
                with translate_storage_errors():
                    self._store = self._store or JobStore(self.options)
                    if self.runs_worker:
                        self.pool.ensure_idle_process()
                        worker = Worker(self._store, self.pool)
                        worker.start(is_dedicated=not self.serves_requests)
                        self._worker = worker
            except UnavailableError as error:
                logger.error("Jobs are unavailable. %s", error)
                timer = threading.Timer(RETRY_INTERVAL_SECONDS, self._open_store)
                timer.daemon = True
                timer.start()

    def execute_operation[Result](self, operation: Callable[[JobStore], Result]) -> Result:
        """Apply `operation` to the job store. Any storage failure raises `UnavailableError`."""
        if self._store is None:
            raise UnavailableError("The job store cannot be opened; the service's log has the cause. Try again later.")
        with translate_storage_errors():
            return operation(self._store)

    @property
    def has_active_worker(self) -> bool:
        """Whether this process's worker is running and holds its lease, so that it can take jobs."""
        return (worker := self._worker) is not None and worker.lease.is_valid

    def stop_worker(self) -> None:
        """Requeue the running jobs and take no more. The store stays open. Idempotent."""
        with self._lock:
            self.runs_worker = False
            worker, self._worker = self._worker, None
            if worker:
                worker.stop()
            self.pool.close()

    def close(self) -> None:
        self.stop_worker()
        with self._lock:
            self._is_closed = True
            if self._store:
                self._store.close()
