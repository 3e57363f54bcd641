"""Reads the sample-major sparse matrix of a BIOM 2 file with h5py."""

import io
from typing import Any

import h5py
import numpy as np

from ordina.io.workers import ParseError, SizeValidator


def parse_file(data: bytes, validate_size: SizeValidator) -> dict[str, Any]:
    """Return the ids, and the compressed sparse rows: float64 `values`, int64 `indices` and int64 `row_starts`."""
    with h5py.File(io.BytesIO(data), "r") as file:
        sample_ids, feature_ids = _get_dataset(file, "sample/ids"), _get_dataset(file, "observation/ids")
        validate_size(len(sample_ids), len(feature_ids))
        result: dict[str, Any] = {
            "sample_ids": [text.decode() for text in sample_ids[:].tolist()],
            "feature_ids": [text.decode() for text in feature_ids[:].tolist()],
        }
        for key, name, dtype in [
            ("values", "data", "f8"),
            ("indices", "indices", "i8"),
            ("row_starts", "indptr", "i8"),
        ]:
            dataset = _get_dataset(file, f"sample/matrix/{name}")
            if dataset.size > len(sample_ids) * (len(feature_ids) + 1) + 1:
                raise ParseError(f"The BIOM file's sample/matrix/{name} has more entries than its table has cells.")
            result[key] = np.asarray(dataset[:], dtype).tobytes()
    return result


def _get_dataset(file: Any, path: str) -> Any:
    """HDF5 links and datasets can refer to other files on this machine, so only local ones are opened."""
    node = file
    for name in path.split("/"):
        if not isinstance(node.get(name, getlink=True), h5py.HardLink):
            raise ParseError(f"The HDF5 file has no {path}, so it is not a BIOM 2 table. Export it as BIOM or CSV.")
        node = node[name]
    if node.external or node.is_virtual:
        raise ParseError(f"The BIOM file stores {path} in another file. Export it again.")
    return node
