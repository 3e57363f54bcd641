"""Numbers that are written with thousands separators or units."""

import re
from collections.abc import Collection
from math import isnan

from ordina.io.inference.cell_syntax import (
    AMBIGUOUS_NUMBER,
    NUMBER_LIKE,
    UNIT_SYMBOL,
    parse_grouped_number,
    parse_number,
)

_FEET_AND_INCHES = re.compile(r"""(\d{1,2}) ?(?:['’′]|ft) ?(?:(\d{1,2}(?:\.\d+)?) ?(?:["”″]|''|in)?)?""")
_NUMBER_AND_UNIT = re.compile(r"([-+]?\d[\d.,]*)( [^\d\s]{1,7}\d?|[kmcµμ]?[mgl]|°[CF])")
_UPPER_LIMIT = re.compile(r"< ?(\d[\d.,]*)")
_INCH = "in"


def is_measurement(text: str) -> bool:
    """Whether `text` is a number with a unit, such as 12 cm or 5'10"."""
    return bool(_NUMBER_AND_UNIT.fullmatch(text) or _FEET_AND_INCHES.fullmatch(text))


def parse_measurements(texts: Collection[str], decimal_separator: str) -> tuple[dict[str, float], str]:
    """Return the value of each measurement among `texts` and their unit, or nothing if the units differ."""
    numbers, units = {}, set()
    for text in texts:
        if match := _FEET_AND_INCHES.fullmatch(text):
            numbers[text] = 12 * int(match[1]) + float(match[2] or 0)
            units.add(_INCH)
        elif match := _NUMBER_AND_UNIT.fullmatch(text):
            numbers[text] = _parse_numeral(match[1], decimal_separator)
            units.add(match[2].strip())
    numbers = {text: value for text, value in numbers.items() if not isnan(value)}
    return (numbers, units.pop()) if len(units) == 1 else ({}, "")


def parse_upper_limits(texts: Collection[str], decimal_separator: str) -> dict[str, float]:
    """Return half of each limit such as <0.5 among `texts`, the usual substitute for a value below detection."""
    matches = filter(None, map(_UPPER_LIMIT.fullmatch, texts))
    halves = {match[0]: _parse_numeral(match[1], decimal_separator) / 2 for match in matches}
    return {text: half for text, half in halves.items() if not isnan(half)}


def parse_formatted_numbers(
    texts: Collection[str], file_separator: str, declared_separator: str | None, allows_symbol: bool
) -> tuple[dict[str, float], str]:
    """Parse the texts that group thousands, and if `allows_symbol`, those that share a symbol such as % or $.

    Returns the value of each text that has only one reading, and the symbol that was removed.
    """
    texts = [text for text in texts if NUMBER_LIKE.fullmatch(text)]
    if not texts:
        return {}, ""
    symbols = {"".join(UNIT_SYMBOL.findall(text)).strip() for text in texts}
    symbol = symbols.pop() if len(symbols) == 1 and allows_symbol else ""
    numerals = {text: UNIT_SYMBOL.sub("", text) if symbol else text for text in texts}
    proven_separator = declared_separator or _infer_separator(numerals.values(), file_separator)
    numbers = {}
    for text, numeral in numerals.items():
        value = parse_number(numeral, declared_separator or file_separator)
        if isnan(value) and proven_separator:
            value = parse_grouped_number(numeral, proven_separator)
        if not isnan(value):
            numbers[text] = value
    return numbers, symbol if numbers else ""


def _parse_numeral(numeral: str, decimal_separator: str) -> float:
    """Parse with the numeral's own separator, or with `decimal_separator` if it could also group thousands."""
    own_separator = "," if "," in numeral else "."
    return parse_number(numeral, decimal_separator if AMBIGUOUS_NUMBER.fullmatch(numeral) else own_separator)


def _infer_separator(numerals: Collection[str], file_separator: str) -> str | None:
    """The decimal separator that numerals such as 1,234.5 or 1,234,567 prove, which determines what 1,234 means."""
    evidence = [numeral for numeral in numerals if not AMBIGUOUS_NUMBER.fullmatch(numeral)]
    separators = [
        separator
        for separator in file_separator or ".,"
        if not all(isnan(parse_grouped_number(numeral, separator)) for numeral in evidence)
    ]
    return separators[0] if len(separators) == 1 else None
