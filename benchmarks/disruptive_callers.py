"""Callers that use far more time, memory or connection time than their requests suggest. Each makes one call."""

import socket
import time
from contextlib import suppress

import httpx

from benchmarks.payloads import JSON_HEADERS, encode_csv, encode_json, encode_npy
from testkit import workloads


def post_and_discard(base_url, deadline, route, **arguments):
    """Send a request and read its response, giving up at `deadline`."""
    with (
        suppress(httpx.TimeoutException),
        httpx.Client(base_url=base_url, timeout=deadline - time.monotonic(), trust_env=False, verify=False) as client,
        client.stream("POST", route, **arguments) as response,
    ):
        for _ in response.iter_raw():
            if time.monotonic() > deadline:
                break


def hold_connection(base_url, deadline, content_length, content):
    """Send `content` as the start of a JSON body, and then neither send nor read until `deadline`."""
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {content_length}"
    with suppress(OSError), socket.create_connection((base_url.host, base_url.port), 5) as connection:
        connection.sendall(f"POST /v1/distances HTTP/1.1\r\n{headers}\r\n\r\n".encode() + content)
        time.sleep(max(deadline - time.monotonic(), 0))


def build_disruptive_callers():
    """Return functions of (base_url, deadline)."""

    def create_caller(route, **arguments):
        return lambda base_url, deadline: post_and_discard(base_url, deadline, route, **arguments)

    def encode_table(rows, ids=None, **options):
        return encode_json({"observations": {"rows": rows, "ids": ids}, **options})

    slow_fit = encode_table(workloads.generate_noise(200, 1, 5), tolerance=0, max_iterations=100_000)
    long_ids = encode_table(workloads.generate_noise(500, 1, 1), [f"{index:x>1000}" for index in range(500)], k=499)
    large_body = encode_table(workloads.generate_noise(400_000, 1, 8))  # 63 MB, rejected for its number of pairs.
    long_rankings = encode_npy(workloads.generate_rankings(300, 1, 2000).astype("i2"))
    wide_text = encode_csv([[f"w{(row + column) % 7}" for column in range(100_000)] for row in range(3)])
    large_result = encode_table(workloads.generate_noise(4000, 1, 2))
    return [
        *[create_caller("/v1/nmds", content=slow_fit, headers=JSON_HEADERS)] * 12,
        create_caller("/v1/neighbors", content=long_ids, headers=JSON_HEADERS),
        create_caller("/v1/distances", content=large_body, headers=JSON_HEADERS),
        create_caller("/v1/rankings/distances?format=npy", files={"file": long_rankings}, data={"input": "ranks"}),
        create_caller("/v1/distances", files={"file": wide_text}),
        lambda base_url, deadline: hold_connection(base_url, deadline, 2**28, b"["),
        *[lambda base_url, deadline: hold_connection(base_url, deadline, len(large_result), large_result)] * 2,
    ]
