"""PERMANOVA (Anderson 2001; McArdle and Anderson 2001), with permutation of raw rows as in vegan's `adonis2`.

With U the strict upper triangle of the squared dissimilarities, a unit vector q that sums to 0 explains the sum of
squares −qᵀUq. A term's sum of squares is the total over an orthonormal basis of the term, so a batch of permutations
costs one matrix product. A model with a single factor uses the faster sums within groups instead.
"""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Matrix, Int64Vector
from ordina.core.dissimilarity.condensed import SquareView, select_pairs
from ordina.core.errors import InputError
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import parallel_map, split_range
from ordina.core.statistics.model_matrix import (
    LinearModel,
    SumOfSquaresType,
    Term,
    compute_marginal_bases,
    compute_sequential_bases,
)
from ordina.core.statistics.pairwise import PairTest
from ordina.core.statistics.permutations import Permutations, PermutationScheme
from ordina.core.statistics.within_group_sums import run_within_group_test

ROWS_PER_BLOCK = 128
COLUMNS_PER_PRODUCT = 512
ROUNDING_FRACTION = 1e-13  # A smaller fraction of the total sum of squares is the rounding error of a 0.


class SaturatedModelError(InputError):
    """The model has no residual degrees of freedom."""


class TermTest(NamedTuple):
    degrees_of_freedom: int
    sum_of_squares: float
    r_squared: float
    f: float | None  # None if the term is aliased, or if the residual sum of squares is 0.
    p_value: float | None  # None if the term is aliased, or constant within every stratum.


class PermanovaTest(NamedTuple):
    terms: dict[Term, TermTest]
    model: TermTest  # All terms together.
    residual_degrees_of_freedom: int
    residual_sum_of_squares: float
    permutations: Permutations


def run_permanova(
    squares: Float64Vector, model: LinearModel, by: SumOfSquaresType, scheme: PermutationScheme
) -> PermanovaTest:
    """Partition and test the condensed squared dissimilarities `squares`, which must not all be 0."""
    classes = model.encode_rows()
    permutations = Permutations(scheme, classes)
    if len(model.terms) == 1 and not model.covariates:
        return _test_single_factor(squares, model.terms[0], classes, permutations)
    return _test_linear_model(squares, model, by, permutations)


def run_permanova_on_pair(
    squares: Float64Vector,
    model: LinearModel,
    by: SumOfSquaresType,
    factor_name: str,
    rows: Int64Vector,
    scheme: PermutationScheme,
) -> PairTest | None:
    """Refit `model` to the `rows` of two levels of a factor, and return that factor's test if it is defined.

    `scheme` applies to the selected rows. For a marginal test, interactions with the factor are first removed.
    """
    term, pair_squares = frozenset([factor_name]), select_pairs(squares, rows)
    model = model.select_rows(rows)
    if by == "margin":
        model = model._replace(terms=[other for other in model.terms if not term < other])
    if not pair_squares.any():
        return None
    try:
        test = run_permanova(pair_squares, model, by, scheme)
    except SaturatedModelError:
        return None
    _, _, r_squared, f, p_value = test.terms[term]
    return None if p_value is None else PairTest({"f": f, "r_squared": r_squared}, p_value, test.permutations.is_exact)


def _count_residual_degrees_of_freedom(row_count: int, model_degrees_of_freedom: int) -> int:
    if model_degrees_of_freedom >= row_count - 1:
        raise SaturatedModelError(
            f"The model has {model_degrees_of_freedom:,} degrees of freedom for {row_count:,} rows, which leaves none "
            "for the residual. Remove a term, or add replicates.",
            field="terms",
        )
    return row_count - 1 - model_degrees_of_freedom


def _test_single_factor(
    squares: Float64Vector, term: Term, groups: Int64Vector, permutations: Permutations
) -> PermanovaTest:
    row_count, degrees_of_freedom = len(groups), int(groups.max())
    residual_freedom = _count_residual_degrees_of_freedom(row_count, degrees_of_freedom)
    # The total is invariant under permutation, so F increases exactly as the sum within groups decreases.
    within, mean_square, p_value = run_within_group_test(squares, groups, 1 / np.bincount(groups), permutations)
    total = mean_square * (row_count - 1) / 2
    f = (total - within) / degrees_of_freedom / (within / residual_freedom) if within > 1e-290 else None
    test = TermTest(degrees_of_freedom, total - within, 1 - within / total, f, p_value)
    return PermanovaTest({term: test}, test, residual_freedom, within, permutations)


def _test_linear_model(
    squares: Float64Vector, model: LinearModel, by: SumOfSquaresType, permutations: Permutations
) -> PermanovaTest:
    row_count, terms = permutations.row_count, model.get_tested_terms(by)
    bases = compute_sequential_bases(model)
    model_freedom = sum(basis.shape[1] for basis in bases)
    residual_freedom = _count_residual_degrees_of_freedom(row_count, model_freedom)
    if by == "margin":
        bases += compute_marginal_bases(model, terms)
    basis = np.hstack(bases)
    # Column t of `membership` selects the basis vectors of tested term t, and the last column those of the model.
    block_indices = np.repeat(np.arange(len(bases)), [block.shape[1] for block in bases])
    is_in_term = block_indices[:, None] == np.arange(len(bases) - len(terms), len(bases))
    membership = np.column_stack([is_in_term, block_indices < len(model.terms)]).astype(np.float64)
    total = float(squares.sum()) / row_count
    row_blocks, square_view = split_range(row_count, ROWS_PER_BLOCK), SquareView(squares)
    triangle_blocks = parallel_map(lambda rows: np.triu(square_view[rows][:, rows.start :], 1), row_blocks)

    def compute_explained_squares(orders: Int64Matrix) -> Float64Matrix:
        vectors = basis[orders.T].reshape(row_count, -1)
        sums = np.zeros(vectors.shape[1])
        for rows, block in zip(row_blocks, triangle_blocks, strict=True):
            get_progress_monitor().raise_if_cancelled()
            sums -= np.einsum("ij,ij->j", block @ vectors[rows.start :], vectors[rows])
        return sums.reshape(len(orders), -1) @ membership

    def compute_fractions(orders: Int64Matrix) -> tuple[Float64Matrix, Float64Matrix]:
        """Return the explained (len(orders), term count + 1) and the residual (len(orders), 1) fractions."""
        chunks = split_range(len(orders), max(COLUMNS_PER_PRODUCT // max(len(membership), 1), 1))
        explained = np.concatenate([compute_explained_squares(orders[chunk]) for chunk in chunks]) / total
        residual = 1 - explained[:, -1:]
        explained[np.abs(explained) < ROUNDING_FRACTION] = residual[np.abs(residual) < ROUNDING_FRACTION] = 0
        return explained, residual

    explained, residual = compute_fractions(np.arange(row_count)[None])
    # The angle increases with F, and stays finite where the residual is 0.
    p_values = permutations.compute_p_values(
        np.arctan2(explained, residual)[0], lambda orders: np.arctan2(*compute_fractions(orders)), min_batch_size=32
    )
    tests, residual_fraction = [], residual.item()
    for index, term in enumerate([*terms, None]):
        freedom, fraction = int(membership[:, index].sum()), float(explained[0, index])
        f = fraction / freedom / (residual_fraction / residual_freedom) if freedom and residual_fraction else None
        is_testable = freedom and permutations.scheme.varies_within_strata(model.encode_rows(term))
        tests.append(TermTest(freedom, fraction * total, fraction, f, float(p_values[index]) if is_testable else None))
    term_tests = dict(zip(terms, tests[:-1], strict=True))
    return PermanovaTest(term_tests, tests[-1], residual_freedom, residual_fraction * total, permutations)
