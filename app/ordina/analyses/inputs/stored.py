"""An input that is parsed once and used by many requests: the content of a data set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ordina.analyses.inputs.parsed import ParsedInput, parse_input
from ordina.analyses.inputs.rows import INPUT_FIELDS
from ordina.analyses.inputs.uploads import Upload, build_upload, describe_json_request, read_query_file
from ordina.core.arrays import Float64Matrix
from ordina.core.errors import InputError
from ordina.core.validation import convert_to_numbers
from ordina.schemas.base import Model
from ordina.schemas.limits import Limits
from ordina.schemas.sources import InputRequest

_TABLE_FIELDS = (*INPUT_FIELDS, "metadata")
# The selection options that every analysis accepts. They are stored, with the reading options, as defaults.
SELECTION_OPTIONS = ("select", "exclude", "where", "min_row_coverage", "min_column_occurrences")
_STORED_FIELDS = {*_TABLE_FIELDS, *SELECTION_OPTIONS, "missing_values"}


@dataclass(frozen=True)
class StoredInput:
    """Parsed files, or the fields of a JSON body. It is never modified, so threads may share it."""

    content: ParsedInput | Mapping[str, Any]
    memory_bytes: int = 0  # An estimate, known once the input has been stored.

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Keep the input, the metadata and the selection of a valid JSON body."""
        fields = {name: value for name, value in values.items() if name in _STORED_FIELDS and value is not None}
        return cls({name: _pack_cells(value) if name in _TABLE_FIELDS else value for name, value in fields.items()})

    @classmethod
    def from_form(cls, model: type[Model], values: Mapping[str, Any], files: dict[str, bytes], limits: Limits) -> Self:
        """Parse the input and metadata files of a form of `model`, and remove them from `files`."""
        options = {
            name: value for name, value in values.items() if name in _STORED_FIELDS or name not in model.model_fields
        }
        table_files: dict[str, bytes] = {name: files.pop(name) for name in ("file", "metadata") if name in files}
        return cls(parse_input(options, table_files, limits))

    def build_request[Request: Model](
        self, model: type[Request], values: Mapping[str, Any], files: dict[str, bytes], limits: Limits
    ) -> tuple[Request, Upload[Request] | None]:
        """Combine the input with a request's further `files` and its `values`, which override the stored ones."""
        if isinstance(parsed := self.content, ParsedInput):
            if "metadata" in files:
                options = {name: value for name, value in parsed.options.items() if not name.startswith("metadata_")}
                parsed = replace(parsed, options=options)
            upload = build_upload(model, parsed, values, files, limits)
            return upload.request, upload
        for name in parsed.keys() - model.model_fields.keys():
            raise InputError(f"The data set holds {name}, which this analysis does not take.", field="dataset")
        if not files:
            return model.model_validate({**parsed, **values}), None
        for name in files.keys() - ({"queries"} & model.model_fields.keys()):
            raise InputError(f"The data set was sent as JSON, so `{name}` cannot be a file.", field=name)
        query_options = {name: value for name, value in values.items() if name.startswith("queries_")}
        request = model.model_validate({**parsed, **{name: values[name] for name in values.keys() - query_options}})
        assert isinstance(request, InputRequest)
        conventions = describe_json_request(request)
        queries, warnings = read_query_file(conventions, query_options, files, limits)
        request = request.model_copy(update={"queries": queries})
        return request, Upload(request, conventions, {}, query_options, warnings)

    def export_state(self) -> dict[str, Any]:
        if isinstance(self.content, ParsedInput):
            return {"files": self.content.export_state()}
        return {"json": self.content}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], memory_bytes: int = 0) -> Self:
        return cls(ParsedInput.from_state(state["files"]) if "files" in state else state["json"], memory_bytes)


def _pack_cells(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the numeric lists of one input to arrays, which are smaller and need no further parsing."""
    packed = dict(fields)
    if fields.get("condensed") and (numbers := convert_to_numbers(fields["condensed"])) is not None:
        packed["condensed"] = numbers
    for name in ("rows", "matrix"):
        matrix = None if fields.get("form") == "orderings" else _convert_to_matrix(fields.get(name))
        # Declarations beyond the last column are patterns, which are expanded only for lists.
        if matrix is not None and len(fields.get("columns") or ()) <= matrix.shape[1]:
            packed[name] = matrix
    return packed


def _convert_to_matrix(rows: Any) -> Float64Matrix | None:
    """Return None unless `rows` are lists of equal length, of nulls and numbers below 2⁵³ in magnitude."""
    if not (rows and all(type(row) is list and len(row) == len(rows[0]) for row in rows)):
        return None
    matrix = np.empty((len(rows), len(rows[0])))
    for index, row in enumerate(rows):
        if (numbers := convert_to_numbers(row)) is None:
            return None
        matrix[index] = numbers
    return None if (np.abs(matrix) >= 2**53).any() else matrix
