"""Inspection of an input: its problems, its columns and their types, its first rows, and a metric that suits it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.inputs.declarations import MAX_DESCRIBED_CATEGORIES, describe_columns
from ordina.analyses.inputs.rows import ResolvedRows, get_input, resolve_rows
from ordina.analyses.inputs.tables import read_untyped_table
from ordina.analyses.inputs.uploads import Upload
from ordina.analyses.metric_suggestion import suggest_ranking_metric, suggest_table_metric
from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.matrix_parsing import read_matrix
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.errors import InputError, LimitError, create_warning
from ordina.core.runtime.threads import split_range
from ordina.core.table.grid import narrow_to_integer
from ordina.core.table.table import Cell, Column, Table
from ordina.core.validation import get_row_lengths, parse_number_rows, resolve_row_ids
from ordina.io.row_chunks import reduce_columns
from ordina.schemas.inputs import Dissimilarities, Observations, Rankings
from ordina.schemas.inspect import CategoryCount, InspectRequest, InspectResult
from ordina.schemas.limits import Limits
from ordina.schemas.problem import Cause

_INPUT_FIELDS = {"observations", "rankings", "dissimilarities", "metadata", "tree", "dataset"}


def plan_inspection(request: InspectRequest, limits: Limits) -> Plan:
    result = _Inspector(request, limits).describe_input()
    return Plan(Cost(0, 0), lambda: AnalysisOutput(result))


class _Inspector:
    def __init__(self, request: InspectRequest, limits: Limits) -> None:
        self.request, self.limits = request, limits
        self.upload: Upload[Any] | None = request._upload
        self.result = InspectResult(
            options=request.model_dump(exclude=_INPUT_FIELDS, exclude_defaults=True)
            | {"first_rows": request.first_rows},
            warnings=[],
            input="observations",
            problems=cast("list[Cause]", list(self.upload.problems)) if self.upload else [],
            row_count=0,
            columns=[],
            categories={},
            missing_counts={},
            ids=[],
            rows=[],
        )

    def describe_input(self) -> InspectResult:
        request, result = self.request, self.result
        match get_input(request):
            case Observations() as observations:
                self._describe_observations(observations)
            case Rankings() as rankings:
                self._describe_rankings(rankings)
            case matrix:
                self._describe_matrix(matrix)
        if request.metadata:
            result["metadata_columns"] = self._encode_table(request.metadata, "metadata")[1]
        if self.upload:
            self._describe_files(self.upload)
        result["warnings"] = [create_warning("doubtful_column", problem["message"]) for problem in result["problems"]]
        return result

    def _add_problem(self, error: InputError) -> None:
        """An inspection serves to correct a file's declarations, so it lists an error and describes the rest."""
        if self.upload is None or isinstance(error, LimitError):
            raise error
        self.result["problems"] += [
            cast("Cause", cause) for cause in error.errors if cause not in self.result["problems"]
        ]

    def _select_rows(self) -> ResolvedRows | None:
        """Apply the selection options and join the metadata, if the request has any and they are valid."""
        if self.request.metadata is None and not self.result["options"].keys() - {"first_rows", "metric"}:
            return None
        try:
            resolved = resolve_rows(self.request, self.limits)
        except InputError as error:
            self._add_problem(error)
            return None
        if resolved.dropped:
            self.result["dropped"] = resolved.dropped
        return resolved

    def _encode_table(self, observations: Observations, field: str) -> tuple[Table, list[dict[str, Any]]]:
        """Return the valid data columns, and a declaration for every data column."""
        categorical, missing_values = [self.request.group] if self.request.group else [], self.request.missing_values
        untyped = read_untyped_table(
            observations, self.limits, categorical=categorical, missing_values=missing_values, field=field
        )
        indices, declarations = untyped.get_data_indices(), []
        try:
            table = untyped.encode_columns(indices, categorical)
        except InputError as first_error:
            self._add_problem(first_error)
            valid_indices = []
            for index in indices:
                try:
                    untyped.encode_columns([index], categorical)
                    valid_indices.append(index)
                except InputError as error:
                    self._add_problem(error)
                    declarations.append({"type": "numeric"} | untyped.specs[index].model_dump(exclude_none=True))
            table = untyped.encode_columns(valid_indices, categorical)
        declared_names = {spec.name for spec in untyped.specs if spec.levels}
        descriptions = describe_columns(table.columns)
        self.result["categories"] |= _count_categories(table)
        for column, description in zip(table.columns, descriptions, strict=True):
            if column.type == "categorical" and column.name not in declared_names:
                description.pop("levels", None)  # Sorted levels would pass for an order if the type is changed.
        return table, descriptions + declarations

    def _describe_observations(self, observations: Observations) -> None:
        table, self.result["columns"] = self._encode_table(observations, "observations")
        compared_table = table
        if (resolved := self._select_rows()) and resolved.table and resolved.compared_table:
            table, compared_table = resolved.table, resolved.compared_table
        self._describe_rows(table)
        if not np.isnan(compared_table.values[:1000]).all():
            self.result["suggested_metric"] = suggest_table_metric(compared_table)

    def _describe_rankings(self, rankings: Rankings) -> None:
        result, ids = self.result, resolve_row_ids(rankings.ids, len(rankings.rows), "rankings")
        result["input"] = rankings.form
        resolved = self._select_rows()
        kept_ids = set(resolved.ids if resolved else ids)
        rows = [row for row, row_id in enumerate(ids) if row_id in kept_ids]
        if rankings.form == "orderings":
            get_row_lengths(rankings.rows, ids, "rankings")
            first_rows = rows[: self.request.first_rows]
            result["row_count"], result["ids"] = len(rows), [ids[row] for row in first_rows]
            result["rows"] = [rankings.rows[row] for row in first_rows]
            item_sets = {frozenset(map(str, _list_items(rankings.rows[row]))) for row in rows}
            is_complete = len(item_sets) == 1 and len(next(iter(item_sets))) >= len(rankings.items or ())
        else:
            ranks = parse_number_rows(rankings.rows, ids, "rankings", len(rankings.items) if rankings.items else None)
            columns = [Column(str(name)) for name in rankings.items or range(1, ranks.shape[1] + 1)]
            dropped_names = set(result["dropped"]["columns"] if "dropped" in result else ())
            kept_indices = [index for index, column in enumerate(columns) if column.name not in dropped_names]
            table = Table(ids, columns, ranks).select_rows(np.array(rows, np.int64)).select_columns(kept_indices)
            self._describe_rows(table)
            is_complete = not np.isnan(table.values).any()
        result["suggested_metric"] = suggest_ranking_metric(is_complete)

    def _describe_matrix(self, matrix: Dissimilarities) -> None:
        is_similarity = matrix.kind == "similarity"
        self.result["input"] = "similarities" if is_similarity else "dissimilarities"
        self.limits.validate_limit("pairs", len(matrix.matrix) ** 2 // 2 if matrix.matrix is not None else 0)
        resolved = self._select_rows()
        source: PrecomputedSource = (resolved and resolved.matrix) or read_matrix(
            matrix.matrix, matrix.condensed, matrix.ids, is_similarity
        )
        first_rows = source.compute_block(slice(self.request.first_rows), slice(None))
        np.fill_diagonal(first_rows, np.nan if source.is_similarity else 0)
        self._describe_rows(Table(source.ids, list(map(Column, source.ids)), first_rows))
        missing = np.zeros(source.row_count, np.int64)
        for rows in split_range(source.row_count, 256) if np.isnan(source.values).any() else ():
            missing += np.isnan(source.compute_block(rows, slice(None))).sum(axis=0)
        self.result["missing_counts"] = dict(zip(source.ids, missing.tolist(), strict=True))

    def _describe_rows(self, table: Table) -> None:
        result, row_count = self.result, self.request.first_rows
        counts = reduce_columns(_count_missing, table.values, np.add).tolist()
        result["row_count"], result["ids"] = len(table.ids), list(table.ids[:row_count])
        result["missing_counts"] = {column.name: count for column, count in zip(table.columns, counts, strict=True)}
        result["rows"] = [list(map(_decode_cell, table.columns, row)) for row in table.values[:row_count].tolist()]

    def _describe_files(self, upload: Upload[Any]) -> None:
        """List all of each file's columns in its order, including the unused ones."""
        result, main = self.result, upload.contexts["file"]
        result["input"], result["format"] = upload.conventions.input, main.format
        # Sending the columns back declares their types, which silences the checks, so they must include the fixes.
        ignored_names = {*upload.fixes.get("exclude", ()), upload.fixes.get("row_weights")}
        for column in result["columns"] if "missing_values" in upload.fixes else ():
            if column["type"] == "numeric":
                column["missing"] = [*column.get("missing", ()), *upload.fixes["missing_values"]]
        columns = [
            {"name": c["name"], "type": "ignore"} if c["name"] in ignored_names else c for c in result["columns"]
        ]
        result["columns"] = _order_columns(columns, main.column_roles)
        if metadata := upload.contexts.get("metadata"):
            result["metadata_columns"] = _order_columns(result["metadata_columns"], metadata.column_roles)
        if main.encoding:
            result["encoding"] = main.encoding
        if main.sheet_names:
            result["sheets"] = main.sheet_names


def _order_columns(columns: Sequence[dict[str, Any]], roles: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    columns_by_name = {column["name"]: column for column in columns}
    return [columns_by_name.get(role["name"], role) for role in roles]


def _count_categories(table: Table) -> dict[str, list[CategoryCount]]:
    """The most frequent levels of each categorical column, by name. All columns are counted and sorted together."""
    indices = [index for index, column in enumerate(table.columns) if column.type == "categorical"]
    if not indices:
        return {}
    columns = [table.columns[index] for index in indices]
    levels = [level for column in columns for level in column.levels]
    offsets = np.cumsum([0, *(len(column.levels) for column in columns)])
    codes = table.values.take(indices, axis=1)
    codes += offsets[:-1]
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(levels))
    order = np.lexsort((-counts, np.repeat(offsets[:-1], np.diff(offsets)))).tolist()
    level_counts = counts.tolist()
    return {
        column.name: [
            {"value": levels[index], "count": level_counts[index]}
            for index in order[start : min(stop, start + MAX_DESCRIBED_CATEGORIES)]
        ]
        for column, (start, stop) in zip(columns, pairwise(offsets.tolist()), strict=True)
    }


def _count_missing(values: Float64Matrix) -> Int64Vector:
    """The number of NaN cells in each column."""
    is_missing = np.isnan(values)
    return is_missing.sum(axis=0) if is_missing.any() else np.zeros(values.shape[1], np.int64)


def _list_items(ordering: Sequence[Any]) -> list[Any]:
    return [item for entry in ordering for item in (entry if isinstance(entry, list) else [entry])]


def _decode_cell(column: Column, value: float) -> Cell | None:
    if value != value:
        return None
    return narrow_to_integer(value) if column.type == "numeric" else column.levels[int(value)]


INSPECT = Analysis(
    name="inspect",
    path="/v1/inspect",
    summary="See how a file is read",
    description=(
        "Lists the `problems` for which an analysis would reject the file, each with suggestions, beside the reading "
        "that their first suggestions give. The result's `columns` can be edited and sent to any route as `columns`."
    ),
    request=InspectRequest,
    result=InspectResult,
    example={"observations": {"rows": [[1.8, "yes", "red"], [1.6, "no", None]]}},
    plan=plan_inspection,
    writers={},
    function_name="inspect_input",
    has_jobs=False,
)
