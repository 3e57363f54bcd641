"""The error for a rejected submission, and the problem documents of failed jobs."""

from ordina.schemas.problem import Problem, create_problem
from ordina.storage.errors import QuotaExceededError


class QueueFullError(Exception):
    """The number of queued jobs has reached `max_queued_jobs`."""


MAX_ATTEMPTS = 10

OUT_OF_MEMORY = create_problem(
    500, "out-of-memory", "The job ran out of memory, or was killed. Reduce the input, or have the operator add memory."
)
JOB_CRASHED = create_problem(500, "job-crashed", "The job crashed. The worker's log has the cause, under the job's id.")
MAX_ATTEMPTS_EXCEEDED = create_problem(
    500, "job-crashed", f"The job's worker terminated unexpectedly in each of {MAX_ATTEMPTS} attempts."
)
STORAGE_FAILED = create_problem(
    503, "storage-failed", "The job storage is full or unreachable. Submit the job again later."
)


def create_timeout_problem(max_job_seconds: float) -> Problem:
    detail = (
        f"The job exceeded the time limit of {max_job_seconds:g} s. "
        "Reduce the input, or have the operator raise ORDINA_MAX_JOB_SECONDS."
    )
    return create_problem(422, "time-limit", detail)


def create_memory_limit_problem(max_memory_bytes: int) -> Problem:
    detail = (
        f"The job exceeded the memory limit of {max_memory_bytes:,} bytes. "
        "Reduce the input, or have the operator raise ORDINA_MAX_MEMORY_BYTES."
    )
    return create_problem(422, "past-limit", detail)


def create_quota_problem(error: QuotaExceededError) -> Problem:
    return create_problem(409, "quota-exceeded", str(error))
