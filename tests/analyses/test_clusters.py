"""`/v1/clusters`: the methods against SciPy and direct implementations of their definitions."""

import io
from itertools import product

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from testkit.segments import is_same_partition

ROUTE = "/v1/clusters"
LINKAGES = ["average", "complete", "single", "ward"]


def generate_points(row_count, seed=0, cluster_count=3, spread=1.0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(cluster_count, 4)) * spread
    return centres[np.arange(row_count) % cluster_count] + rng.normal(size=(row_count, 4))


def post_matrix(client, condensed, **options):
    return client.post_json(ROUTE, dissimilarities={"condensed": np.asarray(condensed).tolist()}, **options)


def compute_reference_silhouettes(square, labels):
    silhouettes = []
    for row, label in enumerate(labels):
        is_peer = (labels == label) & (np.arange(len(labels)) != row)
        if not is_peer.any():
            silhouettes.append(0)
            continue
        own, other = square[row, is_peer].mean(), min(square[row, labels == k].mean() for k in set(labels) - {label})
        silhouettes.append((other - own) / max(own, other))
    return silhouettes


def compute_reference_pam_loss(square, cluster_count):
    def compute_loss(medoids):
        return square[list(medoids)].min(axis=0).sum()

    medoids, rows = set(), set(range(len(square)))
    while len(medoids) < cluster_count:
        medoids = min((medoids | {row} for row in rows - medoids), key=compute_loss)
    while True:
        best = min((medoids - {old} | {new} for old, new in product(medoids, rows - medoids)), key=compute_loss)
        if compute_loss(best) >= compute_loss(medoids) - 1e-9:
            return compute_loss(medoids)
        medoids = best


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(("row_count", "has_ties"), [(2, False), (40, False), (60, True), (600, True)])
def test_linkage_of_a_matrix_equals_scipy_including_ties(client, method, row_count, has_ties):
    points = generate_points(row_count)
    condensed = pdist(points.round(), "cityblock") if has_ties else pdist(points)
    result = post_matrix(client, condensed, method=method, clusters=2)
    np.testing.assert_allclose(result["linkage"], hierarchy.linkage(condensed, method), rtol=1e-12)


@pytest.mark.parametrize("method", LINKAGES)
def test_linkage_of_a_table_with_duplicates_has_scipys_cophenetic_distances(client, method):
    points = generate_points(50)[np.random.default_rng(0).integers(50, size=80)]
    result = client.post_json(ROUTE, observations={"rows": points.tolist()}, method=method)
    assert hierarchy.is_valid_linkage(np.array(result["linkage"], float))
    expected = hierarchy.cophenet(hierarchy.linkage(points, method))
    np.testing.assert_allclose(hierarchy.cophenet(np.array(result["linkage"], float)), expected, rtol=1e-10)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("count", [2, 7, 29])
def test_labels_cut_the_tree_and_silhouettes_match_their_definition(client, method, count):
    condensed = pdist(generate_points(30))
    result = post_matrix(client, condensed, method=method, clusters=count)
    labels = np.array(result["labels"])
    assert is_same_partition(labels, hierarchy.fcluster(hierarchy.linkage(condensed, method), count, "maxclust"))
    assert list(dict.fromkeys(labels)) == list(range(count))
    assert result["point_silhouettes"] == pytest.approx(compute_reference_silhouettes(squareform(condensed), labels))
    assert result["silhouette"] == pytest.approx(np.mean(result["point_silhouettes"]))
    assert result["sizes"] == np.bincount(labels).tolist()


@pytest.mark.parametrize(("seed", "count"), [(0, 1), (1, 2), (2, 3), (3, 5), (4, 6)])
def test_medoids_reach_the_loss_of_a_direct_pam(client, seed, count):
    square = squareform(pdist(generate_points(70, seed)))
    result = post_matrix(client, squareform(square), method="medoids", clusters=count)
    distances = square[[int(row_id) - 1 for row_id in result["medoids"]]]
    assert distances.min(axis=0).sum() == pytest.approx(compute_reference_pam_loss(square, count))
    assert result["loss"] == pytest.approx(distances.min(axis=0).mean())
    assert result["labels"] == distances.argmin(axis=0).tolist()


def test_no_swap_improves_the_medoids_of_a_large_matrix(client):
    points = generate_points(1300)
    result = client.post_json(ROUTE, observations={"rows": points.tolist()}, method="medoids", clusters=4)
    square, medoids = cdist(points, points), [int(row_id) - 1 for row_id in result["medoids"]]
    for removed in medoids:
        remaining_distances = square[[medoid for medoid in medoids if medoid != removed]].min(axis=0)
        assert np.minimum(square, remaining_distances).sum(axis=1).argmin() == removed


@pytest.mark.parametrize("method", ["ward", "average", "medoids"])
def test_refinement_reaches_a_fixed_point_of_k_means_below_its_start(client, method):
    points = generate_points(450, cluster_count=5)
    request = {"observations": {"rows": points.tolist()}, "method": method, "clusters": 5}
    start, result = client.post_json(ROUTE, **request), client.post_json(ROUTE, **request, refine=True)

    def compute_squares(labels):
        return cdist(points, [points[np.equal(labels, label)].mean(axis=0) for label in range(5)], "sqeuclidean")

    squares = compute_squares(result["labels"])
    assert squares.argmin(axis=1).tolist() == result["labels"]
    assert squares.min(axis=1).sum() < compute_squares(start["labels"])[np.arange(450), start["labels"]].sum()
    expected = compute_reference_silhouettes(cdist(points, points), np.array(result["labels"]))
    assert result["point_silhouettes"] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["average", "ward", "medoids"])
def test_explicit_method_chooses_the_count_by_silhouette(client, method):
    condensed = pdist(generate_points(48, cluster_count=4, spread=30))
    result = post_matrix(client, condensed, method=method)
    expected = {k: post_matrix(client, condensed, method=method, clusters=k)["silhouette"] for k in range(2, 11)}
    assert {each["clusters"]: each["silhouette"] for each in result["candidates"]} == pytest.approx(expected)
    assert result["options"]["clusters"] == 4
    assert is_same_partition(result["labels"], np.arange(48) % 4)
    assert result["warnings"] == []


def test_best_count_at_max_clusters_gets_a_warning(client):
    result = post_matrix(client, pdist(generate_points(48, cluster_count=4, spread=30)), max_clusters=3)
    assert [warning["code"] for warning in result["warnings"]] == ["count_at_limit"]


@pytest.mark.parametrize(
    "options", [{}, {"method": "medoids", "stability": 3}, {"clusters": 2}, {"metric": "squared_euclidean"}]
)
def test_resolved_options_reproduce_the_result(client, options):
    observations = {"rows": generate_points(40).tolist()}
    result = client.post_json(ROUTE, observations=observations, **options)
    assert client.post_json(ROUTE, observations=observations, **result["options"]) == result


@pytest.mark.parametrize("method", [*LINKAGES, "medoids", None])
@pytest.mark.parametrize("count", [1, 3, 5])
@pytest.mark.parametrize("body", [{"dissimilarities": {"condensed": [0] * 10}}, {"observations": {"rows": [[1]] * 5}}])
def test_identical_rows_give_the_requested_count(client, body, method, count):
    result = client.post_json(ROUTE, **body, method=method, clusters=count)
    assert set(result["labels"]) == set(range(count))
    assert result["silhouette"] == (None if count == 1 else 0)


@pytest.mark.parametrize("scale", [1e-200, 1e140])
def test_result_scales_with_the_unit(client, scale):
    points = generate_points(20)
    plain, scaled = (
        client.post_json(ROUTE, observations={"rows": rows.tolist()}, queries={"rows": (rows[:2] / 2).tolist()})
        for rows in (points, points * scale)
    )
    assert scaled["labels"] == plain["labels"]
    assert np.array(scaled["linkage"])[:, 2] / scale == pytest.approx(np.array(plain["linkage"])[:, 2])
    assert np.array(scaled["query_distances"]) / scale == pytest.approx(plain["query_distances"])
    effect_sizes = [
        [column["effect_size"] for column in result["profiles"][0]["columns"]] for result in (plain, scaled)
    ]
    assert effect_sizes[0] == pytest.approx(effect_sizes[1])


def test_similarities_are_subtracted_from_their_ceiling(client):
    condensed = pdist(generate_points(20), "correlation")
    similarities = {"condensed": (1 - condensed).tolist(), "kind": "similarity"}
    result = client.post_json(ROUTE, dissimilarities=similarities)
    assert result["linkage"] == pytest.approx(hierarchy.linkage(condensed, "average"))
    assert result["similarity_ceiling"] == 1
    assert client.post_invalid(ROUTE, dissimilarities=similarities, method="ward")["field"] == "dissimilarities.kind"


@pytest.mark.parametrize(
    ("method", "reduce"),
    [("single", np.min), ("complete", np.max), ("average", np.mean), ("ward", None), ("medoids", None), (None, None)],
)
def test_queries_get_the_two_nearest_clusters_under_the_fitted_scale(client, method, reduce):
    points, queries = generate_points(60, spread=3), 3 * generate_points(25, seed=1)
    request = {"observations": {"rows": points.tolist()}, "scale": "zscore", "method": method, "clusters": 3}
    result = client.post_json(ROUTE, **request, queries={"rows": queries.tolist()})
    assert result["labels"] == client.post_json(ROUTE, **request)["labels"]
    points, queries = points / points.std(axis=0, ddof=1), queries / points.std(axis=0, ddof=1)
    clusters = [points[np.equal(result["labels"], label)] for label in range(3)]
    if reduce:
        expected = np.column_stack([reduce(cdist(queries, members), axis=1) for members in clusters])
    elif method == "medoids":
        expected = cdist(queries, points[[int(row_id) - 1 for row_id in result["medoids"]]])
    else:
        expected = cdist(queries, [members.mean(axis=0) for members in clusters])
    assert [result["query_labels"], result["query_runner_up_labels"]] == expected.argsort(axis=1).T[:2].tolist()
    distances = [result["query_distances"], result["query_runner_up_distances"]]
    np.testing.assert_allclose(distances, np.sort(expected, axis=1).T[:2], rtol=1e-9)


@pytest.mark.parametrize("method", ["medoids", None])
def test_tied_training_rows_as_queries_keep_their_labels(client, method):
    rows = np.random.default_rng(0).integers(1, 4, (120, 5)).tolist()
    request = {"observations": {"rows": rows}, "queries": {"rows": rows}, "metric": "manhattan", "clusters": 5}
    result = client.post_json(ROUTE, **request, method=method)
    assert result["query_labels"] == result["labels"]


def test_query_without_a_known_distance_has_no_label(client):
    queries = {"rows": [[None, None], [1, None]], "ids": ["blank", "partial"]}
    result = client.post_json(ROUTE, observations={"rows": [[1, 1], [2, 1], [9, 9]]}, clusters=2, queries=queries)
    assert (result["query_labels"], result["query_distances"][0]) == ([-1, 0], None)
    assert {warning["code"]: warning["ids"] for warning in result["warnings"]}["unknown_pairs"] == ["blank"]


@pytest.mark.parametrize(
    ("condensed", "options", "expected"),
    [
        ([1, 2, None, 3, 4, None], {}, {"row": "4", "column": "1"}),
        ([1, 2, -3], {}, {"row": "2", "column": "3"}),
        ([1, 2, 3], {"clusters": 4}, {"field": "clusters"}),
        ([1, 2, 3], {"clusters": 3, "max_clusters": 2}, {"field": "max_clusters"}),
        ([1, 2, 3], {"clusters": 2, "criterion": "silhouette"}, {"field": "criterion"}),
        ([1], {}, {"field": "clusters"}),
        ([], {"clusters": 1}, {}),
        ([1e300, 1e300, 1e300], {}, {}),
    ],
)
def test_invalid_input_is_rejected_with_location(client, condensed, options, expected):
    error = client.post_invalid(ROUTE, dissimilarities={"condensed": condensed}, **options)
    assert expected.items() <= error.items()


def test_csv_has_labels_silhouettes_and_coordinates(client):
    body = {"dissimilarities": {"condensed": [1, 4, 4], "ids": ["a", "b", "c"]}}
    header, *lines = client.post(f"{ROUTE}?format=csv", json=body).text.splitlines()
    rows = [line.split(",") for line in lines]
    assert header == "id,cluster,silhouette,axis1,axis2"
    assert [row[:3] for row in rows] == [["a", "0", "0.75"], ["b", "0", "0.75"], ["c", "1", "0.0"]]
    assert pdist(np.array([row[3:] for row in rows], float)) == pytest.approx([1, 4, 4])
    assert np.load(io.BytesIO(client.post(f"{ROUTE}?format=npy", json=body).content)).tolist() == [0, 0, 1]


def test_csv_with_queries_has_their_assignments(client):
    body = {"observations": {"rows": [[0], [2], [10]]}, "queries": {"rows": [[7]], "ids": ["new"]}, "method": "single"}
    text = client.post(f"{ROUTE}?format=csv", json=body).text
    assert text == "id,cluster,distance,runner_up,runner_up_distance\nnew,1,3.0,0,5.0\n"
