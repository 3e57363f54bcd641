"""Small and large jobs relative to direct calls, and a soak test that kills workers at random.

python -m benchmarks.jobs [small] [large] [soak]    SQLite and a directory
.ci/fleet python -m benchmarks.jobs                 PostgreSQL and S3 too
"""

import random
import subprocess
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from benchmarks.harness import format_duration, measure_time
from benchmarks.payloads import encode_npy
from testkit.clients import run_server
from testkit.fleet import FLEET_SKIP_REASON, HAS_FLEET, create_fleet_store, create_local_store, run_worker, start_worker
from testkit.workloads import generate_community, generate_noise

JOB_COUNT, CLIENT_COUNT, WORKER_COUNT = 200, 8, 2
WAIT_HEADERS = {"Prefer": "wait=120"}


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def create_nmds_body(row_count, seed):
    return {
        "observations": {"rows": generate_community(row_count, seed).tolist()},
        "metric": "bray_curtis",
        "seed": seed,
    }


def run_job(server, body):
    path = server.post("/v1/nmds/jobs", json=body, headers=WAIT_HEADERS).raise_for_status().headers["location"]
    return server.get(f"{path}/result").raise_for_status().content


def measure_overhead(name, server):
    body, rng = create_nmds_body(30, seed=0), random.Random(0)
    direct_seconds = measure_time(lambda: server.post("/v1/nmds", json=body).raise_for_status(), repeats=40)
    run_job(server, body)
    overheads = []
    for _ in range(40):
        time.sleep(rng.uniform(0.05, 0.15))  # Submit at a random phase of the worker's polling interval.
        start_time = time.perf_counter()
        run_job(server, body)
        overheads.append(time.perf_counter() - start_time - direct_seconds)
    overheads.sort()
    print_row(name, *map(format_duration, (direct_seconds, overheads[20], overheads[37])))


def measure_large_results(name, server):
    """Time requests whose results are dominated by one array, and by lists of ids."""
    requests = {
        "200 MB matrix as npy": ("/v1/distances", "npy", generate_noise(7000, 0, 2), {"layout": "condensed"}),
        "200,000 × 10 neighbours as JSON": ("/v1/neighbors", "json", generate_noise(200_000, 0, 2), {"k": "10"}),
    }
    for workload, (route, format_name, rows, options) in requests.items():
        form, query = {"files": {"file": encode_npy(rows)}, "data": options}, {"format": format_name}

        def download_response(method, path, **arguments):
            with server.stream(method, path, **arguments) as response:
                deque(response.raise_for_status().iter_raw(), maxlen=0)

        def run_large_job(route=route, form=form, query=query):
            links = server.post(f"{route}/jobs", headers=WAIT_HEADERS, **form).raise_for_status().json()["links"]
            download_response("GET", links["result"], params=query)
            server.delete(links["job"])

        direct_seconds = measure_time(partial(download_response, "POST", route, params=query, **form), repeats=2)
        job_seconds = measure_time(run_large_job, repeats=2)
        print_row(f"{name}: {workload}", format_duration(direct_seconds), format_duration(job_seconds))


@contextmanager
def kill_workers_at_random(settings):
    """Replace a random worker every 2 to 5 s. Yields the list of killed processes."""
    workers = [start_worker(settings, subprocess.DEVNULL) for _ in range(WORKER_COUNT)]
    killed, stop_event, rng = [], threading.Event(), random.Random(0)

    def kill_until_stopped():
        while not stop_event.wait(rng.uniform(2, 5)):
            index = rng.randrange(WORKER_COUNT)
            killed.append(workers[index])
            workers[index].kill()
            workers[index] = start_worker(settings, subprocess.DEVNULL)

    thread = threading.Thread(target=kill_until_stopped)
    thread.start()
    try:
        yield killed
    finally:
        stop_event.set()
        thread.join()
        for worker in workers + killed:
            worker.kill()
            worker.wait()


def run_soak_test(name, settings):
    settings = settings | {"worker_timeout_seconds": 2}
    bodies = [create_nmds_body(100 + seed % 5 * 50, seed) for seed in range(JOB_COUNT)]
    with run_server("--no-worker", **settings) as server:

        def complete_job(body):
            job = server.post("/v1/nmds/jobs", json=body, headers=WAIT_HEADERS).raise_for_status().json()
            return job, server.get(f"/v1/jobs/{job['id']}/result").content

        expected = [server.post("/v1/nmds", json=body).raise_for_status().content for body in bodies]
        start_time = time.perf_counter()
        with kill_workers_at_random(settings) as killed, ThreadPoolExecutor(CLIENT_COUNT) as clients:
            finished_jobs, results = zip(*clients.map(complete_job, bodies), strict=True)
        seconds = time.perf_counter() - start_time
        listed_jobs = server.get("/v1/jobs", params={"limit": 1000}).json()["jobs"]
    correct_count = sum(result == direct for result, direct in zip(results, expected, strict=True))
    # A job that finished twice would differ from the record that its client received.
    unchanged_count = sum(job in listed_jobs for job in finished_jobs)
    print_row(name, len(listed_jobs), unchanged_count, correct_count, len(killed), format_duration(seconds))
    return len(listed_jobs) == unchanged_count == correct_count == JOB_COUNT and len(killed) > 0


def report_small_jobs(deployments):
    print("| A 30-row fit | Direct call | A job takes more: median | 95th percentile |\n|---|---|---|---|")
    for name, create_store in deployments.items():
        with create_store() as settings, run_server(**settings) as server:
            measure_overhead(f"{name}, one process", server)
        with (
            create_store() as settings,
            run_server("--no-worker", **settings) as server,
            run_worker(log_level="error", **settings),
        ):
            measure_overhead(f"{name}, separate worker", server)


def report_large_jobs(deployments):
    print("| Result | Direct call | Job, from submission to deletion |\n|---|---|---|")
    for name, create_store in deployments.items():
        with create_store() as settings, run_server(**settings) as server:
            measure_large_results(name, server)


def report_soak_test(deployments):
    print(f"| {CLIENT_COUNT} clients | Jobs | Finished once | Same bytes as the direct call | Workers killed | Time |")
    print("|---|---|---|---|---|---|")
    passed = []
    for name, create_store in deployments.items():
        with create_store() as settings:
            passed.append(run_soak_test(name, settings))
    if not all(passed):
        raise SystemExit("The soak test failed.")


BENCHMARKS = {"small": report_small_jobs, "large": report_large_jobs, "soak": report_soak_test}


def main():
    deployments = {"SQLite, directory": create_local_store}
    if HAS_FLEET:
        deployments["PostgreSQL, S3"] = create_fleet_store
    else:
        print(f"The PostgreSQL and S3 deployment is skipped. It {FLEET_SKIP_REASON}.")
    for name in sys.argv[1:] or BENCHMARKS:
        print()
        BENCHMARKS[name](deployments)


if __name__ == "__main__":
    main()
