"""The syntax of numbers, missing values, dates and id column names in text cells."""

import math
import re
import unicodedata

# Missing in any column, unless it is one of the column's declared levels.
_MISSING_TEXTS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "n.a",
    "nan",
    "null",
    "#n/a",
    "#na",
    "<na>",
    "#null!",
    "#nv",
    "\\n",
    "missing",
}
MISSING_SYMBOLS = {"-", "--", "---", "–", "—", ".", "..", "?"}
ABSENCE_TEXTS = {"", ".", "-", "--", "–", "—"}  # Missing, but how species tables and forms write an absence.
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff\xad\x1a"))
# By decimal separator. Group 4 matches thousands that spaces or apostrophes separate.
_PLAIN_NUMBER = {
    key: re.compile(rf"[-+]?(\d+({point}\d*)?|{point}\d+)([eE][-+]?\d+)?|[-+]?[1-9]\d?\d?([ '’]\d{{3}})+({point}\d+)?")
    for key, point in ((".", r"\."), (",", ","), ("", "(?!)"))
}
_GROUPED_NUMBER = {
    ".": re.compile(r"[-+]?[1-9]\d?\d?(,\d{3})+(\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d?\d?(\.\d{3})+(,\d+)?"),
}
_MONTH = (
    r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)

# 1,234 and 1.234 may each have a decimal or a thousands separator.
AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d?\d?[.,]\d{3}")
UNIT_SYMBOL = re.compile(r" ?[%‰$€£¥°] ?")
NUMBER_LIKE = re.compile(r"[<>≤≥~(]? ?[-+−]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'’ ]*([eE][-+]?\d+)? ?[%‰$€£¥°)-]?")
DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.])\d\d?\2(\d\d){1,2}|(19|20)\d\d[-/][01]\d"
    rf"|\d\d?(st|nd|rd|th|\.)?[-/ ]?{_MONTH}([-/, ]*\d{{2,4}})?|{_MONTH}[-/ ]\d{{1,4}}(st|nd|rd|th)?(,? \d{{4}})?)"
    r"([T, ]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    re.IGNORECASE,
)
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(ids?|uuid)|id[\W_].*|identifier|row\W?names?|(sample|site|plot|resp\w*|subject|case|user)id)"
    r"|.*[a-z]I[dD]"
)
_ROW_LABEL_NAME = re.compile(
    r"(name|label|site|plot|sample|station|quadrat|transect|relev[eé]|specimen|subject|respondent|participant|person"
    r"|individual|patient|case|record|voter|judge|rater|assessor|panell?ist|consumer)s?([\W_]?(name|no|nr|number|code)\.?)?",
    re.IGNORECASE,
)
_ROW_NUMBER_NAME = re.compile(
    r"(?i:#|n[or°º]\.?|num|number|index|idx|obs|s/n"
    r"|seq|line|(row|serial|running)([\W_]?(n[or]|num\w*)\.?)?|unnamed: 0|\.\.\.1)"
)
_VARIABLE_LABEL_NAME = re.compile(
    r"species|tax(on|a)|otu|asv|gene|variable|feature|item|trait|question|country|city", re.I
)
_REMARKS_NAME = re.compile(
    r"(.*[\W_])?(notes?|comments?|remarks?|bemerkung(en)?|opmerking(en)?|commentaires?|observaciones)([\W_]?\d+)?"
    r"|.*(please specify|_TEXT$).*",
    re.IGNORECASE,
)
_TOTAL_LABEL = re.compile(
    r"((grand|column|row) )?(totals?|totaal|totale|sum|summe|somme|gesamt|mean|average|mittelwert):?", re.IGNORECASE
)


def normalize_text(text: str) -> str:
    """Collapse whitespace, remove invisible characters and apply Unicode NFC."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))
    text = " ".join(text.split())
    # Exports write ="007" so that spreadsheets keep the leading zeros.
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def fold_text(text: str) -> str:
    """The key under which spellings that differ in case, Unicode form or a final period are equal."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def is_missing(text: str) -> bool:
    # Na is sodium, and Nan is a name.
    return text in MISSING_SYMBOLS or (text.lower() in _MISSING_TEXTS and text not in ("Na", "Nan"))


def parse_number(text: str, decimal_separator: str) -> float:
    """Parse a plain finite number, or return NaN. With an empty `decimal_separator`, only integers are plain."""
    if not text.isascii():
        text = text.replace("−", "-").replace("–", "-").replace("．", ".")
    match = _PLAIN_NUMBER[decimal_separator].fullmatch(text)
    if match is None:
        return math.nan
    value = float((re.sub("[ '’]", "", text) if match[4] else text).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def parse_grouped_number(text: str, decimal_separator: str) -> float:
    """Parse a number whose thousands the other one of "." and "," separates, or return NaN."""
    if not _GROUPED_NUMBER[decimal_separator].fullmatch(text):
        return math.nan
    return parse_number(text.replace("," if decimal_separator == "." else ".", ""), decimal_separator)


def are_same_series(label: str, other: str) -> bool:
    """Whether two labels belong to one series, as s1 and s2 do, or a and b."""
    return len(label) == len(other) == 1 or re.sub(r"\d+", "0", label) == re.sub(r"\d+", "0", other)


def is_id_column_name(name: str) -> bool:
    """Whether only an id column would have this name, such as `id` or `SampleID`."""
    key = name.lower()
    return ("id" in key or "name" in key) and bool(_ID_NAME.fullmatch(name))  # The first test is much faster.


def is_row_label_name(name: str) -> bool:
    """Whether an id column could have this name, such as `id`, `site` or `respondent`."""
    return is_id_column_name(name) or bool(_ROW_LABEL_NAME.fullmatch(name))


def is_row_number_name(name: str) -> bool:
    return bool(_ROW_NUMBER_NAME.fullmatch(name))


def is_remarks_name(name: str) -> bool:
    return bool(_REMARKS_NAME.fullmatch(name))


def is_total_label(label: str) -> bool:
    return bool(_TOTAL_LABEL.fullmatch(label))


def is_corner_name(name: str) -> bool:
    """Whether this is a header's first cell, such as `site` or `species`, and never a row's label."""
    return is_row_label_name(name) or bool(_VARIABLE_LABEL_NAME.fullmatch(name))
