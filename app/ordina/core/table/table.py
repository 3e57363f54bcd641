"""A table of typed columns, stored as one matrix of doubles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ordina.core.arrays import Float64Matrix, Int64Vector

Cell = bool | int | float | str
ColumnType = Literal["numeric", "ordinal", "binary", "categorical", "multiple_choice"]
Scoring = Literal["declared", "observed", "midrank"]
Transform = Literal["sqrt", "log", "log1p", "presence", "row_total", "hellinger", "wisconsin", "clr"]


@dataclass(slots=True)
class Column:
    """A column's resolved declaration. Every field is a JSON value."""

    name: str
    type: ColumnType = "numeric"
    weight: float = 1.0
    # Ordinal: from lowest to highest. Binary: absent, then present. Categorical: the value of each code.
    levels: Sequence[Cell] = ()
    scoring: Scoring = "declared"
    asymmetric: bool = False
    transform: Sequence[Transform] = ()
    missing: Sequence[Cell] = ()
    accepts_new_levels: bool = False  # The levels or choices were inferred, so a query may have others.
    label: str | None = None  # Display text, such as a survey question.
    # A multiple-choice column has one level for each combination of `choices` that occurs.
    choices: Sequence[str] = ()
    level_choices: Sequence[Sequence[int]] = ()  # The indices into `choices` of each level.
    separator: str | None = None


@dataclass(slots=True)
class Table:
    """`values` (rows × columns) holds a numeric cell's value, any other cell's level index, and NaN where missing."""

    ids: Sequence[str]
    columns: Sequence[Column]
    values: Float64Matrix
    field: str = "observations"  # The request field that errors in this table refer to.

    def replace_values(self, values: Float64Matrix) -> Table:
        return Table(self.ids, self.columns, values, self.field)

    def select_columns(self, indices: Sequence[int]) -> Table:
        """Keep the columns at the increasing `indices`. Keeping all of them copies nothing."""
        if len(indices) == len(self.columns):
            return self
        return Table(self.ids, [self.columns[index] for index in indices], self.values.take(indices, 1), self.field)

    def select_rows(self, indices: Int64Vector) -> Table:
        """Return a copy with the rows at `indices`, in that order."""
        return Table([self.ids[index] for index in indices.tolist()], self.columns, self.values[indices], self.field)
