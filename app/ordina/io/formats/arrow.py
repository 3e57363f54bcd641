"""Parquet and Arrow IPC (Feather) files, with the index of a pandas frame and the order of categories."""

import re
import struct
from contextlib import suppress
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ordina.core.errors import InputError, format_value
from ordina.core.table.grid import narrow_to_integer
from ordina.io import isolation
from ordina.io.context import ParseContext
from ordina.io.formats.stored_table import (
    CHOICE_SEPARATOR,
    MAX_EXACT_INTEGER,
    StoredColumn,
    build_stored_sheet,
    create_column,
    make_unique_name,
)
from ordina.io.inference.cell_syntax import is_row_label_name
from ordina.io.sheet import Sheet

_FILE_MAGIC = b"ARROW1\0\0"
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15")


def is_arrow(data: bytes) -> bool:
    """The file format starts with its name, and the stream format with a continuation marker."""
    return data.startswith((_FILE_MAGIC, b"\xff\xff\xff\xff"))


def read_arrow(data: bytes, context: ParseContext) -> Sheet:
    """Read plain Arrow data without a copy. Anything that can expand is first converted in a child process."""
    import pyarrow as pa

    table, list_columns = _read_plain_stream(data) if is_arrow(data) else None, []
    if table is None:
        result = isolation.parse_in_subprocess("arrow", data, context, choice_separator=CHOICE_SEPARATOR)
        table, list_columns = pa.ipc.open_stream(result["stream"]).read_all(), result["list_columns"]
    context.validate_size(table.num_rows, table.num_columns)
    try:
        context.limits.validate_limit("memory_bytes", sum(map(_count_value_bytes, table.columns)), context.field_name)
        table.validate(full=True)
        columns = [_convert_column(*pair, context) for pair in zip(table.schema, table.columns, strict=True)]
    except InputError:
        raise
    except (pa.ArrowException, ValueError, OSError) as error:
        raise context.create_error(f"The {context.format} file is corrupt: {format_value(error)}.") from None
    for index in list_columns:
        columns[index].declaration = {"type": "multiple_choice", "separator": CHOICE_SEPARATOR}
    id_column = _apply_pandas_metadata(columns, table, context)
    return build_stored_sheet(columns, table.num_rows, context, id_column)


def _read_plain_stream(data: bytes) -> Any:
    """Return the table if it is readable, uncompressed and flat, and otherwise None."""
    import pyarrow as pa

    stream = pa.py_buffer(data)[len(_FILE_MAGIC) if data.startswith(_FILE_MAGIC) else 0 :]
    with suppress(pa.ArrowException, OSError, ValueError, struct.error):
        if not any(map(_is_compressed, pa.ipc.MessageReader.open_stream(stream))):
            reader = pa.ipc.open_stream(stream)
            if not any(
                field.type.num_fields or isinstance(field.type, pa.BaseExtensionType) for field in reader.schema
            ):
                return reader.read_all()
    return None


def _is_compressed(message: Any) -> bool:
    """Whether a message's record batch has `compression`, which pyarrow does not expose. See Arrow's Message.fbs."""
    if message.type == "schema":
        return False
    metadata = message.metadata.to_pybytes()

    def find_child(table_offset: int, field_index: int) -> int | None:
        """The offset of the FlatBuffers table that a field refers to, or None if the field is absent."""
        vtable_offset = table_offset - struct.unpack_from("<i", metadata, table_offset)[0]
        if 4 + 2 * field_index >= struct.unpack_from("<H", metadata, vtable_offset)[0]:
            return None
        field_offset: int = struct.unpack_from("<H", metadata, vtable_offset + 4 + 2 * field_index)[0]
        position = table_offset + field_offset
        return position + int(struct.unpack_from("<I", metadata, position)[0]) if field_offset else None

    root = struct.unpack_from("<I", metadata)[0]
    batch = find_child(root, 2)  # Message.header
    if batch is not None and message.type == "dictionary":
        batch = find_child(batch, 1)  # DictionaryBatch.data
    # Format version 4 stated compression in Message.custom_metadata.
    return batch is None or find_child(batch, 3) is not None or b"experimental_compression" in metadata


def _count_value_bytes(column: Any) -> int:
    """The size of a column's values, which can exceed that of the file because buffers and views may overlap."""
    import pyarrow as pa

    if pa.types.is_primitive(data_type := column.type):
        return int(len(column) * (data_type.bit_width // 8 + 1))
    column.validate()
    arrays = [chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk for chunk in column.chunks]
    return sum(
        # A view is four int32 values, of which the first is the length.
        int(np.frombuffer(array.buffers()[1], np.uint32, 4 * len(array))[::4].sum())
        if len(array) and array.type in (pa.string_view(), pa.binary_view())
        else array.get_total_buffer_size() + len(array)
        for array in arrays
    )


def _convert_column(field: Any, column: Any, context: ParseContext) -> StoredColumn:
    import pyarrow as pa

    types, data_type = pa.types, field.type
    if types.is_dictionary(data_type):
        return _convert_categories(field, column.combine_chunks(), context)
    if types.is_duration(data_type):
        seconds_per_unit = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}[data_type.unit]
        return StoredColumn(field.name, _convert_to_numpy(column.cast(pa.int64()), np.nan) * seconds_per_unit)
    if types.is_null(data_type):
        return StoredColumn(field.name, np.full(len(column), np.nan))
    if types.is_integer(data_type) or types.is_floating(data_type):
        numbers = _convert_to_numpy(column, np.nan).astype(np.float64, copy=False)
        if types.is_integer(data_type) and data_type.bit_width == 64 and (np.abs(numbers) >= MAX_EXACT_INTEGER).any():
            return create_column(field.name, column.to_pylist())
        return StoredColumn(field.name, numbers)
    if types.is_decimal(data_type):  # A direct cast is not correctly rounded.
        return StoredColumn(field.name, _convert_to_numpy(column.cast(pa.string()).cast(pa.float64()), np.nan))
    try:
        encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        detail = f"Column {format_value(field.name)} has the type {format_value(data_type)}, which a table cannot hold."
        raise context.create_error(f"{detail} Remove it.", column=field.name) from None
    declaration = {"type": "ignore"} if types.is_temporal(data_type) else {}
    indices = _convert_to_numpy(encoded.indices, -1)
    return StoredColumn(field.name, None, encoded.dictionary.to_pylist(), indices, declaration)


def _convert_categories(field: Any, column: Any, context: ParseContext) -> StoredColumn:
    """An ordered dictionary or a Polars Enum is ordinal, and any other dictionary is categorical."""
    import pyarrow as pa

    categories = _convert_column(field.with_type(field.type.value_type), pa.chunked_array([column.dictionary]), context)
    indices = _convert_to_numpy(column.indices.cast(pa.int64()), -1)
    converted = StoredColumn(field.name, texts=categories.texts)
    levels: list[Any]
    if categories.text_indices is None:
        assert categories.numbers is not None
        converted.numbers = np.append(categories.numbers, np.nan)[indices]
        levels = [narrow_to_integer(number) for number in categories.numbers.tolist() if np.isfinite(number)]
    else:
        converted.text_indices = np.append(categories.text_indices, -1)[indices]
        levels = list(categories.texts)
    enum_levels = _parse_enum_levels((field.metadata or {}).get(b"_PL_ENUM_VALUES2", b""))
    column_type = "ordinal" if field.type.ordered or enum_levels else "categorical"
    converted.declaration = {"type": column_type, "levels": enum_levels or levels}
    return converted


def _parse_enum_levels(encoded: bytes) -> list[str]:
    """Polars stores each level of an Enum as its length in bytes, a semicolon and its text."""
    levels, offset = [], 0
    while (separator := encoded.find(b";", offset)) >= 0:
        offset = separator + 1 + max(int(encoded[offset:separator]), 0)
        levels.append(encoded[separator + 1 : offset].decode())
    return levels


def _convert_to_numpy(column: Any, null_value: float) -> NDArray[Any]:
    """Convert a column of numbers. `to_numpy` would import pandas, which takes 0.3 s."""
    import pyarrow as pa

    array = column
    if isinstance(column, pa.ChunkedArray):
        array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not array.null_count:
        return np.from_dlpack(array)
    values = np.from_dlpack(pa.Array.from_buffers(array.type, len(array), [None, array.buffers()[1]], 0, array.offset))
    return np.where(np.from_dlpack(array.is_valid().cast("uint8")), values, null_value)


def _apply_pandas_metadata(columns: list[StoredColumn], table: Any, context: ParseContext) -> int | None:
    """Update `columns` from the metadata that pandas writes, and return the position of the id column."""
    try:
        metadata = orjson.loads((table.schema.metadata or {}).get(b"pandas", b"{}"))
        levels = list(metadata.get("index_columns", ()))
        columns_by_name = {column.name: column for column in columns}
        for entry in metadata.get("columns", ()):  # Parquet keeps the dictionary of a column of text only.
            column = columns_by_name.get(entry["field_name"])
            if column and entry["pandas_type"] == "categorical" and not column.declaration:
                column.declaration = {"type": "ordinal" if entry["metadata"]["ordered"] else "categorical"}
        if levels and isinstance(levels[0], dict):
            return _append_range_index(columns, levels[0], table.num_rows)
        index_columns = [columns_by_name[name] for name in levels if name in columns_by_name]
    except ValueError, TypeError, KeyError, AttributeError, OverflowError:
        raise context.create_error(f"The pandas metadata of the {context.format} file is corrupt.") from None
    if not index_columns:
        return None
    id_name = make_unique_name("index", columns_by_name)
    if len(index_columns) > 1:
        for column in index_columns:
            column.declaration = {"type": "ignore"}
        parts = zip(*(column.format_cells() for column in index_columns), strict=True)
        columns.append(create_column(id_name, list(map(" / ".join, parts))))
        return len(columns) - 1
    index = index_columns[0]
    if _UNNAMED_INDEX.fullmatch(index.name):
        if index.text_indices is None and _holds_ids(columns[0], table.num_rows):
            columns[:] = [column for column in columns if column is not index]  # The row numbers of a filtered frame.
            return 0
        index.name = id_name
    return next(position for position, column in enumerate(columns) if column is index)


def _append_range_index(columns: list[StoredColumn], index: dict[str, Any], row_count: int) -> int | None:
    """A range is stored by its bounds. The default one, and an unnamed one beside an id column, are not ids."""
    is_default = (index["start"], index["step"]) == (0, 1)
    if index["name"] is None and (is_default or (columns and _holds_ids(columns[0], row_count))):
        return None
    name = make_unique_name(str(index["name"] or "index"), {column.name for column in columns})
    columns.append(StoredColumn(name, int(index["start"]) + int(index["step"]) * np.arange(row_count, dtype=float)))
    return len(columns) - 1


def _holds_ids(column: StoredColumn, row_count: int) -> bool:
    if column.declaration.get("type", "categorical") != "categorical":
        return False
    return (column.numbers is None or is_row_label_name(column.name)) and len(set(column.format_cells())) == row_count
