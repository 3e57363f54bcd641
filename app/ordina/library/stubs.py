"""Generation of `ordina/__init__.pyi`, from which editors and type checkers read the Python API.

`make generate` runs this module, and a test fails when the file is stale.
"""

import textwrap
from typing import Annotated, Any, NotRequired, get_args, get_origin, get_type_hints

from ordina.analyses.analysis import Analysis
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.models import PREDICTION
from ordina.library.signatures import build_docstring, list_parameters

_HEADER = """# Generated from the analysis declarations by `make generate`. Do not edit.
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordina.core.errors import InputError as InputError
from ordina.core.errors import LimitError as LimitError
from ordina.core.errors import Notice
from ordina.library.client import Client as _Client
from ordina.library.client import RemoteModel as RemoteModel
from ordina.library.errors import ResultWarning as ResultWarning
from ordina.library.errors import ServiceError as ServiceError
from ordina.library.models import Model as Model
from ordina.library.models import load_model as load_model
from ordina.library.results import Result as Result
from ordina.schemas.limits import Limits as Limits

__version__: str

class _Frame(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...

type TableLike = str | PathLike[str] | bytes | ArrayLike | Sequence[Any] | Mapping[str, Any] | _Frame
"""


def generate_stub() -> str:
    result_schemas = dict.fromkeys(analysis.result for analysis in (*ANALYSES, PREDICTION))
    sections = [_HEADER, *map(_format_result_class, result_schemas)]
    shared_classes = _group_further_file_options()
    sections += [_format_options_class(name, ["TypedDict"], fields) for name, fields in shared_classes.items()]
    for analysis in ANALYSES:
        fields = {name: annotation for name, annotation, _ in list_parameters(analysis)}
        bases = [name for name, shared in shared_classes.items() if shared.items() <= fields.items()]
        own = {name: value for name, value in fields.items() if not any(name in shared_classes[base] for base in bases)}
        sections.append(_format_options_class(_get_options_name(analysis), bases or ["TypedDict"], own))
        parameters = ["limits: Limits | None = None"]
        docstring = textwrap.indent(f'"""{build_docstring(analysis)}\n"""', "    ")
        sections.append(f"{_format_signature(analysis, [], parameters)}\n{docstring}\n")
    sections.append("class Client(_Client):")
    for analysis in ANALYSES:
        parameters = ["dataset: str | None = None"] * analysis.takes_files + [
            "use_job: bool = False"
        ] * analysis.has_jobs
        parameters += ["save_model: bool = False"] * bool(analysis.plan_prediction)
        sections.append(textwrap.indent(f"{_format_signature(analysis, ['self'], parameters)} ...", "    "))
    return "\n".join(sections) + "\n"


def _group_further_file_options() -> dict[str, dict[str, str]]:
    """Factor out the options that every analysis with files has, by prefix, so that the stub states them once."""
    option_sets = [{name: annotation for name, annotation, _ in list_parameters(a)} for a in ANALYSES if a.takes_files]
    groups: dict[str, dict[str, str]] = {}
    for options in option_sets:
        for name, annotation in options.items():
            prefix = name.partition("_")[0]
            if prefix in ("metadata", "queries") and "_" in name:
                groups.setdefault(f"_{prefix.title()}FileOptions", {})[name] = annotation
            elif all(other.get(name) == annotation for other in option_sets):
                groups.setdefault("_InputOptions", {})[name] = annotation
    return groups


def _get_options_name(analysis: Analysis[Any]) -> str:
    return f"_{analysis.name.title().replace('_', '')}Options"


def _format_options_class(name: str, bases: list[str], fields: dict[str, str]) -> str:
    lines = [f"    {field}: {annotation} | None\n" for field, annotation in fields.items()]
    return f"class {name}({', '.join(bases)}, total=False):\n{''.join(lines) or '    pass\n'}"


def _format_signature(analysis: Analysis[Any], leading: list[str], keywords: list[str]) -> str:
    parameters = [*leading, *["data: TableLike | None = None"] * analysis.takes_files, "*", *keywords]
    parameters += ["show_progress: bool | None = None", f"**options: Unpack[{_get_options_name(analysis)}]"]
    return f"def {analysis.function_name}(\n    {', '.join(parameters)}\n) -> {analysis.result.__name__}:"


def _format_result_class(result_schema: type) -> str:
    lines = [f"class {result_schema.__name__}(Result):\n"]
    for name, annotation in get_type_hints(result_schema, include_extras=True).items():
        is_optional = get_origin(annotation) is NotRequired
        lines.append(
            f"    {name}: {_format_annotation(annotation)}{' | None' * is_optional}\n".replace("None | None", "None")
        )
    return "".join(lines)


def _format_annotation(annotation: Any) -> str:
    """Return the type of a result field as the library presents it: arrays, scalars, and plain containers."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, NotRequired):
        return _format_annotation(arguments[0])
    if annotation in (bool, int, float, str):
        return str(annotation.__name__)
    if annotation is type(None):
        return "None"
    name = getattr(annotation, "__name__", "")
    if name in ("NDArray", "ndarray", "SquareView"):
        dtype = next((name for name in ("int64", "bool") if name in repr(annotation)), "float64")
        return f"NDArray[np.{dtype}]"
    if origin in (list, dict):
        return f"{name}[{', '.join(map(_format_annotation, arguments))}]"
    if name == "Union":
        return " | ".join(dict.fromkeys(map(_format_annotation, arguments)))
    if name == "Literal":
        return repr(annotation).removeprefix("typing.")
    return name if name == "Notice" else "dict[str, Any]" if hasattr(annotation, "__total__") else "Any"


if __name__ == "__main__":
    print(generate_stub(), end="")
