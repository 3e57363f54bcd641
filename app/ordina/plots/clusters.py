"""Figures of a clustering result: the map, the profiles and the silhouette plot."""

from typing import TYPE_CHECKING

import numpy as np

from ordina.core.errors import InputError, Suggestion
from ordina.plots.bars import MAX_SECTIONS, Bar, BarSection, choose_bar_count, draw_bar_chart
from ordina.plots.colors import MAX_GROUPS, assign_group_colors
from ordina.plots.layout import Canvas
from ordina.plots.maps.content import Grouping, MapContent
from ordina.plots.maps.figure import draw_map
from ordina.plots.maps.layers import apply_map_options
from ordina.plots.rendering import Fields
from ordina.plots.style import REFERENCE_LINE_STYLE, use_plot_style
from ordina.plots.wording import describe_input, format_count
from ordina.schemas.figures import FigureOptions, Layer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SILHOUETTE_BARS = 1000
MAX_DEFAULT_LABELS = 50
MIN_TICK_LABEL_SPACING = 10  # In typographic points.


def format_method(options: Fields) -> str:
    method = "k-medoids" if options["method"] == "medoids" else f"{options['method']} linkage".replace("ward", "Ward")
    return f"{method}, refined by k-means" if options.get("refine") else method


def describe_clusters(result: Fields) -> list[str]:
    """Return the parts of the subtitle."""
    row_count, *distances = describe_input(result)
    parts = [
        f"{format_count(result['clusters'], 'cluster')} of {row_count}",
        *distances,
        format_method(result["options"]),
    ]
    if result["clusters"] > 1:
        parts.append(f"mean silhouette {result['silhouette']:.2f}")
    if result.get("has_structure") is False:
        parts.append("no cluster structure found")
    return parts


def draw_cluster_map(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the rows at their principal coordinates, `drawing["points"]`, grouped by cluster."""
    grouping = Grouping("Cluster", list(map(str, range(result["clusters"]))), result["labels"])
    layers: list[Layer] = ["labels"] if len(result["ids"]) <= MAX_DEFAULT_LABELS else []
    content = MapContent(
        "Clusters", describe_clusters(result), ["PCo 1", "PCo 2"], result["ids"], drawing["points"], layers, grouping
    )
    return draw_map(apply_map_options(content, drawing, options), options)


def describe_profile_column(column: Fields) -> tuple[str, str, str]:
    """Return the label of a column of a profile, and its formatted values in the cluster and over all rows."""
    if column["type"] in ("categorical", "binary"):
        level = column.get("level", list(column["fractions"])[-1])  # For a binary column, the level that is present.
        fractions = column["fractions"][level], column["overall_fractions"][level]
        return f"{column['name']}: {level}", f"{fractions[0]:.0%}", f"{fractions[1]:.0%}"
    value, overall = (
        f"{mean:,.0f}" if 1e3 <= abs(mean) < 1e9 else f"{mean:.3g}" for mean in (column["mean"], column["overall_mean"])
    )
    return column["name"] + " (rank)" * (column["type"] == "rank"), value, overall


def select_distinctive_columns(profile: Fields, count: int) -> list[Fields]:
    return [column for column in profile["columns"] if column["effect_size"] is not None][:count]


def draw_profiles(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the effect sizes of the most distinctive columns of each of the `MAX_SECTIONS` largest clusters."""
    profiles = result.get("profiles", ())
    if not any(select_distinctive_columns(profile, 1) for profile in profiles):
        detail = "The result has no profiles. They require a table, rankings or `metadata`, and at most 100 clusters."
        raise InputError(detail, field="plot")
    clusters = np.sort(np.argsort(-result["sizes"], kind="stable")[:MAX_SECTIONS]).tolist()
    colors, total_weight = assign_group_colors(result["sizes"]), sum(profile["weight"] for profile in profiles)
    sections = []
    for cluster in clusters:
        profile, bars = profiles[cluster], []
        for column in select_distinctive_columns(profile, choose_bar_count(len(clusters))):
            label, value, overall = describe_profile_column(column)
            length = -column["effect_size"] if column["type"] == "rank" else column["effect_size"]
            bars.append(Bar(label, length, f"{value} vs {overall}", column["compared"]))
        weighted = "" if profile["weight"] == profile["size"] else " weighted"
        size = f"{format_count(profile['size'], 'row')}, {profile['weight'] / total_weight:.0%}{weighted}"
        sections.append(BarSection(f"Cluster {cluster} ({size})", colors[cluster], bars))
    notes = ["Right: the mean or percentage in the cluster, and over all rows."]
    if "items" in result:
        notes.append("An item's bar points right if the cluster prefers it.")
    if not all(bar.is_emphasized for section in sections for bar in section.bars):
        notes.append("Pale bars: columns that were not used for clustering.")
    if len(clusters) < len(profiles):
        notes.append(f"The {len(clusters)} largest clusters are drawn.")
    x_label = "Difference from all rows (standard deviations)"
    return draw_bar_chart(
        options, "Cluster profiles", describe_clusters(result), sections, x_label=x_label, notes=notes
    )


@use_plot_style()
def draw_silhouette_plot(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw the rows' silhouette widths as horizontal bars, sorted by cluster and then by descending width.

    The vertical axis is in rows. At most `MAX_SILHOUETTE_BARS` evenly spaced rows are drawn.
    """
    if result["silhouette"] is None:
        raise InputError(
            "The silhouette plot requires `clusters` to be at least 2; it is 1.",
            field="clusters",
            suggestions=[Suggestion(message="Form 2 clusters", options={"clusters": 2})],
        )
    silhouettes, labels, cluster_sizes = result["point_silhouettes"], result["labels"], result["sizes"]
    row_count = len(labels)
    cluster_spacing = row_count * 0.012 if result["clusters"] <= MAX_GROUPS else 0
    bar_ranks = np.unique(np.linspace(0, row_count - 1, MAX_SILHOUETTE_BARS).round().astype(int))
    bar_rows = np.lexsort((-silhouettes, labels))[bar_ranks]
    bar_labels, bar_lengths = labels[bar_rows], silhouettes[bar_rows]
    tops = bar_ranks + cluster_spacing * bar_labels
    bottoms = tops + np.diff(bar_ranks, append=row_count)

    canvas = Canvas(options, "Silhouettes", describe_clusters(result), notes=["Dashed line: the mean."])
    axes = canvas.add_axes("Silhouette width", "Rows, by cluster")
    corner_x = np.column_stack([np.zeros(len(tops)), bar_lengths, bar_lengths, np.zeros(len(tops))])
    corner_y = np.column_stack([tops, tops, bottoms, bottoms])
    bar_colors = np.array(assign_group_colors(cluster_sizes))[bar_labels]
    for color in np.unique(bar_colors).tolist():  # All bars of a color form one polygon, connected along x = 0.
        if (is_drawn := (bar_colors == color) & (bar_lengths != 0)).any():
            axes.fill(corner_x[is_drawn].ravel(), corner_y[is_drawn].ravel(), color=color, linewidth=0)
    axes.axvline(result["silhouette"], **REFERENCE_LINE_STYLE)

    is_labeled = cluster_sizes + cluster_spacing >= bottoms[-1] * MIN_TICK_LABEL_SPACING / canvas.height
    cluster_centers = np.cumsum(cluster_sizes + cluster_spacing) - cluster_spacing - cluster_sizes / 2
    axes.set_yticks(cluster_centers[is_labeled], list(map(str, np.flatnonzero(is_labeled))))
    axes.set(xlim=(min(silhouettes.min() - 0.02, 0), 1), ylim=(bottoms[-1] + cluster_spacing, -cluster_spacing))
    return canvas.figure
