"""The cells of a text file as they are written. An id or a category such as 1.10 must not become the number 1.1."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Int64Vector


class TextBlock(TypedDict):
    """Consecutive rows. Cell j of row i is the text at `indices[row_starts[i] + j]`."""

    row_starts: Int64Vector
    indices: NDArray[np.int32]
    text_bytes: NDArray[np.uint8]  # Text k is the UTF-8 between `text_offsets[k]` and `text_offsets[k + 1]`.
    text_offsets: NDArray[Any]


@dataclass(frozen=True)
class SourceTexts:
    blocks: list[TextBlock]
    shifted_row: int = -1  # The index of a row whose cells were moved one column to the right.

    def shift_row(self, row: int) -> SourceTexts:
        return replace(self, shifted_row=row)

    def get_texts(self, rows: Int64Vector, columns: Int64Vector) -> list[str]:
        """The text of the cell at each pair of row and column indices in the file."""
        first_rows = np.cumsum([0, *(len(block["row_starts"]) for block in self.blocks)])
        block_indices = np.searchsorted(first_rows, rows, side="right") - 1
        columns = columns - (rows == self.shifted_row)
        texts = np.empty(len(rows), object)
        for index in np.flatnonzero(np.bincount(block_indices)).tolist():
            block, is_in_block = self.blocks[index], block_indices == index
            cell_indices = block["row_starts"][rows[is_in_block] - first_rows[index]] + columns[is_in_block]
            text_indices, inverse = np.unique(block["indices"][cell_indices], return_inverse=True)
            starts, stops = block["text_offsets"][text_indices], block["text_offsets"][text_indices + 1]
            encoded = block["text_bytes"].data
            decoded = [
                str(encoded[start:stop], "utf-8") for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
            ]
            texts[is_in_block] = np.array(decoded, object)[inverse]
        return list(texts)
