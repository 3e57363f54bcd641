"""The job resource, and the settings of the job store."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
)

from ordina.schemas.problem import Problem

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED_STATUSES: tuple[Status, ...] = ("queued", "running")


def convert_timestamp(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(round(unix_seconds, 3), UTC)


class JobOptions(BaseModel):
    data_dir: Path = Path("~/.local/share/ordina")
    database_url: SecretStr | None = None
    storage_url: str | None = Field(None, pattern=r"^(s3://.|file:///|/)")
    job_concurrency: PositiveInt = 1
    job_retention_seconds: PositiveFloat = Field(7 * 24 * 3600, le=1e10)
    max_job_seconds: PositiveFloat = 6 * 3600
    max_queued_jobs: PositiveInt = 1000
    worker_timeout_seconds: PositiveFloat = 10
    max_stored_bytes: PositiveInt = 10 * 2**30
    max_stored_resources: PositiveInt = 10_000
    max_cache_bytes: NonNegativeInt = 2**30

    @property
    def data_directory(self) -> Path:
        return self.data_dir.expanduser().absolute()

    @property
    def storage_location(self) -> str:
        return self.storage_url or str(self.data_directory / "jobs")

    @field_validator("database_url")
    @classmethod
    def _validate_database_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.match(r"postgres(ql)?(\+psycopg)?://", url.get_secret_value()):
            raise ValueError("it must start with postgresql://; leave it unset for SQLite")
        return url


class Progress(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    fraction: float
    """The completed fraction, from 0 to 1. It never decreases."""
    stage: str
    """The current stage of a running job; otherwise its status."""
    best_stress: float | None = None
    """The lowest stress so far, for NMDS."""


class JobLinks(BaseModel):
    """The paths of the requests that apply to a job."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    job: str
    """GET returns the job, and DELETE deletes it."""
    events: str
    """GET streams its progress."""
    result: str | None
    """GET returns its result, once it has succeeded. Null if it has failed or been cancelled."""
    cancel: str | None
    """POST cancels it. Null if it has finished."""


class Job(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    analysis: str
    status: Status
    progress: Progress
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime
    """When the job and its result are deleted. An unfinished job never expires: this is reset when it finishes."""
    error: Problem | None
    """The cause, if the job failed."""
    links: JobLinks


class JobPage(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    jobs: list[Job]
    """Newest first."""
    next: str | None
    """The path of the next page, if there is one."""
