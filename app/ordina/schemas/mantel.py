"""The Mantel request and result."""

from typing import Annotated

from pydantic import Field

from ordina.core.statistics.mantel import CorrelationMethod
from ordina.schemas.design import PermutationRequest, PermutationResult
from ordina.schemas.sources import SourceRequest


class MantelRequest(PermutationRequest, SourceRequest):
    other: SourceRequest
    """The second input, with its own distance options. It is joined to the first by id."""
    method: CorrelationMethod = "pearson"
    """Correlate the dissimilarities (`pearson`) or their ranks (`spearman`)."""


class MantelResult(PermutationResult):
    r: Annotated[float, Field(description="The correlation between the two sets of dissimilarities.")]
    p_value: Annotated[float, Field(description="One-sided: the fraction of arrangements with at least this r.")]
