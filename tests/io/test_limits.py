"""A small upload that claims to be huge is rejected, or read, without allocating that size."""

import gzip
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from ordina.analyses.inputs.submission import Submission, plan_submission
from ordina.analyses.inspect import INSPECT
from ordina.core.errors import InputError, LimitError
from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.schemas.limits import Limits
from tests.io.formats.encoders import encode_biom_json, encode_ods, encode_parquet, encode_zip
from tests.io.formats.test_workbook import TABLE
from tests.io.samples import encode_npy, encode_xlsx, replace_in_archive

MEMORY_HEADROOM_BYTES, CPU_SECONDS = 2**28, 60


def inspect_content(content, limits=None, **fields):
    submission = Submission(fields={name: [text] for name, text in fields.items()}, files={"file": content})
    return plan_submission(INSPECT, submission, limits or Limits()).run().result


ROWS = np.arange(5, 5 + 300 * 150).reshape(300, 150) % 9 + 2
FILES = {
    "text": lambda: "\n".join(",".join(map(str, row)) for row in ROWS.tolist()).encode(),
    "xlsx": lambda: encode_xlsx(ROWS[:, :3].tolist()),
    "npy": lambda: encode_npy(ROWS),
}


@pytest.mark.parametrize("file_format", FILES)
def test_limits_are_exact(file_format):
    content, columns = FILES[file_format](), 3 if file_format == "xlsx" else 150
    for name, size in {"rows": 300, "columns": columns, "cells": 300 * columns}.items():
        assert inspect_content(content, Limits(**{f"max_{name}": size}))["row_count"] == 300
        with pytest.raises(LimitError) as raised:
            inspect_content(content, Limits(**{f"max_{name}": size - 1}))
        assert raised.value.limit_name == f"max_{name}"


def generate_hostile_files():
    """Each file, with the limit that it exceeds, "invalid" for another error, or None if valid."""
    workbook, end = encode_xlsx(TABLE), b"</sheetData>"
    far_cell = b'<row r="1048576"><c r="XFD1048576" t="inlineStr"><is><t>End of the data</t></is></c></row>'
    entities = b"".join(b'<!ENTITY e%d "%b">' % (n, b"&e%d;" % (n - 1) * 10 if n else b"x" * 10) for n in range(10))
    yield b"1\n" * 5_000_000, "max_rows"
    yield b"1," * 5_000_000, "max_columns"
    yield b"1," * 150_000 + b"\n1" * 900_000, "max_cells"
    yield b"1," * 15_000 + b"\n1" * 700, "invalid"
    yield b'id,x\n"' + b"a,1\n" * 500_000, "invalid"
    yield b"id,x\na,0." + b"0" * 1_000_000 + b"1\nb,2\n", None
    yield encode_npy(np.ones((1, 1))).replace(b"(1, 1), }" + b" " * 10, b"(100000, 100000), }"), "invalid"
    yield replace_in_archive(workbook, end, b" " * 30_000_000 + end), "max_unzipped_bytes"
    yield replace_in_archive(workbook, end, far_cell + end), "invalid"
    yield replace_in_archive(workbook, b'ref="A1:C4"', b'ref="A1:XFD1048576"'), None
    yield replace_in_archive(workbook, end, b'<row r="4000000000"><c><v>1</v></c></row>' + end), "invalid"
    yield replace_in_archive(workbook, end, far_cell.replace(b"XFD1048576", b"CA1048576") + end), "max_memory_bytes"
    with_entities = replace_in_archive(workbook, b"<worksheet ", b"<!DOCTYPE w [%b]><worksheet " % entities)
    yield replace_in_archive(with_entities, b"1.5", b"&e9;"), "invalid"
    repeated = b'<table:table-row table:number-rows-repeated="300000">'
    yield replace_in_archive(encode_ods([[1.0] * 300]), b"<table:table-row>", repeated), "max_memory_bytes"
    yield gzip.compress(b"1" * 30_000_000), "max_unzipped_bytes"
    yield encode_zip({"table.csv": b"1" * 30_000_000}), "max_unzipped_bytes"
    ids = [{"id": str(index)} for index in range(20_000)]
    yield encode_biom_json(rows=ids, columns=ids), "max_cells"
    yield json.dumps([{str(index): 1} for index in range(20_000)]).encode(), "max_cells"
    yield b"first,second,distance\n" + b"".join(b"a%d,b%d,1\n" % (index, index) for index in range(20_000)), "max_pairs"
    yield b"900000\na\nb 1\n", "max_columns"
    yield encode_parquet(pa.table({"x": pa.nulls(5_000_000)})), "max_rows"
    long_texts = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["x" * 1_000_000])
    yield encode_parquet(pa.table({"x": long_texts}), store_schema=False), "max_memory_bytes"


def read_hostile_files_under_caps():
    import resource

    import psutil

    files = list(generate_hostile_files())
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + MEMORY_HEADROOM_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    limits = Limits(max_unzipped_bytes=20_000_000, max_memory_bytes=2**28)
    for content, expected in files:
        if expected is None:
            assert inspect_content(content, limits)["row_count"] in (2, 3)
        else:
            with pytest.raises(InputError) as raised:
                inspect_content(content, limits)
            assert getattr(raised.value, "limit_name", "invalid") == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_hostile_files_under_memory_and_cpu_caps():
    code = f"from {__name__} import read_hostile_files_under_caps as run; run()"
    process = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr[-2000:]


def test_peak_memory_per_cell():
    content = b"".join(b"r%d,%b\n" % (row, b",".join([b"0", b"17", b"3"] * 40)) for row in range(10_000))
    tracemalloc.start()
    inspect_content(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * 10_000 * 120


@pytest.mark.parametrize("file_format", ["text", "xlsx"])
def test_reading_can_be_cancelled(file_format):
    monitor = ProgressMonitor()
    monitor.is_cancelled = True
    with use_progress_monitor(monitor), pytest.raises(OperationCancelledError):
        inspect_content(FILES[file_format]())
