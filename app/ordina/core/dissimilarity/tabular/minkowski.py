"""The Minkowski family: Manhattan, Euclidean, Chebyshev and any other power p ≥ 1."""

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular import reductions
from ordina.core.dissimilarity.tabular.contributions import (
    compute_absolute_totals,
    compute_square_totals,
    estimate_term_totals,
    iterate_sampled_pairs,
)
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable
from ordina.core.errors import InputError

# Differences within this range can be squared, summed and compensated for missing cells with no overflow or underflow.
MIN_SAFE_DIFFERENCE, MAX_SAFE_DIFFERENCE = 1e-120, 1e120
MIN_SAFE_WEIGHT_RATIO = 1e-40
MIN_RELATIVE_DIFFERENCE = 2**-53  # Between two distinct doubles.


def build_minkowski_metric(reference: ScaledTable, p: float | str) -> FittedMetric:
    """`p` is a number or "inf"."""
    return ChebyshevMetric(reference) if float(p) == np.inf else MinkowskiMetric(reference, float(p))


class ChebyshevMetric(FittedMetric):
    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        compute_maxima = self.bind_reduction(reductions.find_max_absolute, rows, rows.scaling.factors * rows.weights)
        if self.is_complete(rows):
            return _add_overflow_check(compute_maxima)
        compute_weights = self.bind_shared_weight(rows)
        return _add_overflow_check(lambda *pairs: np.where(compute_weights(*pairs) > 0, compute_maxima(*pairs), np.nan))


class MinkowskiMetric(FittedMetric):
    """(Σ w |x − y|ᵖ)^(1/p) for a finite `p`. With p = 2, `takes_root=False` gives the squared distance."""

    def __init__(self, reference: ScaledTable, p: float, takes_root: bool = True) -> None:
        super().__init__(reference)
        self.p, self.takes_root = p, takes_root
        self.factors = reference.scaling.factors * reference.weights ** (1 / p)
        distinct_factors = set(self.factors.tolist())
        self.has_unit_factors = distinct_factors == {1}
        nonzero_factors = distinct_factors - {0} or {1.0}
        self.min_factor, self.max_factor = min(nonzero_factors), max(nonzero_factors)
        if p in (1, 2) and reference.summary.max_magnitude < MAX_SAFE_DIFFERENCE:
            self.term_seconds = 3e-11
        else:
            self.term_seconds = 2e-10 if p in (1, 2, 3, 4) else 4e-9

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        if self.p not in (1, 2):
            return _add_overflow_check(self._build_scaled_path(rows))
        fast_path = self._build_absolute_path(rows) if self.p == 1 else self._build_square_path(rows)
        if self._is_in_safe_range(rows):
            return fast_path
        if self.p == 2 and self.takes_root:
            fast_path = _add_overflow_fallback(fast_path, self._build_scaled_path(rows))
        return _add_overflow_check(fast_path)

    def compute_column_totals(self) -> Float64Vector:
        values, summary = self.reference.values, self.reference.summary
        if self.p in (1, 2) and self._is_in_safe_range(self.reference):
            return _compute_power_totals(values, self.factors, summary.column_minima, self.p)
        # Halving keeps each range finite, and dividing by the widest range keeps each power finite.
        ranges = summary.column_maxima / 2 - summary.column_minima / 2
        unit_values = (values / 2 - summary.column_minima / 2) / np.where(ranges > 0, ranges, 1)
        widths = ranges * (self.factors / self.max_factor)
        return _compute_power_totals(unit_values, widths / (widths.max() or 1), np.zeros_like(widths), self.p)

    def _is_in_safe_range(self, rows: ScaledTable) -> bool:
        max_magnitude = max(rows.summary.max_magnitude, self.reference.summary.max_magnitude)
        min_magnitude = min(rows.summary.min_nonzero_magnitude, self.reference.summary.min_nonzero_magnitude)
        return bool(
            max_magnitude * max(1, self.max_factor) < MAX_SAFE_DIFFERENCE
            and min_magnitude * self.min_factor * MIN_RELATIVE_DIFFERENCE > MIN_SAFE_DIFFERENCE
            and (self.is_complete(rows) or rows.weights.min() > rows.weights.max() * MIN_SAFE_WEIGHT_RATIO)
        )

    def _build_absolute_path(self, rows: ScaledTable) -> BlockFunction:
        if self.is_complete(rows):
            return self.bind_reduction(reductions.sum_absolute, rows, self.factors)
        compute_sums = self.bind_reduction(
            reductions.sum_capped, rows, self.factors, np.full_like(self.factors, np.inf)
        )
        return self.compensate_missing_cells(rows, compute_sums)

    def _build_square_path(self, rows: ScaledTable) -> BlockFunction:
        if self.is_complete(rows):
            kernel = reductions.sum_squares if self.has_unit_factors else reductions.sum_scaled_squares
            reduction = self.bind_reduction(kernel, rows, self.factors)
            reduction.takes_root = self.takes_root
            return reduction
        compute_sums = self.bind_reduction(reductions.sum_known_squares, rows, self.factors)
        compute_squares = self.compensate_missing_cells(rows, compute_sums)
        return (lambda *pairs: np.sqrt(compute_squares(*pairs))) if self.takes_root else compute_squares

    def _build_scaled_path(self, rows: ScaledTable) -> BlockFunction:
        """Factor out each pair's largest difference, so that every power lies in [0, 1]."""
        compute_maxima = self.bind_reduction(reductions.find_max_absolute, rows, self.factors)
        sum_powers = self.bind_reduction(reductions.sum_powers, rows, self.factors, np.full_like(self.factors, self.p))

        def compute_block(row_indices: Int64Vector, column_indices: Int64Vector) -> Float64Matrix:
            units = compute_maxima(row_indices, column_indices)
            _validate_finite(units)
            compute_sums = self.compensate_missing_cells(
                rows, lambda *_: sum_powers(row_indices, column_indices, units)
            )
            return units * compute_sums(row_indices, column_indices) ** (1 / self.p)

        return compute_block


def _compute_power_totals(
    values: Float64Matrix, factors: Float64Vector, minima: Float64Vector, p: float
) -> Float64Vector:
    if p in (1, 2):
        return compute_absolute_totals(values, factors) if p == 1 else compute_square_totals(values, factors, minima)

    # In units of the largest sampled difference, the powers do not all underflow.
    chunk_maxima = (
        np.fmax.reduce(np.abs(x - y) * factors, axis=None, initial=0) for x, y in iterate_sampled_pairs(values)
    )
    unit = max(chunk_maxima, default=0)
    return estimate_term_totals(values, lambda x, y: (np.abs(x - y) * factors / unit) ** p)


def _add_overflow_fallback(fast_path: BlockFunction, scaled_path: BlockFunction) -> BlockFunction:
    """Use `scaled_path` for the pairs whose squares may have overflowed or underflowed in `fast_path`."""

    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        block = fast_path(rows, columns)
        is_safe = (block > MIN_SAFE_DIFFERENCE) & (block < MAX_SAFE_DIFFERENCE)
        return block if is_safe.all() else np.where(is_safe, block, scaled_path(rows, columns))

    return compute_block


def _add_overflow_check(block_function: BlockFunction) -> BlockFunction:
    def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
        with np.errstate(over="ignore"):
            block = block_function(rows, columns)
        _validate_finite(block)
        return block

    return compute_block


def _validate_finite(block: Float64Matrix) -> None:
    if np.isinf(block).any():
        raise InputError(
            "A distance exceeds the largest double, 1.8e308. Use smaller units or weights, or set `scale`.",
            field="observations",
        )
