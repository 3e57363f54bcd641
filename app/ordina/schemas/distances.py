"""Requests for distance matrices and nearest neighbours, and their results."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field

from ordina.core.arrays import Float64Matrix
from ordina.core.dissimilarity.condensed import SquareView
from ordina.schemas.base import Model, NumberList, document_as
from ordina.schemas.inputs import Observations, Queries, Rankings
from ordina.schemas.sources import AnyMetric, RankingOptions, RowsRequest, SourceResult, TableMetric, TableOptions


class MatrixOptions(Model):
    queries: Queries | None = None
    """More rows, scaled as the input was. The result is then queries × rows."""
    layout: Literal["square", "condensed"] = "square"
    """`square` gives `matrix`; `condensed` gives each pair once, in the order of SciPy's `pdist`."""


class DistancesRequest(MatrixOptions, TableOptions):
    observations: Observations
    """The table whose rows are compared."""
    metric: TableMetric | None = None
    """By default `euclidean` if the columns are all numeric or all ordinal, and otherwise `gower`."""


class RankingDistancesRequest(MatrixOptions, RankingOptions):
    rankings: Rankings
    """The rankings to compare."""
    metric: AnyMetric = "kendall"
    """The distance between two rankings. With `axis` columns, a metric for tables, by default `euclidean`."""
    axis: Literal["rows", "columns"] | None = None
    """`columns` compares the items, by their ranks, in place of the rankings. The default is `rows`."""


class DistancesResult(SourceResult):
    """A pair that cannot be compared is null, and a warning names its rows."""

    matrix: NotRequired[
        Annotated[
            SquareView | Float64Matrix,
            document_as(list[list[float | None]]),
            Field(description="In the square layout: `ids` × `ids`, or `query_ids` × `ids`."),
        ]
    ]
    condensed: NotRequired[Annotated[NumberList, Field(description="In the condensed layout: each pair once.")]]


class NeighborsRequest(RowsRequest):
    k: int | None = Field(None, ge=1)
    """How many neighbours each row gets. The default is 5, or all the other rows if they are fewer."""
    queries: Queries | None = None
    """Find the neighbours of these rows, and not of the input's own."""


class NeighborsResult(SourceResult):
    """One entry in each list for each of `ids`, which are the queries' ids when there are queries."""

    neighbors: Annotated[list[list[str]], Field(description="Nearest first; of equally near rows, the earlier first.")]
    distances: Annotated[Any, document_as(list[list[float]])]
