"""Passes over a large matrix that use every thread."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.runtime.threads import parallel_map, split_range

CELLS_PER_CHUNK = 2**18


def split_rows(shape: tuple[int, ...]) -> list[slice]:
    """Split the rows of a matrix into spans of about `CELLS_PER_CHUNK` cells."""
    return split_range(shape[0], 1 + CELLS_PER_CHUNK // max(shape[1], 1))


def reduce_columns(
    reduce_rows: Callable[[NDArray[Any]], NDArray[Any]], cells: NDArray[Any], combine: np.ufunc
) -> NDArray[Any]:
    """One value for each column of `cells`: `reduce_rows` of each chunk of rows, combined with `combine`."""
    spans = split_rows(cells.shape)
    if len(spans) < 2 or len(cells) < cells.shape[1]:  # In a wide matrix, the partial results would be large.
        return reduce_rows(cells)
    return np.asarray(combine.reduce(parallel_map(lambda rows: reduce_rows(cells[rows]), spans)))
