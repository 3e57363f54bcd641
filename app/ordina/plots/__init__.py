"""Figures and HTML reports of results. Matplotlib is slow to import, so it is imported when a figure is first drawn."""

from ordina.plots.rendering import render_figure

__all__ = ["render_figure"]
