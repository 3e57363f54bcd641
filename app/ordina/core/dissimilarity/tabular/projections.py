"""Metrics that are Euclidean after each row is projected: onto the unit sphere, or into whitened coordinates."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable
from ordina.core.dissimilarity.tabular.reductions import ColumnReduction, sum_squares
from ordina.core.errors import InputError, LimitError, format_values
from ordina.core.numerics import rescale_by_power_of_two
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.table.moments import count_degrees_of_freedom
from ordina.core.table.scaling import ColumnScaling, fit_scaling
from ordina.core.table.validation import validate_rows

PARALLEL_TOLERANCE = 1e-29  # The rounding error of the distance between the unit vectors of parallel rows.
MIN_SINGULAR_VALUE_RATIO = 1e-10  # Below this reciprocal condition number, few digits of a distance are correct.
MAX_WHITENED_COLUMNS = 1_000
ROWS_PER_CHUNK = 4_096


class ProjectedMetric(FittedMetric):
    @abstractmethod
    def project_rows(self, rows: ScaledTable) -> Float64Matrix:
        """Return one vector for each row, which depends on that row alone."""

    @cached_property
    def vectors(self) -> Float64Matrix:
        return self.project_rows(self.reference)

    def get_canonical_values(self) -> Float64Matrix:
        return self.vectors

    def bind_euclidean(self, rows: ScaledTable, *, takes_root: bool) -> BlockFunction:
        row_vectors = self.vectors if rows is self.reference else self.project_rows(rows)
        factors = np.ones(row_vectors.shape[1])
        return ColumnReduction(sum_squares, self.vectors, factors, takes_root=takes_root, row_values=row_vectors)


class AngularMetric(ProjectedMetric):
    """1 − cos θ, computed as half the squared distance between unit vectors, which is accurate for small angles."""

    def __init__(self, reference: ScaledTable, *, centers_rows: bool) -> None:
        super().__init__(reference)
        self.centers_rows = centers_rows

    def project_rows(self, rows: ScaledTable) -> Float64Matrix:
        weights = rows.weights / rows.weights.max()
        vectors = rescale_rows(rows.standardize_values())
        if self.centers_rows:
            vectors -= vectors[:, :1].copy()
            vectors -= np.einsum("ij,j->i", vectors, weights)[:, None] / weights.sum()
        vectors = rescale_rows(vectors * np.sqrt(weights))
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        if self.centers_rows:
            reason = "has one value in every column, so its correlation with another row is undefined."
        else:
            reason = "is all zeros, so its angle to another row is undefined."
        validate_rows(rows.table, norms == 0, f"{reason} Remove it, or choose another `metric`.")
        vectors /= norms[:, None]
        return vectors

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        compute_squared_chords = self.bind_euclidean(rows, takes_root=False)

        def compute_block(row_indices: Int64Vector, column_indices: Int64Vector) -> Float64Matrix:
            block = compute_squared_chords(row_indices, column_indices)
            block *= 0.5
            block[block < PARALLEL_TOLERANCE] = 0
            return np.minimum(block, 2, out=block)

        return compute_block


def rescale_rows(vectors: Float64Matrix) -> Float64Matrix:
    """Divide each row exactly, so that its largest known magnitude lies in [0.5, 1)."""
    return rescale_by_power_of_two(vectors, np.fmax.reduce(np.abs(vectors), axis=1, keepdims=True, initial=0))[0]


def fit_whitening(reference: ScaledTable) -> dict[str, Any]:
    """Return the state of `MahalanobisMetric`: a linear map to coordinates whose covariance matrix is the identity."""
    row_weights = reference.row_weights
    scaling, table = fit_scaling(reference.table, "zscore", reference.scaling, row_weights=row_weights)
    varying_indices, row_count = np.flatnonzero(scaling.factors), len(table.ids)
    column_count = len(varying_indices)
    if column_count > MAX_WHITENED_COLUMNS:
        detail = f"`mahalanobis` takes at most {MAX_WHITENED_COLUMNS:,} columns, and there are {column_count:,}."
        raise LimitError(detail, field="metric")
    if column_count >= row_count:
        raise InputError(
            f"`mahalanobis` needs more rows than columns, and there are {row_count:,} and {column_count:,}. "
            "Use fewer columns, or choose another `metric`.",
            field="metric",
        )
    vectors = scaling.standardize_values(table.values)[:, varying_indices]
    means, whitening = np.zeros(0), np.zeros((0, 1))
    if column_count:
        means = np.average(vectors, axis=0, weights=row_weights)
        deviations, degrees_of_freedom = vectors - means, row_count - 1.0
        if row_weights is not None:
            deviations *= np.sqrt(row_weights)[:, None]
            degrees_of_freedom = float(count_degrees_of_freedom(row_weights[:, None])[0])
        # Factorizing the data avoids the covariance matrix, whose condition number is the square of theirs.
        _, singular_values, axes = np.linalg.svd(_compute_triangular_factor(deviations))
        if singular_values[-1] < MIN_SINGULAR_VALUE_RATIO * singular_values[0]:
            names = [table.columns[index].name for index in varying_indices[np.abs(axes[-1]) > 1e-6]]
            raise InputError(
                f"Columns {format_values(names)} are linearly dependent, so their covariance matrix is singular. "
                "Remove one, or choose another `metric`.",
                field="metric",
                column=names[-1],
            )
        whitening = np.ascontiguousarray(axes.T * (np.sqrt(degrees_of_freedom) / singular_values))
    return {"zscore_scaling": scaling._asdict(), "means": means, "whitening": whitening}


def _compute_triangular_factor(vectors: Float64Matrix) -> Float64Matrix:
    """Return the R of a QR factorization, by the tall-skinny QR method."""
    chunks = split_range(len(vectors), ROWS_PER_CHUNK)
    factors: Float64Matrix = np.concatenate(parallel_map(lambda rows: np.linalg.qr(vectors[rows], mode="r"), chunks))
    return factors if len(chunks) == 1 else _compute_triangular_factor(factors)


class MahalanobisMetric(ProjectedMetric):
    """The Euclidean distance in whitened coordinates. Constant columns are omitted."""

    def __init__(
        self, reference: ScaledTable, zscore_scaling: Mapping[str, Any], means: Float64Vector, whitening: Float64Matrix
    ) -> None:
        super().__init__(reference)
        self.scaling, self.means, self.whitening = ColumnScaling(**zscore_scaling), means, whitening

    def project_rows(self, rows: ScaledTable) -> Float64Matrix:
        values = self.scaling.standardize_values(self.scaling.rescale_table(rows.table).values)
        vectors = values.take(np.flatnonzero(self.scaling.factors), axis=1) - self.means
        # One product per row: a matrix product may round equal rows differently, depending on their indices.
        chunks = split_range(len(vectors), ROWS_PER_CHUNK)
        return np.concatenate(parallel_map(lambda chunk: np.vecmat(vectors[chunk], self.whitening), chunks))

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        return self.bind_euclidean(rows, takes_root=True)
