"""The declaration of every metric between table rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ordina.core.dissimilarity.metric import Metric, MetricParameter
from ordina.core.dissimilarity.tabular.abundances import AbundanceMetric
from ordina.core.dissimilarity.tabular.canberra import CanberraMetric
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable
from ordina.core.dissimilarity.tabular.gower import GowerMetric, MatchingMetric, fit_gower_ranges
from ordina.core.dissimilarity.tabular.minkowski import ChebyshevMetric, MinkowskiMetric, build_minkowski_metric
from ordina.core.dissimilarity.tabular.pairwise_complete import build_pairwise_angular_metric
from ordina.core.dissimilarity.tabular.projections import AngularMetric, MahalanobisMetric, fit_whitening
from ordina.core.dissimilarity.tabular.unifrac import UniFracMetric
from ordina.core.table.table import ColumnType

ORDERED_TYPES: tuple[ColumnType, ...] = ("numeric", "ordinal", "binary")
ABUNDANCE_TYPES: tuple[ColumnType, ...] = ("numeric", "binary")
SINGLE_VALUE_TYPES: tuple[ColumnType, ...] = (*ORDERED_TYPES, "categorical")


@dataclass(frozen=True, kw_only=True)
class TableMetricDefinition(Metric):
    # Takes the reference rows, and as keywords the declared `parameters` and the state that `fit` returned.
    build: Callable[..., FittedMetric]
    fit: Callable[[ScaledTable], dict[str, Any]] = lambda _: {}  # Learns JSON values and arrays from the reference.
    column_types: tuple[ColumnType, ...] = ORDERED_TYPES
    takes_weights: bool = True
    takes_missing: bool = True
    takes_scale: bool = True
    is_abundance: bool = False  # The values are abundances, so none may be negative.
    uses_presence: bool = False  # Only whether a value is nonzero matters.
    removes_row_total: bool = False  # Multiplying a row by a constant does not change its distances.
    build_pairwise_complete: Callable[..., FittedMetric] | None = None  # Like `build`, but accepts missing cells.

    def get_pairwise_complete_variant(self) -> TableMetricDefinition:
        """Return the definition for comparing columns, where pairwise deletion of missing cells is conventional."""
        if self.build_pairwise_complete is None:
            return self
        return replace(self, build=self.build_pairwise_complete, takes_missing=True)


_define_abundance_metric = partial(
    TableMetricDefinition, column_types=ABUNDANCE_TYPES, takes_scale=False, is_abundance=True
)
_define_unifrac_metric = partial(_define_abundance_metric, takes_weights=False, takes_missing=False)
_TREE = MetricParameter("tree", requirement="a tree in Newick format whose tips are the columns", is_input=True)

_DEFINITIONS = [
    TableMetricDefinition(
        name="euclidean",
        formula="√Σ w (x − y)²",
        description="The straight line between two rows.",
        build=partial(MinkowskiMetric, p=2),
    ),
    TableMetricDefinition(
        name="squared_euclidean",
        formula="Σ w (x − y)²",
        description="Euclidean with no root, so far pairs count for more.",
        build=partial(MinkowskiMetric, p=2, takes_root=False),
        satisfies_triangle_inequality=False,
        is_squared=True,
    ),
    TableMetricDefinition(
        name="manhattan",
        formula="Σ w |x − y|",
        description="Differences added up; one large one counts for less than in Euclidean.",
        build=partial(MinkowskiMetric, p=1),
    ),
    TableMetricDefinition(
        name="chebyshev",
        formula="max w |x − y|",
        description="The largest difference alone.",
        build=ChebyshevMetric,
    ),
    TableMetricDefinition(
        name="minkowski",
        formula="(Σ w |x − y|ᵖ)^(1/p)",
        description="Manhattan at p = 1, Euclidean at 2 and Chebyshev at infinity.",
        build=build_minkowski_metric,
        parameters=(MetricParameter("p", requirement='a number of at least 1, or "inf"'),),
    ),
    TableMetricDefinition(
        name="cosine",
        formula="1 − Σ w x y ÷ √(Σ w x² · Σ w y²)",
        description="Compares directions and ignores lengths; from 0 to 2.",
        build=partial(AngularMetric, centers_rows=False),
        build_pairwise_complete=partial(build_pairwise_angular_metric, centers_rows=False),
        satisfies_triangle_inequality=False,
        takes_missing=False,
    ),
    TableMetricDefinition(
        name="correlation",
        formula="1 − r(x, y)",
        description="Cosine after each row loses its weighted mean; from 0 to 2.",
        build=partial(AngularMetric, centers_rows=True),
        build_pairwise_complete=partial(build_pairwise_angular_metric, centers_rows=True),
        satisfies_triangle_inequality=False,
        takes_missing=False,
    ),
    TableMetricDefinition(
        name="canberra",
        formula="Σ w |x − y| ÷ (|x| + |y|)",
        description="Relative differences added up; two zeros add 0.",
        build=CanberraMetric,
    ),
    TableMetricDefinition(
        name="mahalanobis",
        formula="√((x − y)ᵀ S⁻¹ (x − y))",
        description="Euclidean with the observations' covariance S taken out.",
        build=MahalanobisMetric,
        fit=fit_whitening,
        takes_weights=False,
        takes_missing=False,
    ),
    _define_abundance_metric(
        name="bray_curtis",
        formula="Σ w |x − y| ÷ Σ w (x + y)",
        description="The part of two rows' abundance that they do not share.",
        build=partial(AbundanceMetric, uses_presence=False, divides_by_union=False),
        satisfies_triangle_inequality=False,
    ),
    _define_abundance_metric(
        name="ruzicka",
        formula="Σ w |x − y| ÷ Σ w max(x, y)",
        description="The quantitative Jaccard. It orders pairs as Bray–Curtis does.",
        build=partial(AbundanceMetric, uses_presence=False, divides_by_union=True),
    ),
    _define_abundance_metric(
        name="jaccard",
        formula="(b + c) ÷ (a + b + c)",
        description="Of what is present in either row, the part that only one has.",
        build=partial(AbundanceMetric, uses_presence=True, divides_by_union=True),
        uses_presence=True,
    ),
    _define_abundance_metric(
        name="dice",
        formula="(b + c) ÷ (2a + b + c)",
        description="Sørensen's dissimilarity: Bray–Curtis on presence.",
        build=partial(AbundanceMetric, uses_presence=True, divides_by_union=False),
        uses_presence=True,
        satisfies_triangle_inequality=False,
    ),
    _define_unifrac_metric(
        name="unweighted_unifrac",
        formula="Σ l [p > 0 xor q > 0] ÷ Σ l [p > 0 or q > 0]",
        description="Of the branch length that leads to either row's taxa, the part that leads to only one's.",
        build=partial(UniFracMetric, is_weighted=False),
        parameters=(_TREE,),
        uses_presence=True,
    ),
    _define_unifrac_metric(
        name="weighted_unifrac",
        formula="Σ l |p − q|",
        description="The branch length over which abundance must move; `normalize` divides by Σ l (p + q).",
        build=partial(UniFracMetric, is_weighted=True),
        parameters=(_TREE, MetricParameter("normalize", default=False)),
        removes_row_total=True,
    ),
    TableMetricDefinition(
        name="matching",
        formula="Σ w [x ≠ y] ÷ Σ w",
        description="The share of columns that differ.",
        build=MatchingMetric,
        column_types=SINGLE_VALUE_TYPES,
        takes_scale=False,
    ),
    TableMetricDefinition(
        name="gower",
        formula="Σ w d ÷ Σ w",
        description="For mixed columns: d is |x − y| ÷ range, the difference of ordinal scores, "
        "[x ≠ y], or the Jaccard distance of two sets of choices.",
        build=GowerMetric,
        fit=fit_gower_ranges,
        column_types=(*SINGLE_VALUE_TYPES, "multiple_choice"),
        takes_scale=False,
    ),
]
TABLE_METRICS = {definition.name: definition for definition in _DEFINITIONS}
