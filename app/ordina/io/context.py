"""The state of parsing one file: its options and limits, what was resolved, and its warnings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ordina.core.errors import InputError, Notice, Suggestion, create_warning, format_value
from ordina.io.usage import Usage
from ordina.schemas.limits import Limits
from ordina.schemas.uploads import FileOptions, Input

# Titles, headers and ids do not count toward the row and column limits, so a sheet may exceed those by this much.
SIZE_MARGIN = 100
BYTES_PER_CELL = 24


@dataclass
class ParseContext:
    field_name: str  # The file's form field: file, queries or metadata.
    options: FileOptions
    limits: Limits
    usage: Usage = field(default_factory=Usage)
    main_id_name: str | None = None  # For a secondary file: the name of the main file's id column.
    excluded_sheet: str | None = None  # A sheet that holds the metadata, and is never the default sheet.
    format: str = "text"
    implied_input: Input | None = None  # Set by a format that holds only one kind of input.
    encoding: str | None = None
    sheet_names: list[str] = field(default_factory=list)
    column_roles: list[dict[str, Any]] = field(default_factory=list)  # See `Frame.describe_roles`.
    resolved_options: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)  # Those after which reading continued.

    @property
    def option_prefix(self) -> str:
        return "" if self.field_name == "file" else f"{self.field_name}_"

    def format_option(self, name: str) -> str:
        """Quote the form field of this file's option `name` for a message."""
        return f"`{self.option_prefix}{name}`"

    def create_suggestion(self, message: str, **options: Any) -> Suggestion:
        """Suggest values for options of this file."""
        return Suggestion(message=message, options={self.option_prefix + key: value for key, value in options.items()})

    def create_error(
        self, detail: str, row: object = None, column: str | None = None, suggestions: Sequence[Suggestion] = ()
    ) -> InputError:
        """Create an error located in this file. It names the sheet if that was inferred among several."""
        if len(self.sheet_names) > 1 and "sheet" in self.resolved_options and self.options.sheet is None:
            sheet_name = format_value(self.resolved_options["sheet"])
            detail += f" The sheet {sheet_name} was read; {self.format_option('sheet')} selects another."
        return InputError(
            self._prefix_message(detail),
            field=self.field_name,
            row=None if row is None else str(row),
            column=column,
            suggestions=suggestions,
        )

    def create_input_error(self) -> InputError:
        """Create the error for a file whose format cannot hold the requested kind of input."""
        suggestion = Suggestion(message=f"Read the file as {self.implied_input}", options={"input": self.implied_input})
        detail = f"The file has the format {self.format}, which holds only {self.implied_input}."
        return self.create_error(detail, suggestions=[suggestion] if self.field_name == "file" else [])

    def add_warning(self, code: str, message: str) -> None:
        self.warnings.append(create_warning(code, self._prefix_message(message)))

    def reject_options(self, subject: str, *names: str) -> None:
        """Raise if any option in `names` is set. `subject` describes the file, such as "a workbook"."""
        for name in names:
            if getattr(self.options, name):
                detail = f"{self.format_option(name)} cannot apply to {subject}. Remove it."
                raise InputError(detail, field=self.option_prefix + name)

    def validate_size(self, row_count: int, column_count: int) -> None:
        """Raise, before allocation, if a sheet of this size cannot hold a table within the limits."""
        if self.options.transpose:
            row_count, column_count = column_count, row_count
        limits = self.limits
        if row_count > limits.max_rows + SIZE_MARGIN or column_count > limits.max_columns + SIZE_MARGIN:
            limits.validate_table_size(row_count, column_count, self.field_name)
        limits.validate_limit("cells", (row_count - 1) * (column_count - 1), self.field_name)
        limits.validate_limit("memory_bytes", BYTES_PER_CELL * row_count * column_count, self.field_name)

    def _prefix_message(self, message: str) -> str:
        return message if self.field_name == "file" else f"In `{self.field_name}`: {message}"
