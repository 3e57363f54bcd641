"""Landmark MDS (de Silva and Tenenbaum 2004): classical scaling of some rows, and projection of the others."""

from dataclasses import dataclass

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.dissimilarity.condensed import SquareView, copy_block, infer_row_count
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.runtime.kernels import FASTMATH_FLAGS, kernel
from ordina.core.runtime.progress import get_progress_monitor

MAX_DENSE_LANDMARK_COUNT = 200  # Above this, Lanczos iteration is faster than a full eigendecomposition.
PREVIEW_LANDMARK_COUNT = 64  # Enough for the two leading axes of a plot.
MIN_RELATIVE_EIGENVALUE = 1e-12  # Smaller eigenvalues are rounding error.


@dataclass(frozen=True)
class LandmarkProjection:
    """The leading eigenpairs of the landmarks' doubly centered squared dissimilarities."""

    mean_squares: Float64Vector  # Each landmark's mean squared dissimilarity.
    eigenvalues: Float64Vector  # Decreasing; 0 for an axis that the landmarks do not span.
    eigenvectors: Float64Matrix  # (landmark_count, dimension_count)

    @property
    def landmark_coordinates(self) -> Float64Matrix:
        """The landmarks' principal coordinates, with shape (landmark_count, dimension_count)."""
        return np.asarray(self.eigenvectors * np.sqrt(self.eigenvalues))

    def project_rows(self, squares: Float64Matrix) -> Float64Matrix:
        """Convert squared dissimilarities (row_count, landmark_count) to coordinates, by Gower's (1968) formula."""
        pseudoinverse = self.eigenvectors / np.sqrt(np.where(self.eigenvalues > 0, self.eigenvalues, np.inf))
        return np.asarray((self.mean_squares - squares) @ pseudoinverse * 0.5)


def fit_landmark_projection(squares: Float64Vector, dimension_count: int) -> LandmarkProjection:
    """Apply classical scaling to `squares`, the condensed squared dissimilarities among the landmarks."""
    landmark_count = infer_row_count(len(squares))

    def multiply_squares(vector: Float64Vector) -> Float64Vector:
        get_progress_monitor().raise_if_cancelled()
        product = np.zeros(landmark_count)
        _multiply_condensed(squares, vector, product)
        return product

    def multiply_centered(vector: Float64Vector) -> Float64Vector:
        product = multiply_squares(vector.ravel() - vector.mean())
        return np.asarray((product.mean() - product) / 2)

    means = multiply_squares(np.full(landmark_count, 1 / landmark_count))
    if landmark_count <= MAX_DENSE_LANDMARK_COUNT:
        eigenvalues, eigenvectors = np.linalg.eigh((means + means[:, None] - means.mean() - SquareView(squares)[:]) / 2)
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        operator = LinearOperator((landmark_count, landmark_count), multiply_centered, dtype=float)
        initial_vector = np.random.default_rng(0).standard_normal(landmark_count)
        eigenvalues, eigenvectors = eigsh(operator, dimension_count, which="LA", v0=initial_vector)
    eigenvalues, eigenvectors = eigenvalues[: -dimension_count - 1 : -1], eigenvectors[:, : -dimension_count - 1 : -1]
    is_spanned = eigenvalues > MIN_RELATIVE_EIGENVALUE * eigenvalues[0]
    return LandmarkProjection(means, np.where(is_spanned, eigenvalues, 0), eigenvectors)


def compute_landmark_mds(matrix: Float64Vector | DissimilaritySource) -> Float64Matrix:
    """Return approximate principal coordinates (row_count, 2) of a condensed matrix or a source, for a plot."""
    row_count = matrix.row_count if isinstance(matrix, DissimilaritySource) else infer_row_count(len(matrix))
    landmarks = np.arange(row_count)
    if row_count > PREVIEW_LANDMARK_COUNT:
        landmarks = np.random.default_rng(0).choice(row_count, PREVIEW_LANDMARK_COUNT, replace=False)
    if isinstance(matrix, DissimilaritySource):
        squares = matrix.compute_block(landmarks, slice(0, row_count))
    else:
        squares = np.empty((len(landmarks), row_count))
        copy_block(matrix, row_count, landmarks, np.arange(row_count), squares)
    squares *= squares
    projection = fit_landmark_projection(squares[:, landmarks][np.triu_indices(len(landmarks), 1)], 2)
    coordinates = projection.project_rows(squares.T)
    coordinates[:, coordinates[0] > 0] *= -1
    return coordinates


@kernel(fastmath=FASTMATH_FLAGS)
def _multiply_condensed(condensed: Float64Vector, vector: Float64Vector, product: Float64Vector) -> None:
    """Add the product of a condensed symmetric matrix and `vector` to `product`."""
    start = 0
    for row in range(len(vector)):
        later_values, later_products, row_value, row_total = vector[row + 1 :], product[row + 1 :], vector[row], 0.0
        entries = condensed[start : start + len(later_values)]
        for index in range(len(entries)):
            row_total += entries[index] * later_values[index]
            later_products[index] += entries[index] * row_value
        product[row] += row_total
        start += len(entries)
