"""`axis: columns`: the selected and preprocessed columns or items become the rows that are compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ordina.analyses.inputs.metadata import create_unknown_column_error, encode_metadata, join_metadata
from ordina.analyses.inputs.rows import ResolvedRows, get_input, reject_options, resolve_rows
from ordina.core.arrays import Float64Matrix
from ordina.core.dissimilarity.rankings.lists import compute_rank_matrix
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.dissimilarity.rankings.source import validate_unranked
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS, TableMetricDefinition
from ordina.core.dissimilarity.tabular.source import validate_values
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.core.table.conditions import parse_condition
from ordina.core.table.preprocessor import Preprocessor
from ordina.core.table.scaling import Scale
from ordina.core.table.summary import summarize_values
from ordina.core.table.table import Column, Table
from ordina.schemas.inputs import Dissimilarities, Observations
from ordina.schemas.limits import Limits
from ordina.schemas.sources import TableOptions


def resolve_columns_as_rows(
    request: TableOptions, metric: TableMetricDefinition | None, limits: Limits
) -> tuple[ResolvedRows, TableMetricDefinition]:
    """Select, transform and scale the input as usual, and transpose it. Row weights become column weights.

    Also returns the metric for the transposed table: `metric`, or else the default for the input's column types.

    `metadata` describes the input's rows if `where` or `row_weights` needs it. Otherwise it describes the compared
    columns, and its ids are their names.
    """
    submitted = get_input(request)
    if isinstance(submitted, Dissimilarities):
        reject_options(request, ["axis"], "dissimilarities")
    table_names = {spec.name for spec in submitted.columns or ()} if isinstance(submitted, Observations) else set()
    metadata_names = {spec.name for spec in request.metadata.columns or ()} if request.metadata else set()
    row_names = {parse_condition(text, metadata_names).name for text in request.where or ()} | {request.row_weights}
    describes_rows = bool(row_names & metadata_names - table_names)
    design_columns = [column for column in request.get_design_columns() if column.field != "row_weights"]
    row_options = {column.field: None for column in design_columns} | ({} if describes_rows else {"metadata": None})
    rows = resolve_rows(request.model_copy(update=row_options), limits, supports_row_weights=True)

    if rows.compared_table:
        scale = request.scale
        if metric is None:
            metric, default_scale = _choose_default_metric(rows.compared_table.columns, scale)
            scale = scale or default_scale
        ids, values = _preprocess_table(rows.compared_table, request, scale or "none", rows)
        rows.options |= {"scale": scale} if scale else {}
    else:
        assert rows.rankings is not None
        limits.validate_table_size(len(rows.ids), len(rows.rankings.item_names), "rankings")
        ids, values = list(rows.rankings.item_names), _compute_item_ranks(rows.rankings, request)
        rows.options["unranked"] = getattr(request, "unranked", None)
    metric = (metric or TABLE_METRICS["euclidean"]).get_pairwise_complete_variant()
    # Cells are validated before the transposition, so that an error names the input's row and column.
    validate_values(Table(rows.ids, list(map(Column, ids)), values), summarize_values(values), metric)
    weights = [1.0] * len(rows.ids) if rows.row_weights is None else rows.row_weights.tolist()
    columns = [Column(row_id, "numeric", weight) for row_id, weight in zip(rows.ids, weights, strict=True)]
    table = Table(ids, columns, np.ascontiguousarray(values.T))

    joined = None if describes_rows else join_metadata(request, ids, limits)
    metadata = encode_metadata(joined, ids, design_columns, reads_all=request.uses_all_metadata)
    for name, field, _ in design_columns:
        if name not in metadata.variables:
            raise create_unknown_column_error(name, field, list(metadata.variables))
    options = rows.options | {"axis": "columns"}
    transposed = replace(
        rows,
        ids=ids,
        options=options,
        metadata=metadata,
        row_weights=None,
        table=None,
        compared_table=table,
        rankings=None,
    )
    return transposed, metric


def _choose_default_metric(
    columns: Sequence[Column], scale: Scale | None
) -> tuple[TableMetricDefinition, Scale | None]:
    """Follow Gower's coefficient: ignore shared absences of checkboxes, and give mixed types a common range."""
    columns = [column for column in columns if column.weight]
    if scale in (None, "none") and all(column.asymmetric for column in columns):
        return TABLE_METRICS["jaccard"], None
    types = {column.type for column in columns}
    return TABLE_METRICS["euclidean"], "range" if "numeric" in types and len(types) > 1 else None


def _preprocess_table(
    table: Table, request: TableOptions, scale: Scale, rows: ResolvedRows
) -> tuple[list[str], Float64Matrix]:
    """Return the names and the scaled values of the columns with a positive weight."""
    unordered_names = [
        column.name for column in table.columns if column.type in ("categorical", "multiple_choice") and column.weight
    ]
    if unordered_names:
        suggestion = Suggestion(
            message="Leave out the unordered columns", options={"exclude": [*(request.exclude or ()), *unordered_names]}
        )
        raise InputError(
            f"`axis` is columns, but the cells of {format_values(unordered_names)} are unordered categories, which "
            "cannot be compared with another column's. Exclude them, or declare them ordinal or binary.",
            field="axis",
            column=unordered_names[0],
            suggestions=[suggestion] if len(unordered_names) < len(table.columns) else [],
        )
    for column in table.columns:
        if column.weight not in (0, 1):
            detail = f"`axis` is columns, so the `weight` of column {format_value(column.name)} must be 0 or 1."
            raise InputError(detail, field="observations.columns", column=column.name)
    if not any(column.weight for column in table.columns):
        raise InputError("Every column has the weight 0.", field="observations.columns")
    preprocessor, _, scaled = Preprocessor.fit(
        table, request.transform or [], scale, request.pseudocount or 0, rows.row_weights
    )
    return [column.name for column in scaled.columns], preprocessor.scaling.standardize_values(scaled.values)


def _compute_item_ranks(rankings: ParsedRankings, request: TableOptions) -> Float64Matrix:
    """Return the rankings × items mid-ranks. An unranked item is tied last, or missing if `unranked` is `ignore`."""
    reject_options(request, ["scale"], "rankings")
    lists, unranked = rankings.lists, getattr(request, "unranked", None)
    validate_unranked(rankings, unranked)
    ranks = compute_rank_matrix(lists)
    return np.where(ranks > lists.lengths[:, None], np.nan, ranks) if unranked == "ignore" else ranks
