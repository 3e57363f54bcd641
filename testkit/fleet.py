"""Temporary job stores, and worker processes."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from unittest.mock import patch

import psutil
import psycopg

HAS_FLEET = "FLEET_DATABASE_URL" in os.environ
FLEET_SKIP_REASON = "needs PostgreSQL and an S3 server: run under .ci/fleet"


@contextmanager
def create_local_store():
    """Yield the settings for SQLite and a temporary directory."""
    with tempfile.TemporaryDirectory() as data_directory:
        yield {"data_dir": data_directory}


@contextmanager
def create_fleet_store():
    """Yield the settings for a new PostgreSQL database and a new S3 prefix."""
    name = f"ordina_{secrets.token_hex(4)}"
    # With explicit credentials and endpoint, the S3 client queries no metadata service.
    s3_variables = {
        "AWS_ENDPOINT_URL": os.environ["FLEET_S3_ENDPOINT"],
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "NO_PROXY": "127.0.0.1",
    }
    other_variables = {variable: value for variable, value in os.environ.items() if not variable.startswith("AWS_")}
    execute_admin_statement(f"CREATE DATABASE {name}")
    try:
        with patch.dict(os.environ, other_variables | s3_variables, clear=True):
            yield {
                "database_url": f"{os.environ['FLEET_DATABASE_URL'].rpartition('/')[0]}/{name}",
                "storage_url": f"{os.environ['FLEET_STORAGE_URL']}/{name}",
            }
    finally:
        execute_admin_statement(f"DROP DATABASE {name} WITH (FORCE)")


def execute_admin_statement(statement):
    with psycopg.connect(os.environ["FLEET_DATABASE_URL"], autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def simulate_database_outage(settings):
    name = settings["database_url"].rpartition("/")[2]
    execute_admin_statement(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    execute_admin_statement(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'")
    try:
        yield
    finally:
        execute_admin_statement(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def get_environment(settings):
    return os.environ | {f"ORDINA_{name.upper()}": str(value) for name, value in settings.items()}


def start_worker(settings, log=None, arguments=()):
    command = [sys.executable, "-m", "ordina", "worker", *arguments]
    return subprocess.Popen(command, env=get_environment(settings), stderr=log)


@contextmanager
def run_worker(*arguments, **settings):
    worker = start_worker(settings, arguments=arguments)
    try:
        yield worker
    finally:
        worker.kill()
        worker.wait()


def list_compute_processes(worker):
    processes = []
    for child in psutil.Process(worker.pid).children():
        with suppress(psutil.Error):
            if "ordina.jobs.compute" in child.cmdline():
                processes.append(child)
    return processes


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
