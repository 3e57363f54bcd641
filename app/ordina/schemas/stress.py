"""One monotone regression."""

from typing import Annotated, Any

from pydantic import Field

from ordina.schemas.base import Model, NumberList, Result
from ordina.schemas.inputs import accept_cells
from ordina.schemas.nmds import MonotonicityOption, TiesOption


class StressRequest(Model):
    dissimilarities: Annotated[Any, accept_cells(list[float | None])]
    """One for each pair; null is unknown."""
    distances: Annotated[Any, accept_cells(list[float])]
    """The same pairs' distances on a map."""
    ties: TiesOption = None
    monotonicity: MonotonicityOption = None


class StressResult(Result):
    ranks: Annotated[NumberList, Field(description="Of the dissimilarities, from 1; ties get their mid-rank.")]
    disparities: NumberList
    stress: float
