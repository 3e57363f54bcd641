"""Failure detection, which DBOS lacks: each worker renews a lease, and requeues the jobs of workers without one."""

import logging
import math
import time

from dbos import DBOS

from ordina.jobs.queues import get_job_id
from ordina.jobs.store import JobStore
from ordina.storage.tables import workers

logger = logging.getLogger(__name__)

RENEWALS_PER_DURATION = 5


class Lease:
    def __init__(self, store: JobStore, worker_id: str) -> None:
        self.store, self.database, self.worker_id = store, store.database, worker_id
        self.duration_seconds = store.options.worker_timeout_seconds
        self.renewed_at = -math.inf  # On the monotonic clock.
        self.connected_since = math.inf  # The start of the current sequence of timely renewals.

    @property
    def is_valid(self) -> bool:
        return time.monotonic() - self.renewed_at < self.duration_seconds

    @property
    def _is_recently_renewed(self) -> bool:
        return time.monotonic() - self.renewed_at <= self.duration_seconds / 2

    def renew(self) -> None:
        try:
            values = {"id": self.worker_id, "alive_until": self.database.now + self.duration_seconds}
            update = workers.update().where(workers.c.id == self.worker_id).values(values).returning(workers.c.id)
            if not self.database.execute_statement(update):
                self.database.execute_statement(workers.insert().values(values))
        except Exception:
            self.connected_since = math.inf
            raise
        now = time.monotonic()
        self.connected_since = min(self.connected_since, now) if self._is_recently_renewed else now
        self.renewed_at = now

    def release(self) -> None:
        self.database.execute_statement(workers.delete().where(workers.c.id == self.worker_id))

    def recover_jobs(self) -> None:
        """Requeue the jobs of workers whose leases have expired or been released."""
        # After a database outage every lease has expired, so the other workers get one full duration to renew.
        if self._is_recently_renewed and self.renewed_at - self.connected_since >= self.duration_seconds:
            self.database.execute_statement(workers.delete().where(workers.c.alive_until < self.database.now))
        # Workflows are read before leases, because a worker acquires its lease before it dequeues a job.
        workflows = self.store.queues.list_running_workflows()
        live_worker_ids = {row["id"] for row in self.database.execute_statement(workers.select())} | {self.worker_id}
        for workflow in workflows:
            if workflow.executor_id and workflow.executor_id not in live_worker_ids:
                job_id = get_job_id(workflow.workflow_id)
                logger.info("Job %s is requeued, because its worker has no lease", job_id)
                self.store.repository.requeue_job(job_id, refund_attempt=False)
                DBOS.recover_workflows([workflow.executor_id])
