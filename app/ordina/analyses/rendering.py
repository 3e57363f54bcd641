"""Conversion of an analysis's output to each output format, shared by the server, the library and the command line."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ordina.analyses.analysis import IMAGE_FORMATS, Analysis, AnalysisOutput
from ordina.analyses.inputs.submission import translate_validation_errors
from ordina.core.errors import InputError, format_value
from ordina.io.serialization import serialize_document
from ordina.io.table_writers import ResultTable, write_table_csv, write_tables_xlsx
from ordina.io.writers import write_json
from ordina.plots import render_figure
from ordina.plots.maps.content import MAP_OPTIONS
from ordina.plots.reports.rendering import render_report
from ordina.schemas.figures import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEDIA_TYPES: dict[str, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "npy": "application/x-npy",
    "html": "text/html",
    "png": "image/png",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "binary": "application/x-ordina",
}
FORMATS_BY_OPTION: Mapping[str, tuple[str, ...]] = {
    **dict.fromkeys(FigureOptions.model_fields, (*IMAGE_FORMATS, "html")),
    "plot": IMAGE_FORMATS,
    "table": ("csv",),
}


class OutputFormat(NamedTuple):
    format: str = "json"
    figure: FigureOptions = FigureOptions()

    @property
    def is_slow(self) -> bool:
        """Whether writing takes far longer than JSON, even for a small result."""
        return self.format in (*IMAGE_FORMATS, "html", "xlsx")


def select_output_format(analysis: Analysis[Any], format_name: str, options: Mapping[str, Any]) -> OutputFormat:
    """Validate a format name and the fields of `FigureOptions` against what `analysis` offers."""
    if format_name not in analysis.formats:
        detail = f"`format` is {format_value(format_name)}; it must be one of {', '.join(analysis.formats)}."
        raise InputError(detail, field="format")
    with translate_validation_errors():
        figure = FigureOptions.model_validate(options)
    given_names = figure.model_dump(exclude_none=True)
    for name in given_names:
        if format_name not in (formats := FORMATS_BY_OPTION[name]):
            raise InputError(f"`{name}` applies only to the formats {', '.join(formats)}.", field=name)
    if figure.plot and figure.plot not in analysis.plots:
        raise InputError(f"`plot` must be one of {', '.join(analysis.plots)}.", field="plot")
    plot_names = analysis.plots if format_name == "html" else [figure.plot or next(iter(analysis.plots), "")]
    for name in MAP_OPTIONS:
        if name in given_names and "map" not in plot_names:
            hint = "Set `plot` to 'map'." if "map" in analysis.plots else "This analysis has none."
            raise InputError(f"`{name}` applies only to a map. {hint}", field=name)
    return OutputFormat(format_name, figure)


def write_output(analysis: Analysis[Any], output: AnalysisOutput, output_format: OutputFormat) -> Iterable[bytes]:
    """Return the output in chunks. A plot that the result lacks the data for raises `InputError`."""
    options = output_format.figure
    match output_format.format:
        case "json":
            return write_json(output.result)
        case "binary":
            return map(bytes, serialize_document({"result": output.result, "drawing": output.drawing}))
        case name if name in IMAGE_FORMATS:
            return [render_figure(draw_figure(analysis, output, options), name)]
        case "html":
            tables = _get_tables(analysis, output)
            return [render_report(analysis.name, analysis.plots, output.result, output.drawing, tables, options)]
        case "xlsx":
            return [write_tables_xlsx(_get_tables(analysis, output))]
        case "csv" if options.table or "csv" not in analysis.writers:
            return write_table_csv(_select_table(_get_tables(analysis, output), options.table))
        case name:
            return analysis.writers[name](output)


def draw_figure(analysis: Analysis[Any], output: AnalysisOutput, options: FigureOptions) -> Figure:
    return analysis.plots[options.plot or next(iter(analysis.plots))](output.result, output.drawing, options)


def _get_tables(analysis: Analysis[Any], output: AnalysisOutput) -> Mapping[str, ResultTable]:
    return analysis.get_tables(output) if analysis.get_tables else {}


def _select_table(tables: Mapping[str, ResultTable], name: str | None) -> ResultTable:
    if name and name not in tables:
        choices = f"the tables {', '.join(tables)}" if tables else "no named tables"
        raise InputError(f"`table` is {format_value(name)}, but this result has {choices}.", field="table")
    return tables[name or next(iter(tables))]
