"""Distances from each row to the spatial median of its group, in principal coordinates (Anderson 2006).

The Gram matrix of non-Euclidean dissimilarities has negative eigenvalues, whose principal coordinates are imaginary.
Each group has one median in the real space and one in the imaginary space. A row's squared distance is its squared
real distance minus its squared imaginary distance.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import SquareView, copy_block
from ordina.core.groups import split_rows_by_group
from ordina.core.runtime.kernels import FASTMATH_FLAGS, kernel
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range

KRYLOV_BLOCK_SIZE, KRYLOV_STEP_COUNT = 32, 5
# Mean |λ| over root mean square λ in the tail of the spectrum: 0.85 for pure noise, and less for a decaying spectrum.
TAIL_MEAN_TO_RMS_RATIO = 0.7
MAX_WEISZFELD_ITERATIONS = 500
WEISZFELD_RELATIVE_TOLERANCE = 1e-8
MULTIPLICATIONS_PER_CANCELLATION_CHECK = 10**8
ROWS_PER_BLOCK = 256


class ImaginaryCoordinates(NamedTuple):
    coordinates: Float64Matrix  # (row_count, axis_count), on the imaginary axes that were computed.
    # Each row's squared norm on the remaining imaginary axes, where the rows are treated as mutually orthogonal.
    residual_squared_norms: Float64Vector


def compute_median_distances(squares: Float64Vector, groups: Int64Vector, is_exact: bool) -> Float64Vector:
    """Return each row's distance to the spatial median of its group.

    `squares` are condensed squared dissimilarities, and `groups` are consecutive codes from 0. With `is_exact`, the
    imaginary axes come from a full eigendecomposition in O(n³) time; otherwise they are approximated in O(n²).
    """
    row_count = len(groups)
    imaginary = _compute_imaginary_coordinates(squares) if is_exact else _estimate_imaginary_coordinates(squares)

    def compute_group_distances(members: Int64Vector) -> Float64Vector:
        real_gram, imaginary_gram = np.empty((2, len(members), len(members)))
        row_blocks, coordinates = split_range(len(members), ROWS_PER_BLOCK), imaginary.coordinates[members]
        coordinates -= coordinates.mean(axis=0)
        parallel_map(lambda rows: copy_block(squares, row_count, members[rows], members, real_gram[rows]), row_blocks)
        convert_to_gram(real_gram)

        def separate_gram_rows(rows: slice) -> None:
            np.matmul(coordinates[rows], coordinates.T, out=imaginary_gram[rows])
            diagonal_block = imaginary_gram[rows, rows]
            residuals = imaginary.residual_squared_norms[members[rows]]
            np.fill_diagonal(diagonal_block, diagonal_block.diagonal() + residuals)
            real_gram[rows] += imaginary_gram[rows]

        parallel_map(separate_gram_rows, row_blocks)
        squared_distances = _compute_squares_to_median(real_gram) - _compute_squares_to_median(imaginary_gram)
        return np.sqrt(np.maximum(squared_distances, 0))

    members_by_group = split_rows_by_group(groups, int(groups.max()) + 1)
    distances = np.empty(row_count)
    distances[np.concatenate(members_by_group)] = np.concatenate(
        parallel_map(compute_group_distances, members_by_group)
    )
    return distances


def convert_to_gram(squares: NDArray[Any]) -> NDArray[Any]:
    """Convert a square matrix of squared distances to centred inner products, in place (Gower's double centring)."""
    row_blocks = split_range(len(squares), ROWS_PER_BLOCK)
    offsets = np.concatenate(parallel_map(lambda rows: squares[rows].mean(axis=1), row_blocks))
    offsets -= offsets.mean() / 2

    def center_rows(rows: slice) -> None:
        squares[rows] -= offsets
        squares[rows] -= offsets[rows, None]
        squares[rows] *= -0.5

    parallel_map(center_rows, row_blocks)
    return squares


def _compute_imaginary_coordinates(squares: Float64Vector) -> ImaginaryCoordinates:
    gram = convert_to_gram(SquareView(squares)[:])
    zeros = np.zeros(len(gram))
    try:  # The factorization succeeds for Euclidean distances, in about 5% of the time of an eigendecomposition.
        np.linalg.cholesky(gram + np.diag(zeros + 1e-12 * gram.trace()))
    except np.linalg.LinAlgError:
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        is_negative = eigenvalues < 0
        return ImaginaryCoordinates(eigenvectors[:, is_negative] * np.sqrt(-eigenvalues[is_negative]), zeros)
    return ImaginaryCoordinates(np.empty((len(gram), 0)), zeros)


def _estimate_imaginary_coordinates(squares: Float64Vector) -> ImaginaryCoordinates:
    """Compute the dominant axes by Rayleigh–Ritz on a block Krylov space, and estimate each row's residual norm.

    With T the Gram matrix minus the dominant axes, the negative part of T has the diagonal (|T|ᵢᵢ − Tᵢᵢ) / 2. |T|ᵢᵢ is
    estimated from the norm of row i of T.
    """
    square_view = SquareView(squares)
    row_count, row_blocks = len(square_view), split_range(len(square_view), ROWS_PER_BLOCK)
    gram = np.empty(square_view.shape, dtype=np.float32)
    parallel_map(lambda rows: np.copyto(gram[rows], square_view[rows], casting="same_kind"), row_blocks)
    convert_to_gram(gram)

    def multiply_by_gram(block: NDArray[Any]) -> Float64Matrix:
        float32_block = block.astype(np.float32)
        return np.concatenate(parallel_map(lambda rows: gram[rows] @ float32_block, row_blocks), dtype=np.float64)

    product = multiply_by_gram(np.random.default_rng(0).standard_normal((row_count, KRYLOV_BLOCK_SIZE)))
    basis, products = np.empty((row_count, 0)), []
    for _ in range(KRYLOV_STEP_COUNT):
        product = product - basis @ (basis.T @ product)
        squared_norms, rotation = np.linalg.eigh(product.T @ product)
        is_independent = squared_norms > 1e-9 * squared_norms[-1]
        block = product @ (rotation[:, is_independent] / np.sqrt(squared_norms[is_independent]))
        block -= basis @ (basis.T @ block)
        basis, product = np.hstack([basis, block]), multiply_by_gram(block)
        products.append(product)
    eigenvalues, rotation = np.linalg.eigh(basis.T @ np.hstack(products))
    is_negative = eigenvalues < -1e-6 * eigenvalues[-1]
    if not is_negative.any():
        return ImaginaryCoordinates(np.empty((row_count, 0)), np.zeros(row_count))
    eigenvectors = (basis @ rotation).astype(np.float32)
    scaled_eigenvectors = eigenvectors * eigenvalues.astype(np.float32)

    def estimate_residuals(rows: slice) -> Float64Vector:
        tail = gram[rows] - scaled_eigenvectors[rows] @ eigenvectors.T
        absolute_diagonal = TAIL_MEAN_TO_RMS_RATIO * np.sqrt(np.vecdot(tail, tail), dtype=np.float64)
        return np.asarray(np.maximum(absolute_diagonal - tail[:, rows].diagonal(), 0) / 2)

    coordinates = eigenvectors[:, is_negative] * np.sqrt(-eigenvalues[is_negative])
    return ImaginaryCoordinates(coordinates, np.concatenate(parallel_map(estimate_residuals, row_blocks)))


def _compute_squares_to_median(gram: Float64Matrix) -> Float64Vector:
    """Return the squared distances to the spatial median of the points whose inner products are `gram`."""
    point_count, squared_norms = len(gram), gram.diagonal()
    max_squared_norm = squared_norms.max()
    if max_squared_norm <= 0:
        return np.zeros(point_count)
    projections = gram[squared_norms.argmax()] / np.sqrt(max_squared_norm)
    # The spatial median of collinear points need not be unique, so the univariate median is used.
    if (squared_norms - projections**2).max() < 1e-12 * max_squared_norm:
        return np.asarray((projections - np.median(projections)) ** 2)
    weights, squares = np.full(point_count, 1 / point_count), np.empty(point_count)
    chunk_length = max(MULTIPLICATIONS_PER_CANCELLATION_CHECK // point_count**2, 1)
    for iterations in split_range(MAX_WEISZFELD_ITERATIONS, chunk_length):
        get_progress_monitor().raise_if_cancelled()
        if _iterate_weiszfeld(gram, 1e-14 * max_squared_norm, iterations.stop - iterations.start, weights, squares):
            break
    return squares


@kernel(fastmath=FASTMATH_FLAGS)
def _iterate_weiszfeld(
    gram: Float64Matrix, min_square: float, iteration_count: int, weights: Float64Vector, squares: Float64Vector
) -> bool:
    """Run Weiszfeld's algorithm, and return whether it converged within `iteration_count` iterations.

    The estimate is the mean of the points under `weights`, which are updated in place. `squares` receives the squared
    distances to the estimate, bounded below by `min_square`.
    """
    point_count = len(gram)
    for _ in range(iteration_count):
        estimate_squared_norm = weight_sum = max_change = 0.0
        for i in range(point_count):
            inner_product = 0.0
            for j in range(point_count):
                inner_product += gram[i, j] * weights[j]
            squares[i] = gram[i, i] - 2 * inner_product
            estimate_squared_norm += weights[i] * inner_product
        for i in range(point_count):
            squares[i] = max(squares[i] + estimate_squared_norm, min_square)
            weight_sum += 1 / np.sqrt(squares[i])
        for i in range(point_count):
            weight = 1 / (np.sqrt(squares[i]) * weight_sum)
            max_change = max(max_change, abs(weight / weights[i] - 1))
            weights[i] = weight
        if max_change < WEISZFELD_RELATIVE_TOLERANCE:
            return True
    return False
