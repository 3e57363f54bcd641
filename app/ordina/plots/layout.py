"""The layout that all figures share. Lengths are in typographic points."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.errors import InputError
from ordina.plots.legend import LegendEntry, arrange_legend, draw_legend
from ordina.plots.style import LABEL_FONT_SIZE, SECONDARY_COLOR
from ordina.plots.text import BOLD_WIDTH_FACTOR, fit_label, measure_text_width, wrap_text
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS_PER_INCH, DEFAULT_DPI = 72, 150
MAX_PIXEL_COUNT = 50_000_000  # Rendering takes 4 bytes for each.
PADDING, LEFT_MARGIN, BOTTOM_MARGIN, RIGHT_MARGIN = 10, 54, 34, 14
AXES_WIDTH, AXES_HEIGHT, MIN_AXES_SIZE = 400, 290, 40
MIN_WIDTH_BESIDE_LEGEND = 220  # The legend moves below axes that would be narrower.
MAX_ROW_LABEL_WIDTH, ROW_LABEL_OFFSET = 170, 5
MIN_TICK_SPACING, AXIS_LABEL_FONT_SIZE = 48, 9.5
TITLE_FONT_SIZE, SUBTITLE_FONT_SIZE, NOTE_FONT_SIZE, LINE_SPACING = 12, 9, 7.5, 1.4


class Canvas:
    """A figure with a title, subtitle, legend and notes around a plot area of `width` by `height`.

    The arguments `width` and `height` are those of the plot area unless `options` fix the size of the figure; `height`
    may be a function of the resulting width. `row_labels` are the text labels of a categorical vertical axis. The
    Matplotlib figure is created on first use. Requires `use_plot_style`.
    """

    def __init__(
        self,
        options: FigureOptions,
        title: str,
        subtitle: Sequence[str],
        *,
        width: float = AXES_WIDTH,
        height: float | Callable[[float], float] = AXES_HEIGHT,
        row_labels: Sequence[str] = (),
        right_margin: float = RIGHT_MARGIN,
        legend: Sequence[LegendEntry] = (),
        notes: Sequence[str] = (),
    ) -> None:
        fixed_width, fixed_height = ((size or 0) * POINTS_PER_INCH for size in (options.width, options.height))
        label_width = min(MAX_ROW_LABEL_WIDTH, 0.3 * fixed_width or math.inf)
        self._row_labels = [fit_label(label, label_width) for label in row_labels]
        label_margins = (measure_text_width(label) + ROW_LABEL_OFFSET + PADDING for label in self._row_labels)
        self._left = max(label_margins, default=LEFT_MARGIN)

        self._legend = arrange_legend(legend, max_height=0.7 * fixed_height or 1.4 * AXES_HEIGHT)
        margin_width = self._left + right_margin + self._legend.width
        self._figure_width = fixed_width or math.ceil(margin_width + width)
        self.width, text_width = self._figure_width - margin_width, self._figure_width - 2 * PADDING
        self._is_legend_below = bool(legend) and self.width < MIN_WIDTH_BESIDE_LEGEND
        if self._is_legend_below:
            self.width += self._legend.width
            self._legend = arrange_legend(legend, max_width=text_width)

        if options.title is not None and not options.title.strip():
            subtitle, notes = (), ()
        title_words = (title if options.title is None else options.title).split()
        self._title_lines = wrap_text(title_words, " ", text_width / BOLD_WIDTH_FACTOR, TITLE_FONT_SIZE)
        self._subtitle_lines = wrap_text(subtitle, " · ", text_width, SUBTITLE_FONT_SIZE)
        self._note_lines = wrap_text(" ".join(notes).split(), " ", text_width, NOTE_FONT_SIZE)
        header_size = len(self._title_lines) * TITLE_FONT_SIZE + len(self._subtitle_lines) * SUBTITLE_FONT_SIZE
        top_margin = PADDING + LINE_SPACING * header_size + 6 * bool(header_size)
        self._notes_top = PADDING + LINE_SPACING * NOTE_FONT_SIZE * len(self._note_lines)
        self._bottom = self._notes_top + BOTTOM_MARGIN + self._is_legend_below * (self._legend.height + 4)
        content_height = height(self.width) if callable(height) else height
        content_height = max(content_height, 0 if self._is_legend_below else self._legend.height)
        self._figure_height = fixed_height or math.ceil(top_margin + self._bottom + content_height)
        self.height = self._figure_height - top_margin - self._bottom
        self._dpi = options.dpi or DEFAULT_DPI
        self._validate_size()

    def _validate_size(self) -> None:
        for name, size in (("width", self.width), ("height", self.height)):
            if size < MIN_AXES_SIZE:
                detail = f"The labels, legend and notes leave no room for the plot. Increase `{name}`."
                raise InputError(detail, field=name)
        pixel_count = self._figure_width * self._figure_height * (self._dpi / POINTS_PER_INCH) ** 2
        if pixel_count > MAX_PIXEL_COUNT:
            detail = f"The figure has {pixel_count:,.0f} pixels at {self._dpi} dpi; the limit is {MAX_PIXEL_COUNT:,}."
            raise InputError(f"{detail} Decrease `dpi`, `width` or `height`.", field="dpi")

    @cached_property
    def figure(self) -> Figure:
        from matplotlib.figure import Figure
        from matplotlib.transforms import Affine2D

        figure = Figure((self._figure_width / POINTS_PER_INCH, self._figure_height / POINTS_PER_INCH), self._dpi)
        transform = Affine2D().scale(1 / POINTS_PER_INCH) + figure.dpi_scale_trans

        def draw_lines(lines: list[str], top: float, size: float, **style: str) -> float:
            """Draw `lines` downwards from `top`, and return their bottom."""
            for index, line in enumerate(lines):
                figure.text(
                    PADDING, top - size * (1 + LINE_SPACING * index), line, style, size=size, transform=transform
                )
            return top - size * LINE_SPACING * len(lines)

        title_bottom = draw_lines(self._title_lines, self._figure_height - PADDING, TITLE_FONT_SIZE, weight="bold")
        draw_lines(self._subtitle_lines, title_bottom, SUBTITLE_FONT_SIZE, color=SECONDARY_COLOR)
        draw_lines(self._note_lines, self._notes_top - 3, NOTE_FONT_SIZE, color=SECONDARY_COLOR)
        if self._is_legend_below:
            draw_legend(figure, transform, self._legend, PADDING, self._bottom - BOTTOM_MARGIN - 4)
        else:
            draw_legend(
                figure, transform, self._legend, self._figure_width - self._legend.width, self._bottom + self.height
            )
        return figure

    def add_axes(self, x_label: str, y_label: str, offset: float = 0, width: float | None = None) -> Axes:
        """Add axes that fill the plot area, or the part of it that starts at `offset` and is `width` wide."""
        width = width or self.width
        left, bottom = (self._left + offset) / self._figure_width, self._bottom / self._figure_height
        axes = self.figure.add_axes((left, bottom, width / self._figure_width, self.height / self._figure_height))
        # The tick count is proportional to the length, so that two axes with the same scale get the same tick step.
        x_center, y_center = self._left + offset + width / 2, self._bottom + self.height / 2
        for axis, label, length, half_space in (
            (axes.xaxis, x_label, width, min(x_center, self._figure_width - x_center)),
            (axes.yaxis, y_label, self.height, min(y_center, self._figure_height - y_center)),
        ):
            # A label that is too long for the figure is first set smaller, and then elided.
            fitting_size = (2 * half_space - PADDING) / (measure_text_width(label, 1) or 1)
            font_size = min(max(fitting_size - 0.1, NOTE_FONT_SIZE), AXIS_LABEL_FONT_SIZE)
            axis.set_label_text(fit_label(label, 2 * half_space - PADDING, font_size), size=font_size)
            locator: Any = axis.get_major_locator()  # An AutoLocator, whose base class takes no parameters.
            locator.set_params(nbins=max(length / MIN_TICK_SPACING, 2), steps=[1, 2, 5, 10])
        # Automatic positioning of the axis labels would measure every tick label.
        axes.xaxis.set_label_coords(0.5, -21 / self.height)
        axes.yaxis.set_label_coords(-36 / width, 0.5)
        return axes

    def add_row_axes(self, x_label: str) -> Axes:
        """Add axes on which `row_labels[index]` labels y = index, from the top down."""
        axes = self.add_axes(x_label, "")
        axes.set_ylim(len(self._row_labels) - 0.3, -0.7)
        axes.yaxis.set_visible(False)
        axes.spines[["left", "top", "right"]].set_visible(False)
        self.draw_row_texts(axes, self._row_labels, -ROW_LABEL_OFFSET, ha="right")
        return axes

    @property
    def row_font_size(self) -> float:
        return max(min(LABEL_FONT_SIZE, 0.9 * self.height / len(self._row_labels)), 1)

    def draw_row_texts(self, axes: Axes, texts: Sequence[str], offset: float, **style: str) -> None:
        """Draw `texts[index]` at y = index, at `offset` from the left edge of the plot area."""
        x, transform = offset / self.width, axes.get_yaxis_transform()
        for index, text in enumerate(texts):
            if text:
                axes.text(x, index, text, style, size=self.row_font_size, va="center_baseline", transform=transform)


def choose_axis_unit(values: Float64Vector | Float64Matrix) -> tuple[float, str]:
    """Return a power of ten by which to divide `values`, and the axis label suffix that states it.

    The division keeps tick labels short and prevents overflow and underflow in Matplotlib's transforms.
    """
    max_magnitude = float(np.abs(values).max())
    if max_magnitude == 0 or 1e-2 <= max_magnitude < 1e5:
        return 1.0, ""
    exponent = max(math.floor(math.log10(max_magnitude)), -307)
    return 10.0**exponent, f" (× 1e{exponent})"
