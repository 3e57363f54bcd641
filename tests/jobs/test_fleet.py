"""A fleet on PostgreSQL keeps running when one process stalls, and its workers report their health."""

import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psycopg
from dbos import _sys_db_postgres

from ordina.storage.database import IDLE_TRANSACTION_TIMEOUT_SECONDS
from testkit.clients import assert_problem, find_free_port, run_in_process, run_server, wait_until
from testkit.fleet import get_environment, run_worker, simulate_database_outage
from tests.jobs.helpers import SMALL_BODY, VERY_LONG_BODY, assert_job_succeeds, start_suspended_job, submit_job

# Locks every job row in an exclusive transaction, lets more threads wait for one, and then stops itself.
STALLING_SCRIPT = """
import os, signal, threading, time
from ordina.server.settings import Settings
from ordina.storage.database import Database
from ordina.storage.tables import jobs

database = Database(Settings())

def run_transaction():
    with database.begin_exclusive():
        pass

with database.begin_exclusive() as connection:
    connection.execute(jobs.select().with_for_update())
    for _ in range(4):
        threading.Thread(target=run_transaction).start()
    time.sleep(0.3)
    print(flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""


@contextmanager
def stall_inside_transaction(settings):
    command = [sys.executable, "-c", STALLING_SCRIPT]
    with subprocess.Popen(command, env=get_environment(settings), stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def test_fleet_continues_and_recovers_job_while_a_process_stalls_in_a_transaction(fleet_store):
    settings = fleet_store | {"worker_timeout_seconds": 1}
    with run_in_process(**settings) as server, run_worker(**settings) as stalled_worker:
        interrupted_job, _ = start_suspended_job(server, stalled_worker)
        stalled_worker.send_signal(signal.SIGSTOP)
        with stall_inside_transaction(settings), run_worker(**settings):
            start_time = time.monotonic()
            new_job = submit_job(server)
            assert time.monotonic() - start_time < 2 * IDLE_TRANSACTION_TIMEOUT_SECONDS
            assert_job_succeeds(server, interrupted_job)
            assert_job_succeeds(server, new_job)


def test_migration_lock_timeout_is_retried(fleet_store, monkeypatch):
    monkeypatch.setattr(_sys_db_postgres, "MIGRATION_LOCK_TIMEOUT_SEC", 0)
    with psycopg.connect(fleet_store["database_url"], autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(%s)", [_sys_db_postgres.MIGRATION_LOCK_ID])
        with run_in_process(**fleet_store) as server:
            assert assert_problem(server.get("/v1/jobs"), 503)["type"].endswith("jobs-unavailable")
            server.post_json("/v1/distances", **SMALL_BODY)
            connection.execute("SELECT pg_advisory_unlock_all()")
            wait_until(lambda: server.get("/v1/jobs").is_success)


def test_sigterm_requeues_job_before_open_calls_drain(fleet_store):
    settings = fleet_store | {"worker_timeout_seconds": 3600, "shutdown_seconds": 3600, "max_direct_seconds": 1e6}
    with run_in_process(**settings) as observer, run_server(**settings) as server, ThreadPoolExecutor(1) as executor:
        path, _ = start_suspended_job(server, server.process)
        open_call = executor.submit(server.post, "/v1/nmds", json=VERY_LONG_BODY)
        try:
            wait_until(lambda: "ordina_requests_in_flight 2.0" in server.get("/metrics").text)
            server.process.terminate()
            wait_until(lambda: observer.get(path).json()["status"] == "queued")
            with run_worker(**settings):
                assert_job_succeeds(observer, path)
            assert not open_call.done()
        finally:
            server.process.kill()


def test_worker_port_reports_readiness_and_metrics(fleet_store):
    port, settings = find_free_port(), fleet_store | {"worker_timeout_seconds": 1, "api_keys": "key"}

    def get_status(path):
        with suppress(httpx.TransportError):
            return probe.get(path).status_code

    with (
        run_in_process(**fleet_store) as server,
        run_worker("--port", str(port), **settings) as worker,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as probe,
    ):
        wait_until(lambda: get_status("/readyz") == 200)
        assert_job_succeeds(server, submit_job(server))
        assert get_status("/metrics") == 401
        pattern = r'ordina_worker_finished_jobs_total\{analysis="nmds",status="succeeded"\} 1\.0'
        wait_until(lambda: re.search(pattern, probe.get("/metrics", headers={"Authorization": "Bearer key"}).text))
        with simulate_database_outage(fleet_store):
            wait_until(lambda: get_status("/readyz") == 503)
            assert get_status("/healthz") == 200
        wait_until(lambda: get_status("/readyz") == 200)
        worker.terminate()
        assert worker.wait(60) == 0
