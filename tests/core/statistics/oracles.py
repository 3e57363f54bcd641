"""Textbook definitions of the statistics, written without the code under test."""

from itertools import permutations

import numpy as np
from scipy import optimize, stats
from scipy.spatial.distance import squareform

from ordina.core.statistics.permutations import PermutationScheme


def create_scheme(row_count, max_count=999, seed=0, strata=None, plots=None):
    return PermutationScheme(max_count, seed, np.zeros(row_count, int) if strata is None else strata, plots)


def generate_counts(row_count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(np.exp(rng.normal(size=(row_count, 3)) @ rng.normal(size=(3, 25)) / 2))


def compute_exhaustive_p_value(compute_statistic, row_count, is_allowed=lambda order: True):
    """Evaluate `compute_statistic(order)` on every allowed permutation. The first is the identity."""
    values = np.array(
        [compute_statistic(order) for order in map(np.array, permutations(range(row_count))) if is_allowed(order)]
    )
    return np.mean(values >= values[0] - 1e-9, axis=0)


def compute_gram(condensed):
    squares = squareform(condensed) ** 2
    centering = np.eye(len(squares)) - 1 / len(squares)
    return -centering @ squares @ centering / 2


def encode_indicators(codes):
    return np.equal.outer(codes, np.unique(codes)).astype(float)


def compute_anova_table(gram, blocks, by="terms"):
    """Return (degrees of freedom, sum of squares, F) for each block of columns, from traces of hat matrices."""

    def fit_blocks(selected):
        design = np.column_stack([np.ones(len(gram)), *selected])
        return np.array([np.linalg.matrix_rank(design), np.trace(design @ np.linalg.pinv(design, 1e-10) @ gram)])

    residual_freedom, residual = [len(gram), gram.trace()] - fit_blocks(blocks)
    table = []
    for index, block in enumerate(blocks):
        others = blocks[:index] + (blocks[index + 1 :] if by == "margin" else [])
        freedom, explained = fit_blocks([*others, block]) - fit_blocks(others)
        table.append((freedom, explained, explained / freedom / (residual / residual_freedom) if freedom else None))
    return table


def compute_pseudo_f(condensed, groups):
    return compute_anova_table(compute_gram(condensed), [encode_indicators(groups)])[0][2]


def compute_anosim_r(condensed, groups):
    ranks, is_between = stats.rankdata(condensed), squareform(np.not_equal.outer(groups, groups))
    return (ranks[is_between].mean() - ranks[~is_between].mean()) / (len(ranks) / 2)


def compute_indicator_values(abundances, groups):
    """Return a (group count, column count) matrix."""
    means = np.array([abundances[groups == group].mean(axis=0) for group in np.unique(groups)])
    frequencies = np.array([(abundances[groups == group] > 0).mean(axis=0) for group in np.unique(groups)])
    return means / means.sum(axis=0) * frequencies


def compute_distances_to_medians(condensed, groups):
    def compute_squares_to_median(points):
        def compute_distances(center):
            return np.linalg.norm(points - center, axis=1)

        fit = optimize.minimize(lambda center: compute_distances(center).sum(), points.mean(axis=0), tol=1e-9)
        return compute_distances(fit.x) ** 2

    eigenvalues, eigenvectors = np.linalg.eigh(compute_gram(condensed))
    coordinates, distances = eigenvectors * np.sqrt(abs(eigenvalues)), np.empty(len(groups))
    for group in set(groups):
        points = coordinates[groups == group]
        real, imaginary = points[:, eigenvalues > 0], points * (eigenvalues < 0)
        distances[groups == group] = np.sqrt(
            (compute_squares_to_median(real) - compute_squares_to_median(imaginary)).clip(0)
        )
    return distances
