"""The form of a request model: its fields, and the conversion of their text to values.

A form is flat. The input is the file `file`, and the options of every other file carry that file's name as a
prefix, such as `metadata_sheet`. A field whose type is itself a request, such as `other`, contributes that
request's whole form under its prefix: `other` (the file), `other_metric`, `other_tree`.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, get_args

import orjson
from pydantic import BaseModel, TypeAdapter, ValidationError

from ordina.core.errors import InputError, MissingFileError, format_value, format_values
from ordina.schemas.base import Model
from ordina.schemas.uploads import FileOptions, Input

type Schema = dict[str, Any]

# The request field that holds each kind of `input`.
REQUEST_FIELD_BY_INPUT: dict[Input, str] = {
    "observations": "observations",
    "long": "observations",
    "ranks": "rankings",
    "orderings": "rankings",
    "dissimilarities": "dissimilarities",
    "similarities": "dissimilarities",
}
_INPUT_DESCRIPTIONS = {
    "observations": "a row per observation and a column per variable (the default)",
    "long": "one record per id, variable and value",
    "ranks": "a column per item, with cells such as 2, 1, 3",
    "orderings": "the items from best to worst, such as tea, milk, juice",
    "dissimilarities": "a matrix or a list of pairs, where 0 means identical",
    "similarities": "a matrix, where larger means more alike",
}
_MAIN_FILE_DESCRIPTION = "The input, such as CSV, xlsx, Parquet, SPSS or BIOM. Its content determines the format."
# Request fields that are files with reading options, and those that are files taken as text.
_TABLE_FILES = {
    "metadata": "A second table, joined to `file` by id.",
    "queries": "More rows, with the columns of `file`.",
}
_TEXT_FILES = {"tree": "A phylogenetic tree in Newick format, for the UniFrac metrics."}
# The fields that most requests need, in display order. Other fields follow, the request's own first.
_COMMON_FIELDS = ("file", "input", "other", "metadata", "group", "terms", "metric", "transform", "scale", "columns")
# Each entry of these lists is an expression, in which a comma is part of a value.
_EXPRESSION_LISTS = ("where",)
_TEXT_SEPARATOR = re.compile(r",(?=\S)|,(?=\s+[-+]?[\d.]+\s*(?:,|\Z))")
_SCALAR_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    "boolean": TypeAdapter(bool),
    "integer": TypeAdapter(int),
    "number": TypeAdapter(float),
}


def get_input_kinds(model: type[Model]) -> list[Input]:
    return [kind for kind in get_args(Input) if REQUEST_FIELD_BY_INPUT[kind] in model.model_fields]


@cache
def get_nested_requests(model: type[Model]) -> dict[str, type[Model]]:
    """Return the fields whose type is a request with an input of its own."""
    return {
        name: member
        for name, field in model.model_fields.items()
        for member in get_args(field.annotation) or [field.annotation]
        if isinstance(member, type) and issubclass(member, Model) and get_input_kinds(member)
    }


def get_file_fields(model: type[Model]) -> list[str]:
    """Return the names of the form's files, `file` first."""
    return [name for name, schema in get_form_fields(model).items() if is_file_field(schema)]


def is_file_field(schema: Schema) -> bool:
    return schema.get("format") == "binary"


def is_json_field(schema: Schema) -> bool:
    """Return whether the field is sent as JSON text, which is true of anything more nested than a list of scalars."""
    items = schema.get("items", {})
    item_types = {choice.get("type") for choice in items.get("anyOf", [items])}
    return schema.get("type") == "object" or not item_types.isdisjoint({"object", "array"})


@cache
def get_form_fields(model: type[Model]) -> dict[str, Schema]:
    """Return the JSON schema of every form field, files included, in display order. Callers must not modify it."""
    kinds, properties = get_input_kinds(model), get_model_properties(model)
    kind_descriptions = "; ".join(f"`{kind}`: {_INPUT_DESCRIPTIONS[kind]}" for kind in kinds)
    fields: dict[str, Schema] = {
        "file": _describe_file(_MAIN_FILE_DESCRIPTION),
        "input": {"type": "string", "enum": kinds, "description": f"What `file` holds. {kind_descriptions}."},
    }
    if not kinds:  # The request has no input of its own.
        fields = {}
    # Inherited fields are shared by many analyses, so the more derived a field's class, the earlier it is shown.
    names = [name for base in model.__mro__ for name in getattr(base, "__annotations__", ()) if name in properties]
    fields |= {name: properties[name] for name in names if name not in REQUEST_FIELD_BY_INPUT.values()}
    if "rankings" in properties:
        fields["items"] = {"type": "array", "items": {"type": "string"}, "description": "Orderings: all the items."}
    reading_options = get_model_properties(FileOptions)
    fields |= reading_options if kinds else {}
    for name, nested_model in get_nested_requests(model).items():
        fields[name] = _describe_file("The second input, joined to `file` by id.")
        fields |= _add_prefix(name, get_form_fields(nested_model))
    for name, description in (_TABLE_FILES | _TEXT_FILES).items():
        if name in properties:
            fields[name] = _describe_file(description)
            fields |= _add_prefix(name, reading_options if name in _TABLE_FILES else {})
    return {name: fields[name] for name in _COMMON_FIELDS if name in fields} | fields


def get_required_fields(model: type[Model]) -> list[str]:
    """Return the fields that every form needs. `file` is not one where a stored `dataset` can replace it."""
    required = {name for name, field in model.model_fields.items() if field.is_required()}
    if "dataset" not in model.model_fields:
        required.add("file")
    return [name for name in get_form_fields(model) if name in required]


def _describe_file(description: str) -> Schema:
    return {"type": "string", "format": "binary", "description": description}


def _add_prefix(file_name: str, fields: Mapping[str, Schema]) -> dict[str, Schema]:
    return {
        f"{file_name}_{name}": schema | {"description": f"As `{name}`, for the `{file_name}` file."}
        for name, schema in fields.items()
        if name != "file"
    }


@cache
def get_model_properties(model: type[BaseModel]) -> dict[str, Schema]:
    """Return the schema of each field, with references resolved and without the `null` alternative."""
    model_schema = model.model_json_schema()

    def resolve_schema(schema: Schema) -> Schema:
        schema = dict(schema)
        if reference := schema.pop("$ref", None):
            schema = model_schema["$defs"][reference.rpartition("/")[2]] | schema
        if choices := [resolve_schema(choice) for choice in schema.pop("anyOf", ()) if choice.get("type") != "null"]:
            schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema
        return schema | {"items": resolve_schema(schema["items"])} if "items" in schema else schema

    return {name: resolve_schema(schema) for name, schema in model_schema["properties"].items()}


def parse_form_fields(model: type[Model], fields: Mapping[str, list[str]]) -> dict[str, Any]:
    """Convert text fields to the values that a JSON body would contain. An empty field counts as absent."""
    schemas, values = get_form_fields(model), {}
    for name, raw_texts in fields.items():
        if not (texts := list(filter(None, raw_texts))):
            continue
        if name not in schemas:
            raise _create_unknown_field_error(model, name)
        schema = schemas[name]
        if is_file_field(schema):
            raise MissingFileError(f"`{name}` must be a file, not a text field.", field=name)
        if texts == ["null"] and schema.get("type") != "array" and not _is_free_text(schema):
            continue  # A result's `options` can have null, and must be accepted as a form.
        if schema.get("type") == "array" and not is_json_field(schema):
            values[name] = parse_list_field(name, texts, schema["items"])
        elif len(texts) > 1:
            raise InputError(f"`{name}` is given {len(texts)} times. Give it once.", field=name)
        else:
            values[name] = _parse_json(name, texts[0]) if is_json_field(schema) else _parse_scalar(texts[0], schema)
    return values


def _create_unknown_field_error(model: type[Model], name: str) -> InputError:
    prefixes = tuple(f"{file_name}_" for file_name in get_file_fields(model))
    names = [field_name for field_name in get_form_fields(model) if not field_name.startswith(prefixes)]
    return InputError(f"There is no field {format_value(name)}. The fields are {format_values(names, 80)}.", field=name)


def parse_list_field(name: str, texts: list[str], item_schema: Schema) -> list[Any]:
    """Parse a list sent as a JSON array, as one field per entry, or as one field with commas.

    Entries of free text can contain commas. They are therefore split only in a single field, and not at a comma
    that is followed by a space and a word, as in "Don't know, refused".
    """
    if len(texts) == 1 and texts[0].lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):  # It can also be a pattern, such as [AB]*.
            return list(orjson.loads(texts[0]))
    if not any(map(_is_free_text, item_schema.get("anyOf", [item_schema]))):
        return [_parse_scalar(part.strip(), item_schema) for part in ",".join(texts).split(",")]
    if len(texts) == 1 and not name.endswith(_EXPRESSION_LISTS):
        texts = texts[0].split(",") if name.endswith("items") else _TEXT_SEPARATOR.split(texts[0])
    return [text.strip() for text in texts]


def _is_free_text(schema: Schema) -> bool:
    return schema.get("type") == "string" and not schema.keys() & {"enum", "const"}


def _parse_json(name: str, text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        example = ' Write, for example, [{"name": "notes", "type": "ignore"}].' if name.endswith("columns") else ""
        raise InputError(f"`{name}` is not valid JSON at character {error.pos + 1}.{example}", field=name) from None


def _parse_scalar(text: str, schema: Schema) -> Any:
    """Parse a scalar. Text that matches none of the field's types is returned for the model to reject."""
    for choice in schema.get("anyOf", [schema]):
        if adapter := _SCALAR_ADAPTERS.get(choice.get("type")):
            with suppress(ValidationError):
                if abs(value := adapter.validate_strings(text)) < math.inf:
                    return value
    return text
