"""A row of the jobs table, and its conversion to the API's `Job`."""

from typing import NamedTuple, NotRequired, TypedDict

from ordina.schemas.jobs import UNFINISHED_STATUSES, Job, JobLinks, Progress, Status, convert_timestamp
from ordina.schemas.problem import Problem
from ordina.storage.owners import Owner
from ordina.storage.resources import ResourceValues


class Completion(TypedDict):
    """The outcome of a job. All fields but `model` are columns of its row."""

    status: Status
    failure: NotRequired[Problem]
    result_bytes: NotRequired[int]
    best_stress: NotRequired[float | None]
    model: NotRequired[ResourceValues]  # Of a model that is staged among the job's files.


def create_failure(problem: Problem) -> Completion:
    return {"status": "failed", "failure": problem}


class JobRecord(NamedTuple):
    """The fields are the table's columns. Timestamps are Unix seconds."""

    id: str
    owner: str
    analysis: str
    idempotency_key: str | None
    fingerprint: str | None
    status: Status
    attempts: int
    fraction: float
    stage: str | None
    best_stress: float | None
    failure: Problem | None
    result_bytes: int
    created_at: float
    started_at: float | None
    finished_at: float | None
    expires_at: float
    owner_key_ids: list[str] | None  # None in format 1.

    def get_owner(self) -> Owner:
        return Owner(self.owner, self.owner_key_ids or [self.owner])

    def to_job(self, collection_path: str) -> Job:
        """`collection_path` is the path of the job list, including any proxy prefix."""
        path = f"{collection_path}/{self.id}"
        fraction = 1.0 if self.status == "succeeded" else self.fraction
        stage = (self.stage or "starting") if self.status == "running" else self.status
        return Job(
            id=self.id,
            analysis=self.analysis,
            status=self.status,
            progress=Progress(fraction=fraction, stage=stage, best_stress=self.best_stress),
            created_at=convert_timestamp(self.created_at),
            started_at=convert_timestamp(self.started_at) if self.started_at else None,
            finished_at=convert_timestamp(self.finished_at) if self.finished_at else None,
            expires_at=convert_timestamp(self.expires_at),
            error=self.failure,
            links=JobLinks(
                job=path,
                events=f"{path}/events",
                result=None if self.status in ("failed", "cancelled") else f"{path}/result",
                cancel=f"{path}/cancel" if self.status in UNFINISHED_STATUSES else None,
            ),
        )
