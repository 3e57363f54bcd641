"""Fitted models in the caller's process, and their files."""

import os
from pathlib import Path
from typing import Any

from ordina.analyses.models import PREDICTION, FittedModel
from ordina.core.errors import InputError
from ordina.io.serialization import UnsupportedFormatError, deserialize_document, serialize_document
from ordina.library.arguments import build_query_submission
from ordina.library.execution import get_default_limits, run_plan
from ordina.library.files import write_file
from ordina.library.results import Result, create_result


class Model:
    """A fitted model: the reference rows, their fitted preprocessing, and the map, clusters or neighbour options."""

    def __init__(self, fitted_model: FittedModel) -> None:
        self.fitted_model = fitted_model

    def predict(self, queries: Any, *, show_progress: bool | None = None, **reading_options: Any) -> Result:
        """Apply the model to new rows. A row's prediction does not depend on the other rows.

        Parameters
        ----------
        queries : path, array, list of rows, or pandas or Polars frame
            Named columns are matched by name, and the cells of an array or a list by position.
        **reading_options
            Options for a file, such as ``queries_sheet``.

        Examples
        --------
        >>> fit = ordina.fit_clusters([[1, 2], [2, 1], [8, 9], [9, 8]], clusters=2)
        >>> fit.model.predict([[7, 7]]).query_labels
        array([1])
        """
        submission = build_query_submission(queries, reading_options)
        output = run_plan(lambda: self.fitted_model.plan_prediction(submission, get_default_limits()), show_progress)
        return create_result(PREDICTION, output)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON and raw arrays, for `load_model`. The file contains the reference rows."""
        write_file(path, serialize_document(self.fitted_model.export_state()))

    def __repr__(self) -> str:
        row_count = self.fitted_model.parts.fitted.source.row_count
        return f"<ordina.Model: {self.fitted_model.analysis.name} on {row_count:,} rows>"


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. The file holds no code, but its arrays are trusted to be unmodified."""
    with Path(path).expanduser().open("rb") as file:
        try:
            return Model(FittedModel.from_state(deserialize_document(file)))
        except UnsupportedFormatError as error:
            raise InputError(str(error), field="path") from None
        except (ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(f"{path} is not a complete Ordina model file.", field="path") from error
