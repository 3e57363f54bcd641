"""The declaration of an analysis, from which its routes, upload form and OpenAPI entry are generated."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ordina.analyses.inputs.fitted import FittedSource
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.io.queries import FileConventions
from ordina.io.table_writers import ResultTable
from ordina.plots.rendering import PlotFunction
from ordina.schemas.base import Model
from ordina.schemas.limits import Limits

IMAGE_FORMATS = ("png", "svg", "pdf")


class Cost(NamedTuple):
    """A resource estimate, made before any large allocation."""

    seconds: float  # On one core.
    memory_bytes: int  # Peak, excluding the parsed input.
    pair_count: int = 0  # Pairs held in memory at the same time.


class ModelParts(NamedTuple):
    """What prediction needs from a fit."""

    fitted: FittedSource
    parameters: Mapping[str, Any]  # JSON values and arrays.
    conventions: FileConventions | None = None  # How to read a file of queries. `plan_submission` sets it.


class AnalysisOutput(NamedTuple):
    """`result` and `drawing` hold only JSON values, arrays and `SquareView` objects, so that a job can store them."""

    result: Mapping[str, Any]
    drawing: Mapping[str, Any] = {}  # Data that plots need in addition to the result.
    model: ModelParts | None = None


class Plan(NamedTuple):
    """A validated request, with its cost estimate and the function that computes it."""

    cost: Cost
    run: Callable[[], AnalysisOutput]


Writer = Callable[[AnalysisOutput], Iterable[bytes]]


@dataclass(frozen=True)
class Analysis[Request: Model]:
    name: str  # Stored with each job, so it never changes.
    path: str
    summary: str
    description: str
    request: type[Request]
    result: type
    example: dict[str, Any]
    plan: Callable[[Request, Limits], Plan]
    writers: Mapping[str, Writer]  # By format: csv, npy. JSON needs none.
    # The first is the default. An analysis with plots also has a report, the template `plots/reports/<name>.html`.
    plots: Mapping[str, PlotFunction] = field(default_factory=dict)
    function_name: str = ""  # In the Python API, such as `fit_nmds`. Empty if the analysis is not offered there.
    get_tables: Callable[[AnalysisOutput], Mapping[str, ResultTable]] | None = None  # The first is the main table.
    # Computes the query fields of the result from a source with queries attached and `ModelParts.parameters`.
    plan_prediction: Callable[[DissimilaritySource, Mapping[str, Any]], Plan] | None = None
    takes_files: bool = True
    has_jobs: bool = True

    @property
    def formats(self) -> list[str]:
        table_formats = ("csv", "xlsx") if self.get_tables else ()
        figure_formats = ("html", *IMAGE_FORMATS) if self.plots else ()
        return list(dict.fromkeys(["json", *table_formats, *self.writers, *figure_formats, "binary"]))
