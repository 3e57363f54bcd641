"""Fitted state: queries after storage, their independence of each other, and their cost."""

import io
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

from ordina.analyses.inputs.fitted import FittedSource
from ordina.analyses.inputs.sources import resolve_source
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from ordina.core.errors import InputError
from ordina.io.serialization import deserialize_document, serialize_document
from ordina.schemas.inputs import Queries
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from testkit import workloads

LIMITS = Limits()
COUNTS = workloads.generate_community(46, 0, species_count=6) + np.arange(1.0, 7)
MIXED_TABLE = {
    "columns": [
        "size",
        "hue",
        {"name": "mood", "type": "ordinal", "levels": ["low", "mid", "high"], "scoring": "midrank"},
        {"name": "pets", "type": "multiple_choice"},
        {"name": "note", "type": "ignore"},
    ],
    "rows": [[1, "red", "low", "cat;dog", "x"], [3, "blue", "high", "dog", "y"], [9, "red", "low", None, "z"]],
}


def list_cases():
    """Yield a request and queries that differ in what the kernels distinguish: missing cells, ties and magnitude."""
    for name, metric in TABLE_METRICS.items():
        queries = COUNTS[40:].copy()
        queries[1, 2], queries[3, 0] = np.nan if metric.takes_missing else 5, 1e6
        request = {"observations": {"rows": COUNTS[:40]}, "transform": ["wisconsin", "sqrt"]}
        request |= workloads.create_metric_options(name, "123456")
        yield pytest.param(request | {"scale": "zscore" if metric.takes_scale else None}, queries.tolist(), id=name)
    ranks = workloads.generate_rankings(20, 0, item_count=5).tolist()
    for name, metric in RANKING_METRICS.items():
        queries = [ranks[0], [1, None, 2, None, 3], [1, 1, 2, 3, 4] if metric.takes_ties else ranks[1]]
        request = {"rankings": {"form": "ranks", "rows": ranks}, "metric": name, "unranked": "ignore"}
        yield pytest.param(request, queries, id=name)
    sparse = workloads.generate_sparse_counts(45, 0, 300, 0.1)
    request = {"observations": {"rows": sparse[:40]}, "metric": "bray_curtis"}
    yield pytest.param(request | {"transform": ["sqrt"]}, [*sparse[40:].tolist(), [None] + [1] * 299], id="sparse")
    yield pytest.param(request | {"rarefy": 50, "min_column_occurrences": 2}, sparse[40:].tolist(), id="rarefy")
    yield pytest.param(request | {"step_across": 0.9}, sparse[40:].tolist(), id="step_across")
    queries = [[2, "red", "mid", "cat", 1], [None, "blue", "high", ["dog", "cat"], 2]]
    yield pytest.param({"observations": MIXED_TABLE, "missing_values": [-1]}, queries, id="mixed")
    matrix = {"dissimilarities": {"condensed": pdist(COUNTS[:40])}, "where": ["id != 3"]}
    yield pytest.param(matrix, cdist(COUNTS[40:], COUNTS[:40]).tolist(), id="matrix")


def fit_source(**request):
    return resolve_source(SourceRequest(**request), LIMITS).fitted


def compute_query_distances(fitted, rows, **fields):
    source = fitted.attach_queries(Queries(rows=rows, **fields), LIMITS)
    return source.compute_block(slice(source.row_count, None), slice(None))


@pytest.mark.parametrize(("request_fields", "rows"), list(list_cases()))
def test_stored_state_gives_each_query_the_same_distances_alone_as_in_a_batch(request_fields, rows):
    fitted = fit_source(**request_fields)
    stored_bytes = b"".join(serialize_document(fitted.export_state()))
    restored = FittedSource.from_state(deserialize_document(io.BytesIO(stored_bytes)))
    expected = compute_query_distances(fitted, rows)
    assert_array_equal(np.vstack([compute_query_distances(restored, [row]) for row in rows]), expected)
    assert_array_equal(restored.source.compute_condensed(), fitted.source.compute_condensed())
    source = fitted.attach_queries(Queries(rows=rows), LIMITS)
    mixed_block = source.compute_block(np.array([source.row_count + 1, 2, source.row_count]), slice(None))
    reference_row = fitted.source.compute_block(slice(2, 3), slice(None))[0]
    assert_array_equal(mixed_block, [expected[1], reference_row, expected[0]])


@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("gower", "mahalanobis", "bray_curtis", "jaccard", "cosine", "canberra")]
    + [{"scale": "zscore"}, {"metric": "kendall"}, {"metric": "ulam"}],
)
def test_attaching_a_query_allocates_nothing_per_reference_row(options):
    row_count = 20_000
    if options.get("metric") in RANKING_METRICS:
        rows = workloads.generate_rankings(row_count, 0, item_count=6)
        fitted = fit_source(rankings={"form": "ranks", "rows": rows}, **options)
    else:
        rows = np.random.default_rng(0).random((row_count, 6))
        fitted = fit_source(observations={"rows": rows}, **options)
    queries = Queries(rows=rows[:1].tolist())
    fitted.attach_queries(queries, LIMITS)
    tracemalloc.start()
    fitted.attach_queries(queries, LIMITS)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < row_count


def test_query_columns_are_matched_by_name():
    fitted = fit_source(observations=MIXED_TABLE)
    expected = compute_query_distances(fitted, [[2, "red", "mid", "cat", None]])
    record = {"pets": "cat", "mood": "mid", "size": 2, "hue": "red"}
    assert_array_equal(compute_query_distances(fitted, [record]), expected)
    assert_array_equal(compute_query_distances(fitted, list(record.values()), columns=list(record)), expected)
    rankings = fit_source(rankings={"form": "ranks", "items": ["a", "b", "c"], "rows": [[1, 2, 3]]})
    assert compute_query_distances(rankings, [{"c": 3, "a": 2, "b": 1}]).tolist() == [[1]]
    matrix = fit_source(dissimilarities={"ids": ["a", "b"], "condensed": [1]})
    assert compute_query_distances(matrix, [{"b": 3, "a": 2}]).tolist() == [[2, 3]]


@pytest.mark.parametrize(
    ("changes", "column"),
    [({"hue": "green"}, "hue"), ({"pets": "cat;fish"}, "pets"), ({"size": ...}, "size"), ({"Size": 1}, "Size")],
)
def test_unseen_category_or_wrong_column_is_located(changes, column):
    record = {"pets": "cat", "mood": "mid", "size": 2, "hue": "red"} | changes
    with pytest.raises(InputError) as raised:
        compute_query_distances(fit_source(observations=MIXED_TABLE), [{k: v for k, v in record.items() if v != ...}])
    assert (raised.value.errors[0]["field"], raised.value.errors[0]["column"]) == ("queries", column)


@pytest.mark.parametrize("metric", ["bray_curtis", "canberra", "euclidean"])
def test_query_near_the_largest_double_does_not_overflow(metric):
    fitted = fit_source(observations={"rows": [[1e289, 2e289], [0, 1]]}, metric=metric)
    expected = cdist([[1e18, 1e18]], [[0.1, 0.2], [0, 0]], metric.replace("_", ""))
    assert_allclose(
        compute_query_distances(fitted, [[1e308, 1e308]]), expected * (1e290 if metric == "euclidean" else 1)
    )
