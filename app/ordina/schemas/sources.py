"""The options that turn an input into dissimilarities, shared by every analysis."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, NotRequired, TypedDict

from pydantic import Field, GetPydanticSchema, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS
from ordina.core.dissimilarity.rankings.source import Unranked
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from ordina.core.table.scaling import Scale
from ordina.core.table.table import Transform
from ordina.schemas.base import Model, Result, Seed, document_as
from ordina.schemas.inputs import Dissimilarities, Labels, Name, Observations, Rankings


def _document_choices(names: Iterable[str]) -> GetPydanticSchema:
    return document_as(Literal[tuple(names)])


TableMetric = Annotated[str, _document_choices(TABLE_METRICS)]
AnyMetric = Annotated[str, _document_choices([*TABLE_METRICS, *RANKING_METRICS])]
Patterns = Annotated[list[Name], Field(max_length=200_000)]


def _validate_power(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Report one error for the field, not one for each member of its union."""
    try:
        return handler(value)
    except ValidationError:
        raise PydanticCustomError("power", 'Input should be a number of at least 1, or "inf"') from None


class DesignColumn(NamedTuple):
    """A column of the table or its metadata that an option names, and that is excluded from the distances."""

    name: str
    field: str  # The request field that names it.
    is_categorical: bool = True  # If false, it keeps its declared or inferred type.


class InputRequest(Model):
    """The options that select rows and columns, which every analysis of an input has."""

    design_fields: ClassVar[tuple[str, ...]] = ()  # The fields that each name one categorical design column.
    uses_all_metadata: ClassVar[bool] = True  # If false, only the design columns of `metadata` are read.
    supports_row_weights: ClassVar[bool] = False
    embeds_rows: ClassVar[bool] = False  # Rows are clustered or mapped, so empty ones would form a spurious group.

    metadata: Observations | None = None
    """A second table about the same rows. It is joined by id and excluded from the distances."""
    select: Patterns | None = None
    """The columns or items to use, as names or patterns such as `Q1_*`. The default is all."""
    exclude: Patterns | None = None
    """The columns or items to leave out, as names or patterns."""
    missing_values: Annotated[Labels, Field(max_length=1_000)] | None = None
    """Codes for a missing value in every column, such as 99."""
    where: Annotated[list[Annotated[str, Field(max_length=100_000)]], Field(max_length=100)] | None = None
    """Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`."""
    min_row_coverage: float | None = Field(None, ge=0, le=1)
    """Drop the rows that have a value for less than this fraction of the selected columns or items."""
    min_column_occurrences: int | None = Field(None, ge=0, le=2**53)
    """Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank."""
    row_weights: Name | None = None
    """A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances."""

    def get_design_columns(self) -> list[DesignColumn]:
        """Return the columns that the options name, which are read but excluded from the distances."""
        columns = [DesignColumn(name, field) for field in self.design_fields if (name := getattr(self, field, None))]
        if self.row_weights:
            columns.append(DesignColumn(self.row_weights, "row_weights", is_categorical=False))
        return columns


class TransformOptions(InputRequest):
    """The options that apply to a table before any metric."""

    min_row_total: float | None = None
    """Drop the rows whose selected numeric and binary columns sum to less."""
    rarefy: int | None = Field(None, ge=1, lt=10**9)
    """Subsample each row's counts without replacement to this total, and drop the rows that have fewer."""
    transform: list[Transform] | None = Field(None, max_length=8)
    """Applied in order to the numeric columns, after each column's own. The default is none."""
    pseudocount: float | None = Field(None, ge=0, le=1e100)
    """Added to every value before the transform `clr` or `log`. The default is 0."""
    seed: Seed = 0


class ObservationsRequest(TransformOptions):
    """A table, for an analysis that has no metric."""

    observations: Observations


class MetricOptions(InputRequest):
    normalize: bool | None = None
    """Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip depths."""
    step_across: float | None = Field(None, gt=0)
    """Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller ones."""


class TableOptions(TransformOptions, MetricOptions):
    scale: Scale | None = None
    """After the transforms, centre each column and divide it by its spread. The default is `none`."""
    p: Annotated[Annotated[float, Field(ge=1)] | Literal["inf"] | None, WrapValidator(_validate_power)] = None
    """The power of `minkowski`."""
    tree: str | None = None
    """For the UniFrac metrics: a rooted tree in Newick format, with branch lengths and a tip for every column."""
    axis: Literal["rows", "columns"] | None = None
    """`columns` compares the columns or items in place of the rows. The default is `rows`."""


class RankingOptions(MetricOptions):
    tie_penalty: float | None = Field(None, ge=0, le=1)
    """The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5."""
    unranked: Unranked | None = None
    """Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks."""


class RowsRequest(RankingOptions, TableOptions):
    """Observations or rankings, and the distance options that apply to them."""

    observations: Observations | None = None
    rankings: Rankings | None = None
    metric: AnyMetric | None = None
    """By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings, `kendall`."""


class SourceRequest(RowsRequest):
    """Exactly one input, and the distance options that apply to it."""

    dissimilarities: Dissimilarities | None = None


class Dropped(TypedDict):
    rows: Annotated[list[str], Field(description="The ids of the rows that a filter removed.")]
    columns: Annotated[list[str], Field(description="The names of the columns or items that a filter removed.")]
    queries: NotRequired[Annotated[list[str], Field(description="The ids of the queries that a filter removed.")]]


class SourceResult(Result):
    ids: list[str]
    query_ids: NotRequired[list[str]]
    dropped: NotRequired[Annotated[Dropped, Field(description="Present if the request selects rows or columns.")]]
    columns: NotRequired[Annotated[list[dict[str, Any]], Field(description="The columns, resolved.")]]
    column_shares: NotRequired[
        Annotated[dict[str, float], Field(description="Each column's share of the terms, summed over all pairs.")]
    ]
