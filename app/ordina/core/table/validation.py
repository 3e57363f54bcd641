"""Validation errors that name the first invalid cell or row of a table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import BoolVector
from ordina.core.errors import InputError, Suggestion, format_value
from ordina.core.table.table import Table


def validate_cells(
    table: Table, is_invalid: NDArray[np.bool_], hint: str, suggestions: Sequence[Suggestion] = ()
) -> None:
    """Raise InputError for the first cell where `is_invalid` (rows × columns) is true. `hint` ends the message."""
    if is_invalid.any():
        row_index, column_index = divmod(int(is_invalid.argmax()), is_invalid.shape[1])
        row_id, name = table.ids[row_index], table.columns[column_index].name
        value = table.values[row_index, column_index]
        value_text = "missing" if np.isnan(value) else f"{value:.10g}"
        raise InputError(
            f"Column {format_value(name)} is {value_text} in row {format_value(row_id)}. {hint}",
            field=table.field,
            row=row_id,
            column=name,
            suggestions=suggestions,
        )


def validate_rows(table: Table, is_invalid: BoolVector, reason: str) -> None:
    """Raise InputError for the first row where `is_invalid` is true. `reason` follows the row id in the message."""
    if is_invalid.any():
        row_id = table.ids[int(is_invalid.argmax())]
        raise InputError(f"Row {format_value(row_id)} {reason}", field=table.field, row=row_id)
