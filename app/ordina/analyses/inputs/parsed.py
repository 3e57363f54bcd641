"""Files that have been parsed into cells, independently of any analysis. A data set stores them."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from ordina.core.errors import InputError, MissingFileError
from ordina.io.context import ParseContext
from ordina.io.registry import estimate_reading_memory, read_file
from ordina.io.sheet import Content, Sheet
from ordina.schemas.inputs import Rankings
from ordina.schemas.limits import Limits
from ordina.schemas.uploads import FileOptions

# The options that a format's reader may use. The others only interpret the cells.
_CELL_OPTIONS = {"header", "sheet", "transpose", "delimiter", "decimal", "skip_rows"}
# The fields of `ParseContext` that a format's reader sets.
_REPORT_FIELDS = ("format", "implied_input", "encoding", "sheet_names", "resolved_options", "warnings")


@dataclass(frozen=True)
class ParsedFile:
    """A file's bytes, and its cells under the options `cell_options` once it has been parsed."""

    data: bytes
    content: Content | None = None
    cell_options: Mapping[str, Any] | None = None
    report: Mapping[str, Any] = field(default_factory=dict)

    def parse_content(self, context: ParseContext) -> ParsedFile:
        """Return the file as parsed with the options of `context`, and record in `context` how it was read."""
        cell_options = context.options.model_dump(include=_CELL_OPTIONS) | {"excluded_sheet": context.excluded_sheet}
        if cell_options == self.cell_options:
            vars(context).update(deepcopy(dict(self.report)))
            return self
        if self.content is not None:  # A submission's memory was estimated without this file.
            context.limits.validate_limit("memory_bytes", estimate_reading_memory(self.data, context.limits))
        content = read_file({context.field_name: self.data}, context)
        return ParsedFile(
            self.data, content, cell_options, {key: deepcopy(vars(context)[key]) for key in _REPORT_FIELDS}
        )

    def export_state(self) -> dict[str, Any]:
        state = {"data": np.frombuffer(self.data, np.uint8), "cell_options": self.cell_options, "report": self.report}
        match self.content:
            case Sheet() as sheet:
                return state | {"sheet": sheet.export_state()}
            case Rankings() as rankings:
                return state | {"rankings": dict(rankings)}
        return state | {"cell_options": None}  # An array is as fast to parse as to load.

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        content: Content | None = None
        if "sheet" in state:
            content = Sheet.from_state(state["sheet"])
        elif "rankings" in state:
            content = Rankings.model_construct(**state["rankings"])
        return cls(state["data"].tobytes(), content, state["cell_options"], state["report"])


@dataclass(frozen=True)
class ParsedInput:
    """Files by form field, with their reading options. It is never modified, so threads may share it."""

    files: Mapping[str, ParsedFile]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def byte_count(self) -> int:
        """The approximate memory that it occupies."""
        sheets = [file.content for file in self.files.values() if isinstance(file.content, Sheet)]
        cell_bytes = sum(12 * sheet.numbers.size + 64 * len(sheet.texts) for sheet in sheets)
        return cell_bytes + 2 * sum(len(file.data) for file in self.files.values())

    def export_state(self) -> dict[str, Any]:
        """Return JSON values and arrays. Stored data sets contain them, so the keys must remain readable."""
        return {"files": {name: file.export_state() for name, file in self.files.items()}, "options": self.options}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls({name: ParsedFile.from_state(file) for name, file in state["files"].items()}, state["options"])


def parse_input(values: Mapping[str, Any], files: dict[str, bytes], limits: Limits) -> ParsedInput:
    """Parse `file` and `metadata` with the options `values`, which become the defaults of later requests."""
    if "file" not in files:
        raise MissingFileError("The form has no `file`.", field="file")
    parsed_files = {name: ParsedFile(files.pop(name)) for name in list(files)}
    contexts = create_contexts(dict(values), parsed_files, limits)
    parsed_files = {
        name: file.parse_content(contexts[name]) if name in contexts else file for name, file in parsed_files.items()
    }
    return ParsedInput(parsed_files, dict(values))


def read_content(files: dict[str, ParsedFile], context: ParseContext) -> Content:
    """Return the cells of the file that `context` describes, and keep them in `files` for the next reading."""
    file = files[context.field_name] = files[context.field_name].parse_content(context)
    assert file.content is not None
    return file.content


def create_contexts(values: dict[str, Any], files: dict[str, ParsedFile], limits: Limits) -> dict[str, ParseContext]:
    """Remove the reading options from `values`, and return a context for each of `files` that holds a table.

    `metadata_sheet` without a `metadata` file adds the main workbook to `files` under that name.
    """
    shares_workbook = "metadata_sheet" in values and "metadata" not in values and "file" in files
    if shares_workbook and "metadata" not in files:
        files["metadata"] = ParsedFile(files["file"].data)
    contexts: dict[str, ParseContext] = {}
    for name in ("file", "metadata", "queries"):
        prefix = "" if name == "file" else f"{name}_"
        options = {key: values.pop(prefix + key) for key in FileOptions.model_fields if prefix + key in values}
        if name in files:
            contexts[name] = ParseContext(name, validate_options(FileOptions, options, prefix), limits)
        elif options:
            option = prefix + next(iter(options))
            raise InputError(f"`{option}` cannot apply, as there is no `{name}` file. Remove it.", field=option)
    if shares_workbook and files["metadata"].data == files["file"].data:
        contexts["file"].excluded_sheet = contexts["metadata"].options.sheet
    return contexts


def validate_options[Options: BaseModel](model: type[Options], values: Mapping[str, Any], prefix: str) -> Options:
    """Validate the values of the form fields that have `prefix`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_name = prefix + ".".join(str(part)[:60] for part in first_error["loc"])
        raise InputError(f"{field_name}: {first_error['msg']}", field=field_name) from None
