"""The similarity transform from the optimizer's coordinates to the reported ones."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.core.errors import InputError
from ordina.core.ordination.procrustes import compute_principal_rotation


class Standardization(NamedTuple):
    center: Float64Matrix  # (dimension_count, 1)
    rotation: Float64Matrix
    scale: float

    def transform_coordinates(self, coordinates: Float64Matrix) -> Float64Matrix:
        """Convert (dimension_count, row_count) to the reported coordinates, of shape (row_count, dimension_count)."""
        with np.errstate(over="ignore", invalid="ignore"):
            transformed: Float64Matrix = (coordinates - self.center).T @ self.rotation.T * self.scale
        if not np.isfinite(transformed).all():
            raise InputError("The coordinates exceed the largest double, 1.8e308. Rescale the input.")
        return transformed


def fit_standardization(coordinates: Float64Matrix, scale: float) -> Standardization:
    """Center `coordinates`, rotate them to their principal axes, and multiply them by `scale`."""
    center = coordinates.mean(1, keepdims=True)
    return Standardization(center, compute_principal_rotation(coordinates - center), scale)
