"""The request and result of indicator values and SIMPER."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

from ordina.core.statistics.pairwise import PAdjustment
from ordina.schemas.design import GroupPair, GroupTestRequest, GroupTestResult
from ordina.schemas.sources import ObservationsRequest


class IndicatorsRequest(GroupTestRequest, ObservationsRequest):
    metric: Literal["bray_curtis"] = "bray_curtis"
    """The metric of SIMPER and of the plot. Indicator values use none."""
    p_adjustment: PAdjustment = "holm"
    """The adjustment of the p-values for the number of columns."""
    simper: bool = True
    """Decompose the mean Bray–Curtis dissimilarity between each two groups by column."""


class Indicator(TypedDict):
    name: Annotated[str, Field(description="The column.")]
    group: Annotated[str | None, Field(description="The group with its largest value. Null for a column of zeros.")]
    indval: Annotated[float, Field(description="Specificity × fidelity, from 0 to 1.")]
    specificity: Annotated[float, Field(description="Its mean in the group, over the sum of all groups' means.")]
    fidelity: Annotated[float, Field(description="The fraction of the group's rows in which it is present.")]
    p_value: Annotated[float | None, Field(description="Of the largest value over all groups.")]
    adjusted_p_value: Annotated[float | None, Field(description="Adjusted over all columns, by `p_adjustment`.")]


class Simper(GroupPair):
    dissimilarity: Annotated[float, Field(description="The mean Bray–Curtis dissimilarity between the two groups.")]
    contributions: Annotated[dict[str, float], Field(description="Each column's mean term in it, largest first.")]
    standard_deviations: Annotated[
        dict[str, float | None], Field(description="Of each column's term. Null if both groups have one row.")
    ]


class IndicatorsResult(GroupTestResult):
    indicators: Annotated[list[Indicator], Field(description="One for each column, by decreasing `indval`.")]
    simper: NotRequired[Annotated[list[Simper], Field(description="One for each two groups.")]]
