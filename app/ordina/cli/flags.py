"""Conversion between form fields and command-line flags."""

import argparse
import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from ordina.analyses.inputs.forms import Schema, is_file_field, is_json_field
from ordina.io.writers import encode_json


def get_flag(field_name: str) -> str:
    return f"--{field_name.replace('_', '-')}"


def add_flag(group: argparse._ArgumentGroup, name: str, schema: Schema, *, is_hidden: bool = False) -> None:
    """Add the flag of a field. Values stay text, which the form parser converts and the request model validates."""
    description = " ".join(schema.get("description", "").split())
    if choices := schema.get("enum") or schema.get("items", {}).get("enum"):
        description += f" One of: {', '.join(map(str, choices))}."
    if schema.get("default") not in (None, []) and schema.get("type") != "boolean" and "default" not in description:
        description += f" The default is {schema['default']}."
    options: dict[str, Any] = {"dest": name, "help": argparse.SUPPRESS if is_hidden else description.replace("%", "%%")}
    if schema.get("type") == "boolean":
        group.add_argument(get_flag(name), action=argparse.BooleanOptionalAction, **options)
    elif is_file_field(schema):
        group.add_argument(get_flag(name), metavar="FILE", **options)
    elif is_json_field(schema):
        group.add_argument(get_flag(name), metavar="JSON", **options)
    elif schema.get("type") == "array":
        group.add_argument(get_flag(name), action="append", metavar="VALUE[,…]", **options)
    else:
        metavar = {"integer": "N", "number": "X"}.get(schema.get("type", ""), "VALUE")
        group.add_argument(get_flag(name), metavar=metavar, **options)


def collect_fields(arguments: argparse.Namespace, names: Collection[str]) -> dict[str, list[str]]:
    """Return the text of each flag that was given."""
    values = {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
    return {name: value if isinstance(value, list) else [str(value)] for name, value in values.items()}


def format_flags(options: Mapping[str, Any]) -> str:
    """Return the flags that set `options`, quoted for a POSIX shell."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(get_flag(name if value else f"no_{name}"))
            continue
        if isinstance(value, list) and value and all(re.fullmatch(r"[\w.*+-]+", str(entry)) for entry in value):
            text = ",".join(map(str, value))
        else:
            text = "" if value is None else value if isinstance(value, str) else encode_json(value).decode()
        words.append(f"{get_flag(name)}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}")
    return " ".join(words)


def name_flags(message: str, field_names: Collection[str]) -> str:
    """Replace each `field` that a message quotes with its flag."""
    return re.sub(r"`(\w+)`", lambda match: get_flag(match[1]) if match[1] in field_names else match[0], message)
