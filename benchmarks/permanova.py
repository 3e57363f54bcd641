"""The permutation tests against vegan and scikit-bio: `python -m benchmarks.permanova [benchmark names]`.

Both sides run in process on a precomputed matrix, with 999 permutations. Ordina's time also includes validating the
request and computing the ordination for its plot. scikit-bio uses scikit-bio-binaries (from conda-forge) if the
directory of `libskbb.so` is in `LD_LIBRARY_PATH`.
"""

import sys
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix, binaries
from skbio.stats.distance import anosim, mantel, permanova
from threadpoolctl import threadpool_limits

from benchmarks.harness import ComparisonTable, measure_time
from benchmarks.r_peers import run_r
from ordina.analyses.anosim import ANOSIM
from ordina.analyses.mantel import MANTEL
from ordina.analyses.permanova import PERMANOVA
from ordina.core.runtime.resources import get_cpu_limit
from ordina.core.statistics.model_matrix import LinearModel
from ordina.core.statistics.permanova import run_permanova
from ordina.core.statistics.permutations import PermutationScheme
from ordina.jobs.warmup import initialize_compute_process
from ordina.schemas.limits import Limits
from testkit.workloads import generate_community

# The same columns as `build_metadata`.
R_SETUP_CODE = """d <- as_dist(values); i <- seq_len(attr(d, "Size")) - 1
g <- factor(i %% 4); h <- factor(i %/% 7 %% 6); x <- sin(i)"""


def generate_distances(row_count, seed=71):
    return pdist(generate_community(row_count, seed), "braycurtis")


def build_metadata(row_count, column_names):
    indices = np.arange(row_count)
    columns = {"g": indices % 4, "h": indices // 7 % 6, "x": np.sin(indices)}
    return {
        "columns": [{"name": name, "type": "numeric" if name == "x" else "categorical"} for name in column_names],
        "rows": np.column_stack([columns[name] for name in column_names]).astype(float),
    }


def prepare_analysis(analysis, condensed, column_names="g", **options):
    """Return a function that validates and runs the request, and returns its result."""
    body = {"dissimilarities": {"condensed": condensed}, **options}
    if column_names:
        body["metadata"] = build_metadata(int((2 * len(condensed)) ** 0.5) + 1, column_names)
    limits = Limits()
    return lambda: analysis.plan(analysis.request.model_validate(body), limits).run().result


def run_statistic_only(condensed, groups):
    model = LinearModel([frozenset("g")], {"g": groups}, {})
    return run_permanova(condensed**2, model, "terms", PermutationScheme(999, 0, np.zeros_like(groups)))


def benchmark_one_factor(table):
    for row_count, goal in ((200, 2), (2000, 3)):
        condensed = generate_distances(row_count)
        run_peer = partial(permanova, DistanceMatrix(condensed), np.arange(row_count) % 4)
        run = prepare_analysis(PERMANOVA, condensed, group="g", dispersion="none")
        np.testing.assert_allclose(run()["f"], run_peer()["test statistic"])
        peer_name = "scikit-bio-binaries" if binaries.available() else "scikit-bio without its binaries"
        seconds, peer_seconds = (measure_time(function, repeats=51, time_budget=1) for function in (run, run_peer))
        table.add_row(
            f"PERMANOVA, one factor, n = {row_count:,}",
            peer_name,
            peer_seconds,
            seconds,
            goal,
            f"{get_cpu_limit()} threads each",
        )
        seconds = measure_time(partial(run_statistic_only, condensed, np.arange(row_count) % 4), 51, time_budget=1)
        table.add_row("The same, with no request or plot data", peer_name, peer_seconds, seconds)


def benchmark_terms(table):
    condensed = generate_distances(1000)
    run = prepare_analysis(PERMANOVA, condensed, "xgh", terms=["x", "g", "h", "x:g"], dispersion="none")
    expression = 'adonis2(d ~ x + g + h + x:g, by = "terms", permutations = {})'
    few_seconds, expected = run_r(condensed, R_SETUP_CODE, expression.format(9), "result$F[1:4]")
    many_seconds, _ = run_r(condensed, R_SETUP_CODE, expression.format(99))
    np.testing.assert_allclose([term["f"] for term in run()["terms"]], expected)
    peer_seconds = many_seconds + (many_seconds - few_seconds) * (999 - 99) / (99 - 9)
    note = f"R has 1 thread. Its time is extrapolated from 9 and 99 permutations ({many_seconds:.1f} s)"
    table.add_row("PERMANOVA, four terms, n = 1,000", "`adonis2`", peer_seconds, measure_time(run, 3), 100, note)


def benchmark_dispersion(table):
    condensed = generate_distances(500)
    run = prepare_analysis(PERMANOVA, condensed, group="g")
    peer_seconds, expected = run_r(condensed, R_SETUP_CODE, "permutest(betadisper(d, g))", "result$tab$F[1]")
    np.testing.assert_allclose(run()["dispersion"]["f"], expected, rtol=1e-3)
    note = "Ordina also runs PERMANOVA"
    table.add_row("Dispersion test, n = 500", "`betadisper`", peer_seconds, measure_time(run), note=note)


def benchmark_mantel(table):
    first, second = generate_distances(2000), generate_distances(2000, seed=72)
    run_peer = partial(mantel, DistanceMatrix(first), DistanceMatrix(second))
    run = prepare_analysis(MANTEL, first, "", other={"dissimilarities": {"condensed": second}})
    np.testing.assert_allclose(run()["r"], run_peer(permutations=0)[0])
    table.add_row("Mantel, n = 2,000", "scikit-bio", measure_time(run_peer, time_budget=1), measure_time(run, 3), 4)


def benchmark_anosim(table):
    condensed = generate_distances(500)
    run_peer = partial(anosim, DistanceMatrix(condensed), np.arange(500) % 4)
    run = prepare_analysis(ANOSIM, condensed, group="g")
    np.testing.assert_allclose(run()["r"], run_peer(permutations=0)["test statistic"])
    table.add_row("ANOSIM, n = 500", "scikit-bio", measure_time(run_peer, repeats=1), measure_time(run), 30)


BENCHMARKS = {
    "one_factor": benchmark_one_factor,
    "terms": benchmark_terms,
    "dispersion": benchmark_dispersion,
    "mantel": benchmark_mantel,
    "anosim": benchmark_anosim,
}


def main():
    initialize_compute_process(get_cpu_limit())
    binaries.available()  # Loads its OpenMP library, so that the next line applies to it.
    threadpool_limits(get_cpu_limit(), "openmp")
    table = ComparisonTable()
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name](table)


if __name__ == "__main__":
    main()
