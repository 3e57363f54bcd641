"""NumPy's .npy files."""

import numpy as np
import pytest

from tests.io.samples import encode_npy, get_file_error, inspect_file


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "u1", "i8", "f2"])
def test_npy_has_no_header_or_ids(client, dtype):
    array = np.array([[1, 5], [2, 7], [3, 4]], dtype)
    assert inspect_file(client, encode_npy(array))["rows"] == array.tolist()
    assert inspect_file(client, encode_npy(array.T), transpose=True)["rows"] == array.tolist()


def test_npy_columns_are_declared_by_position(client):
    columns = [{"name": "size", "type": "numeric"}, {"name": "kind", "type": "categorical"}]
    result = inspect_file(client, encode_npy(np.array([[1.5, 2], [np.nan, 3]])), columns=columns)
    assert (result["rows"], result["missing_counts"]) == ([[1.5, 2], [None, 3]], {"size": 1, "kind": 0})


def test_npy_booleans_are_binary(client):
    assert inspect_file(client, encode_npy(np.array([True, False])))["columns"][0]["type"] == "binary"


class Marker:
    """Unpickling this creates a directory."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return type(self.path).mkdir, (self.path,)


def test_npy_is_never_unpickled(client, tmp_path):
    assert get_file_error(client, encode_npy(np.array([Marker(tmp_path / "made")]), allow_pickle=True))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "content",
    [
        encode_npy(np.array([[1, 2], [3, np.inf]])),
        encode_npy(np.ones((2, 2, 2))),
        encode_npy(np.ones(3, complex)),
        encode_npy(np.ones((0, 3))),
        encode_npy(np.ones((5, 5)))[:-8],
        b"\x93NUMPY\x01\x00junk",
    ],
)
def test_invalid_npy_is_rejected(client, content):
    assert get_file_error(client, content)["field"] == "file"
