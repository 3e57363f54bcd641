"""Degenerate, incomplete and invalid inputs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from testkit.stress import compute_stress
from testkit.workloads import generate_community, generate_likert, generate_noise
from tests.core.ordination.samples import BRAY_CURTIS, COUNTS, get_coordinates, get_warning, post_nmds


@pytest.mark.parametrize("rows", [24, 300, 900])
def test_outlier_is_reported_and_the_fit_is_regularized(client, rows):
    counts = np.pad(generate_community(rows, 1, species_count=30, turnover=0.4), (0, 1))
    counts[-1, -1] = 5
    body = {"observations": {"rows": counts.tolist()}, "metric": "bray_curtis"}
    result, unregularized = client.post_json("/v1/nmds", **body), client.post_json("/v1/nmds", **body, collapse="allow")
    points, condensed = get_coordinates(result), pdist(counts, "braycurtis")
    assert result["collapsed"]
    assert get_warning(result, "collapsed")["ids"] == [str(rows + 1)]
    assert result["bare_stress"] == pytest.approx(unregularized["stress"])
    assert unregularized["stress"] < 1e-3
    assert result["stress"] == pytest.approx(compute_stress(condensed, points), abs=1e-8)
    assert pdist(points[:-1]).max() > 0.2 * pdist(points).max()
    other_pairs = pdist(counts[:-1], "braycurtis")
    assert compute_stress(other_pairs, points[:-1]) < post_nmds(client, other_pairs)["stress"] + 0.01


@pytest.mark.parametrize(("groups", "group_size"), [(2, 20), (3, 8), (3, 150), (5, 20)])
def test_far_groups_keep_their_inner_structure(client, groups, group_size):
    table = generate_noise(groups * group_size, 2, 5)
    table[:, 0] += 60 * np.repeat(2.0 ** np.arange(groups), group_size)
    result = client.post_json("/v1/nmds", observations={"rows": table.tolist()})
    points = get_coordinates(result)
    assert result["collapsed"]
    assert min(pdist(part).max() for part in np.split(points, groups)) > 0.02 * pdist(points).max()


def test_identical_rows_share_a_point(client):
    table = generate_likert(200, 0, item_count=3)
    points = get_coordinates(client.post_json("/v1/nmds", observations={"rows": table.tolist()}, metric="manhattan"))
    assert not pdist(points)[pdist(table) == 0].any()


def test_configuration_is_recovered_from_sparse_pairs(client):
    rng = np.random.default_rng(0)
    truth = pdist(rng.uniform(size=(300, 2)))
    result = post_nmds(client, np.where(rng.random(len(truth)) < 0.08, truth**2, np.nan))
    assert np.corrcoef(pdist(result["coordinates"]), truth)[0, 1] > 0.9995


@pytest.mark.parametrize(("rows", "seed"), [(100, 0), (100, 1), (100, 2), (300, 0), (300, 1), (800, 0)])
def test_configuration_is_recovered_from_near_pairs(client, rows, seed):
    truth = pdist(np.random.default_rng(seed).uniform(size=(rows, 2)))
    result = post_nmds(client, np.where(truth < np.quantile(truth, 0.2), truth, np.nan))
    assert result["stress"] < 1e-3
    assert np.corrcoef(pdist(result["coordinates"]), truth)[0, 1] > 0.999


def test_strong_monotonicity_depends_little_on_the_seed(client):
    condensed = pdist(np.random.default_rng(1).poisson(3, (25, 8)), "braycurtis")
    assert (
        np.ptp([post_nmds(client, condensed, monotonicity="strong", seed=seed)["stress"] for seed in range(4)]) < 1e-3
    )


@pytest.mark.parametrize(
    "body", [{"observations": {"rows": [[1, 2]] * 8}}, {"dissimilarities": {"condensed": [1] * 10}}]
)
def test_job_with_constant_input_is_rejected(client, body):
    assert client.post_invalid("/v1/nmds/jobs", **body)


def remove_pairs(pairs_to_drop):
    square = squareform(BRAY_CURTIS)
    square[pairs_to_drop] = np.nan
    return squareform(square + square.T, checks=False)


def test_underdetermined_row_warning(client):
    assert get_warning(post_nmds(client, remove_pairs(np.s_[4, 1:])), "loose_rows")["ids"] == ["5"]


@pytest.mark.parametrize(
    ("condensed", "options", "field", "row"),
    [
        (remove_pairs(np.s_[4, :]), {}, None, "5"),
        (remove_pairs(np.s_[:3, 3:]), {}, None, "1"),
        (np.full(10, np.nan), {}, None, None),
        (np.full(10, 0.4), {}, None, None),
        (np.zeros(10), {"model": "classical"}, None, None),
        ([1], {}, None, None),
        ([1, 2, 3], {}, "dimensions", None),
        (BRAY_CURTIS[:10], {"scree_dimensions": 4}, "scree_dimensions", None),
        (remove_pairs(np.s_[4, 7]), {"model": "classical"}, None, "5"),
        (BRAY_CURTIS, {"model": "linear", "ties": "primary"}, "ties", None),
        (BRAY_CURTIS, {"model": "classical", "random_starts": 3}, "random_starts", None),
        (BRAY_CURTIS * 1e200, {"model": "classical"}, "model", None),
        (BRAY_CURTIS * 1e-200, {"model": "classical"}, "model", None),
        (BRAY_CURTIS * 1e-320, {}, None, None),
        (BRAY_CURTIS, {"pairs": "sampled"}, "pairs", None),
        (BRAY_CURTIS, {"initial": [[0, 1]] * 3}, "initial", None),
        (BRAY_CURTIS, {"initial": [[0, 1]] * 24}, "initial", None),
        (BRAY_CURTIS, {"initial": [[0, 1, 2]] * 24, "dimensions": 2}, "initial", None),
        (BRAY_CURTIS, {"queries": {"ids": ["far"], "rows": [[None] * 24]}}, "queries", "far"),
    ],
)
def test_invalid_input_is_rejected_with_its_location(client, condensed, options, field, row):
    values = [None if np.isnan(value) else float(value) for value in condensed]
    error = client.post_invalid("/v1/nmds", dissimilarities={"condensed": values}, **options)
    assert (error.get("field"), error.get("row")) == (field, row)


def test_few_rows_warning(client):
    assert get_warning(client.post_json("/v1/nmds", observations={"rows": COUNTS[:7].tolist()}), "few_rows")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_any_small_matrix_gives_finite_coordinates_or_422(client, data):
    size = data.draw(st.integers(3, 8))
    cell = st.sampled_from([None, 0, 0, 1, 1, 1, 2, 3, 1e-300, 1e300]) | st.floats(0, 10)
    values = data.draw(st.lists(cell, min_size=size * (size - 1) // 2, max_size=size * (size - 1) // 2))
    model = data.draw(st.sampled_from([{}, {"ties": "secondary"}, {"monotonicity": "strong"}, {"model": "linear"}]))
    body = {"dissimilarities": {"condensed": values}, "dimensions": data.draw(st.integers(1, 3)), **model}
    response = client.post("/v1/nmds", json=body | {"random_starts": 4})
    assert response.status_code in (200, 422), response.text
    if response.is_success:
        assert np.isfinite(np.array(response.json()["coordinates"], float)).all()
        assert 0 <= response.json()["stress"] < 1


def test_initial_sets_the_dimensions(client):
    initial = np.random.default_rng(0).normal(size=(len(COUNTS), 3)).tolist()
    result = post_nmds(client, BRAY_CURTIS, initial=initial, max_iterations=0)
    assert (result["coordinates"], result["options"]["dimensions"]) == (initial, 3)
