"""Horizontal bar charts in titled sections, with a label left of each bar and a text right of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ordina.plots.layout import PADDING, Canvas
from ordina.plots.style import GRID_COLOR, SECONDARY_COLOR, use_plot_style
from ordina.plots.text import BOLD_WIDTH_FACTOR, fit_label, measure_text_width
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROW_HEIGHT, BAR_AREA_WIDTH, MIN_HEIGHT, TEXT_OFFSET = 13.5, 290, 60, 6  # In typographic points.
MAX_SECTIONS, TARGET_BAR_COUNT, MIN_SECTION_BARS, MAX_SECTION_BARS = 30, 36, 3, 10


class Bar(NamedTuple):
    label: str
    length: float
    text: str
    is_emphasized: bool = True


class BarSection(NamedTuple):
    title: str
    color: str
    bars: Sequence[Bar]


def choose_bar_count(section_count: int) -> int:
    """Return the number of bars per section that keeps a chart about one page high."""
    return min(max(TARGET_BAR_COUNT // section_count, MIN_SECTION_BARS), MAX_SECTION_BARS)


@use_plot_style()
def draw_bar_chart(
    options: FigureOptions,
    title: str,
    subtitle: Sequence[str],
    sections: Sequence[BarSection],
    *,
    x_label: str,
    notes: Sequence[str] = (),
) -> Figure:
    from matplotlib.collections import PolyCollection

    rows: list[Bar] = []
    section_titles, rectangles, colors = {}, [], []
    for section in sections:
        if section.title:
            section_titles[len(rows)] = section.title
            rows.append(Bar("", 0, ""))
        for y, bar in enumerate(section.bars, len(rows)):
            rectangles.append([(0, y - 0.36), (bar.length, y - 0.36), (bar.length, y + 0.36), (0, y + 0.36)])
            colors.append((section.color, 1.0 if bar.is_emphasized else 0.35))
        rows += section.bars
    texts = [row.text for row in rows]
    text_width = max(map(measure_text_width, texts))
    canvas = Canvas(
        options,
        title,
        subtitle,
        width=BAR_AREA_WIDTH,
        height=max(ROW_HEIGHT * len(rows), MIN_HEIGHT),
        row_labels=[row.label for row in rows],
        right_margin=text_width + TEXT_OFFSET + PADDING,
        notes=notes,
    )
    axes = canvas.add_row_axes(x_label)
    axes.add_collection(PolyCollection(rectangles, facecolors=colors, linewidths=0, zorder=2), autolim=False)
    lengths = [0, *(row.length for row in rows)]
    axes.set_xlim(1.04 * min(lengths), 1.04 * max(lengths) or -0.1 * min(lengths) or 1)
    axes.grid(axis="x", color=GRID_COLOR)
    axes.axvline(0, color=SECONDARY_COLOR, linewidth=0.8, zorder=2)
    canvas.draw_row_texts(axes, texts, canvas.width + TEXT_OFFSET, color=SECONDARY_COLOR)
    for y, text in section_titles.items():
        label = fit_label(text, (canvas.width + text_width) / BOLD_WIDTH_FACTOR, canvas.row_font_size)
        style = {"weight": "bold", "va": "center", "bbox": {"facecolor": "white", "linewidth": 0, "pad": 1}}
        axes.text(0, y + 0.05, label, style, size=canvas.row_font_size, transform=axes.get_yaxis_transform())
    return canvas.figure
