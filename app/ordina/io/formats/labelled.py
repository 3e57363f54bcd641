"""SPSS (.sav, .zsav) and Stata (.dta) files, with their measurement levels, value labels and missing-value codes."""

import re
from typing import Any

import numpy as np

from ordina.core.table.grid import narrow_to_integer
from ordina.io.context import ParseContext
from ordina.io.formats.stored_table import StoredColumn, build_stored_sheet, create_column
from ordina.io.inference.cell_syntax import fold_text, normalize_text
from ordina.io.inference.response_scales import find_scales, is_response
from ordina.io.isolation import parse_in_subprocess
from ordina.io.sheet import Sheet

_TYPES_BY_MEASURE = {"nominal": "categorical", "ordinal": "ordinal"}
# Formats before Stata 13 start with their version (104 to 115), the byte order, the file type 1 and a zero.
_STATA_START = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")


def is_spss(data: bytes) -> bool:
    return data.startswith((b"$FL2", b"$FL3"))


def is_stata(data: bytes) -> bool:
    return bool(_STATA_START.match(data))


def read_labelled(data: bytes, context: ParseContext) -> Sheet:
    result = parse_in_subprocess("labelled", data, context, is_spss=is_spss(data))
    columns = []
    for variable in result["variables"]:
        column = _convert_numbers(variable) if isinstance(variable["values"], bytes) else _convert_texts(variable)
        column.label = variable["label"]
        columns.append(column)
    return build_stored_sheet(columns, result["row_count"], context)


def _convert_texts(variable: dict[str, Any]) -> StoredColumn:
    missing_codes = [low for low, _ in variable["missing_ranges"]]
    replacements = variable["value_labels"] | dict.fromkeys(missing_codes)
    column = create_column(variable["name"], [replacements.get(value, value) for value in variable["values"]])
    if variable["is_temporal"]:
        column.declaration = {"type": "ignore"}
    return column


def _convert_numbers(variable: dict[str, Any]) -> StoredColumn:
    """The measurement level gives the type.

    Without one, a variable whose values all have labels is categorical, or ordinal if they form a standard scale.
    The levels are in the order of their codes, and are the labels if every value has a distinct one.
    """
    numbers, ranges = np.frombuffer(variable["values"]).copy(), variable["missing_ranges"]
    labels = {
        float(code): normalize_text(label)
        for code, label in variable["value_labels"].items()
        if not isinstance(code, str) and np.isfinite(code) and not any(low <= code <= high for low, high in ranges)
    }
    column = StoredColumn(variable["name"], numbers)
    for low, high in ranges:
        is_missing = (numbers >= low) & (numbers <= high) & np.isfinite(numbers)
        missing_codes = map(narrow_to_integer, np.unique(numbers[is_missing]).tolist())
        column.declaration["missing"] = list(dict.fromkeys([*column.declaration.get("missing", ()), *missing_codes]))
        numbers[is_missing] = np.nan
    column_type = _TYPES_BY_MEASURE.get(variable["measure"])
    if not labels or variable["measure"] == "scale":
        column.declaration |= {"type": column_type} if column_type else {}
        return column
    codes = np.union1d(numbers[np.isfinite(numbers)], list(labels))
    if len(codes) == len(set(map(fold_text, labels.values())) - {""}):
        column.texts = [labels[code] for code in codes.tolist()]
        column.text_indices = np.where(np.isfinite(numbers), np.searchsorted(codes, numbers), -1)
        is_scale = all(map(is_response, column.texts)) and find_scales(dict.fromkeys(column.texts, 1))
        column_type = column_type or ("ordinal" if is_scale else "categorical")
        column.declaration |= {"type": column_type, "levels": column.texts}
    elif column_type:
        column.declaration |= {"type": column_type, "levels": list(map(narrow_to_integer, codes.tolist()))}
    return column
