"""Figures of the permutation tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.errors import InputError, Suggestion
from ordina.core.ordination.landmarks import PREVIEW_LANDMARK_COUNT
from ordina.plots.bars import MAX_SECTIONS, Bar, BarSection, choose_bar_count, draw_bar_chart
from ordina.plots.colors import assign_group_colors
from ordina.plots.layout import Canvas, choose_axis_unit
from ordina.plots.maps.content import MapContent, PointOverlay
from ordina.plots.maps.figure import draw_map
from ordina.plots.maps.layers import apply_map_options, get_grouping
from ordina.plots.rendering import Fields
from ordina.plots.style import BLUE, GRID_COLOR, NEUTRAL_COLOR, RED, get_scatter_style, use_plot_style
from ordina.plots.text import format_label
from ordina.plots.wording import (
    SIGNIFICANCE_LEVEL,
    describe_distances,
    describe_input,
    format_count,
    format_p_value,
    format_statistics,
    get_other_options,
    is_significant,
)
from ordina.schemas.figures import FigureOptions, Layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DEFAULT_ELLIPSES, MAX_DEFAULT_LABELS = 10, 50
MAX_STRIP_POINTS, BOX_ROW_HEIGHT = 300, 30  # Points per group; typographic points.
MAX_RESIDUAL_BARS = 30


def _draw_ordination(result: Fields, drawing: Fields, options: FigureOptions, statistics: Sequence[str]) -> Figure:
    """Draw the first two principal coordinates, by default with an ellipse for each group."""
    if "points" not in drawing:
        raise InputError("This result was stored without an ordination. Run the analysis again.", field="plot")
    grouping, row_count = get_grouping(drawing), len(result["ids"])
    layers: list[Layer] = []
    if grouping and len(grouping.names) <= MAX_DEFAULT_ELLIPSES:
        layers.append("ellipses")
    if not grouping and row_count <= MAX_DEFAULT_LABELS:
        layers.append("labels")
    notes = [f"The axes are approximated from {PREVIEW_LANDMARK_COUNT} rows."] * (row_count > PREVIEW_LANDMARK_COUNT)
    subtitle, axis_labels = [*statistics, *describe_input(result)], ["PCo 1", "PCo 2"]
    content = MapContent(
        "Principal coordinates", subtitle, axis_labels, result["ids"], drawing["points"], layers, grouping, notes=notes
    )
    return draw_map(apply_map_options(content, drawing, options), options)


def draw_ordination(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    return _draw_ordination(result, drawing, options, [])


def draw_permanova_map(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """State the test of the factor that gives the colors, or else that of the whole model."""
    terms = result.get("terms", ())
    test = next((term for term in terms if term["name"] == result["group_column"]), result)
    subject = f" of {format_label(test['name']) if 'name' in test else 'the model'}" if len(terms) > 1 else ""
    statistics = format_statistics(test, f="F", r_squared="R²")
    return _draw_ordination(result, drawing, options, [f"PERMANOVA{subject}: {statistics}"])


def draw_anosim_map(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    return _draw_ordination(result, drawing, options, [f"ANOSIM: {format_statistics(result, r='R')}"])


@use_plot_style()
def draw_dispersions(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw a box plot of each group's distances to its spatial median, with whiskers by Tukey's rule."""
    if (grouping := get_grouping(drawing)) is None:
        raise InputError("The dispersion plot requires a factor, and this result holds none.", field="plot")
    if "dispersion" not in result:
        suggestion = Suggestion(message="Test the dispersions", options={"dispersion": "auto"})
        raise InputError(
            "The plot requires `dispersion`, which is 'none'.", field="dispersion", suggestions=[suggestion]
        )
    unit, unit_suffix = choose_axis_unit(result["dispersion"]["distances"])
    distances, sizes = result["dispersion"]["distances"] / unit, np.bincount(grouping.codes)
    colors = {code: color for code, color in enumerate(assign_group_colors(sizes)) if color != NEUTRAL_COLOR}
    notes = ["Boxes: quartiles and median. Whiskers: the furthest values within 1.5 interquartile ranges."]
    if len(colors) < len(sizes):
        notes.append(f"The {len(colors)} largest groups are drawn.")
    if sizes.max() > MAX_STRIP_POINTS:
        notes.append(f"Points: up to {MAX_STRIP_POINTS} evenly spaced quantiles of each group.")
    canvas = Canvas(
        options,
        f"Dispersion by {format_label(grouping.title, 40)}",
        [f"PERMDISP: {format_statistics(result['dispersion'], f='F') or 'undefined'}", *describe_input(result)],
        height=BOX_ROW_HEIGHT * min(max(len(colors), 4), 8 + 0.4 * len(colors)),
        row_labels=[f"{grouping.names[code]} (n = {sizes[code]:,})" for code in colors],
        notes=notes,
    )
    axes, rng = canvas.add_row_axes(f"Distance to the group's spatial median{unit_suffix}"), np.random.default_rng(0)
    axes.set_xlim(0, 1.04 * distances.max() or 1)
    axes.grid(axis="x", color=GRID_COLOR)
    axes.set_axisbelow(True)
    for y, (code, color) in enumerate(colors.items()):
        values = np.sort(distances[grouping.codes == code])
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
        inliers = values[(values >= lower - 1.5 * (upper - lower)) & (values <= upper + 1.5 * (upper - lower))]
        top, bottom = y - 0.3, y + 0.3
        axes.fill([lower, upper, upper, lower], [top, top, bottom, bottom], facecolor=(color, 0.15), edgecolor=color)
        axes.plot([inliers[0], lower, np.nan, upper, inliers[-1]], [y] * 5, color=color, linewidth=1)
        axes.plot([median, median], [top, bottom], color=color, linewidth=2, solid_capstyle="butt")
        points = values[np.linspace(0, len(values) - 1, min(len(values), MAX_STRIP_POINTS)).round().astype(int)]
        jittered, marker_size = y + rng.uniform(-0.2, 0.2, len(points)), 3.5 if sizes.max() <= 50 else 2.2
        axes.plot(
            points, jittered, "o", color=color, markersize=marker_size, alpha=0.7, markeredgewidth=0, clip_on=False
        )
    return canvas.figure


def draw_indicators(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the highest indicator values of each group."""
    colors = assign_group_colors(np.array([group["rows"] for group in result["groups"]]))
    bars_by_group: dict[str, list[Bar]] = {}
    for indicator in result["indicators"]:
        if indicator["group"] is not None:
            p_value = indicator["adjusted_p_value"]
            bar = Bar(indicator["name"], indicator["indval"], f"p = {format_p_value(p_value)}", is_significant(p_value))
            bars_by_group.setdefault(indicator["group"], []).append(bar)
    drawn_names = list(bars_by_group)[:MAX_SECTIONS]
    bar_count = choose_bar_count(len(drawn_names))
    sections = [
        BarSection(f"{name} ({format_count(group['rows'], 'row')})", color, bars_by_group[name][:bar_count])
        for group, color in zip(result["groups"], colors, strict=True)
        if (name := group["name"]) in drawn_names
    ]
    column_count = sum(map(len, bars_by_group.values()))
    notes = [f"p-values are adjusted for {format_count(column_count, 'column')}. Pale bars: p > {SIGNIFICANCE_LEVEL}."]
    if sum(len(section.bars) for section in sections) < column_count:
        notes.append(f"Up to {bar_count} columns are drawn for each of {format_count(len(sections), 'group')}.")
    title = f"Indicators of {format_label(result['options']['group'], 40)}"
    subtitle = describe_input({**result, "options": {**result["options"], "metric": None}})
    x_label = "Indicator value (specificity × fidelity)"
    return draw_bar_chart(options, title, subtitle, sections, x_label=x_label, notes=notes)


@use_plot_style()
def draw_mantel_scatter(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the first input's dissimilarity of each sampled pair against the other input's."""
    values, labels = [], []
    for key, name, input_options in (
        ("other", "Other input", get_other_options(result["options"])),
        ("first", "First input", result["options"]),
    ):
        unit, unit_suffix = choose_axis_unit(drawing["pairs"][key])
        values.append(drawing["pairs"][key] / unit)
        labels.append(f"{name}: {', '.join(describe_distances(input_options)) or 'dissimilarity'}{unit_suffix}")
    drawn_count, pair_count = len(values[0]), count_pairs(len(result["ids"]))
    subtitle = [
        f"{result['options']['method'].title()} {format_statistics(result, r='r')}",
        format_count(len(result["ids"]), "row"),
        f"{drawn_count:,} of {pair_count:,} pairs" if drawn_count < pair_count else f"{pair_count:,} pairs",
    ]
    canvas = Canvas(options, "Mantel test", subtitle)
    axes, style = canvas.add_axes(labels[0], labels[1]), get_scatter_style(drawn_count)
    style |= {"markersize": min(style["markersize"], 4.5), "alpha": 0.7 * style["alpha"], "markeredgewidth": 0}
    axes.plot(*values, marker="o", color=BLUE, **style)
    return canvas.figure


def _describe_procrustes(result: Fields) -> list[str]:
    return [format_statistics(result, sum_of_squares="m²", correlation="r"), format_count(len(result["ids"]), "row")]


def draw_procrustes_map(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw both aligned configurations, with a line between each row's two positions."""
    padding = ((0, 0), (0, max(2 - result["coordinates"].shape[1], 0)))
    coordinates, other_coordinates = (np.pad(result[name], padding) for name in ("coordinates", "other_coordinates"))
    content = MapContent(
        "Procrustes superimposition",
        _describe_procrustes(result),
        [f"Axis {axis + 1}" for axis in range(coordinates.shape[1])],
        result["ids"],
        coordinates,
        layers=["labels"] if len(coordinates) <= MAX_DEFAULT_LABELS else [],
        targets=PointOverlay("Other input", (), other_coordinates, "o", RED, is_filled=False),
        notes=["A line joins the two positions of each row."],
    )
    return draw_map(apply_map_options(content, drawing, options), options)


def draw_procrustes_residuals(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    residuals = result["residuals"]
    rows = np.argsort(-residuals, kind="stable")[:MAX_RESIDUAL_BARS].tolist()
    bars = [Bar(result["ids"][row], residuals[row], f"{residuals[row]:.3g}") for row in rows]
    notes = [f"The median residual is {np.median(residuals):.3g}."]
    if len(rows) < len(residuals):
        notes.append(f"The {len(rows)} largest are drawn.")
    subtitle, x_label = _describe_procrustes(result), "Distance between the row's two positions"
    sections = [BarSection("", BLUE, bars)]
    return draw_bar_chart(options, "Procrustes residuals", subtitle, sections, x_label=x_label, notes=notes)
