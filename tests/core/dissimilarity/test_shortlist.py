"""The single-precision index never rules out a true neighbour."""

import numpy as np
import pytest

from ordina.core.dissimilarity.neighbors.norms import NormSpace
from ordina.core.dissimilarity.neighbors.shortlist import MIN_SCANS_BEFORE_INDEXING, shortlist_rows

ROW_COUNT, COLUMN_COUNT, K = 2000, 12, 5
# Each maps standard normal rows to a table, whose last rows are the queries.
TRANSFORMS = {
    "normal": lambda rows: rows,
    "ties": np.round,
    "offset": lambda rows: rows + 1e9,
    "tiny": lambda rows: rows * 1e-100,
    "distant groups": lambda rows: rows + 1e4 * np.sign(rows[:, :1]),
    "outlier": lambda rows: np.vstack([rows[:1] * 1e25, rows[1:]]),
    "distant queries": lambda rows: np.vstack([rows[:ROW_COUNT], rows[ROW_COUNT:] * np.logspace(0, 40, 40)[:, None]]),
    "constant": np.zeros_like,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_shortlist_contains_the_nearest_rows(compiled, name):
    rng = np.random.default_rng(0)
    values, queries = np.split(TRANSFORMS[name](rng.normal(size=(ROW_COUNT + 40, COLUMN_COUNT))), [ROW_COUNT])
    space = NormSpace(values, queries, rng.uniform(0.5, 2, COLUMN_COUNT), 2, True)
    cache = {"scan_count": MIN_SCANS_BEFORE_INDEXING}
    for index, query in enumerate(queries):
        squared_distances = (((values - query) * space.factors) ** 2).sum(axis=1)
        expected_rows = np.flatnonzero(squared_distances <= np.sort(squared_distances)[K - 1])
        rows = shortlist_rows(space, index, K, cache)
        assert set(expected_rows) <= set(rows)
        assert name not in ("normal", "offset", "tiny") or len(rows) <= 2 * K
    assert "index" in cache
