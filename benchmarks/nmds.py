"""`/v1/nmds` over HTTP against vegan and scikit-learn: `python -m benchmarks.nmds [CASE ...] [--workload NAME]`.

Ordina is timed from sending the table to receiving the response, including the distance computation. The peers receive
precomputed distances. A case is a row count, or one of: variants, peers, bootstrap, large, million.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import orjson
import psutil
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS

from benchmarks.harness import ComparisonTable, get_peak_memory, measure_time
from benchmarks.payloads import encode_npy, prepare_json_post
from benchmarks.quality import CACHE_DIRECTORY, STRESS_TOLERANCE
from benchmarks.r_peers import run_meta_mds, run_r
from testkit.clients import run_server
from testkit.stress import compute_stress
from testkit.workloads import generate_blobs, generate_community, generate_digits, generate_likert, mask_random_pairs

SEED = 2027  # Held out from tuning.
SPEEDUP_GOALS = {100: 30, 500: 400, 1000: 500}  # Over `metaMDS`, by row count.
MEAN_SPEEDUP_GOAL = 1000  # The geometric mean at 1,000 rows.
MAX_EXCESS_STRESS, CHECKED_ROW_COUNT = 0.001, 4000


class Workload(NamedTuple):
    name: str
    generate_rows: Callable
    metric: str
    scipy_metric: str

    def build_request(self, rows):
        return {"observations": {"rows": rows}, "metric": self.metric}


WORKLOADS = [
    Workload("community", generate_community, "bray_curtis", "braycurtis"),
    Workload("likert", generate_likert, "manhattan", "cityblock"),
    Workload("digits", generate_digits, "euclidean", "euclidean"),
]
LARGE_WORKLOADS = [  # Each has 24 columns.
    Workload("community", partial(generate_community, species_count=24, turnover=0.6), "bray_curtis", "braycurtis"),
    Workload("likert", partial(generate_likert, item_count=24), "manhattan", "cityblock"),
    Workload("clusters", partial(generate_blobs, cluster_count=8, column_count=24, spread=1), "euclidean", "euclidean"),
]


class Benchmark:
    def __init__(self, server, reuses_peer_results):
        self.server, self.reuses_peer_results, self.table = server, reuses_peer_results, ComparisonTable()

    def measure_fit(self, body, repeats=15):
        """Return the median seconds of the request, and its result."""
        send_request, responses = prepare_json_post(self.server, "/v1/nmds", body), []
        seconds = measure_time(lambda: responses.append(send_request()), repeats)
        return seconds, orjson.loads(responses[-1].content)

    def measure_meta_mds(self, workload, rows):
        """Return the seconds and the stress of `metaMDS` in one process."""
        path = CACHE_DIRECTORY / f"metamds-{workload.name}-{rows.shape[0]}x{rows.shape[1]}.json"
        if not (self.reuses_peer_results and path.exists()):
            result = run_meta_mds(pdist(rows, workload.scipy_metric), repeats=5 if len(rows) <= 100 else 1)
            CACHE_DIRECTORY.mkdir(exist_ok=True)
            path.write_bytes(orjson.dumps(list(map(float, result))))
        return orjson.loads(path.read_bytes())

    def compare_with_meta_mds(self, workload, row_count):
        """Add a row to the table, and return the speedup."""
        rows = workload.generate_rows(row_count, SEED)
        seconds, result = self.measure_fit(workload.build_request(rows))
        stress = result.get("bare_stress") or compute_stress(pdist(rows, workload.scipy_metric), result["coordinates"])
        peer_seconds, peer_stress = self.measure_meta_mds(workload, rows)
        note = f"{stress:.6f} against {peer_stress:.6f}" + " (worse)" * (stress > peer_stress + STRESS_TOLERANCE)
        label = f"{workload.name}, n = {row_count:,}"
        self.table.add_row(label, "`metaMDS`", peer_seconds, seconds, SPEEDUP_GOALS.get(row_count), note)
        return peer_seconds / seconds

    def compare_with_single_starts(self, workload):
        rows, label = workload.generate_rows(1000, SEED), f"{workload.name}, n = 1,000"
        condensed, (seconds, _) = pdist(rows, workload.scipy_metric), self.measure_fit(workload.build_request(rows))
        peer_seconds, _ = run_r(condensed, "d <- as_dist(values); set.seed(1)", "monoMDS(d)", repeats=3)
        self.table.add_row(label, "One `monoMDS` start", peer_seconds, seconds, 4)
        mds = MDS(metric_mds=False, metric="precomputed", init="random", n_init=1, random_state=0)
        peer_seconds = measure_time(lambda: mds.fit(squareform(condensed)), repeats=0)
        self.table.add_row(label, "One scikit-learn start", peer_seconds, seconds, 25)

    def compare_variants(self, workload):
        """Compare fits with other options, or with missing pairs, against Ordina's default fit."""
        rows, label = workload.generate_rows(1000, SEED), f"{workload.name}, n = 1,000"
        body, condensed = workload.build_request(rows), pdist(rows, workload.scipy_metric)
        default_seconds, _ = self.measure_fit(body, 5)
        for variant, options in {"3 dimensions": {"dimensions": 3}, "secondary ties": {"ties": "secondary"}}.items():
            seconds, _ = self.measure_fit(body | options, 5)
            self.table.add_row(f"{label}, {variant}", "Ordina's default fit", default_seconds, seconds, 0.5)
        complete_seconds, seconds = (
            self.measure_fit({"dissimilarities": {"condensed": values}}, 3)[0]
            for values in (condensed, mask_random_pairs(condensed, SEED, 0.3))
        )
        self.table.add_row(
            f"{label}, 30% of pairs missing", "Ordina's fit of all pairs", complete_seconds, seconds, 0.5
        )

    def compare_bootstrap(self, workload):
        rows = workload.generate_rows(400, SEED)
        seconds, _ = self.run_job(workload, rows, bootstrap=999)
        peer_seconds, _ = self.measure_meta_mds(workload, rows)
        self.table.add_row(f"{workload.name}, n = 400, 999 refits", "One `metaMDS` call", peer_seconds, seconds, 1)

    def compare_large_input(self, workload, row_count):
        """Time one job, and compare its stress on a sample of rows with that of a full fit of those rows."""
        rows = workload.generate_rows(row_count, SEED)
        seconds, result = self.run_job(workload, rows)
        peak_bytes = max(map(get_peak_memory, list_process_tree(self.server.process.pid)))
        sample = np.random.default_rng(SEED).choice(row_count, CHECKED_ROW_COUNT, replace=False)
        body, coordinates = workload.build_request(rows[sample]), np.array(result["coordinates"])[sample]
        excess = self.measure_fit(body | {"initial": coordinates, "max_iterations": 0}, 0)[1]["stress"]
        excess -= self.measure_fit(body, 0)[1]["stress"]
        note = f"excess stress {excess:.5f}{' (missed)' * (excess > MAX_EXCESS_STRESS)}, peak {peak_bytes / 1e9:.2f} GB"
        peer_seconds, _ = self.measure_meta_mds(workload, workload.generate_rows(1000, SEED))
        label = f"{workload.name}, {row_count:,} × 24"
        self.table.add_row(label, "`metaMDS` at n = 1,000", peer_seconds, seconds, 2, note)

    def run_job(self, workload, rows, **options):
        """Return the seconds from uploading `rows` to receiving the job's result, and that result."""
        files = {"file": ("rows.npy", encode_npy(rows))}
        start_time = time.perf_counter()
        response = self.server.post("/v1/nmds/jobs", files=files, data={"metric": workload.metric, **options})
        job = response.raise_for_status().json()
        while job["status"] in ("queued", "running"):
            job = self.server.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=20"}, timeout=60).json()
        response = self.server.get(f"/v1/jobs/{job['id']}/result").raise_for_status()
        return time.perf_counter() - start_time, orjson.loads(response.content)


def list_process_tree(pid):
    return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]


def run_case(benchmark, case, workloads):
    match case:
        case "variants":
            compare = benchmark.compare_variants
        case "peers":
            compare = benchmark.compare_with_single_starts
        case "bootstrap":
            compare = benchmark.compare_bootstrap
        case "large" | "million":
            compare = partial(benchmark.compare_large_input, row_count=100_000 if case == "large" else 1_000_000)
        case _:
            compare = partial(benchmark.compare_with_meta_mds, row_count=int(case))
    speedups = list(map(compare, workloads))
    if case == "1000" and len(workloads) == len(WORKLOADS):
        print(
            f"| Geometric mean, n = 1,000 | | | | {statistics.geometric_mean(speedups):.0f}× | {MEAN_SPEEDUP_GOAL}× | |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    all_cases = ["100", "500", "1000", "variants", "peers", "bootstrap", "large", "million"]
    parser.add_argument("cases", nargs="*", default=all_cases, metavar="CASE")
    parser.add_argument("--workload", help="run only the workload of this name")
    parser.add_argument("--reuse-peer", action="store_true", help="use `metaMDS` results from an earlier run")
    arguments = parser.parse_args()
    with run_server() as server:
        benchmark = Benchmark(server, arguments.reuse_peer)
        for case in arguments.cases:
            workloads = LARGE_WORKLOADS if case in ("large", "million") else WORKLOADS
            run_case(benchmark, case, [entry for entry in workloads if arguments.workload in (None, entry.name)])


if __name__ == "__main__":
    main()
