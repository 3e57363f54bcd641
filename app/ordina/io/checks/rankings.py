"""Checks of rankings. Each takes the ranks of the selected items that have no declared type."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.io.checks.missing_codes import MISSING_CODES
from ordina.io.checks.roles import create_weight_error, is_survey_weight, is_weight_name
from ordina.io.context import ParseContext
from ordina.schemas.inputs import Rankings, apply_declarations


class RankTable(NamedTuple):
    ranks: Float64Matrix  # NaN where an item is unranked.
    names: list[str]
    ids: list[str] | None
    context: ParseContext

    def get_id(self, row: int) -> str:
        return self.ids[row] if self.ids else str(row + 1)


def validate_rankings(rankings: Rankings, context: ParseContext) -> None:
    """Raise the first problem of `RANK_CHECKS`, or that of empty rankings."""
    if rankings.form == "orderings":
        is_empty = np.array([not row for row in rankings.rows], bool)
        item_count = len(rankings.items or ()) or sum(map(len, rankings.rows))
    else:
        names = list(map(str, rankings.items or ()))
        selected_names = set(context.usage.select_names(names))
        declarations = apply_declarations(context.options.columns, names)[0]
        selected = [index for index, name in enumerate(names) if name in selected_names]
        indices = [index for index in selected if index not in declarations or not declarations[index].type]
        table = RankTable(rankings.rows[:, indices], [names[index] for index in indices], rankings.ids, context)
        for check in RANK_CHECKS if indices else ():
            if error := check(table):
                raise error
        is_empty, item_count = np.isnan(rankings.rows[:, selected]).all(axis=1), len(selected)
    if context.usage.embeds_rows and "min_row_coverage" not in context.usage.options and 0 < is_empty.mean() < 1:
        rows = np.flatnonzero(is_empty).tolist()
        ids = [rankings.ids[row] if rankings.ids else str(row + 1) for row in rows]
        coverage = 10.0 ** -len(str(item_count))  # Less than one item.
        suggestions = [Suggestion(message="Drop the rows that rank nothing", options={"min_row_coverage": coverage})]
        if context.usage.options.get("unranked") == "last":
            message = "Keep them as rankings in which all items are tied"
            suggestions.append(Suggestion(message=message, options={"min_row_coverage": 0}))
        detail = f"The rows {format_values(ids)} rank no item, and would form a group of their own."
        raise context.create_error(detail, ids[0], suggestions=suggestions)


def check_weight_items(table: RankTable) -> InputError | None:
    indices = [
        index
        for index, name in enumerate(table.names)
        if is_weight_name(name) and is_survey_weight(name, table.ranks[:, index], is_survey=True)
        if not _is_part_of_rankings(table, index)
    ]
    if not indices:
        return None
    is_complete = not np.isnan(table.ranks[:, indices[0]]).any()
    return create_weight_error(table.context, [table.names[index] for index in indices], is_complete)


def check_other_variables(table: RankTable) -> InputError | None:
    """Most columns hold ranks from 1 to the item count, and another holds larger numbers, such as ages."""
    is_large = (table.ranks > len(table.names)) & ~np.isin(table.ranks, MISSING_CODES)
    is_variable = 2 * is_large.sum(axis=0) > (~np.isnan(table.ranks)).sum(axis=0)
    if (
        not is_variable.any()
        or is_large[:, ~is_variable].any()
        or np.count_nonzero(~is_variable) < max(3, int(is_variable.sum()))
    ):
        return None
    names = [table.names[index] for index in np.flatnonzero(is_variable).tolist()]
    suggestions = [
        table.context.create_suggestion(message, columns=[{"name": name, "type": column_type} for name in names])
        for message, column_type in ((f"Leave out {format_values(names)}", "ignore"), ("They are ranks", "numeric"))
    ]
    detail = f"Column {format_values(names)} holds numbers above the item count, so it may not be an item."
    return table.context.create_error(detail, column=names[0], suggestions=suggestions)


def check_unranked_codes(table: RankTable) -> InputError | None:
    """0 or 99 marks unranked items. Ranks that start at 0 have it once in every row."""
    ranks, context = table.ranks, table.context
    zero_counts = (ranks == 0).sum(axis=1)
    is_code = np.isin(ranks, [code for code in MISSING_CODES if not 0 < code <= 2 * len(table.names)])
    if (ranks[~is_code] > len(table.names)).any() or (ranks[~is_code] < 0).any():
        return None  # Scores, and not ranks.
    if zero_counts.max() > 1 or (zero_counts.any() and (np.fmin.reduce(ranks, axis=1) == 1).any()):
        is_code |= ranks == 0
    if not is_code.any():
        return None
    codes = [f"{code:.0f}" for code in np.unique(ranks[is_code]).tolist()]
    subject = ", ".join(codes)
    row, index = divmod(int(is_code.argmax()), len(table.names))
    names = [table.names[index] for index in np.flatnonzero(is_code.any(axis=0)).tolist()]
    missing: dict[str, Any] = {"columns": [{"name": name, "missing": codes} for name in names]}
    if not context.usage.has_metadata and not context.usage.design_columns:
        missing = {"missing_values": codes}
    policies = {", and is tied last": {"unranked": "last"}, ", and is not compared": {"unranked": "ignore"}}
    suggestions = [
        Suggestion(message=f"{subject} means that an item is unranked{effect}", options=missing | options)
        for effect, options in ({"": {}} if "unranked" in context.usage.options else policies).items()
    ]
    columns = [{"name": name, "type": "numeric"} for name in names]
    suggestions.append(context.create_suggestion(f"{subject} is a rank", columns=columns))
    detail = (
        f"Row {format_value(table.get_id(row))} gives {format_value(table.names[index])} the rank "
        f"{ranks[row, index]:.0f}, which may mean that it is unranked."
    )
    return context.create_error(detail, table.get_id(row), table.names[index], suggestions)


RANK_CHECKS: list[Callable[[RankTable], InputError | None]] = [
    check_weight_items,
    check_other_variables,
    check_unranked_codes,
]


def _is_part_of_rankings(table: RankTable, index: int) -> bool:
    """Whether a column holds ranks that no other item of its row has, as an item named "weight" would."""
    values = table.ranks[:, [index]]
    return not (values % 1 > 0).any() and bool(((table.ranks == values).sum(axis=1) <= 1).mean() > 0.9)
