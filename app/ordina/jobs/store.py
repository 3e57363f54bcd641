"""Job operations that span the database, the queues and the object store. Any server can serve any job."""

import hashlib
import json
import secrets
from contextlib import suppress

import orjson
import sqlalchemy as sa

from ordina.analyses.analysis import AnalysisOutput, Cost
from ordina.analyses.inputs.submission import Submission
from ordina.core.errors import InputError
from ordina.io.json_parsing import parse_json
from ordina.jobs.errors import STORAGE_FAILED, QueueFullError, create_quota_problem
from ordina.jobs.files import JobFiles
from ordina.jobs.queues import LONG_QUEUE, JobQueues, select_queue
from ordina.jobs.record import Completion, JobRecord, create_failure
from ordina.jobs.repository import JobRepository
from ordina.schemas.jobs import JobOptions
from ordina.storage.database import Database
from ordina.storage.errors import DATABASE_ERRORS, OBJECT_STORE_ERRORS, QuotaExceededError
from ordina.storage.objects import ObjectStore
from ordina.storage.owners import Owner
from ordina.storage.resources import ResourceStore


class JobStore:
    def __init__(self, options: JobOptions) -> None:
        self.options = options
        self.database = Database(options)
        objects = ObjectStore(options.storage_location, max_retries=3)
        self.files = JobFiles(objects)
        self.resources = ResourceStore(self.database, objects, options)
        self.repository = JobRepository(self.database, options.job_retention_seconds)
        self.queues = JobQueues(self.database)

    def close(self) -> None:
        self.queues.client.destroy()
        self.database.engine.dispose()

    def submit_job(
        self, owner: Owner, analysis_name: str, submission: Submission, cost: Cost, idempotency_key: str | None
    ) -> JobRecord:
        """Store and enqueue a validated submission, or return the existing job for `idempotency_key`."""
        job_id, queue_name = secrets.token_hex(16), select_queue(cost)
        fingerprint = _compute_fingerprint(analysis_name, submission) if idempotency_key else None
        if existing_record := self._check_admission(owner, idempotency_key, fingerprint):
            return existing_record
        self.repository.insert_tombstone(job_id)
        try:
            self.files.save_input(job_id, submission)
            with self.database.begin_exclusive() as connection:
                # The check is repeated, because other submissions may have been committed during the write.
                record = self._check_admission(owner, idempotency_key, fingerprint, connection)
                if record is None:
                    self.queues.enqueue_job(connection, job_id, queue_name)
                    record = self.repository.create_job(
                        connection,
                        job_id,
                        owner,
                        analysis=analysis_name,
                        idempotency_key=idempotency_key,
                        fingerprint=fingerprint,
                    )
        except Exception:
            self._discard_input(job_id)
            raise
        if record.id == job_id:
            self.queues.on_enqueue(queue_name)
        else:
            self._discard_input(job_id)
        return record

    def _discard_input(self, job_id: str) -> None:
        """Delete the input if the row is still a tombstone. A commit can succeed although its reply is lost."""
        with suppress(*DATABASE_ERRORS):
            with self.database.begin_exclusive() as connection:
                is_unused = self.repository.is_tombstone(connection, job_id)
            if is_unused:
                self.delete_files(job_id)

    def _check_admission(
        self, owner: Owner, key: str | None, fingerprint: str | None, connection: sa.Connection | None = None
    ) -> JobRecord | None:
        """Return the existing job for the idempotency `key`, or None if the queue has capacity for a new job."""
        # The queue is counted first, so that a concurrent replay that fills it is found by the lookup.
        is_full = self.repository.count_jobs("queued", connection) >= self.options.max_queued_jobs
        if key and (record := self._find_by_key(owner, key, fingerprint, connection)):
            return record
        if is_full:
            raise QueueFullError
        return None

    def find_replayed_job(self, owner: Owner, analysis_name: str, submission: Submission, key: str) -> JobRecord | None:
        """Return the job that an earlier submission with the idempotency `key` created."""
        return self._find_by_key(owner, key, _compute_fingerprint(analysis_name, submission))

    def _find_by_key(
        self, owner: Owner, key: str, fingerprint: str | None, connection: sa.Connection | None = None
    ) -> JobRecord | None:
        record = self.repository.find_by_idempotency_key(owner, key, connection)
        if record and record.fingerprint != fingerprint:
            detail = "This Idempotency-Key was used for a different request. Send a new key."
            raise InputError(detail, field="Idempotency-Key")
        return record

    def finish_job(self, record: JobRecord, completion: Completion) -> JobRecord | None:
        """Record the final status, and publish the job's model in the same transaction. The model's id is the job's."""
        if "model" not in completion:
            return self.repository.finish_job(record.id, completion)
        try:
            self.resources.insert_tombstone(record.id)
            self.files.copy_model(record.id)
            with self.database.begin_exclusive() as connection:
                if finished := self.repository.finish_job(record.id, completion, connection):
                    owner = record.get_owner()
                    self.resources.publish_resource(connection, record.id, "model", owner, completion["model"])
                return finished
        except QuotaExceededError as error:
            problem = create_quota_problem(error)
        except OBJECT_STORE_ERRORS:
            problem = STORAGE_FAILED
        if failed := self.repository.finish_job(record.id, create_failure(problem)):
            self.resources.delete_documents(record.id)
        return failed

    def demote_job(self, job_id: str) -> None:
        """Move a job that was running on the quick queue to the long queue. It resumes from its checkpoints."""
        with self.database.begin_exclusive() as connection:
            if self.repository.requeue_job(job_id, refund_attempt=True, connection=connection):
                self.queues.enqueue_job(connection, job_id, LONG_QUEUE, is_demoted=True)
        self.queues.on_enqueue(LONG_QUEUE)

    def load_result(self, job_id: str) -> AnalysisOutput | None:
        """Return None if the job was deleted concurrently."""
        try:
            return self.files.load_result(job_id)
        except FileNotFoundError:
            if self.repository.get_job(job_id):
                raise
            return None

    def cancel_job(self, job_id: str) -> None:
        """The worker detects the cancellation at its next progress update. A finished job is unchanged."""
        if self.repository.finish_job(job_id, {"status": "cancelled"}):
            self.delete_files(job_id)

    def delete_job(self, job_id: str) -> None:
        try:
            self.repository.soft_delete_job(job_id)
        except DATABASE_ERRORS:
            self.delete_files(job_id)  # On a full disk, this frees the space that the database needs.
            self.repository.soft_delete_job(job_id)
        self.delete_files(job_id)

    def delete_files(self, job_id: str, *, keep_result: bool = False) -> None:
        with suppress(*OBJECT_STORE_ERRORS):  # Remaining objects are collected when the job's row expires.
            self.files.delete_files(job_id, keep_result=keep_result)

    def collect_garbage(self) -> None:
        """Delete expired jobs. Rows are deleted last, so that the next call completes an interrupted one."""
        while job_ids := self.repository.list_expired_ids(limit=100):
            for job_id in job_ids:
                self.files.delete_files(job_id)
            self.queues.delete_workflows(job_ids)
            self.repository.delete_rows(job_ids)
        self.resources.collect_garbage()


def _compute_fingerprint(analysis_name: str, submission: Submission) -> str:
    """Hash a request, independently of JSON whitespace, key order and the multipart boundary."""
    file_hashes = {name: hashlib.sha256(content).hexdigest() for name, content in submission.files.items()}
    request = [analysis_name, parse_json(submission.json or b"null"), submission.fields, file_hashes]
    try:
        canonical_json = orjson.dumps(request, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # An integer exceeds 64 bits.
        canonical_json = json.dumps(request, sort_keys=True).encode()
    return hashlib.sha256(canonical_json).hexdigest()
