"""The request and result of an inspection."""

from typing import Annotated, Any, ClassVar, NotRequired, TypedDict

from pydantic import Field, PrivateAttr

from ordina.schemas.base import Result
from ordina.schemas.inputs import Name
from ordina.schemas.problem import Cause
from ordina.schemas.sources import Dropped, SourceRequest
from ordina.schemas.uploads import Input


class InspectRequest(SourceRequest):
    """An input with the options of the intended analysis, on which some problems depend."""

    design_fields: ClassVar[tuple[str, ...]] = ("group",)
    supports_row_weights: ClassVar[bool] = True
    embeds_rows: ClassVar[bool] = True

    group: Name | None = None
    """A column of either table. It is read as categorical and excluded from the distances."""
    first_rows: int = Field(10, ge=0, le=1000)
    """The number of rows to return."""
    _upload: Any = PrivateAttr(None)  # How the files were read, if there are any.


class SuggestedMetric(TypedDict):
    metric: Annotated[str, Field(description="The name of a metric that suits the selected columns.")]
    reason: Annotated[str, Field(description="What in the data it suits.")]
    options: Annotated[dict[str, Any], Field(description="The options that apply it, including `metric`.")]


class CategoryCount(TypedDict):
    value: Annotated[bool | int | float | str, Field(description="The category.")]
    count: Annotated[int, Field(description="The number of rows that have it.")]


class InspectResult(Result):
    """The reading that the first suggestion of every problem gives. `options` includes those suggestions."""

    input: Annotated[Input, Field(description="What the input was read as.")]
    problems: Annotated[list[Cause], Field(description="What an analysis would reject, as in a 422's `errors`.")]
    row_count: Annotated[int, Field(description="The number of selected rows.")]
    columns: Annotated[list[dict[str, Any]], Field(description="Every column. Edit it, and send it as `columns`.")]
    metadata_columns: NotRequired[Annotated[list[dict[str, Any]], Field(description="The same, for `metadata`.")]]
    categories: Annotated[
        dict[str, list[CategoryCount]],
        Field(description="For each categorical column of either table, up to 100 values, most frequent first."),
    ]
    missing_counts: Annotated[dict[str, int], Field(description="Missing cells, for each column that is used.")]
    ids: Annotated[list[str], Field(description="The ids of the first rows.")]
    rows: Annotated[list[list[Any]], Field(description="The first rows, with a cell for each column that is used.")]
    dropped: NotRequired[Annotated[Dropped, Field(description="Present if the request selects rows or columns.")]]
    suggested_metric: NotRequired[Annotated[SuggestedMetric, Field(description="Absent for a matrix.")]]
    format: NotRequired[Annotated[str, Field(description="The file's format, such as `text`, `xlsx` or `biom`.")]]
    encoding: NotRequired[Annotated[str, Field(description="A text file's character encoding.")]]
    sheets: NotRequired[Annotated[list[str], Field(description="The names of a workbook's sheets.")]]
