"""Bootstrap regions and the permutation test of stress."""

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist
from scipy.stats import chi2

from ordina.core.ordination.nmds.regions import compute_region_covariances
from ordina.core.runtime.threads import get_thread_count, set_thread_count
from testkit.workloads import generate_community
from tests.core.ordination.samples import BRAY_CURTIS, COUNTS, get_coordinates, get_warning

NOISE = np.random.default_rng(0).poisson(4, (24, 30))


def fit_counts(client, counts, **options):
    return client.post_json("/v1/nmds", observations={"rows": counts.tolist()}, metric="bray_curtis", **options)


def test_regions_cover_the_configuration_of_the_column_population(client):
    population = generate_community(30, 0, species_count=1000, turnover=0.6)
    truth, is_covered = get_coordinates(fit_counts(client, population)), []
    for columns in np.split(population[:, :400], 4, axis=1):
        result = fit_counts(client, columns, bootstrap=50)
        coordinates = get_coordinates(result)
        aligned = truth @ orthogonal_procrustes(truth, coordinates)[0]
        errors = aligned * np.linalg.norm(coordinates) / np.linalg.norm(truth) - coordinates
        squares = np.einsum("ij,ijk,ik->i", errors, np.linalg.inv(result["bootstrap"]["covariances"]), errors)
        is_covered += (squares < chi2.ppf(0.95, 2)).tolist()
    assert 0.92 < np.mean(is_covered) < 1


@pytest.mark.parametrize("dimension_count", [1, 2, 3])
@pytest.mark.parametrize("refit_count", [100, 400])
def test_regions_cover_new_draws_from_the_distribution_of_the_refits(dimension_count, refit_count):
    rng = np.random.default_rng(0)
    shape = refit_count + 50, 200, dimension_count
    draws = rng.normal(size=shape) * rng.choice([1, 4], (*shape[:2], 1), p=[0.85, 0.15])  # Heavy tails.
    deviations, errors = draws[:refit_count], draws[refit_count:]
    precisions = np.linalg.inv(compute_region_covariances(deviations, column_count=10**6))
    squares = np.einsum("bij,ijk,bik->bi", errors, precisions, errors)
    assert np.mean(squares < chi2.ppf(0.95, dimension_count)) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("refit_count", [1, 2, 3])
def test_regions_are_finite_with_few_refits_and_columns(refit_count):
    deviations = np.random.default_rng(0).normal(size=(refit_count, 4, 3))
    deviations[:, 0], deviations[1:, 1] = 0, np.nan
    covariances = compute_region_covariances(deviations, column_count=2)
    assert np.isfinite(covariances).all()
    assert covariances.any(axis=(1, 2)).tolist() == [False, True, True, True]


@pytest.mark.parametrize("model", ["nonmetric", "linear", "classical"])
def test_structure_is_distinguished_from_noise(client, model):
    options = {"bootstrap": 10, "stress_permutations": 19, "model": model}
    structured, noise = (fit_counts(client, counts, **options) for counts in (COUNTS, NOISE))
    assert structured["stress_p_value"] == 0.05 < noise["stress_p_value"]
    assert structured["bootstrap"]["mean_correlation"] > noise["bootstrap"]["mean_correlation"] + 0.2
    assert structured["stress_test"]["observed_stress"] == pytest.approx(structured["stress"], abs=2e-3)
    null_stresses = np.array(noise["null_stresses"])
    assert noise["stress_p_value"] == (1 + sum(null_stresses <= noise["stress_test"]["observed_stress"] + 1e-4)) / 20


def test_unequal_or_fixed_totals_are_reported_with_the_stress_test(client):
    rng = np.random.default_rng(0)
    counts = rng.poisson(8 * rng.lognormal(0, 0.3, (24, 1)), (24, 30))
    assert get_warning(fit_counts(client, counts, stress_permutations=1), "stress_test_row_totals")
    assert get_warning(fit_counts(client, counts, stress_permutations=1, rarefy=100), "stress_test_row_totals")
    assert not fit_counts(client, NOISE, stress_permutations=1)["warnings"]


def test_row_with_one_column_gets_a_region_from_the_refits_that_include_it(client):
    counts = COUNTS.copy()
    counts[0] *= np.arange(counts.shape[1]) == counts[0].argmax()
    result = fit_counts(client, counts, bootstrap=20, transform=["hellinger"])
    variances = np.trace(result["bootstrap"]["covariances"], axis1=1, axis2=2)
    assert result["bootstrap"]["refits"] == 20
    assert 0 < variances.min() <= variances.max() < pdist(result["coordinates"]).max() ** 2


def test_refits_are_reproducible_and_leave_the_map_unchanged(client):
    original_count, results = get_thread_count(), []
    try:
        for thread_count in (1, 3):
            set_thread_count(thread_count)
            results.append(fit_counts(client, COUNTS, bootstrap=40, stress_permutations=5))
    finally:
        set_thread_count(original_count)
    assert results[0] == results[1]
    assert results[0]["coordinates"] == fit_counts(client, COUNTS)["coordinates"]
    assert client.post_json("/v1/nmds", observations={"rows": COUNTS.tolist()}, **results[0]["options"]) == results[0]


@pytest.mark.parametrize("field", ["bootstrap", "stress_permutations"])
@pytest.mark.parametrize(
    "body",
    [
        {"dissimilarities": {"condensed": BRAY_CURTIS.tolist()}},
        {"observations": {"rows": COUNTS[:, :1].tolist()}},
        {"observations": {"rows": np.tile(COUNTS, (25, 1)).tolist()}, "pairs": "sampled"},
    ],
)
def test_input_that_cannot_be_resampled_is_rejected(client, body, field):
    error = client.post_invalid("/v1/nmds", **body, **{field: 9})
    assert (error["field"], error["suggestions"][0]["options"]) == (field, {field: 0})
