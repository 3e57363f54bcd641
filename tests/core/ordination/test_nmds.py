"""NMDS configurations and their diagnostics."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.ordination.nmds.fit import fit_nmds
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.runtime.progress import ProgressMonitor, use_progress_monitor
from ordina.core.runtime.threads import get_thread_count, set_thread_count
from testkit.stress import compute_disparities, compute_stress
from testkit.workloads import DISSIMILARITIES, generate_blobs, generate_likert
from tests.core.ordination.samples import BRAY_CURTIS, COUNTS, get_coordinates, get_warning, post_nmds

# The stress of vegan 2.7's metaMDS on the same inputs: workload, rows, dimensions, stress.
META_MDS = [
    ("community", 50, 2, 0.1197946),
    ("community", 120, 3, 0.091919),
    ("community", 400, 2, 0.1294559),
    ("sparse community", 150, 2, 0.1064045),
    ("likert", 60, 1, 0.3054826),
    ("likert", 100, 2, 0.1109771),
    ("clusters", 300, 2, 0.1767194),
    ("noise", 20, 3, 0.1306188),
    ("rankings", 50, 2, 0.1827111),
    ("ratings", 90, 2, 0.1486315),
    ("exact plane", 200, 2, 0.0),
    ("spiral", 80, 1, 0.4053487),
    ("missing pairs", 200, 2, 0.1279222),
]


@pytest.mark.parametrize(("workload", "rows", "dimensions", "reference"), META_MDS)
def test_stress_is_no_higher_than_metamds(client, workload, rows, dimensions, reference):
    condensed = DISSIMILARITIES[workload](rows, 10_000 + rows)
    result = post_nmds(client, condensed, dimensions=dimensions)
    assert result["stress"] == pytest.approx(compute_stress(condensed, result["coordinates"]), abs=1e-9)
    assert result["stress"] <= reference + 1e-5
    assert (result["converged"], result["stress_exact"], result["collapsed"]) == (True, True, False)


@pytest.mark.parametrize(
    "options",
    [
        {"ties": "secondary"},
        {"monotonicity": "strong"},
        {"monotonicity": "strong", "ties": "secondary"},
        {"model": "linear"},
        {"solver": "steepest_descent"},
    ],
)
def test_each_model_converges_to_a_local_minimum(client, options):
    condensed = pdist(generate_likert(14, 3), "cityblock")
    regression = {"linear": "model" in options} | {k: v for k, v in options.items() if k in ("ties", "monotonicity")}
    result = post_nmds(client, condensed, **options)

    def compute_flat_stress(flat):
        return compute_stress(condensed, flat.reshape(-1, 2), **regression)

    assert result["stress"] == pytest.approx(compute_flat_stress(get_coordinates(result)), abs=1e-9)
    assert (
        minimize(compute_flat_stress, get_coordinates(result).ravel(), options={"maxiter": 30}).fun
        > result["stress"] - 2e-4
    )


@pytest.mark.parametrize("rows", [30, 260])
def test_classical_scaling_gives_the_principal_components(client, rows):
    table = generate_blobs(rows + 2, 0, column_count=5)
    body = {"observations": {"rows": table[:-2].tolist()}, "queries": {"rows": table[-2:].tolist()}}
    result = client.post_json("/v1/nmds", **body, model="classical", metric="squared_euclidean")
    center = table[:-2].mean(0)
    _, singular_values, components = np.linalg.svd(table[:-2] - center)
    actual = np.vstack([result["coordinates"], result["query_coordinates"]])
    assert abs(actual) == pytest.approx(abs((table - center) @ components[:2].T), abs=1e-8)
    assert result["eigenvalues"] == pytest.approx(singular_values[:2] ** 2)
    assert result["stress"] == pytest.approx(compute_stress(pdist(table[:-2]), actual[:-2], linear=True))
    assert result["square_root"]


def test_explained_fractions_include_negative_eigenvalues(client):
    centering = np.eye(24) - 1 / 24
    eigenvalues = np.linalg.eigvalsh(centering @ squareform(BRAY_CURTIS**2) @ centering / -2)[::-1]
    assert eigenvalues[-1] < -0.01
    result = post_nmds(client, BRAY_CURTIS, model="classical")
    assert result["explained_fractions"] == pytest.approx(eigenvalues[:2] / eigenvalues.sum())


def test_coordinates_are_centered_rotated_and_scaled(client):
    points = get_coordinates(post_nmds(client, BRAY_CURTIS, dimensions=3))
    scatter = points.T @ points
    assert points.mean(0) == pytest.approx(0, abs=1e-12)
    assert scatter == pytest.approx(np.diag(np.sort(np.diag(scatter))[::-1]), abs=1e-10)
    assert (pdist(points) ** 2).sum() == pytest.approx((BRAY_CURTIS**2).sum())


@pytest.mark.parametrize(
    "changed", [BRAY_CURTIS * 1e200, BRAY_CURTIS * 1e-200, BRAY_CURTIS**3, np.exp(40 * BRAY_CURTIS), BRAY_CURTIS - 5]
)
def test_fit_is_invariant_to_monotone_transforms(client, changed):
    plain, points = get_coordinates(post_nmds(client, BRAY_CURTIS)), get_coordinates(post_nmds(client, changed))
    assert points / abs(points).max() == pytest.approx(plain / abs(plain).max(), abs=1e-9)


def test_similarities_reverse_the_order(client):
    result = post_nmds(client, 1 - BRAY_CURTIS, "similarity", shepard=True)
    assert result["stress"] == pytest.approx(post_nmds(client, BRAY_CURTIS)["stress"], abs=1e-6)
    assert (pdist(result["coordinates"]) ** 2).mean() == pytest.approx(1)
    assert sorted(result["shepard"]["dissimilarities"]) == sorted(1 - BRAY_CURTIS)


def test_diagnostics_match_the_returned_coordinates(client):
    result = post_nmds(client, BRAY_CURTIS, shepard=True, random_starts=7)
    distances = pdist(result["coordinates"])
    disparities = compute_disparities(BRAY_CURTIS, distances)
    residuals = squareform((distances - disparities) ** 2).sum(1)
    assert result["point_stress"] == pytest.approx(residuals / residuals.sum())
    assert result["linear_r_squared"] == pytest.approx(np.corrcoef(distances, disparities)[0, 1] ** 2)
    assert result["nonmetric_r_squared"] == pytest.approx(1 - result["stress"] ** 2)
    shepard = result["shepard"]
    pairs = np.array(shepard["first"], int) - 1, np.array(shepard["second"], int) - 1
    assert len(pairs[0]) == len(BRAY_CURTIS)
    for name, expected in {"dissimilarities": BRAY_CURTIS, "distances": distances, "disparities": disparities}.items():
        assert shepard[name] == pytest.approx(squareform(expected)[pairs])
    assert [start["start"] for start in result["starts"]] == ["classical"] + ["random"] * 7
    assert min(start["stress"] for start in result["starts"]) == result["stress"]
    assert 0 < result["repeats"] <= 7


def test_noise_has_fewer_repeats_than_planar_data(client):
    true, noise = (post_nmds(client, DISSIMILARITIES[name](120, 0))["repeats"] for name in ("near plane", "noise"))
    assert noise < 10 < true


@pytest.mark.parametrize(("workload", "rows", "seed"), [("digits", 200, 1), ("noise", 50, 2)])
def test_reproducible_configuration_has_repeats(client, workload, rows, seed):
    results = [post_nmds(client, DISSIMILARITIES[workload](rows, seed), seed=fit_seed) for fit_seed in range(4)]
    assert max(procrustes(results[0]["coordinates"], result["coordinates"])[2] for result in results) < 0.01
    assert all(result["repeats"] > 0 for result in results)


def test_scree_equals_separate_fits(client):
    result = post_nmds(client, BRAY_CURTIS, scree_dimensions=3)
    separate_fits = [
        {
            "dimensions": dimension_count,
            "stress": pytest.approx(post_nmds(client, BRAY_CURTIS, dimensions=dimension_count)["stress"]),
        }
        for dimension_count in (1, 2, 3)
    ]
    assert result["scree"] == separate_fits


def test_initial_is_scored_or_optimized(client):
    initial = np.random.default_rng(0).normal(5, 3, size=(24, 2)).tolist()
    scored, improved = (
        post_nmds(client, BRAY_CURTIS, initial=initial, max_iterations=0),
        post_nmds(client, BRAY_CURTIS, initial=initial),
    )
    assert scored["coordinates"] == initial
    assert scored["stress"] == pytest.approx(compute_stress(BRAY_CURTIS, initial))
    assert improved["stress"] < 0.8 * scored["stress"]
    assert [start["start"] for start in improved["starts"]] == ["initial"]


@pytest.mark.parametrize("rows", [24, 90])
def test_iteration_limit_is_reported(client, rows):
    result = post_nmds(client, DISSIMILARITIES["noise"](rows, 0), max_iterations=2)
    assert not result["converged"]
    assert get_warning(result, "not_converged")
    best_start = min(result["starts"], key=lambda start: (start["stress"], start["stop_reason"]))
    assert (best_start["iterations"], best_start["stop_reason"]) == (2, "max_iterations")
    assert max(start["iterations"] for start in result["starts"]) == 2


def test_resolved_options_reproduce_the_result(client):
    body = {"observations": {"rows": COUNTS.tolist()}}
    result = client.post_json("/v1/nmds", **body, seed=7)
    assert client.post_json("/v1/nmds", **body, **result["options"]) == result


@pytest.mark.parametrize(("workload", "rows"), [("noise", 130), ("community", 950)])
def test_result_is_independent_of_thread_count(client, workload, rows):
    condensed, original_count, results = DISSIMILARITIES[workload](rows, 0), get_thread_count(), []
    try:
        for threads in (1, 3):
            set_thread_count(threads)
            results.append(post_nmds(client, condensed))
    finally:
        set_thread_count(original_count)
    assert results[0] == results[1]


def test_fit_resumes_from_any_checkpoint(compiled):
    class RecordingMonitor(ProgressMonitor):
        def __init__(self, stages):
            self.stages = dict(stages)

        def load_or_compute_checkpoint(self, name, compute):
            return self.stages[name] if name in self.stages else self.stages.setdefault(name, compute())

    def fit_with_monitor(monitor):
        with use_progress_monitor(monitor):
            return fit_nmds(source, NmdsOptions(random_starts=60, scree_dimensions=2))

    source, first = PrecomputedSource(DISSIMILARITIES["likert"](80, 0), ["row"] * 80), RecordingMonitor({})
    uninterrupted = fit_with_monitor(first)
    assert first.stages
    for stage_count in range(1, len(first.stages) + 1):
        resumed = fit_with_monitor(RecordingMonitor(list(first.stages.items())[:stage_count]))
        assert np.array_equal(resumed.coordinates, uninterrupted.coordinates)
        assert (resumed.diagnostics.stress, resumed.scree) == (uninterrupted.diagnostics.stress, uninterrupted.scree)
