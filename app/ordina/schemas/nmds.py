"""The request and result of multidimensional scaling."""

from typing import Annotated, Any, ClassVar, Literal, NotRequired, TypedDict

from pydantic import Field

from ordina.core.arrays import BoolVector, Float64Matrix
from ordina.core.ordination.nmds.options import CollapsePolicy, MdsModel, Monotonicity, PairSelection, SolverName, Ties
from ordina.schemas.base import NumberList, NumberRows, Seed, document_as
from ordina.schemas.fits import Fit, ItemDirection, MetadataRequest
from ordina.schemas.inputs import Queries, accept_cells
from ordina.schemas.sources import SourceRequest, SourceResult

MAX_DIMENSIONS = 10
MAX_REFITS = 9999

BoolList = Annotated[BoolVector, document_as(list[bool])]
NumberMatrices = Annotated[Float64Matrix, document_as(list[list[list[float]]])]

TiesOption = Annotated[
    Ties | None,
    Field(description="Tied pairs may get different disparities (`primary`, the default), or get one (`secondary`)."),
]
MonotonicityOption = Annotated[
    Monotonicity | None,
    Field(description="Disparities by monotone regression (`weak`, the default), or as rank images (`strong`)."),
]


class NmdsRequest(MetadataRequest, SourceRequest):
    embeds_rows: ClassVar[bool] = True

    dimensions: int = Field(2, ge=1, le=MAX_DIMENSIONS)
    """With `initial`, the default is its width."""
    model: MdsModel = "nonmetric"
    """Fit the dissimilarities' order, a straight line through them, or their squares by eigenvectors."""
    ties: TiesOption = None
    monotonicity: MonotonicityOption = None
    solver: SolverName | None = None
    """The default is `lbfgs`."""
    random_starts: int | None = Field(None, ge=0, le=10_000)
    """Beside the classical start, or `initial`. The default is 20; 36 with few rows; none with `initial`."""
    seed: Seed = 0
    initial: Annotated[Any, accept_cells(list[list[float]])] = None
    """Coordinates to start from, a list for each row. With `max_iterations` 0 they are scored and returned."""
    max_iterations: int | None = Field(None, ge=0, le=100_000)
    """For each start. The default is 5,000."""
    tolerance: float | None = Field(None, ge=0, le=0.1)
    """Stop when a step is expected to lower the stress by less than this. The default is 0.000001."""
    collapse: CollapsePolicy | None = None
    """If the best fit puts rows that differ on one point: `refit` a readable map (default), or `allow` it."""
    pairs: PairSelection | None = None
    """Fit `all` pairs, or `sampled` ones. By default, observations and rankings are sampled above 10,000 rows."""
    scree_dimensions: int | None = Field(None, ge=1, le=MAX_DIMENSIONS)
    """Also give the stress in 1, 2, … up to this many dimensions."""
    shepard: bool = False
    """Add the pairs of the Shepard diagram: all of them, or a sample of about 5,000."""
    queries: Queries | None = None
    """New rows to place on the map without moving it."""
    bootstrap: int = Field(0, ge=0, le=MAX_REFITS)
    """The number of refits on resampled columns, which give each row a confidence region. Use 200 or more."""
    stress_permutations: int = Field(0, ge=0, le=MAX_REFITS)
    """The number of refits with each column permuted, to test the stress against that of independent columns."""


class Start(TypedDict):
    start: Literal["classical", "initial", "random"]
    stress: Annotated[
        float, Field(description="Exact for the best start. For the others, estimated from their excess over the best.")
    ]
    iterations: int
    stop_reason: Literal["converged", "perfect_fit", "max_iterations", "outrun"]


class ScreeEntry(TypedDict):
    dimensions: int
    stress: float


class Shepard(TypedDict):
    """Parallel lists, from the most to the least alike pair."""

    first: list[str]
    second: list[str]
    dissimilarities: NumberList
    distances: NumberList
    disparities: NumberList


class Bootstrap(TypedDict):
    refits: Annotated[int, Field(description="The resampled tables that could be fitted.")]
    covariances: Annotated[
        NumberMatrices,
        Field(description="Rows × dimensions × dimensions: the refits' spread, scaled for 95% coverage."),
    ]
    mean_correlation: Annotated[float, Field(description="The mean Procrustes correlation of a refit with the map.")]
    interpretation: Annotated[str, Field(description="What the regions do and do not show.")]


class StressTest(TypedDict):
    observed_stress: Annotated[float, Field(description="Of the input, by the same search as `null_stresses`.")]
    null_hypothesis: Annotated[str, Field(description="What the test does and does not show.")]


class NmdsResult(SourceResult):
    coordinates: Annotated[NumberRows, Field(description="Rows × dimensions.")]
    stress: Annotated[float, Field(description="Kruskal's stress-1 of these coordinates.")]
    stress_exact: Annotated[bool, Field(description="False when it is estimated from a random sample of pairs.")]
    stress_error: NotRequired[Annotated[float, Field(description="The standard error of that estimate.")]]
    converged: Annotated[bool, Field(description="False if the best start reached `max_iterations`.")]
    collapsed: Annotated[bool, Field(description="The best fit put rows that differ on one point.")]
    bare_stress: NotRequired[Annotated[float, Field(description="The stress of that collapsed fit.")]]
    point_stress: Annotated[NumberList, Field(description="Each row's share of the squared residuals.")]
    starts: Annotated[list[Start], Field(description="The outcome of each start.")]
    repeats: Annotated[int, Field(description="Other starts that independently reached the same map.")]
    nonmetric_r_squared: Annotated[float, Field(description="1 − stress².")]
    linear_r_squared: Annotated[float, Field(description="The squared correlation of distances and disparities.")]
    eigenvalues: NotRequired[Annotated[NumberList, Field(description="For the classical model: one for each axis.")]]
    explained_fractions: NotRequired[
        Annotated[
            NumberList, Field(description="Each of those over the sum of all eigenvalues, negative ones included.")
        ]
    ]
    square_root: NotRequired[Annotated[bool, Field(description="The classical model used the metric's square roots.")]]
    scree: NotRequired[Annotated[list[ScreeEntry], Field(description="The stress in each number of dimensions.")]]
    shepard: NotRequired[Annotated[Shepard, Field(description="The pairs of the Shepard diagram.")]]
    query_coordinates: NotRequired[Annotated[NumberRows, Field(description="Queries × dimensions.")]]
    query_stress: NotRequired[Annotated[NumberList, Field(description="The stress-1 of each query's own pairs.")]]
    query_extrapolated: NotRequired[
        Annotated[BoolList, Field(description="Whether each query's dissimilarities are outside the fitted range.")]
    ]
    bootstrap: NotRequired[Annotated[Bootstrap, Field(description="The uncertainty of each row's position.")]]
    stress_p_value: NotRequired[Annotated[float, Field(description="For the null hypothesis of independent columns.")]]
    null_stresses: NotRequired[Annotated[NumberList, Field(description="The stress of each permuted table.")]]
    stress_test: NotRequired[Annotated[StressTest, Field(description="The statistic and hypothesis of that test.")]]
    fits: NotRequired[Annotated[list[Fit], Field(description="Each column of `metadata`, and the `group`.")]]
    item_directions: NotRequired[
        Annotated[
            list[ItemDirection], Field(description="For rankings: the direction in which each item is preferred.")
        ]
    ]
    column_positions: NotRequired[
        Annotated[dict[str, list[float]], Field(description="For abundances: each column's weighted-average position.")]
    ]
    column_scores: NotRequired[
        Annotated[dict[str, list[float]], Field(description="Those positions, expanded to the variance of the rows.")]
    ]
