"""Connectivity of the graph of known pairs. Separate components have no position relative to each other."""

from collections.abc import Sequence

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.errors import InputError, format_values
from ordina.core.ordination.nmds.diagonals import CirculantLayout
from ordina.core.runtime.kernels import kernel, kernel_helper


def compute_connected_degrees(values: Float64Matrix, layout: CirculantLayout, ids: Sequence[str]) -> Int64Vector:
    """Return each row's number of known pairs. Raises InputError unless those pairs connect all rows."""
    components, degrees = np.arange(layout.row_count), np.zeros(layout.row_count, dtype=np.int64)
    _label_components(values, layout.offsets, components, degrees)
    has_isolated_row = degrees.min() == 0
    is_disconnected = degrees == 0 if has_isolated_row else components != np.bincount(components).argmax()
    if is_disconnected.any():
        disconnected_ids = [ids[row] for row in np.sort(layout.source_rows[is_disconnected])]
        other_rows = "any other row" if has_isolated_row else "the other rows"
        raise InputError(
            f"No dissimilarity is known between {format_values(disconnected_ids)} and {other_rows}, so their relative "
            "position is undefined. Provide some of those pairs, or remove these rows.",
            row=disconnected_ids[0],
        )
    return degrees


@kernel_helper(forceinline=True)
def _find_root(parents: Int64Vector, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel()
def _label_components(values: Float64Matrix, offsets: Int64Vector, parents: Int64Vector, degrees: Int64Vector) -> None:
    """Run union-find over the known pairs, leaving each row's root in `parents` and its pair count in `degrees`."""
    row_count = component_count = len(parents)
    for diagonal in range(len(offsets)):
        for first in range(row_count):
            second = first + offsets[diagonal] - (row_count if first + offsets[diagonal] >= row_count else 0)
            is_known = not np.isnan(values[diagonal, first])
            degrees[first] += is_known
            degrees[second] += is_known
            if component_count > 1 and is_known and _find_root(parents, first) != _find_root(parents, second):
                parents[_find_root(parents, first)] = _find_root(parents, second)
                component_count -= 1
    for row in range(row_count):
        parents[row] = _find_root(parents, row)
