"""Views of a dissimilarity source."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource, RowSelection


class RowSubsetSource(DissimilaritySource):
    """Some rows of a source, without its queries."""

    def __init__(self, source: DissimilaritySource, rows: Int64Vector) -> None:
        self.source, self.rows, self.ids = source, rows, [source.ids[row] for row in rows.tolist()]
        self.is_similarity, self.is_squared = source.is_similarity, source.is_squared
        self.pair_seconds, self.is_complete = source.pair_seconds, source.is_complete

    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        return self.source.compute_block(self.rows[rows], self.rows[columns])

    def find_duplicate_rows(self) -> Int64Vector:
        """Report none: every row is embedded after the subset is fitted, which gives duplicates one position."""
        return np.arange(self.row_count)


class SquareRootSource(DissimilaritySource):
    """The square roots of a source of squared distances."""

    def __init__(self, source: DissimilaritySource) -> None:
        self.source, self.ids, self.query_ids = source, source.ids, source.query_ids
        self.pair_seconds, self.is_complete = source.pair_seconds, source.is_complete

    def compute_block(self, rows: RowSelection, columns: RowSelection) -> Float64Matrix:
        return np.sqrt(self.source.compute_block(rows, columns))

    def find_duplicate_rows(self) -> Int64Vector:
        return self.source.find_duplicate_rows()
