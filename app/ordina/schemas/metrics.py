"""The catalog of metrics."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field

from ordina.core.table.table import ColumnType


class Entry(TypedDict):
    name: Annotated[str, Field(description="The value of `metric`.")]
    formula: str
    description: str
    true_metric: Annotated[bool, Field(description="Whether the triangle inequality holds, on complete rows.")]
    options: Annotated[list[str], Field(description="The request's options that apply to it.")]


class TableEntry(Entry):
    """`weights`, `missing_cells` and `negative_values` state whether the metric accepts each."""

    input: Literal["observations"]
    column_types: list[ColumnType]
    weights: bool
    missing_cells: bool
    negative_values: bool


class RankingEntry(Entry):
    input: Literal["rankings"]
    largest: Annotated[str, Field(description="What `normalize` divides by, for m items.")]
    ties: bool


class Catalogue(TypedDict):
    measures: list[TableEntry | RankingEntry]
