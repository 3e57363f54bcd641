"""One attempt at a job: supervise its compute process, publish its progress, and record its final status."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ordina.jobs.errors import (
    JOB_CRASHED,
    MAX_ATTEMPTS,
    MAX_ATTEMPTS_EXCEEDED,
    OUT_OF_MEMORY,
    create_memory_limit_problem,
    create_timeout_problem,
)
from ordina.jobs.metrics import DEMOTED_JOBS, FINISHED_JOBS, JOB_DURATION
from ordina.jobs.processes import ComputeProcess, ComputeProcessPool
from ordina.jobs.queues import QUICK_QUEUE
from ordina.jobs.record import Completion, JobRecord, create_failure
from ordina.jobs.store import JobStore
from ordina.schemas.jobs import UNFINISHED_STATUSES, Progress
from ordina.storage.errors import UnavailableError, translate_storage_errors

logger = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.2
RETRY_INTERVAL_SECONDS = 1
# A job that has run this long on the quick queue was underestimated, and is preempted if another job is waiting.
MAX_QUICK_SECONDS = 3


class WorkerShutdown(BaseException):
    """Not an `Exception`, so that DBOS records no outcome and another worker recovers the job."""


class JobExecution:
    """Idempotent, even when two workers run it concurrently: results are deterministic, and only one can finish it."""

    def __init__(
        self, job_id: str, queue_name: str, store: JobStore, pool: ComputeProcessPool, stop_event: threading.Event
    ) -> None:
        self.job_id, self.queue_name, self.store, self.repository = job_id, queue_name, store, store.repository
        self.pool, self.stop_event = pool, stop_event
        self.is_preempted = False

    def run_job(self) -> None:
        """Return when the job has finished or moved to the long queue, or raise `WorkerShutdown`."""
        record = self._retry_until_available(lambda: self.repository.start_job(self.job_id))
        try:
            if record and (completion := self._run_attempt(record)):
                self._finish_job(record, completion)
            elif self.is_preempted:
                self._retry_until_available(lambda: self.store.demote_job(self.job_id))
                logger.info("Job %s exceeded its time estimate, and is moved to the long queue", self.job_id)
                DEMOTED_JOBS.inc()
        except WorkerShutdown:
            with suppress(UnavailableError), translate_storage_errors():
                self.repository.requeue_job(self.job_id, refund_attempt=True)
            raise
        record = self._retry_until_available(lambda: self.repository.get_job(self.job_id))
        if record is None or record.status not in UNFINISHED_STATUSES:
            self.store.delete_files(self.job_id, keep_result=record is not None and record.status == "succeeded")

    def _finish_job(self, record: JobRecord, completion: Completion) -> None:
        if finished := self._retry_until_available(lambda: self.store.finish_job(record, completion)):
            logger.info("Job %s %s", self.job_id, finished.status)
            FINISHED_JOBS.labels(finished.analysis, finished.status).inc()
            if finished.started_at and finished.finished_at:
                JOB_DURATION.labels(finished.analysis).observe(finished.finished_at - finished.started_at)

    def _run_attempt(self, record: JobRecord) -> Completion | None:
        if record.attempts > MAX_ATTEMPTS:
            return create_failure(MAX_ATTEMPTS_EXCEEDED)
        try:
            with self.pool.acquire_process() as process:
                process.start_job(self.job_id, record.analysis, is_resumed=record.stage is not None)
                return self._supervise_process(process)
        except Exception:
            logger.exception("Job %s could not be run", self.job_id)
            return create_failure(JOB_CRASHED)

    def _supervise_process(self, process: ComputeProcess) -> Completion | None:
        """Return None if the job was preempted, cancelled, deleted, or finished by another worker."""
        max_job_seconds = self.store.options.max_job_seconds
        progress, start_time = Progress(fraction=0, stage="starting"), None
        while not self.stop_event.is_set():
            messages = process.receive_messages(POLL_INTERVAL_SECONDS)
            if "completion" in messages:
                completion: Completion = messages["completion"]
                return completion
            if "exit_code" in messages:
                # During a shutdown, the child may receive its signal before the worker does.
                if self.stop_event.wait(POLL_INTERVAL_SECONDS):
                    break
                return self._diagnose_exit(process, messages["exit_code"])
            if "progress" in messages:
                progress = Progress(**messages["progress"])
                start_time = start_time or time.monotonic()  # The time to start a new process is not counted.
            elapsed_seconds = time.monotonic() - start_time if start_time else 0
            if elapsed_seconds > max_job_seconds:
                return create_failure(create_timeout_problem(max_job_seconds))
            with suppress(UnavailableError), translate_storage_errors():  # Computation continues during an outage.
                if not self.repository.update_progress(self.job_id, progress):
                    return None
                is_overdue = self.queue_name == QUICK_QUEUE and elapsed_seconds > MAX_QUICK_SECONDS
                if is_overdue and self.store.queues.has_waiting_jobs(QUICK_QUEUE):
                    self.is_preempted = True
                    return None
        raise WorkerShutdown

    def _diagnose_exit(self, process: ComputeProcess, exit_code: int) -> Completion:
        if process.exceeded_memory_limit:
            return create_failure(create_memory_limit_problem(process.max_memory_bytes))
        logger.error("The process of job %s exited with code %d", self.job_id, exit_code)
        return create_failure(OUT_OF_MEMORY if exit_code == -signal.SIGKILL else JOB_CRASHED)

    def _retry_until_available[Result](self, operation: Callable[[], Result]) -> Result:
        while True:
            with suppress(UnavailableError), translate_storage_errors():
                return operation()
            if self.stop_event.wait(RETRY_INTERVAL_SECONDS):
                raise WorkerShutdown
