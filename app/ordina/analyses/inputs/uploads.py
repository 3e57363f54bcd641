"""Conversion of files and options to the request that a JSON body would give."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

from ordina.analyses.analysis import AnalysisOutput, Plan
from ordina.analyses.inputs.forms import (
    REQUEST_FIELD_BY_INPUT,
    get_file_fields,
    get_input_kinds,
    get_nested_requests,
)
from ordina.analyses.inputs.input_files import InputReader, describe_usage, get_matrix_ids, read_query_content
from ordina.analyses.inputs.parsed import ParsedFile, ParsedInput, create_contexts, read_content, validate_options
from ordina.analyses.inputs.problems import Cause, collect_problems, combine_problems
from ordina.analyses.inputs.rows import get_input
from ordina.analyses.inputs.tables import get_cell_rows
from ordina.core.errors import InputError, MissingFileError, Notice, format_value, format_values
from ordina.io.context import ParseContext
from ordina.io.queries import FileConventions
from ordina.io.registry import decompress_file
from ordina.schemas.base import Model
from ordina.schemas.inputs import Dissimilarities, Observations, Queries, Rankings
from ordina.schemas.inspect import InspectRequest
from ordina.schemas.limits import Limits
from ordina.schemas.sources import InputRequest
from ordina.schemas.uploads import FileOptions

MAX_WARNINGS_PER_FILE = 20
_PLACEHOLDERS = {
    "observations": Observations.model_construct(rows=[]),
    "metadata": Observations.model_construct(rows=[]),
    "rankings": Rankings.model_construct(form="ranks", rows=[]),
    "dissimilarities": Dissimilarities.model_construct(),
    "queries": Queries.model_construct(rows=[]),
}


@dataclass
class Upload[Request: Model]:
    request: Request
    conventions: FileConventions
    contexts: dict[str, ParseContext]
    options: dict[str, Any]  # The reading options, as form fields that reproduce this reading.
    warnings: list[Notice]
    problems: list[Cause] = field(default_factory=list)  # Only an inspection can have any.
    fixes: dict[str, Any] = field(default_factory=dict)  # The options that resolved `problems`.

    def add_parsing_report(self, plan: Plan) -> Plan:
        """Wrap `plan` so that its result includes the files' reading options and warnings."""
        # The closure must not refer to `self`, which would keep the input in memory.
        run, reading_options, warnings = plan.run, self.options, self.warnings
        nested_names = list(get_nested_requests(type(self.request)))

        def run_and_report() -> AnalysisOutput:
            output = run()
            options = dict(output.result["options"])
            for name in nested_names:
                if f"{name}_input" in reading_options:
                    options |= _add_prefix(name, options.pop(name, {}))
            report = {"options": options | reading_options, "warnings": warnings + output.result["warnings"]}
            return output._replace(result={**output.result, **report})

        return Plan(plan.cost, run_and_report)


def build_upload[Request: Model](
    model: type[Request], parsed: ParsedInput, values: Mapping[str, Any], files: dict[str, bytes], limits: Limits
) -> Upload[Request]:
    """Build a request from `parsed`, further `files`, and `values`, which override the options of `parsed`.

    Raises one InputError with all problems. An inspection instead gets the reading that their first suggestions give.
    """
    file_fields = get_file_fields(model)
    for name in files.keys() - set(file_fields):
        detail = f"This analysis takes the files {format_values(file_fields, 10)}, not {format_value(name)}."
        raise InputError(detail, field=name)
    options = _override_options(parsed.options, values)
    parsed_files = dict(parsed.files) | {name: ParsedFile(files.pop(name)) for name in list(files)}
    if "metadata" in values:
        parsed_files.pop("metadata", None)
        options = {name: value for name, value in options.items() if name in values or "metadata_" not in name}
    if "file" not in parsed_files:
        raise MissingFileError("The form has no `file`.", field="file")

    def read_request(options: Mapping[str, Any], errors: list[InputError]) -> Upload[Request]:
        return _read_request(model, parsed_files, options, limits, errors)

    upload, problems, fixed_options = collect_problems(read_request, options)
    if upload is None or (problems and not isinstance(upload.request, InspectRequest)):
        raise combine_problems(problems)
    upload.problems = problems
    upload.fixes = {name: value for name, value in fixed_options.items() if options.get(name) != value}
    if isinstance(upload.request, InspectRequest):
        upload.request._upload = replace(upload, request=cast("Request", None))  # Without a reference cycle.
    return upload


def read_query_file(
    conventions: FileConventions, values: Mapping[str, Any], files: dict[str, bytes], limits: Limits
) -> tuple[Queries, list[Notice]]:
    """Read the file `queries` with its `queries_*` options `values`, against a stored description of the main file."""
    parsed_files = {"queries": ParsedFile(files.pop("queries"))}

    def read_queries(options: Mapping[str, Any], _: list[InputError]) -> tuple[Queries, list[Notice]]:
        contexts = create_contexts(dict(options), parsed_files, limits)
        queries = read_query_content(parsed_files, contexts, conventions)
        return queries, contexts["queries"].warnings[:MAX_WARNINGS_PER_FILE]

    result, problems, _ = collect_problems(read_queries, values)
    if result is None or problems:
        raise combine_problems(problems)
    return result


def describe_json_request(request: InputRequest) -> FileConventions:
    """Describe a valid request that has no file, so that a file of queries can be read against it."""
    fields: dict[str, Any] = {"missing_values": request.missing_values or []}
    match get_input(request):
        case Dissimilarities() as matrix:
            ids = get_matrix_ids(matrix)
            return FileConventions(input="dissimilarities", names=ids, required_names=ids)
        case Rankings(form="orderings"):
            return FileConventions(input="orderings", **fields)
        case Rankings() as rankings:
            names = list(map(str, rankings.items or range(1, len(rankings.rows[0]) + 1)))
            return FileConventions(input="ranks", names=names, required_names=names, **fields)
        case observations:
            specs, usage = observations.columns or [], describe_usage(request, {})
    names = [spec.name for spec in specs] or list(map(str, range(1, len(get_cell_rows(observations)[0]) + 1)))
    unused_names = {spec.name for spec in specs if spec.type in ("id", "ignore")}
    return FileConventions(
        input="observations",
        names=names,
        data_names=[name for name in names if name not in unused_names],
        required_names=[
            n for n in usage.select_names(names) if n not in unused_names and n not in usage.design_columns
        ],
        ignores_unknown_columns=bool(request.select),
        id_name=next((spec.name for spec in specs if spec.type == "id"), None),
        specs=[spec.model_dump(exclude_none=True) for spec in specs if len(spec.model_fields_set) > 1],
        **fields,
    )


def _override_options(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Replace `defaults` with `values`, but keep the default declarations of the columns that `values` omits."""
    options = {name: value for name, value in {**defaults, **values}.items() if value is not None}
    for name in ("columns", "metadata_columns"):
        if isinstance(defaults.get(name), list) and isinstance(values.get(name), list):
            names = [entry.get("name") if isinstance(entry, dict) else entry for entry in values[name]]
            kept = [entry for entry in defaults[name] if isinstance(entry, dict) and entry.get("name") not in names]
            options[name] = kept + values[name]
    return options


def _read_request[Request: Model](
    model: type[Request],
    files: dict[str, ParsedFile],
    options: Mapping[str, Any],
    limits: Limits,
    errors: list[InputError],
    is_nested: bool = False,
) -> Upload[Request]:
    """Read `files` once. `files` caches their cells, and `errors` receives the problems that do not end the reading."""
    values, reading_options, warnings = dict(options), {}, []
    for name, nested_model in get_nested_requests(model).items():
        if nested := _read_nested_request(name, nested_model, files, values, limits, errors):
            values[name], reading_options, warnings = nested.request, nested.options, nested.warnings
    contexts = create_contexts(values, files, limits)
    main, input_kinds = contexts["file"], get_input_kinds(model)
    content = read_content(files, main)
    input_kind, items = values.pop("input", main.implied_input or "observations"), values.pop("items", [])
    if input_kind not in input_kinds:
        hint = f"Set `input` to one of {format_values(input_kinds, len(input_kinds))}."
        raise InputError(f"This analysis cannot take {format_value(input_kind)}. {hint}", field="input")
    if items and input_kind != "orderings":
        raise InputError("`items` applies only where `input` is orderings. Remove it.", field="items")
    if "tree" in files:
        tree_context = ParseContext("tree", FileOptions(), limits)
        values["tree"] = decompress_file(files["tree"].data, tree_context).decode("utf-8-sig", errors="replace")
    # The options determine how the files are read, so they are validated first.
    values |= {name: _PLACEHOLDERS[name] for name in (REQUEST_FIELD_BY_INPUT[input_kind], *contexts.keys() - {"file"})}
    request = validate_options(model, values, "") if is_nested else model.model_validate(values)
    assert isinstance(request, InputRequest)
    main.usage = describe_usage(request, options)
    reader = InputReader(files, contexts, request.uses_all_metadata and not getattr(request, "fit_columns", None))
    try:
        conventions = reader.read_input(content, input_kind, items)
    finally:
        errors += [problem for context in contexts.values() for problem in context.problems]
    reading_options |= {"input": input_kind} | ({"items": items} if items else {})
    for context in contexts.values():
        prefix = context.option_prefix
        reading_options |= {
            prefix + key: options[prefix + key] for key in FileOptions.model_fields if prefix + key in options
        }
        reading_options |= {prefix + name: value for name, value in context.resolved_options.items()}
    warnings = [
        warning for context in contexts.values() for warning in context.warnings[:MAX_WARNINGS_PER_FILE]
    ] + warnings
    return Upload(request.model_copy(update=reader.fields), conventions, contexts, reading_options, warnings)


def _read_nested_request(
    name: str,
    model: type[Any],
    files: dict[str, ParsedFile],
    values: dict[str, Any],
    limits: Limits,
    errors: list[InputError],
) -> Upload[Any] | None:
    """Read the file `name` as a request of its own, with the `values` that have its prefix, which are removed."""
    prefix = f"{name}_"
    options = {key.removeprefix(prefix): values.pop(key) for key in list(values) if key.startswith(prefix)}
    keys = {"file" if key == name else key.removeprefix(prefix): key for key in files if f"{key}_".startswith(prefix)}
    if "file" not in keys:
        if name not in values or options or keys:
            raise MissingFileError(f"The form has no `{name}` file.", field=name)
        return None
    nested_files = {key: files[flat_key] for key, flat_key in keys.items()}
    nested_errors: list[InputError] = []
    try:
        upload = _read_request(model, nested_files, options, limits, nested_errors, is_nested=True)
    except InputError as error:
        raise _move_error(error, name) from None
    finally:
        files |= {flat_key: nested_files[key] for key, flat_key in keys.items()}
        errors += [_move_error(error, name) for error in nested_errors]
    upload.options = _add_prefix(name, upload.options)
    upload.warnings = [warning | {"message": f"In `{name}`: {warning['message']}"} for warning in upload.warnings]
    return upload


def _move_error(error: InputError, name: str) -> InputError:
    """Make an error of the nested request `name` refer to the form's fields."""
    error.detail = f"In `{name}`, whose options have the prefix `{name}_`: {error.detail}"
    for cause in error.errors:
        cause["message"] = error.detail
        cause["field"] = name if cause.get("field", "file") == "file" else f"{name}_{cause['field']}"
        for suggestion in cause.get("suggestions", ()):
            suggestion["options"] = _add_prefix(name, suggestion["options"])
    return error


def _add_prefix(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{name}_{key}": value for key, value in options.items()}
