"""`/v1/neighbors`, against a sort of the full matrix."""

import io
import tracemalloc

import numpy as np
import pytest

from ordina.analyses.neighbors import plan_neighbors
from ordina.schemas.distances import NeighborsRequest
from ordina.schemas.limits import Limits
from testkit import workloads

ROUTE = "/v1/neighbors"
INPUTS = {
    "untied": lambda n, seed: {"observations": {"rows": workloads.generate_noise(n, seed, 3).tolist()}},
    "tied": lambda n, seed: {
        "observations": {"rows": workloads.generate_likert(n, seed, 3).tolist()},
        "metric": "manhattan",
    },
    "rankings": lambda n, seed: {"rankings": {"form": "ranks", "rows": workloads.generate_rankings(n, seed).tolist()}},
}


@pytest.mark.parametrize("with_queries", [False, True])
@pytest.mark.parametrize(("row_count", "k"), [(2, 1), (40, 39), (1100, 1), (800, 12)])
@pytest.mark.parametrize("kind", INPUTS)
def test_neighbors_match_stable_sort_of_matrix(client, kind, row_count, k, with_queries):
    body = INPUTS[kind](row_count, 0)
    name = next(iter(body))
    if with_queries:
        body["queries"] = {"rows": INPUTS[kind](70, 1)[name]["rows"]}
    matrix_route = "/v1/rankings/distances" if name == "rankings" else "/v1/distances"
    matrix = np.load(io.BytesIO(client.post(f"{matrix_route}?format=npy", json=body).content))
    if not with_queries:
        np.fill_diagonal(matrix, np.inf)
    order = matrix.argsort(axis=1, kind="stable")[:, :k]
    result = client.post_json(ROUTE, **body, k=k)
    assert len(result["ids"]) == len(matrix)
    assert result["neighbors"] == (order + 1).astype(str).tolist()
    assert result["distances"] == np.take_along_axis(matrix, order, axis=1).tolist()


@pytest.mark.parametrize("query_count", [0, 1, 1200])
@pytest.mark.parametrize("options", [{"metric": "manhattan"}, {"scale": "zscore"}, {"metric": "squared_euclidean"}])
@pytest.mark.parametrize("kind", ["lattice", "offset", "sorted"])
def test_spatial_search_equals_exhaustive_search(compiled, monkeypatch, kind, options, query_count):
    values = np.random.default_rng(0).normal(size=(6000 + query_count, 3))
    values = {"lattice": (3 * values).round(), "offset": 1e9 + values / 1e4, "sorted": np.sort(values, axis=0)}[kind]
    queries = {"rows": values[6000:]} if query_count else None
    request = NeighborsRequest(observations={"rows": values[:6000]}, queries=queries, k=7, **options)
    plan = plan_neighbors(request, Limits())
    actual = plan.run().result
    monkeypatch.setattr("ordina.core.dissimilarity.neighbors.search.find_norm_space", lambda _: None)
    exhaustive_plan = plan_neighbors(request, Limits())
    expected = exhaustive_plan.run().result
    assert plan.cost.seconds < exhaustive_plan.cost.seconds or query_count == 1
    assert actual["neighbors"] == expected["neighbors"]
    np.testing.assert_array_equal(actual["distances"], expected["distances"])


@pytest.mark.parametrize(("row_count", "k"), [(3, 2), (9, 5)])
def test_default_k_is_limited_by_row_count(client, row_count, k):
    assert client.post_json(ROUTE, **INPUTS["untied"](row_count, 0))["options"]["k"] == k


def test_missing_distance_is_not_a_neighbor(client):
    body = {"observations": {"ids": ["a", "b", "c"], "rows": [[1, None], [None, 2], [3, 5]]}, "metric": "manhattan"}
    result = client.post_json(ROUTE, **body)
    assert (result["neighbors"], result["distances"]) == ([["c"], ["c"], ["a", "b"]], [[4], [6], [4, 6]])
    assert result["warnings"][0]["ids"] == ["a", "b"]
    text = client.post(f"{ROUTE}?format=csv", json=body).text
    assert text == "id,rank,neighbor,distance\na,1,c,4.0\nb,1,c,6.0\nc,1,a,4.0\nc,2,b,6.0\n"
    array = np.load(io.BytesIO(client.post(f"{ROUTE}?format=npy", json=body).content))
    np.testing.assert_array_equal(array, [[4, np.nan], [6, np.nan], [4, 6]])


def test_partial_rankings_are_normalized_by_default(client):
    body = {"rankings": {"form": "orderings", "rows": [list("abcde"), list("ba"), list("bcade")]}}
    assert client.post_json(ROUTE, **body, unranked="ignore")["neighbors"][0] == ["3", "2"]
    assert client.post_json(ROUTE, **body, unranked="ignore", normalize=False)["neighbors"][0] == ["2", "3"]


def test_peak_memory_is_far_below_matrix_size(compiled):
    row_count = 10_000
    plan = plan_neighbors(NeighborsRequest(observations={"rows": workloads.generate_noise(row_count, 0, 12)}), Limits())
    tracemalloc.start()
    plan.run()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < row_count**2 * 4 / 10


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"observations": {"rows": [[1], [2]]}, "k": 2}, "k"),
        ({"observations": {"rows": [[1]]}}, "queries"),
        ({"k": 2}, "rankings"),
    ],
)
def test_invalid_request_is_rejected_with_field(client, body, field):
    assert client.post_invalid(ROUTE, **body)["field"] == field
