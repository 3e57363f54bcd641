"""`/v1/rankings/consensus`, against enumeration and an integer program."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.stats import friedmanchisquare, rankdata

ROUTE = "/v1/rankings/consensus"


def post_ranks(client, ranks, weights=None, **options):
    rows = np.where(np.isnan(ranks), None, ranks).tolist()
    return client.post_json(
        ROUTE, rankings={"form": "ranks", "rows": rows, "weights": weights or [1] * len(rows)}, **options
    )


def get_ordering(result):
    return [int(item) - 1 for item in result["ordering"]]


def compute_total_distance(ordering, ranks, weights, tie_penalty):
    """A pair with a NaN rank is neither discordant nor tied."""
    pairs = combinations(ordering, 2)
    return sum(weights @ ((ranks[:, i] > ranks[:, j]) + tie_penalty * (ranks[:, i] == ranks[:, j])) for i, j in pairs)


def solve_integer_program(wins):
    """One binary variable per pair i < j, which is 1 if i comes first, with a transitivity constraint per triple."""
    pairs = {pair: index for index, pair in enumerate(combinations(range(len(wins)), 2))}
    triples = list(combinations(range(len(wins)), 3))
    matrix = np.zeros((len(triples), len(pairs)))
    for row, (i, j, k) in enumerate(triples):
        matrix[row, [pairs[i, j], pairs[j, k], pairs[i, k]]] = 1, 1, -1
    costs = [wins[j, i] - wins[i, j] for i, j in pairs]
    solution = milp(costs, constraints=LinearConstraint(matrix, 0, 1), integrality=1, bounds=(0, 1))
    return round(solution.fun + sum(wins[pair] for pair in pairs))


@pytest.mark.parametrize("unranked", ["last", "ignore"])
@pytest.mark.parametrize("seed", range(6))
def test_weighted_tied_partial_rankings_match_enumeration(client, seed, unranked):
    rng = np.random.default_rng(seed)
    ranks = np.where(rng.random((9, 5)) < 0.25, np.nan, rng.integers(1, 5, (9, 5)))
    weights = rng.uniform(0.5, 3, 9)
    result = post_ranks(client, ranks, weights.tolist(), unranked=unranked, tie_penalty=0.3)
    ranks = rankdata(np.nan_to_num(ranks, nan=9) if unranked == "last" else ranks, axis=1, nan_policy="omit")
    expected = min(compute_total_distance(ordering, ranks, weights, 0.3) for ordering in permutations(range(5)))
    assert result["total_distance"] == result["lower_bound"] == pytest.approx(expected)
    assert compute_total_distance(get_ordering(result), ranks, weights, 0.3) == pytest.approx(expected)
    assert result["optimal"]
    assert result["mean_ranks"] == pytest.approx(weights @ np.nan_to_num(ranks) / (weights @ ~np.isnan(ranks)))
    wins = np.einsum("r,rij->ij", weights, ranks[:, :, None] < ranks[:, None, :])
    np.testing.assert_allclose(result["pairwise_wins"], wins, atol=1e-12)


@pytest.mark.parametrize(("item_count", "seed"), [(14, 0), (20, 1), (26, 2)])
def test_random_rankings_reach_the_optimum_of_an_integer_program(client, item_count, seed):
    ranks = np.random.default_rng(seed).random((11, item_count))
    result = post_ranks(client, ranks)
    expected = solve_integer_program((ranks[:, :, None] < ranks[:, None, :]).sum(axis=0))
    assert result["total_distance"] == expected == compute_total_distance(get_ordering(result), ranks, np.ones(11), 0)
    assert 0.95 * expected < result["lower_bound"] <= expected
    assert result["optimal"] == (result["lower_bound"] == expected) == (not result["warnings"])
    assert result["optimal"] or item_count > 20


def test_many_items_with_short_cycles_are_solved_exactly(client):
    ranks = np.arange(300) + np.random.default_rng(0).normal(0, 2, (15, 300))
    assert post_ranks(client, ranks)["optimal"]


def test_kendall_w_matches_friedmans_statistic_with_ties(client):
    ranks = np.random.default_rng(0).integers(1, 4, (12, 5)) + np.arange(5.0) // 2
    assert post_ranks(client, ranks)["kendall_w"] == pytest.approx(friedmanchisquare(*ranks.T).statistic / (12 * 4))


def test_items_tied_for_first_share_the_vote(client):
    result = post_ranks(client, np.array([[1, 1, 2], [3, 2, 1.0]]), [3, 1])
    assert result["first_choice_fractions"] == [0.375, 0.375, 0.25]


def test_tied_optimum_does_not_depend_on_row_order(client):
    rows = [list("abc"), list("bca"), list("cab")]
    orderings = [
        client.post_json(ROUTE, rankings={"form": "orderings", "rows": order})["ordering"]
        for order in permutations(rows)
    ]
    assert orderings == [list("abc")] * 6


def test_each_group_has_its_own_consensus(client):
    rankings = {"form": "orderings", "rows": [list("abc"), list("cba"), list("abc"), list("acb")]}
    metadata = {
        "columns": [{"name": "region"}, {"name": "n"}],
        "rows": [["north", 1], ["south", 9], ["north", 2], [None, 1]],
    }
    body = {"rankings": rankings, "metadata": metadata, "group": "region", "row_weights": "n"}
    result = client.post_json(ROUTE, **body)
    assert (result["ordering"], result["weight"]) == (list("cba"), 13)
    groups = [(group["name"], group["size"], group["weight"], group["ordering"]) for group in result["groups"]]
    assert groups == [("north", 2, 3, list("abc")), ("south", 1, 9, list("cba"))]
    assert [(warning["code"], warning["ids"]) for warning in result["warnings"]] == [("missing_metadata", ["4"])]
    lines = client.post(f"{ROUTE}?format=csv", json=body).text.splitlines()
    assert (lines[0], lines[4]) == ("group,position,item,mean_rank,first_choice_fraction", "north,1,a,1.0,1.0")
    assert client.post_json(ROUTE, rankings=rankings, metadata=metadata, **result["options"]) == result


def test_item_that_no_ranking_has_is_reported(client):
    result = post_ranks(client, np.array([[np.nan, 2, 1]]), unranked="ignore")
    assert (result["ordering"], result["mean_ranks"], result["kendall_w"]) == (["3", "2", "1"], [None, 2, 1], None)
    assert [warning["code"] for warning in result["warnings"]] == ["unranked_items"]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ([["a", "b"], ["b"]], {}, {"field": "rankings", "row": "2"}),
        ([["a", "b"]], {"group": "region"}, {"field": "group"}),
        ([list(range(5001))], {}, {"field": "rankings"}),
    ],
)
def test_invalid_request_is_rejected_with_location(client, rows, options, expected):
    assert (
        expected.items() <= client.post_invalid(ROUTE, rankings={"form": "orderings", "rows": rows}, **options).items()
    )


@pytest.mark.parametrize(("unranked", "total_distance"), [("last", 3), ("ignore", 0)])
def test_empty_orderings_match_blank_ranks(client, unranked, total_distance):
    rankings = {"form": "orderings", "items": ["1", "2", "3"], "rows": [[], []]}
    result = client.post_json(ROUTE, rankings=rankings, unranked=unranked)
    expected = post_ranks(client, np.full((2, 3), np.nan), unranked=unranked)
    assert result["total_distance"] == expected["total_distance"] == total_distance
    assert result["mean_ranks"] == expected["mean_ranks"]
