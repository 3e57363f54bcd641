"""The conditions of `where`: a column name, an operator and literal values. They are parsed, never executed."""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector
from ordina.core.errors import InputError, format_value, format_values
from ordina.core.table.choices import ChoiceEncoder
from ordina.core.table.encoding import (
    FactorizedColumn,
    LevelIndex,
    get_known_labels,
    is_missing_code,
    normalize_cell,
    parse_boolean,
)
from ordina.core.table.grid import remap_codes
from ordina.core.table.table import Cell, Column

_QUOTED = r"\"[^\"]*\"|'[^']*'|`[^`]*`"
_QUOTED_TEXT = re.compile(_QUOTED)
# In order of precedence, because a column name may contain the word "in".
_OPERATORS = [re.compile(pattern) for pattern in (r"\sis (not )?missing$", r"[=!<>]=|[=<>]", r"\s(not )?in(?=[\s(\[])")]
MAX_OPERATOR_CANDIDATES = 16
_LIST_ITEM = re.compile(rf"(?:{_QUOTED})(?=\s*(?:[|,]|$))|[^|,\s][^|,]*")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:.]+)?)?")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SYNTAX_HINT = (
    "Write one condition in each entry, such as `depth >= 5`, `site != A`, `site in A|B` or `age is not missing`."
)


class Condition(NamedTuple):
    name: str
    operator: str  # `in`, `not in`, `is missing`, `is not missing`, or a key of `_COMPARISONS`.
    values: list[str]

    def create_error(self, reason: str) -> InputError:
        return InputError(f"`where` on column {format_value(self.name)}: {reason}", field="where", column=self.name)


def parse_condition(text: str, names: Collection[str] = ()) -> Condition:
    """Parse `name operator value`. Quotes or backticks protect a name or value that contains an operator.

    If `text` has several operators, the first that follows one of the column `names` is used.
    """
    text = text.strip()
    quoted_name = _QUOTED_TEXT.match(text)
    start = quoted_name.end() if quoted_name else 0
    matches = [
        match for pattern in _OPERATORS for match in islice(pattern.finditer(text, start), MAX_OPERATOR_CANDIDATES)
    ]
    if matches:
        match = next((match for match in matches if _remove_quotes(text[: match.start()]) in names), matches[0])
        name, operand = _remove_quotes(text[: match.start()]), text[match.end() :].strip()
        symbol = match[0].strip()
        if symbol in ("in", "not in"):
            operand = operand[1:-1] if operand[:1] + operand[-1:] in ("[]", "()") else operand
            values = list(map(_remove_quotes, _LIST_ITEM.findall(operand)))
        else:
            values = [_remove_quotes(operand)] if operand else []
        if name and (values or symbol.endswith("missing")):
            return Condition(name, {"=": "in", "==": "in", "!=": "not in"}.get(symbol, symbol), values)
    raise InputError(f"`where` has {format_value(text)}, which is not a condition. {_SYNTAX_HINT}", field="where")


def evaluate_condition(condition: Condition, column: Column, cells: FactorizedColumn) -> BoolVector:
    """Return whether each row meets `condition`. A missing cell meets only `is missing`.

    `column` supplies the declared missing codes and levels. No type is inferred, so a column may mix text and numbers.
    """
    if column.type == "multiple_choice" and condition.operator in ("in", "not in"):
        return _evaluate_choices(condition, column, cells)
    known_labels = get_known_labels(column, cells)
    labels = list(known_labels.values())
    if condition.operator in _COMPARISONS:
        results = _compare_labels(condition, column, labels)
    elif condition.values:
        is_listed = _find_listed_labels(condition, column, labels)
        results = [listed == (condition.operator == "in") for listed in is_listed]
    else:
        results = [True] * len(labels)
    label_results = np.zeros(len(cells.labels))
    label_results[list(known_labels)] = results
    is_met: BoolVector = remap_codes(cells.codes, label_results) == 1
    return ~is_met if condition.operator == "is missing" else is_met


def evaluate_numbers(condition: Condition, column: Column, numbers: Float64Vector) -> BoolVector | None:
    """Evaluate `condition` on a column of numbers, with no loop over its values. None if an operand is text."""
    keys = list(map(_parse_value, condition.values))
    if column.levels or not all(isinstance(key, float) for key in keys):
        return None
    is_known: BoolVector = ~np.isnan(numbers) & ~is_missing_code(numbers, column.missing)
    if not keys:
        return ~is_known if condition.operator == "is missing" else is_known
    if condition.operator in _COMPARISONS:
        return is_known & _COMPARISONS[condition.operator](numbers, keys[0])
    return is_known & np.isin(numbers, keys, invert=condition.operator == "not in")


def _evaluate_choices(condition: Condition, declaration: Column, cells: FactorizedColumn) -> BoolVector:
    """A row meets `in` if any of its choices is listed, and `not in` if none is."""
    column, codes = ChoiceEncoder.fit(declaration, cells).transform(cells)
    is_listed = _find_listed_labels(condition, Column(column.name), column.choices)
    results = [
        any(is_listed[index] for index in indices) == (condition.operator == "in") for indices in column.level_choices
    ]
    is_met: BoolVector = remap_codes(codes, results) == 1
    return is_met


def _remove_quotes(text: str) -> str:
    text = text.strip()
    return text[1:-1] if _QUOTED_TEXT.fullmatch(text) else text


def _parse_value(cell: Cell) -> str | float:
    """Return the comparison key of a label or an operand. Long integers stay text, so that they remain distinct."""
    key = normalize_cell(cell)
    return float(key) if isinstance(key, str) and _NUMBER.fullmatch(key) and not key.isdigit() else key


def _find_listed_labels(condition: Condition, column: Column, labels: Sequence[Cell]) -> list[bool]:
    """Match each value exactly if a label allows that, and otherwise ignoring letter case and number formatting."""
    keys, texts = list(map(_parse_value, labels)), {cell for cell in labels if type(cell) is str}
    known_keys = {*keys, *map(_parse_value, column.levels)}
    is_numeric = all(isinstance(key, float) for key in keys)
    listed_keys: set[str | float] = set()
    for value in condition.values:
        key = _parse_value(value)
        if value in texts:
            continue
        if key in known_keys or (is_numeric and isinstance(key, float)):
            listed_keys.add(key)
        elif (
            (boolean := parse_boolean(value)) is not None
            and len(known_keys) <= 4
            and (synonyms := [other for other in known_keys if parse_boolean(other) is boolean])
        ):
            listed_keys.update(synonyms)
        else:
            raise condition.create_error(
                f"no row has {format_value(value)}. The values are {format_values(labels, 12)}. {_SYNTAX_HINT}"
            )
    listed_texts = texts.intersection(condition.values)
    return [cell in listed_texts or key in listed_keys for cell, key in zip(labels, keys, strict=True)]


def _compare_labels(condition: Condition, column: Column, labels: Sequence[Cell]) -> list[bool]:
    """Order labels by their declared ordinal levels, as ISO 8601 dates, or as numbers."""
    compare, (value,) = _COMPARISONS[condition.operator], condition.values
    if column.type == "ordinal" and not all(isinstance(_parse_value(level), float) for level in column.levels):
        level_index = LevelIndex(column.levels)
        if (bound := level_index.find_index(value)) is None:
            raise condition.create_error(f"{format_value(value)} is not among {format_values(column.levels, 12)}.")
        return [index is not None and compare(index, bound) for index in map(level_index.find_index, labels)]
    if all(type(cell) is str and _ISO_DATE.fullmatch(cell) for cell in (value, *labels)):
        date = value.replace("T", " ")
        return [compare(str(cell).replace("T", " ")[: len(date)], date) for cell in labels]
    for cell in (value, *labels):
        if not _NUMBER.fullmatch(str(cell).strip()):
            raise condition.create_error(
                f"`{condition.operator}` compares numbers, ISO dates or ordinal `levels`, and {format_value(cell)} is "
                f"none of them. {_SYNTAX_HINT}"
            )
    return [compare(float(cell), float(value)) for cell in labels]
