"""Reads SPSS and Stata files with pyreadstat."""

import io
from typing import Any

import numpy as np
import pyreadstat

from ordina.io.workers import SizeValidator


def parse_file(data: bytes, validate_size: SizeValidator, is_spss: bool) -> dict[str, Any]:
    """Return the `variables`. Their `values` are float64 bytes with NaN for missing, or a list of strings and None."""
    read_file: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    _, metadata = read_file(io.BytesIO(data), metadataonly=True, output_format="dict")
    validate_size(metadata.number_rows or 1, metadata.number_columns)
    # Stata's codes .a to .z are always missing. Those of SPSS are ordinary values, and are reported with the variable.
    columns, metadata = read_file(io.BytesIO(data), user_missing=is_spss, output_format="dict")
    variables = []
    for name, values in columns.items():
        types = set(map(type, values)) - {type(None)}
        is_numeric = types <= {int, float}
        variables.append(
            {
                "name": str(name),
                "label": metadata.column_names_to_labels.get(name),
                "values": (
                    np.array(values, np.float64).tobytes()
                    if is_numeric
                    else [None if value is None else str(value) for value in values]
                ),
                "is_temporal": not is_numeric and str not in types,
                "measure": metadata.variable_measure.get(name),
                "value_labels": metadata.variable_value_labels.get(name, {}),
                "missing_ranges": [(bounds["lo"], bounds["hi"]) for bounds in metadata.missing_ranges.get(name, ())],
            }
        )
    return {"variables": variables, "row_count": len(next(iter(columns.values()), ()))}
