"""The rows that a clustering fits: distinct, weighted by frequency, and in canonical order."""

from typing import NamedTuple

import numpy as np

from ordina.analyses.inputs.sources import ResolvedSource
from ordina.core.arrays import Int64Vector
from ordina.core.clustering.distinct_rows import WeightedRows, collapse_rows, convert_to_frequencies
from ordina.core.clustering.row_hashes import hash_rankings, hash_table_rows, rank_names
from ordina.core.table.table import Table


class ClusteredRows(NamedTuple):
    """The distinct rows in canonical order, weighted by frequency. Those of weight 0 are assigned after the fit."""

    distinct: WeightedRows
    positions: Int64Vector  # For each input row, into `distinct`.
    table: Table | None  # The compared columns of the input rows.


def find_clustered_rows(resolved: ResolvedSource, min_distinct_count: int) -> ClusteredRows:
    """Collapse duplicate rows, unless fewer than `min_distinct_count` would remain. Near-empty rows get weight 0."""
    # With `axis` columns, the cells of a row are in the order of the input's rows, so only its name identifies it.
    source, table = resolved.source, resolved.compared_table if resolved.fitted_source else None
    weights = np.ones(source.row_count)
    if resolved.row_weights is not None:
        weights = convert_to_frequencies(resolved.row_weights).copy()
    weights[resolved.near_empty_row_indices] = 0
    if table:
        table = table.select_columns([index for index, column in enumerate(table.columns) if column.weight > 0])
        keys = hash_table_rows(table)
    elif resolved.rankings and resolved.fitted_source:
        keys = hash_rankings(resolved.rankings)
    else:
        keys = rank_names(source.ids).astype(np.uint64)
    distinct, positions = collapse_rows(keys, weights)
    if np.count_nonzero(distinct.weights) < min_distinct_count:
        distinct, positions = collapse_rows(np.lexsort((rank_names(source.ids), keys)).argsort(), weights)
    return ClusteredRows(distinct, positions, table)
