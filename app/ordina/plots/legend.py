"""A legend whose size, unlike that of Matplotlib's, is known before the figure exists. Lengths are in points."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ordina.plots.style import TEXT_COLOR
from ordina.plots.text import BOLD_WIDTH_FACTOR, fit_label, measure_text_width

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.transforms import Transform

FONT_SIZE, ENTRY_HEIGHT, MARKER_WIDTH, COLUMN_SPACING, MAX_LABEL_WIDTH = 8.5, 13, 13, 10, 125


class LegendEntry(NamedTuple):
    """An entry without a `marker` is a heading, or a separator if it has no `label` either."""

    label: str
    color: str = TEXT_COLOR
    marker: str = ""
    is_filled: bool = True

    @property
    def width(self) -> float:
        text_width = measure_text_width(self.label, FONT_SIZE)
        return (text_width + MARKER_WIDTH if self.marker else text_width * BOLD_WIDTH_FACTOR) + COLUMN_SPACING


class Legend(NamedTuple):
    entries: list[tuple[LegendEntry, float, float]]  # With the offsets from the legend's left and top edges.
    width: float
    height: float


def arrange_legend(entries: Sequence[LegendEntry], *, max_width: float = 0, max_height: float = 0) -> Legend:
    """Arrange `entries` in columns within `max_height`, or else in lines within `max_width`."""
    entries = [entry._replace(label=fit_label(entry.label, MAX_LABEL_WIDTH, FONT_SIZE)) for entry in entries]
    positioned: list[tuple[LegendEntry, float, float]] = []
    x = y = 0.0
    if max_height and entries:
        row_count = math.ceil(len(entries) / math.ceil(len(entries) * ENTRY_HEIGHT / max_height))
        for start in range(0, len(entries), row_count):
            column = entries[start : start + row_count]
            positioned += [(entry, x, index * ENTRY_HEIGHT) for index, entry in enumerate(column)]
            x += max(entry.width for entry in column)
        return Legend(positioned, x, row_count * ENTRY_HEIGHT)
    for entry in entries:
        if x and (x + entry.width - COLUMN_SPACING > max_width or not (entry.marker or entry.label)):
            x, y = 0, y + ENTRY_HEIGHT
        if entry.marker or entry.label:
            positioned.append((entry, x, y))
            x += entry.width
    return Legend(positioned, max_width, y + ENTRY_HEIGHT * bool(entries))


def draw_legend(figure: Figure, transform: Transform, legend: Legend, left: float, top: float) -> None:
    """Draw `legend` with its top left corner at (`left`, `top`), which `transform` converts to pixels."""
    from matplotlib.lines import Line2D

    for entry, x_offset, y_offset in legend.entries:
        x, y = left + x_offset, top - y_offset - ENTRY_HEIGHT / 2
        if entry.marker:
            marker = Line2D([x + 4], [y], marker=entry.marker, color=entry.color, transform=transform)
            marker.set(markersize=6, markerfacecolor=entry.color if entry.is_filled else "none")
            marker.set_markeredgewidth(1.6 if entry.marker == "_" else 0.8)
            figure.add_artist(marker)
            x += MARKER_WIDTH
        weight = "normal" if entry.marker else "bold"
        figure.text(x, y - 0.35 * FONT_SIZE, entry.label, size=FONT_SIZE, weight=weight, transform=transform)
