"""Selection of columns by name or glob pattern."""

import fnmatch
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from ordina.core.errors import InputError, format_value, format_values
from ordina.core.runtime.progress import get_progress_monitor

MAX_PATTERN_COUNT = 200  # Each pattern is tried on every name; exact names are not limited.
MAX_SEARCHED_NAMES = 2_000
_WILDCARD = re.compile(r"[*?\[]")


def match_pattern(pattern: str, indices_by_name: Mapping[str, int]) -> list[int]:
    """Return the index of the name that equals `pattern`, or else those of the names that match it as a glob."""
    if pattern in indices_by_name:
        return [indices_by_name[pattern]]
    if not _WILDCARD.search(pattern):
        return []
    get_progress_monitor().raise_if_cancelled()
    # Names such as "Q1 [price]" are common, so brackets are literal unless that matches nothing.
    for glob in (pattern.replace("[", "[[]"), pattern):
        match = re.compile(fnmatch.translate(glob)).match
        if indices := [index for name, index in indices_by_name.items() if match(name)]:
            break
    return indices


def select_names(names: Sequence[str], select: Sequence[str] | None, exclude: Sequence[str] | None) -> list[int]:
    """Return the increasing indices of the `names` that match `select` (by default, all) and not `exclude`."""
    if not select and not exclude:
        return list(range(len(names)))
    indices_by_name = {name: index for index, name in enumerate(names)}
    selected = _match_patterns(select, indices_by_name, "select") if select else set(range(len(names)))
    return sorted(selected - _match_patterns(exclude or (), indices_by_name, "exclude"))


def describe_similar_names(name: str, names: Sequence[str]) -> str:
    """Return a sentence that lists the `names` closest to an unknown `name`, or else the first few."""
    names_by_key = {other[:100].casefold(): other for other in names[:MAX_SEARCHED_NAMES]}
    if keys := get_close_matches(name[:100].casefold(), names_by_key):
        return f"Similar names are {format_values([names_by_key[key] for key in keys])}."
    return f"The names are {format_values(names, 12)}."


def _match_patterns(patterns: Sequence[str], indices_by_name: Mapping[str, int], field: str) -> set[int]:
    matched_indices, pattern_count = set(), 0
    for pattern in patterns:
        pattern_count += pattern not in indices_by_name
        if pattern_count > MAX_PATTERN_COUNT:
            raise InputError(f"`{field}` has more than {MAX_PATTERN_COUNT} patterns. List exact names.", field=field)
        if not (indices := match_pattern(pattern, indices_by_name)):
            hint = describe_similar_names(pattern, list(indices_by_name))
            raise InputError(f"`{field}` has {format_value(pattern)}, which matches no name. {hint}", field=field)
        matched_indices.update(indices)
    return matched_indices
