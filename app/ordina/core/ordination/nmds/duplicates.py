"""The constraint that identical rows share one point."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.ordination.nmds.optimizer import Objective


class DuplicateRows:
    """Built from the result of `find_duplicate_rows` and the layout's `source_rows`. Indices are shuffled ones."""

    def __init__(self, first_identical_rows: Int64Vector, source_rows: Int64Vector) -> None:
        self.representative_indices = np.argsort(source_rows)[first_identical_rows[source_rows]]
        self.group_sizes = np.bincount(self.representative_indices)[self.representative_indices]
        self.has_duplicates = bool(self.group_sizes.max() > 1)

    def copy_representative_coordinates(self, coordinates: Float64Matrix) -> Float64Matrix:
        return coordinates.take(self.representative_indices, axis=1)

    def constrain_objective(self, objective: Objective) -> Objective:
        """Give identical rows their mean gradient, so that an optimization never separates them."""

        def evaluate_constrained(coordinates: Float64Matrix, gradient: Float64Matrix) -> float:
            value = objective(coordinates, gradient)
            for axis_gradient in gradient:
                group_sums = np.bincount(self.representative_indices, axis_gradient)
                axis_gradient[:] = group_sums[self.representative_indices] / self.group_sizes
            return value

        return evaluate_constrained if self.has_duplicates else objective
