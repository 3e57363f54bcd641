"""Durability of accepted jobs when processes are killed, suspended, or run out of memory or disk space."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

import orjson
import psutil
import pytest

from ordina.analyses.analysis import Cost
from ordina.analyses.inputs.submission import Submission
from ordina.jobs.errors import MAX_ATTEMPTS, MAX_ATTEMPTS_EXCEEDED, create_memory_limit_problem
from ordina.jobs.queues import LONG_QUEUE, QUICK_QUEUE
from ordina.storage.owners import ANONYMOUS_OWNER
from ordina.storage.tables import jobs, workers
from testkit.clients import assert_problem, run_in_process, run_server, wait_until
from testkit.fleet import has_exited, list_compute_processes, run_worker, simulate_database_outage
from testkit.workloads import generate_noise
from tests.jobs.helpers import (
    LONG_BODY,
    SMALL_BODY,
    VERY_LONG_BODY,
    assert_job_succeeds,
    execute_operation,
    execute_statement,
    start_suspended_job,
    submit_job,
    wait_for_job,
    wait_for_progress,
)

needs_prlimit = pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")


def list_job_files(settings, path=""):
    return [file for file in Path(settings["data_dir"], "jobs", Path(path).name).rglob("*") if file.is_file()]


def list_checkpoints(settings, path):
    """Omits files with # in their names, which are incomplete writes."""
    return [file for file in list_job_files(settings, path) if "stages" in file.parts and "#" not in file.name]


def is_idle(process):
    with suppress(psutil.NoSuchProcess):
        return process.cpu_percent(0.2) < 5 and process.status() == psutil.STATUS_SLEEPING


def test_killed_job_resumes_from_checkpoints_with_identical_result(local_store):
    settings = local_store | {"worker_timeout_seconds": 1}
    with run_server(**settings) as server:
        finished = submit_job(server)
        assert_job_succeeds(server, finished)
        interrupted = submit_job(server, LONG_BODY)
        wait_until(lambda: list_checkpoints(local_store, interrupted))
        processes = list_compute_processes(server.process)
        server.process.kill()
        wait_until(lambda: all(map(has_exited, processes)))
    inodes = {file: file.stat().st_ino for file in list_checkpoints(local_store, interrupted)}
    with run_server(**settings) as server:
        while server.get(interrupted).json()["status"] in ("queued", "running"):
            with suppress(FileNotFoundError):  # Checkpoints are deleted when the job finishes.
                assert all(file.stat().st_ino == inode for file, inode in inodes.items()), "a checkpoint was rewritten"
            server.get(interrupted, headers={"Prefer": "wait=0.1"})
        assert_job_succeeds(server, interrupted, LONG_BODY)
        assert_job_succeeds(server, finished)
        wait_until(lambda: [file.name for file in list_job_files(local_store, interrupted)] == ["result"])


def test_graceful_shutdown_requeues_job_and_refunds_attempt(local_store):
    # No lease expires in this test, so only the shutdown can requeue the job.
    settings = local_store | {"worker_timeout_seconds": 3600, "shutdown_seconds": 3600}
    with run_server(**settings) as server:
        path, process = start_suspended_job(server, server.process)
        with server.stream("GET", f"{path}/events"):
            server.process.terminate()
            server.process.wait(60)
        assert has_exited(process)
        assert '"error"' not in server.read_log()
    with run_in_process(**settings) as server:
        assert [(job["status"], job["attempts"]) for job in execute_statement(server, jobs.select())] == [("queued", 0)]
        assert execute_statement(server, workers.select()) == []  # The lease is released.


def test_job_of_suspended_worker_is_recovered_and_finishes_once(any_store):
    settings = any_store | {"worker_timeout_seconds": 1}
    with (
        run_in_process(**settings) as server,
        run_in_process(**settings) as other_server,
        run_worker(**settings) as first_worker,
    ):
        path, process = start_suspended_job(server, first_worker)
        first_worker.send_signal(signal.SIGSTOP)
        with run_worker(**settings):
            assert_job_succeeds(other_server, path)
        job = server.get(path).json()
        first_worker.send_signal(signal.SIGCONT)
        wait_until(lambda: has_exited(process))
        assert_job_succeeds(server, submit_job(server))
        assert_job_succeeds(server, path)
        assert server.get(path).json() == job


def test_jobs_survive_database_outage(fleet_store):
    with run_server(**fleet_store) as server:
        path, process = start_suspended_job(server, server.process)
        queued = submit_job(server)
        with simulate_database_outage(fleet_store):
            assert "retry-after" in server.get(path).headers
            assert_problem(server.post("/v1/nmds/jobs", json=SMALL_BODY), 503)
            server.post_json("/v1/nmds", **SMALL_BODY)
            process.resume()
            with run_in_process(**fleet_store) as late_server:
                assert_problem(late_server.get(path), 503)
        assert_job_succeeds(server, path)
        assert_job_succeeds(server, queued)
        assert fleet_store["database_url"].split(":")[2].partition("@")[0] not in server.read_log()


def test_long_job_blocks_no_quick_job_and_stops_on_cancel_or_delete(local_store):
    with run_server(**local_store) as server:
        for method, suffix in [("POST", "/cancel"), ("DELETE", "")]:
            path = submit_job(server, VERY_LONG_BODY)
            wait_for_progress(server, path)
            assert_job_succeeds(server, submit_job(server))
            assert server.get(path).json()["status"] == "running"
            assert server.request(method, path + suffix).is_success
            wait_until(lambda: all(map(is_idle, list_compute_processes(server.process))))
            wait_until(lambda path=path: not list_job_files(local_store, path))
        statuses = [job["status"] for job in server.get("/v1/jobs").json()["jobs"]]
        assert statuses == ["succeeded", "succeeded", "cancelled"]


@needs_prlimit
def test_crash_or_memory_exhaustion_affects_only_one_job(local_store):
    with run_server(**local_store) as server:
        for signal_number, problem_type in [(signal.SIGKILL, "out-of-memory"), (signal.SIGSEGV, "job-crashed")]:
            path, process = start_suspended_job(server, server.process)
            next_job = submit_job(server)
            process.rlimit(psutil.RLIMIT_CORE, (0, 0))
            process.send_signal(signal_number)
            with suppress(psutil.NoSuchProcess):
                process.resume()
            assert wait_for_job(server, path)["error"]["type"].endswith(problem_type)
            assert_job_succeeds(server, next_job)
        (process,) = list_compute_processes(server.process)
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**26, psutil.RLIM_INFINITY))
        large = submit_job(server, {"observations": {"rows": generate_noise(8000, seed=0).tolist()}}, "/v1/distances")
        assert wait_for_job(server, large)["error"]["type"].endswith("out-of-memory")
        assert_job_succeeds(server, submit_job(server))


def test_job_fails_after_timeout_or_max_attempts(local_store):
    with run_in_process(**local_store) as server:
        exhausted_job = submit_job(server)
        execute_statement(server, jobs.update().values(attempts=MAX_ATTEMPTS))
        slow_job = submit_job(server, VERY_LONG_BODY)
        with run_worker(max_job_seconds=0.3, **local_store):
            assert wait_for_job(server, exhausted_job)["error"] == MAX_ATTEMPTS_EXCEEDED | {"errors": []}
            assert wait_for_job(server, slow_job)["error"]["type"].endswith("time-limit")


def test_underestimated_job_moves_to_long_queue_and_gives_identical_result(any_store, monkeypatch):
    monkeypatch.setattr("ordina.jobs.store.select_queue", lambda cost: QUICK_QUEUE)
    with run_in_process(**any_store) as server:
        underestimated_job = submit_job(server, LONG_BODY)
        quick_job = submit_job(server)
        with run_worker(**any_store) as worker:
            wait_for_progress(server, underestimated_job)
            (process,) = list_compute_processes(worker)
            process.suspend()  # The job now outlasts the quick queue's limit on any machine.
            assert_job_succeeds(server, quick_job)
            assert_job_succeeds(server, underestimated_job, LONG_BODY)
        workflows = execute_operation(server, lambda store: store.queues.client.list_workflows())
        assert sorted(workflow.queue_name for workflow in workflows) == [LONG_QUEUE, QUICK_QUEUE, QUICK_QUEUE]


def test_job_is_stopped_when_its_actual_memory_exceeds_the_limit(local_store):
    with run_in_process(**local_store) as server, run_worker(max_memory_bytes=2**24, **local_store):
        # Loading the input takes 160 MB that no estimate covers, and then the job would run for minutes.
        submission = Submission(json=orjson.dumps(VERY_LONG_BODY), files={"padding": bytes(160_000_000)})
        record = execute_operation(
            server, lambda store: store.submit_job(ANONYMOUS_OWNER, "nmds", submission, Cost(0, 0), None)
        )
        assert wait_for_job(server, f"/v1/jobs/{record.id}")["error"] == {
            **create_memory_limit_problem(2**24),
            "errors": [],
        }
        assert_job_succeeds(server, submit_job(server))


def test_worker_deletes_expired_jobs(local_store):
    with run_in_process(**local_store) as server, run_worker(job_retention_seconds=0.2, **local_store):
        submit_job(server)
        wait_until(lambda: not execute_statement(server, jobs.select()))
        assert not any(Path(local_store["data_dir"], "jobs").iterdir())
        assert not execute_operation(server, lambda store: store.queues.client.list_workflows())


@needs_prlimit
def test_full_disk_rejects_or_fails_job_and_leaves_no_file(local_store):
    unlimited = psutil.RLIM_INFINITY
    with run_server(**local_store) as server:
        process = psutil.Process(server.process.pid)
        # The first limit is too small for the input, and the second for the database's write-ahead log.
        for max_file_bytes, row_count in [(2**21, 20_000), (4096, 5)]:
            process.rlimit(psutil.RLIMIT_FSIZE, (max_file_bytes, unlimited))
            body = {"observations": {"rows": generate_noise(row_count, seed=0).tolist()}}
            problem = assert_problem(server.post("/v1/neighbors/jobs", json=body), 503)
            assert problem["type"].endswith("jobs-unavailable")
            assert (list_job_files(local_store), server.get("/v1/jobs").json()["jobs"]) == ([], [])
        process.rlimit(psutil.RLIMIT_FSIZE, (unlimited, unlimited))
        list_compute_processes(server.process)[0].rlimit(psutil.RLIMIT_FSIZE, (2**20, unlimited))
        path = submit_job(server, {"observations": {"rows": generate_noise(1000, seed=0).tolist()}}, "/v1/distances")
        assert wait_for_job(server, path)["error"]["type"].endswith("storage-failed")
        wait_until(lambda: not list_job_files(local_store))
        assert_job_succeeds(server, submit_job(server))
