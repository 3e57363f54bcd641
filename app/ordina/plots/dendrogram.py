"""The dendrogram of a hierarchical clustering."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.errors import InputError, Suggestion
from ordina.plots.clusters import describe_clusters
from ordina.plots.colors import assign_group_colors
from ordina.plots.layout import Canvas, choose_axis_unit
from ordina.plots.legend import LegendEntry
from ordina.plots.rendering import Fields
from ordina.plots.style import NEUTRAL_COLOR, REFERENCE_LINE_STYLE, use_plot_style
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_LEAVES, TRUNCATED_LEAF_COUNT = 100, 50
LEAF_SPACING = 11.5  # In typographic points.


@use_plot_style()
def draw_dendrogram(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw `result["linkage"]`, a SciPy linkage matrix in which merge `i` creates node `row_count + i`.

    A tree of more than `MAX_LEAVES` rows is truncated to its last merges, and each collapsed subtree is labeled with
    its row count.
    """
    if "linkage" not in result:
        suggestion = Suggestion(message="Cluster by average linkage", options={"method": "average"})
        raise InputError(
            "A dendrogram requires a hierarchical `method`, such as 'average'; `method` is 'medoids'. "
            "Change `method`, or set `plot` to 'map'.",
            field="plot",
            suggestions=[] if "sample_size" in result else [suggestion],  # A sampled input is too large for a linkage.
        )
    linkage, row_count, cluster_count = result["linkage"], len(result["ids"]), result["clusters"]
    is_truncated = row_count > MAX_LEAVES
    leaves = _order_leaves(linkage, TRUNCATED_LEAF_COUNT if is_truncated else row_count)
    labels = [
        result["ids"][node] if node < row_count else f"({linkage[node - row_count, 3]:,.0f} rows)" for node in leaves
    ]
    notes = [f"The top {len(leaves)} branches are drawn."] if is_truncated else []
    if result["options"].get("refine") and cluster_count > 1:
        notes.append("k-means may have moved rows after the cut, so a branch has the colour of most of its rows.")
    colors = assign_group_colors(np.bincount(result["labels"]))
    legend = [LegendEntry("Cluster")] + [
        LegendEntry(str(cluster), color, "_") for cluster, color in enumerate(colors) if color != NEUTRAL_COLOR
    ]
    canvas = Canvas(
        options,
        "Dendrogram",
        describe_clusters(result),
        height=max(LEAF_SPACING * len(leaves), 120),
        row_labels=labels,
        legend=legend,
        notes=notes,
    )
    unit, unit_suffix = choose_axis_unit(linkage[:, 2])
    axes = canvas.add_row_axes(f"Merge height{unit_suffix}")
    node_heights = np.concatenate([np.zeros(row_count), linkage[:, 2] / unit])
    axes.set_xlim(0, node_heights[-1] * 1.03 or 1)
    node_colors = [colors[label] for label in _find_majority_labels(linkage, result["labels"], cluster_count)]
    _draw_branches(axes, linkage, leaves, node_heights, node_colors + [NEUTRAL_COLOR] * (cluster_count - 1))
    if 1 < cluster_count <= len(leaves):
        # Midway between the last merge within a cluster and the first merge of two clusters.
        axes.axvline(node_heights[-cluster_count:][:2].mean(), **REFERENCE_LINE_STYLE)
    return canvas.figure


def _order_leaves(linkage: Float64Matrix, leaf_count: int) -> list[int]:
    """Return, in depth-first order, the `leaf_count` nodes that the last `leaf_count - 1` merges join."""
    row_count = len(linkage) + 1
    first_internal_node = 2 * row_count - leaf_count
    leaves, stack = [], [2 * row_count - 2]
    while stack:
        node = stack.pop()
        if node < first_internal_node:
            leaves.append(node)
        else:
            stack += [int(linkage[node - row_count, 1]), int(linkage[node - row_count, 0])]
    return leaves


def _find_majority_labels(linkage: Float64Matrix, labels: Int64Vector, cluster_count: int) -> list[int]:
    """Return the most frequent label among the rows of each node below the cut."""
    counts = [{label: 1} for label in labels.tolist()]
    majority_labels: list[int] = labels.tolist()
    for children in linkage[: len(labels) - cluster_count, :2].astype(int).tolist():
        smaller, merged = sorted((counts[child] for child in children), key=len)
        for label, count in smaller.items():
            merged[label] = merged.get(label, 0) + count
        counts.append(merged)
        majority_labels.append(max(merged, key=merged.__getitem__))
    return majority_labels


def _draw_branches(
    axes: Axes, linkage: Float64Matrix, leaves: list[int], node_heights: Float64Vector, node_colors: list[str]
) -> None:
    """Draw the merges above `leaves` as one polyline per color, in which NaN separates the segments."""
    row_count, separator = len(linkage) + 1, (np.nan, np.nan)
    positions = {node: (0.0, float(index)) for index, node in enumerate(leaves)}
    vertices_by_color: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for node in range(2 * row_count - len(leaves), 2 * row_count - 1):
        children, x = linkage[node - row_count, :2].astype(int), node_heights[node]
        for child in children:
            vertices_by_color[node_colors[child]] += [positions[child], (x, positions[child][1]), separator]
        top, bottom = (positions[child][1] for child in children)
        vertices_by_color[node_colors[node]] += [(x, top), (x, bottom), separator]
        positions[node] = (x, (top + bottom) / 2)
    for color, vertices in vertices_by_color.items():
        axes.plot(*np.transpose(vertices), color=color, linewidth=1.3, clip_on=False)
