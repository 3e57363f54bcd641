"""Column declarations: their validation, and their conversion to and from resolved columns."""

from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from ordina.core.errors import InputError, format_value
from ordina.core.table.encoding import LevelIndex
from ordina.core.table.table import Column
from ordina.schemas.inputs import ColumnSpec

MAX_DESCRIBED_CATEGORIES = 100
_TYPES_BY_OPTION = {
    "levels": ("ordinal", "binary", "categorical", "multiple_choice"),
    "separator": ("multiple_choice",),
    "scoring": ("ordinal",),
    "asymmetric": ("binary",),
    "transform": ("numeric",),
}


def describe_columns(columns: Sequence[Column]) -> list[dict[str, Any]]:
    """Convert resolved columns to the declarations that would reproduce them."""
    return list(map(_describe_column, columns))


def _describe_column(column: Column) -> dict[str, Any]:
    description: dict[str, Any] = {"name": column.name, "type": column.type, "weight": column.weight}
    if column.type == "numeric" and not (column.transform or column.missing or column.label):
        return description
    levels = column.choices if column.type == "multiple_choice" else column.levels
    if levels and (column.type in ("ordinal", "binary") or len(levels) <= MAX_DESCRIBED_CATEGORIES):
        description["levels"] = list(levels)
    if column.separator:
        description["separator"] = column.separator
    if column.label:
        description["label"] = column.label
    if column.type == "ordinal":
        description["scoring"] = column.scoring
    if column.type == "binary":
        description["asymmetric"] = column.asymmetric
    if column.transform:
        description["transform"] = list(column.transform)
    if column.missing:
        description["missing"] = list(column.missing)
    return description


def create_column(spec: ColumnSpec) -> Column:
    return Column(
        spec.name,
        "numeric" if spec.type is None or spec.type == "id" or spec.type == "ignore" else spec.type,
        1.0 if spec.weight is None else spec.weight,
        spec.levels or (),
        spec.scoring or "declared",
        bool(spec.asymmetric),
        spec.transform or (),
        spec.missing or (),
        label=spec.label,
        separator=spec.separator,
    )


def validate_specs(specs: Collection[ColumnSpec], field: str) -> None:
    id_names = [spec.name for spec in specs if spec.type == "id"]
    if len(id_names) > 1:
        reject_column(id_names[1], field, "is a second column of type `id`. Give all but one the type `ignore`.")
    for spec in specs:
        name = spec.name
        if spec.levels is None:
            continue
        level_index = LevelIndex(spec.levels)
        if spec.type is None:
            reject_column(name, field, "has `levels` but no `type`. Set it to ordinal, binary or categorical.")
        if not spec.levels or len(level_index.exact_indices) < len(spec.levels):
            reject_column(name, field, "must list each of its `levels` once.")
        if spec.type == "binary" and len(spec.levels) != 2:
            reject_column(name, field, "is binary, so it takes two `levels`: absent, then present.")
        for code in spec.missing or ():
            if level_index.find_exact_index(code) is not None:
                reject_column(name, field, f"has {format_value(code)} in both `levels` and `missing`. Remove one.")


def validate_column_options(spec: ColumnSpec, column: Column, field: str) -> None:
    for option, types in _TYPES_BY_OPTION.items():
        if getattr(spec, option) and column.type not in types:
            reason = f"is {column.type}, so `{option}` cannot apply. Remove it, or change the `type`."
            reject_column(spec.name, field, reason)


def reject_column(name: str, field: str, reason: str) -> NoReturn:
    raise InputError(f"Column {format_value(name)} {reason}", field=f"{field}.columns", column=name)
