"""Queries on the jobs table. Each state transition is one conditional UPDATE, so a job finishes exactly once."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from ordina.jobs.record import Completion, JobRecord
from ordina.schemas.jobs import UNFINISHED_STATUSES, Progress, Status
from ordina.storage.database import TOMBSTONE_SECONDS, Cursor, Database, select_page
from ordina.storage.owners import Owner
from ordina.storage.tables import jobs


class JobRepository:
    """State transitions return the updated record, or None if the job has already finished or been deleted.

    A method with an optional `connection` runs in that connection's transaction, and otherwise autocommits.
    """

    def __init__(self, database: Database, retention_seconds: float) -> None:
        self.database, self.now = database, database.now
        self.expiry_time = database.now + retention_seconds
        self.is_unfinished = jobs.c.status.in_(UNFINISHED_STATUSES)
        self.is_visible = self.is_unfinished | (jobs.c.status.is_not(None) & (jobs.c.expires_at > self.now))

    def get_job(self, job_id: str) -> JobRecord | None:
        return self._fetch_record(jobs.select().where(jobs.c.id == job_id, self.is_visible))

    def list_jobs(self, owner: Owner, status: Status | None, cursor: Cursor | None, limit: int) -> list[JobRecord]:
        query = self._select_jobs(owner)
        if status:
            query = query.where(jobs.c.status == status)
        return [JobRecord(**row) for row in self.database.execute_statement(select_page(query, jobs, cursor, limit))]

    def find_by_idempotency_key(self, owner: Owner, key: str, connection: sa.Connection | None) -> JobRecord | None:
        # Format 1 stored a quoted key with its quotes.
        query = self._select_jobs(owner).where(jobs.c.idempotency_key.in_([key, f'"{key}"']))
        return self._fetch_record(query.order_by(jobs.c.created_at.desc()), connection)

    def count_jobs(self, status: Status, connection: sa.Connection | None = None) -> int:
        query = sa.select(sa.func.count().label("count")).where(jobs.c.status == status)
        return int(self.database.execute_statement(query, connection)[0]["count"])

    def is_tombstone(self, connection: sa.Connection, job_id: str) -> bool:
        return connection.scalar(sa.select(jobs.c.status).where(jobs.c.id == job_id)) is None

    def insert_tombstone(self, job_id: str) -> None:
        """Record `job_id` before its input is written, so that the input is collected if no job is created."""
        self.database.execute_statement(jobs.insert().values(id=job_id, expires_at=self.now + TOMBSTONE_SECONDS))

    def create_job(self, connection: sa.Connection, job_id: str, owner: Owner, **values: Any) -> JobRecord:
        """Turn the tombstone `job_id` into a queued job."""
        values |= {"owner": owner.key_id, "owner_key_ids": owner.key_ids}
        update = jobs.update().values(status="queued", created_at=self.now, expires_at=self.expiry_time, **values)
        return JobRecord._make(connection.execute(update.where(jobs.c.id == job_id).returning(jobs)).one())

    def start_job(self, job_id: str) -> JobRecord | None:
        started_at = sa.func.coalesce(jobs.c.started_at, self.now)
        values = {"status": "running", "attempts": jobs.c.attempts + 1, "started_at": started_at}
        return self._update_unfinished_job(job_id, values)

    def update_progress(self, job_id: str, progress: Progress) -> JobRecord | None:
        """The fraction never decreases: a resumed job keeps its stored progress until it exceeds it."""
        is_ahead = jobs.c.fraction <= progress.fraction
        values = {name: sa.case((is_ahead, value), else_=jobs.c[name]) for name, value in progress if value is not None}
        return self._update_unfinished_job(job_id, {"status": "running", **values})

    def requeue_job(
        self, job_id: str, *, refund_attempt: bool, connection: sa.Connection | None = None
    ) -> JobRecord | None:
        values = {"status": "queued", "attempts": jobs.c.attempts - int(refund_attempt)}
        return self._update_unfinished_job(job_id, values, connection)

    def finish_job(
        self, job_id: str, completion: Completion, connection: sa.Connection | None = None
    ) -> JobRecord | None:
        values = {name: value for name, value in completion.items() if name in jobs.c}
        values |= {"finished_at": self.now, "expires_at": self.expiry_time}
        return self._update_unfinished_job(job_id, values, connection)

    def soft_delete_job(self, job_id: str) -> None:
        """Reduce the row to a tombstone, because a worker may still be writing the job's objects."""
        null_values = {column.name: None for column in jobs.c if column.nullable}
        self.database.execute_statement(
            jobs.update().where(jobs.c.id == job_id).values(expires_at=self.now + TOMBSTONE_SECONDS, **null_values)
        )

    def list_expired_ids(self, limit: int) -> list[str]:
        is_inactive = jobs.c.status.is_(None) | ~self.is_unfinished
        query = sa.select(jobs.c.id).where(jobs.c.expires_at <= self.now, is_inactive).limit(limit)
        return [row["id"] for row in self.database.execute_statement(query)]

    def delete_rows(self, job_ids: Sequence[str]) -> None:
        self.database.execute_statement(jobs.delete().where(jobs.c.id.in_(job_ids)))

    def _select_jobs(self, owner: Owner) -> sa.Select[Any]:
        return jobs.select().where(jobs.c.owner.in_(owner.key_ids), self.is_visible)

    def _update_unfinished_job(
        self, job_id: str, values: dict[str, Any], connection: sa.Connection | None = None
    ) -> JobRecord | None:
        update = jobs.update().where(jobs.c.id == job_id, self.is_unfinished).values(values)
        return self._fetch_record(update.returning(jobs), connection)

    def _fetch_record(self, statement: sa.Executable, connection: sa.Connection | None = None) -> JobRecord | None:
        return next((JobRecord(**row) for row in self.database.execute_statement(statement, connection)), None)
