"""PrefLib's ordinal formats (.soc, .soi, .toc, .toi), in their current form and in the form used until 2022."""

import re
from collections.abc import Iterator

import numpy as np

from ordina.core.errors import format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.context import ParseContext
from ordina.io.formats.delimited import convert_to_utf8
from ordina.io.formats.stored_table import make_unique_names
from ordina.schemas.inputs import Rankings
from ordina.schemas.limits import Limits

SNIFF_BYTES = 2**16
_START = re.compile(rb"(\xef\xbb\xbf)?(\s*#|\d+\s)")
_METADATA = re.compile(rb"^# *(DATA TYPE: *(soc|soi|toc|toi)\b|ALTERNATIVE NAME \d+:)", re.MULTILINE)
# The number of alternatives, their numbered names, and the counts of voters, votes and distinct orders.
_LEGACY_HEADER = re.compile(rb"(\d{1,6})\s*\n((?:\d+,[^\n]*\n)+?)\d+, ?\d+, ?\d+\s*\n")
_ALTERNATIVE = re.compile(r"# *ALTERNATIVE NAME (\d+):(.*)")
_RANK = r"(?:\d+|\{(?:\d+(?:,\d+)*+)?\})"
_ORDER = re.compile(rf"([1-9][0-9]{{0,14}})[:,]((?:{_RANK}(?:,{_RANK})*+)?),?")


def is_preflib(data: bytes) -> bool:
    if not _START.match(data[:20]):
        return False
    head = data[:SNIFF_BYTES].removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if head.lstrip().startswith(b"#"):
        return bool(_METADATA.search(head))
    match = _LEGACY_HEADER.match(head)
    return match is not None and match[2].startswith(b"1,") and match[2].count(b"\n") == int(match[1]) > 1


def estimate_memory(data: bytes, limits: Limits) -> int:
    return 16 * len(data) + 200 * data.count(b"\n")


def read_preflib(data: bytes, context: ParseContext) -> Rankings:
    """Each line is one row, `count: 1,{2,3},4`: the alternatives from best to worst, with ties in braces."""
    context.reject_options("a PrefLib file", "transpose", "delimiter", "decimal", "missing_as_zero")
    context.implied_input = "orderings"
    lines = convert_to_utf8(data, context).decode().split("\n")
    names, first_line = _read_names(lines, context)
    rows, counts, skipped_lines = [], [], set(context.options.skip_rows)
    for line_number, line in enumerate(lines[first_line:], first_line + 1):
        if not line.strip() or line.startswith("#") or line_number in skipped_lines:
            continue
        get_progress_monitor().raise_if_cancelled()
        match = _ORDER.fullmatch("".join(line.split())) if not re.search(r"\d\s+\d", line) else None
        if match is None:
            detail = f"Line {line_number:,} is {format_value(line)}, not a count and an order such as 3: 1,{{2,3}},4."
            raise context.create_error(detail, line_number)
        try:
            rows.append(list(_parse_order(match[2], names)))
        except KeyError as error:
            detail = f"Line {line_number:,} has the alternative {format_value(error.args[0])}, which has no name."
            raise context.create_error(detail, line_number) from None
        counts.append(int(match[1]))
        context.limits.validate_limit("rows", len(rows), context.field_name)
    if not rows:
        raise context.create_error("The PrefLib file has no orders.")
    context.limits.validate_table_size(len(rows), len(names), context.field_name)
    weights = np.array(counts, np.float64)
    return Rankings.model_construct(form="orderings", rows=rows, items=list(names.values()), weights=weights)


def _read_names(lines: list[str], context: ParseContext) -> tuple[dict[str, str], int]:
    """Return the name of each alternative by its number, and the index of the first line that can hold an order."""
    if not lines[0].strip().isdigit():
        entries, first_line = [match.groups() for match in map(_ALTERNATIVE.match, lines) if match], 0
        data_type = next((line.partition(":")[2].strip() for line in lines if line.startswith("# DATA TYPE")), "soc")
        if data_type not in ("soc", "soi", "toc", "toi"):
            raise context.create_error(f"The PrefLib data type is {format_value(data_type)}, not soc, soi, toc or toi.")
    else:
        first_line = int(lines[0]) + 2
        entries = [line.partition(",")[::2] for line in lines[1 : first_line - 1]]
    context.limits.validate_limit("columns", len(entries), context.field_name)
    names = make_unique_names(name.strip().removeprefix('"').removesuffix('"') or number for number, name in entries)
    return dict(zip((number for number, _ in entries), names, strict=True)), first_line


def _parse_order(order: str, names: dict[str, str]) -> Iterator[str | list[str]]:
    for tie, number in re.findall(r"\{([\d,]+)\}|(\d+)", order):
        yield names[number] if number else [names[member] for member in tie.split(",")]
