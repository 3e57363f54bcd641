"""Test clients of the service, run in this process or in a subprocess."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx
from fastapi.testclient import TestClient

from ordina.server.application import create_app
from ordina.server.settings import Settings


class ClientHelpers:
    def post_json(self, route, **body):
        response = self.post(route, json=body)
        assert response.status_code == 200, response.text[:500]
        return response.json()

    def post_invalid(self, route, **body):
        """POST `body` as JSON, expect a 422 and return its first error (`message`, `field`, `row`, `column`)."""
        return get_first_error(self.post(route, json=body))

    def post_file(self, route, content, files=None, **fields):
        return self.post(route, files={"file": content, **(files or {})}, data=fields)

    def wait_until_ready(self, is_alive=lambda: True):
        def is_ready():
            assert is_alive(), "the service has exited"
            with suppress(httpx.TransportError):
                return self.get("/readyz").status_code == 200

        wait_until(is_ready, 600)


class InProcessClient(ClientHelpers, TestClient):
    pass


class ServerClient(ClientHelpers, httpx.Client):
    process: subprocess.Popen

    def read_log(self):
        self.log_file.seek(0)
        return self.log_file.read()


def assert_problem(response, status):
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()


def get_first_error(response):
    """Assert that `response` is a 422 problem document and return its first error object."""
    return assert_problem(response, 422)["errors"][0]


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.02)
    return result


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def run_in_process(**settings):
    with InProcessClient(create_app(Settings(**settings)), base_url="http://localhost") as client:
        client.wait_until_ready()
        yield client


@contextmanager
def run_server(*arguments, command=(sys.executable, "-m", "ordina", "serve"), **settings):
    """Run a server process on loopback. `settings` are its ORDINA_* variables, in lower case and without the prefix."""
    port = find_free_port()
    with tempfile.TemporaryDirectory() as data_directory, tempfile.TemporaryFile("a+") as log:
        variables = {
            f"ORDINA_{name.upper()}": str(value) for name, value in ({"data_dir": data_directory} | settings).items()
        }
        process = subprocess.Popen([*command, "--port", str(port), *arguments], env=os.environ | variables, stderr=log)
        with ServerClient(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client:
            client.process, client.log_file = process, log
            try:
                client.wait_until_ready(lambda: process.poll() is None or print(client.read_log()))
                yield client
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(30)
                process.kill()
                process.wait()
