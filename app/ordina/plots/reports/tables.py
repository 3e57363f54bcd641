"""Formatting of result tables for a report."""

import math
from collections.abc import Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ordina.plots.clusters import describe_profile_column, select_distinctive_columns
from ordina.plots.rendering import Fields
from ordina.plots.wording import format_p_value, is_significant

MAX_TABLE_ROWS, MAX_TABLE_COLUMNS = 500, 25
MAX_PROFILE_ROWS, MAX_SIMPER_ROWS = 20, 10
# The headers that are not the column's name in sentence case.
HEADERS = {
    "id": "Row",
    "degrees_of_freedom": "df",
    "sum_of_squares": "SS",
    "r_squared": "R²",
    "f": "F",
    "r": "R",
    "p_value": "p",
    "adjusted_p_value": "Adjusted p",
    "indval": "IndVal",
    "kendall_w": "Kendall's W",
    "first_choice_fraction": "First choices",
    "cumulative_fraction": "Cumulative",
    "explained_fraction": "Explained",
}


class Cell(NamedTuple):
    text: str
    is_significant: bool = False


class FormattedTable(NamedTuple):
    headers: list[str]
    is_text: list[bool]  # By column.
    rows: list[tuple[Cell, ...]]
    total_row_count: int


def format_table(table: Fields, names: Sequence[str] = (), max_row_count: int = MAX_TABLE_ROWS) -> FormattedTable:
    """Format the first rows of those columns `names` that `table` has, or of all its columns."""
    names = [name for name in names or table if name in table][:MAX_TABLE_COLUMNS]
    columns = [table[name][:max_row_count] for name in names]
    # If p-values were adjusted, only the adjusted ones are emphasized.
    tested_name = "adjusted_p_value" if "adjusted_p_value" in names else "p_value"
    cells = [
        [Cell(_format_cell(name, value), name == tested_name and is_significant(value)) for value in column]
        for name, column in zip(names, columns, strict=True)
    ]
    return FormattedTable(
        headers=[HEADERS.get(name, name.replace("_", " ").replace("axis", "axis ").capitalize()) for name in names],
        is_text=[any(isinstance(value, str) for value in column) for column in columns],
        rows=list(zip(*cells, strict=True)),
        total_row_count=len(table[names[0]]),
    )


def _format_cell(name: str, value: Any) -> str:
    match value:
        case str():
            return value
        case bool() | np.bool_():
            return "yes" if value else "no"
        case Integral():
            return f"{value:,}"
        case _ if value is None or math.isnan(value):
            return "–"
        case _ if name.endswith("p_value"):
            return format_p_value(value)
        case _ if name.endswith("fraction"):
            return f"{value:.1%}"
        case _ if 1e3 <= abs(value) < 1e12 or (
            name.endswith(("weight", "distance", "bound")) and value % 1 == 0 and value < 1e12
        ):
            return f"{value:,.0f}"
        case _:
            return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e3 else f"{value:.2e}"


def select_rows(table: Fields, keys: Any, count: int = 10) -> dict[str, list[Any]]:
    """Return the `count` rows of `table` that have the smallest `keys`."""
    rows = np.argsort(keys, kind="stable")[:count].tolist()
    return {name: [column[row] for row in rows] for name, column in table.items()}


def compute_group_means(values: Any, labels: Any) -> Any:
    return np.bincount(labels, values) / np.bincount(labels)


def tabulate_profile(profile: Fields) -> dict[str, Sequence[Any]]:
    columns = select_distinctive_columns(profile, MAX_PROFILE_ROWS)
    texts = list(map(describe_profile_column, columns))
    table = {name: [row[index] for row in texts] for index, name in enumerate(("column", "cluster", "all_rows"))}
    return {**table, "effect_size": [column["effect_size"] for column in columns]}


def tabulate_simper(pair: Fields) -> dict[str, Any]:
    """Return the columns that contribute most to the dissimilarity of one pair of groups."""
    names, contributions = zip(*islice(pair["contributions"].items(), MAX_SIMPER_ROWS), strict=True)
    fractions = np.cumsum(contributions) / (pair["dissimilarity"] or 1)
    return {"column": names, "contribution": contributions, "cumulative_fraction": fractions}
