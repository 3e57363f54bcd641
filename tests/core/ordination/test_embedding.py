"""Out-of-sample embedding of queries, and of the rows of a sampled fit."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist

from testkit.stress import compute_stress
from testkit.workloads import generate_blobs, generate_likert, generate_noise
from tests.core.ordination.samples import COUNTS, get_coordinates, get_warning


def embed_queries(client, table, queries, **options):
    body = {"observations": {"rows": np.asarray(table).tolist()}, "queries": {"rows": np.asarray(queries).tolist()}}
    return client.post_json("/v1/nmds", **body, **options)


@pytest.mark.parametrize("options", [{}, {"model": "linear"}, {"model": "classical"}, {"monotonicity": "strong"}])
def test_distant_queries_keep_their_direction_and_are_flagged(client, options):
    table, queries = generate_noise(50, 0, 2), np.array([[0.1, 0.2], [6, 0], [0, -100], [-7e4, 7e4]])
    result = embed_queries(client, table, queries, **options)
    distances = cdist(result["query_coordinates"], result["coordinates"])
    for actual, expected in zip(distances, cdist(queries, table), strict=True):
        assert np.corrcoef(actual, expected)[0, 1] > 0.99
        assert actual.mean() == pytest.approx(expected.mean(), rel=0.05)
    assert result["query_extrapolated"] == [False, True, True, True]
    assert get_warning(result, "extrapolated_queries")["ids"] == result["query_ids"][1:]


def test_query_that_shares_no_column_is_flagged(client):
    table = np.pad(COUNTS, [(0, 0), (0, 1)])
    result = embed_queries(client, table, [table[0], np.eye(table.shape[1])[-1]], metric="bray_curtis")
    assert result["query_extrapolated"] == [False, True]


def test_query_is_at_the_minimum_of_its_stress_in_a_linear_model(client):
    table = generate_noise(204, 0, 4)
    result = embed_queries(client, table[:200], table[200:], model="linear")
    coordinates = get_coordinates(result)
    line = np.polyfit(pdist(table[:200]), pdist(coordinates), 1)
    for query, position, stress in zip(table[200:], result["query_coordinates"], result["query_stress"], strict=True):
        disparities = np.maximum(np.polyval(line, cdist([query], table[:200])[0]), 0)

        def compute_cost(point, disparities=disparities):
            distances = cdist([point], coordinates)[0]
            return ((distances - disparities) ** 2 - (result["stress"] * distances) ** 2).sum()

        best = min((minimize(compute_cost, start) for start in coordinates[:8]), key=lambda optimum: optimum.fun)
        distances = cdist([position], coordinates)[0]
        assert position == pytest.approx(best.x, abs=0.02)
        assert stress == pytest.approx(np.linalg.norm(distances - disparities) / np.linalg.norm(distances), abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"model": "linear"}, {"ties": "secondary"}])
def test_query_equal_to_a_row_is_embedded_at_that_row(client, options):
    result = embed_queries(client, COUNTS, COUNTS[:5], metric="bray_curtis", **options)
    plain = client.post_json("/v1/nmds", observations={"rows": COUNTS.tolist()}, metric="bray_curtis", **options)
    distances = np.linalg.norm(get_coordinates(result, "query_coordinates") - get_coordinates(result)[:5], axis=1)
    assert result["coordinates"] == plain["coordinates"]
    assert distances.max() < 0.02 * pdist(result["coordinates"]).max()


def test_queries_recover_their_true_positions_independently(client):
    truth = np.random.default_rng(0).uniform(size=(210, 2))
    result = embed_queries(client, truth[:200], truth[200:], metric="squared_euclidean")
    single = embed_queries(client, truth[:200], truth[203:204], metric="squared_euclidean")
    assert procrustes(truth, np.vstack([result["coordinates"], result["query_coordinates"]]))[2] < 1e-4
    assert single["query_coordinates"][0] == pytest.approx(result["query_coordinates"][3], rel=1e-12)


@pytest.mark.parametrize(
    ("kind", "transform"), [("similarity", np.negative), ("dissimilarity", lambda x: np.exp(30 * x))]
)
def test_queries_with_unknown_pairs_are_embedded_from_any_monotone_scale(client, kind, transform):
    rng = np.random.default_rng(0)
    truth = rng.uniform(size=(155, 2))
    queries = np.where(rng.random((5, 150)) < 0.8, None, transform(cdist(truth[150:], truth[:150])))
    matrix = {"condensed": transform(pdist(truth[:150])).tolist(), "kind": kind}
    result = client.post_json("/v1/nmds", dissimilarities=matrix, queries={"rows": queries.tolist()})
    assert procrustes(truth, np.vstack([result["coordinates"], result["query_coordinates"]]))[2] < 1e-4


def test_sampled_fit_has_low_and_accurately_estimated_stress(client):
    table = generate_likert(1200, 0)
    table[-1] = table[0]
    full = client.post_json("/v1/nmds", observations={"rows": table.tolist()}, metric="manhattan")
    sampled = embed_queries(client, table, table[:3], metric="manhattan", pairs="sampled", scree_dimensions=2)
    exact_stress = compute_stress(pdist(table, "cityblock"), sampled["coordinates"])
    assert not sampled["stress_exact"]
    assert 0 < sampled["stress_error"] < 0.002
    assert sampled["stress"] == pytest.approx(exact_stress, abs=4 * sampled["stress_error"])
    assert sampled["scree"][1]["stress"] == sampled["stress"]
    assert exact_stress < full["stress"] + 0.0005
    assert np.corrcoef(sampled["point_stress"], full["point_stress"])[0, 1] > 0.95
    assert sampled["coordinates"][-1] == pytest.approx(sampled["coordinates"][0], rel=1e-12)
    assert get_coordinates(sampled, "query_coordinates") == pytest.approx(get_coordinates(sampled)[:3], rel=1e-12)


def test_sampled_classical_scaling_approximates_the_principal_components(client):
    table = generate_blobs(800, 0)
    result = client.post_json("/v1/nmds", observations={"rows": table.tolist()}, model="classical", pairs="sampled")
    left_vectors, singular_values, _ = np.linalg.svd(table - table.mean(0), full_matrices=False)
    assert pdist(result["coordinates"]).mean() == pytest.approx(
        pdist(left_vectors[:, :2] * singular_values[:2]).mean(), rel=0.01
    )
    assert result["eigenvalues"] == pytest.approx(singular_values[:2] ** 2, rel=0.1)
