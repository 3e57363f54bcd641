"""Hashes of the rows of a table or of rankings, which do not depend on the order of the rows."""

from collections.abc import Sequence

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector, UInt64Vector
from ordina.core.dissimilarity.rankings.lists import compute_canonical_rows
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.table.table import Table

CELLS_PER_CHUNK = 2**16
_HASH_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)  # SplitMix64's.


def rank_names(names: Sequence[str]) -> Int64Vector:
    """Rank `names` from 0 by length and then by code point, which keeps "1", "2", …, "10" in numeric order."""
    return np.argsort(sorted(range(len(names)), key=lambda index: (len(names[index]), names[index])))


def hash_table_rows(table: Table) -> UInt64Vector:
    """Hash each row. Columns and levels enter by name, because their indices can depend on the row order."""
    level_ranks = {
        index: np.append(rank_names(list(map(repr, column.levels))), -1)
        for index, column in enumerate(table.columns)
        if column.type != "numeric"
    }
    column_ranks = rank_names([column.name for column in table.columns])

    def hash_chunk(rows: slice) -> UInt64Vector:
        cells = table.values[rows] + 0.0  # A copy, in which −0 is 0.
        for index, ranks in level_ranks.items():
            cells[:, index] = ranks[np.fmax(cells[:, index], -1).astype(np.int64)]
        cells[np.isnan(cells)] = np.nan
        return _hash_cells(cells, column_ranks)

    rows_per_chunk = max(CELLS_PER_CHUNK // len(table.columns), 1024 if level_ranks else 1)
    return np.concatenate(parallel_map(hash_chunk, split_range(len(table.values), rows_per_chunk)))


def hash_rankings(rankings: ParsedRankings) -> UInt64Vector:
    """Hash each ranking. Items enter by name, because their indices can depend on the row order."""
    lists, item_ranks = rankings.lists, rank_names(rankings.item_names)
    row_count, max_length = lists.items.shape

    def hash_chunk(rows: slice) -> UInt64Vector:
        chunk = lists._replace(items=item_ranks[lists.items[rows]], doubled_ranks=lists.doubled_ranks[rows])
        return _hash_cells(compute_canonical_rows(chunk), np.arange(max_length))

    return np.concatenate(parallel_map(hash_chunk, split_range(row_count, 1 + CELLS_PER_CHUNK // max(max_length, 1))))


def _hash_cells(cells: Float64Matrix, column_keys: Int64Vector) -> UInt64Vector:
    """Overwrite `cells` and return 64 bits per row. Among a million distinct rows, a collision has probability 3e-8."""
    bits = cells.view(np.uint64)
    bits += (column_keys + 1).astype(np.uint64) * _HASH_MULTIPLIERS[0]
    for multiplier in _HASH_MULTIPLIERS[1:]:
        bits ^= bits >> 30
        bits *= multiplier
    bits ^= bits >> 31
    return np.asarray(bits.sum(axis=1))
