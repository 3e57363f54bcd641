"""Results of the Python API: the fields of the JSON result as attributes, with arrays for numeric data."""

import base64
import html
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.models import PREDICTION
from ordina.analyses.rendering import OutputFormat, draw_figure, select_output_format, write_output
from ordina.core.dissimilarity.condensed import SquareView
from ordina.core.errors import InputError
from ordina.io.table_writers import ResultTable, count_table_rows
from ordina.library.errors import emit_warnings
from ordina.library.files import write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PREVIEW_ROWS = 8
MAX_PREVIEW_COLUMNS = 12


class Predictor(Protocol):
    def predict(self, queries: Any, **options: Any) -> Result: ...


class Result:
    """The result of an analysis. Each field is an attribute and a key; an optional field that is absent is None.

    `dict(result)` gives the fields. It is not a `Mapping`, whose `items` method would hide the field of that name.
    """

    analysis: ClassVar[Analysis[Any]]

    def __init__(self, output: AnalysisOutput, model: Predictor | None = None) -> None:
        self._output, self._model = output, model
        self._square_matrices: dict[str, Any] = {}

    @property
    def model(self) -> Any:
        """The fitted model, whose `predict` method takes new rows."""
        if self._model is None:
            raise AttributeError("model")
        return self._model

    @property
    def tables(self) -> Mapping[str, ResultTable]:
        """The result as named tables. Each is a dictionary of columns, which `pandas.DataFrame` accepts."""
        return self.analysis.get_tables(self._output) if self.analysis.get_tables else {}

    def plot(self, plot: str | None = None, **figure_options: Any) -> Figure:
        """Return a Matplotlib figure. `plot` names one of the analysis's plots, and defaults to the first."""
        if not self.analysis.plots:
            raise InputError(f"The result of `{self.analysis.function_name}` has no plot.", field="plot")
        output_format = select_output_format(self.analysis, "svg", {"plot": plot, **figure_options})
        return draw_figure(self.analysis, self._output, output_format.figure)

    def save(self, path: str | os.PathLike[str], **figure_options: Any) -> None:
        """Write the result in the format that the extension of `path` names, such as .json, .csv, .png or .html."""
        output_format = select_output_format(self.analysis, get_format_name(path), figure_options)
        write_file(path, write_output(self.analysis, self._output, output_format))

    def __getitem__(self, name: str) -> Any:
        value = self._output.result[name]
        if not isinstance(value, SquareView):
            return value
        if name not in self._square_matrices:
            self._square_matrices[name] = value[:]
        return self._square_matrices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._output.result)

    def keys(self) -> list[str]:
        return list(self)

    def __getattr__(self, name: str) -> Any:
        if name == "model":
            raise AttributeError("This result has no model. A `Client` call returns one only with `save_model=True`.")
        if not name.startswith("_"):
            if name in self._output.result:
                return self[name]
            if name in self.analysis.result.__annotations__:
                return None
        raise AttributeError(f"{type(self).__name__} has no field {name!r}.", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __reduce__(self) -> tuple[Any, ...]:
        """Support `pickle` and `copy`. The model is left out; it has its own `save`."""
        return _restore_result, (
            self.analysis.name,
            self._output._replace(drawing=dict(self._output.drawing), model=None),
        )

    def __repr__(self) -> str:
        fields = (f"{name}={_summarize_value(value)}" for name, value in self._output.result.items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _repr_html_(self) -> str:
        """Show the scalar fields, the default plot and the start of the main table in a notebook."""
        scalars = {name: [value] for name, value in self._output.result.items() if isinstance(value, int | float)}
        parts = [f"<p><b>{type(self).__name__}</b></p>", _format_table(scalars)]
        if self.analysis.plots:
            with suppress(InputError):
                image = base64.b64encode(b"".join(write_output(self.analysis, self._output, OutputFormat("png"))))
                parts.append(f'<img alt="Plot of the result" width="560" src="data:image/png;base64,{image.decode()}">')
        parts += map(_format_table, list(self.tables.values())[:1])
        return f"<div>{''.join(parts)}<p>Fields: {html.escape(', '.join(self))}</p></div>"


def get_format_name(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower().removeprefix(".")


@cache
def get_result_class(result_schema: type) -> type[Result]:
    """Return the class that is named after a result schema. Analyses that share a schema share the class."""
    analysis = next(analysis for analysis in (*ANALYSES, PREDICTION) if analysis.result is result_schema)
    namespace = {"analysis": analysis, "__module__": "ordina", "__doc__": Result.__doc__}
    return type(result_schema.__name__, (Result,), namespace)


def create_result(analysis: Analysis[Any], output: AnalysisOutput, model: Predictor | None = None) -> Result:
    emit_warnings(output.result["warnings"])
    return get_result_class(analysis.result)(output, model)


def _restore_result(analysis_name: str, output: AnalysisOutput) -> Result:
    analysis = next(analysis for analysis in (*ANALYSES, PREDICTION) if analysis.name == analysis_name)
    return get_result_class(analysis.result)(output)


def _summarize_value(value: Any) -> str:
    match value:
        case np.ndarray() | SquareView():
            return f"<array {' × '.join(map(str, value.shape))}>"
        case list() | dict():
            return f"<{type(value).__name__} of {len(value):,}>"
        case float():
            return f"{value:.6g}"
        case _:
            return repr(value)


def _format_table(table: ResultTable) -> str:
    def format_row(tag: str, cells: Iterator[Any] | list[str]) -> str:
        texts = ("" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>"

    names, row_count = list(table)[:MAX_PREVIEW_COLUMNS], count_table_rows(table)
    rows = (format_row("td", (table[name][row] for name in names)) for row in range(min(row_count, MAX_PREVIEW_ROWS)))
    is_truncated = row_count > MAX_PREVIEW_ROWS or len(table) > MAX_PREVIEW_COLUMNS
    note = f"<p>{row_count:,} rows × {len(table):,} columns</p>" if is_truncated else ""
    return f"<table>{format_row('th', names)}{''.join(rows)}</table>{note}"
