"""The declarative description of a map, which `draw_map` turns into a figure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.plots.style import TEXT_COLOR
from ordina.schemas.figures import Layer

MAP_OPTIONS = ("layers", "shape", "axes")  # The fields of `FigureOptions` that no other plot takes.
MAX_LABELED_POINTS = 100
DENSE_PLOT_ROW_COUNT = 2000  # Above this, outliers are excluded from the axis limits and from convex hulls.
NONSIGNIFICANT_COLOR = "#8c8c8c"


class Grouping(NamedTuple):
    title: str
    names: Sequence[str]
    codes: Int64Vector  # Each row's index into `names`, or -1 if its group is missing.


class Arrow(NamedTuple):
    """The direction in which a fitted numeric variable increases."""

    name: str
    vector: Float64Vector  # Shape (dimension_count,). Its length is the square root of R².
    is_significant: bool

    @property
    def color(self) -> str:
        return TEXT_COLOR if self.is_significant else NONSIGNIFICANT_COLOR


class PointOverlay(NamedTuple):
    """Named points of one kind that are drawn over the rows, such as queries or column scores."""

    title: str
    names: Sequence[str]  # Of the points to label where there is room, which come first in `coordinates`.
    coordinates: Float64Matrix  # Shape (point_count, dimension_count).
    marker: str
    color: str
    text_style: Mapping[str, Any] = {}
    is_filled: bool = True


@dataclass(frozen=True)
class MapContent:
    """`draw_map` derives the labels, hulls, ellipses and group centroids that `layers` lists from the rows."""

    title: str
    subtitle: Sequence[str]
    axis_labels: Sequence[str]  # One for each dimension.
    ids: Sequence[str]
    coordinates: Float64Matrix  # Shape (row_count, dimension_count).
    layers: Collection[Layer] = ()
    grouping: Grouping | None = None
    shapes: Grouping | None = None
    arrows: Sequence[Arrow] = ()
    overlays: Sequence[PointOverlay] = ()
    covariances: Float64Matrix | None = None  # Shape (row_count, dimension_count, dimension_count), for `regions`.
    targets: PointOverlay | None = None  # A second position of each row, which a line joins to the first.
    notes: Sequence[str] = ()
