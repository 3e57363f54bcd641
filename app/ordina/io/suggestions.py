"""Construction of suggestions, and their application to a request's options."""

from collections.abc import Mapping, Sequence
from typing import Any

from ordina.core.errors import Suggestion
from ordina.io.context import ParseContext
from ordina.schemas.sources import RankingOptions, TableOptions

_COLUMN_SELECTION = ("select", "exclude", "min_row_coverage", "min_column_occurrences")
_TABLE_OPTIONS = TableOptions.model_fields.keys() - RankingOptions.model_fields.keys() - {"seed"}
# By kind of input, the options of a table that it rejects.
_INAPPLICABLE_OPTIONS = {
    "dissimilarities": {"metric", *_TABLE_OPTIONS, *_COLUMN_SELECTION},
    "similarities": {"metric", *_TABLE_OPTIONS, *_COLUMN_SELECTION},
    "ranks": {"metric", *_TABLE_OPTIONS},
    "orderings": {"metric", *_TABLE_OPTIONS},
}


def merge_options(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `options` with `changes` applied.

    Lists are merged by union, and column declarations by name and then by field. Any other value is replaced, and
    None removes an option.
    """
    merged = dict(options)
    for name, value in changes.items():
        if value is None:
            merged.pop(name, None)
        elif not (isinstance(value, list) and isinstance(previous := options.get(name), list)):
            merged[name] = value
        elif name.endswith("columns") and any(isinstance(entry, dict) for entry in value):
            specs: dict[str, dict[str, Any]] = {}
            for entry in (*previous, *value):
                spec = {"name": entry} if isinstance(entry, str) else entry
                specs[spec["name"]] = specs.get(spec["name"], {}) | spec
            merged[name] = list(specs.values())
        else:
            merged[name] = list(dict.fromkeys([*previous, *value]))
    return merged


def complete_suggestion(suggestion: Suggestion, options: Mapping[str, Any]) -> Suggestion:
    """Extend the lists in `suggestion` with the entries of the request's `options`, which they will replace."""
    merged = merge_options(options, suggestion["options"])
    return Suggestion(message=suggestion["message"], options={name: merged.get(name) for name in suggestion["options"]})


def suggest_input(context: ParseContext, input_kind: str, message: str) -> list[Suggestion]:
    """Suggest a value of `input` if none was set and the analysis takes it, removing the options that it rejects."""
    usage = context.usage
    if "input" in usage.options or input_kind not in usage.input_kinds:
        return []
    removed = sorted(usage.options.keys() & _INAPPLICABLE_OPTIONS.get(input_kind, set()))
    return [Suggestion(message=message, options={"input": input_kind} | dict.fromkeys(removed))]


def suggest_skipping(context: ParseContext, axis: str, indices: Sequence[int]) -> Suggestion:
    """Suggest leaving out the file's `axis` (rows or columns) at the 0-based `indices`."""
    numbers = [index + 1 for index in indices]
    subject = f"{axis[:-1]} {numbers[0]:,}" if len(numbers) == 1 else f"these {len(numbers):,} {axis}"
    return context.create_suggestion(f"Skip {subject} of the file", **{f"skip_{axis}": numbers})
