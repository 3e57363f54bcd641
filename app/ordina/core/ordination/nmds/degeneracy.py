"""Detection of degenerate solutions, which lower stress by collapsing distinct rows onto one point."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.ordination.nmds.duplicates import DuplicateRows
from ordina.core.ordination.nmds.pairs import RankedPairs
from ordina.core.ordination.nmds.tuning import DEGENERACY


class DegeneracyDiagnostics:
    """The distances of a sample of pairs of distinct rows, as fractions of the configuration's width."""

    def __init__(self, pairs: RankedPairs, duplicates: DuplicateRows, coordinates: Float64Matrix) -> None:
        first, second = pairs.layout.get_pair_rows(np.flatnonzero(~np.isnan(pairs.sample_values)))
        is_distinct = duplicates.representative_indices[first] != duplicates.representative_indices[second]
        self.coordinates, self.first_rows = coordinates / np.ptp(coordinates, axis=1).max(), first[is_distinct]
        differences = self.coordinates.take(self.first_rows, axis=1) - self.coordinates.take(
            second[is_distinct], axis=1
        )
        self.squared_distances: Float64Vector = np.einsum("ij,ij->j", differences, differences)

    def compute_fraction_within(self, max_distance: float) -> float:
        pair_count = np.count_nonzero(self.squared_distances < max_distance**2)
        return pair_count / len(self.squared_distances) if pair_count >= DEGENERACY.min_pair_count else 0.0

    def is_degenerate(self, stress: float) -> bool:
        """Whether some points coincide or many overlap. In one dimension, points also coincide in sound fits."""
        has_zero_stress = stress < DEGENERACY.near_zero_stress
        if (len(self.coordinates) > 1 or has_zero_stress) and (
            self.compute_fraction_within(DEGENERACY.coincident_distance) > DEGENERACY.max_coincident_fraction
        ):
            return True
        max_distance = DEGENERACY.cluster_distance if has_zero_stress else DEGENERACY.overlapping_distance
        return self.compute_fraction_within(max_distance) > DEGENERACY.max_overlapping_fraction

    @property
    def is_well_spread(self) -> bool:
        return (
            self.compute_fraction_within(DEGENERACY.crowded_distance) < DEGENERACY.max_crowded_fraction
            and self.compute_fraction_within(DEGENERACY.coincident_distance) < DEGENERACY.max_coincident_fraction
        )

    def find_outlying_rows(self) -> Int64Vector:
        """Return the rows outside the largest cluster, by decreasing distance from it."""
        central_row = np.bincount(self.first_rows[self.squared_distances < DEGENERACY.cluster_distance**2]).argmax()
        distances = np.linalg.norm(self.coordinates - self.coordinates[:, [central_row]], axis=0)
        return np.argsort(-distances, kind="stable")[: np.count_nonzero(distances > DEGENERACY.crowded_distance)]
