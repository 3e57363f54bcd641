"""Files of dissimilarities: a square or a triangle with or without labels, or a list of pairs."""

import re
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import format_value, format_values
from ordina.io.context import ParseContext
from ordina.io.formats.pair_list import holds_pairs, read_pair_list
from ordina.io.inference.cell_syntax import fold_text
from ordina.io.inference.frame import Frame
from ordina.io.inference.ids import assign_ids
from ordina.io.inference.matrix_labels import find_matrix_labels
from ordina.io.inference.number_cells import read_numbers
from ordina.io.inference.table_bounds import remove_titles_and_notes
from ordina.io.sheet import TEXT, Content, Schema, Sheet
from ordina.schemas.inputs import Dissimilarities, Rankings
from ordina.schemas.uploads import NO_ID_COLUMN

type LabelledMatrix = tuple[Float64Matrix, list[str] | None]


def read_dissimilarities(
    content: Content, context: ParseContext, kind: Literal["dissimilarity", "similarity"]
) -> Dissimilarities:
    context.reject_options("a matrix", "columns", "transpose", "missing_as_zero", "cover_scale", "skip_columns")
    if isinstance(content, Rankings):
        raise context.create_input_error()
    if not isinstance(content, Sheet):
        return Dissimilarities.model_construct(kind=kind, **_read_npy_matrix(content, context))
    if content.schema is not None:
        sheet, header = content, content.schema.names
        pairs = content
    else:
        sheet = remove_titles_and_notes(content, context, is_matrix=True).drop_empty_columns()
        has_header = context.options.header
        if has_header is None:
            has_header = bool(sheet.take([0], slice(-1, None)).classify_cells()[0, 0] == TEXT)
        header, pairs = sheet.get_row_texts(0) if has_header else [], sheet.take(slice(int(has_header), None))
    if holds_pairs(pairs, header):
        condensed, pair_ids = read_pair_list(pairs, kind == "similarity", context)
        return Dissimilarities.model_construct(kind=kind, condensed=condensed, ids=pair_ids)
    frame, labels = _find_stored_frame(sheet, sheet.schema) if sheet.schema else _find_text_frame(sheet, context)
    assign_ids(frame, context, is_matrix=True)
    if sheet.schema is None:
        id_column = NO_ID_COLUMN if frame.id_column is None else "1"
        context.resolved_options |= {"header": frame.has_header, "id_column": id_column}
        _validate_row_lengths(frame.body, context)
    values = read_numbers(frame, context, frame.get_used_columns())
    matrix, ids = _complete_square(values, frame, labels, context)
    return Dissimilarities.model_construct(kind=kind, matrix=matrix, ids=ids)


def _read_npy_matrix(array: NDArray[Any], context: ParseContext) -> dict[str, Any]:
    context.reject_options("a .npy matrix", "id_column")
    if array.dtype.kind == "U" or context.options.header:
        raise context.create_error("A .npy matrix must hold only numbers.")
    if array.ndim == 1:
        context.limits.validate_limit("pairs", len(array), context.field_name)
        return {"condensed": array}
    context.validate_size(*array.shape)
    return {"matrix": array}


def _find_stored_frame(sheet: Sheet, schema: Schema) -> tuple[Frame, list[str]]:
    """Return the frame of a format that declares its header, and the column labels."""
    id_column = schema.id_column
    if id_column is None and sheet.column_count == sheet.row_count + 1:
        id_column = 0
    labels = [name for index, name in enumerate(schema.names) if index != id_column]
    return Frame(sheet, list(schema.names), True, {}, [], id_column, schema=schema), labels


def _find_text_frame(sheet: Sheet, context: ParseContext) -> tuple[Frame, list[str]]:
    """Return the frame of a text file or workbook, and the column labels, if it has any."""
    has_header, has_row_labels = find_matrix_labels(sheet, context)
    header = sheet.get_row_texts(0) if has_header else []
    body = sheet.take(slice(int(has_header), None))
    if not body.row_count or body.column_count == has_row_labels:
        raise context.create_error(f"The file holds no matrix of numbers. Check {context.format_option('delimiter')}.")
    has_corner = has_row_labels and header and (header[-1] or not header[0])  # R's header has no corner cell.
    labels = list(filter(None, header[1:] if has_corner else header))
    names = [*["1"] * has_row_labels, *labels, *map(str, range(len(labels) + 1, body.column_count + 1))]
    return Frame(body, names[: body.column_count], has_header, {}, [], 0 if has_row_labels else None), labels


def _normalize_label(label: str) -> str:
    """R turns the column label "Hook of Holland" into Hook.of.Holland, and 1 into X1."""
    return re.sub(r"^x(?=\d)|[\W_]", "", fold_text(label))


def _align_columns(values: Float64Matrix, ids: list[str], labels: list[str], context: ParseContext) -> LabelledMatrix:
    """Reorder the columns, which have `labels`, to match the rows, which have `ids`."""
    if values.shape != (len(ids), len(labels)) or len(ids) != len(labels):
        return values, ids
    for get_key in (str, _normalize_label):
        row_keys, column_keys = list(map(get_key, ids)), list(map(get_key, labels))
        indices = {key: index for index, key in enumerate(column_keys)}
        if row_keys == column_keys:
            return values, ids
        if len(indices) == len(column_keys) and indices.keys() == set(row_keys):
            return values[:, [indices[key] for key in row_keys]], ids
        # R prints a triangle without its first row and last column.
        if row_keys[:-1] == column_keys[1:] and not np.triu(~np.isnan(values), 1).any():
            return _pad_with_nan(values, above=1, right=1), [labels[0], *ids]
    unmatched_labels = sorted(set(labels) - set(ids))
    if unmatched_labels and 2 * len(unmatched_labels) < len(ids):
        detail = f"Column {format_value(unmatched_labels[0])} has no row of that name. Make the labels equal."
        raise context.create_error(detail, column=unmatched_labels[0])
    message = f"The columns {format_values(labels)} were assumed to be in the order of the rows."
    context.add_warning("labels_differ", message)
    return values, ids


def _complete_square(values: Float64Matrix, frame: Frame, labels: list[str], context: ParseContext) -> LabelledMatrix:
    """Add the empty row or column that the file of a triangle omits."""
    ids = frame.ids or labels or None
    if frame.ids and labels:
        values, ids = _align_columns(values, frame.ids, labels, context)
    row_count, column_count = values.shape
    if row_count == column_count and not ids and _follows_blank_row(frame.body, values):
        values = _pad_with_nan(values, above=1, right=1)
    elif row_count == column_count - 1 and labels and not frame.ids and np.isnan(values[:, -1]).all():
        values = _pad_with_nan(values, above=1)
    elif row_count == column_count + 1 and np.isnan(values[0]).all():
        values = _pad_with_nan(values, right=1)
    elif row_count == column_count + 1 and np.isnan(values[-1]).all():
        values = _pad_with_nan(values, left=1)
    elif row_count != column_count:
        raise context.create_error(
            f"The matrix has {row_count:,} rows and {column_count:,} columns of numbers. Send a square, a triangle or "
            f"a list of pairs; or set {context.format_option('header')} and {context.format_option('id_column')} to "
            "state whether it has labels. For a table of observations, omit `input`."
        )
    if ids and len(ids) != len(values):
        raise context.create_error(f"The header has {len(ids):,} labels for {len(values):,} rows. Give each row one.")
    return values, ids


def _pad_with_nan(values: Float64Matrix, above: int = 0, left: int = 0, right: int = 0) -> Float64Matrix:
    return np.pad(values, ((above, 0), (left, right)), constant_values=np.nan)


def _follows_blank_row(body: Sheet, values: Float64Matrix) -> bool:
    """Whether this is a padded lower triangle with a blank diagonal, whose first row and last column were dropped."""
    lengths, first_row = body.record_lengths, body.row_indices[0]
    is_padded = lengths is not None and first_row > 0 and lengths[first_row - 1] == body.column_count + 1
    return bool(is_padded and np.isnan(values[0, 1:]).all() and len(np.unique(values.diagonal())) > 1)


def _validate_row_lengths(body: Sheet, context: ParseContext) -> None:
    """Raise for a row of a text file that lacks a cell, which would move its later cells to the wrong columns."""
    if body.record_lengths is None:
        return
    lengths = body.record_lengths[body.row_indices]
    is_square = 2 * (lengths == np.median(lengths)).sum() > body.row_count
    increments = np.arange(body.row_count) * (not is_square)
    expected_lengths = int(np.median(lengths - increments)) + increments
    extents = body.column_indices[body.get_row_extents() - 1] + 1
    is_ragged = (lengths < np.minimum(expected_lengths, extents.max())) | (extents > expected_lengths)
    if is_ragged.any():
        row = int(is_ragged.argmax())
        row_number = body.row_indices[row] + 1
        raise context.create_error(
            f"Row {row_number:,}, which starts with {format_value(body.get_text(row, 0))}, has {lengths[row]:,} cells, "
            f"not {expected_lengths[row]:,}. Send a square, or a lower triangle with its diagonal.",
            row_number,
        )
