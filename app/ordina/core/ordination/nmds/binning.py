"""Rank bins, which reduce each pair to a 16-bit code. `binned` explains how stress is computed from them.

A *bin* is a range of consecutive ranks that never splits a tie. The regression runs over *cells*. An ordinary bin has
one cell, so its pairs share a disparity. Under primary ties, the pairs of a tie may take different disparities, so a
large tie is a *banded* bin: it has `band_count` cells, and a pair's current distance selects its cell. That orders
the tie by distance without a sort.

A pair's code is the index of its bin's first cell, plus `BANDED_FLAG` for a banded bin. Code 0 is an unknown pair.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import BoolVector, Float64Vector, Int64Vector, UInt16Matrix, UInt16Vector, UInt32Vector
from ordina.core.ordination.nmds.diagonals import CirculantLayout
from ordina.core.ordination.nmds.kernels import fast_kernel
from ordina.core.ordination.nmds.ranking import PairRanking
from ordina.core.ordination.nmds.tuning import BINNING

BANDED_FLAG = 1 << 15  # `tuning.BINNING` must keep the number of cells below this.


class BinnedPairs(NamedTuple):
    row_count: int
    offsets: Int64Vector
    codes: UInt16Matrix  # (diagonal_count, padded_row_count)
    first_cells: Int64Vector  # Of each bin, followed by the total number of cells.
    band_count: int
    metric_targets: Float64Vector  # Each bin's predictor in the linear term.
    mean_degrees: Float64Vector  # Each row's known pairs per diagonal.
    known_fraction: float
    metric_weight: float  # Of the linear term: 0 for a nonmetric fit, 1 for a linear one.

    def take_diagonals(self, diagonal_count: int) -> BinnedPairs:
        """Return the first diagonals, which are a balanced sample of the pairs."""
        return self._replace(offsets=self.offsets[:diagonal_count], codes=self.codes[:diagonal_count])


def bin_pairs(
    layout: CirculantLayout,
    ranking: PairRanking,
    degrees: Int64Vector,
    has_primary_ties: bool,
    metric_values: Float64Vector | None,
) -> BinnedPairs:
    """Assign the ranked pairs to bins.

    With `metric_values`, the sorted dissimilarities, the model is linear in them. Otherwise it is nonmetric, and a
    linear term added later regresses on the ranks.
    """
    pair_count = len(ranking.slots)
    boundaries, is_banded = _compute_bin_boundaries(ranking, has_primary_ties)
    cell_budget = min(pair_count // BINNING.pairs_per_bin, BINNING.band_cell_budget)
    band_count = min(max(cell_budget // max(int(is_banded.sum()), 1), BINNING.min_band_count), BINNING.max_band_count)
    first_cells = np.concatenate([[1], np.where(is_banded, band_count, 1)]).cumsum()
    bin_codes = (first_cells[:-1] + BANDED_FLAG * is_banded).astype(np.uint16)
    codes = np.zeros((len(layout.offsets), layout.padded_row_count), dtype=np.uint16)
    _assign_codes(ranking.slots, boundaries, bin_codes, codes.ravel())
    bin_sizes = np.diff(boundaries)
    if metric_values is None:
        metric_targets = (boundaries[:-1] + bin_sizes / 2) / pair_count
    else:
        metric_targets = np.add.reduceat(metric_values, boundaries[:-1]) / bin_sizes
    return BinnedPairs(
        row_count=layout.row_count,
        offsets=layout.offsets,
        codes=codes,
        first_cells=first_cells,
        band_count=band_count,
        metric_targets=metric_targets,
        mean_degrees=degrees / len(codes),
        known_fraction=pair_count / layout.pair_count,
        metric_weight=float(metric_values is not None),
    )


def _compute_bin_boundaries(ranking: PairRanking, has_primary_ties: bool) -> tuple[Int64Vector, BoolVector]:
    """Return the first rank of each bin followed by the pair count, and whether each bin is banded."""
    pair_count, (tie_starts, tie_stops) = len(ranking.slots), ranking.tie_ranges.T
    bin_count = min(max(pair_count // BINNING.pairs_per_bin, BINNING.min_bin_count), BINNING.max_bin_count)
    # Arcsine spacing is finer at both ends, where the regression is steepest and few rows account for all pairs.
    cuts = (pair_count * np.sin(np.linspace(0, np.pi / 2, bin_count + 1)) ** 2).round().astype(np.uint32)
    banded_starts = cuts[:0]
    if len(tie_starts):
        preceding_ties = np.maximum(np.searchsorted(tie_starts, cuts, "right") - 1, 0)
        is_in_tie = (tie_starts[preceding_ties] <= cuts) & (cuts < tie_stops[preceding_ties])
        cut_ties = ranking.tie_ranges[preceding_ties[is_in_tie]]
        tie_widths = np.diff(np.arcsin(np.sqrt(cut_ties / pair_count)))[:, 0] / (np.pi / 2)
        if has_primary_ties:
            banded_starts = cut_ties[tie_widths > 1 / BINNING.max_banded_tie_count, 0]
        cuts = np.concatenate([cuts[~is_in_tie], cut_ties[:, 0], cut_ties[tie_widths > 1 / bin_count, 1], cuts[-1:]])
    boundaries = np.unique(cuts).astype(np.int64)
    is_banded = np.zeros(len(boundaries) - 1, dtype=np.bool_)
    is_banded[np.searchsorted(boundaries, banded_starts)] = True
    return boundaries, is_banded


@fast_kernel()
def _assign_codes(slots: UInt32Vector, boundaries: Int64Vector, bin_codes: UInt16Vector, codes: UInt16Vector) -> None:
    for bin_index in range(len(bin_codes)):
        bin_slots, code = slots[boundaries[bin_index] : boundaries[bin_index + 1]], bin_codes[bin_index]
        for index in range(len(bin_slots)):
            codes[bin_slots[index]] = code
