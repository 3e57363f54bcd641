"""The parameters and docstring of each analysis function, derived from the analysis's request model."""

import inspect
import textwrap
from typing import Any, NamedTuple

from ordina.analyses.analysis import Analysis
from ordina.analyses.inputs.forms import (
    REQUEST_FIELD_BY_INPUT,
    Schema,
    get_form_fields,
    get_model_properties,
    is_file_field,
)
from ordina.schemas.base import Model

_SCALAR_TYPES = {"boolean": "bool", "integer": "int", "number": "float", "string": "str", "null": "None"}
_DATA_DESCRIPTION = (
    "A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame. "
    "A pandas index gives the ids, and an ordered categorical is an ordinal column."
)


class Parameter(NamedTuple):
    name: str
    annotation: str
    description: str


def list_parameters(analysis: Analysis[Any]) -> list[Parameter]:
    """Return the keyword parameters in display order: the form's fields, then the inputs of the JSON body."""
    model: type[Model] = analysis.request
    if not analysis.takes_files:
        fields = get_model_properties(model)
        return [_describe_field(name, schema) for name, schema in fields.items()]
    fields = get_form_fields(model)
    json_inputs = [name for name in model.model_fields if name in REQUEST_FIELD_BY_INPUT.values()]
    return [
        *(_describe_field(name, schema) for name, schema in fields.items() if name != "file"),
        *(Parameter(name, "Mapping[str, Any]", "In place of `data`: the input in JSON form.") for name in json_inputs),
    ]


def _describe_field(name: str, schema: Schema) -> Parameter:
    description = " ".join(schema.get("description", "").split())
    if schema.get("default") not in (None, []) and "default" not in description:
        description += f" The default is {schema['default']!r}."
    return Parameter(name, "TableLike" if is_file_field(schema) else format_type(schema), description)


def format_type(schema: Schema) -> str:
    """Return the Python annotation of the values that a JSON schema allows."""
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return f"Literal[{', '.join(map(repr, choices))}]"
    if "anyOf" in schema:
        return " | ".join(dict.fromkeys(map(format_type, schema["anyOf"])))
    if schema.get("type") == "array":
        item_type = format_type(schema.get("items", {}))
        if "Literal" in item_type or item_type == "str":  # One entry may be given without a list.
            return f"Sequence[{item_type}] | {item_type}" if item_type != "str" else "Sequence[str]"
        return "ArrayLike" if "float" in item_type and "str" not in item_type else f"Sequence[{item_type}]"
    return _SCALAR_TYPES.get(schema.get("type", ""), "Mapping[str, Any]" if schema.get("type") == "object" else "Any")


def build_signature(analysis: Analysis[Any]) -> inspect.Signature:
    parameter_class = inspect.Parameter
    data = parameter_class("data", parameter_class.POSITIONAL_OR_KEYWORD, default=None, annotation="TableLike")
    keywords = [
        parameter_class(name, parameter_class.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation, _ in list_parameters(analysis)
    ]
    return inspect.Signature([data] * analysis.takes_files + keywords, return_annotation=analysis.result.__name__)


def build_docstring(analysis: Analysis[Any], width: int = 108) -> str:
    """Return a docstring in NumPy's style. The reading options of further files are summarized in one entry."""

    def wrap_text(text: str, indent: str = "") -> str:
        return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent)

    parameters = [Parameter("data", "TableLike", _DATA_DESCRIPTION)] * analysis.takes_files + list_parameters(analysis)
    repeated = [parameter for parameter in parameters if parameter.description.startswith("As `")]
    entries = [
        f"{name} : {textwrap.shorten(annotation, width - len(name) - 3)}\n{wrap_text(description, '    ')}"
        for name, annotation, description in parameters
        if not description.startswith("As `")
    ]
    if prefixes := dict.fromkeys(f"{parameter.name.partition('_')[0]}_*" for parameter in repeated):
        entries.append(f"{', '.join(prefixes)}\n    The options above that concern a file, for that further file.")
    arguments = "".join(
        "\n"
        + textwrap.fill(
            f"{name}={value!r},",
            width,
            initial_indent="...     ",
            subsequent_indent="...         ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for name, value in analysis.example.items()
    )
    fields = wrap_text(f"With the fields {', '.join(analysis.result.__annotations__)}.", "    ")
    return "\n\n".join(
        [
            f"{analysis.summary}.",
            wrap_text(analysis.description),
            "Parameters\n----------\n" + "\n".join(entries),
            f"Returns\n-------\n{analysis.result.__name__}\n{fields}",
            "Raises\n------\nInputError\n    A ValueError, whose `errors` lists each problem with its suggestions.",
            f"Examples\n--------\n>>> result = ordina.{analysis.function_name}({arguments}\n... )",
        ]
    )
