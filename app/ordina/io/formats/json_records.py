"""JSON records: an array of objects, JSON Lines with one object on each line, or the "split" form of pandas."""

import codecs
import re
from collections.abc import Iterator
from typing import Any

from ordina.core.errors import format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io import json_parsing
from ordina.io.context import ParseContext
from ordina.io.formats.stored_table import (
    CHOICE_SEPARATOR,
    StoredColumn,
    build_stored_sheet,
    create_column,
    make_unique_name,
)
from ordina.io.sheet import Sheet
from ordina.schemas.limits import Limits

MAX_NESTING_DEPTH = 8
_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:')
_NOT_RECORDS = (
    'The JSON file must hold records, such as [{"id": "a", "depth": 1.5}, …], or one such object on each line. '
    "A whole request is sent as the body, not as a file."
)


def is_json(data: bytes) -> bool:
    return bool(_START.match(data[:4096]))


def estimate_memory(data: bytes, limits: Limits) -> int:
    """A short value or container takes many times the size of its text."""
    return 3 * len(data) + 80 * (data.count(b",") + data.count(b"[")) + 240 * data.count(b"{")


def parse_document(data: bytes, context: ParseContext, line_number: int | None = None) -> Any:
    try:
        return json_parsing.parse_json(data.removeprefix(codecs.BOM_UTF8))
    except json_parsing.JsonSyntaxError as error:
        subject = "The file" if line_number is None else f"Line {line_number:,}"
        detail = f"{subject} is not valid JSON: {error}. A missing value is null, never NaN."
        raise context.create_error(detail, line_number) from None


def read_json_records(data: bytes, context: ParseContext) -> Sheet:
    """A key that a record lacks is a missing cell. The keys of a nested object are joined with a period."""
    first_line, _, rest = data.removeprefix(codecs.BOM_UTF8).strip().partition(b"\n")
    if first_line.startswith(b"{") and first_line.rstrip().endswith(b"}") and rest:
        context.limits.validate_limit("rows", rest.count(b"\n") // 2, context.field_name)  # Lines may be blank.
        lines = enumerate(data.split(b"\n"), 1)
        records = [parse_document(line, context, line_number) for line_number, line in lines if line.strip()]
    else:
        records = parse_document(data, context)
    if isinstance(records, dict) and records.keys() - {"index"} == {"columns", "data"}:
        return _read_split_form(records, context)
    if isinstance(records, dict) and not any(isinstance(value, list | dict) for value in records.values()):
        records = [records]
    if not isinstance(records, list) or set(map(type, records)) != {dict}:
        raise context.create_error(_NOT_RECORDS)
    columns: list[StoredColumn] = []
    for column in _iterate_columns(records, "", 0, context):
        columns.append(column)
        context.validate_size(len(records), len(columns))
    # The keys of an object have no order, so the first one is no likelier to be the id than any other.
    id_column = next((index for index, column in enumerate(columns) if column.name.lower() in ("id", "_id")), None)
    return build_stored_sheet(columns, len(records), context, id_column)


def _iterate_columns(
    records: list[dict[str, Any]], prefix: str, depth: int, context: ParseContext
) -> Iterator[StoredColumn]:
    keys: dict[str, Any] = {}
    for record in records:
        keys |= record
    context.validate_size(len(records), len(keys))
    for key in keys:
        get_progress_monitor().raise_if_cancelled()
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict} and depth < MAX_NESTING_DEPTH:
            yield from _iterate_columns([value or {} for value in values], f"{prefix}{key}.", depth + 1, context)
        else:
            yield _convert_values(prefix + key, values, context)


def _convert_values(name: str, values: list[Any], context: ParseContext) -> StoredColumn:
    """Convert a column of scalars, or of lists of scalars, which are multiple choices."""
    if not {list, dict} & set(map(type, values)):
        return create_column(name, values)
    texts = []
    for row, value in enumerate(values):
        choices = value if isinstance(value, list) else [value]
        if {list, dict} & set(map(type, choices)):
            detail = f"Record {row + 1:,} has a nested value in {format_value(name)}. Flatten it or remove it."
            raise context.create_error(detail, row + 1, name)
        texts.append(CHOICE_SEPARATOR.join(str(choice) for choice in choices if choice is not None))
    column = create_column(name, texts)
    column.declaration = {"type": "multiple_choice", "separator": CHOICE_SEPARATOR}
    return column


def _read_split_form(document: dict[str, Any], context: ParseContext) -> Sheet:
    names, rows, index = document["columns"], document["data"], document.get("index")
    is_table = isinstance(names, list) and isinstance(rows, list) and rows
    if not is_table or not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        raise context.create_error("`data` must be a list of rows, each with one value for every entry of `columns`.")
    context.validate_size(len(rows), len(names))
    cells = zip(map(str, names), zip(*rows, strict=True), strict=True)
    columns = [_convert_values(name, list(values), context) for name, values in cells]
    if not isinstance(index, list) or len(index) != len(rows) or index == list(range(len(rows))):
        return build_stored_sheet(columns, len(rows), context)
    ids = _convert_values(make_unique_name("index", {column.name for column in columns}), index, context)
    return build_stored_sheet([ids, *columns], len(rows), context, id_column=0)
