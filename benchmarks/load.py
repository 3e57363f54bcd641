"""A load test with ordinary and disruptive clients: `python -m benchmarks.load [SECONDS]`.

It fails if a response is neither a 503 nor identical to the idle server's, or if the 99th percentile latency of small
requests exceeds both 250 ms and five times its idle value. It also reports peak memory over time.
"""

import argparse
import hashlib
import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from benchmarks.disruptive_callers import build_disruptive_callers
from benchmarks.harness import format_duration
from benchmarks.payloads import JSON_HEADERS, encode_csv, encode_json, encode_npy
from testkit import workloads
from testkit.clients import run_server

MAX_MEMORY_BYTES, MAX_WAIT_SECONDS = 2**30, 5
MAX_P99_SECONDS, MAX_SLOWDOWN = 0.25, 5
PROBE_INTERVAL_SECONDS = 0.01


class WeightedRequest(NamedTuple):
    weight: int  # Relative frequency.
    route: str
    arguments: dict  # For `httpx.Client.stream`.


def build_json_arguments(rows, **options):
    return {"content": encode_json({"observations": {"rows": rows}, **options}), "headers": JSON_HEADERS}


def build_requests():
    community_csv = encode_csv(workloads.generate_community(400, 1).tolist())
    requests = [
        (40, "/v1/distances", build_json_arguments(workloads.generate_noise(10, 1))),
        (10, "/v1/nmds", build_json_arguments(workloads.generate_likert(80, 1))),
        (5, "/v1/nmds", {"files": {"file": community_csv}, "data": {"metric": "bray_curtis"}}),
        (5, "/v1/clusters", build_json_arguments(workloads.generate_blobs(600, 1))),
        (3, "/v1/distances", build_json_arguments(workloads.generate_noise(800, 1))),
        (2, "/v1/neighbors", {"files": {"file": encode_npy(workloads.generate_noise(10_000, 1))}}),
        (2, "/v1/nmds?format=png", build_json_arguments(workloads.generate_likert(200, 1))),
        (1, "/v1/distances?format=npy", build_json_arguments(workloads.generate_noise(5000, 1), layout="condensed")),
        (1, "/v1/nmds", build_json_arguments(workloads.generate_likert(4000, 1))),
    ]
    return [WeightedRequest(*request) for request in requests]


def fetch_digest(client, request):
    """Return the response's status code and the SHA-1 digest of its body."""
    with client.stream("POST", request.route, **request.arguments) as response:
        checksum = hashlib.sha1()
        for chunk in response.iter_raw():
            checksum.update(chunk)
        return response.status_code, checksum.digest()


def measure_latencies(base_url, seconds):
    """Send a 10-row request, as JSON and as a file in turn, and return the latencies in seconds."""
    rows, latencies, deadline = workloads.generate_noise(10, 1, 4).round(2), [], time.monotonic() + seconds
    requests = cycle([build_json_arguments(rows), {"files": {"file": encode_csv(rows.tolist())}}])
    with httpx.Client(base_url=base_url, timeout=600, trust_env=False, verify=False) as client:
        while time.monotonic() < deadline:
            start_time = time.perf_counter()
            client.post("/v1/distances", **next(requests)).raise_for_status()
            latencies.append(time.perf_counter() - start_time)
            time.sleep(PROBE_INTERVAL_SECONDS)
    return latencies


def run_client(base_url, deadline, requests, expected, seed):
    """Send random requests until `deadline`, and count the outcomes."""
    rng, outcome_counts = random.Random(seed), Counter()
    with httpx.Client(base_url=base_url, timeout=600, trust_env=False, verify=False) as client:
        while time.monotonic() < deadline:
            (index,) = rng.choices(range(len(requests)), [request.weight for request in requests])
            status, digest = fetch_digest(client, requests[index])
            is_correct = (status, digest) == expected[index]
            outcome_counts["correct" if is_correct else "503" if status == 503 else "incorrect"] += 1
    return outcome_counts


def repeat_call(caller, base_url, deadline):
    while time.monotonic() < deadline - 0.1:
        caller(base_url, deadline)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="?", default=120)
    parser.add_argument("--clients", type=int, default=64, help="ordinary clients; default: %(default)s")
    parser.add_argument("--no-disruption", action="store_true", help="leave out the disruptive callers")
    arguments = parser.parse_args()
    requests, callers = build_requests(), [] if arguments.no_disruption else build_disruptive_callers()
    with (
        run_server("--no-worker", max_memory_bytes=MAX_MEMORY_BYTES, max_wait_seconds=MAX_WAIT_SECONDS) as server,
        ProcessPoolExecutor(1) as probe,  # Its own process, so that it does not wait for the other clients' GIL.
        ThreadPoolExecutor(arguments.clients + len(callers)) as pool,
    ):
        expected = [fetch_digest(server, request) for request in requests]
        assert {status for status, _ in expected} == {200}
        idle_latencies = probe.submit(measure_latencies, str(server.base_url), 2).result()
        deadline = time.monotonic() + arguments.seconds
        latencies = probe.submit(measure_latencies, str(server.base_url), arguments.seconds)
        disruptions = [pool.submit(repeat_call, caller, server.base_url, deadline) for caller in callers]
        outcomes = pool.map(
            partial(run_client, server.base_url, deadline, requests, expected), range(arguments.clients)
        )
        process, rss_samples = psutil.Process(server.process.pid), []
        while time.monotonic() < deadline:
            rss_samples.append(process.memory_info().rss)
            time.sleep(0.1)
        outcome_counts = sum(outcomes, Counter())
        for disruption in disruptions:
            disruption.result()
    peaks = [f"{quarter.max() / 1e9:.2f}" for quarter in np.array_split(rss_samples, 4)]
    print(f"{dict(outcome_counts)}; peak GB per quarter: {', '.join(peaks)}; budget {MAX_MEMORY_BYTES / 1e9:.2f} GB")
    idle_p99, (median, p99) = np.percentile(idle_latencies, 99), np.percentile(latencies.result(), [50, 99])
    is_isolated = p99 <= max(MAX_SLOWDOWN * idle_p99, MAX_P99_SECONDS)
    print(
        f"{len(latencies.result())} small requests: median {format_duration(median)}, 99th percentile "
        f"{format_duration(p99)}{'' if is_isolated else ' (missed)'}; {format_duration(idle_p99)} when idle"
    )
    sys.exit(outcome_counts["incorrect"] > 0 or not is_isolated)


if __name__ == "__main__":
    main()
