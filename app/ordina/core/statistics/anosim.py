"""ANOSIM, the analysis of similarities (Clarke 1993)."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import select_pairs
from ordina.core.groups import combine_codes
from ordina.core.numerics import compute_midranks
from ordina.core.statistics.pairwise import PairTest
from ordina.core.statistics.permutations import Permutations, PermutationScheme
from ordina.core.statistics.within_group_sums import run_within_group_test


class AnosimTest(NamedTuple):
    r: float
    p_value: float
    mean_rank_between: float
    mean_rank_within: float
    permutations: Permutations


def run_anosim(dissimilarities: Float64Vector, groups: Int64Vector, scheme: PermutationScheme) -> AnosimTest:
    """Compare the mean ranks of the condensed `dissimilarities` between and within `groups`.

    R is their difference over half the number of pairs. At least one of two or more groups must have several rows.
    """
    groups = combine_codes(groups)
    group_sizes, pair_count, permutations = np.bincount(groups), len(dissimilarities), Permutations(scheme, groups)
    within_sum, mean_rank, p_value = run_within_group_test(
        compute_midranks(dissimilarities), groups, np.ones(len(group_sizes)), permutations
    )
    within_count = int(group_sizes @ (group_sizes - 1)) // 2
    mean_within = within_sum / within_count
    mean_between = (mean_rank * pair_count - within_sum) / (pair_count - within_count)
    return AnosimTest((mean_between - mean_within) / (pair_count / 2), p_value, mean_between, mean_within, permutations)


def run_anosim_on_pair(
    dissimilarities: Float64Vector, groups: Int64Vector, rows: Int64Vector, scheme: PermutationScheme
) -> PairTest:
    """Test the `rows` of two groups, whose dissimilarities are ranked again. `scheme` applies to those rows."""
    test = run_anosim(select_pairs(dissimilarities, rows), groups[rows], scheme)
    return PairTest({"r": test.r}, test.p_value, test.permutations.is_exact)
