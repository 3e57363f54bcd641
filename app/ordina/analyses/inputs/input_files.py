"""Interpretation of one input's files (`file`, `metadata` and `queries`) as the fields of a request."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ordina.analyses.inputs.forms import get_input_kinds
from ordina.analyses.inputs.metadata import join_by_id
from ordina.analyses.inputs.parsed import ParsedFile, read_content
from ordina.core.dissimilarity.condensed import infer_row_count
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from ordina.core.errors import InputError, LimitError
from ordina.core.table.conditions import parse_condition
from ordina.core.table.patterns import select_names
from ordina.core.validation import resolve_row_ids
from ordina.io.checks.catalog import run_checks
from ordina.io.checks.rankings import validate_rankings
from ordina.io.checks.table import CheckedTable
from ordina.io.checks.taxa import validate_orientation
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_missing
from ordina.io.inference.frame import Frame, find_frame, find_name_index, validate_declared_columns
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.long_tables import pivot_long_table
from ordina.io.matrices import read_dissimilarities
from ordina.io.queries import FileConventions, describe_table, read_queries
from ordina.io.rankings import read_orderings, read_ranks
from ordina.io.sheet import Content, Sheet
from ordina.io.tables import ABUNDANCE_TRANSFORMS, build_observations, find_table, read_cells
from ordina.io.usage import Usage
from ordina.schemas.inputs import ColumnSpec, Dissimilarities, Queries
from ordina.schemas.sources import InputRequest
from ordina.schemas.uploads import Input

INHERITED_OPTIONS = {"header", "transpose", "delimiter", "decimal", "long_columns", "long_aggregate"}
TESTED_FIELDS = ("group", "terms")


def describe_usage(request: InputRequest, options: Mapping[str, Any]) -> Usage:
    """Describe what `request`, whose input is not needed, does with its main file. `options` are those it sets."""
    model, design_columns = type(request), request.get_design_columns()
    metric = TABLE_METRICS.get(getattr(request, "metric", None) or "")
    # The default metric depends on the columns, but only the one for numbers takes a `scale`.
    default_metric = TABLE_METRICS["gower" if options.get("scale", "none") == "none" else "euclidean"]
    column_types = (metric or default_metric).column_types
    has_abundance_transform = not ABUNDANCE_TRANSFORMS.isdisjoint(getattr(request, "transform", None) or ())

    def select_column_names(names: list[str]) -> list[str]:
        return [names[index] for index in select_names(names, request.select, request.exclude)]

    return Usage(
        options=options,
        accepted_options=model.model_fields.keys() - (() if model.supports_row_weights else {"row_weights"}),
        input_kinds=get_input_kinds(model),
        design_columns={column.name: column.is_categorical for column in sorted(design_columns, key=lambda c: c[2])},
        tested_columns=[column.name for column in design_columns if column.field in TESTED_FIELDS],
        filter_columns=[parse_condition(text).name for text in request.where or ()],
        select_names=select_column_names,
        missing_values=request.missing_values or (),
        is_abundance=bool(metric and metric.is_abundance) or has_abundance_transform or "rarefy" in options,
        takes_categories="categorical" in column_types,
        takes_choices="multiple_choice" in column_types,
        embeds_rows=model.embeds_rows,
        has_metadata=request.metadata is not None,
    )


class InputReader:
    """Reads the files of one input into `fields`. Problems after which it can continue go to their contexts."""

    def __init__(
        self, files: dict[str, ParsedFile], contexts: dict[str, ParseContext], reads_all_metadata: bool
    ) -> None:
        self.files, self.contexts, self.main = files, contexts, contexts["file"]
        self.reads_all_metadata = reads_all_metadata
        self.fields: dict[str, Any] = {}

    def read_input(self, content: Content, input_kind: Input, items: list[str]) -> FileConventions:
        """Interpret the main file's `content` as `input_kind`, and read the other files."""
        main = self.main
        if input_kind != "long":
            main.reject_options(f"the `input` {input_kind}", "long_columns", "long_aggregate")
        match input_kind:
            case "observations":
                description = self._read_observations(content)
            case "long":
                description = self._read_observations(pivot_long_table(content, main))
            case "ranks" | "orderings":
                description = self._read_rankings(content, input_kind, items)
            case _:
                description = self._read_matrix(content, input_kind)
        conventions = FileConventions.model_construct(
            input=input_kind,
            ignores_unknown_columns="select" in main.usage.options,
            id_name=self._get_id_name(),
            missing_values=list(main.usage.missing_values),
            reading_options=main.options.model_dump(include=INHERITED_OPTIONS, exclude_unset=True),
            **description,
        )
        if "queries" in self.contexts and not any(context.problems for context in self.contexts.values()):
            self.fields["queries"] = read_query_content(self.files, self.contexts, conventions)
        return conventions

    def _get_id_name(self) -> str | None:
        options = self.main.resolved_options
        return options.get("id_column") if options.get("header", True) else None

    def _read_observations(self, content: Content) -> dict[str, Any]:
        frame = find_table(content, self.main)
        metadata_specs = [spec for spec in self.main.options.columns if spec.name in frame.unmatched_names]
        if "metadata" not in self.contexts:
            validate_declared_columns(frame, self.main)
        table = read_cells(frame, self.main)
        metadata = self._read_metadata(frame.ids, metadata_specs)
        if metadata:
            validate_orientation(frame, self.main, metadata.frame.ids or ())
        for name in self.main.usage.tested_columns:
            if metadata and name in metadata.names:
                ids = resolve_row_ids(frame.ids, table.row_count, "file")
                rows = join_by_id(ids, resolve_row_ids(metadata.frame.ids, metadata.row_count, "metadata")).row_indices
                codes = metadata.grid.factorize_column(metadata.names.index(name))[1]
                table.groups[name] = np.where(rows < 0, np.nan, codes[rows])
            elif name in table.names:
                table.groups[name] = table.grid.factorize_column(table.names.index(name))[1]
        run_checks(table)
        self.fields["observations"] = build_observations(table)
        return describe_table(table)

    def _read_rankings(self, content: Content, input_kind: Input, items: list[str]) -> dict[str, Any]:
        main, usage = self.main, self.main.usage
        declarations = main.options.columns
        frame = (
            self._find_variables(content)
            if usage.design_columns or usage.filter_columns or usage.has_metadata
            else None
        )
        metadata_specs = []
        if usage.has_metadata and "metadata" in self.contexts:
            metadata_specs = [spec for spec in declarations if not frame or spec.name in frame.unmatched_names]
        variables = {
            column: name
            for name in (*usage.design_columns, *usage.filter_columns)
            if frame and (column := find_name_index(name, frame.names)) is not None
        }
        design_names = [
            name
            for column, name in variables.items()
            if name in usage.design_columns or (frame and input_kind == "ranks" and _has_only_words(frame, column))
        ]
        main.options.columns = [
            *(spec for spec in declarations if spec not in metadata_specs and spec.name not in design_names),
            *(ColumnSpec(name=name, type="ignore") for name in design_names),
        ]
        spellings: dict[str, str] = {}
        if input_kind == "ranks":
            rankings, names = read_ranks(content, main)
        else:
            rankings, names = read_orderings(content, main, spellings, items), []
        self.fields["rankings"] = rankings
        if "metadata" in self.contexts:
            self._read_metadata(rankings.ids, metadata_specs)
        elif frame and variables and not usage.has_metadata:
            self._read_variables(frame, variables, rankings.ids)
        if isinstance(content, Sheet) and not (content.schema and content.schema.has_stored_types):
            validate_rankings(rankings, main)
        item_names = list(map(str, rankings.items or ()))
        selected_names = set(usage.select_names(list(dict.fromkeys([*names, *item_names]))))
        return {
            "names": names,
            "data_names": item_names,
            "required_names": [name for name in item_names if name in selected_names],
            "specs": [{"name": spec.name, "missing": spec.missing} for spec in declarations if spec.missing],
            "spellings": {"": spellings},
        }

    def _find_variables(self, content: Content) -> Frame | None:
        """The frame of a file of rankings, on the assumption that it has a header, to find columns by name."""
        if not isinstance(content, Sheet):
            return None
        context = replace(self.main, resolved_options={}, warnings=[])
        return find_frame(content, context, lambda sheet, _: sheet.row_count > 1, allows_short_rows=True)

    def _read_variables(self, frame: Frame, variables: Mapping[int, str], ids: list[str] | None) -> None:
        """Read the columns of a file of rankings that `group` or another option names, as metadata."""
        specs = {column: ColumnSpec(name=name, type="ignore") for column, name in enumerate(frame.names)}
        for column, name in variables.items():
            spec = frame.specs.get(column)
            default = ColumnSpec(name=name, type="categorical" if self.main.usage.design_columns.get(name) else None)
            frame.names[column] = name
            specs[column] = spec if spec and spec.type != "ignore" else default
        usage = replace(self.main.usage, select_names=lambda _: (), is_abundance=False)
        context = replace(self.main, field_name="metadata", usage=usage)
        self.fields["metadata"] = build_observations(read_cells(replace(frame, specs=specs, ids=ids), context))

    def _read_matrix(self, content: Content, input_kind: Input) -> dict[str, Any]:
        metadata_specs: list[ColumnSpec] = []
        if "metadata" in self.contexts:
            metadata_specs, self.main.options.columns = self.main.options.columns, []
        usage = self.main.usage
        self.main.usage = replace(usage, select_names=list, missing_values=())  # They apply to the metadata alone.
        matrix = read_dissimilarities(
            content, self.main, "similarity" if input_kind == "similarities" else "dissimilarity"
        )
        self.fields["dissimilarities"], self.main.usage = matrix, usage
        self._read_metadata(matrix.ids, metadata_specs)
        ids = get_matrix_ids(matrix)
        return {"names": ids, "required_names": ids}

    def _read_metadata(self, ids: list[str] | None, shared_specs: list[ColumnSpec]) -> CheckedTable | None:
        """Read the metadata file, if there is one. `shared_specs` are the entries of `columns` that apply to it."""
        if (context := self.contexts.get("metadata")) is None:
            return None
        specs = {spec.name: spec for spec in shared_specs}
        for spec in context.options.columns:
            specs[spec.name] = specs.get(spec.name, spec).model_copy(update=spec.model_dump(exclude_unset=True))
        context.options.columns = list(specs.values())
        context.main_id_name = self._get_id_name()
        context.usage = replace(
            self.main.usage,
            input_kinds=(),
            options={},
            select_names=list if self.reads_all_metadata else lambda _: (),
            is_abundance=False,
            takes_categories=True,
            takes_choices=True,
        )

        def read_metadata(content: Content, context: ParseContext) -> CheckedTable:
            if self.main.options.transpose and "transpose" not in context.options.model_fields_set:
                context.options.transpose = _has_ids_in_header(content, ids or [])
            frame = find_table(content, context, ids or ())
            validate_declared_columns(frame, context)
            table = read_cells(frame, context)
            run_checks(table)
            self.fields["metadata"] = build_observations(table)
            return table

        inherited = self.main.options.model_dump(include={"header", "delimiter", "decimal"}, exclude_unset=True)
        return _read_secondary_file("metadata", self.files, self.contexts, inherited, read_metadata)


def _has_only_words(frame: Frame, column: int) -> bool:
    """Whether a column has text and no rank, such as 2 or 2nd, so that it is not an item."""
    texts = [text for text in frame.body.take(slice(HEAD_ROW_COUNT)).get_column_texts(column) if not is_missing(text)]
    return bool(texts) and not any(text[0].isdigit() for text in texts)


def get_matrix_ids(matrix: Dissimilarities) -> list[str]:
    row_count = infer_row_count(len(matrix.condensed)) if matrix.matrix is None else len(matrix.matrix)
    return list(resolve_row_ids(matrix.ids, row_count, "file"))


def read_query_content(
    files: dict[str, ParsedFile], contexts: dict[str, ParseContext], conventions: FileConventions
) -> Queries:
    read = partial(read_queries, conventions=conventions)
    return _read_secondary_file("queries", files, contexts, conventions.reading_options, read)


def _read_secondary_file[Value](
    name: str,
    files: dict[str, ParsedFile],
    contexts: dict[str, ParseContext],
    main_options: Mapping[str, Any],
    read: Callable[[Content, ParseContext], Value],
) -> Value:
    """Read a file with its own options, and if it then has a problem, also with the `main_options` that it lacks.

    Queries usually share a main file's orientation and long columns, so for those the order is reversed. If neither
    attempt is free of problems, those of the first are reported.
    """
    context = contexts[name]
    inherited = {key: value for key, value in main_options.items() if key not in context.options.model_fields_set}
    updates: list[dict[str, Any]] = [{}, inherited] if inherited else [{}]
    if inherited.get("transpose") or inherited.keys() & {"long_columns", "long_aggregate"}:
        updates.reverse()
    outcomes: list[tuple[ParseContext, Value | InputError]] = []
    for update in updates:
        options = context.options.model_copy(update=update)
        attempt = replace(context, options=options, resolved_options={}, warnings=[], problems=[])
        try:
            outcomes.append((attempt, read(read_content(files, attempt), attempt)))
        except LimitError:
            raise
        except InputError as error:
            outcomes.append((attempt, error))
            continue
        if not attempt.problems:
            outcomes.reverse()
            break
    contexts[name], outcome = outcomes[0]
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _has_ids_in_header(content: Content, ids: list[str]) -> bool:
    if not ids or not isinstance(content, Sheet) or content.schema:
        return False
    head_rows = (content.get_row_texts(row) for row in range(min(content.row_count, 5)))
    return any(map(set(ids).issubset, head_rows)) and not set(ids).issubset(content.get_column_texts(0))
