"""Construction of a sheet from columns whose types the file stores."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.table.grid import factorize_cells, narrow_to_integer
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_id_column_name, is_row_label_name, normalize_text
from ordina.io.sheet import Schema, Sheet, Vocabulary
from ordina.schemas.inputs import ColumnSpec

MAX_EXACT_INTEGER = 2**53
CHOICE_SEPARATOR = ";"


@dataclass
class StoredColumn:
    """One column. A cell may have both a number and a text, as a labelled value does."""

    name: str
    numbers: Float64Vector | None = None  # NaN where a cell has no number.
    texts: Sequence[str] = ()
    text_indices: NDArray[Any] | None = None  # Into `texts`; -1 where a cell has no text.
    declaration: dict[str, Any] = field(default_factory=dict)  # Fields of a `ColumnSpec`.
    label: str | None = None

    def format_cells(self) -> list[str]:
        """The text of each cell, or else its number as text."""
        numerals = [] if self.numbers is None else [str(narrow_to_integer(number)) for number in self.numbers.tolist()]
        if self.text_indices is None:
            return numerals
        indices = enumerate(self.text_indices.tolist())
        return [self.texts[index] if index >= 0 else numerals[row] if numerals else "" for row, index in indices]


def create_column(name: str, values: Sequence[Any]) -> StoredColumn:
    """Create a column from numbers, strings, booleans and None. An integer that a float64 rounds keeps its digits."""
    types = set(map(type, values))
    is_numeric = types <= {int, float, type(None)}
    numbers = np.array(values if is_numeric else [v if type(v) in (int, float) else None for v in values], np.float64)
    if is_numeric and not (int in types and (np.abs(numbers) >= MAX_EXACT_INTEGER).any()):
        return StoredColumn(name, numbers)
    texts, codes = factorize_cells(list(map(_format_text, values)))
    return StoredColumn(name, numbers, texts, np.nan_to_num(codes, nan=-1).astype(np.int64))


def _format_text(value: Any) -> str | None:
    match value:
        case bool():
            return "true" if value else "false"
        case str():
            return value
        case int() if abs(value) >= MAX_EXACT_INTEGER:
            return str(value)
    return None


def build_stored_sheet(
    columns: Sequence[StoredColumn], row_count: int, context: ParseContext, id_column: int | None = None
) -> Sheet:
    """Build a sheet with a schema. A column with the type ignore is excluded by default, and named in a warning."""
    context.reject_options(f"the format {context.format}", "delimiter", "decimal", "skip_rows")
    if not (columns and row_count):
        raise context.create_error(f"The table has {row_count:,} rows and {len(columns):,} columns.")
    context.validate_size(row_count, len(columns))
    shape, vocabulary = (row_count, len(columns)), Vocabulary()
    numbers, codes = np.empty(shape, order="F"), np.zeros(shape, np.int32, order="F")
    schema = Schema([normalize_text(column.name) for column in columns], id_column, has_stored_types=True)
    for index, column in enumerate(columns):
        get_progress_monitor().raise_if_cancelled()
        numbers[:, index] = np.nan if column.numbers is None else column.numbers
        if column.text_indices is not None:
            codes[:, index] = np.append(vocabulary.encode_texts(column.texts), 0)[column.text_indices]
        may_be_id = index == 0 or is_id_column_name(column.name)
        if column.declaration and index != id_column and not (may_be_id and _holds_unique_labels(column)):
            schema.specs[index] = _create_spec(column)
        if column.label and column.label != column.name:
            schema.labels[index] = column.label
    _validate_finite(numbers, schema.names, context)
    sheet = Sheet(numbers, codes, vocabulary.texts, np.arange(row_count), np.arange(len(columns)), schema=schema)
    if context.options.transpose:
        return _transpose_table(sheet, schema, context)
    warn_excluded_columns(schema, "dates, times and the levels of an index", context)
    return sheet


def _holds_unique_labels(column: StoredColumn) -> bool:
    """Whether a column is declared to hold categories, but has one for each row. Many programs store ids that way."""
    column_type = column.declaration.get("type")
    if column_type != "categorical" and not (column_type == "ordinal" and is_id_column_name(column.name)):
        return False
    cells = column.format_cells()
    return len(set(cells)) == len(cells) and (column.numbers is None or is_row_label_name(column.name))


def _create_spec(column: StoredColumn) -> ColumnSpec:
    fields = dict(column.declaration)
    if "levels" in fields:  # The levels must equal the cells, which the vocabulary normalizes.
        levels = (normalize_text(level) if isinstance(level, str) else level for level in fields.pop("levels"))
        fields |= {"levels": unique} if (unique := [level for level in dict.fromkeys(levels) if level != ""]) else {}
    return ColumnSpec.model_construct(name=column.name, **fields)


def _validate_finite(numbers: Float64Matrix, names: Sequence[str], context: ParseContext) -> None:
    if (is_infinite := np.isinf(numbers)).any():
        row, column = np.argwhere(is_infinite)[0].tolist()
        detail = (
            f"Row {row + 1:,} has an infinite value in column {format_value(names[column])}. Make it finite or null."
        )
        raise context.create_error(detail, row + 1, names[column])


def _transpose_table(sheet: Sheet, schema: Schema, context: ParseContext) -> Sheet:
    """The column names become the ids. The ids, or else a first column of text, become the column names."""
    name_column = schema.id_column if schema.id_column is not None else 0 if sheet.codes[:, 0].all() else None
    names = [str(row + 1) for row in range(sheet.row_count)]
    if name_column is not None:
        names = sheet.get_column_texts(name_column)
    columns = [index for index in range(sheet.column_count) if index != name_column]
    context.resolved_options["transpose"] = True
    return attach_ids(sheet.take(columns=columns).transpose(), [schema.names[index] for index in columns], names)


def create_numeric_sheet(
    numbers: Float64Matrix, ids: Sequence[str], names: Sequence[str], id_name: str = "id"
) -> Sheet:
    """Create a sheet with a schema from `numbers`, of shape (len(ids), len(names))."""
    codes = np.broadcast_to(np.int32(0), numbers.shape)
    body = Sheet(numbers, codes, [""], np.arange(len(ids)), np.arange(len(names)))
    return attach_ids(body, ids, names, id_name)


def attach_ids(body: Sheet, ids: Sequence[str], names: Sequence[str], id_name: str = "id") -> Sheet:
    """Create a sheet with stored types, from an id column followed by the cells of `body`."""
    shape = body.row_count, body.column_count + 1
    numbers, codes = np.empty(shape), np.zeros(shape, np.int32)
    numbers[:, 0], numbers[:, 1:] = np.nan, body.numbers
    if len(body.texts) > 1:
        codes[:, 1:] = body.codes
    vocabulary = Vocabulary(body.texts)
    codes[:, 0] = vocabulary.encode_texts(ids)
    names = list(map(normalize_text, names))
    schema = Schema([make_unique_name(id_name, names), *names], id_column=0, has_stored_types=True)
    indices = np.arange(shape[0]), np.arange(shape[1])
    return Sheet(numbers, codes, vocabulary.texts, *indices, body.decimal_separator, schema=schema)


def make_unique_name(name: str, used_names: Collection[str]) -> str:
    """Append (2), (3), … to `name` until it is not in `used_names`."""
    unique_name, number = name, 1
    while unique_name in used_names:
        number += 1
        unique_name = f"{name} ({number})"
    return unique_name


def make_unique_names(names: Iterable[str]) -> list[str]:
    """Append (2), (3), … to the repeats of each name."""
    counts: Counter[str] = Counter()
    unique_names: dict[str, None] = {}
    for name in names:
        counts[name] += 1
        unique_names[make_unique_name(name if counts[name] == 1 else f"{name} ({counts[name]})", unique_names)] = None
    return list(unique_names)


def warn_excluded_columns(schema: Schema, description: str, context: ParseContext) -> None:
    """Name the columns that the format excludes. `description` says what they hold."""
    if names := [schema.names[index] for index, spec in schema.specs.items() if spec.type == "ignore"]:
        condition = f"Unless {context.format_option('columns')} declares them"
        context.add_warning("columns_excluded", f"{condition}, {description} are excluded: {format_values(names, 20)}.")
