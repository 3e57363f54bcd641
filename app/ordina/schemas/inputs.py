"""The input models. Pydantic validates their structure; the core validates their cells, which is much faster."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from ordina.core.errors import format_value
from ordina.core.table.grid import Grid, format_large_integer
from ordina.core.table.patterns import match_pattern
from ordina.core.table.table import Cell, ColumnType, Scoring, Transform
from ordina.schemas.base import Model

MAX_RECORD_EXPANSION = 20
COLUMNS_HINT = (
    'Write a list such as ["age", {"name": "mood", "type": "ordinal", "levels": ["low", "mid", "high"]}, '
    '{"name": "notes", "type": "ignore"}].'
)


def _validate_container(cells: Any) -> Any:
    if not isinstance(cells, list | np.ndarray | Grid):
        raise ValueError("Input should be a list")
    return cells


def accept_cells(shape: Any) -> PlainValidator:
    """Accept lists (from JSON), a float64 array with NaN for missing cells, or a `Grid`. `shape` is documented."""
    return PlainValidator(_validate_container, json_schema_input_type=shape)


def _format_integer_ids(ids: Any) -> Any:
    if isinstance(ids, list) and int in set(map(type, ids)):
        return [str(row_id) if type(row_id) is int else row_id for row_id in ids]
    return ids


Name = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Item = str | int
Ids = Annotated[
    list[Name] | None,
    BeforeValidator(_format_integer_ids, json_schema_input_type=list[Name | int] | None),
    Field(description='Unique text or integers, one for each row. The default is "1", "2", ….'),
]
Weights = Annotated[
    Any,
    PlainValidator(
        lambda weights: weights if weights is None else _validate_container(weights),
        json_schema_input_type=list[float] | None,
    ),
    Field(description="How many times each row occurs, as in ballot counts. They are the default `row_weights`."),
]
Labels = Annotated[list[Cell], AfterValidator(lambda cells: list(map(format_large_integer, cells)))]


class ColumnSpec(Model):
    name: Name
    """The column's name, or a pattern such as `Q1_*` that declares every matching column."""
    type: ColumnType | Literal["id", "ignore"] | None = None
    """Inferred when absent. `id` holds the rows' ids; `ignore` takes no part."""
    levels: Labels | None = None
    """Ordinal: the levels from low to high. Binary: absent, then present. Otherwise: the allowed values or choices."""
    scoring: Scoring | None = None
    """Ordinal: rank over the `declared` levels (default), the `observed` range, or by `midrank` in the data."""
    asymmetric: bool | None = None
    """Binary: Gower leaves out a pair in which both are absent."""
    transform: list[Transform] | None = Field(None, max_length=8)
    """Numeric: applied in order, before the request's own transforms."""
    weight: float | None = Field(None, ge=0, le=1e100)
    """Multiplies this column's term, before any root. The default is 1."""
    missing: Labels | None = None
    """This column's own codes for a missing value, such as 99."""
    separator: str | None = Field(None, min_length=1, max_length=8)
    """Multiple choice: the text between a cell's choices. The default is `;` or `|` if a cell has one, else `,`."""
    label: str | None = Field(None, max_length=10_000)
    """Display text for reports, such as the wording of a survey question."""


def apply_declarations(specs: Sequence[ColumnSpec], names: Sequence[str]) -> tuple[dict[int, ColumnSpec], list[str]]:
    """Match declarations to columns by name or pattern. Returns them by column index, and the names that match none.

    Where several match one column, their fields are merged: a later pattern overrides an earlier one, and an exact
    name overrides every pattern.
    """
    indices_by_name = {name: index for index, name in enumerate(names)}
    declarations: dict[int, ColumnSpec] = {}
    unmatched_names = []
    for spec in sorted(specs, key=lambda spec: spec.name in indices_by_name):
        indices = match_pattern(spec.name, indices_by_name)
        if not indices:
            unmatched_names.append(spec.name)
        fields = spec.model_dump(exclude_unset=True)
        for index in indices:
            declarations[index] = declarations.get(index, spec).model_copy(update=fields | {"name": names[index]})
    return declarations, unmatched_names


def _parse_columns(columns: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """Accept a name in place of a declaration, and add a valid example to any error."""
    if isinstance(columns, list):
        columns = [{"name": column} if isinstance(column, str) else column for column in columns]
    try:
        return handler(columns)
    except ValidationError as error:
        first_error = error.errors(include_url=False)[0]
        location = ".".join(str(part)[:60] for part in first_error["loc"][:2])
        problem = f"{first_error['msg']} at {location}" if location else first_error["msg"]
        raise PydanticCustomError("columns", "{message}", {"message": f"{problem}. {COLUMNS_HINT}"}) from None


ColumnSpecs = Annotated[list[ColumnSpec], WrapValidator(_parse_columns, json_schema_input_type=list[ColumnSpec | Name])]


def _unpack_records(rows: Any) -> tuple[list[str], list[list[Any]]] | None:
    """If every row is an object, return their keys and the rows as lists, with null for an absent key."""
    if not (isinstance(rows, list) and rows and all(map(isinstance, rows, repeat(dict)))):
        return None
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    # Memory must stay proportional to the body, which rows with disjoint keys would violate.
    if len(names) * len(rows) > MAX_RECORD_EXPANSION * sum(map(len, rows)) + 2**20:
        raise ValueError(
            f"Rows that are objects must mostly share their keys; these have {len(names):,} different ones"
        )
    return names, [list(map(row.get, names)) for row in rows]


def is_flat_list(rows: Any) -> bool:
    return isinstance(rows, list) and bool(rows) and not any(map(isinstance, rows, repeat((list, dict))))


TableCell = Cell | list[Item] | None
TableRows = Annotated[Any, accept_cells(list[list[TableCell]] | list[dict[str, TableCell]] | list[Cell | None])]


class Observations(Model):
    rows: TableRows
    """One list of cells or one object for each observation; null is missing. A flat list is a single column."""
    columns: ColumnSpecs | None = None
    """A name or a declaration for each cell of a row, then any patterns. For objects, only the columns to declare."""
    ids: Ids = None
    weights: Weights = None

    @model_validator(mode="after")
    def _normalize_rows(self) -> Self:
        """Convert the rows to lists of cells, with one declaration for each cell."""
        specs = self.columns or []
        if not (isinstance(self.rows, list) and self.rows):
            return self
        if is_flat_list(self.rows):
            self.rows = [[cell] for cell in self.rows]
        if records := _unpack_records(self.rows):
            names, self.rows = records
        elif isinstance(self.rows[0], list) and 0 < len(self.rows[0]) < len(specs):
            names = [spec.name for spec in specs[: len(self.rows[0])]]
            if len(set(names)) < len(names) or not all("*" in s.name or "?" in s.name for s in specs[len(names) :]):
                return self  # The table reader reports the repeated name or the short row.
        else:
            return self
        declarations, unmatched_names = apply_declarations(specs, names)
        if unmatched_names:
            raise ValueError(f"`columns` declares {format_value(unmatched_names[0])}, which matches no column")
        self.columns = [declarations.get(index) or ColumnSpec(name=name) for index, name in enumerate(names)]
        return self


class Rankings(Model):
    form: Literal["ranks", "orderings"]
    """`ranks`: cell i is the rank of item i, lower is better. `orderings`: items from best to worst."""
    rows: Annotated[Any, accept_cells(list[list[float | str | list[Item] | None]])]
    """In ranks, null is unranked. In orderings, an inner list is a tie."""
    items: list[Item] | None = None
    """The names of all the items. For ranks, one for each cell of a row."""
    ids: Ids = None
    weights: Weights = None


class Dissimilarities(Model):
    matrix: Annotated[Any, accept_cells(list[list[float | None]])] = None
    """Square, or a lower triangle with its diagonal; null is an unknown pair."""
    condensed: Annotated[Any, accept_cells(list[float | None])] = None
    """The upper triangle row by row, as SciPy's `pdist` gives it."""
    kind: Literal["dissimilarity", "similarity"] = "dissimilarity"
    """Whether larger values mean less similar or more similar rows."""
    ids: Ids = None


class Queries(Model):
    rows: TableRows
    """Shaped as the input's rows, or objects. For dissimilarities, each has a value for every row of the matrix."""
    columns: Annotated[Ids, Field(description="The name of each cell, to match by name and not by position.")] = None
    ids: Ids = None

    @model_validator(mode="after")
    def _normalize_rows(self) -> Self:
        if records := _unpack_records(self.rows):
            self.columns, self.rows = records
        return self
