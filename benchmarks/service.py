"""Writers, the HTTP layer and startup time: `python -m benchmarks.service [csv json small library startup]`."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest import mock

import polars as pl
from scipy.spatial.distance import pdist, squareform

from benchmarks.harness import ComparisonTable, format_duration, measure_time
from benchmarks.payloads import prepare_json_post
from ordina.core.dissimilarity.condensed import SquareView
from ordina.io.writers import write_csv
from testkit.clients import run_server
from testkit.workloads import generate_noise

CONNECTION_COUNT, REQUESTS_PER_CONNECTION = 16, 200
PEER_COMMAND = [sys.executable, "-m", "benchmarks.plain_service"]


def measure_seconds_per_request(server, route, body, requests_per_connection=REQUESTS_PER_CONNECTION):
    """Return the reciprocal of the throughput. Uses raw sockets, as a Python HTTP client would be the bottleneck."""
    content = json.dumps(body).encode()
    headers = (
        f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    )
    request = headers.encode() + b"\r\n\r\n" + content

    def send_requests():
        for _ in range(requests_per_connection):
            for connection in connections:
                connection.sendall(request)
            for connection in connections:
                response = connection.recv(2**16)
                while not response.endswith(b"}"):
                    response += connection.recv(2**16)
                assert response.startswith(b"HTTP/1.1 200"), response

    with ExitStack() as stack:
        address = server.base_url.host, server.base_url.port
        connections = [stack.enter_context(socket.create_connection(address)) for _ in range(CONNECTION_COUNT)]
        return measure_time(send_requests) / (CONNECTION_COUNT * requests_per_connection)


def measure_startup_time():
    """Return the seconds from starting a server process until it is ready."""
    start_time = time.perf_counter()
    with run_server():
        return time.perf_counter() - start_time


def compare_csv_writing(table):
    row_count = 3000
    condensed, ids = pdist(generate_noise(row_count, 1, 20)), [f"r{index}" for index in range(row_count)]
    frame = pl.DataFrame(squareform(condensed), schema=ids).insert_column(0, pl.Series("id", ids))
    with Path(os.devnull).open("wb") as sink:
        peer_seconds = measure_time(lambda: frame.write_csv(sink), repeats=3)
        seconds = measure_time(lambda: sink.writelines(write_csv(["id", *ids], ids, SquareView(condensed))), repeats=3)
    peer_name = f"Polars `write_csv`, {pl.thread_pool_size()} threads"
    table.add_row("Writing a 3,000-row matrix as CSV", peer_name, peer_seconds, seconds, 1)


def compare_json_matrix(table):
    observations = {"rows": generate_noise(1500, 1, 20)}
    with run_server("--no-worker") as server, run_server(command=PEER_COMMAND) as peer_server:
        for layout in ("condensed", "square"):
            peer_seconds = measure_time(prepare_json_post(peer_server, f"/{layout}", observations), repeats=3)
            body = {"observations": observations, "layout": layout}
            seconds = measure_time(prepare_json_post(server, "/v1/distances", body))
            table.add_row(
                f"1,500 rows as JSON, {layout}", "FastAPI, `pdist` and `json.dumps`", peer_seconds, seconds, 8
            )


def compare_small_request(table):
    observations = {"rows": generate_noise(10, 1, 4).round(2).tolist()}
    with run_server("--no-worker") as server, run_server(command=PEER_COMMAND) as peer_server:
        peer_seconds = measure_seconds_per_request(peer_server, "/empty", observations)
        seconds = measure_seconds_per_request(server, "/v1/distances", {"observations": observations})
    note = f"{1 / seconds:,.0f} requests per second"
    table.add_row("10 rows × 4", "An empty FastAPI route", peer_seconds, seconds, 0.5, note)


def compare_first_library_call(table):
    def measure_process_time(code):
        return measure_time(partial(subprocess.run, [sys.executable, "-c", code], check=True), repeats=3)

    peer_seconds = measure_process_time("import sklearn.manifold")
    seconds = measure_process_time("import numpy, ordina; ordina.fit_nmds(numpy.random.default_rng(1).random((30, 5)))")
    table.add_row("NMDS of 30 rows in a new process", "Importing `sklearn.manifold`", peer_seconds, seconds, 0.67)


def report_startup_time(_):
    print(f"Ready with a warm cache: {format_duration(statistics.median(measure_startup_time() for _ in range(3)))}")
    with tempfile.TemporaryDirectory() as cache_directory, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache_directory):
        print(f"Ready with no cache: {format_duration(measure_startup_time())}")


BENCHMARKS = {
    "csv": compare_csv_writing,
    "json": compare_json_matrix,
    "small": compare_small_request,
    "library": compare_first_library_call,
    "startup": report_startup_time,
}


def main():
    table = ComparisonTable()
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name](table)


if __name__ == "__main__":
    main()
