"""Clustering beside SciPy, fastcluster, FasterPAM and R: `python -m benchmarks.clusters [SECTION...]`.

Every peer uses one thread, except FasterPAM. Ordina's times include silhouettes, profiles and coordinates.
"""

import os
from functools import partial

import fastcluster
import kmedoids
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from benchmarks.harness import (
    get_peak_memory,
    measure_time,
    reset_peak_memory,
    run_analysis,
    run_sections,
)
from benchmarks.r_peers import run_r
from ordina.analyses.clusters import CLUSTERS
from ordina.core.clustering.linkage import compute_merges
from ordina.core.clustering.pair_matrix import PairMatrix
from ordina.core.runtime.resources import get_cpu_limit
from testkit import workloads

SEED, THREAD_COUNT, MEDOID_COUNT = 407, get_cpu_limit(), 8


def measure_once(function):
    """Return the seconds and the result of one call."""
    results = []
    return measure_time(lambda: results.append(function()), repeats=0), results[0]


def fit_medoids(rows):
    result = run_analysis(CLUSTERS, observations={"rows": rows}, method="medoids", clusters=MEDOID_COUNT)
    return [int(row_id) - 1 for row_id in result["medoids"]]


def compute_loss(rows, medoids):
    return cdist(rows, rows[np.asarray(medoids, int)]).min(axis=1).mean()


def benchmark_linkage(table):
    condensed = pdist(workloads.generate_blobs(8000, SEED))
    matrix = PairMatrix(condensed, np.arange(8000))
    for method in ("ward", "average"):
        peers = {"SciPy": hierarchy.linkage, "fastcluster": fastcluster.linkage}
        times = {name: measure_time(partial(linkage, condensed, method), 3, 2) for name, linkage in peers.items()}
        peer = min(times, key=times.get)
        fit = partial(run_analysis, CLUSTERS, dissimilarities={"condensed": condensed}, method=method)
        np.testing.assert_allclose(fit()["linkage"], fastcluster.linkage(condensed, method), rtol=1e-9)
        tree_seconds = measure_time(partial(compute_merges, matrix, np.ones(matrix.row_count), method, 0.0), 3)
        table.add_row(f"{method.title()} linkage of 8,000 rows, the tree alone", peer, times[peer], tree_seconds, 2)
        note = "Ordina also validates the matrix, and compares 9 counts by silhouette"
        table.add_row(
            f"{method.title()} linkage of 8,000 rows, the whole request",
            peer,
            times[peer],
            measure_time(fit, 3),
            2,
            note,
        )


def benchmark_million_rows(table):
    rows = workloads.generate_blobs(1_000_000, SEED, cluster_count=12, column_count=24, center_scale=1.0)
    fit_medoids(rows[:25_000])
    reset_peak_memory(os.getpid())
    seconds, medoids = measure_once(partial(fit_medoids, rows))
    peak_bytes, loss = get_peak_memory(os.getpid()), compute_loss(rows, medoids)
    workload = f"{MEDOID_COUNT} medoids, 1,000,000 × 24"
    pam_loss = compute_loss(rows, fit_medoids(rows[:8000]))
    note = f"loss {loss:.4f}; PAM on 8,000 rows {pam_loss:.4f}; process peak {peak_bytes / 1e9:.2f} GB"
    table.add_row(
        workload, "`pdist` on 20,000 rows", measure_once(partial(pdist, rows[:20_000]))[0], seconds, 0.2, note
    )
    setup = f"x <- matrix(values, ncol = {rows.shape[1]}, byrow = TRUE)"
    for name, arguments in (("defaults", ""), ("5 samples of 2,000", ", sampsize = 2000, pamLike = TRUE")):
        expression = f"clara(x, {MEDOID_COUNT}, keep.data = FALSE{arguments})"
        peer_seconds, peer_medoids = run_r(rows, setup, expression, "result$i.med - 1")
        note = f"loss {loss:.4f}; peer's {compute_loss(rows, peer_medoids):.4f}"
        table.add_row(workload, f"`clara`, {name}", peer_seconds, seconds, note=note)


def benchmark_fasterpam(table):
    """21,000 rows are just past the pair limit, and about the most for which the peer's matrix is practical."""
    for row_count in (2000, 8000, 21_000):
        rows = workloads.generate_blobs(row_count, SEED, cluster_count=12, column_count=24, center_scale=1.0)

        def run_peer(rows=rows):
            square = squareform(pdist(rows).astype(np.float32))
            return kmedoids.fasterpam(square, MEDOID_COUNT, random_state=0, n_cpu=THREAD_COUNT).medoids

        peer_seconds, peer_medoids = measure_once(run_peer)
        note = f"loss {compute_loss(rows, fit_medoids(rows)):.4f}; peer's {compute_loss(rows, peer_medoids):.4f}"
        seconds = measure_time(partial(fit_medoids, rows), 3, 2)
        peer = f"`pdist` and FasterPAM, {THREAD_COUNT} threads"
        table.add_row(f"{MEDOID_COUNT} medoids, {row_count:,} × 24", peer, peer_seconds, seconds, note=note)


def benchmark_pam(table):
    for row_count in (500, 2000):
        rows = workloads.generate_blobs(row_count, SEED)
        expression = f"pam(d, {MEDOID_COUNT})"
        peer_seconds, peer_medoids = run_r(pdist(rows), "d <- as_dist(values)", expression, "result$id.med - 1", 3)
        assert sorted(fit_medoids(rows)) == sorted(peer_medoids)
        seconds, note = measure_time(partial(fit_medoids, rows)), "same medoids; Ordina also computes the distances"
        table.add_row(f"{MEDOID_COUNT} medoids, {row_count:,} rows", "R `pam`", peer_seconds, seconds, note=note)


SECTIONS = {
    "linkage": benchmark_linkage,
    "million": benchmark_million_rows,
    "fasterpam": benchmark_fasterpam,
    "pam": benchmark_pam,
}


if __name__ == "__main__":
    run_sections(SECTIONS)
