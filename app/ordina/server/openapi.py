"""The OpenAPI document. Routes read their own bodies, so their schemas are added here."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from ordina.analyses.analysis import Analysis
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.forms import (
    Schema,
    get_form_fields,
    get_model_properties,
    get_required_fields,
    is_json_field,
)
from ordina.analyses.models import PREDICTION
from ordina.analyses.rendering import MEDIA_TYPES
from ordina.io.writers import encode_json
from ordina.schemas.base import Model
from ordina.schemas.figures import FigureOptions
from ordina.schemas.problem import Problem
from ordina.server.bodies import FORM_MEDIA_TYPE, JSON_MEDIA_TYPE
from ordina.server.middleware.access import is_public
from ordina.server.problems import PROBLEM_JSON
from ordina.storage.datasets import DATASET_CREATION
from ordina.storage.requests import get_service_request

SCHEMA_PREFIX = "#/components/schemas/"
FORM_KEYWORDS = ("type", "format", "enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
FORMAT_DESCRIPTION = (
    "The result's file type, which overrides `Accept`. For example, `csv` gives the main table for a spreadsheet "
    "and, where listed, `png` gives a plot and `html` a report. The default is `json`."
)
MODEL_ID_SCHEMA = {"type": "string", "title": "Model Id", "description": "With `save_model`: the stored model's id."}
JOB_OPERATIONS = ("get_job", "get_job_result", "cancel_job", "delete_job")
ERROR_RESPONSES = {
    "4XX": "The request is wrong: `detail` says what to change, and `errors` says where.",
    "5XX": "The service is busy or not ready: try again after `Retry-After` seconds.",
}


def _create_reference(name: str) -> Schema:
    return {"$ref": SCHEMA_PREFIX + name}


def _get_request_model(analysis: Analysis[Any]) -> type[Model]:
    return get_service_request(analysis) if analysis in ANALYSES else analysis.request


def describe_analysis_operation(analysis: Analysis[Any]) -> Schema:
    return {
        "parameters": describe_format_parameters([analysis]),
        "requestBody": describe_request_body(analysis),
        "responses": {"200": describe_result_response([analysis])},
    }


def describe_request_body(analysis: Analysis[Any]) -> Schema:
    name = analysis.request.__name__
    content: Schema = {JSON_MEDIA_TYPE: {"schema": _create_reference(name), "example": analysis.example}}
    if analysis.takes_files:
        # One field per list entry, because entries can contain commas.
        fields = build_form_schema(_get_request_model(analysis))["properties"]
        encoding = {name: {"explode": True} for name, schema in fields.items() if schema["type"] == "array"}
        content[FORM_MEDIA_TYPE] = {"schema": _create_reference(f"{name}Form"), "encoding": encoding}
    return {"required": True, "content": content}


def build_form_schema(model: type[Model]) -> Schema:
    """Build the form's schema. Nothing is prefilled, so Swagger UI's "Try it out" works with only a file chosen."""
    return {
        "type": "object",
        "properties": {name: _describe_form_field(schema) for name, schema in get_form_fields(model).items()},
        "required": get_required_fields(model),
        "additionalProperties": False,
    }


def _describe_form_field(schema: Schema) -> Schema:
    """Describe a field as the text that a form sends. Its default is only stated, so that clients do not send it."""
    field: Schema = {"type": "string", "description": schema.get("description", ""), "example": ""}
    if (default := schema.get("default")) is not False and default not in (None, []):
        field["description"] = f"{field['description']} The default is {encode_json(default).decode()}.".strip()
        field["x-default"] = default
    if is_json_field(schema):
        return field
    return field | _describe_type(schema) | ({"example": []} if "items" in schema else {})


def _describe_type(schema: Schema) -> Schema:
    """Keep the type and constraints of a scalar or a list of scalars. A union of types becomes text."""
    keywords: Schema = {"type": "string"} | {keyword: schema[keyword] for keyword in FORM_KEYWORDS if keyword in schema}
    return keywords | ({"items": _describe_type(schema["items"])} if "items" in schema else {})


def describe_format_parameters(analyses: Sequence[Analysis[Any]]) -> list[Schema]:
    """Describe `format` and, if an analysis has plots, the fields of `FigureOptions`."""
    formats = dict.fromkeys(name for analysis in analyses for name in analysis.formats)
    schemas = {"format": {"type": "string", "enum": list(formats), "description": FORMAT_DESCRIPTION}}
    if plots := dict.fromkeys(name for analysis in analyses for name in analysis.plots):
        schemas |= get_model_properties(FigureOptions)
        schemas["plot"] = schemas["plot"] | {"enum": list(plots)}
    return [
        {
            "name": name,
            "in": "query",
            "description": _describe_form_field(schema)["description"],
            "schema": _describe_type(schema),
        }
        for name, schema in schemas.items()
    ]


def describe_result_response(analyses: Sequence[Analysis[Any]]) -> Schema:
    content: Schema = {MEDIA_TYPES[name]: {} for analysis in analyses for name in analysis.formats}
    # Generated clients take the first alternative whose required fields are present, so the most specific is first.
    result_types = sorted(dict.fromkeys(analysis.result for analysis in analyses), key=_count_required_fields)
    results = [_create_reference(result_type.__name__) for result_type in reversed(result_types)]
    content[JSON_MEDIA_TYPE] = {"schema": results[0] if len(results) == 1 else {"anyOf": results}}
    warnings = {"description": "The warnings' codes, in formats other than JSON.", "schema": {"type": "string"}}
    headers = {"Ordina-Warnings": warnings}
    if any(analysis.plan_prediction for analysis in analyses):
        headers["Ordina-Model-Id"] = {"description": "The result's `model_id`, if any.", "schema": {"type": "string"}}
    return {"description": "The result.", "content": content, "headers": headers}


def _count_required_fields(result_type: Any) -> int:
    return len(result_type.__required_keys__)


def _build_schemas() -> Schema:
    modes: dict[type, JsonSchemaMode] = {Problem: "serialization"}
    analyses: list[Analysis[Any]] = [*ANALYSES, PREDICTION, DATASET_CREATION]
    for analysis in analyses:
        modes |= {_get_request_model(analysis): "validation", analysis.result: "serialization"}
    adapters: list[tuple[type, JsonSchemaMode, TypeAdapter[Any]]] = [
        (model, mode, TypeAdapter(model)) for model, mode in modes.items()
    ]
    schemas: Schema = TypeAdapter.json_schemas(adapters, ref_template=SCHEMA_PREFIX + "{model}")[1]["$defs"]
    for analysis in ANALYSES:
        if analysis.plan_prediction:
            schemas[analysis.result.__name__]["properties"]["model_id"] = MODEL_ID_SCHEMA
    return schemas | {
        f"{analysis.request.__name__}Form": build_form_schema(_get_request_model(analysis))
        for analysis in analyses
        if analysis.takes_files
    }


def build_openapi_document(app: FastAPI) -> Schema:
    """Build the document that Swagger UI shows. `adapt_for_generators` derives the published one from it."""
    document = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
    components = document.setdefault("components", {})
    schemas = components.get("schemas", {}) | _build_schemas()
    components["schemas"] = {name: schemas[name] for name in sorted(schemas) if "ValidationError" not in name}
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "Needed when ORDINA_API_KEYS is set."}
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            for status, description in ERROR_RESPONSES.items():
                content = {PROBLEM_JSON: {"schema": _create_reference("Problem")}}
                responses[status] = {"description": description, "content": content}
            if "202" in responses:
                parameters = {"id": "$response.body#/id"}
                responses["202"]["links"] = {
                    name: {"operationId": name, "parameters": parameters} for name in JOB_OPERATIONS
                }
            if not is_public(path):
                operation["security"] = [{"key": []}, {}]
    return document
