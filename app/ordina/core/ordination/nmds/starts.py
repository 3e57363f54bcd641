"""The classical start. Like the rest of a nonmetric fit, it uses only the order of the dissimilarities."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.ordination.landmarks import fit_landmark_projection
from ordina.core.ordination.nmds.binning import BANDED_FLAG, BinnedPairs
from ordina.core.ordination.nmds.ranking import TIE_TOLERANCE
from ordina.core.ordination.nmds.tuning import INITIALIZATION
from ordina.core.runtime.threads import parallel_map, split_range

ROWS_PER_CHUNK = 4096


def compute_classical_start(
    source: DissimilaritySource, source_rows: Int64Vector, pairs: BinnedPairs, dimension_count: int
) -> Float64Matrix:
    """Apply landmark MDS, with the first shuffled rows as landmarks."""
    if pairs.known_fraction > INITIALIZATION.min_known_fraction:
        squares = _compute_landmark_ranks(source, source_rows) ** 2
    else:
        squares = _compute_landmark_path_lengths(pairs, dimension_count) ** 2
    np.fill_diagonal(squares, 0)
    projection = fit_landmark_projection(squares[np.triu_indices(squares.shape[1], 1)], dimension_count)
    return np.ascontiguousarray(projection.project_rows(squares).T)


def _compute_landmark_ranks(source: DissimilaritySource, source_rows: Int64Vector) -> Float64Matrix:
    """Return coarse ranks (row_count, landmark_count) of the dissimilarities. An unknown pair gets the median rank."""
    landmarks, level_count = source_rows[: INITIALIZATION.landmark_count], INITIALIZATION.rank_level_count
    chunks = split_range(len(source_rows), ROWS_PER_CHUNK)
    values = np.concatenate(parallel_map(lambda chunk: source.compute_block(source_rows[chunk], landmarks), chunks))
    values *= -1 if source.is_similarity else 1
    np.fill_diagonal(values, -np.inf)
    sample = np.sort(values[: INITIALIZATION.quantile_row_count], axis=None)
    sample = sample[np.isfinite(sample)]
    quantiles = sample[len(sample) * np.arange(min(level_count, len(sample))) // level_count]
    # A threshold on each side of a quantile gives its ties their mid-rank, despite rounding error.
    margins = TIE_TOLERANCE * abs(quantiles)
    thresholds = np.sort(np.concatenate([quantiles - margins, quantiles + margins]))
    return np.where(np.isnan(values), level_count, np.searchsorted(thresholds, values)) + level_count / 4


def _compute_landmark_path_lengths(pairs: BinnedPairs, dimension_count: int) -> Float64Matrix:
    """Return shortest paths (row_count, landmark_count) over the known pairs, as in Isomap.

    If only near pairs are known, any other start folds the configuration.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    codes, row_count = pairs.codes[: int(INITIALIZATION.graph_diagonal_count / pairs.known_fraction)], pairs.row_count
    diagonals, first_rows = np.nonzero(codes)
    second_rows = (first_rows + pairs.offsets[diagonals]) % row_count
    cells = codes[diagonals, first_rows] & (BANDED_FLAG - 1)
    cell_sizes = np.bincount(cells)
    # In k dimensions, the fraction of pairs within a distance grows as its k-th power.
    lengths = ((cell_sizes.cumsum() - cell_sizes / 2) / len(cells)) ** (1 / max(dimension_count, 2))
    graph = csr_array((lengths[cells], (first_rows, second_rows)), shape=(row_count, row_count))
    landmarks = np.arange(min(INITIALIZATION.landmark_count, row_count))
    paths: Float64Matrix = dijkstra(graph, directed=False, indices=landmarks).T
    return np.where(np.isinf(paths), paths[np.isfinite(paths)].mean(), paths)
