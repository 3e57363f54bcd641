"""Nearest neighbours beside SciPy and scikit-learn: `python -m benchmarks.neighbors [SECTION...]`.

`benchmarks.models` measures single queries against a stored model.
"""

from functools import partial

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.harness import measure_peak_allocation, measure_time, run_analysis, run_sections
from ordina.analyses.neighbors import NEIGHBORS
from ordina.core.runtime.resources import get_cpu_limit
from testkit import workloads

SEED, THREAD_COUNT, K = 408, get_cpu_limit(), 10


def find_neighbors(rows, **options):
    return run_analysis(NEIGHBORS, observations={"rows": rows}, k=K, **options)["distances"]


def benchmark_low_dimensions(table):
    def run_peer(rows):
        return KDTree(rows).query(rows, K + 1, workers=THREAD_COUNT)[0][:, 1:]

    normal = workloads.generate_noise(50_000, SEED, 4)
    inputs = {
        "50,000 × 4": normal,
        "50,000 × 4, sorted": normal[normal[:, 0].argsort()],
        "50,000 × 4 ratings": workloads.generate_likert(50_000, SEED, 4).astype(float),
        "50,000 × 7 in clusters": workloads.generate_blobs(50_000, SEED, column_count=7),
        "500,000 × 2": workloads.generate_noise(500_000, SEED, 2),
    }
    for name, rows in inputs.items():
        np.testing.assert_allclose(find_neighbors(rows), run_peer(rows), rtol=1e-9)
        times = (measure_time(partial(function, rows), 5, 1.5) for function in (run_peer, find_neighbors))
        table.add_row(f"{K} neighbours, {name}", f"SciPy `KDTree`, {THREAD_COUNT} threads", *times, goal=1)


def benchmark_sorted_input(table):
    """The rows lie along a line, so that their order is that of their distances. Canberra has no spatial index."""
    rng = np.random.default_rng(SEED)
    shuffled = rng.uniform(1, 100, (20_000, 1)) + rng.normal(0, 0.01, (20_000, 4))
    for metric in ("euclidean", "canberra"):
        inputs = (shuffled, shuffled[shuffled[:, 0].argsort()])
        times = (measure_time(partial(find_neighbors, rows, metric=metric), 5, 2) for rows in inputs)
        table.add_row(f"{K} neighbours, {metric}, 20,000 × 4, sorted", "Ordina on shuffled rows", *times)


def benchmark_exhaustive_search(table):
    """Brute force costs the same for each query, so the peer answers a tenth of them and its time is scaled up."""
    rows = workloads.generate_blobs(100_000, SEED, column_count=20)
    for metric, goal in (("euclidean", 1), ("manhattan", 3)):
        index = NearestNeighbors(n_neighbors=K + 1, algorithm="brute", metric=metric, n_jobs=THREAD_COUNT).fit(rows)
        with threadpool_limits(THREAD_COUNT):
            peer_seconds = 10 * measure_time(partial(index.kneighbors, rows[::10]), repeats=0)
        distances = []
        seconds = measure_time(lambda: distances.append(find_neighbors(rows, metric=metric)), repeats=0)  # noqa: B023
        np.testing.assert_allclose(distances[0][:100], index.kneighbors(rows[:100])[0][:, 1:], rtol=1e-9)
        peak_bytes = measure_peak_allocation(partial(find_neighbors, rows, metric=metric))
        note = f"peak {peak_bytes / 1e6:.0f} MB; peer's time is 10 × that of 10,000 queries"
        peer = f"scikit-learn brute force, {THREAD_COUNT} threads"
        table.add_row(f"{K} neighbours, {metric}, 100,000 × 20", peer, peer_seconds, seconds, goal, note)


SECTIONS = {
    "tree": benchmark_low_dimensions,
    "sorted": benchmark_sorted_input,
    "exhaustive": benchmark_exhaustive_search,
}


if __name__ == "__main__":
    run_sections(SECTIONS)
