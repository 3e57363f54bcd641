"""Conversion of pandas frames, whose columns take a shorter path if they all have one numeric type."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import ordina

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")

COUNTS = np.random.default_rng(0).poisson(5, (6, 3))


@pytest.mark.parametrize("values", [COUNTS, COUNTS.astype(np.uint8), np.where(np.eye(6, 3), np.nan, COUNTS / 4)])
@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(6),
        pd.RangeIndex(10, 22, 2),
        pd.Index([9, 3, 5, 1, 7, 2], name="site"),
        pd.Index(list("uvwxyz")),
        pd.Index(list("uvwxyz"), name="a"),
        pd.MultiIndex.from_product([["north", "south"], [1, 2, 3]]),
    ],
)
def test_numeric_frame_equals_its_arrow_table(values, index):
    frame = pd.DataFrame(values, index, list("abc"))
    result, expected = (
        ordina.compute_distances(frame),
        ordina.compute_distances(pa.Table.from_pandas(frame, preserve_index=True)),
    )
    assert (result.ids, result.columns) == (expected.ids, expected.columns)
    assert_array_equal(result.matrix, expected.matrix)
