"""Chunked column reductions, against NumPy's reduction of the whole matrix."""

import numpy as np
import pytest

from ordina.io import row_chunks


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (101, 7)])
def test_chunked_reduction_equals_whole_reduction(shape, monkeypatch):
    monkeypatch.setattr(row_chunks, "CELLS_PER_CHUNK", 16)
    cells = np.random.default_rng(1).normal(size=shape)
    cells[cells > 0.5] = np.nan
    np.testing.assert_array_equal(row_chunks.reduce_columns(np.fmin.reduce, cells, np.fmin), np.fmin.reduce(cells))
