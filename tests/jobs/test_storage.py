"""The serialization format, and job files in the object store."""

import io
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.inputs.submission import Submission
from ordina.core.dissimilarity.condensed import SquareView
from ordina.io.serialization import (
    CHUNK_BYTES,
    FORMAT_VERSION,
    UnsupportedFormatError,
    deserialize_document,
    serialize_document,
)
from ordina.jobs import compute, files
from ordina.jobs.compute import JobMonitor
from ordina.jobs.files import JobFiles
from ordina.server.settings import Settings
from ordina.storage.objects import ObjectStore

ANY_ARRAY = arrays(st.sampled_from(["<f8", "<f4", ">i4", "?", "<U3"]), array_shapes(min_dims=0, min_side=0))


def round_trip_document(document):
    return deserialize_document(io.BytesIO(b"".join(serialize_document(document))))


@pytest.fixture
def store(any_store):
    return JobFiles(ObjectStore(Settings(**any_store).storage_location, max_retries=0))


@settings(derandomize=True, deadline=None)
@given(ANY_ARRAY, ANY_ARRAY, st.text(), st.binary())
def test_nested_arrays_round_trip_exactly(first, second, name, content):
    restored = round_trip_document({"first": first.T, "deep": [{name: second}], "file": content})
    np.testing.assert_array_equal(restored["first"], first.T, strict=True)
    np.testing.assert_array_equal(restored["deep"][0][name], second, strict=True)
    assert restored["file"] == content


@pytest.mark.parametrize("value", ["null", "é", 1.0, 0.1, 2**63, 2**70, None, math.inf, ["a", 1]])
def test_long_lists_round_trip_with_their_types(value):
    restored = round_trip_document({"deep": {"values": [value] * 3000}})["deep"]["values"]
    assert repr(restored) == repr([value] * 3000)


def test_key_that_equals_the_tag_is_not_read_as_an_array():
    header = json.loads(bytes(serialize_document({})[0]).splitlines()[0])
    user_data = {header["tag"]: {"kind": "array", "dtype": "<f8", "shape": [2]}}
    restored = round_trip_document({"user": user_data, "values": np.arange(2.0)})
    assert (restored["user"], restored["values"].tolist()) == (user_data, [0, 1])


def test_nan_null_and_square_views_round_trip():
    restored = round_trip_document(
        {"nan": math.nan, "none": None, "count": np.int64(3), "matrix": SquareView(np.arange(3.0))}
    )
    assert math.isnan(restored["nan"])
    assert (restored["none"], restored["count"]) == (None, 3)
    assert restored["matrix"].condensed.tolist() == [0, 1, 2]


@pytest.mark.parametrize("value", [object(), np.array([print])])
def test_python_objects_are_rejected(value):
    with pytest.raises(TypeError):
        serialize_document({"value": value})


def test_truncated_array_raises_eof_error():
    with pytest.raises(EOFError):
        deserialize_document(io.BytesIO(b"".join(serialize_document({"values": np.ones(100)}))[:-8]))


def test_later_format_is_rejected():
    with pytest.raises(UnsupportedFormatError):
        deserialize_document(io.BytesIO(b'{"format": %d}\n' % (FORMAT_VERSION + 1)))


def test_multi_chunk_result_round_trips(store):
    values = np.random.default_rng(0).random(CHUNK_BYTES // 3)
    ids = ["é" * 1000] * 2000
    assert (
        store.save_result("job", AnalysisOutput({"ids": ids, "values": values, "after": np.arange(3)}))
        > 4 * CHUNK_BYTES
    )
    result = store.load_result("job").result
    assert np.array_equal(result["values"], values)
    assert (result["ids"], result["after"].tolist()) == (ids, [0, 1, 2])


def test_deletion_can_keep_result_and_affects_no_other_job(store):
    submission = Submission(fields={"metric": ["gower"]}, files={"file": b"a,b\n1,2\n"})
    for job in ("job", "job2"):
        store.save_input(job, submission)
    store.save_result("job", AnalysisOutput({"stress": 0.1}))
    store.delete_files("job", keep_result=True)
    with pytest.raises(FileNotFoundError):
        store.load_input("job")
    assert store.load_result("job").result == {"stress": 0.1}
    for _ in range(2):
        store.delete_files("job")
    with pytest.raises(FileNotFoundError):
        store.load_result("job")
    assert store.load_input("job2") == submission


def test_resumed_job_loads_only_checkpoints_of_current_version(store, monkeypatch):
    def run_stage(value):
        return JobMonitor("job", store, is_resumed=True).load_or_compute_checkpoint(
            "starts", lambda: {"coordinates": np.array([value])}
        )["coordinates"][0]

    monkeypatch.setattr(compute, "MIN_CHECKPOINT_AGE_SECONDS", math.inf)
    assert [run_stage(1), run_stage(2)] == [1, 2], "no checkpoint is written before the minimum age"
    monkeypatch.setattr(compute, "MIN_CHECKPOINT_AGE_SECONDS", 0)
    assert [run_stage(3), run_stage(4)] == [3, 3]
    monkeypatch.setattr(files, "__version__", "99")
    assert run_stage(5) == 5


@pytest.mark.parametrize("truncated_length", [0, -1])
def test_truncated_checkpoint_is_treated_as_missing(tmp_path, truncated_length):
    store = JobFiles(ObjectStore(tmp_path.as_uri(), max_retries=0))
    store.save_checkpoint("job", "starts", {"coordinates": np.ones(3)})
    (file,) = tmp_path.rglob("starts")
    file.write_bytes(file.read_bytes()[:truncated_length])
    assert store.load_checkpoint("job", "starts") is None
