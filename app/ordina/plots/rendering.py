"""The signature of a plot, and the serialization of figures to image files."""

import io
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ordina.plots.style import use_plot_style
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Fields = Mapping[str, Any]
# Takes an analysis's `result` and `drawing`. Raises `InputError` if the plot does not apply to that result.
type PlotFunction = Callable[[Fields, Fields, FigureOptions], Figure]

# Date and version metadata are omitted, so that the bytes are reproducible.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": dict.fromkeys(("Creator", "Date", "Format", "Type"))},
    "pdf": {"metadata": dict.fromkeys(("Creator", "Producer", "CreationDate"))},
}


@use_plot_style()
def render_figure(figure: Figure, image_format: str) -> bytes:
    """Encode `figure` as "png", "svg" or "pdf"."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=image_format, **SAVE_OPTIONS[image_format])
    return buffer.getvalue()
