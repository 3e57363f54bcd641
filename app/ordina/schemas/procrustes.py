"""The Procrustes request and result."""

from typing import Annotated

from pydantic import Field

from ordina.schemas.base import NumberList, NumberRows
from ordina.schemas.design import PermutationRequest, PermutationResult
from ordina.schemas.sources import ObservationsRequest


class ProcrustesRequest(PermutationRequest, ObservationsRequest):
    other: ObservationsRequest
    """The second table of coordinates, which is aligned to the first. It is joined by id."""


class ProcrustesResult(PermutationResult):
    sum_of_squares: Annotated[float, Field(description="The symmetric m², from 0 (the same shape) to 1.")]
    correlation: Annotated[float, Field(description="√(1 − m²), which is also the scaling of `other_coordinates`.")]
    p_value: Annotated[float, Field(description="The fraction of arrangements with at most this m².")]
    coordinates: Annotated[NumberRows, Field(description="The first table, centred, with a sum of squares of 1.")]
    other_coordinates: Annotated[NumberRows, Field(description="The second table, aligned to `coordinates`.")]
    residuals: Annotated[NumberList, Field(description="The distance between each row's two positions.")]
    rotation: Annotated[NumberRows, Field(description="The orthogonal matrix that multiplies the second table.")]
