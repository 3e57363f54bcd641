"""Conversion of Python arguments to a submission, which is the same in process and over HTTP."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis
from ordina.analyses.inputs.forms import REQUEST_FIELD_BY_INPUT, get_file_fields
from ordina.analyses.inputs.submission import Submission
from ordina.core.errors import InputError
from ordina.io.writers import encode_json


def build_submission(analysis: Analysis[Any], data: Any, options: Mapping[str, Any]) -> Submission:
    """Encode `data` and the other tables as files of a form, or the whole call as JSON if it is written as JSON."""
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, list) and options.get("input") == "orderings":  # Ties are nested lists, which no table holds.
        rankings = {"form": options.pop("input"), "rows": data, "items": options.pop("items", None)}
        data, options["rankings"] = None, rankings
    if not analysis.takes_files or options.keys() & REQUEST_FIELD_BY_INPUT.values():
        if data is not None:
            raise InputError("The input is given twice. Pass either `data` or a keyword input.", field="data")
        return _encode_json_body(options)
    file_fields = get_file_fields(analysis.request)
    tables = {name: options.pop(name) for name in file_fields if name in options}
    # A pandas index is a join key only if the main input has one. Otherwise both sides are numbered from 1.
    keeps_range_index = _is_pandas(data)
    if data is not None:
        tables["file"] = data
    files = {name: encode_file(name, table, keeps_range_index) for name, table in tables.items()}
    return Submission(fields=encode_fields(options), files=files)


def build_query_submission(queries: Any, options: Mapping[str, Any]) -> Submission:
    """Encode the rows to predict. A list is sent as JSON rows, whose cells are matched by position."""
    if isinstance(queries, list) and not options and not any(isinstance(row, Mapping) for row in queries[:1]):
        return _encode_json_body({"queries": queries})
    files = {"queries": encode_file("queries", queries, keeps_range_index=True)}
    return Submission(fields=encode_fields(options), files=files)


def _encode_json_body(options: dict[str, Any]) -> Submission:
    if isinstance(options.get("queries"), list | np.ndarray):
        options["queries"] = {"rows": options["queries"]}
    for name, value in options.items():
        if isinstance(value, os.PathLike) or hasattr(value, "__arrow_c_stream__"):
            detail = f"`{name}` is a file or a frame, so the main input must be passed as `data` and be a table too."
            raise InputError(detail, field=name)
    return Submission(json=encode_json(options))


def encode_fields(options: Mapping[str, Any]) -> dict[str, list[str]]:
    return {name: [value if isinstance(value, str) else encode_json(value).decode()] for name, value in options.items()}


def encode_file(name: str, table: Any, keeps_range_index: bool = False) -> bytes:
    """Return the content of a path, numbers as `.npy`, and any other table as an Arrow stream."""
    if isinstance(table, bytes):
        return table
    if isinstance(table, str) and name.endswith("tree") and table.rstrip().endswith(";"):
        return table.encode()
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser().read_bytes()
    try:
        if hasattr(table, "toarray"):  # A SciPy sparse array.
            table = table.toarray()
        if isinstance(table, np.ma.MaskedArray):
            table = np.ma.filled(table.astype(np.float64), np.nan)
        if isinstance(table, np.ndarray | Sequence) and (array := np.asarray(table)).dtype.kind in "biuf":
            buffer = io.BytesIO()
            np.save(buffer, array)
            return buffer.getvalue()
        return _encode_arrow(table, keeps_range_index)
    except (ValueError, TypeError, NotImplementedError) as error:
        field = "data" if name == "file" else name
        detail = f"`{field}` must be a path, a frame, or rows of equal length with one type per column: {error}"
        raise InputError(detail, field=field) from error


def _is_pandas(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame | pandas.Series)


def _convert_pandas_frame(frame: Any, keeps_range_index: bool) -> Any:
    """Convert a frame to an Arrow table. `from_pandas` is slow for each column, so a matrix of numbers bypasses it."""
    import pyarrow as pa

    dtypes, names = set(frame.dtypes), frame.columns.tolist()
    is_matrix = len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "iuf"
    has_unique_names = frame.columns.is_unique and {str(name) for name in frame.index.names}.isdisjoint(names)
    if not (is_matrix and has_unique_names):
        return pa.Table.from_pandas(frame, preserve_index=keeps_range_index or None)
    index = pa.Table.from_pandas(frame.iloc[:, :0], preserve_index=keeps_range_index or None)
    cells, row_count = pa.array(frame.to_numpy().ravel("F")), len(frame)
    columns = [cells.slice(row_count * position, row_count) for position in range(len(names))]
    return pa.Table.from_arrays(columns + index.columns, names + index.column_names, metadata=index.schema.metadata)


def _encode_arrow(table: Any, keeps_range_index: bool) -> bytes:
    import pyarrow as pa

    if _is_pandas(table):
        frame = table.to_frame() if table.ndim == 1 else table
        arrow_table = _convert_pandas_frame(frame.rename(columns=str), keeps_range_index)
    elif isinstance(table, np.ndarray) and table.dtype.names:
        arrow_table = pa.table({name: table[name] for name in table.dtype.names})
    elif isinstance(table, np.ndarray | Sequence):
        rows = table.tolist() if isinstance(table, np.ndarray) else table
        if all(isinstance(row, Mapping) for row in rows):
            arrow_table = pa.Table.from_struct_array(pa.array(rows))
        else:
            columns = zip(*([row] if np.isscalar(row) else row for row in rows), strict=True)
            arrow_table = pa.table({str(number): list(cells) for number, cells in enumerate(columns, 1)})
    else:  # A dictionary of columns, or any frame with the Arrow stream protocol, such as a Polars frame.
        arrow_table = pa.table(table)
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, arrow_table.schema) as writer:
        writer.write_table(arrow_table)
    return sink.getvalue()
