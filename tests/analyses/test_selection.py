"""Selection of rows and columns: each result must equal that of the equivalent smaller input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist, squareform

from ordina.analyses.inputs.sources import resolve_source
from ordina.core.errors import InputError
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest

DISTANCES, RANKING_DISTANCES = "/v1/distances", "/v1/rankings/distances"
IDS = list("abcde")
COUNTS = np.array([[4, 0, 12, 0], [9, 1, 0, 0], [0, 25, 6, 0], [1, 0, 0, 0], [2, 2, 5, 16]])
TABLE = {"ids": IDS, "columns": ["q1", "q2", "r [x]", "r [y]"], "rows": COUNTS.tolist()}
METADATA = {
    "ids": IDS[::-1],
    "columns": [
        "depth in m",
        "site",
        {"name": "mood", "type": "ordinal", "levels": ["low", "mid", "high"]},
        "date",
        "treated",
        {"name": "a<b", "missing": [99]},
    ],
    "rows": [
        [1.5, "North, upper", "high", "2024-03-01", "yes", 1],
        [5, "south", "low", "2024-02-29 12:00", "no", 99],
        [None, "South", "mid", "2023-12-31", "no", 0],
        [10, None, "low", "2024-03-02", "yes", 2],
        [-2, "east", "high", "2024-01-15", None, 1],
    ],
}
RANKINGS = {
    "form": "ranks",
    "items": ["tea", "milk", "juice", "soda"],
    "rows": [[1, 2, 3, 4], [4, 1, 2, 2], [1, None, None, None], [3, 2, 1, None]],
}


class WeightedRequest(SourceRequest):
    supports_row_weights = True


def resolve_request(model=WeightedRequest, **request):
    return resolve_source(model(**request), Limits())


@pytest.mark.parametrize(
    ("options", "indices"),
    [
        ({"select": ["q*"]}, [0, 1]),
        ({"select": ["r [y]", "q1"]}, [0, 3]),
        ({"select": ["r [*]"]}, [2, 3]),
        ({"select": ["[qr]*"], "exclude": ["?2"]}, [0, 2, 3]),
        ({"min_column_occurrences": 3}, [0, 1, 2]),
    ],
)
def test_column_selection(client, options, indices):
    result = client.post_json(DISTANCES, observations=TABLE, **options)
    assert_allclose(result["matrix"], squareform(pdist(COUNTS[:, indices])))
    assert result["dropped"] == {"rows": [], "columns": np.delete(TABLE["columns"], indices).tolist()}
    assert client.post_json(DISTANCES, observations=TABLE, **result["options"]) == result


@pytest.mark.parametrize(
    ("conditions", "expected_ids"),
    [
        (["depth in m >= 5"], "bd"),
        (["depth in m<1e0"], "a"),
        (["depth in m != 5"], "abe"),
        (["depth in m in 10|1.5|7"], "be"),
        (["depth in m is missing"], "c"),
        (["site is not missing", "q1 > 0"], "ade"),
        (["site == south"], "d"),
        (["site = EAST"], "a"),
        (["site != 'North, upper'"], "acd"),
        (["site not in ['North, upper', east]"], "cd"),
        (["mood >= mid"], "ace"),
        (["date <= 2024-02-29"], "acd"),
        (["treated == true"], "be"),
        (["`a<b` > 0"], "abe"),
        (["id not in a|e"], "bcd"),
    ],
)
def test_where(client, conditions, expected_ids):
    result = client.post_json(DISTANCES, observations=TABLE, metadata=METADATA, where=conditions, scale="range")
    rows = COUNTS[[IDS.index(row_id) for row_id in expected_ids]]
    assert result["ids"] == list(expected_ids)
    assert result["dropped"]["rows"] == [row_id for row_id in IDS if row_id not in expected_ids]
    assert_allclose(result["matrix"], cdist(*[rows / np.maximum(np.ptp(rows, axis=0), 1)] * 2))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"select": ["Q1"]}, "select"),
        ({"exclude": ["z*"]}, "exclude"),
        ({"exclude": ["*"]}, "exclude"),
        ({"min_column_occurrences": 6}, "min_column_occurrences"),
        ({"min_row_total": 1000}, "min_row_total"),
        ({"row_weights": "q1"}, "row_weights"),
        *[
            ({"where": [condition]}, "where")
            for condition in (
                *("q1", "q1 >", "== 3", "nothing == 3", "q1 > 100", "q1 == many", "site > 3", "site != west"),
                *("mood > great", "q1 > 0 and q2 > 0", "__import__('os').getcwd() == 1"),
            )
        ],
    ],
)
def test_invalid_selection_names_its_option(client, options, field):
    assert client.post_invalid(DISTANCES, observations=TABLE, metadata=METADATA, **options)["field"] == field


def test_filters_apply_in_the_documented_order(client):
    # Without q1, row b sums to 1 and is dropped. Only then does q2 occur in two rows, and r [y] in one.
    options = {"exclude": ["q1"], "min_row_total": 2, "min_column_occurrences": 2, "transform": ["row_total"]}
    result = client.post_json(DISTANCES, observations=TABLE, **options)
    kept = COUNTS[[0, 2, 4], 1:3]
    assert result["dropped"] == {"rows": ["b", "d"], "columns": ["q1", "r [y]"]}
    assert_allclose(result["matrix"], squareform(pdist(kept / kept.sum(axis=1, keepdims=True))))


def test_unselected_cells_are_not_validated(client):
    rows = [[1, "real", "note"], ["junk", "test", 7], [4, "real", None]]
    observations = {"columns": ["x", {"name": "status", "type": "ignore"}, "remark"], "rows": rows}
    result = client.post_json(DISTANCES, observations=observations, where=["status != test"], exclude=["remark"])
    assert result["matrix"] == [[0, 3], [3, 0]]


def test_only_kept_rows_need_metadata(client):
    metadata = {"ids": list("abce"), "rows": [[1]] * 4}
    assert client.post_json(DISTANCES, observations=TABLE, metadata=metadata, min_row_total=2)["warnings"] == []
    assert client.post_invalid(DISTANCES, observations=TABLE, metadata=metadata)["row"] == "d"


def test_missing_values_apply_to_every_column_except_declared_levels(client):
    columns = ["x", "y", "word", {"name": "code", "type": "categorical", "levels": [1, 99]}]
    coded_rows = [[1, 99, "a", 99], [99.0, 2, "Refused", 1], [3, "refused", "b", 99], [5, 6, "a", 1]]
    blank_rows = [[1, None, "a", 99], [None, 2, None, 1], [3, None, "b", 99], [5, 6, "a", 1]]
    actual, expected = (
        client.post_json(DISTANCES, observations={"columns": columns, "rows": rows}, queries={"rows": rows}, **options)
        for rows, options in ((coded_rows, {"missing_values": ["99", "refused"]}), (blank_rows, {}))
    )
    assert (actual["matrix"], actual["columns"]) == (expected["matrix"], expected["columns"])


def test_queries_get_the_column_selection_and_row_minimums_but_not_where(client):
    queries = {"ids": ["full", "sparse", "small"], "rows": [[0, 1, 8, 7], [None, None, 30, 5], [1, 0, 0, 0]]}
    options = {"where": ["q1 > 0"], "min_row_coverage": 0.75, "min_row_total": 2, "min_column_occurrences": 2}
    result = client.post_json(DISTANCES, observations=TABLE, queries=queries, **options)
    assert result["dropped"] == {"rows": ["c", "d"], "columns": ["r [y]"], "queries": ["sparse", "small"]}
    assert_allclose(result["matrix"], cdist([[0, 1, 8]], COUNTS[[0, 1, 4], :3]))
    assert (
        client.post_invalid(DISTANCES, observations=TABLE, queries={"rows": [[0] * 4]}, **options)["field"] == "queries"
    )


@pytest.mark.parametrize(
    ("options", "rows", "dropped"),
    [
        ({"exclude": ["milk"]}, [[1, 2, 3], [3, 1, 1], [1, None, None], [2, 1, None]], ([], ["milk"])),
        ({"min_row_coverage": 0.5, "min_column_occurrences": 3}, [[1, 2, 3], [3, 1, 2], [3, 2, 1]], (["3"], ["soda"])),
        ({"select": ["milk", "soda"], "min_row_coverage": 1}, [[1, 2], [1, 2]], (["3", "4"], ["tea", "juice"])),
        ({"missing_values": [4], "where": ["id in 1|2"]}, [[1, 2, 3, None], [None, 1, 2, 2]], (["3", "4"], [])),
    ],
)
@pytest.mark.parametrize("unranked", ["last", "ignore"])
def test_ranking_selection(client, options, rows, dropped, unranked):
    shared = {"metric": "footrule", "unranked": unranked}
    expected = client.post_json(RANKING_DISTANCES, rankings={"form": "ranks", "rows": rows}, **shared)["matrix"]
    result = client.post_json(RANKING_DISTANCES, rankings=RANKINGS, **shared, **options)
    assert (result["matrix"], tuple(result["dropped"].values())) == (expected, dropped)
    queries = {"rows": RANKINGS["rows"][:2]}
    result = client.post_json(RANKING_DISTANCES, rankings=RANKINGS, queries=queries, **shared, **options)
    assert result["matrix"] == expected[:2]


def test_where_selects_a_submatrix():
    matrix = {"ids": IDS, "condensed": pdist(COUNTS).tolist()}
    resolved = resolve_request(dissimilarities=matrix, metadata=METADATA, where=["mood != low"])
    assert_allclose(resolved.source.compute_condensed(), pdist(COUNTS[[0, 2, 4]]))
    assert resolved.metadata.variables["mood"].values.tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    "options",
    [{"scale": "zscore"}, {"scale": "mean_absolute"}, {"scale": "median_absolute"}, {"metric": "mahalanobis"}, {}],
)
def test_integer_row_weights_equal_repeated_rows(options):
    rng = np.random.default_rng(0)
    weights, rows = rng.integers(0, 4, 15), np.column_stack([rng.normal(size=(15, 2)), rng.integers(0, 4, 15)])
    if "scale" in options:
        rows[3, 0] = np.nan
    columns = ["x", "y", {"name": "level", "type": "ordinal", "scoring": "midrank"}]
    options = {"metric": "euclidean"} | options
    weighted = resolve_request(
        observations={"rows": np.column_stack([rows, weights]), "columns": [*columns, "w"]}, row_weights="w", **options
    )
    repeated = resolve_request(observations={"rows": rows.repeat(weights, axis=0), "columns": columns}, **options)
    first_copies = (weights.cumsum() - weights)[weights > 0]
    assert weighted.row_weights.tolist() == weights[weights > 0].tolist()
    assert len(weighted.dropped["rows"]) == np.count_nonzero(weights == 0) > 0
    expected = repeated.source.compute_block(first_copies, first_copies)
    assert_allclose(weighted.source.compute_block(slice(None), slice(None)), expected)


@pytest.mark.parametrize("weight", [-1, None, "heavy", 1e300])
def test_invalid_row_weight_is_located(weight):
    with pytest.raises(InputError) as raised:
        resolve_request(observations={"columns": ["x", "w"], "rows": [[1, 1], [2, weight], [3, 2]]}, row_weights="w")
    assert (raised.value.errors[0]["row"], raised.value.errors[0]["column"]) == ("2", "w")


def test_counts_are_default_weights_or_cause_a_warning():
    rankings = {"form": "ranks", "rows": [[1, 2], [2, 1]], "weights": [9, 2]}
    assert resolve_request(rankings=rankings).row_weights.tolist() == [9, 2]
    ignoring = resolve_request(SourceRequest, rankings=rankings)
    assert (ignoring.row_weights, [warning["code"] for warning in ignoring.warnings]) == (None, ["ignored_row_weights"])


def test_clusters_are_profiled_on_unselected_but_not_excluded_columns(client):
    rows = [[index // 3 * 10 + index % 3, 20 + index, "junk" if index else 1, index] for index in range(6)]
    observations = {"columns": ["q1", "age", "mixed", "key"], "rows": rows, "weights": None}
    result = client.post_json("/v1/clusters", observations=observations, select=["q*"], exclude=["key"], clusters=2)
    assert {column["name"]: column["mean"] for column in result["profiles"][0]["columns"]} == {"q1": 1, "age": 21}


def test_selection_options_in_a_form(client):
    content = b"id,site,q1,q2,other\na,x,1,99,5\nb,y,2,3,6\nc,x,4,5,7\nd,x,7,9,8\n"
    fields = {"select": "q*", "where": "site in x, z", "missing_values": "99", "min_row_coverage": "1"}
    assert client.post_file(DISTANCES, content, **fields).status_code == 422
    result = client.post_file(DISTANCES, content, **fields | {"where": "site != y"}).json()
    assert (result["matrix"], result["dropped"]["rows"]) == ([[0, 5], [5, 0]], ["a", "b"])
