"""The ANOSIM request and result."""

from typing import Annotated, NotRequired

from pydantic import Field

from ordina.schemas.design import GroupTestRequest, GroupTestResult, PairwiseOptions, PairwiseTest
from ordina.schemas.sources import SourceRequest


class AnosimRequest(PairwiseOptions, GroupTestRequest, SourceRequest):
    pass


class PairwiseAnosim(PairwiseTest):
    r: Annotated[float | None, Field(description="R, from the ranks among the two groups alone.")]


class AnosimResult(GroupTestResult):
    r: Annotated[float, Field(description="From −1 to 1: 0 for random groups, and 1 for completely separate ones.")]
    p_value: Annotated[float, Field(description="The fraction of arrangements with at least this R.")]
    mean_rank_between: Annotated[float, Field(description="The mean rank of the dissimilarities between groups.")]
    mean_rank_within: Annotated[float, Field(description="The mean rank of the dissimilarities within groups.")]
    pairwise: NotRequired[Annotated[list[PairwiseAnosim], Field(description="The test of each two groups.")]]
