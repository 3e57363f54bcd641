"""Inference of a text file's delimiter and decimal separator."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from ordina.io.inference.cell_syntax import AMBIGUOUS_NUMBER

NAMED_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
SAMPLE_LINE_COUNT = 30  # At each end of the file.
MAX_SAMPLE_LINE_LENGTH = 2000
MAX_EVIDENCE_COUNT = 100
_DELIMITING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\d+,")
_SINGLE_NUMBER = re.compile(r"[-+]?\d+(,\d+)? *|NA")
_SPACE_DELIMITED_CELLS = re.compile(r'\S +[-+]?\.?\d[-+.\deE]*( |$)|" +"')
# By decimal separator: a number with a fraction, and optionally grouped thousands and a unit. Group 1 omits the unit.
_DECIMAL_NUMBER = {
    point: re.compile(rf"[$€£]?([-+−]?[0-9{group}' \xa0\u202f]{{0,30}}[{point}]\d+([eE][-+]?\d+)?)[ \xa0]?[%€]?")
    for point, group in (".,", ",.")
}


def infer_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that occurs in most `lines`. Titles, short headers and triangles rule out comparing cell counts."""
    sample = [line[:MAX_SAMPLE_LINE_LENGTH] for line in lines if line.strip()]
    unquoted = [re.sub('"[^"]*("|$)', "x", line) for line in sample]
    line_counts = {delimiter: sum(delimiter in line.rstrip(" ") for line in unquoted) for delimiter in "\t;|"}
    # In a line with another delimiter, a comma between two digits is a decimal separator.
    line_counts[","] = sum(
        bool(_DELIMITING_COMMA.search(line)) if re.search("[\t;|]", line) else "," in line for line in unquoted
    )
    delimiter = max(line_counts, key=line_counts.__getitem__)
    has_one_name = (
        delimiter == "," and "," not in unquoted[0] and (unquoted[0][0].isalpha() or unquoted[0][-1].isalpha())
    )
    if has_one_name and all(map(_SINGLE_NUMBER.fullmatch, unquoted[1:])):
        return ";"  # A single column with decimal commas.
    if 2 * line_counts[delimiter] < len(sample) and _is_space_delimited(sample):
        return " "
    return delimiter if line_counts[delimiter] else ","


def _is_space_delimited(sample: Sequence[str]) -> bool:
    matching = [line for line in sample if _SPACE_DELIMITED_CELLS.search(line)]
    if 2 * len(matching) < len(sample):
        return False
    # A single column of labels such as "Site 1" also matches.
    return " " in sample[0].strip() or len(matching[-1].split()) > 2 or not matching[-1].lstrip()[0].isalpha()


def infer_decimal_separator(find_texts: Callable[[str], Iterable[str]], delimiter: str) -> str:
    """The separator for which more distinct cells are evidence, or "" if a semicolon-delimited file has none.

    `find_texts` returns the file's cells that contain a given character. 1,234 and 1.234 are evidence for neither.
    """

    def count_evidence(separator: str) -> int:
        matches = filter(None, map(_DECIMAL_NUMBER[separator].fullmatch, find_texts(separator)))
        evidence = (match for match in matches if not AMBIGUOUS_NUMBER.fullmatch(match[1].strip()))
        return len(list(islice(evidence, MAX_EVIDENCE_COUNT)))

    comma_count = count_evidence(",")
    if not comma_count and delimiter != ";":
        return "."
    point_count = count_evidence(".")
    if comma_count or point_count:
        return "," if comma_count >= point_count else "."
    return ""
