"""The options of a rendered figure, report or table."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ordina.schemas.nmds import MAX_DIMENSIONS

Layer = Literal["points", "labels", "hulls", "ellipses", "arrows", "all_arrows", "centroids", "columns", "regions"]
Axis = Annotated[int, Field(ge=1, le=MAX_DIMENSIONS)]


class FigureOptions(BaseModel):
    """Validation is lax, because these options arrive as query parameters and command-line flags."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, frozen=True)

    plot: str | None = None
    """Which of the analysis's plots to draw. The default is the first."""
    layers: list[Layer] | None = Field(None, max_length=20)
    """What a map shows, in place of its default layers. Points are always drawn, so `points` alone adds nothing.
    `arrows` are those with p ≤ 0.05; `all_arrows` adds the others in grey."""
    shape: str | None = Field(None, min_length=1, max_length=1000)
    """A categorical column of the table or its metadata, which a map shows by marker shape."""
    title: str | None = Field(None, max_length=200)
    """The title of the figure or report. A blank title also removes a figure's subtitle and notes."""
    width: float | None = Field(None, ge=2, le=40)
    """The width of the figure in inches. By default it fits the content."""
    height: float | None = Field(None, ge=2, le=40)
    """The height of the figure in inches. By default it fits the content."""
    dpi: int | None = Field(None, ge=30, le=1200)
    """Pixels per inch of a PNG, and of dense point layers in SVG and PDF. The default is 150."""
    axes: list[Axis] | None = Field(None, min_length=2, max_length=2)
    """The horizontal and vertical axis of a map, numbered from 1, such as 1,3."""
    table: str | None = None
    """Which of the result's tables to write as CSV. An xlsx file has them all, one per sheet."""
