"""Base classes and field types of all requests and results."""

from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.errors import Notice


class Model(BaseModel):
    """Strict validation: unknown keys, NaN, and strings or booleans in numeric fields are rejected."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


def document_as(json_type: Any) -> GetPydanticSchema:
    """Annotate an array field with the type of its JSON form, for the OpenAPI document."""
    return GetPydanticSchema(lambda _, handler: handler(json_type))


NumberList = Annotated[Float64Vector, document_as(list[float | None])]
IntegerList = Annotated[Int64Vector, document_as(list[int])]
NumberRows = Annotated[Float64Matrix, document_as(list[list[float | None]])]
Seed = Annotated[int, Field(ge=0, lt=2**53, description="The random seed. Equal requests give equal results.")]


class Result(TypedDict):
    """A dictionary of JSON values and arrays, which is stored and serialized without a copy."""

    options: Annotated[dict[str, Any], Field(description="The resolved value of every option that applied.")]
    warnings: list[Notice]
