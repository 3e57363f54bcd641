"""Stored data sets and models: the request options that refer to them, and their representations."""

from datetime import datetime
from typing import Annotated, Any, TypedDict

from pydantic import Field

from ordina.schemas.base import Model
from ordina.schemas.inspect import InspectRequest, InspectResult
from ordina.schemas.uploads import Input

RESOURCE_ID_PATTERN = "[0-9a-f]{32}"
MAX_NAME_LENGTH = 255


class DatasetOption(Model):
    dataset: str | None = Field(None, max_length=100)
    """The id of a stored data set, in place of the input and its `metadata`."""


class SaveModelOption(Model):
    save_model: bool = False
    """Store the fitted model for `/v1/models/{id}/predict`. The result gives its id as `model_id`."""


class DatasetRequest(InspectRequest):
    """An input with its reading and selection options, which are stored. Other options affect only the inspection."""

    name: str | None = Field(None, min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]*$")
    """A label for listings. The default is the name of the uploaded file."""


class ResourceSummary(TypedDict):
    id: str
    created_at: datetime
    byte_count: Annotated[int, Field(description="The stored size, which counts against the quota.")]


class DatasetSummary(ResourceSummary):
    name: str | None
    input: Annotated[Input, Field(description="What the input was read as.")]
    row_count: Annotated[int, Field(description="The number of selected rows.")]


class Dataset(ResourceSummary, InspectResult):
    """A data set, with what `/v1/inspect` returns for its input."""

    name: str | None


class DatasetPage(TypedDict):
    datasets: Annotated[list[DatasetSummary], Field(description="Newest first.")]
    next: Annotated[str | None, Field(description="The path of the next page, if there is one.")]


class DatasetRows(TypedDict):
    row_count: Annotated[int, Field(description="The number of rows in the whole data set.")]
    columns: Annotated[
        list[dict[str, Any]],
        Field(description="Each column's `name` and `type`, and its `source`: `input` or `metadata`."),
    ]
    ids: list[str]
    rows: Annotated[list[list[Any]], Field(description="For each id, a cell for each column. Null is missing.")]
    next: Annotated[str | None, Field(description="The path of the next page, if there is one.")]


class ModelSummary(ResourceSummary):
    analysis: Annotated[str, Field(description="The analysis that fitted it.")]
    row_count: Annotated[int, Field(description="The number of reference rows.")]


class StoredModel(ModelSummary):
    options: Annotated[dict[str, Any], Field(description="The resolved options of the fit.")]
    columns: Annotated[list[dict[str, Any]], Field(description="The columns that a query must have.")]


class ModelPage(TypedDict):
    models: Annotated[list[ModelSummary], Field(description="Newest first.")]
    next: Annotated[str | None, Field(description="The path of the next page, if there is one.")]
