"""The choice of a search strategy, and the exhaustive search, which needs one tile of distances at a time."""

from collections.abc import Callable
from math import log2

import numpy as np

from ordina.core.arrays import Int64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.dissimilarity.neighbors.heaps import MISSING_INDEX, NeighborHeaps, Neighbors, push_tile
from ordina.core.dissimilarity.neighbors.kd_tree import search_kd_tree
from ordina.core.dissimilarity.neighbors.norms import NormSpace, find_norm_space
from ordina.core.dissimilarity.neighbors.shortlist import shortlist_rows
from ordina.core.dissimilarity.source import ComputedSource, DissimilaritySource, split_query_tiles
from ordina.core.runtime.threads import parallel_map, split_range

HEAP_STEP_SECONDS = 5e-9
CELL_READ_SECONDS = 4e-10
MAX_SEQUENTIAL_QUERIES = 3  # For so few, reading the reference rows in random order costs more than it saves.
MIN_SHORTLISTED_CELLS = 2**14
# The tree is faster than a scan of this many rows, times 2 to the power of the column count, at k = 10.
TREE_CANDIDATE_FACTOR = 36
TREE_CONSTRUCTION_PAIRS = 500  # The cost of construction per row, in pairs.


def find_neighbors(source: DissimilaritySource, k: int, report_progress: Callable[[float], None]) -> Neighbors:
    """Find the `k` nearest reference rows of each query, or without queries, of each reference row.

    Of equally near rows, the earlier is nearer. All strategies give identical results.
    """
    space = find_norm_space(source)
    if space and _is_tree_faster(source, space, k):
        heaps = search_kd_tree(source, space, k, report_progress)
    elif source.query_ids:
        heaps = _search_queries(source, space, k, report_progress)
    else:
        heaps = _search_all_pairs(source, k, report_progress)
    return heaps.extract_neighbors()


def estimate_search(source: DissimilaritySource, k: int) -> tuple[float, float]:
    """Estimate the number of pairs that `find_neighbors` computes, and its other work in seconds."""
    row_count, query_count, space = source.row_count, len(source.query_ids), find_norm_space(source)
    pair_count: float = query_count * row_count or count_pairs(row_count)
    if space and _is_tree_faster(source, space, k):
        search_pair_count = 2 * (query_count or row_count) * _estimate_tree_candidates(space, k)
        pair_count = search_pair_count + TREE_CONSTRUCTION_PAIRS * row_count
    # In random order, each entry of a heap is replaced about log(row_count ÷ k) times.
    seconds = (query_count or row_count) * k * log2(2 * row_count / k) * log2(2 * k) * HEAP_STEP_SECONDS
    if space:  # For a few queries, reading the reference rows from memory takes longer than the arithmetic.
        seconds += min(query_count, MAX_SEQUENTIAL_QUERIES) * space.values.size * CELL_READ_SECONDS
    return pair_count, seconds


def _estimate_tree_candidates(space: NormSpace, k: int) -> float:
    return float(TREE_CANDIDATE_FACTOR * 2.0 ** min(len(space.factors), 64) * (0.7 + 0.03 * k))


def _is_tree_faster(source: DissimilaritySource, space: NormSpace, k: int) -> bool:
    row_count, query_count = source.row_count, len(source.query_ids)
    tree_pair_count = (query_count or row_count) * _estimate_tree_candidates(space, k)
    return tree_pair_count + TREE_CONSTRUCTION_PAIRS * row_count < (query_count * row_count or count_pairs(row_count))


def _shuffle_rows(row_count: int) -> Int64Vector:
    """On sorted input, candidates would arrive nearer and nearer, and each would replace a heap's root."""
    return np.random.default_rng(0).permutation(row_count)


def _search_all_pairs(source: DissimilaritySource, k: int, report_progress: Callable[[float], None]) -> NeighborHeaps:
    heaps = NeighborHeaps.create_empty(_shuffle_rows(source.row_count), k)
    blocks = split_range(source.row_count, source.tile_side)

    def search_tile(tile: tuple[slice, slice]) -> None:
        rows, columns = heaps.rows[tile[0]], heaps.rows[tile[1]]
        push_tile(heaps, source.compute_block(rows, columns), tile[0].start, columns, tile[1].start)

    # A round-robin schedule: no two tiles of a round share a block, so no two threads update the same heap.
    for round_index in range(len(blocks)):
        report_progress(round_index / len(blocks))
        pairs = [(first, (round_index - first) % len(blocks)) for first in range(len(blocks))]
        parallel_map(search_tile, [(blocks[first], blocks[second]) for first, second in pairs if first <= second])
    return heaps


def _search_queries(
    source: DissimilaritySource, space: NormSpace | None, k: int, report_progress: Callable[[float], None]
) -> NeighborHeaps:
    row_count, query_count = source.row_count, len(source.query_ids)
    heaps = NeighborHeaps.create_empty(row_count + np.arange(query_count), k)
    if space and query_count <= MAX_SEQUENTIAL_QUERIES and space.values.size >= MIN_SHORTLISTED_CELLS:
        assert isinstance(source, ComputedSource)
        for query in range(query_count):
            columns = shortlist_rows(space, query, k, source.search_cache)
            push_tile(
                heaps, source.compute_block(heaps.rows[query : query + 1], columns), query, columns, MISSING_INDEX
            )
        return heaps
    order = np.arange(row_count) if query_count <= MAX_SEQUENTIAL_QUERIES else _shuffle_rows(row_count)

    def search_block(tiles: tuple[slice, list[slice]]) -> None:
        rows, column_ranges = tiles
        report_progress((rows.start - row_count) / query_count)
        for column_range in column_ranges:
            columns = order[column_range]
            push_tile(heaps, source.compute_block(rows, columns), rows.start - row_count, columns, MISSING_INDEX)

    parallel_map(search_block, split_query_tiles(source))
    return heaps
