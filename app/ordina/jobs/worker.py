"""The worker: it dequeues jobs from DBOS, recovers the jobs of failed workers, and deletes expired jobs."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from dbos import error as dbos_errors

from ordina.jobs.execution import JobExecution, WorkerShutdown
from ordina.jobs.lease import RENEWALS_PER_DURATION, Lease
from ordina.jobs.metrics import RUNNING_JOBS
from ordina.jobs.processes import ComputeProcessPool
from ordina.jobs.queues import APPLICATION_NAME, APPLICATION_VERSION, LONG_QUEUE, QUICK_QUEUE, WORKFLOW_NAME
from ordina.jobs.store import JobStore
from ordina.storage.errors import UnavailableError, translate_storage_errors

logger = logging.getLogger(__name__)

# Polling slows a server's direct calls, and a server wakes its own worker on submission, so it polls rarely.
POLL_INTERVAL_SECONDS = 1
DEDICATED_POLL_INTERVAL_SECONDS = {QUICK_QUEUE: 0.05, LONG_QUEUE: 0.25}
GARBAGE_COLLECTION_INTERVAL_SECONDS = 60
STOP_TIMEOUT_SECONDS = 5


class Worker:
    """A process has at most one worker, because DBOS is a process-wide singleton."""

    def __init__(self, store: JobStore, pool: ComputeProcessPool) -> None:
        self.store, self.pool = store, pool
        # With a shared id, DBOS would recover another worker's running jobs at launch.
        self.lease = Lease(store, worker_id=secrets.token_hex(8))
        self.stop_event = threading.Event()
        self.executions: set[JobExecution] = set()

    def start(self, *, is_dedicated: bool) -> None:
        """Launch DBOS and the periodic tasks. A dedicated worker serves no requests, and polls more frequently."""
        options = self.store.options
        for queue_name in (QUICK_QUEUE, LONG_QUEUE):
            self.store.queues.client.register_queue(
                queue_name, worker_concurrency=options.job_concurrency, polling_interval_sec=POLL_INTERVAL_SECONDS
            )
        self.lease.renew()

        # The workflow has no steps, so an upgrade has no step order to preserve. The job's row counts the attempts.
        @DBOS.workflow(name=WORKFLOW_NAME, max_recovery_attempts=None)
        def run_job(job_id: str, queue_name: str) -> None:
            # In the workflow's context, DBOS would record each call of its client as a step.
            Context().run(self._execute_job, job_id, queue_name)

        # If its logger has a handler, DBOS adds none, and its records propagate to the JSON handler.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        DBOS(config=self._create_config())
        try:
            DBOS.launch()
        except Exception:
            DBOS.destroy(destroy_registry=True)  # Otherwise a retry would find it already launched.
            raise
        self.store.queues.on_enqueue = _wake_queue
        # Recovery can wait for a stalled process's locks, so it has its own thread and never delays a renewal.
        for task in (self.lease.renew, self.lease.recover_jobs):
            self._start_periodic_task(task, options.worker_timeout_seconds / RENEWALS_PER_DURATION)
        self._start_periodic_task(
            self.store.collect_garbage, min(GARBAGE_COLLECTION_INTERVAL_SECONDS, options.job_retention_seconds)
        )
        if is_dedicated:
            for queue_name, interval_seconds in DEDICATED_POLL_INTERVAL_SECONDS.items():
                self._start_periodic_task(partial(_wake_queue, queue_name), interval_seconds)

    def stop(self) -> None:
        """Stop computing immediately, and release the lease so that another worker recovers the unfinished jobs."""
        self.stop_event.set()
        DBOS.destroy(destroy_registry=True)
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        while self.executions and time.monotonic() < deadline:
            time.sleep(0.01)
        with suppress(UnavailableError), translate_storage_errors():
            self.lease.release()

    def _create_config(self) -> DBOSConfig:
        engine = self.store.database.engine
        return DBOSConfig(
            name=APPLICATION_NAME,
            application_version=APPLICATION_VERSION,
            executor_id=self.lease.worker_id,
            system_database_engine=engine,
            system_database_url=engine.url.render_as_string(hide_password=True),
            serializer=DBOSPortableJSONSerializer(),
            run_migrations=False,
            use_listen_notify=False,
            enable_otlp=False,
            log_level="ERROR",
        )

    def _execute_job(self, job_id: str, queue_name: str) -> None:
        execution = JobExecution(job_id, queue_name, self.store, self.pool, self.stop_event)
        self.executions.add(execution)
        try:
            if self.stop_event.is_set():
                raise WorkerShutdown
            with RUNNING_JOBS.labels(queue_name).track_inprogress():
                execution.run_job()
        finally:
            self.executions.remove(execution)
        threading.Thread(target=_wake_queue_after_completion, args=[queue_name], daemon=True).start()

    def _start_periodic_task(self, task: Callable[[], None], interval_seconds: float) -> None:
        def run_until_stopped() -> None:
            while not self.stop_event.is_set():
                try:
                    with suppress(UnavailableError), translate_storage_errors():
                        task()
                except Exception:
                    logger.exception("A periodic task of the worker failed, and will be retried")
                self.stop_event.wait(interval_seconds)

        threading.Thread(target=run_until_stopped, daemon=True).start()


def _wake_queue(queue_name: str) -> None:
    with suppress(dbos_errors.DBOSException):  # DBOS has just shut down.
        DBOS.wake_queue(queue_name)


def _wake_queue_after_completion(queue_name: str) -> None:
    """DBOS frees a concurrency slot shortly after the workflow returns, without notification, so poll with backoff."""
    for delay_seconds in (0.004, 0.02, 0.1):
        time.sleep(delay_seconds)
        _wake_queue(queue_name)
