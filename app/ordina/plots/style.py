"""Colors, marker styles and the Matplotlib settings that apply while a figure is built or rendered."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

TEXT_COLOR, SECONDARY_COLOR, NEUTRAL_COLOR = "#222222", "#666666", "#b0b0b0"
GRID_COLOR, BLUE, RED = "#e8e8e8", "#0072b2", "#d55e00"
REFERENCE_LINE_STYLE: dict[str, Any] = {"color": SECONDARY_COLOR, "linewidth": 0.8, "linestyle": (0, (4, 3))}
LABEL_FONT_SIZE = 8.0
MAX_OUTLINED_MARKERS = 500
MAX_VECTOR_MARKERS = 1500  # An SVG embeds a larger series as a raster image.

_RC_PARAMS: dict[str, Any] = {
    "axes.edgecolor": NEUTRAL_COLOR,
    "axes.formatter.limits": (-4, 7),
    "axes.labelcolor": TEXT_COLOR,
    "axes.titley": 1.0,
    "font.size": 9.5,
    "pdf.fonttype": 42,  # TrueType, because many journals reject Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "ordina",
    "text.color": TEXT_COLOR,
    "text.hinting": "no_hinting",  # Hinting would make the width of a text depend on the resolution.
    "text.parse_math": False,
    **{f"{axis}tick.color": NEUTRAL_COLOR for axis in "xy"},
    **{f"{axis}tick.labelcolor": SECONDARY_COLOR for axis in "xy"},
    **{f"{axis}tick.labelsize": 8.5 for axis in "xy"},
}
_RC_PARAMS_LOCK = threading.RLock()


@contextmanager
def use_plot_style() -> Iterator[None]:
    """Apply our settings over Matplotlib's built-in defaults, and restore the caller's settings on exit.

    Matplotlib reads `rcParams` both when it creates an artist and when it renders one, so every function that builds
    or renders a figure is decorated with this. `rcParams` is process-wide: the lock prevents one thread from restoring
    it while another is drawing.
    """
    import matplotlib

    with _RC_PARAMS_LOCK, matplotlib.rc_context(_find_differing_rc_params()), warnings.catch_warnings():
        # Users' text may contain any character. A PNG shows a placeholder for a glyph that the font lacks.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        yield


def _find_differing_rc_params() -> Any:
    """Return the settings that must change. Setting all of them would validate each, which takes milliseconds."""
    from matplotlib import rcParams

    return {name: value for name, value in _resolve_rc_params().items() if rcParams[name] != value}


@cache
def _resolve_rc_params() -> dict[Any, Any]:
    import matplotlib.style

    with matplotlib.style.context(_RC_PARAMS, after_reset=True):
        # Reading `backend` would import pyplot.
        return {name: matplotlib.rcParams[name] for name in matplotlib.rcParams if name != "backend"}


def get_scatter_style(point_count: int) -> dict[str, Any]:
    """Return `Axes.plot` arguments for a scatter plot. Marker size and opacity decrease with `point_count`."""
    return {
        "linestyle": "none",
        "markersize": float(np.clip(26 / point_count**0.27, 1.3, 6.5)),
        "markeredgecolor": "white",
        "markeredgewidth": 0.6 if point_count <= MAX_OUTLINED_MARKERS else 0,
        "alpha": float(np.clip(4 / point_count**0.22, 0.3, 1)),
        "rasterized": point_count > MAX_VECTOR_MARKERS,
    }
