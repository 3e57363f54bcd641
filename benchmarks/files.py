"""Parsing and validation of each input format, against the fastest plain reader of the same bytes.

Usage: `python -m benchmarks.files [TEXT ...]` runs the rows whose name contains any TEXT.
"""

import io
import json
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook

from benchmarks.harness import ComparisonTable, measure_peak_allocation, measure_time
from benchmarks.payloads import encode_json, encode_npy
from ordina.analyses.inputs.submission import Submission, plan_submission
from ordina.analyses.inspect import INSPECT
from ordina.schemas.limits import Limits

LIMITS = Limits()  # A service reads its memory and CPU limits once, and that takes longer than a small file.
MISSING_FRACTION = 0.05
MAX_TRACED_SECONDS = 2  # Tracing allocations makes Python code several times slower.


class Peer(NamedTuple):
    name: str
    read_content: Callable[[bytes], object]


class ReadingCase(NamedTuple):
    name: str
    create_content: Callable[[], bytes]
    peer: Peer
    goal: float | None = None
    input_kind: str | None = "observations"  # None if the content is a JSON request body.


def generate_counts(row_count, column_count):
    rng = np.random.default_rng(7)
    return rng.poisson(rng.gamma(0.3, 10, (row_count, column_count)))


def generate_reals(row_count, column_count):
    return np.random.default_rng(7).normal(size=(row_count, column_count))


def generate_matrix(row_count):
    upper = np.triu(np.random.default_rng(7).random((row_count, row_count)), 1)
    return upper + upper.T


def generate_texts(row_count, column_count):
    return np.random.default_rng(7).choice(["heath", "fen", "bog"], (row_count, column_count))


def mask_random_cells(values):
    return np.where(np.random.default_rng(8).random(values.shape) < MISSING_FRACTION, np.nan, values)


def create_frame(values):
    """The ids and the column names come from one series, so that a square table is also a labelled matrix."""
    names = [f"s{index}" for index in range(max(values.shape))]
    frame = pl.DataFrame(values, schema=names[: values.shape[1]], orient="row", nan_to_null=True)
    return frame.insert_column(0, pl.Series("id", names[: len(values)]))


def encode_frame(values, method="write_csv", **options):
    file = io.BytesIO()
    getattr(create_frame(values), method)(file, **options)
    return file.getvalue()


def read_with_loadtxt(content):
    column_count = content[: content.index(b"\n")].count(b",")
    return np.loadtxt(io.BytesIO(content), delimiter=",", skiprows=1, usecols=range(1, column_count + 1))


def read_with_calamine(content):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()


DECIMAL_COMMAS = {"separator": ";", "decimal_comma": True}
POLARS = Peer("Polars", pl.read_csv)
NUMPY = Peer("`numpy.load`", lambda content: np.load(io.BytesIO(content)).astype(float))
JSON = Peer("`json.loads`", json.loads)
CASES = [
    ReadingCase("CSV, 50 MB of counts", lambda: encode_frame(generate_counts(190_000, 120)), POLARS, 0.8),
    ReadingCase(
        "CSV, 50 MB with decimal commas",
        lambda: encode_frame(generate_reals(76_000, 120).round(2), **DECIMAL_COMMAS),
        Peer("Polars", partial(pl.read_csv, **DECIMAL_COMMAS)),
        0.8,
    ),
    ReadingCase(
        "CSV, 200 × 20,000 counts",
        lambda: encode_frame(generate_counts(200, 20_000)),
        Peer("`numpy.loadtxt`", read_with_loadtxt),
        0.8,
    ),
    ReadingCase(
        "xlsx, 13,000 × 120",
        lambda: encode_frame(generate_counts(13_000, 120), "write_excel"),
        Peer("python-calamine", read_with_calamine),
        0.8,
    ),
    ReadingCase("CSV, 10 × 4 counts", lambda: encode_frame(generate_counts(10, 4)), POLARS),
    ReadingCase("CSV, 1,000 × 120 counts", lambda: encode_frame(generate_counts(1000, 120)), POLARS),
    ReadingCase(
        "CSV, 10,000 × 120 reals of 17 digits, 5% missing",
        lambda: encode_frame(mask_random_cells(generate_reals(10_000, 120))),
        POLARS,
    ),
    ReadingCase("CSV, 100,000 × 20 texts", lambda: encode_frame(generate_texts(100_000, 20)), POLARS),
    ReadingCase("CSV, 3 × 200,000 texts", lambda: encode_frame(generate_texts(3, 200_000)), POLARS),
    ReadingCase("CSV, 2,000-row matrix", lambda: encode_frame(generate_matrix(2000)), POLARS, None, "dissimilarities"),
    ReadingCase(
        "Parquet, 100,000 × 120",
        lambda: encode_frame(generate_counts(100_000, 120), "write_parquet"),
        Peer("Polars", pl.read_parquet),
    ),
    ReadingCase(
        "Arrow, 100,000 × 120",
        lambda: encode_frame(generate_counts(100_000, 120), "write_ipc_stream"),
        Peer("Polars", pl.read_ipc_stream),
    ),
    ReadingCase(".npy, 100,000 × 120", lambda: encode_npy(generate_counts(100_000, 120)), NUMPY),
    ReadingCase(".npy, 2,000-row matrix", lambda: encode_npy(generate_matrix(2000)), NUMPY, None, "dissimilarities"),
    ReadingCase(
        "JSON body, 1,000 × 120 counts",
        lambda: encode_json({"observations": {"rows": generate_counts(1000, 120).tolist()}}),
        JSON,
        input_kind=None,
    ),
    ReadingCase(
        "JSON body, 2,000-row matrix",
        lambda: encode_json({"dissimilarities": {"matrix": generate_matrix(2000).tolist()}}),
        JSON,
        input_kind=None,
    ),
]


def parse_input(content, input_kind):
    if input_kind is None:
        submission = Submission(json=content)
    else:
        submission = Submission(fields={"first_rows": ["0"], "input": [input_kind]}, files={"file": content})
    return plan_submission(INSPECT, submission, LIMITS)


def main(filters):
    table = ComparisonTable()
    for case in CASES:
        if filters and not any(text in case.name for text in filters):
            continue
        content = case.create_content()
        parse_content = partial(parse_input, content, case.input_kind)
        peer_seconds = measure_time(partial(case.peer.read_content, content), time_budget=2.5)
        seconds = measure_time(parse_content, time_budget=2.5)
        note = f"input {len(content) / 1e6:.3g} MB"
        if seconds < MAX_TRACED_SECONDS:
            note += f", peak {measure_peak_allocation(parse_content) / 1e6:.3g} MB without native libraries"
        table.add_row(case.name, case.peer.name, peer_seconds, seconds, case.goal, note)


if __name__ == "__main__":
    main(sys.argv[1:])
