"""The options and results of fitting row metadata to a configuration."""

from typing import Annotated, ClassVar, NotRequired, TypedDict

from pydantic import Field

from ordina.schemas.design import PermutationRequest
from ordina.schemas.inputs import Name
from ordina.schemas.sources import DesignColumn


class MetadataRequest(PermutationRequest):
    design_fields: ClassVar[tuple[str, ...]] = ("group", "strata", "plots")
    uses_all_metadata: ClassVar[bool] = True

    group: Name | None = None
    """A column of either table. It is read as categorical and excluded from the distances."""
    fit_columns: list[Name] | None = None
    """The columns to fit, besides `group`: of `metadata`, or of the main table, which excludes them from the distances.
    The default is every `metadata` column except `strata`, `plots`, and text that is unique to each row."""

    def get_design_columns(self) -> list[DesignColumn]:
        fitted_columns = [DesignColumn(name, "fit_columns", False) for name in self.fit_columns or ()]
        return [*super().get_design_columns(), *fitted_columns]


class Fit(TypedDict):
    name: Annotated[str, Field(description="The fitted column.")]
    rows: Annotated[int, Field(description="The number of fitted rows: those with a value.")]
    r_squared: Annotated[float | None, Field(description="Null for a constant column.")]
    p_value: Annotated[float | None, Field(description="Null also if `strata` or `plots` allow no test of the column.")]
    direction: NotRequired[Annotated[list[float], Field(description="Numeric: the unit gradient vector.")]]
    centroids: NotRequired[Annotated[dict[str, list[float]], Field(description="Otherwise: each level's centroid.")]]


class ItemDirection(TypedDict):
    name: Annotated[str, Field(description="The ranked item.")]
    r_squared: Annotated[float, Field(description="The fraction of the variance of its rank that the map explains.")]
    direction: Annotated[list[float], Field(description="The unit vector towards the rows that prefer the item.")]
