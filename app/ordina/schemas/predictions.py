"""The request and result of a prediction from a fitted model."""

from typing import Annotated, Any, NotRequired

from pydantic import Field, PrivateAttr

from ordina.schemas.base import IntegerList, Model, NumberList, NumberRows, Result
from ordina.schemas.inputs import Queries
from ordina.schemas.sources import Dropped


class PredictRequest(Model):
    queries: Queries
    """The new rows. They are preprocessed as the model's reference rows were."""
    _model: Any = PrivateAttr(None)  # The `FittedModel`, which is not part of the body.


class PredictResult(Result):
    """The query fields of the analysis that fitted the model."""

    query_ids: list[str]
    dropped: NotRequired[Annotated[Dropped, Field(description="Present if the model's filters removed queries.")]]
    query_coordinates: NotRequired[Annotated[NumberRows, Field(description="NMDS: queries × dimensions.")]]
    query_stress: NotRequired[Annotated[NumberList, Field(description="NMDS: the stress-1 of each query's pairs.")]]
    query_extrapolated: NotRequired[Annotated[list[bool], Field(description="NMDS: outside the fitted range.")]]
    query_labels: NotRequired[Annotated[IntegerList, Field(description="Clusters: the nearest cluster.")]]
    query_distances: NotRequired[Annotated[NumberList, Field(description="Clusters: the distance to it.")]]
    query_runner_up_labels: NotRequired[Annotated[IntegerList, Field(description="Clusters: the second nearest.")]]
    query_runner_up_distances: NotRequired[Annotated[NumberList, Field(description="Clusters: the distance to it.")]]
    ids: NotRequired[Annotated[list[str], Field(description="Neighbours: equal to `query_ids`.")]]
    neighbors: NotRequired[Annotated[list[list[str]], Field(description="Neighbours: their ids, nearest first.")]]
    distances: NotRequired[Annotated[NumberRows, Field(description="Neighbours: the distances to them.")]]
