"""The declaration of each ranking metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordina.core.dissimilarity.metric import Metric, MetricParameter
from ordina.core.dissimilarity.rankings import pairwise, vectorized
from ordina.core.dissimilarity.rankings.vectorized import (
    FastPathBuilder,
    create_batch_builder,
    create_reduction_builder,
)
from ordina.core.dissimilarity.tabular import reductions


@dataclass(frozen=True, kw_only=True)
class RankingMetricDefinition(Metric):
    maximum_formula: str
    compute_maximum: Callable[[Any], Any]  # The largest distance between strict rankings of m items; m may be an array.
    kernel: Callable[[pairwise.PairwiseArguments], None]  # Supports all rankings.
    build_fast_path: FastPathBuilder
    takes_ties: bool = True


_DEFINITIONS = [
    RankingMetricDefinition(
        name="kendall",
        formula="discordant pairs + tie_penalty × pairs tied in just one",
        description="The fewest swaps of adjacent items.",
        maximum_formula="m (m − 1) ÷ 2",
        compute_maximum=lambda m: m * (m - 1) / 2,
        kernel=pairwise.compute_kendall,
        build_fast_path=vectorized.build_kendall_fast_path,
        parameters=(MetricParameter("tie_penalty", default=0.5),),
    ),
    RankingMetricDefinition(
        name="cayley",
        formula="m − cycles of the permutation from one to the other",
        description="The fewest swaps of any two items.",
        maximum_formula="m − 1",
        compute_maximum=lambda m: m - 1,
        kernel=pairwise.compute_cayley,
        build_fast_path=create_batch_builder(vectorized.compute_cayley, step_seconds=1e-11),
        takes_ties=False,
    ),
    RankingMetricDefinition(
        name="ulam",
        formula="m − longest common subsequence of the orderings",
        description="The fewest moves of one item to another place.",
        maximum_formula="m − 1",
        compute_maximum=lambda m: m - 1,
        kernel=pairwise.compute_ulam,
        build_fast_path=create_batch_builder(vectorized.compute_ulam, step_seconds=1e-11),
        takes_ties=False,
    ),
    RankingMetricDefinition(
        name="spearman",
        formula="Σ (r − s)²",
        description="Squared rank differences, with no root.",
        maximum_formula="m (m² − 1) ÷ 3",
        compute_maximum=lambda m: m * (m * m - 1) / 3,
        kernel=pairwise.compute_spearman,
        build_fast_path=create_reduction_builder(reductions.sum_squares),
        satisfies_triangle_inequality=False,
        is_squared=True,
    ),
    RankingMetricDefinition(
        name="footrule",
        formula="Σ |r − s|",
        description="How far the items move, in all.",
        maximum_formula="⌊m² ÷ 2⌋",
        compute_maximum=lambda m: m * m // 2,
        kernel=pairwise.compute_footrule,
        build_fast_path=create_reduction_builder(reductions.sum_absolute),
    ),
    RankingMetricDefinition(
        name="hamming",
        formula="Σ [r ≠ s]",
        description="The items whose rank differs.",
        maximum_formula="m",
        compute_maximum=lambda m: m,
        kernel=pairwise.compute_hamming,
        build_fast_path=create_reduction_builder(reductions.sum_capped, factor=np.inf),
    ),
]
RANKING_METRICS = {metric.name: metric for metric in _DEFINITIONS}
