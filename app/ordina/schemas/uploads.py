"""The form fields that control how a file is parsed."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from ordina.schemas.base import Model
from ordina.schemas.inputs import ColumnSpecs, Name

Input = Literal["observations", "long", "ranks", "orderings", "dissimilarities", "similarities"]
CoverScale = Literal["ordinal", "percent"]
NO_ID_COLUMN = "none"


class FileOptions(Model):
    columns: ColumnSpecs = Field(default_factory=list)
    """A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`."""
    header: bool | None = None
    """Whether the table starts with a row of names. Inferred when absent."""
    id_column: str | None = None
    """The name of the column of ids, or its position from 1, or `none`. Inferred when absent."""
    sheet: str | None = None
    """A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label."""
    transpose: bool = False
    """The file has its observations in columns."""
    delimiter: Annotated[str, Field(pattern=r"^([,;|:~^\t ]|comma|semicolon|tab|\\t|space)$")] | None = None
    """One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent."""
    decimal: Literal[".", ","] | None = None
    """The decimal separator; the other one may then group thousands. Inferred when absent."""
    skip_rows: list[PositiveInt] = Field(default_factory=list)
    """Rows to skip, such as units or totals, numbered as a spreadsheet shows them."""
    skip_columns: list[PositiveInt] = Field(default_factory=list)
    """Columns to skip, by position from 1, such as the totals of a transposed table."""
    long_columns: list[str] = Field(default_factory=list)
    """With `input` long: the names of the id, variable and value columns. Inferred if the file has only those."""
    long_aggregate: Literal["sum", "mean"] | None = None
    """With `input` long: how the values of a repeated pair of id and variable are combined."""
    missing_as_zero: bool | None = None
    """Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0."""
    zero_values: list[Name] = Field(default_factory=list, max_length=1_000)
    """Texts that mean 0 among numbers, such as `None` or `<0.5`."""
    cover_scale: CoverScale | None = None
    """Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class midpoints)."""
