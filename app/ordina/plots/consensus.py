"""Figures of a consensus ranking: the items' mean ranks, and their pairwise wins."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from ordina.plots.colors import assign_group_colors
from ordina.plots.layout import PADDING, Canvas
from ordina.plots.legend import LegendEntry
from ordina.plots.maps.groups import MARKER_SCALES
from ordina.plots.rendering import Fields
from ordina.plots.style import GRID_COLOR, NEUTRAL_COLOR, SECONDARY_COLOR, TEXT_COLOR, use_plot_style
from ordina.plots.text import measure_text_width
from ordina.plots.wording import format_count
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_RANKED_ITEMS, MAX_MATRIX_ITEMS = 50, 20
ROW_HEIGHT, RANK_AXIS_WIDTH, CELL_WIDTH, TEXT_OFFSET = 18, 310, 26, 6  # In typographic points.


def describe_consensus(result: Fields) -> list[str]:
    """Return the parts of the subtitle."""
    parts = [f"{format_count(len(result['ids']), 'ranking')} of {format_count(len(result['items']), 'item')}"]
    if result["weight"] != len(result["ids"]):
        parts.append(f"total weight {result['weight']:,.10g}")
    parts.append("Kemeny ordering" if result["optimal"] else "approximate Kemeny ordering")
    return parts if result["kendall_w"] is None else [*parts, f"Kendall's W = {result['kendall_w']:.2f}"]


def _select_items(result: Fields, max_count: int) -> tuple[list[int], list[str], list[str]]:
    """Return the indices and labels of the first items of the ordering, and a note if there are more."""
    indices_by_item, items = {item: index for index, item in enumerate(result["items"])}, result["ordering"][:max_count]
    labels = [f"{position}. {item}" for position, item in enumerate(items, 1)]
    notes = [f"The first {max_count} items are drawn."] if len(result["items"]) > max_count else []
    return [indices_by_item[item] for item in items], labels, notes


@use_plot_style()
def draw_mean_ranks(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw each item's mean rank, overall and in each group, with the items in consensus order."""
    indices, labels, notes = _select_items(result, MAX_RANKED_ITEMS)
    groups = result.get("groups", ())
    colors = assign_group_colors(np.array([group["size"] for group in groups]))
    colored_groups = [(group, color) for group, color in zip(groups, colors, strict=True) if color != NEUTRAL_COLOR]
    series = [
        (group, LegendEntry(group["name"], color, marker))
        for (group, color), marker in zip(colored_groups, cycle(MARKER_SCALES))
    ]
    if len(series) < len(groups):
        notes.append(f"The {len(series)} largest groups are drawn.")
    overall = LegendEntry("All rankings", TEXT_COLOR, "|" if groups else "o")
    legend = [LegendEntry(result["options"]["group"]), *(entry for _, entry in series), overall] if groups else []
    canvas = Canvas(
        options,
        "Consensus ranking",
        describe_consensus(result),
        width=RANK_AXIS_WIDTH,
        height=max(ROW_HEIGHT * len(labels), 4 * ROW_HEIGHT),
        row_labels=labels,
        right_margin=measure_text_width("100%") + TEXT_OFFSET + PADDING,
        legend=legend,
        notes=["Items are in consensus order. Right: the percentage of first choices.", *notes],
    )
    axes, rows = canvas.add_row_axes("Mean rank (1 is best)"), np.arange(len(labels))
    axes.hlines(rows, 0, 1, transform=axes.get_yaxis_transform(), color=GRID_COLOR, linewidth=0.8)
    max_rank = 2.0
    for summary, entry in [*series, (result, overall)]:
        ranks = np.asarray(summary["mean_ranks"])[indices]
        style = {"markersize": 12, "markeredgewidth": 1.6} if entry.marker == "|" else {"markeredgewidth": 0}
        axes.plot(ranks, rows, marker=entry.marker, color=entry.color, linestyle="none", clip_on=False, **style)
        max_rank = np.fmax.reduce(ranks, initial=max_rank)
    axes.set_xlim(1 - 0.03 * max_rank, np.ceil(max_rank) + 0.03 * max_rank)
    axes.locator_params("x", integer=True)
    texts = [f"{result['first_choice_fractions'][index]:.0%}" for index in indices]
    canvas.draw_row_texts(axes, texts, canvas.width + TEXT_OFFSET, color=SECONDARY_COLOR)
    return canvas.figure


@use_plot_style()
def draw_pairwise_wins(result: Fields, drawing: Fields, options: FigureOptions) -> Figure:
    """Draw, for each two items, the percentage of the rankings that order them in which the row's item is first."""
    indices, labels, notes = _select_items(result, MAX_MATRIX_ITEMS)
    wins = result["pairwise_wins"][np.ix_(indices, indices)]
    fractions = np.divide(wins, wins + wins.T, out=np.full(wins.shape, np.nan), where=wins + wins.T > 0)
    canvas = Canvas(
        options,
        "Pairwise wins",
        describe_consensus(result),
        width=max(CELL_WIDTH * len(labels), RANK_AXIS_WIDTH),
        height=max(ROW_HEIGHT * len(labels), 8 * ROW_HEIGHT),
        row_labels=labels,
        notes=["The percentage that prefers the row's item, among the rankings that order the two.", *notes],
    )
    axes, edges = canvas.add_row_axes("Position of the other item"), np.arange(len(labels) + 1) - 0.5
    axes.pcolormesh(edges, edges, fractions, cmap="RdBu", vmin=-0.4, vmax=1.4, edgecolors="white", linewidth=0.5)
    axes.set_xticks(range(len(labels)), [str(position + 1) for position in range(len(labels))])
    font_size = min(canvas.row_font_size, canvas.width / len(labels) / 2.2)
    for row, column in np.argwhere(~np.isnan(fractions)).tolist():
        axes.text(column, row, f"{100 * fractions[row, column]:.0f}", size=font_size, ha="center", va="center_baseline")
    return canvas.figure
