"""Rendering of a report template. Jinja escapes every value, and plots are embedded as SVG data URLs."""

import base64
import json
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ordina import __version__
from ordina.core.errors import InputError
from ordina.plots import nmds, wording
from ordina.plots.maps.content import MAP_OPTIONS
from ordina.plots.rendering import Fields, PlotFunction, render_figure
from ordina.plots.reports.methods import describe_methods
from ordina.plots.reports.tables import (
    MAX_TABLE_ROWS,
    compute_group_means,
    format_table,
    select_rows,
    tabulate_profile,
    tabulate_simper,
)
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from jinja2 import Environment

# Results of format 1 have these derived values among their options. No request accepts them.
DERIVED_OPTIONS = ("square_root", "similarity_ceiling")
SIZE_OPTIONS = ("width", "height", "dpi")


def render_report(
    analysis_name: str,
    plot_functions: Mapping[str, PlotFunction],
    result: Fields,
    drawing: Fields,
    tables: Mapping[str, Fields],
    options: FigureOptions,
) -> bytes:
    """Render the analysis's template as UTF-8, with each of the `plot_functions` that applies to `result`."""
    plot_urls, figure_options = {}, options.model_copy(update={"title": None})
    has_map_options = any(getattr(options, name) for name in MAP_OPTIONS)
    for plot_name, draw_plot in plot_functions.items():
        try:
            figure = draw_plot(result, drawing, figure_options)
        except InputError as error:
            if error.errors[0].get("field") in SIZE_OPTIONS or (plot_name == "map" and has_map_options):
                raise
            continue
        plot_urls[plot_name] = "data:image/svg+xml;base64," + base64.b64encode(render_figure(figure, "svg")).decode()
    template = _get_template_environment().get_template(f"{analysis_name}.html")
    return template.render(
        result=result,
        tables=tables,
        plot_urls=plot_urls,
        custom_title=(options.title or "").strip(),
        methods=describe_methods(analysis_name, result),
        options_json=_format_options(result["options"]),
    ).encode(errors="replace")


def _format_options(options: Fields) -> str:
    """Format as a JSON object with a line for each option, and for each entry of a list of objects."""
    lines = []
    for name, value in options.items():
        if name in DERIVED_OPTIONS:
            continue
        text = _format_json(value)
        if isinstance(value, list) and value and isinstance(value[0], dict):
            text = "[\n    " + ",\n    ".join(map(_format_json, value)) + "\n  ]"
        lines.append(f"  {_format_json(name)}: {text}")
    return "{\n" + ",\n".join(lines) + "\n}"


def _format_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _format_number(value: float | None, format_spec: str = ".3f") -> str:
    return "–" if value is None or np.isnan(value) else format(value, format_spec)


@cache
def _get_template_environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("ordina.plots", "reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "version": __version__,
        "max_table_rows": MAX_TABLE_ROWS,
        "wording": wording,
        "nmds": nmds,
        "tabulate_profile": tabulate_profile,
        "format_table": format_table,
        "select_rows": select_rows,
        "compute_group_means": compute_group_means,
        "tabulate_simper": tabulate_simper,
    }
    environment.filters |= {
        "format_count": wording.format_count,
        "format_number": _format_number,
        "format_json": _format_json,
    }
    return environment
