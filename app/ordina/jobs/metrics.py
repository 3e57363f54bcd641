"""Prometheus metrics of the jobs that this process's worker runs."""

from prometheus_client import Counter, Gauge, Histogram

RUNNING_JOBS = Gauge("ordina_worker_running_jobs", "Jobs that this worker is running", ["queue"])
FINISHED_JOBS = Counter("ordina_worker_finished_jobs", "Jobs that this worker has finished", ["analysis", "status"])
DEMOTED_JOBS = Counter("ordina_worker_demoted_jobs", "Jobs that this worker moved from the quick to the long queue")
JOB_DURATION = Histogram(
    "ordina_worker_job_seconds",
    "Time from a job's first start to its end",
    ["analysis"],
    buckets=(0.1, 0.5, 2, 10, 60, 300, 1800, 7200),
)
