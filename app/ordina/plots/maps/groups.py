"""The rows of a map, drawn with a color for each group and a marker for each level of the `shape` column."""

from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.plots.colors import assign_group_colors
from ordina.plots.legend import LegendEntry
from ordina.plots.maps.content import DENSE_PLOT_ROW_COUNT, Grouping, MapContent
from ordina.plots.style import BLUE, NEUTRAL_COLOR, SECONDARY_COLOR, get_scatter_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The scales equalize the apparent sizes.
MARKER_SCALES = {"o": 1, "^": 1.2, "s": 0.92, "D": 0.85, "v": 1.2, "P": 1.25, "<": 1.2, ">": 1.2, "p": 1.15, "d": 1.05}
OTHER_MARKER, MISSING_MARKER = "h", "X"
DENSE_PLOT_PASS_COUNT = 6  # Groups are interleaved over this many passes, so that the last does not occlude the rest.


class Series(NamedTuple):
    name: str
    row_indices: Int64Vector
    color: str
    marker: str


class RowStyles(NamedTuple):
    groups: list[Series]
    shapes: list[Series]  # If empty, each group has its own marker.

    @property
    def colored_groups(self) -> list[Series]:
        return [series for series in self.groups if series.color != NEUTRAL_COLOR]


def assign_row_styles(content: MapContent) -> RowStyles:
    groups, shapes = [Series("", np.arange(len(content.ids)), BLUE, "o")], []
    if grouping := content.grouping:
        colors = assign_group_colors(_count_rows(grouping))
        colored_codes = [code for code, color in enumerate(colors) if color != NEUTRAL_COLOR]
        styles = {code: (colors[code], marker) for code, marker in zip(colored_codes, cycle(MARKER_SCALES))}
        groups = _split_rows(grouping, styles, NEUTRAL_COLOR)
    if content.shapes:
        codes = np.sort(np.argsort(-_count_rows(content.shapes), kind="stable")[: len(MARKER_SCALES)]).tolist()
        styles = {code: (SECONDARY_COLOR, marker) for code, marker in zip(codes, MARKER_SCALES, strict=False)}
        shapes = _split_rows(content.shapes, styles, SECONDARY_COLOR)
    return RowStyles(groups, shapes)


def _count_rows(grouping: Grouping) -> Int64Vector:
    return np.bincount(grouping.codes + 1, minlength=len(grouping.names) + 1)[1:]


def _split_rows(grouping: Grouping, styles: dict[int, tuple[str, str]], other_color: str) -> list[Series]:
    """Return a series for each code in `styles`, one for all other groups, and one for the rows without a group."""
    _, names, codes = grouping
    other_rows = np.flatnonzero(~np.isin(codes, [-1, *styles]))
    all_series = [
        *(Series(names[code], np.flatnonzero(codes == code), *style) for code, style in styles.items()),
        Series(f"({len(names) - len(styles):,} others)", other_rows, other_color, OTHER_MARKER),
        Series("(missing)", np.flatnonzero(codes < 0), other_color, MISSING_MARKER),
    ]
    return [series for series in all_series if len(series.row_indices)]


def build_row_legend(content: MapContent, styles: RowStyles) -> list[LegendEntry]:
    entries = []
    if content.grouping:
        entries.append(LegendEntry(content.grouping.title))
        entries += [
            LegendEntry(name, color, "o" if styles.shapes else marker) for name, _, color, marker in styles.groups
        ]
    if content.shapes:
        entries += [LegendEntry(""), LegendEntry(content.shapes.title)]
        entries += [LegendEntry(name, color, marker, is_filled=False) for name, _, color, marker in styles.shapes]
    return entries


def draw_rows(axes: Axes, coordinates: Float64Matrix, styles: RowStyles) -> None:
    """Draw a marker for each row of `coordinates`, of shape (row_count, 2)."""
    from matplotlib.lines import Line2D

    all_series = styles.groups
    if styles.shapes:
        all_series = [
            group._replace(row_indices=row_indices, marker=shape.marker)
            for group in styles.groups
            for shape in styles.shapes
            if len(row_indices := group.row_indices[np.isin(group.row_indices, shape.row_indices, kind="table")])
        ]
    style = get_scatter_style(len(coordinates))
    pass_count = DENSE_PLOT_PASS_COUNT if len(coordinates) > DENSE_PLOT_ROW_COUNT and len(all_series) > 1 else 1
    for pass_index in range(pass_count):
        for _, row_indices, color, marker in all_series:
            x, y = coordinates[row_indices[pass_index::pass_count]].T
            line_style = style | {"markersize": style["markersize"] * MARKER_SCALES.get(marker, 1.1)}
            zorder = 2 if color == NEUTRAL_COLOR else 3
            axes.add_line(Line2D(x, y, color=color, marker=marker, zorder=zorder, **line_style))
