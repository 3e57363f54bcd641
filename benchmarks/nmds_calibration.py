"""Simulated bootstrap coverage and type I error of the stress test: `python -m benchmarks.nmds_calibration`."""

import argparse

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.stats import chi2

from ordina.analyses.nmds import NMDS
from ordina.core.ordination.nmds.regions import compute_region_covariances
from ordina.schemas.limits import Limits
from testkit.workloads import generate_community

ROW_COUNT, REFIT_COUNT, PERMUTATION_COUNT, LEVEL = 30, 100, 19, 0.05
LIMITS = Limits()


def fit_counts(counts, **options):
    body = {"observations": {"rows": counts.tolist()}, "metric": "bray_curtis", **options}
    return NMDS.plan(NMDS.request.model_validate(body), LIMITS).run().result


def compute_alignment_errors(coordinates, reference):
    aligned = coordinates @ orthogonal_procrustes(coordinates, reference)[0]
    return aligned * np.linalg.norm(reference) / np.linalg.norm(aligned) - reference


def measure_coverage(column_count, depth_spread, seed):
    """Return the fraction of 95% regions that hold the row's position in a fit of 2,000 columns."""
    rng = np.random.default_rng(seed)
    population = generate_community(ROW_COUNT, seed, species_count=2000, turnover=0.6)
    population = rng.poisson(population * rng.lognormal(0, depth_spread, (ROW_COUNT, 1)))
    result = fit_counts(population[:, :column_count], bootstrap=REFIT_COUNT)
    errors = compute_alignment_errors(fit_counts(population)["coordinates"], result["coordinates"])
    squares = np.einsum("ij,ijk,ik->i", errors, np.linalg.inv(result["bootstrap"]["covariances"]), errors)
    return np.mean(squares < chi2.ppf(1 - LEVEL, 2))


def compare_with_full_searches(counts):
    """Return the root mean square size of the bootstrap's regions, over that from default fits to resampled tables."""
    result, rng = fit_counts(counts, bootstrap=REFIT_COUNT), np.random.default_rng(0)
    tables = (rng.choice(counts, counts.shape[1], axis=1) for _ in range(REFIT_COUNT))
    errors = [compute_alignment_errors(fit_counts(table)["coordinates"], result["coordinates"]) for table in tables]
    covariances = result["bootstrap"]["covariances"], compute_region_covariances(np.array(errors), counts.shape[1])
    return np.sqrt(np.einsum("ijj->", covariances[0]) / np.einsum("ijj->", covariances[1]))


def run_null_test(depth_spread, rarefies, seed):
    """Test rows of one composition. Return whether the test rejects, and whether it warns about row totals."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(1.5, 0.5, 30) * rng.lognormal(0, depth_spread, (ROW_COUNT, 1)))
    options = {"rarefy": int(counts.sum(1).min())} if rarefies else {}
    result = fit_counts(counts, stress_permutations=PERMUTATION_COUNT, random_starts=0, **options)
    return result["stress_p_value"] <= LEVEL, any(
        entry["code"] == "stress_test_row_totals" for entry in result["warnings"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=10, help="per coverage row; a test row has ten times as many")
    data_set_count = parser.parse_args().data_sets
    for column_count, depth_spread in ((30, 0), (100, 0), (100, 0.5)):
        coverage = np.mean([measure_coverage(column_count, depth_spread, seed) for seed in range(data_set_count)])
        print(f"Coverage, {column_count} columns, log depth deviation {depth_spread}: {coverage:.1%}", flush=True)
    noise = np.random.default_rng(0).poisson(4, (70, 35))
    for name, counts in (("community", generate_community(70, 0, species_count=35, turnover=0.6)), ("noise", noise)):
        print(f"Spread relative to full searches, {name}: {compare_with_full_searches(counts):.2f}", flush=True)
    for depth_spread, rarefies in ((0, False), (0.2, False), (0.2, True)):
        rejected, warned = np.mean(
            [run_null_test(depth_spread, rarefies, seed) for seed in range(10 * data_set_count)], 0
        )
        label = f"Stress test, log depth deviation {depth_spread}{', rarefied' * rarefies}"
        print(f"{label}: {rejected:.1%} rejected at {LEVEL}, {warned:.1%} warned", flush=True)


if __name__ == "__main__":
    main()
