"""`/v1/rankings/distances`: input forms, ties, partial rankings and validation."""

import tracemalloc

import numpy as np
import pytest
from scipy.stats import kendalltau

from ordina.analyses.distances import RANKING_DISTANCES
from ordina.schemas.limits import Limits

ROUTE = "/v1/rankings/distances"


def build_request(form, rows, items=None, **options):
    return {"rankings": {"form": form, "rows": rows, "items": items}, **options}


def post_condensed(client, *arguments, **options):
    return client.post_json(ROUTE, **build_request(*arguments, layout="condensed", **options))["condensed"]


def test_result_lists_resolved_options(client):
    assert client.post_json(ROUTE, **build_request("ranks", [[1, 2, 3], [3, 2, 1]])) == {
        "ids": ["1", "2"],
        "options": {"metric": "kendall", "normalize": False, "unranked": None, "tie_penalty": 0.5, "layout": "square"},
        "warnings": [],
        "matrix": [[0, 3], [3, 0]],
    }


def test_ranks_and_orderings_are_different_forms(client):
    rows = [[1, 3, 2, 4], [3, 1, 2, 4]]
    assert (post_condensed(client, "orderings", rows), post_condensed(client, "ranks", rows)) == ([1], [3])


def test_scores_are_converted_to_midranks(client):
    assert post_condensed(client, "ranks", [[1, 2, 2, 4], [-5, 0.5, 0.5, 90], [1, 2, 3, 4]], metric="footrule") == [
        0,
        1,
        1,
    ]


def test_nested_list_is_a_tie(client):
    rows = [[["a", "b", "c"], "d"], ["a", "b", ["c"], "d"]]
    assert post_condensed(client, "orderings", rows, tie_penalty=1) == [3]


def test_numeric_and_text_item_names_are_equal(client):
    assert post_condensed(client, "orderings", [[1, 2.0, "3"], ["1", 2, 3]], ["3", 2, 1]) == [0]


def test_declared_items_without_ranks_are_tied_last(client):
    rows = [["a"], ["b", None]]
    assert post_condensed(client, "orderings", rows, unranked="last") == [1]
    assert post_condensed(client, "orderings", rows, list("abcd"), unranked="last") == [3]


def test_single_unranked_item_is_not_a_tie(client):
    assert post_condensed(client, "orderings", [["a", "b"], ["c", "a"]], metric="ulam", unranked="last") == [1]


def test_unranked_ignore_compares_and_normalizes_over_common_items(client):
    body = build_request("orderings", [list("abcd"), list("cba"), list("de")], unranked="ignore")
    result = client.post_json(ROUTE, **body)
    assert result["matrix"] == [[0, 3, None], [3, 0, None], [None, None, 0]]
    assert result["warnings"][0]["ids"] == ["3", "1", "2"]
    assert client.post_json(ROUTE, **body, normalize=True)["matrix"][0][1] == 1


@pytest.mark.parametrize(("form", "rows"), [("ranks", [[1, 2, 3], [3, 2, 1]]), ("orderings", ["abc", "cba"])])
def test_queries_are_compared_with_every_ranking(client, form, rows):
    first, last = map(list, rows)
    result = client.post_json(
        ROUTE, **build_request(form, [first, last, first], queries={"rows": [last], "ids": ["new"]})
    )
    assert (result["query_ids"], result["matrix"]) == (["new"], [[3, 0, 3]])


def test_top_k_lists_over_150_000_items(client):
    rows = np.arange(150_000).reshape(-1, 10).tolist()
    result = client.post_json(
        ROUTE, **build_request("orderings", rows, unranked="last", queries={"rows": [rows[0][::-1]]})
    )
    assert result["matrix"] == [[45] + [10 * 10 + 45 + 10 * 149_980] * 14_999]


@pytest.mark.parametrize("level_count", [10**9, 50])
def test_kendall_of_long_rankings_is_exact_within_bounded_memory(compiled, level_count):
    """With 50 levels, the rankings have ties. Their bits would take 75 MB, or three times as much with ties."""
    ranks = np.random.default_rng(0).integers(level_count, size=(300, 2000)).astype(float)
    request = RANKING_DISTANCES.request(**build_request("ranks", ranks, layout="condensed", tie_penalty=0.0))
    tracemalloc.start()
    distances = RANKING_DISTANCES.plan(request, Limits()).run().result["condensed"]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 10 * ranks.nbytes
    signs = np.sign(ranks[[0, -1], :, None] - ranks[[0, -1], None, :])
    assert distances[298] == np.count_nonzero(signs[0] * signs[1] < 0) / 2


def test_rankings_of_100_000_items(client):
    item_count = 100_000
    shuffled = np.random.default_rng(0).permutation(item_count)
    tau = kendalltau(np.arange(item_count), shuffled).statistic
    assert post_condensed(
        client, "ranks", [list(range(item_count)), shuffled.tolist()], normalize=True
    ) == pytest.approx([(1 - tau) / 2], rel=1e-12)
    rotated = [list(range(item_count)), np.roll(np.arange(item_count), 10).tolist()]
    assert post_condensed(client, "orderings", rotated, metric="ulam") == [10]
    assert post_condensed(client, "orderings", rotated, metric="cayley") == [item_count - 10]


@pytest.mark.parametrize(
    ("body", "field", "row"),
    [
        (build_request("orderings", [["a", "b"], ["b"]]), "rankings", "2"),
        (build_request("ranks", [[1, 2], [1, 2]], queries={"rows": [[1, None]], "ids": ["new"]}), "queries", "new"),
        (build_request("ranks", [[1, 2], [1, 1]], metric="ulam"), "rankings", "2"),
        (build_request("ranks", [[1, None, None]], metric="cayley", unranked="last"), "rankings", "1"),
        (build_request("orderings", [["a", "b"], ["a", ["b", "a"]]]), "rankings", "2"),
        (build_request("orderings", [["a", "b"], ["a", "z"]], ["a", "b"]), "rankings", "2"),
        (build_request("orderings", [["a", "b"]], queries={"rows": [["a", "z"]], "ids": ["new"]}), "queries", "new"),
        (build_request("orderings", [["a", "b"]], ["a", "b", "a"]), "rankings.items", None),
        (build_request("orderings", [[1, 2], [True, 2]]), "rankings", "2"),
        (build_request("orderings", [["a", [["b"]]]]), "rankings", "1"),
        (build_request("orderings", ["ab"]), "rankings", "1"),
        (build_request("ranks", [[1, 2], [1, "2nd"]]), "rankings", "2"),
        (build_request("ranks", [[1, 2], [1]]), "rankings", "2"),
        (build_request("ranks", [[1, 2]], ["a", "b", "c"]), "rankings", "1"),
        (build_request("ranks", [[1], [1]]), "rankings", None),
        (build_request("ranks", [[], []]), "rankings", None),
        (build_request("orderings", []), "rankings", None),
        (build_request("ranks", [[1, 2]], metric="ulam", tie_penalty=1), "tie_penalty", None),
        (build_request("orderings", [list(range(20_000)), *[[0]] * 20_000], unranked="last"), "rankings", None),
    ],
)
def test_invalid_rankings_are_rejected_with_field_and_row(client, body, field, row):
    error = client.post_invalid(ROUTE, **body)
    assert (error["field"], error.get("row")) == (field, row)
