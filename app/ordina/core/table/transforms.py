"""Transforms of numeric columns. Their parameters are fitted to the observations and reused for queries."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import InputError, Suggestion, format_value
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.table.table import Table, Transform
from ordina.core.table.validation import validate_cells


class TransformDefinition(NamedTuple):
    apply: Callable[..., Float64Matrix]  # Takes the values (rows × columns), and the parameters as keywords.
    fit: Callable[[Float64Matrix], dict[str, Any]] = lambda _: {}  # Returns the fitted parameters.
    exclusive_minimum: float | None = None  # If None, the domain is all nonnegative values.
    is_row_wise: bool = False  # A cell's result depends on the other cells of its row.
    takes_pseudocount: bool = False
    removes_row_total: bool = False  # Multiplying a row by a constant does not change the result.


class TransformStep(NamedTuple):
    """One fitted transform of some columns."""

    name: Transform
    column_indices: Sequence[int]
    parameters: Mapping[str, Any]
    pseudocount: float = 0  # Added to every value first.


def divide_by_row_totals(values: Float64Matrix) -> Float64Matrix:
    """Convert nonnegative rows to proportions. Missing cells are skipped, and a row of zeros is unchanged."""
    values, _ = rescale_by_power_of_two(values, np.fmax.reduce(values, axis=1, keepdims=True, initial=0))
    totals = np.nansum(values, axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)


def _fit_wisconsin(values: Float64Matrix) -> dict[str, Any]:
    return {"column_maxima": np.fmax.reduce(values, axis=0, initial=0)}


def _apply_wisconsin(values: Float64Matrix, column_maxima: Float64Vector) -> Float64Matrix:
    """Wisconsin double standardization: divide by the column maxima, then by the row totals."""
    with np.errstate(over="ignore"):
        fractions = values / np.where(column_maxima > 0, column_maxima, 1)
        return divide_by_row_totals(np.minimum(fractions, np.finfo(float).max))


def _apply_clr(values: Float64Matrix) -> Float64Matrix:
    """The centered log ratio (Aitchison 1986): each logarithm minus the mean logarithm of the row's known cells."""
    logarithms = np.log(values)
    known_counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    return logarithms - np.nansum(logarithms, axis=1, keepdims=True) / np.maximum(known_counts, 1)


TRANSFORMS: dict[Transform, TransformDefinition] = {
    "sqrt": TransformDefinition(np.sqrt),
    "log": TransformDefinition(np.log, exclusive_minimum=0, takes_pseudocount=True),
    "log1p": TransformDefinition(np.log1p, exclusive_minimum=-1),
    "presence": TransformDefinition(np.sign),
    "row_total": TransformDefinition(divide_by_row_totals, is_row_wise=True, removes_row_total=True),
    "hellinger": TransformDefinition(
        lambda values: np.sqrt(divide_by_row_totals(values)), is_row_wise=True, removes_row_total=True
    ),
    "wisconsin": TransformDefinition(_apply_wisconsin, _fit_wisconsin, is_row_wise=True, removes_row_total=True),
    "clr": TransformDefinition(
        _apply_clr, exclusive_minimum=0, is_row_wise=True, takes_pseudocount=True, removes_row_total=True
    ),
}


def fit_transforms(
    table: Table, names: Sequence[Transform], pseudocount: float = 0
) -> tuple[list[TransformStep], Table]:
    """Fit and apply each column's own transforms, and then `names` on all numeric columns.

    `pseudocount` is added before each logarithm. Returns the fitted steps and the transformed table.
    """
    steps = []
    for name, column_indices in _list_transforms(table, names):
        subtable = table.select_columns(column_indices)
        definition = TRANSFORMS[name]
        parameters = definition.fit(subtable.values)
        steps.append(TransformStep(name, column_indices, parameters, pseudocount * definition.takes_pseudocount))
        table = _apply_step(table, subtable, steps[-1])
    if pseudocount and not any(step.pseudocount for step in steps):
        raise InputError(
            "`pseudocount` applies only with the `transform` `clr` or `log`. Remove it.", field="pseudocount"
        )
    return steps, table


def apply_transforms(table: Table, steps: Sequence[TransformStep]) -> Table:
    for step in steps:
        table = _apply_step(table, table.select_columns(step.column_indices), step)
    return table


def _list_transforms(table: Table, names: Sequence[Transform]) -> list[tuple[Transform, list[int]]]:
    """Return (transform, column indices) pairs in order. Columns with equal declarations are transformed together."""
    column_groups = defaultdict(list)
    for index, column in enumerate(table.columns):
        for order, name in enumerate(column.transform) if column.transform else ():
            if TRANSFORMS[name].is_row_wise:
                raise InputError(
                    f"`{name}` is computed across a row, so it cannot apply to column {format_value(column.name)} "
                    "alone. Move it to the request's `transform`.",
                    field=f"{table.field}.columns",
                    column=column.name,
                )
            column_groups[order, name].append(index)
    transforms = [(name, indices) for (_, name), indices in sorted(column_groups.items())]
    if names:
        numeric_indices = [index for index, column in enumerate(table.columns) if column.type == "numeric"]
        if not numeric_indices:
            raise InputError("`transform` applies to numeric columns, and there is none. Remove it.", field="transform")
        transforms += [(name, numeric_indices) for name in names]
    return transforms


def _apply_step(table: Table, subtable: Table, step: TransformStep) -> Table:
    """Return `table` with the step applied to `subtable`, which holds the step's columns."""
    definition = TRANSFORMS[step.name]
    name, values, minimum = step.name, subtable.values, definition.exclusive_minimum
    if minimum is None or definition.takes_pseudocount:
        validate_cells(subtable, values < 0, f"`{name}` takes no negative value. Correct it, or remove the transform.")
    if step.pseudocount:
        values = values + step.pseudocount
    elif definition.takes_pseudocount:
        hint = f"`{name}` needs values above 0. For counts with zeros, set `pseudocount`."
        suggestion = Suggestion(message="Add 1 to every value before the logarithm", options={"pseudocount": 1})
        validate_cells(subtable, values == 0, hint, [suggestion] if table.field != "queries" else [])
    elif minimum is not None:
        hint = f"`{name}` needs values above {minimum}. Correct it, or remove the transform."
        validate_cells(subtable, values <= minimum, hint)
    transformed_values = definition.apply(values, **step.parameters)
    if subtable is table:
        return table.replace_values(transformed_values)
    values = table.values.copy()
    values[:, step.column_indices] = transformed_values
    return table.replace_values(values)
