"""The check for abundances that are missing where they are probably absent."""

import numpy as np

from ordina.io.checks.table import CheckedTable, Problem

MIN_UNKNOWN_FRACTION, MIN_UNKNOWN_COUNT = 1 / 3, 6


def check_unknown_abundances(table: CheckedTable) -> Problem | None:
    """Abundances have no 0 and many nulls or NAs, as a pivot in pandas or R leaves them.

    Compared only where both have a value, any two rows would share all their species.
    """
    context, is_number = table.context, table.is_open_number
    if not context.usage.is_abundance or context.options.missing_as_zero is not None or context.format == "json":
        return None
    if not (table.minima[is_number] > 0).any() or (table.minima[is_number] <= 0).any():
        return None
    is_unknown = np.isnan(table.grid.values) & is_number
    unknown_count = int(is_unknown.sum())
    if unknown_count < max(MIN_UNKNOWN_COUNT, MIN_UNKNOWN_FRACTION * table.row_count * int(is_number.sum())):
        return None
    if context.usage.missing_values or any(spec and spec.missing for spec in table.specs):
        return None
    suggestions = [
        context.create_suggestion("A missing cell is an absence, or 0", missing_as_zero=True),
        context.create_suggestion("A missing cell is unknown", missing_as_zero=False),
    ]
    detail = (
        f"The abundances have {unknown_count:,} missing cells and no 0, so missing may mean absent. "
        f"Set {context.format_option('missing_as_zero')}."
    )
    return Problem(
        context.create_error(detail, None, table.names[int(is_unknown.any(axis=0).argmax())], suggestions), []
    )
