"""The request and result of a consensus ranking."""

from typing import Annotated, NotRequired, TypedDict

from pydantic import Field

from ordina.core.dissimilarity.rankings.source import Unranked
from ordina.schemas.base import NumberList, NumberRows
from ordina.schemas.inputs import Name, Rankings
from ordina.schemas.sources import InputRequest, SourceResult


class ConsensusRequest(InputRequest):
    design_fields = ("group",)
    uses_all_metadata = False
    supports_row_weights = True

    rankings: Rankings
    """The rankings to combine. They may have ties, and may be incomplete."""
    unranked: Unranked | None = None
    """Incomplete rankings: tie the unranked items `last`, or `ignore` the pairs that a ranking does not order."""
    tie_penalty: float = Field(0.5, ge=0, le=1)
    """What each tied pair of items adds to `total_distance`. It does not affect the ordering."""
    group: Name | None = None
    """A column of `metadata`. Each of its levels gets its own consensus in `groups`."""


class ConsensusSummary(TypedDict):
    """The consensus of a set of rankings. Lists by item follow the result's `items`."""

    ordering: Annotated[list[str], Field(description="The Kemeny ordering of the items, best first.")]
    total_distance: Annotated[float, Field(description="The weighted sum of Kendall distances to `ordering`.")]
    optimal: Annotated[bool, Field(description="Whether it is proven that no ordering has a smaller total distance.")]
    lower_bound: Annotated[float, Field(description="No ordering has a smaller total distance than this.")]
    mean_ranks: Annotated[NumberList, Field(description="By item, with 1 the best. Null if no ranking has the item.")]
    first_choice_fractions: Annotated[NumberList, Field(description="By item. Items tied for first share a vote.")]
    pairwise_wins: Annotated[
        NumberRows, Field(description="The weight of the rankings that put the row's item above the column's.")
    ]
    kendall_w: Annotated[
        float | None,
        Field(description="Agreement from 0 to 1, corrected for ties. Null if unranked items are ignored."),
    ]


class GroupConsensus(ConsensusSummary):
    name: Annotated[str, Field(description="The level of `group`.")]
    size: Annotated[int, Field(description="The number of rankings.")]
    weight: Annotated[float, Field(description="Their total weight.")]


class ConsensusResult(SourceResult, ConsensusSummary):
    items: Annotated[list[str], Field(description="The item names, in the order of the input.")]
    weight: Annotated[float, Field(description="The total weight of the rankings.")]
    groups: NotRequired[Annotated[list[GroupConsensus], Field(description="The consensus of each level of `group`.")]]
