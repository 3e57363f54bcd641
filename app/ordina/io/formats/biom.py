"""BIOM tables: version 1 (JSON), version 2 (HDF5) and the tab-separated form. The samples become the rows."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix
from ordina.io.context import ParseContext
from ordina.io.formats.declared_header import find_first_cell, split_header, take_counts
from ordina.io.formats.json_records import is_json, parse_document
from ordina.io.formats.stored_table import create_numeric_sheet
from ordina.io.isolation import parse_in_subprocess
from ordina.io.sheet import Sheet
from ordina.schemas.limits import Limits

ID_NAME = "sample"
TSV_CORNER = re.compile(r"#(OTU|ASV|Feature) ?ID", re.IGNORECASE)
_TAXONOMY_NAME = re.compile(r"taxonomy|consensus ?lineage", re.IGNORECASE)


def is_biom_json(data: bytes) -> bool:
    if not is_json(data) or data[:100].lstrip().startswith(b"["):
        return False
    return b'"shape"' in data and (b'"matrix_type"' in data or b'"matrix_element_type"' in data)


def is_hdf5(data: bytes) -> bool:
    return data.startswith(b"\x89HDF\r\n\x1a\n")


def is_biom_tsv(sheet: Sheet) -> bool:
    return find_first_cell(sheet, TSV_CORNER) is not None


def estimate_memory(data: bytes, limits: Limits) -> int:
    """The dense table dominates. Its size is unknown before parsing, so assume that about 2% of it is nonzero."""
    return min(200 * len(data), max(limits.max_memory_bytes // 2, 0 if is_hdf5(data) else 20 * len(data)))


def read_biom_json(data: bytes, context: ParseContext) -> Sheet:
    """`rows` are the features and `columns` the samples. Sparse `data` lists [row, column, value]."""
    document = parse_document(data, context)
    try:
        feature_ids, sample_ids = ([str(entry["id"]) for entry in document[key]] for key in ("rows", "columns"))
        entries = np.array(document["data"], np.float64)
        is_dense = document.get("matrix_type") == "dense"  # Some releases of biom-format omit it from sparse tables.
        entries = entries.reshape((len(feature_ids), len(sample_ids)) if is_dense else (len(entries), 3))
    except KeyError, TypeError, ValueError:
        detail = "The BIOM file needs `rows` and `columns` with an `id` each, and `data` of numbers in that shape."
        raise context.create_error(detail) from None
    if is_dense:
        _validate_size(sample_ids, feature_ids, context)
        return _create_sheet(entries.T, sample_ids, feature_ids, context)
    return _densify(entries[:, 1], entries[:, 0], entries[:, 2], sample_ids, feature_ids, context)


def read_biom_hdf5(data: bytes, context: ParseContext) -> Sheet:
    result = parse_in_subprocess("biom", data, context)
    values, indices = np.frombuffer(result["values"]), np.frombuffer(result["indices"], np.int64)
    row_starts, sample_ids = np.frombuffer(result["row_starts"], np.int64), result["sample_ids"]
    is_consistent = len(row_starts) == len(sample_ids) + 1 and row_starts[-1] == len(values) == len(indices)
    if not is_consistent or row_starts[0] != 0 or (row_starts[1:] < row_starts[:-1]).any():
        raise context.create_error("The BIOM file's sample/matrix/indptr does not match its samples and values.")
    rows = np.repeat(np.arange(len(sample_ids)), np.diff(row_starts))
    return _densify(rows, indices, values, sample_ids, result["feature_ids"], context)


def read_biom_tsv(sheet: Sheet, context: ParseContext) -> Sheet:
    """The rows are the features. Trailing columns of text, such as the taxonomy, are excluded."""
    names, body = split_header(sheet, find_first_cell(sheet, TSV_CORNER) or 0, context)
    stop = len(names)
    while stop > 1 and (_TAXONOMY_NAME.fullmatch(names[stop - 1]) or _holds_only_text(body, stop - 1)):
        stop -= 1
    counts = take_counts(body, names, slice(1, stop), context)
    return _create_sheet(counts.T, names[1:stop], body.get_column_texts(0), context)


def _holds_only_text(body: Sheet, column: int) -> bool:
    return bool(np.isnan(body.numbers[:, column]).all() and body.codes[:, column].any())


def _validate_size(sample_ids: Sequence[str], feature_ids: Sequence[str], context: ParseContext) -> None:
    context.options.transpose = False  # The format fixes the orientation.
    context.limits.validate_table_size(len(sample_ids), len(feature_ids), context.field_name)
    context.validate_size(len(sample_ids), len(feature_ids))


def _densify(
    rows: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[Any],
    sample_ids: Sequence[str],
    feature_ids: Sequence[str],
    context: ParseContext,
) -> Sheet:
    """Entries at the same coordinates are added, as in any sparse coordinate format."""
    _validate_size(sample_ids, feature_ids, context)
    shape = len(sample_ids), len(feature_ids)
    for indices, length in zip((rows, columns), shape, strict=True):
        if not ((indices >= 0) & (indices < length) & (indices == np.floor(indices))).all():
            raise context.create_error(f"The BIOM file has an entry outside its {shape[1]:,} × {shape[0]:,} table.")
    flat_indices = rows.astype(np.int64) * shape[1] + columns.astype(np.int64)
    counts = np.bincount(flat_indices, values, shape[0] * shape[1]).reshape(shape)
    return _create_sheet(counts, sample_ids, feature_ids, context)


def _create_sheet(
    counts: Float64Matrix, sample_ids: Sequence[str], feature_ids: Sequence[str], context: ParseContext
) -> Sheet:
    if not counts.size:
        raise context.create_error(f"The BIOM table has {len(sample_ids):,} samples and {len(feature_ids):,} features.")
    if np.isinf(counts).any():
        raise context.create_error("The BIOM table has an infinite value.")
    return create_numeric_sheet(counts, sample_ids, feature_ids, ID_NAME)
