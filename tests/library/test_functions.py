"""The in-process functions: accepted inputs, results, errors and isolation from the host program."""

import copy
import doctest
import inspect
import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import ordina
from ordina.analyses.catalog import ANALYSES
from ordina.io.writers import encode_json
from ordina.library import models
from ordina.library.stubs import generate_stub
from tests.conftest import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")

COUNTS = np.random.default_rng(0).poisson(3, (12, 5))
NAMES = list("abcde")
LEVELS = ["small", "medium", "large"]
SIZES = ["large", "small", "medium", "small"]


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_function_equals_its_route(client, analysis):
    result = getattr(ordina, analysis.function_name)(**analysis.example)
    assert json.loads(encode_json(dict(result))) == client.post_json(analysis.path, **analysis.example)
    assert isinstance(result, getattr(ordina, analysis.result.__name__))
    assert result._repr_html_().startswith("<div>")


@pytest.mark.parametrize(
    "table",
    [
        COUNTS,
        np.asfortranarray(COUNTS.astype(np.float32)),
        COUNTS.tolist(),
        COUNTS.astype(object),
        sparse.csr_array(COUNTS),
        dict(zip(NAMES, COUNTS.T, strict=True)),
        [dict(zip(NAMES, row, strict=True)) for row in COUNTS.tolist()],
        pd.DataFrame(COUNTS),
        pl.DataFrame(COUNTS, schema=NAMES, orient="row"),
        pd.DataFrame(COUNTS, columns=NAMES).to_csv(index=False).encode(),
    ],
    ids=lambda table: type(table).__name__,
)
def test_table_types_give_equal_distances(table):
    result = ordina.compute_distances(table, metric="bray_curtis")
    assert_allclose(result.matrix, squareform(pdist(COUNTS, "braycurtis")))


def test_masked_cells_are_missing():
    table = np.ma.masked_equal([[0, 0], [3, -1]], -1)
    assert ordina.compute_distances(table).matrix[0, 1] == ordina.compute_distances([[0, 0], [3, None]]).matrix[0, 1]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"size": pd.Categorical(SIZES, LEVELS, ordered=True)}),
        pl.DataFrame({"size": pl.Series(SIZES, dtype=pl.Enum(LEVELS))}),
    ],
    ids=["pandas", "polars"],
)
def test_ordered_categories_are_ordinal(frame):
    result = ordina.compute_distances(frame, layout="condensed")
    assert_allclose(result.condensed, pdist([[1], [0], [0.5], [0]]))


def test_filtered_frame_joins_metadata_by_index():
    metadata = pd.DataFrame({"soil": ["wet"] * 6 + ["dry"] * 6})
    frame = pd.DataFrame(COUNTS, columns=NAMES).iloc[1:]
    result = ordina.run_permanova(frame, metadata=metadata, group="soil")
    assert result.ids == list(map(str, range(1, 12)))
    assert {group["name"]: group["rows"] for group in result.groups} == {"wet": 5, "dry": 6}


def test_array_joins_metadata_by_position():
    labels = ["wet"] * 5 + ["dry"] * 7
    results = [
        ordina.run_permanova(COUNTS, metadata=metadata, group="soil")
        for metadata in ({"soil": labels}, pd.DataFrame({"soil": labels}), pd.Series(labels, name="soil"))
    ]
    distances = squareform(pdist(COUNTS)) ** 2
    within = distances[:5, :5].sum() / 10 + distances[5:, 5:].sum() / 14
    assert [result.f for result in results] == pytest.approx([(distances.sum() / 24 - within) / (within / 10)] * 3)


def test_labelled_matrix_frame_is_read_as_dissimilarities():
    ids = [f"s{index}" for index in range(12)]
    frame = pd.DataFrame(squareform(pdist(COUNTS)), ids, ids)
    result = ordina.fit_clusters(frame, input="dissimilarities", method="single", clusters=2)
    assert result.ids == ids
    assert result.linkage[0, 2] == pytest.approx(pdist(COUNTS).min())


def test_items_field_is_an_attribute():
    assert sorted(ordina.find_consensus([["tea", "milk"], ["tea", "milk"]], input="orderings").items) == ["milk", "tea"]


def test_orderings_with_ties():
    orderings = [["tea", "milk", "juice"], ["juice", ["milk", "tea"]]]
    assert ordina.compute_ranking_distances(orderings, input="orderings").matrix[0, 1] == 2.5


@pytest.mark.parametrize(
    ("table", "options", "field"),
    [
        ([[1, 2], [3]], {}, "data"),
        ([[1], ["a"], [2.5]], {}, "data"),
        (3.5, {}, "data"),
        (COUNTS, {"metric": "nearest"}, "metric"),
        (COUNTS, {"metrik": "euclidean"}, "metrik"),
        (COUNTS, {"observations": {"rows": [[1]]}}, "data"),
    ],
)
def test_invalid_input_is_a_value_error(table, options, field):
    with pytest.raises(ValueError, match=r".") as caught:
        ordina.compute_distances(table, **options)
    assert caught.value.errors[0]["field"] == field


def test_limits_apply():
    with pytest.raises(ordina.LimitError) as caught:
        ordina.compute_distances(COUNTS, limits=ordina.Limits(max_pairs=10))
    assert caught.value.limit_name == "max_pairs"


def test_result_warnings_point_at_the_caller():
    with warnings.catch_warnings(record=True, action="always") as records:
        ordina.fit_nmds(COUNTS[:6])
    assert ("few_rows", __file__) in [(record.message.code, record.filename) for record in records]


def test_result_fields():
    result = ordina.fit_nmds(EXAMPLES / "meadows.csv", metric="bray_curtis")
    assert result.coordinates.shape == (24, 2)
    assert result["stress"] == result.stress
    assert result.query_coordinates is None
    assert not hasattr(result, "stres")
    assert len(pd.DataFrame(next(iter(result.tables.values())))) == 24
    for restored in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert_array_equal(restored.coordinates, result.coordinates)


def test_saved_files_equal_the_route(client, tmp_path):
    result = ordina.fit_nmds(EXAMPLES / "meadows.csv", metric="bray_curtis")
    for format_name in ("json", "csv", "npy", "svg"):
        result.save(tmp_path / f"map.{format_name}")
        content = (EXAMPLES / "meadows.csv").read_bytes()
        response = client.post_file(f"/v1/nmds?format={format_name}", content, metric="bray_curtis")
        assert (tmp_path / f"map.{format_name}").read_bytes() == response.content
    assert result.plot("shepard").axes


def test_failed_save_keeps_the_existing_file(tmp_path):
    path = tmp_path / "scree.png"
    path.write_text("earlier")
    with pytest.raises(ordina.InputError):
        ordina.fit_nmds(COUNTS).save(path, plot="scree")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_notebook_representation_escapes_ids():
    frame = pd.DataFrame(COUNTS, index=[f"<script>{index}" for index in range(12)], columns=NAMES)
    markup = ordina.fit_nmds(frame)._repr_html_()
    assert "&lt;script&gt;0" in markup
    assert "<script>" not in markup


@pytest.mark.parametrize(
    ("function_name", "field"),
    [("fit_nmds", "query_coordinates"), ("fit_clusters", "query_distances"), ("find_neighbors", "distances")],
)
def test_saved_model_predicts_as_queries_do(tmp_path, function_name, field):
    frame = pd.DataFrame(COUNTS, columns=NAMES)
    expected = getattr(ordina, function_name)(frame[:9], queries=frame[9:], scale="zscore")
    expected.model.save(tmp_path / "model.ordina")
    model = ordina.load_model(tmp_path / "model.ordina")
    for queries in (frame[9:][NAMES[::-1]], COUNTS[9:], COUNTS[9:].tolist()):
        assert_allclose(model.predict(queries)[field], expected[field])


def test_truncated_model_file_is_rejected(tmp_path):
    path = tmp_path / "model.ordina"
    ordina.fit_nmds(COUNTS).model.save(path)
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ordina.InputError):
        ordina.load_model(path)


def test_call_leaves_the_process_unchanged(compiled):
    code = """
import gc, os, sys, warnings, numba, numpy, scipy.linalg, threadpoolctl
def get_state():
    threads = [library["num_threads"] for library in threadpoolctl.threadpool_info()]
    return dict(os.environ), gc.get_threshold(), threads, numba.config.CACHE_DIR, numpy.geterr()
before = get_state()
import ordina
ordina.compute_distances([[1.5], [3]])
assert get_state() == before
assert not {"fastapi", "starlette", "dbos", "sqlalchemy", "matplotlib", "httpx"} & sys.modules.keys()
from ordina.core.runtime.kernels import KERNELS
assert 0 < sum(kernel.dispatcher is not None for kernel in KERNELS) < 8
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_docstring_examples_run():
    runner = doctest.DocTestRunner()
    objects = [ordina, models.Model.predict, *(getattr(ordina, analysis.function_name) for analysis in ANALYSES)]
    for documented in objects:
        runner.run(doctest.DocTestParser().get_doctest(inspect.getdoc(documented), {"ordina": ordina}, "", None, None))
    assert runner.tries >= len(objects)
    assert not runner.failures


def test_stub_is_current():
    assert Path(ordina.__file__).with_suffix(".pyi").read_text() == generate_stub(), "Run `make generate`."
