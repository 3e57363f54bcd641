"""Distances and ranking distances against their peers: `python -m benchmarks.distances [SECTION…]`.

Ordina is timed on all cores, from a request that contains an array to the result, including validation and column
shares. Every result is checked against the peer's.
"""

import time
from functools import partial

import numba
import numpy as np
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from skbio import TreeNode
from skbio.diversity import beta_diversity
from sklearn.metrics import euclidean_distances
from threadpoolctl import threadpool_limits

from benchmarks.harness import format_duration, measure_time, run_analysis, run_sections
from benchmarks.r_peers import run_r
from ordina.analyses.distances import DISTANCES, RANKING_DISTANCES
from ordina.analyses.inputs.sources import resolve_source
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.runtime.resources import get_cpu_limit
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from testkit import workloads

SEED = 11
THREAD_COUNT = get_cpu_limit()
# Our request options, and SciPy's name for the same metric.
SCIPY_METRICS = [
    ({"metric": "euclidean"}, "euclidean"),
    ({"metric": "squared_euclidean"}, "sqeuclidean"),
    ({"metric": "manhattan"}, "cityblock"),
    ({"metric": "chebyshev"}, "chebyshev"),
    ({"metric": "minkowski", "p": 3}, "minkowski"),
    ({"metric": "minkowski", "p": 1.5}, "minkowski"),
    ({"metric": "bray_curtis"}, "braycurtis"),
]


def verify_and_time(expected, analysis, **request):
    """Assert that `analysis` gives the condensed distances `expected`, and return its median seconds."""

    def compute_condensed():
        return run_analysis(analysis, layout="condensed", **request)["condensed"]

    assert_allclose(compute_condensed(), expected, rtol=1e-10)
    return measure_time(compute_condensed)


def measure_call(function, *arguments, **options):
    """Return the seconds and the result of a call. A call that takes more than one second is not repeated."""
    bound_function = partial(function, *arguments, **options)
    start_time = time.perf_counter()
    result = bound_function()
    seconds = time.perf_counter() - start_time
    return (seconds if seconds > 1 else measure_time(bound_function, repeats=5, time_budget=1.5)), result


def benchmark_numeric_metrics(table):
    for column_count in (20, 100):
        for options, scipy_name in SCIPY_METRICS:
            generate_rows = workloads.generate_community if scipy_name == "braycurtis" else workloads.generate_noise
            rows = generate_rows(5_000, SEED, column_count).astype(float)
            scipy_options = {"p": options["p"]} if "p" in options else {}
            peer_seconds, expected = measure_call(pdist, rows, scipy_name, **scipy_options)
            seconds = verify_and_time(expected, DISTANCES, observations={"rows": rows}, **options)
            label = ", p = ".join(map(str, options.values()))
            table.add_row(f"{label}, 5,000 × {column_count}", "SciPy `pdist`, 1 thread", peer_seconds, seconds, 4)


def benchmark_wide_euclidean(table):
    rows = workloads.generate_noise(2_000, SEED, 1_000)
    with threadpool_limits(THREAD_COUNT):
        peer_seconds, _ = measure_call(euclidean_distances, rows)
    seconds = verify_and_time(pdist(rows), DISTANCES, observations={"rows": rows})
    shifted_rows = rows + 1e9
    expected = pdist(shifted_rows)
    distances = run_analysis(DISTANCES, observations={"rows": shifted_rows}, layout="condensed")["condensed"]
    peer_distances = squareform(euclidean_distances(shifted_rows), checks=False)
    error, peer_error = (abs(values / expected - 1).max() for values in (distances, peer_distances))
    note = f"relative error at an offset of 1e9: {error:.1g} against {peer_error:.1g}"
    table.add_row("euclidean, 2,000 × 1,000", f"scikit-learn, {THREAD_COUNT} threads", peer_seconds, seconds, 1, note)


def benchmark_gower(table):
    # The workload's column types cycle through numeric, ordinal, binary and categorical.
    setup_code = """
    table <- as.data.frame(matrix(values, ncol = 20, byrow = TRUE))
    for (c in seq(2, 20, 4)) table[[c]] <- ordered(table[[c]], 1:5)
    for (c in c(seq(3, 20, 4), seq(4, 20, 4))) table[[c]] <- factor(table[[c]])
    """
    for missing_fraction in (0, 0.1):
        rows, columns = workloads.generate_mixed_table(5_000, SEED, 20, missing_fraction)
        codes = {}
        encoded = [[codes.setdefault(cell, len(codes)) if type(cell) is str else cell for cell in row] for row in rows]
        peer_seconds, expected = run_r(encoded, setup_code, 'daisy(table, "gower")', "result", repeats=2)
        seconds = verify_and_time(expected, DISTANCES, observations={"rows": rows, "columns": columns})
        workload = f"gower, 5,000 × 20 mixed, {missing_fraction:.0%} missing"
        table.add_row(workload, "R `daisy`, 1 thread", peer_seconds, seconds, 60, "Ordina's input is lists of cells")


def benchmark_unifrac(table, metric):
    """The peer's time excludes parsing the tree, and Ordina's includes it."""
    names = [str(index + 1) for index in range(5_000)]
    tree = workloads.generate_tree(names, SEED)
    peer_tree = TreeNode.read([tree])
    for density in (0.05, 0.3):
        counts = workloads.generate_sparse_counts(1_000, SEED, len(names), density)
        run_peer = partial(beta_diversity, metric, taxa=names, tree=peer_tree, engine="numba")
        run_peer(counts[:4].astype(int))  # Compile before timing.
        peer_seconds, expected = measure_call(run_peer, counts.astype(int))
        request = {"observations": {"rows": counts}, "metric": metric, "tree": tree}
        seconds = verify_and_time(expected.condensed_form(), DISTANCES, **request)
        workload = f"{metric}, 1,000 × 5,000 tips, {density:.0%} nonzero"
        table.add_row(
            workload, f"scikit-bio, Numba engine, {numba.get_num_threads()} threads", peer_seconds, seconds, 15
        )


def benchmark_sparse_counts(table):
    for row_count, column_count, density in ((1_000, 5_000, 0.05), (200, 20_000, 0.02)):
        counts = workloads.generate_sparse_counts(row_count, SEED, column_count, density)
        peer_seconds, expected = measure_call(pdist, counts, "braycurtis")
        seconds = verify_and_time(expected, DISTANCES, observations={"rows": counts}, metric="bray_curtis")
        workload = f"bray_curtis, {row_count:,} × {column_count:,}, {density:.0%} nonzero"
        table.add_row(workload, "SciPy `pdist`, 1 thread", peer_seconds, seconds, 4)


def benchmark_step_across(table):
    dissimilarities = pdist(workloads.generate_community(1_000, SEED, turnover=2.0), "braycurtis")
    steps = squareform(np.where(dissimilarities < 0.9, dissimilarities, 0))
    peer_seconds, paths = measure_call(shortest_path, steps, "FW")
    expected = np.where(dissimilarities < 0.9, dissimilarities, squareform(paths, checks=False))
    request = SourceRequest(dissimilarities={"condensed": dissimilarities}, step_across=0.9)
    seconds, actual = measure_call(lambda: resolve_source(request, Limits()).source.compute_condensed())
    assert_allclose(actual, expected)
    table.add_row("step_across, 1,000 rows", "SciPy Floyd–Warshall, 1 thread", peer_seconds, seconds)


def compute_kendall_by_matrix_product(ranks):
    """Return the square matrix of Kendall distances, from the Gram matrix of the item pairs' signs."""
    signs = workloads.compute_pair_signs(ranks.astype(np.float32))
    matrix = signs @ signs.T.copy()  # Without the copy, NumPy calls BLAS's `syrk`, which is slower here.
    matrix -= signs.shape[1]
    matrix *= -0.5
    return matrix


def fill_new_array(length):
    array = np.empty(length)
    parallel_map(lambda chunk: array[chunk].fill(1), split_range(length, 2**19))


def benchmark_kendall(table):
    fill_seconds = measure_time(partial(fill_new_array, count_pairs(5_000)))
    note = f"allocating and filling the result takes {format_duration(fill_seconds)}"
    peer_name = f"float32 product of signs, {THREAD_COUNT} threads"
    for item_count in (10, 50):
        ranks = workloads.generate_rankings(5_000, SEED, item_count)
        with threadpool_limits(THREAD_COUNT):
            peer_seconds, matrix = measure_call(compute_kendall_by_matrix_product, ranks)
        rankings = {"form": "ranks", "rows": ranks}
        seconds = verify_and_time(squareform(matrix, checks=False), RANKING_DISTANCES, rankings=rankings)
        table.add_row(f"kendall, 5,000 of {item_count}", peer_name, peer_seconds, seconds, 5, note)


@numba.njit
def compute_edit_distances(ranks, orderings, is_cayley):
    """Return condensed Cayley or Ulam distances. `ranks` are 0-based, and `orderings` are their inverse permutations.

    Each distance is the item count minus a statistic of the pair's relative permutation: its cycle count (Cayley), or
    the length of its longest increasing subsequence, found by patience sorting (Ulam).
    """
    row_count, item_count = ranks.shape
    distances, pair_index = np.empty(row_count * (row_count - 1) // 2), 0
    permutation, pile_tops = np.empty(item_count, np.int64), np.empty(item_count, np.int64)
    for i in range(row_count):
        for j in range(i + 1, row_count):
            for k in range(item_count):
                permutation[k] = ranks[j, orderings[i, k]]
            statistic = 0
            for k in range(item_count):
                if is_cayley:
                    statistic += permutation[k] >= 0
                    index = k
                    while permutation[index] >= 0:
                        next_index = permutation[index]
                        permutation[index] = -1
                        index = next_index
                else:
                    low, high = 0, statistic
                    while low < high:
                        middle = (low + high) // 2
                        low, high = (middle + 1, high) if pile_tops[middle] < permutation[k] else (low, middle)
                    pile_tops[low] = permutation[k]
                    statistic += low == statistic
            distances[pair_index] = item_count - statistic
            pair_index += 1
    return distances


def benchmark_edit_distances(table):
    compute_edit_distances(np.zeros((1, 1), np.int64), np.zeros((1, 1), np.int64), True)  # Compile before timing.
    for metric in ("cayley", "ulam"):
        for item_count in (10, 50):
            ranks = workloads.generate_rankings(2_000, SEED, item_count)
            peer_seconds, expected = measure_call(
                compute_edit_distances, ranks - 1, ranks.argsort(), metric == "cayley"
            )
            rankings = {"form": "ranks", "rows": ranks}
            seconds = verify_and_time(expected, RANKING_DISTANCES, rankings=rankings, metric=metric)
            table.add_row(f"{metric}, 2,000 of {item_count}", "plain Numba loop, 1 thread", peer_seconds, seconds, 3)


SECTIONS = {
    "numeric": benchmark_numeric_metrics,
    "wide": benchmark_wide_euclidean,
    "gower": benchmark_gower,
    "weighted_unifrac": partial(benchmark_unifrac, metric="weighted_unifrac"),
    "unweighted_unifrac": partial(benchmark_unifrac, metric="unweighted_unifrac"),
    "sparse": benchmark_sparse_counts,
    "step_across": benchmark_step_across,
    "kendall": benchmark_kendall,
    "edits": benchmark_edit_distances,
}


if __name__ == "__main__":
    run_sections(SECTIONS)
