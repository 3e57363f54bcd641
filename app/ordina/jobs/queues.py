"""The two DBOS queues. A job estimated to be quick has a queue of its own, so that it never waits behind a long one."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus

from ordina.analyses.analysis import Cost
from ordina.storage.database import Database

# These names are stored with each job. DBOS dequeues only workflows of its own version, so that is constant too.
APPLICATION_NAME, APPLICATION_VERSION, WORKFLOW_NAME = "ordina", "1", "run_job"
QUICK_QUEUE, LONG_QUEUE = "quick", "long"
MAX_QUICK_COST = Cost(seconds=2, memory_bytes=2**28)
# A job's workflow id is the job id. A job that is demoted to the long queue gets a second workflow, with this suffix.
_DEMOTION_SUFFIX = "-demoted"


def select_queue(cost: Cost) -> str:
    is_quick = cost.seconds <= MAX_QUICK_COST.seconds and cost.memory_bytes <= MAX_QUICK_COST.memory_bytes
    return QUICK_QUEUE if is_quick else LONG_QUEUE


def get_job_id(workflow_id: str) -> str:
    return workflow_id.removesuffix(_DEMOTION_SUFFIX)


class JobQueues:
    def __init__(self, database: Database) -> None:
        self.client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION_NAME,
            retry_connection_errors=False,
        )
        self.on_enqueue: Callable[[str], None] = lambda queue_name: None  # Wakes this process's worker, if it has one.

    def enqueue_job(self, connection: sa.Connection, job_id: str, queue_name: str, *, is_demoted: bool = False) -> None:
        """Enqueue within the transaction of `connection`. Repeating the call has no effect."""
        options = EnqueueOptions(
            workflow_name=WORKFLOW_NAME,
            queue_name=queue_name,
            workflow_id=job_id + _DEMOTION_SUFFIX * is_demoted,
            app_version=APPLICATION_VERSION,
        )
        self.client.enqueue_in_transaction(connection, options, job_id, queue_name)

    def has_waiting_jobs(self, queue_name: str) -> bool:
        return bool(self.client.list_workflows(status="ENQUEUED", queue_name=queue_name, limit=1, load_input=False))

    def list_running_workflows(self) -> list[WorkflowStatus]:
        return self.client.list_workflows(status="PENDING", load_input=False, load_output=False)

    def delete_workflows(self, job_ids: Sequence[str]) -> None:
        self.client.delete_workflows([job_id + suffix for job_id in job_ids for suffix in ("", _DEMOTION_SUFFIX)])
