"""The published OpenAPI document, adapted to client generators.

Generators give each operation one result type, and treat a `default` as a value that the client must send. Swagger
UI has neither constraint, and shows the unadapted document.
"""

from copy import deepcopy
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute, iter_route_contexts

from ordina.analyses.inputs.forms import Schema
from ordina.server.bodies import JSON_MEDIA_TYPE

DOWNLOAD_SUFFIX = "/download"


def add_download_routes(app: FastAPI) -> None:
    """Add an alias ending in `DOWNLOAD_SUFFIX` for every route that takes `format`."""
    for context in list(iter_route_contexts(app.routes)):
        if isinstance(route := context.route, APIRoute) and _get_format_parameter(route.openapi_extra or {}):
            app.add_api_route(
                f"{context.path}{DOWNLOAD_SUFFIX}",
                route.endpoint,
                methods=list(route.methods or ()),
                include_in_schema=False,
            )


def adapt_for_generators(document: Schema) -> Schema:
    document = deepcopy(document)
    for path, operations in list(document["paths"].items()):
        for method, operation in operations.items():
            if _get_format_parameter(operation):
                document["paths"][path + DOWNLOAD_SUFFIX] = {method: _split_off_download(operation)}
    schemas = document["components"]["schemas"]
    for schema in schemas.values():
        for property_schema in schema.get("properties", {}).values():
            if (default := property_schema.pop("default", None)) is not None:
                property_schema["x-default"] = default
            if property_schema.get("example") in ("", []):
                del property_schema["example"]
    return document


def _get_format_parameter(operation: Schema) -> Any:
    return next((parameter for parameter in operation.get("parameters", ()) if parameter["name"] == "format"), None)


def _split_off_download(operation: Schema) -> Schema:
    """Restrict `operation` to JSON, and return the operation that gives the same result as a file."""
    download = deepcopy(operation)
    download["operationId"] += "_download"
    download["summary"] += ", as a file"
    download["description"] = f"Takes what `{operation['operationId']}` takes, and returns the result in `format`."
    _get_format_parameter(download)["required"] = True
    file_content = {"schema": {"type": "string", "format": "binary"}}
    response = download["responses"]["200"]
    # Generators read the first media type, and return bytes only for this one.
    response["content"] = {name: dict(file_content) for name in ("application/octet-stream", *response["content"])}
    response["content"][JSON_MEDIA_TYPE] = {}

    operation["parameters"] = [
        parameter for parameter in operation["parameters"] if parameter["in"] != "query" or parameter.get("required")
    ]
    json_content = operation["responses"]["200"]["content"][JSON_MEDIA_TYPE]
    operation["responses"]["200"] = {"description": "The result.", "content": {JSON_MEDIA_TYPE: json_content}}
    return download
