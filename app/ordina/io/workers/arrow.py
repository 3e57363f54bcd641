"""Converts Parquet, and compressed or nested Arrow files, to an uncompressed Arrow stream of flat columns."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ordina.io.workers import ParseError, SizeValidator


def parse_file(data: bytes, validate_size: SizeValidator, choice_separator: str) -> dict[str, Any]:
    """Flatten structs, and join the items of each list. `list_columns` has the indices of the columns of lists."""
    table = _read_table(data, validate_size)
    validate_size(table.num_rows, table.num_columns)
    table.validate(full=True)
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
        validate_size(table.num_rows, table.num_columns)
    fields, columns, list_columns = [], [], []
    for index, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        try:
            if pa.types.is_run_end_encoded(field.type):
                column = pc.run_end_decode(column)
            elif pa.types.is_nested(field.type):
                column = pc.binary_join(column.cast(pa.list_(pa.string())), pa.array([choice_separator])[0])
                list_columns.append(index)
            elif isinstance(field.type, pa.BaseExtensionType):
                column = column.cast(field.type.storage_type)
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            detail = f"Column {field.name[:60]!r} has the type {str(field.type)[:60]}, which a table cannot hold."
            raise ParseError(f"{detail} Remove it.") from None
        fields.append(field.with_type(column.type))
        columns.append(column)
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return {"stream": stream.getvalue().to_pybytes(), "list_columns": list_columns}


def _read_table(data: bytes, validate_size: SizeValidator) -> Any:
    if data.startswith(b"PAR1"):
        file = pq.ParquetFile(pa.BufferReader(data))
        validate_size(file.metadata.num_rows, file.metadata.num_columns)
        return file.read(use_threads=False)
    open_reader = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    return open_reader(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
