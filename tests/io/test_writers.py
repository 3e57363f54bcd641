"""Chunked writers, compared with the standard library's parsers."""

import csv
import io
import json

import numpy as np
import pytest

from ordina.analyses.distances import DISTANCES
from ordina.core.decimal_text import MAX_MAGNITUDE, MIN_MAGNITUDE, format_rows
from ordina.io.writers import encode_json, write_csv, write_json
from ordina.schemas.distances import DistancesRequest
from ordina.schemas.limits import Limits

LONG_IDS = [str(index).rjust(1000, "x") for index in range(150)]
MAX_CHUNK_BYTES = 3_000_000


@pytest.mark.parametrize(
    "value",
    [
        [[], *[LONG_IDS] * 150],
        LONG_IDS * 150,
        [{"id": "a", "neighbors": LONG_IDS}] * 150,
        {"nested": np.linspace(0, 1, 400_000).reshape(-1, 4).T[:, ::2].T},
    ],
    ids=["lists of ids", "ids", "records", "strided array"],
)
def test_large_json_is_written_in_bounded_chunks(value):
    result = {"first": 1, "value": value, "last": {}}
    chunks = list(write_json(result))
    assert max(map(len, chunks)) < MAX_CHUNK_BYTES
    assert json.loads(b"".join(chunks)) == json.loads(json.dumps(result, default=np.ndarray.tolist))


def test_csv_with_long_labels_is_written_in_bounded_chunks():
    labels, values = LONG_IDS * 50, np.arange(7500.0)
    chunks = list(write_csv(["id", "value"], labels, values))
    assert max(map(len, chunks)) < MAX_CHUNK_BYTES
    rows = list(csv.reader(io.StringIO(b"".join(chunks).decode())))
    assert rows == [["id", "value"], *([label, str(value)] for label, value in zip(labels, values, strict=True))]


def generate_hard_values():
    """Powers of 2 and 10 with their neighbours, short decimals, integers, and values of every magnitude."""
    rng = np.random.default_rng(0)
    powers = np.concatenate([2.0 ** np.arange(-17, 50), [float(f"1e{exponent}") for exponent in range(-5, 16)]])
    uniform = 10 ** rng.uniform(-5, 15, 100_000)
    short = [float(f"{value:.{index % 17}e}") for index, value in enumerate(uniform[:30_000])]
    ties = rng.integers(2**45, 2**49, 5000) + rng.integers(64, size=5000) / 64
    values = np.concatenate([powers, np.nextafter(powers, 0), np.nextafter(powers, 1e99), uniform, short, ties])
    values = values[(values >= MIN_MAGNITUDE) & (values < MAX_MAGNITUDE)]
    return np.concatenate([values * rng.choice([-1, 1], len(values)), np.arange(1000.0), [-0.0, np.nan]])


def test_kernel_writes_the_same_text_as_orjson():
    values = generate_hard_values()
    text, _ = format_rows(values[None], writes_null=True)
    assert bytes(text).split(b",") == encode_json(values)[1:-1].split(b",")


@pytest.mark.parametrize("special_value", [np.nan, 9e-6, 1e300])
@pytest.mark.parametrize("shape", [(120_000,), (300, 400), (60_000, 2)])
def test_large_arrays_round_trip_through_json_and_csv(shape, special_value):
    values = np.random.default_rng(0).normal(size=shape).round(3)
    values.flat[[0, -1]] = special_value
    assert b"".join(write_json(values)) == encode_json(values)
    lines = b"".join(write_csv(["id"], ["a"] * len(values), values)).decode().splitlines()[1:]
    cells = [float(cell or "nan") for line in lines for cell in line.split(",")[1:]]
    np.testing.assert_array_equal(cells, values.ravel())


@pytest.mark.parametrize("layout", ["square", "condensed"])
def test_distance_table_is_the_labelled_matrix(layout):
    request = DistancesRequest(observations={"ids": ["id", "b"], "rows": [[0], [3]]}, layout=layout)
    (table,) = DISTANCES.get_tables(DISTANCES.plan(request, Limits()).run()).values()
    assert {name: list(column) for name, column in table.items()} == {"": ["id", "b"], "id": [0, 3], "b": [3, 0]}
