"""The pairs of one layout, read from a source and ranked."""

from functools import cached_property

import numpy as np

from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError
from ordina.core.ordination.nmds.binning import BinnedPairs, bin_pairs
from ordina.core.ordination.nmds.connectivity import compute_connected_degrees
from ordina.core.ordination.nmds.diagonals import CirculantLayout
from ordina.core.ordination.nmds.exact import ExactStress
from ordina.core.ordination.nmds.kernels import sum_products
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.ranking import TIE_TOLERANCE, rank_pairs
from ordina.core.ordination.nmds.regression import LinearRegression, MonotoneRegression
from ordina.core.ordination.nmds.tuning import EMBEDDING, SAMPLING

KNOT_QUANTILES = np.sin(np.linspace(0, np.pi / 2, EMBEDDING.knot_count)) ** 2  # Denser in both tails.


def create_constant_input_error() -> InputError:
    return InputError(
        "All known dissimilarities are equal, so they have no order to fit. "
        "Check that the rows differ and that `metric` suits them."
    )


class RankedPairs:
    """Similarities are negated. The values dominate memory use, so only their ranking and a sample are kept.

    Pairs that only evaluate a fit (`is_evaluation_sample`) need not be connected, and may all be equal.
    """

    def __init__(
        self,
        source: DissimilaritySource,
        layout: CirculantLayout,
        options: NmdsOptions,
        *,
        is_evaluation_sample: bool = False,
    ) -> None:
        self.layout, self.options = layout, options
        values = layout.read_values(source)
        if source.is_similarity:
            np.negative(values, out=values)
        self.ranking, sorted_values = rank_pairs(values.ravel())
        self.known_count = known_count = len(sorted_values)
        if is_evaluation_sample or known_count == layout.pair_count:
            self.degrees = np.full(layout.row_count, 2 * known_count // layout.row_count)
        else:
            self.degrees = compute_connected_degrees(values, layout, source.ids)
        if not is_evaluation_sample and known_count > 1 and self.ranking.tie_ranges[:1].tolist() == [[0, known_count]]:
            raise create_constant_input_error()
        # The first slots are a balanced sample.
        self.sample_values = values.ravel()[: SAMPLING.shepard_pair_count * values.size // known_count].copy()
        # The knots of the disparity function: distinct values, with the range of ranks that each occupies.
        self.knot_values = np.unique(sorted_values[(KNOT_QUANTILES * (known_count - 1)).round().astype(np.int64)])
        margins = TIE_TOLERANCE * abs(self.knot_values)
        is_distinct = np.diff(self.knot_values, prepend=-np.inf) > 2 * margins
        self.knot_values, margins = self.knot_values[is_distinct], margins[is_distinct]
        self.first_knot_ranks = np.searchsorted(sorted_values, self.knot_values - margins, "left")
        self.last_knot_ranks = np.searchsorted(sorted_values, self.knot_values + margins, "right") - 1
        max_magnitude = max(-sorted_values[0], sorted_values[-1]) or 1.0
        sorted_values /= max_magnitude  # So that squares neither overflow nor underflow.
        self.root_mean_square = max_magnitude * (sum_products(sorted_values, sorted_values) / known_count) ** 0.5
        self.standardized_values = None
        if options.model != "nonmetric":
            sorted_values -= sorted_values.mean()
            self.standardized_values = np.divide(
                sorted_values, sum_products(sorted_values, sorted_values) ** 0.5 or 1.0, out=sorted_values
            )

    @cached_property
    def binned(self) -> BinnedPairs:
        has_primary_ties = self.standardized_values is None and self.options.ties == "primary"
        return bin_pairs(self.layout, self.ranking, self.degrees, has_primary_ties, self.standardized_values)

    @cached_property
    def exact_stress(self) -> ExactStress:
        if self.standardized_values is not None:
            return ExactStress(self.layout, LinearRegression(self.ranking, self.standardized_values))
        return ExactStress(self.layout, MonotoneRegression(self.ranking, self.options.ties, self.options.monotonicity))
