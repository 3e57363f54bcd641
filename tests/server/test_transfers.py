"""Slow uploads and unread downloads, on a real server."""

import json
import socket
import time
from contextlib import suppress

import pytest

from testkit.clients import run_server, wait_until
from testkit.workloads import generate_noise

MAX_MEMORY_BYTES = 60_000_000
# Each of these requests reserves over half of the memory budget.
LARGE_RESULT = json.dumps({"observations": {"rows": generate_noise(3000, 0, 2).round(3).tolist()}}).encode()


def open_request(server, content_length, content):
    connection = socket.create_connection((server.base_url.host, server.base_url.port), timeout=60)
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {content_length}"
    connection.sendall(f"POST /v1/distances HTTP/1.1\r\n{headers}\r\n\r\n".encode() + content)
    return connection


def post_large_request(server):
    return server.post("/v1/distances?format=npy", json=json.loads(LARGE_RESULT) | {"layout": "condensed"})


@pytest.fixture(scope="module")
def contended_server(compiled):
    with run_server(
        "--no-worker", max_memory_bytes=MAX_MEMORY_BYTES, max_wait_seconds=3, max_stall_seconds=600
    ) as server:
        yield server


@pytest.fixture(scope="module")
def short_timeout_server(compiled):
    with run_server("--no-worker", max_stall_seconds=0.5) as server:
        yield server


def test_declared_length_reserves_no_memory(contended_server):
    with open_request(contended_server, MAX_MEMORY_BYTES // 2, b"[") as connection:
        assert post_large_request(contended_server).status_code == 200
        connection.setblocking(False)
        with pytest.raises(BlockingIOError):  # The upload is still open.
            connection.recv(1)


def test_stalled_upload_releases_memory_to_a_waiting_request(contended_server):
    with open_request(contended_server, MAX_MEMORY_BYTES // 2, b" " * 29_000_000) as connection:
        assert post_large_request(contended_server).status_code == 200
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_unread_download_releases_memory_to_a_waiting_request(contended_server):
    with open_request(contended_server, len(LARGE_RESULT), LARGE_RESULT) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert post_large_request(contended_server).status_code == 200


def test_trickling_upload_times_out(short_timeout_server):
    with open_request(short_timeout_server, 10**6, b"[") as connection:
        with suppress(ConnectionError):
            for _ in range(1200):
                if '"status":408' in short_timeout_server.read_log():
                    break
                connection.sendall(b" ")
                time.sleep(0.05)
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_unread_download_times_out(short_timeout_server):
    with open_request(short_timeout_server, len(LARGE_RESULT), LARGE_RESULT) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: "ordina_requests_in_flight 1" in short_timeout_server.get("/metrics").text)
    assert '"level":"error"' not in short_timeout_server.read_log()
