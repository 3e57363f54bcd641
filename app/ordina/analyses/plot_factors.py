"""The categorical columns that are kept with a result, so that a figure's `shape` can be chosen after the analysis."""

from typing import Any

import numpy as np

from ordina.analyses.inputs.design import Factor
from ordina.analyses.inputs.metadata import Variable
from ordina.analyses.inputs.rows import ResolvedRows
from ordina.core.runtime.threads import split_range

MAX_LEVELS = 127  # Codes are stored in one byte.
MAX_NUMERIC_LEVELS = 12  # A numeric metadata column with no more distinct values may be a code.
MAX_COLUMNS, MAX_CELLS = 1000, 20_000_000
CELLS_PER_CHUNK = 100_000
TYPE_PRIORITIES = {"categorical": 0, "binary": 1, "ordinal": 2}


def collect_plot_factors(resolved: ResolvedRows) -> dict[str, Any]:
    """Return `{"factors": {names, levels, codes}}` for `AnalysisOutput.drawing`, or `{}` if there are none.

    `codes` has shape (row_count, factor_count), and holds indices into each factor's `levels`, or −1 where missing.
    Columns that are not compared come first, because the limits drop the last.
    """
    row_count = len(resolved.ids)
    max_count = min(MAX_COLUMNS, MAX_CELLS // row_count)
    variables = resolved.metadata.variables
    if resolved.options.get("axis") != "columns":  # Otherwise the table's columns do not describe the points.
        variables = resolved.read_excluded_variables() | resolved.read_unselected_variables() | variables
    factors = list(filter(None, map(_encode_factor, variables.values())))[:max_count]
    names, levels = [factor.column_name for factor in factors], [list[Any](factor.level_names) for factor in factors]
    table, indices = resolved.compared_table, []
    if table:
        indices = [
            index
            for index, column in enumerate(table.columns)
            if column.type in TYPE_PRIORITIES and len(column.levels) <= MAX_LEVELS and column.name not in variables
        ]
        indices = sorted(indices, key=lambda index: TYPE_PRIORITIES[table.columns[index].type])[
            : max_count - len(names)
        ]
    if not (factors or indices):
        return {}
    codes = np.empty((row_count, len(factors) + len(indices)), np.int8)
    for index, factor in enumerate(factors):
        codes[:, index] = factor.codes
    if table and indices:
        names += [table.columns[index].name for index in indices]
        levels += [list(table.columns[index].levels) for index in indices]
        for rows in split_range(row_count, 1 + CELLS_PER_CHUNK // len(indices)):
            codes[rows, len(factors) :] = np.fmax(table.values[rows].take(indices, axis=1), -1)
    return {"factors": {"names": names, "levels": levels, "codes": codes}}


def _encode_factor(variable: Variable) -> Factor | None:
    max_level_count = MAX_NUMERIC_LEVELS if variable.column.type == "numeric" else MAX_LEVELS
    if len(np.unique(variable.values[:1000])) > max_level_count + 1:  # Rejects a continuous column without a full sort.
        return None
    factor = Factor.from_variable(variable)
    return factor if 0 < len(factor.level_names) <= max_level_count else None
