"""Reference implementations of the metrics, computed one pair at a time. They share no code with the package."""

from itertools import combinations, permutations

import numpy as np
from scipy.stats import rankdata


def compute_row_distance(metric, x, y, weights, p=None):
    """Return the weighted distance between rows `x` and `y`, over the columns in which neither is NaN.

    Sums over columns are multiplied by the ratio of the total weight to the weight of those columns.
    """
    is_observed = ~np.isnan(x + y)
    if not is_observed.any():
        return np.nan
    weight_ratio = weights.sum() / weights[is_observed].sum()
    x, y, weights = x[is_observed], y[is_observed], weights[is_observed]
    if metric in ("jaccard", "dice"):
        x, y = np.sign(x), np.sign(y)
    differences = abs(x - y)

    def normalize_differences(denominators):
        return (weights @ differences) / (weights @ denominators) if differences.any() else 0.0

    return {
        "euclidean": lambda: np.sqrt(weight_ratio * weights @ differences**2),
        "squared_euclidean": lambda: weight_ratio * weights @ differences**2,
        "manhattan": lambda: weight_ratio * weights @ differences,
        "chebyshev": lambda: max(weights * differences),
        "minkowski": lambda: (weight_ratio * weights @ differences**p) ** (1 / p),
        "canberra": lambda: weight_ratio * weights @ (differences / np.where(differences > 0, abs(x) + abs(y), 1)),
        "bray_curtis": lambda: normalize_differences(x + y),
        "dice": lambda: normalize_differences(x + y),
        "ruzicka": lambda: normalize_differences(np.maximum(x, y)),
        "jaccard": lambda: normalize_differences(np.maximum(x, y)),
        "matching": lambda: weights @ (differences > 0) / weights.sum(),
    }[metric]()


def compute_gower_distances(rows, columns):
    """Return the condensed Gower distances of `rows`, given the column declarations `columns`. None is missing."""
    column_ranges = {
        index: np.ptp([row[index] for row in rows if row[index] is not None])
        for index, column in enumerate(columns)
        if column["type"] == "numeric"
    }

    def compute_term(index, x, y):
        column = columns[index]
        if x is None or y is None or (column.get("asymmetric") and not x and not y):
            return None
        if column["type"] == "numeric":
            return abs(x - y) / column_ranges[index]
        if column["type"] == "ordinal":
            return abs(column["levels"].index(x) - column["levels"].index(y)) / (len(column["levels"]) - 1)
        return x != y

    def compute_pair_distance(first_row, second_row):
        weighted_terms = [
            (column.get("weight", 1), term)
            for index, column in enumerate(columns)
            if (term := compute_term(index, first_row[index], second_row[index])) is not None
        ]
        if not weighted_terms:
            return np.nan
        return sum(weight * term for weight, term in weighted_terms) / sum(weight for weight, _ in weighted_terms)

    return [compute_pair_distance(*pair) for pair in combinations(rows, 2)]


def compute_ranking_distance(metric, x, y, tie_penalty=0.5):
    """Return the distance between rank vectors `x` and `y`, re-ranked over the items for which neither is NaN."""
    is_common = ~np.isnan(x + y)
    if is_common.sum() < 2:
        return np.nan
    x, y = rankdata(x[is_common]), rankdata(y[is_common])
    return {
        "kendall": lambda: _compute_kendall_distance(x, y, tie_penalty),
        "cayley": lambda: _count_transpositions(list(np.argsort(x)), list(np.argsort(y))),
        "ulam": lambda: len(x) - _compute_lcs_length(np.argsort(x), np.argsort(y)),
        "spearman": lambda: ((x - y) ** 2).sum(),
        "footrule": lambda: abs(x - y).sum(),
        "hamming": lambda: (x != y).sum(),
    }[metric]()


def _compute_kendall_distance(x, y, tie_penalty):
    x_signs, y_signs = np.sign(x[:, None] - x), np.sign(y[:, None] - y)
    return ((x_signs * y_signs < 0).sum() + tie_penalty * ((x_signs == 0) != (y_signs == 0)).sum()) / 2


def _count_transpositions(ordering, target):
    transposition_count = 0
    for index, item in enumerate(target):
        if ordering[index] != item:
            ordering[ordering.index(item)] = ordering[index]
            ordering[index] = item
            transposition_count += 1
    return transposition_count


def _compute_lcs_length(first, second):
    """Return the length of the longest common subsequence, by dynamic programming."""
    lengths = np.zeros(len(second) + 1, int)
    for item in first:
        lengths[1:] = np.maximum.accumulate(np.maximum(lengths[1:], lengths[:-1] + (second == item)))
    return lengths[-1]


def compute_edit_counts(metric, start):
    """Map every permutation of `start` to its minimum edit count from `start`, by breadth-first search.

    An edit moves one item ("ulam"), swaps any two ("cayley") or swaps two adjacent ones ("kendall").
    """

    def generate_edits(ordering):
        for i, j in permutations(range(len(ordering)), 2):
            edited = list(ordering)
            if metric == "ulam":
                edited.insert(j, edited.pop(i))
            elif metric == "cayley" or abs(i - j) == 1:
                edited[i], edited[j] = edited[j], edited[i]
            yield tuple(edited)

    edit_counts, frontier, depth = {}, {tuple(start)}, 0
    while frontier:
        edit_counts |= dict.fromkeys(sorted(frontier), depth)
        frontier = {edited for ordering in frontier for edited in generate_edits(ordering)} - edit_counts.keys()
        depth += 1
    return edit_counts
