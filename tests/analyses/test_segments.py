"""`/v1/clusters` on survey data: row order, weights, near-empty rows, the defaults, profiles and large inputs."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ordina.analyses.clusters import CLUSTERS
from ordina.analyses.inputs.fitted import FittedSource
from ordina.core.errors import LimitError
from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.schemas.clusters import ClustersRequest
from ordina.schemas.limits import Limits
from testkit.segments import GENERATORS, compute_adjusted_rand_index, generate_segments, is_same_partition
from tests.conftest import EXAMPLES

pytestmark = pytest.mark.usefixtures("compiled")
METHODS = ["average", "complete", "single", "ward", "medoids", None]
SMALL_PAIR_LIMIT = Limits(max_pairs=80_000)  # 400 rows.


def fit_clusters(limits=None, **request):
    return CLUSTERS.plan(ClustersRequest(**request), limits or Limits()).run().result


def get_warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]


def build_tied_request(kind, order):
    """Heavily tied data, with its rows in `order`."""
    rng = np.random.default_rng(0)
    answers = rng.integers(1, 6, (len(order), 4))[order]
    match kind:
        case "likert":
            return {"observations": {"rows": answers.tolist()}, "metric": "manhattan"}
        case "scaled":
            return {"observations": {"rows": answers.tolist()}, "scale": "zscore"}
        case "categorical":
            return {"observations": {"rows": np.array(list("_vwxyz"))[answers].tolist()}}
        case "orderings":
            orderings = rng.permuted(np.tile(list("abcdef"), (len(order), 1)), axis=1)[order, :3]
            return {"rankings": {"form": "orderings", "rows": orderings.tolist()}, "unranked": "last"}
        case "matrix":
            matrix = cdist(answers, answers, "cityblock").tolist()
            return {"dissimilarities": {"matrix": matrix, "ids": [f"r{row}" for row in order]}}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["likert", "scaled", "categorical", "orderings", "matrix"])
def test_partition_does_not_depend_on_row_order(kind, method):
    orders = [np.random.default_rng(seed).permutation(150) for seed in range(4)]
    results = [fit_clusters(**build_tied_request(kind, order), method=method) for order in orders]
    labels = [result["labels"][order.argsort()] for result, order in zip(results, orders, strict=True)]
    assert all(is_same_partition(labels[0], other) for other in labels)


@pytest.mark.parametrize("method", ["medoids", None])
def test_sampled_partition_does_not_depend_on_row_order(method):
    rows, order = np.random.default_rng(0).integers(1, 6, (1500, 6)), np.random.default_rng(1).permutation(1500)
    first, second = (
        fit_clusters(SMALL_PAIR_LIMIT, observations={"rows": table.tolist()}, method=method, clusters=4)
        for table in (rows, rows[order])
    )
    assert first["sample_size"] == 400
    assert is_same_partition(first["labels"][order], second["labels"])
    assert first["point_silhouettes"][order] == pytest.approx(second["point_silhouettes"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{"metric": "manhattan"}, {"scale": "zscore"}])
def test_integer_weight_equals_repeating_the_row(method, options):
    rng = np.random.default_rng(0)
    rows, weights = rng.integers(1, 6, (80, 4)), rng.integers(1, 5, 80)
    options = options | {"method": method, "stability": 3}
    columns = [{"name": name} for name in "abcdw"]
    table = {"rows": np.column_stack([rows, weights]).tolist(), "columns": columns}
    weighted = fit_clusters(observations=table, row_weights="w", **options)
    repeated = fit_clusters(
        observations={"rows": rows.repeat(weights, axis=0).tolist(), "columns": columns[:4]}, **options
    )
    assert weighted["labels"].repeat(weights).tolist() == repeated["labels"].tolist()
    assert weighted["point_silhouettes"].repeat(weights) == pytest.approx(repeated["point_silhouettes"])
    for name in ("silhouette", "stability"):
        assert weighted[name] == pytest.approx(repeated[name])
    for actual, expected in zip(weighted["profiles"], repeated["profiles"], strict=True):
        assert actual["weight"] == expected["size"]
        assert actual["columns"] == [pytest.approx(column) for column in expected["columns"]]


def test_fractional_weights_are_relative():
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(60, 3)), rng.uniform(0.2, 3, 60)
    first, second = (
        fit_clusters(observations={"rows": rows, "weights": (weights * scale).tolist()}) for scale in (1e-3, 1e4)
    )
    assert first["labels"].tolist() == second["labels"].tolist()
    assert first["silhouette"] == pytest.approx(second["silhouette"])


@pytest.mark.parametrize("method", METHODS)
def test_near_empty_rows_are_not_medoids_and_do_not_join_clusters(method):
    """The last row is at distance 0 from members of both clusters, which share only their first answer."""
    rng = np.random.default_rng(0)
    labels = np.arange(40) % 2
    rows = np.column_stack([np.full(40, 3), 1 + 3 * labels[:, None] + rng.integers(2, size=(40, 9))]).tolist()
    result = fit_clusters(observations={"rows": [*rows, [3] + [None] * 9]}, metric="gower", method=method)
    assert result["labels"][:40].tolist() == labels.tolist()
    assert "41" not in result.get("medoids", ())
    assert {warning["code"]: warning["ids"] for warning in result["warnings"]}["near_empty_rows"] == ["41"]
    if method != "medoids":
        assert result["linkage"][-1, 3] == 41
        assert result["linkage"][-1, 2] > 0.4


def test_blank_row_is_rejected_with_a_suggestion_that_drops_it(client):
    observations = {"rows": [[1, 1], [2, 1], [None, None], [9, 9], [8, 9]]}
    error = client.post_invalid("/v1/clusters", observations=observations)
    result = client.post_json("/v1/clusters", observations=observations, **error["suggestions"][0]["options"])
    assert [error["row"]] == result["dropped"]["rows"] == ["3"]


@pytest.mark.parametrize("kind", GENERATORS)
def test_defaults_recover_planted_segments(kind):
    tables = [generate_segments(kind, seed, 300, 3) for seed in range(5)]
    results = [fit_clusters(**table.request) for table in tables]
    indices = [compute_adjusted_rand_index(t.labels, r["labels"]) for t, r in zip(tables, results, strict=True)]
    assert np.median(indices) > (0.4 if kind == "mixed" else 0.75)  # Binary columns dominate Gower's distance.
    assert False not in [result["has_structure"] for result in results]


def test_default_criterion_finds_nested_segments_that_the_silhouette_merges():
    request, labels = generate_segments("nested", 0, 600, 4)
    assert fit_clusters(**request, criterion="silhouette")["clusters"] == 2
    assert compute_adjusted_rand_index(labels, fit_clusters(**request)["labels"]) > 0.9


@pytest.mark.parametrize(
    "generate_request",
    [
        lambda rng: {"observations": {"rows": rng.normal(size=(300, 6))}},
        lambda rng: {"observations": {"rows": rng.normal(size=(300, 2)) @ rng.normal(size=(2, 8))}},
        lambda rng: {"observations": {"rows": rng.random((300, 2))}},
        lambda rng: {"observations": {"rows": rng.integers(1, 6, (300, 5)).tolist()}, "metric": "manhattan"},
        lambda rng: {"rankings": {"form": "ranks", "rows": rng.random((300, 8))}},
        lambda _: generate_segments("mixed", 0, 300, 1).request,
    ],
    ids=["normal", "correlated", "uniform", "likert", "rankings", "mixed"],
)
def test_data_without_segments_is_reported_as_such(generate_request):
    result = fit_clusters(**generate_request(np.random.default_rng(0)))
    assert result["has_structure"] is False
    assert "no_structure" in get_warning_codes(result)


def test_a_gap_in_one_continuous_column_is_structure():
    rows = np.random.default_rng(0).normal(size=(200, 8))
    rows[::2, 0] += 7
    assert fit_clusters(observations={"rows": rows})["has_structure"]


def test_stability_distinguishes_planted_from_arbitrary_clusters():
    rows = 10 * np.eye(3, 8)[np.arange(150) % 3] + np.random.default_rng(0).normal(size=(150, 8))
    result = fit_clusters(observations={"rows": rows}, stability=10, max_clusters=7)
    by_count = {candidate["clusters"]: candidate["stability"] for candidate in result["candidates"]}
    assert result["stability"].tolist() == [1, 1, 1]
    assert by_count[3] == 1 > 0.8 > by_count[7]
    assert "unstable_clusters" in get_warning_codes(fit_clusters(observations={"rows": rows}, stability=10, clusters=9))


def test_profiles_compare_each_cluster_with_all_rows():
    columns = [
        {"name": "age"},
        {"name": "rating", "type": "ordinal", "levels": [10, 20, 40]},
        {"name": "plan", "weight": 0},
        {"name": "w"},
    ]
    rows = [[20, 10, "free", 1], [24, 20, "free", 3], [60, 40, "paid", 2], [66, None, "paid", 1], [63, 40, "free", 1]]
    metadata = {"columns": [{"name": "income"}], "rows": [[1], [1], [None], [2], [1]]}
    result = fit_clusters(
        observations={"columns": columns, "rows": rows}, metadata=metadata, row_weights="w", clusters=2
    )
    young, old = result["profiles"]
    assert (young["size"], young["weight"], old["size"], old["weight"]) == (2, 4, 3, 4)
    effect_sizes = [abs(column["effect_size"]) for column in old["columns"]]
    assert effect_sizes == sorted(effect_sizes, reverse=True)
    old = {column["name"]: column for column in old["columns"]}
    assert sorted(old) == ["age", "income", "plan", "rating"]
    assert sorted(name for name, column in old.items() if column["compared"]) == ["age", "rating"]
    ages = np.repeat([20, 24, 60, 66, 63], [1, 3, 2, 1, 1])
    expected = {"mean": 62.25, "overall_mean": ages.mean(), "effect_size": (62.25 - ages.mean()) / ages.std()}
    assert {name: old["age"][name] for name in expected} == pytest.approx(expected)
    assert (old["rating"]["mean"], old["rating"]["overall_mean"]) == pytest.approx((40, 190 / 7))
    assert old["rating"]["fractions"] == {"10": 0, "20": 0, "40": 1}
    assert (old["plan"]["level"], old["plan"]["fractions"]) == ("paid", pytest.approx({"free": 0.25, "paid": 0.75}))
    assert old["plan"]["effect_size"] == pytest.approx((0.75 - 3 / 8) / np.sqrt(3 / 8 * 5 / 8))
    assert old["income"]["mean"] == pytest.approx(1.5)


def test_profiles_of_rankings_have_each_clusters_consensus():
    rows = [list("abcd")] * 3 + [list("abdc")] + [list("dcba")] * 2 + [list("dcab")]
    result = fit_clusters(rankings={"form": "orderings", "rows": rows}, clusters=2)
    assert [profile["consensus"]["ordering"] for profile in result["profiles"]] == [list("abcd"), list("dcba")]
    mean_ranks = {column["name"]: column["mean"] for column in result["profiles"][0]["columns"]}
    assert mean_ranks == {"a": 1, "b": 2, "c": 3.25, "d": 3.75}


def test_columns_are_clustered_with_axis_columns():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(100, 2))[:, [0, 1, 0, 1, 1, 0]] + rng.normal(0, 0.3, (100, 6))
    result = fit_clusters(observations={"rows": rows}, axis="columns", metric="correlation")
    assert result["labels"].tolist() == [0, 1, 0, 1, 1, 0]


@pytest.fixture(scope="module")
def large_table():
    """Four clusters, of which the last has 0.3% of the rows and is far away."""
    rng = np.random.default_rng(0)
    labels = rng.choice(4, 12_000, p=[0.5, 0.3, 0.197, 0.003])
    return np.diag([6, 6, 6, 400, 0, 0])[labels] + rng.normal(size=(12_000, 6)), labels


def test_sampled_medoids_match_the_best_medoid_of_each_cluster(large_table):
    rows, labels = large_table
    result = fit_clusters(SMALL_PAIR_LIMIT, observations={"rows": rows}, method="medoids", clusters=4)
    distances = cdist(rows, rows[[int(row_id) - 1 for row_id in result["medoids"]]])
    assert result["labels"].tolist() == distances.argmin(axis=1).tolist()
    assert result["loss"] == pytest.approx(distances.min(axis=1).mean())
    min_loss = 0
    for members in (rows[labels == label] for label in range(4)):
        central_members = members[np.linalg.norm(members - members.mean(axis=0), axis=1).argsort()[:20]]
        min_loss += cdist(central_members, members).sum(axis=1).min() / len(rows)
    assert result["loss"] < 1.002 * min_loss


def test_sampled_silhouettes_estimate_the_exact_ones(large_table):
    rows = large_table[0][:1500]
    sampled, exact = (
        fit_clusters(limits, observations={"rows": rows}, method="medoids", clusters=4)
        for limits in (SMALL_PAIR_LIMIT, Limits())
    )
    assert ("silhouette_sample_size" in sampled, "silhouette_sample_size" in exact) == (True, False)
    assert sampled["point_silhouettes"] == pytest.approx(exact["point_silhouettes"], abs=0.05)


def test_default_past_the_pair_limit_is_medoids_in_linear_memory(large_table):
    rows, labels = large_table
    plan = CLUSTERS.plan(ClustersRequest(observations={"rows": rows[labels < 3]}), SMALL_PAIR_LIMIT)
    tracemalloc.start()
    result = plan.run().result
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["options"]["method"] == "medoids"
    assert compute_adjusted_rand_index(labels[labels < 3], result["labels"]) > 0.99
    assert peak_bytes < plan.cost.memory_bytes < 30e6


@pytest.mark.parametrize("method", ["medoids", None])
@pytest.mark.parametrize("kind", ["mixed", "rankings"])
def test_model_of_a_sampled_fit_keeps_few_rows_and_predicts_the_same(kind, method):
    request = generate_segments(kind, 0, 1000, 3).request
    queries = {"rows": next(iter(request.values()))["rows"][:50]}
    request = ClustersRequest(**request, queries=queries, method=method, clusters=3)
    output = CLUSTERS.plan(request, SMALL_PAIR_LIMIT).run()
    fitted, parameters = output.model.fitted, output.model.parameters
    assert fitted.source.row_count == (3 if method else 400)
    source = FittedSource.from_state(fitted.export_state()).attach_queries(request.queries, Limits())
    prediction = CLUSTERS.plan_prediction(source, parameters).run().result
    assert prediction["query_labels"].tolist() == output.result["query_labels"].tolist()
    assert prediction["query_distances"] == pytest.approx(output.result["query_distances"])


def test_linkage_past_the_pair_limit_suggests_medoids(large_table):
    request = {"observations": {"rows": large_table[0][:1000]}, "method": "ward"}
    with pytest.raises(LimitError) as caught:
        fit_clusters(SMALL_PAIR_LIMIT, **request)
    options = caught.value.errors[0]["suggestions"][0]["options"]
    assert "medoids" in fit_clusters(SMALL_PAIR_LIMIT, **request | options)


class InterruptingMonitor(ProgressMonitor):
    """Cancels the computation once it has stored `max_count` checkpoints."""

    def __init__(self, checkpoints, max_count=np.inf):
        self.checkpoints, self.max_count, self.computed_names = checkpoints, max_count, []

    def load_or_compute_checkpoint(self, name, compute):
        if name not in self.checkpoints:
            self.checkpoints[name] = compute()
            self.computed_names.append(name)
        self.is_cancelled = len(self.checkpoints) >= self.max_count
        return self.checkpoints[name]


def test_cancelled_medoids_resume_from_checkpoints_with_the_same_result(large_table):
    request, checkpoints = {"observations": {"rows": large_table[0][:3000]}, "method": "medoids", "clusters": 6}, {}
    with use_progress_monitor(first := InterruptingMonitor(checkpoints, 3)), pytest.raises(OperationCancelledError):
        fit_clusters(SMALL_PAIR_LIMIT, **request)
    with use_progress_monitor(second := InterruptingMonitor(checkpoints)):
        resumed = fit_clusters(SMALL_PAIR_LIMIT, **request)
    assert set(first.computed_names).isdisjoint(second.computed_names)
    assert resumed["medoids"] == fit_clusters(SMALL_PAIR_LIMIT, **request)["medoids"]


def test_example_survey_has_the_segments_that_the_walkthrough_names(client):
    content, options = (
        (EXAMPLES / "shoppers_march.csv").read_bytes(),
        {"missing_values": 99, "row_weights": "survey_weight"},
    )
    result = client.post_file("/v1/clusters", content, select="Q*", **options).json()
    assert result["sizes"] == [75, 88, 86, 51]
    names = [profile["columns"][0]["name"] for profile in result["profiles"]]
    assert names == ["Q9_buys_ready_meals", "Q2_waits_for_offers", "Q5_reads_labels", "age"]
