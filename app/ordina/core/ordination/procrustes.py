"""Procrustes alignment and principal axes. A configuration has shape (dimension_count, row_count)."""

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector


def normalize_configuration(coordinates: Float64Matrix) -> Float64Matrix:
    """Center a configuration, or each one in a stack, and scale it to a sum of squares of 1."""
    centered: Float64Matrix = coordinates - coordinates.sum(-1, keepdims=True) / coordinates.shape[-1]
    centered /= np.sqrt((centered * centered).sum((-2, -1), keepdims=True))
    return centered


def compute_procrustes_residuals(configurations: NDArray[np.float64], reference: Float64Matrix) -> Float64Vector:
    """Return the symmetric Procrustes sum of squares (0 to 1) between each configuration in a stack and `reference`.

    It is the fraction of variance left after the optimal rotation, reflection and scaling. All inputs are normalized.
    """
    residuals: Float64Vector = 1 - np.linalg.svd(configurations @ reference.T, compute_uv=False).sum(-1) ** 2
    return residuals


def align_configuration(coordinates: Float64Matrix, reference: Float64Matrix) -> Float64Matrix:
    """Rotate and reflect centered `coordinates` to best match centered `reference` (orthogonal Procrustes)."""
    left_vectors, _, right_vectors = np.linalg.svd(reference @ coordinates.T)
    return np.asarray(left_vectors @ right_vectors @ coordinates)


def compute_principal_rotation(centered: Float64Matrix) -> Float64Matrix:
    """Return the rotation to principal axes, by decreasing variance, with signs that make each skewness positive."""
    rotation = np.linalg.eigh(centered @ centered.T)[1].T[::-1]
    rotated = rotation @ centered
    signed: Float64Matrix = rotation * np.where((rotated * rotated * rotated).sum(1, keepdims=True) < 0, -1, 1)
    return signed
