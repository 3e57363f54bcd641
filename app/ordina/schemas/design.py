"""The request options and result fields that permutation tests share."""

from typing import Annotated, ClassVar, NotRequired, TypedDict

from pydantic import Field

from ordina.core.statistics.confounding import ConfoundingKind
from ordina.core.statistics.pairwise import PAdjustment
from ordina.schemas.base import Model
from ordina.schemas.inputs import Name
from ordina.schemas.sources import SourceResult, TransformOptions

DEFAULT_PERMUTATIONS = 999


class PermutationRequest(TransformOptions):
    design_fields: ClassVar[tuple[str, ...]] = ("strata", "plots")
    uses_all_metadata: ClassVar[bool] = False

    permutations: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """The number of permutations for each p-value. The default is 999. A design with no more distinct arrangements
    than this is enumerated exactly."""
    strata: Name | None = None
    """A column of blocks, in either table. Rows, or `plots`, are permuted only within their block."""
    plots: Name | None = None
    """A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole."""


class GroupTestRequest(PermutationRequest):
    design_fields: ClassVar[tuple[str, ...]] = ("group", "strata", "plots")

    group: Name
    """The column to test, in either table. It is read as categorical and excluded from the distances."""


class PairwiseOptions(Model):
    pairwise: bool = False
    """Also test each two groups."""
    p_adjustment: PAdjustment | None = None
    """The adjustment of the pairwise p-values for multiple testing. The default is `holm`."""


class PermutationResult(SourceResult):
    exact: Annotated[bool, Field(description="Whether every distinct arrangement was enumerated.")]
    permutation_count: Annotated[int, Field(description="The arrangements evaluated, apart from the observed one.")]
    square_root: NotRequired[Annotated[bool, Field(description="The metric is a square, so its root was tested.")]]
    similarity_ceiling: NotRequired[Annotated[float, Field(description="Similarities were subtracted from this.")]]


class Confounder(TypedDict):
    name: Annotated[str, Field(description="A metadata column that is not part of the test.")]
    term: Annotated[str, Field(description="The tested column with which it is confounded.")]
    kind: Annotated[
        ConfoundingKind,
        Field(description="Every level has one value of the term; some level has; or they are strongly associated."),
    ]
    r_squared: Annotated[float, Field(description="The fraction of variance that the two columns share.")]
    levels: Annotated[list[str], Field(description="The first 100 levels that have a single value of the term.")]


class Group(TypedDict):
    name: Annotated[str, Field(description="The level of the grouping column.")]
    rows: Annotated[int, Field(description="The number of rows.")]
    dispersion: NotRequired[Annotated[float, Field(description="The mean distance to the group's spatial median.")]]


class GroupTestResult(PermutationResult):
    groups: Annotated[list[Group], Field(description="The groups that were compared.")]
    confounders: Annotated[list[Confounder], Field(description="Metadata columns confounded with a tested column.")]


class GroupPair(TypedDict):
    first: Annotated[str, Field(description="The name of one group.")]
    second: Annotated[str, Field(description="The name of the other group.")]


class PairwiseTest(GroupPair):
    p_value: Annotated[float | None, Field(description="Null, with a warning, if the groups cannot be compared.")]
    adjusted_p_value: Annotated[float | None, Field(description="Adjusted over all pairs, by `p_adjustment`.")]
    exact: Annotated[bool, Field(description="Whether every distinct arrangement was enumerated.")]
