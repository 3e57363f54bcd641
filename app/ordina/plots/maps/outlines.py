"""The polygons of a map: the groups' convex hulls and ellipses, and the rows' bootstrap regions."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix
from ordina.plots.maps.content import DENSE_PLOT_ROW_COUNT, MapContent
from ordina.plots.maps.groups import RowStyles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COVERAGE = 0.95
ELLIPSE_RADIUS = math.sqrt(-2 * math.log(1 - COVERAGE))  # The root of the χ² quantile with 2 degrees of freedom.
MIN_ELLIPSE_ROW_COUNT, ELLIPSE_VERTEX_COUNT = 3, 72
MAX_REGIONS = 500


class Outline(NamedTuple):
    vertices: Float64Matrix
    color: str
    is_region: bool = False


def compute_outlines(panel: MapContent, styles: RowStyles) -> list[Outline]:
    """Return the polygons that `panel.layers` asks for. `panel` is a map projected to two dimensions."""
    outlines = []
    for series in styles.colored_groups if panel.grouping else ():
        members = panel.coordinates[series.row_indices]
        if "hulls" in panel.layers:
            is_dense = len(panel.ids) > DENSE_PLOT_ROW_COUNT
            outlines.append(Outline(_compute_hull(_select_central(members) if is_dense else members), series.color))
        if "ellipses" in panel.layers and len(members) >= MIN_ELLIPSE_ROW_COUNT:
            outlines.append(Outline(compute_ellipse(members.mean(axis=0), np.cov(members.T)), series.color))
    if "regions" in panel.layers and panel.covariances is not None:
        step = math.ceil(len(panel.ids) / MAX_REGIONS)
        outlines += [
            Outline(compute_ellipse(panel.coordinates[row], panel.covariances[row]), series.color, is_region=True)
            for series in styles.groups
            for row in series.row_indices[series.row_indices % step == 0]
            if np.isfinite(panel.covariances[row]).all()
        ]
    return outlines


def describe_outlines(content: MapContent) -> list[str]:
    notes, row_count = [], len(content.ids)
    if "hulls" in content.layers:
        subject = f"the central {COVERAGE:.0%} of each group" if row_count > DENSE_PLOT_ROW_COUNT else "the groups"
        notes.append(f"Polygons: convex hulls of {subject}.")
    if "ellipses" in content.layers:
        notes.append(
            f"Group ellipses: {COVERAGE:.0%} of a normal distribution fitted to each group of "
            f"{MIN_ELLIPSE_ROW_COUNT} or more."
        )
    if "regions" in content.layers:
        subject = "each row" if row_count <= MAX_REGIONS else f"one row in {math.ceil(row_count / MAX_REGIONS):,}"
        notes.append(f"Thin ellipses: the {COVERAGE:.0%} bootstrap region of {subject}.")
    return notes


def compute_ellipse(center: Float64Matrix, covariance: Float64Matrix) -> Float64Matrix:
    """Return the vertices of the contour that holds `COVERAGE` of a bivariate normal distribution."""
    variances, directions = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_VERTEX_COUNT, endpoint=False)
    radii = ELLIPSE_RADIUS * np.sqrt(variances.clip(0))
    return np.asarray(center + (np.column_stack([np.cos(angles), np.sin(angles)]) * radii) @ directions.T)


def draw_outlines(axes: Axes, outlines: list[Outline]) -> None:
    from matplotlib.collections import PolyCollection

    if outlines:
        fill_alpha = min(0.08, 0.6 / len(outlines) ** 0.8)  # Fills accumulate where they overlap.
        region_alpha = min(0.55, 3 / len(outlines) ** 0.5)
        polygons = PolyCollection(
            [outline.vertices for outline in outlines],
            facecolors=[(outline.color, fill_alpha) for outline in outlines],
            edgecolors=[(outline.color, region_alpha if outline.is_region else 0.8) for outline in outlines],
            linewidths=[0.5 if outline.is_region else 1.0 for outline in outlines],
            zorder=1,
        )
        axes.add_collection(polygons, autolim=False)


def _select_central(coordinates: Float64Matrix) -> Float64Matrix:
    """Drop the outermost points, which alone would determine the hull of a large group."""
    radii = np.linalg.norm(coordinates - np.median(coordinates, axis=0), axis=1)
    return np.asarray(coordinates[radii <= np.quantile(radii, COVERAGE, method="higher")])


def _compute_hull(coordinates: Float64Matrix) -> Float64Matrix:
    """Return the convex hull's vertices in order, or the two end points if `coordinates` are collinear."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return np.asarray(coordinates[ConvexHull(coordinates).vertices])
    except QhullError:
        return coordinates[np.lexsort(coordinates.T)[[0, -1]]]
