"""The request and result of a clustering."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

from ordina.core.clustering.partitions import Method
from ordina.core.clustering.separation import Criterion
from ordina.schemas.base import IntegerList, NumberList, NumberRows
from ordina.schemas.consensus import ConsensusSummary
from ordina.schemas.inputs import Queries
from ordina.schemas.sources import SourceRequest, SourceResult


class ClustersRequest(SourceRequest):
    supports_row_weights = True
    embeds_rows = True

    method: Method | None = None
    """A linkage, or partitioning around `medoids`. By default `ward`, or `medoids` past the pair or memory limit."""
    refine: bool | None = None
    """Move rows to the cluster with the nearest centroid (k-means). The default is true unless `method` is given."""
    clusters: int | None = Field(None, ge=1)
    """The number of clusters. Without it, `criterion` chooses the number."""
    max_clusters: int | None = Field(None, ge=2, le=100)
    """Compare every count from 2 to this one in `candidates`. The default is 10 if `clusters` is absent."""
    criterion: Criterion | None = None
    """The rule that chooses the count. The default is `separation`, or the best `silhouette` if `method` is given."""
    stability: int | None = Field(None, ge=1, le=1000)
    """The number of bootstrap resamples from which to estimate how reproducible each cluster is."""
    queries: Queries | None = None
    """Further rows to assign to the clusters. They affect neither the preprocessing nor the clusters."""


class Candidate(TypedDict):
    clusters: Annotated[int, Field(description="The number of clusters.")]
    silhouette: Annotated[float, Field(description="The mean silhouette.")]
    separation: NotRequired[
        Annotated[float, Field(description="Of the two least separated clusters, in standard deviations.")]
    ]
    stability: NotRequired[Annotated[float, Field(description="The mean of the clusters' Jaccard agreements.")]]


class ColumnProfile(TypedDict):
    """One column or ranked item in a cluster, beside its value over all rows. Null means that no value is known."""

    name: Annotated[str, Field(description="The name of the column or item.")]
    type: Annotated[
        Literal["numeric", "ordinal", "binary", "categorical", "rank"], Field(description="`rank` for an item.")
    ]
    compared: Annotated[bool, Field(description="Whether the column is part of the distances. Metadata is not.")]
    effect_size: Annotated[
        float | None, Field(description="The difference from the overall value, in overall standard deviations.")
    ]
    mean: NotRequired[Annotated[float | None, Field(description="The weighted mean, except for categorical columns.")]]
    overall_mean: NotRequired[Annotated[float | None, Field(description="The weighted mean over all rows.")]]
    fractions: NotRequired[Annotated[dict[str, float | None], Field(description="The weighted fraction by level.")]]
    overall_fractions: NotRequired[Annotated[dict[str, float | None], Field(description="The same over all rows.")]]
    level: NotRequired[
        Annotated[str, Field(description="Categorical: the most over-represented level, which `effect_size` is for.")]
    ]


class ClusterProfile(TypedDict):
    size: Annotated[int, Field(description="The number of rows.")]
    weight: Annotated[float, Field(description="The total weight of the rows.")]
    columns: Annotated[list[ColumnProfile], Field(description="By decreasing absolute effect size.")]
    consensus: NotRequired[Annotated[ConsensusSummary, Field(description="For rankings.")]]


class ClusterPrediction(TypedDict, total=False):
    """A label of −1, with a null distance, means that no such cluster has a known distance to the query."""

    query_labels: Annotated[IntegerList, Field(description="The nearest cluster of each query.")]
    query_distances: Annotated[NumberList, Field(description="The distance to that cluster.")]
    query_runner_up_labels: Annotated[IntegerList, Field(description="The second nearest cluster of each query.")]
    query_runner_up_distances: Annotated[NumberList, Field(description="The distance to the runner-up.")]


class ClustersResult(SourceResult, ClusterPrediction):
    clusters: Annotated[int, Field(description="The number of clusters.")]
    labels: Annotated[IntegerList, Field(description="Each row's cluster, from 0, in order of first appearance.")]
    sizes: Annotated[IntegerList, Field(description="The number of rows in each cluster.")]
    silhouette: Annotated[float | None, Field(description="The weighted mean, from −1 to 1. Null for one cluster.")]
    point_silhouettes: Annotated[NumberList, Field(description="Each row's silhouette.")]
    has_structure: NotRequired[
        Annotated[bool | None, Field(description="False if the clusters only divide a single group. Null if unclear.")]
    ]
    profiles: NotRequired[Annotated[list[ClusterProfile], Field(description="Each cluster, compared with all rows.")]]
    coordinates: NotRequired[Annotated[NumberRows, Field(description="Two approximate principal coordinates a row.")]]
    candidates: NotRequired[Annotated[list[Candidate], Field(description="Each count that was compared.")]]
    stability: NotRequired[
        Annotated[NumberList, Field(description="Each cluster's mean Jaccard agreement over the resamples.")]
    ]
    linkage: NotRequired[Annotated[NumberRows, Field(description="The merges before `refine`, in SciPy's form.")]]
    medoids: NotRequired[Annotated[list[str], Field(description="The id of the most central row of each cluster.")]]
    loss: NotRequired[
        Annotated[float, Field(description="`medoids` without `refine`: the weighted mean distance to the medoid.")]
    ]
    items: NotRequired[Annotated[list[str], Field(description="Rankings: the order of items in each `consensus`.")]]
    sample_size: NotRequired[
        Annotated[int, Field(description="Present if the counts were compared on a sample: its number of rows.")]
    ]
    silhouette_sample_size: NotRequired[
        Annotated[int, Field(description="Present if each silhouette is estimated from a sample: its number of rows.")]
    ]
    square_root: NotRequired[Annotated[bool, Field(description="The square root of a squared metric was used.")]]
    similarity_ceiling: NotRequired[Annotated[float, Field(description="Similarities were subtracted from this.")]]
