"""Selection of the rows and columns of a request's input, before any metric is applied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ordina.analyses.inputs.declarations import describe_columns
from ordina.analyses.inputs.metadata import (
    Metadata,
    Variable,
    encode_valid_columns,
    extract_variables,
    get_categorical_names,
    join_metadata,
)
from ordina.analyses.inputs.queries import QueryReader
from ordina.analyses.inputs.rankings import RankingReader
from ordina.analyses.inputs.selection import RowSelector
from ordina.analyses.inputs.tables import read_untyped_table
from ordina.core.arrays import Float64Vector
from ordina.core.dissimilarity.matrix_parsing import read_matrix
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings, select_rankings
from ordina.core.errors import InputError, Notice, create_warning
from ordina.core.table.filters import TableFilter
from ordina.core.table.patterns import select_names
from ordina.core.table.table import Column, Table
from ordina.core.table.transforms import fit_transforms
from ordina.schemas.inputs import Dissimilarities, Observations, Rankings
from ordina.schemas.limits import Limits
from ordina.schemas.sources import Dropped, InputRequest, SourceResult, TransformOptions

INPUT_FIELDS = ("observations", "rankings", "dissimilarities")
COLUMN_FILTERS = ("select", "exclude", "min_column_occurrences")
ROW_FILTERS = ("where", "min_row_coverage", "min_row_total", "rarefy")
VALUE_FILTERS = ("min_row_coverage", "min_row_total", "min_column_occurrences", "rarefy")
REPORTED_OPTIONS = ("missing_values", "transform", "pseudocount", "row_weights")
ROW_OPTIONS = (*COLUMN_FILTERS, *ROW_FILTERS, *REPORTED_OPTIONS, "metadata")
MAX_UNSELECTED_COLUMNS, MAX_UNSELECTED_LEVELS = 200, 50
NO_FILTER = TableFilter()
TABLE_ONLY_OPTIONS = ("min_row_total", "rarefy", "transform", "pseudocount")


@dataclass(kw_only=True)
class ResolvedRows:
    """The selected rows of an input, with their metadata and weights. Exactly one kind of input is set."""

    ids: Sequence[str]
    options: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)  # Excludes `metadata.warnings`.
    metadata: Metadata = field(default_factory=Metadata)
    row_weights: Float64Vector | None = None  # Positive and finite.
    dropped: Dropped | None = None
    table: Table | None = None  # The selected columns and the table's design columns, before any transform.
    compared_table: Table | None = None  # `table` without the design columns.
    columns: Sequence[Column] = ()  # As the result reports them.
    rankings: ParsedRankings | None = None
    matrix: PrecomputedSource | None = None
    # Encodes the columns that `select` omits, such as demographics, for describing groups of rows.
    read_unselected_variables: Callable[[], dict[str, Variable]] = dict
    read_excluded_variables: Callable[[], dict[str, Variable]] = dict  # The same for those that `exclude` matches.
    # What repeats the selection on queries.
    query_reader: QueryReader | None = None
    table_filter: TableFilter = NO_FILTER
    ranking_reader: RankingReader | None = None
    input_ids: Sequence[str] = ()

    def transform_table(self, request: TransformOptions) -> Table:
        """Return `compared_table` after the request's transforms."""
        assert self.compared_table is not None
        return fit_transforms(self.compared_table, request.transform or [], request.pseudocount or 0)[1]

    def describe_result(self, options: dict[str, Any], warnings: list[Notice]) -> SourceResult:
        """Return the result fields that all analyses share, with the analysis's own `options` and `warnings` added."""
        input_warnings = [warning for warning in self.warnings + self.metadata.warnings if warning not in warnings]
        result = SourceResult(ids=list(self.ids), options=self.options | options, warnings=input_warnings + warnings)
        if self.dropped:
            result["dropped"] = self.dropped
        if self.columns:
            result["columns"] = describe_columns(self.columns)
        return result


def get_input(request: InputRequest) -> Observations | Rankings | Dissimilarities:
    inputs = get_options(request, INPUT_FIELDS)
    if len(inputs) != 1:
        input_fields = [name for name in INPUT_FIELDS if name in type(request).model_fields]
        choices = " or ".join(f"`{name}`" for name in input_fields)
        raise InputError(f"Send exactly one input: {choices}.", field=[*(inputs or input_fields)][-1])
    return inputs.popitem()[1]  # type: ignore[no-any-return]


def get_options(request: InputRequest, names: Sequence[str]) -> dict[str, Any]:
    """Return the options among `names` that the request has and sets to something other than null or an empty list."""
    if request.model_fields_set.isdisjoint(names):
        return {}
    values = vars(request)
    return {
        name: value for name in names if (value := values.get(name)) is not None and (type(value) is not list or value)
    }


def reject_options(request: InputRequest, names: Sequence[str], subject: str) -> None:
    for name in get_options(request, names):
        raise InputError(f"`{name}` does not apply to {subject}. Remove it.", field=name)


def resolve_rows(request: InputRequest, limits: Limits, *, supports_row_weights: bool = False) -> ResolvedRows:
    """Read the request's one input, join its metadata, and apply the selection options.

    The order is `select` and `exclude`, the row filters, `min_column_occurrences`, then `rarefy`. Unless the request
    model or the argument `supports_row_weights`, the option is an error, and the input's own `weights` cause a warning.
    """
    submitted = get_input(request)
    if isinstance(submitted, Observations) and _uses_whole_table(request, submitted):
        return _resolve_whole_table(submitted, limits)
    supports_row_weights |= request.supports_row_weights
    if not supports_row_weights:
        reject_options(request, ["row_weights"], "this analysis, which weights all rows equally")
    match submitted:
        case Observations() as observations:
            resolved, selector, dropped_names = _resolve_table(request, observations, limits)
        case Rankings() as rankings:
            resolved, selector, dropped_names = _resolve_rankings(request, rankings, limits)
        case matrix:
            resolved, selector, dropped_names = _resolve_matrix(request, matrix, limits)
    filters = get_options(request, (*COLUMN_FILTERS, *ROW_FILTERS))
    if filters or len(resolved.ids) < len(selector.input_ids):
        resolved.dropped = Dropped(rows=selector.dropped_ids, columns=dropped_names)
    resolved.options = filters | get_options(request, REPORTED_OPTIONS)
    if "rarefy" in filters:
        resolved.options["seed"] = resolved.table_filter.seed
    weights = selector.get_weights()
    if supports_row_weights:
        resolved.row_weights = weights
    elif weights is not None and weights.min() < weights.max():
        message = "The input has a count for each row, which this analysis ignores: every row counts once."
        resolved.warnings.append(create_warning("ignored_row_weights", message))
    return resolved


def _uses_whole_table(request: InputRequest, observations: Observations) -> bool:
    return observations.weights is None and not get_options(request, ROW_OPTIONS) and not request.get_design_columns()


def _resolve_whole_table(observations: Observations, limits: Limits) -> ResolvedRows:
    """The usual small request selects nothing, and the selection steps would take a tenth of its time."""
    untyped = read_untyped_table(observations, limits)
    table = untyped.encode_columns(_validate_column_indices(untyped.get_data_indices(), "observations.columns"))
    reader = QueryReader(untyped.layout, table.columns)
    return ResolvedRows(ids=table.ids, table=table, compared_table=table, columns=table.columns, query_reader=reader)


def _validate_column_indices(indices: list[int], field: str) -> list[int]:
    if not indices:
        detail = "No column is left to compare: each is an id, ignored, not selected, or named by another option."
        raise InputError(detail, field=field)
    return indices


def _resolve_table(
    request: InputRequest, observations: Observations, limits: Limits
) -> tuple[ResolvedRows, RowSelector, list[str]]:
    design_columns = request.get_design_columns()
    design_names, categorical = {column.name for column in design_columns}, get_categorical_names(design_columns)
    untyped = read_untyped_table(observations, limits, categorical=categorical, missing_values=request.missing_values)
    names, data_indices = untyped.layout.names, untyped.get_data_indices()
    design_indices = [index for index, name in enumerate(names) if name in design_names] if design_names else []
    if design_indices:
        data_indices = sorted(set(data_indices).difference(design_indices))
    indices = data_indices
    if request.select or request.exclude:
        indices = sorted(set(data_indices).intersection(select_names(names, request.select, request.exclude)))
    _validate_column_indices(indices, next(iter(get_options(request, ("exclude", "select"))), "observations.columns"))

    metadata = join_metadata(request, untyped.ids, limits)
    selector = RowSelector(request, untyped.ids, "observations", metadata, untyped, observations.weights)
    compared = selector.select_table().encode_columns(indices)
    query_columns, table_filter = compared.columns, NO_FILTER
    if filters := get_options(request, VALUE_FILTERS):
        min_occurrences = filters.pop("min_column_occurrences", None)
        table_filter = TableFilter(**filters, seed=getattr(request, "seed", 0)).fit_columns(compared, min_occurrences)
        compared, row_indices = table_filter.filter_table(compared)
        selector.keep_rows(row_indices, next(reversed(filters), "observations"))
        if not compared.columns:
            raise InputError("`min_column_occurrences` drops every column. Lower it.", field="min_column_occurrences")
    if table_filter.column_indices is not None:
        indices = [indices[index] for index in table_filter.column_indices]
        if not table_filter.min_row_coverage and table_filter.min_row_total is None:
            # No row filter reads the dropped columns, so queries need not have them.
            query_columns, table_filter = compared.columns, table_filter._replace(column_indices=None)

    table, variables = compared, {}
    if design_indices:
        design_table = selector.select_table().encode_columns(design_indices, categorical)
        variables = extract_variables(untyped, design_indices, design_table)
        order = np.argsort(indices + design_indices)
        columns = [*compared.columns, *design_table.columns]
        values = np.hstack([compared.values, design_table.values]).take(order, axis=1)
        table = replace(compared, columns=[columns[index] for index in order.tolist()], values=values)
    resolved = ResolvedRows(
        ids=compared.ids,
        metadata=selector.read_metadata(design_columns, variables),
        table=table,
        compared_table=compared,
        columns=table.columns,
        query_reader=QueryReader(untyped.layout, query_columns, request.missing_values, bool(request.select)),
        table_filter=table_filter,
    )
    if request.select:
        unselected = set(select_names(names, None, request.exclude)) - set(select_names(names, request.select, None))
        resolved.read_unselected_variables = cache(partial(_read_variables, selector, unselected & set(data_indices)))
    if request.exclude:
        excluded = set(data_indices).difference(select_names(names, None, request.exclude))
        resolved.read_excluded_variables = partial(_read_variables, selector, excluded)
    return resolved, selector, _get_dropped_names(names, data_indices, indices)


def _read_variables(selector: RowSelector, indices: set[int]) -> dict[str, Variable]:
    """Encode the first of the columns at `indices`, omitting free text."""
    variables = encode_valid_columns(selector.select_table(), sorted(indices)[:MAX_UNSELECTED_COLUMNS])
    return {
        name: variable
        for name, variable in variables.items()
        if variable.column.type != "categorical" or len(variable.column.levels) <= MAX_UNSELECTED_LEVELS
    }


def _resolve_rankings(
    request: InputRequest, submitted: Rankings, limits: Limits
) -> tuple[ResolvedRows, RowSelector, list[str]]:
    reject_options(request, TABLE_ONLY_OPTIONS, "rankings")
    reader = RankingReader(submitted.form, submitted.items, request.missing_values, request.min_row_coverage)
    parsed = reader.parse_rows(submitted.rows, submitted.ids, limits, "rankings")
    item_names = parsed.item_names
    metadata = join_metadata(request, parsed.ids, limits)
    selector = RowSelector(request, parsed.ids, "rankings", metadata, counts=submitted.weights)
    reader = reader._replace(
        items=item_names, selected_indices=select_names(item_names, request.select, request.exclude)
    )
    rankings = select_rankings(parsed, selector.indices, range(len(item_names)))
    reader = reader.fit_items(rankings, request.min_column_occurrences)
    item_indices = reader.get_item_indices()
    if len(item_indices) < 2:
        detail = f"Rankings need at least two items, and the selection leaves {len(item_indices)}."
        raise InputError(detail, field=next(iter(get_options(request, COLUMN_FILTERS[::-1]))))
    rankings, row_indices = reader.apply_selection(rankings)
    selector.keep_rows(row_indices, "min_row_coverage")
    resolved = ResolvedRows(
        ids=rankings.ids,
        metadata=selector.read_metadata(request.get_design_columns(), {}),
        rankings=rankings,
        ranking_reader=reader,
    )
    return resolved, selector, _get_dropped_names(item_names, range(len(item_names)), item_indices)


def _resolve_matrix(
    request: InputRequest, submitted: Dissimilarities, limits: Limits
) -> tuple[ResolvedRows, RowSelector, list[str]]:
    options = (*TABLE_ONLY_OPTIONS, *COLUMN_FILTERS, "min_row_coverage")
    reject_options(request, options, "dissimilarities, whose rows only `where` can select")
    matrix = read_matrix(submitted.matrix, submitted.condensed, submitted.ids, submitted.kind == "similarity")
    if request.metadata is None:
        reject_options(request, ["missing_values"], "dissimilarities, in which an unknown pair is null or blank")
    selector = RowSelector(request, matrix.ids, "dissimilarities", join_metadata(request, matrix.ids, limits))
    metadata = selector.read_metadata(request.get_design_columns(), {})
    selected = matrix.select_rows(selector.indices)
    return ResolvedRows(ids=selected.ids, metadata=metadata, matrix=selected, input_ids=matrix.ids), selector, []


def _get_dropped_names(names: Sequence[str], indices: Sequence[int], kept_indices: Sequence[int]) -> list[str]:
    if len(kept_indices) == len(indices):
        return []
    return [names[index] for index in sorted(set(indices).difference(kept_indices))]
