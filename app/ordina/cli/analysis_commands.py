"""One command per analysis, generated from the catalog, and `predict` for saved models."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ordina.analyses.analysis import Analysis, Plan
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.forms import Schema, get_form_fields, get_model_properties, is_file_field
from ordina.analyses.inputs.submission import Submission, plan_submission
from ordina.analyses.models import PREDICTION, FittedModel
from ordina.analyses.rendering import FORMATS_BY_OPTION, OutputFormat, select_output_format, write_output
from ordina.cli.flags import add_flag, collect_fields, format_flags, name_flags
from ordina.core.errors import InputError, LimitError
from ordina.library.execution import get_default_limits, run_plan
from ordina.library.files import write_file
from ordina.library.models import Model, load_model
from ordina.library.results import get_format_name
from ordina.schemas.base import Model as RequestModel
from ordina.schemas.figures import FigureOptions
from ordina.schemas.limits import Limits

INVALID_INPUT_STATUS = 2
INTERRUPTED_STATUS = 130
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_analysis_commands(commands: argparse._SubParsersAction[argparse.ArgumentParser], selected: str | None) -> None:
    for analysis in (*ANALYSES, PREDICTION):
        name = "predict" if analysis is PREDICTION else analysis.name.replace("_", "-")
        summary = analysis.summary[0].lower() + analysis.summary[1:]
        parser = commands.add_parser(
            name, help=summary, description=analysis.description, allow_abbrev=False, suggest_on_error=True
        )
        if name == selected:
            _add_arguments(parser, analysis)


def _add_arguments(parser: argparse.ArgumentParser, analysis: Analysis[Any]) -> None:
    request_model: type[RequestModel] = analysis.request
    fields = dict(get_form_fields(request_model)) if analysis.takes_files else {}
    main_field = "queries" if analysis is PREDICTION else "file"
    if analysis is PREDICTION:
        parser.add_argument("model_path", metavar="model", help="a file that --save-model wrote")
    description = "the input" if analysis.takes_files else "a JSON request"
    parser.add_argument(main_field, help=f"{description}, or - for standard input")
    parser.usage = f"%(prog)s {'model ' * (analysis is PREDICTION)}{main_field} [options]"

    output = parser.add_argument_group("output")
    formats = [name for name in analysis.formats if name != "binary"]
    output_help = f"a file to write, in the format of its extension ({', '.join(formats)}); may be repeated"
    output.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=output_help)
    output.add_argument("--format", choices=formats, help="the format for standard output; without -o, json")
    if analysis.plan_prediction:
        output.add_argument("--save-model", metavar="FILE", help="write the fitted model, for `ordina predict`")
    if analysis.plots:
        figure = parser.add_argument_group("figure")
        for name, schema in get_model_properties(FigureOptions).items():
            add_flag(figure, name, schema | {"enum": list(analysis.plots)} if name == "plot" else schema)

    prefixes = tuple(f"{name}_" for name, schema in fields.items() if is_file_field(schema) and name != main_field)
    group_description = "The flags that concern a file exist for each further file too, such as --metadata-sheet."
    group = parser.add_argument_group("analysis", group_description if prefixes else None)
    for name, schema in fields.items():
        if name not in (main_field, "file"):
            add_flag(group, name, schema, is_hidden=name.startswith(prefixes))
    parser.set_defaults(run=partial(_run_command, analysis, fields))


def _run_command(analysis: Analysis[Any], fields: Mapping[str, Schema], arguments: argparse.Namespace) -> None:
    flag_names = {*fields, *FigureOptions.model_fields} - {"file"}
    try:
        destinations = _select_destinations(analysis, arguments)  # First, so that a typo does not waste a long fit.
        output = run_plan(partial(_select_planner(analysis, arguments), _read_submission(fields, arguments)), None)
        for warning in output.result["warnings"]:
            _print_message(f"warning: {name_flags(warning['message'], flag_names)}")
        if getattr(arguments, "save_model", None):
            if output.model is None:
                raise InputError("These options give no model that can be saved.", field="save_model")
            Model(FittedModel(analysis, output.model)).save(arguments.save_model)
        for path, output_format in destinations:
            chunks = write_output(analysis, output, output_format)
            if path:
                write_file(path, chunks)
            else:
                sys.stdout.buffer.writelines(chunks)
                sys.stdout.buffer.write(b"\n" * (output_format.format == "json"))
                sys.stdout.buffer.flush()
    except InputError as error:
        _print_problems(error, flag_names)
        raise SystemExit(INVALID_INPUT_STATUS) from None
    except BrokenPipeError:  # The reader, such as `head`, has finished. Closing stdout at exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except OSError as error:
        raise SystemExit(f"ordina: error: {error.filename or 'output'}: {error.strerror}") from None
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED_STATUS) from None


def _select_destinations(analysis: Analysis[Any], arguments: argparse.Namespace) -> list[tuple[str, OutputFormat]]:
    """Return each output's path, which is empty for standard output, and its format."""
    given = {
        name: value for name in FigureOptions.model_fields if (value := getattr(arguments, name, None)) is not None
    }
    format_names = {path: get_format_name(path) for path in arguments.output}
    if arguments.format or not (arguments.output or getattr(arguments, "save_model", None)):
        format_names[""] = arguments.format or "json"
    for path in arguments.output:
        if not Path(path).expanduser().parent.is_dir():
            raise InputError(f"The directory of the output file {path} does not exist.", field="output")
    # A flag applies to the outputs whose format takes it. If there is none, it is passed on to be rejected.
    unused_names = {name for name in given if set(FORMATS_BY_OPTION[name]).isdisjoint(format_names.values())}
    destinations = []
    for path, format_name in format_names.items():
        names = [name for name in given if name in unused_names or format_name in FORMATS_BY_OPTION[name]]
        destinations.append((path, select_output_format(analysis, format_name, {name: given[name] for name in names})))
    return destinations


def _select_planner(analysis: Analysis[Any], arguments: argparse.Namespace) -> Callable[[Submission], Plan]:
    if analysis is PREDICTION:
        return partial(load_model(arguments.model_path).fitted_model.plan_prediction, limits=_read_limits())
    return partial(plan_submission, analysis, limits=_read_limits())


def _read_limits() -> Limits:
    overrides = {name: text for name in Limits.model_fields if (text := os.environ.get(f"ORDINA_{name.upper()}"))}
    try:
        return Limits.model_validate(get_default_limits().model_dump() | overrides)
    except ValidationError as error:
        cause = error.errors()[0]
        raise InputError(f"ORDINA_{str(cause['loc'][0]).upper()}: {cause['msg']}") from None


def _read_submission(fields: Mapping[str, Schema], arguments: argparse.Namespace) -> Submission:
    if not fields:
        return Submission(json=_read_file(arguments.file))
    texts = collect_fields(arguments, fields)
    files = {name: _read_file(texts.pop(name)[0]) for name in list(texts) if is_file_field(fields[name])}
    return Submission(fields=texts, files=files)


def _read_file(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()


def _print_problems(error: InputError, flag_names: Collection[str]) -> None:
    for cause in error.errors:
        message, field = cause["message"], cause.get("field", "").partition(".")[0]
        if field in flag_names and f"`{field}`" not in message:
            message = f"`{field}`: {message}"
        _print_message(f"error: {name_flags(message, flag_names)}")
        for suggestion in cause.get("suggestions", ()):
            _print_message(f"{suggestion['message']}:\n      {format_flags(suggestion['options'])}", prefix="  - ")
    if isinstance(error, LimitError) and error.limit_name:
        _print_message(f"To raise the limit, set ORDINA_{error.limit_name.upper()}.", prefix="  ")


def _print_message(message: str, prefix: str = "ordina: ") -> None:
    """Print to standard error, without the control characters that text from a user's file could contain."""
    print(prefix + _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", message), file=sys.stderr)
