"""Orthonormal bases for the terms of a linear model with an intercept."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.groups import combine_codes
from ordina.core.numerics import normalize_vectors, rescale_by_power_of_two
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.statistics.anova import standardize_values

ALIAS_TOLERANCE = 1e-7  # As in R's `qr`: a unit column with a shorter residual depends on the preceding columns.

type Term = frozenset[str]  # The names of the predictors that it multiplies. A main effect has one.
SumOfSquaresType = Literal["terms", "margin"]


class LinearModel(NamedTuple):
    """`terms` are in the order of sequential testing, with each interaction after the terms that it contains."""

    terms: Sequence[Term]
    factors: dict[str, Int64Vector]  # A nonnegative code for each row.
    covariates: dict[str, Float64Vector]

    def select_rows(self, rows: Int64Vector) -> LinearModel:
        factors = {name: codes[rows] for name, codes in self.factors.items()}
        return LinearModel(self.terms, factors, {name: values[rows] for name, values in self.covariates.items()})

    def encode_rows(self, names: Term | None = None) -> Int64Vector:
        """Return codes that are equal for rows that agree in the named predictors (by default, in all)."""
        predictors = self.factors | self.covariates
        return combine_codes(*(values for name, values in predictors.items() if names is None or name in names))

    def count_columns(self, term: Term) -> int:
        """Return the number of columns of `term` before aliased ones are removed."""
        factor_names = term.intersection(self.factors)
        return int(self.encode_rows(factor_names).max()) + 1 if factor_names else 1

    def get_tested_terms(self, by: SumOfSquaresType) -> list[Term]:
        """A marginal test omits each term that is part of an interaction, as `adonis2` does."""
        return [term for term in self.terms if by == "terms" or not any(term < other for other in self.terms)]


def compute_sequential_bases(model: LinearModel) -> list[Float64Matrix]:
    """Return a (row_count, degrees of freedom) basis of what each term adds to the intercept and preceding terms."""
    return _orthogonalize_blocks(_build_column_blocks(model))[1:]


def compute_marginal_bases(model: LinearModel, terms: Sequence[Term]) -> list[Float64Matrix]:
    """Return a (row_count, degrees of freedom) basis of what each of `terms` adds to all other terms."""
    blocks = _build_column_blocks(model)
    full_basis = np.hstack(_orthogonalize_blocks(blocks))
    blocks = [full_basis.T @ block for block in blocks]  # In these coordinates the work is independent of row_count.
    indices = [model.terms.index(term) + 1 for term in terms]
    return [
        full_basis @ _orthogonalize_blocks([*blocks[:index], *blocks[index + 1 :], blocks[index]])[-1]
        for index in indices
    ]


def _build_column_blocks(model: LinearModel) -> list[Float64Matrix]:
    """Return the columns of the intercept and of each term, with unit norms."""
    row_count = len(next(iter((model.factors | model.covariates).values())))
    blocks = [np.ones((row_count, 1))]
    for term in model.terms:
        # Centring prevents cancellation, but leaves the model unchanged only if it has all lower-order terms.
        subterms = (frozenset(names) for size in range(1, len(term)) for names in combinations(term, size))
        can_center = all(subterm in model.terms for subterm in subterms)
        product = np.ones(row_count)
        for name in sorted(term.intersection(model.covariates)):
            values = model.covariates[name]
            product *= (
                standardize_values(values) if can_center else rescale_by_power_of_two(values, abs(values).max())[0]
            )
        factor_names = term.intersection(model.factors)
        cells = model.encode_rows(factor_names) if factor_names else np.zeros(row_count, dtype=np.int64)
        blocks.append(np.zeros((row_count, cells.max() + 1)))
        blocks[-1][np.arange(row_count), cells] = product
    return [normalize_vectors(block, axis=0) for block in blocks]


def _orthogonalize_blocks(blocks: Sequence[Float64Matrix]) -> list[Float64Matrix]:
    """Run block Gram–Schmidt with reorthogonalization, and drop the directions that are aliased."""
    bases: list[Float64Matrix] = []
    preceding = np.empty((len(blocks[0]), 0))
    for block in blocks:
        get_progress_monitor().raise_if_cancelled()
        vectors, singular_values, _ = np.linalg.svd(block - preceding @ (preceding.T @ block), full_matrices=False)
        basis = vectors[:, singular_values > ALIAS_TOLERANCE]
        bases.append(basis - preceding @ (preceding.T @ basis))
        preceding = np.hstack([preceding, bases[-1]])
    return bases
