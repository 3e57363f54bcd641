"""Projection of a map onto panels, and the layout of its figure. Lengths are in typographic points."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import InputError
from ordina.plots.labels import LabelPlacer
from ordina.plots.layout import AXES_WIDTH, LEFT_MARGIN, MIN_AXES_SIZE, Canvas, choose_axis_unit
from ordina.plots.legend import LegendEntry
from ordina.plots.maps.annotations import draw_annotations
from ordina.plots.maps.content import (
    DENSE_PLOT_ROW_COUNT,
    MAX_LABELED_POINTS,
    NONSIGNIFICANT_COLOR,
    MapContent,
    PointOverlay,
)
from ordina.plots.maps.groups import RowStyles, assign_row_styles, build_row_legend, draw_rows
from ordina.plots.maps.outlines import Outline, compute_outlines, describe_outlines, draw_outlines
from ordina.plots.style import BLUE, use_plot_style
from ordina.plots.wording import SIGNIFICANCE_LEVEL, format_count
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_ASPECT_RATIO, MAX_ASPECT_RATIO = 0.55, 1.1  # Of a panel's height to its width, unless `height` is given.
# Between the outermost point and the left or right edge of a panel, as a fraction of its width.
LABELED_PADDING, UNLABELED_PADDING = 0.09, 0.04
OUTLIER_QUANTILES, OUTLIER_MARGIN_FRACTION = (0.001, 0.999), 0.2


@use_plot_style()
def draw_map(content: MapContent, options: FigureOptions) -> Figure:
    """Draw `options.axes` with equal scales. The default is 1 against 2, and against 3, if any, in a second panel.

    A one-dimensional map is drawn with the rows' ranks on the vertical axis.
    """
    is_one_dimensional = content.coordinates.shape[1] == 1
    dimension_pairs = _select_dimensions(content, options)
    if is_one_dimensional:
        content = replace(content, layers=set(content.layers) - {"hulls", "ellipses", "regions"})
    unit, unit_suffix = choose_axis_unit(content.coordinates)
    panels, styles = [_project_content(content, pair, unit) for pair in dimension_pairs], assign_row_styles(content)
    outlines = [compute_outlines(panel, styles) for panel in panels]
    lower_bounds, upper_bounds = _compute_bounds(panels, outlines)
    center, extents = (lower_bounds + upper_bounds) / 2, upper_bounds - lower_bounds
    extents = np.maximum(extents, 1e-6 * extents.max() or 1.0)
    has_labels = "labels" in content.layers or content.arrows or content.overlays
    padding = LABELED_PADDING if has_labels else UNLABELED_PADDING
    aspect_ratio = np.clip(
        extents[1] / extents[0] * (1 - 2 * padding) + 1.2 * padding, MIN_ASPECT_RATIO, MAX_ASPECT_RATIO
    )

    def get_panel_width(total_width: float) -> float:
        return (total_width + LEFT_MARGIN) / len(panels) - LEFT_MARGIN

    canvas = Canvas(
        options,
        content.title,
        content.subtitle,
        width=AXES_WIDTH if len(panels) == 1 else 1.5 * AXES_WIDTH + LEFT_MARGIN,
        height=lambda width: max(get_panel_width(width) * aspect_ratio, 2 * MIN_AXES_SIZE),
        legend=_build_legend(content, styles),
        notes=_build_notes(content, panels, lower_bounds, upper_bounds),
    )
    size = np.array([get_panel_width(canvas.width), canvas.height])
    if size[0] < MIN_AXES_SIZE:
        raise InputError("Two panels do not fit. Increase `width`, or select one panel with `axes`.", field="width")
    scale = float(((size - np.array([2, 1.2]) * padding * [size[0], size.min()]) / extents).min())
    x_limits, y_limits = zip(center - size / scale / 2, center + size / scale / 2, strict=True)
    for index, panel in enumerate(panels):
        x_label, y_label = (label + unit_suffix for label in panel.axis_labels)
        axes = canvas.add_axes(x_label, y_label, index * (size[0] + LEFT_MARGIN), size[0])
        axes.set(xlim=x_limits, ylim=y_limits)
        if is_one_dimensional:
            axes.set(yticks=[], ylabel="Rows, in order")
            axes.yaxis.set_label_coords(-8 / size[0], 0.5)
        placer = LabelPlacer(axes, scale)
        draw_rows(axes, panel.coordinates, styles)
        draw_outlines(axes, outlines[index])
        for outline in outlines[index]:
            if not outline.is_region:
                placer.add_obstacle_outline(outline.vertices)
        draw_annotations(axes, panel, styles, placer, is_one_dimensional)
    return canvas.figure


def _select_dimensions(content: MapContent, options: FigureOptions) -> list[list[int]]:
    """Return the horizontal and vertical dimension of each panel, numbered from 0."""
    dimension_count = content.coordinates.shape[1]
    if options.axes is None:
        return [[0, 1], [0, 2]] if dimension_count > 2 else [[0, dimension_count - 1]]
    first, second = options.axes
    if first == second or max(first, second) > dimension_count:
        detail = f"`axes` is {first},{second}; it must be two different axes, and the map has {dimension_count}."
        raise InputError(detail, field="axes")
    return [[first - 1, second - 1]]


def _project_content(content: MapContent, dimensions: list[int], unit: float) -> MapContent:
    """Project `content` onto two `dimensions`, in multiples of `unit`.

    Arrows are scaled so that one of length 1 spans most of the rows' half-range on the first dimension.
    """
    first_values = content.coordinates[:, 0] / unit
    is_one_dimensional = content.coordinates.shape[1] == 1

    def project_points(coordinates: Float64Matrix) -> Float64Matrix:
        projected = coordinates[:, dimensions] / unit
        if is_one_dimensional:
            y_by_rank = np.linspace(-0.35, 0.35, len(first_values)) * np.ptp(first_values)
            projected[:, 1] = np.interp(projected[:, 0], np.sort(first_values), y_by_rank)
        return projected

    def project_overlay(overlay: PointOverlay) -> PointOverlay:
        return overlay._replace(coordinates=project_points(overlay.coordinates))

    arrow_length = np.quantile(np.abs(first_values - first_values.mean()), 0.98) if content.arrows else 0
    arrow_scales = 0.9 * arrow_length * np.array([1, not is_one_dimensional])
    covariances = content.covariances
    return replace(
        content,
        axis_labels=[content.axis_labels[dimension] for dimension in dimensions],
        coordinates=project_points(content.coordinates),
        arrows=[arrow._replace(vector=arrow.vector[dimensions] * arrow_scales) for arrow in content.arrows],
        overlays=list(map(project_overlay, content.overlays)),
        covariances=None if covariances is None else covariances[:, dimensions][:, :, dimensions] / unit / unit,
        targets=project_overlay(content.targets) if content.targets else None,
    )


def _compute_bounds(panels: list[MapContent], outlines: list[list[Outline]]) -> tuple[Float64Vector, Float64Vector]:
    """Return the lower and upper corners of the bounding box of everything that is drawn.

    In a dense plot, rows are first clipped to `OUTLIER_QUANTILES` plus a margin, so that outliers do not set the scale.
    """
    point_sets = [outline.vertices for panel_outlines in outlines for outline in panel_outlines]
    for panel in panels:
        row_coordinates = panel.coordinates
        if len(row_coordinates) > DENSE_PLOT_ROW_COUNT:
            lower_quantiles, upper_quantiles = np.quantile(row_coordinates, OUTLIER_QUANTILES, axis=0)
            margin = OUTLIER_MARGIN_FRACTION * (upper_quantiles - lower_quantiles).max() or np.inf
            row_coordinates = row_coordinates.clip(lower_quantiles - margin, upper_quantiles + margin)
        point_sets += [
            row_coordinates,
            *(overlay.coordinates for overlay in [*panel.overlays, panel.targets] if overlay),
        ]
        point_sets += [panel.coordinates.mean(axis=0) + arrow.vector for arrow in panel.arrows]
    all_points = np.vstack(point_sets)
    return all_points.min(axis=0), all_points.max(axis=0)


def _build_legend(content: MapContent, styles: RowStyles) -> list[LegendEntry]:
    overlays = filter(None, [*content.overlays, content.targets])
    entries = [LegendEntry(each.title, each.color, each.marker, each.is_filled) for each in overlays]
    if content.targets and not content.grouping:
        entries.insert(0, LegendEntry("First input", BLUE, "o"))
    if not all(arrow.is_significant for arrow in content.arrows):
        entries.append(LegendEntry(f"p > {SIGNIFICANCE_LEVEL}", NONSIGNIFICANT_COLOR, "_"))
    row_entries = build_row_legend(content, styles)
    return row_entries + [LegendEntry("")] * bool(row_entries and entries) + entries


def _build_notes(
    content: MapContent, panels: list[MapContent], lower_bounds: Float64Vector, upper_bounds: Float64Vector
) -> list[str]:
    notes = [*content.notes, *describe_outlines(content)]
    if content.grouping and "centroids" in content.layers:
        notes.append("Outlined crosses: group centroids.")
    if "labels" in content.layers and len(content.ids) > 2 * MAX_LABELED_POINTS:
        notes.append(f"Only the first {2 * MAX_LABELED_POINTS} rows can have a label.")
    is_outlier = [(panel.coordinates < lower_bounds) | (panel.coordinates > upper_bounds) for panel in panels]
    if outlier_count := int(np.count_nonzero(np.hstack(is_outlier).any(axis=1))):
        notes.append(f"The axis limits ignore {format_count(outlier_count, 'outlying row')}.")
    return notes
