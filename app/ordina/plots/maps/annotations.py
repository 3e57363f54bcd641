"""Arrows, centroids, point overlays and labels on one panel of a map."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.plots.labels import LabelPlacer
from ordina.plots.maps.content import MAX_LABELED_POINTS, MapContent, PointOverlay
from ordina.plots.maps.groups import RowStyles
from ordina.plots.style import MAX_VECTOR_MARKERS, NEUTRAL_COLOR, TEXT_COLOR, get_scatter_style
from ordina.plots.text import format_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROW_LABEL_COLOR = "#444444"
MAX_POINT_LABEL_LENGTH = 22
MAX_OBSTACLE_POINTS = 500  # With more markers there is no free space, so labels are drawn over them.
LABEL_BACKGROUND = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}


def draw_annotations(
    axes: Axes, panel: MapContent, styles: RowStyles, placer: LabelPlacer, is_one_dimensional: bool
) -> None:
    """Draw what lies over the rows of `panel`, a map projected to two dimensions.

    Placement is greedy, so labels are placed in order of priority: arrows, group centroids, overlays, then row ids.
    """
    is_crowded = len(panel.ids) > MAX_OBSTACLE_POINTS
    background: dict[str, Any] = {"bbox": LABEL_BACKGROUND}
    if not is_crowded:
        placer.add_obstacle_points(panel.coordinates)
    if panel.targets:
        lines = np.stack([panel.coordinates, panel.targets.coordinates, np.full_like(panel.coordinates, np.nan)], 1)
        is_rasterized = len(lines) > MAX_VECTOR_MARKERS
        axes.plot(*lines.reshape(-1, 2).T, color=NEUTRAL_COLOR, linewidth=0.7, zorder=1, rasterized=is_rasterized)
    for overlay in filter(None, [*panel.overlays, panel.targets]):
        _draw_overlay_markers(axes, overlay)
        placer.add_obstacle_points(overlay.coordinates[:MAX_LABELED_POINTS])

    for arrow, head in zip(panel.arrows, _draw_arrows(axes, panel, placer, is_one_dimensional), strict=True):
        style = {"color": arrow.color, "size": 8.5, "weight": "bold"} | background
        placer.place_label(format_label(arrow.name), head, style, preferred_direction=arrow.vector)
    groups = styles.colored_groups if panel.grouping and "centroids" in panel.layers else []
    centroids = np.array([panel.coordinates[series.row_indices].mean(axis=0) for series in groups]).reshape(-1, 2)
    placer.add_obstacle_points(centroids)
    for series, centroid in zip(groups, centroids, strict=True):
        axes.plot(*centroid, marker="P", markersize=9, color=series.color, mec=TEXT_COLOR, mew=0.6, zorder=7)
        placer.place_label(format_label(series.name), centroid, {"size": 8.5, "weight": "bold"} | background)

    ids = panel.ids[: 2 * MAX_LABELED_POINTS] if "labels" in panel.layers else ()
    for overlay in [*panel.overlays, PointOverlay("", ids, panel.coordinates, "", ROW_LABEL_COLOR)]:
        style = {"color": overlay.color, **overlay.text_style}
        style |= background if is_crowded or "weight" in style else {}
        for name, point in zip(overlay.names, overlay.coordinates, strict=False):
            placer.place_label(format_label(name, MAX_POINT_LABEL_LENGTH), point, style)
    placer.draw_leader_lines()


def _draw_overlay_markers(axes: Axes, overlay: PointOverlay) -> None:
    style = get_scatter_style(len(overlay.coordinates))
    style.update(markeredgecolor=overlay.color, markeredgewidth=0.8)
    style["markersize"] *= {"*": 1.4, "+": 0.75}.get(overlay.marker, 0.85)
    face_color = overlay.color if overlay.is_filled else "none"
    zorder = 4.0
    if len(overlay.coordinates) > MAX_LABELED_POINTS and overlay.names:  # A crowd of columns must not hide the rows.
        zorder, style["alpha"] = 2.5, 0.4
    axes.plot(*overlay.coordinates.T, marker=overlay.marker, markerfacecolor=face_color, zorder=zorder, **style)


def _draw_arrows(axes: Axes, panel: MapContent, placer: LabelPlacer, is_one_dimensional: bool) -> list[Float64Vector]:
    """Draw the arrows from the rows' centroid, and return the coordinates of their heads.

    In a one-dimensional map the rows ascend from left to right, so arrows are stacked in the empty upper left corner.
    """
    heads = []
    for index, arrow in enumerate(panel.arrows):
        if is_one_dimensional:
            tail = np.array([placer.lower_bounds[0] + 90, placer.upper_bounds[1] - 16 - 14 * index]) / placer.scale
            tail -= np.minimum(arrow.vector, 0)
        else:
            tail = panel.coordinates.mean(axis=0)
        head = tail + arrow.vector
        style = {"arrowstyle": "-|>", "color": arrow.color, "linewidth": 1.2, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", head.tolist(), (tail[0], tail[1]), arrowprops=style, zorder=5)
        placer.add_obstacle_points(np.linspace(tail, head, 24))
        heads.append(head)
    return heads
