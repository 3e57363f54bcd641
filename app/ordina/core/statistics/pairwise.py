"""Tests between each two groups, and the adjustment of p-values for multiple testing."""

from collections.abc import Callable
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.runtime.threads import parallel_map
from ordina.core.statistics.permutations import PermutationScheme

PAdjustment = Literal["holm", "benjamini_hochberg"]


class PairTest(NamedTuple):
    statistics: dict[str, float | None]
    p_value: float
    is_exact: bool


class PairComparison(NamedTuple):
    first: int
    second: int
    test: PairTest | None  # None if the two groups cannot be compared.
    adjusted_p_value: float | None


def compare_group_pairs(
    groups: Int64Vector,
    scheme: PermutationScheme,
    adjustment: PAdjustment,
    run_test: Callable[[Int64Vector, PermutationScheme], PairTest | None],
) -> list[PairComparison]:
    """Call `run_test` with the row indices and the scheme of each two groups, and adjust over the defined tests.

    Two groups are not compared if they have only one row each, or if no stratum contains both.
    """

    def compare_pair(pair: tuple[int, int]) -> PairTest | None:
        rows = np.flatnonzero((groups == pair[0]) | (groups == pair[1]))
        pair_scheme = scheme.select_rows(rows)
        return run_test(rows, pair_scheme) if len(rows) > 2 and pair_scheme.varies_within_strata(groups[rows]) else None

    pairs = list(combinations(range(groups.max() + 1), 2))
    tests = parallel_map(compare_pair, pairs)
    adjusted = iter(adjust_p_values(np.array([test.p_value for test in tests if test]), adjustment).tolist())
    return [
        PairComparison(*pair, test, next(adjusted) if test else None) for pair, test in zip(pairs, tests, strict=True)
    ]


def adjust_p_values(p_values: Float64Vector, adjustment: PAdjustment) -> Float64Vector:
    """Apply Holm's step-down (family-wise error rate) or Benjamini and Hochberg's step-up (false discovery rate)."""
    order, count = np.argsort(p_values), len(p_values)
    adjusted = np.empty(count)
    if adjustment == "holm":
        adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1))
    else:
        adjusted[order] = np.minimum.accumulate((p_values[order] * count / np.arange(1, count + 1))[::-1])[::-1]
    return np.minimum(adjusted, 1)
