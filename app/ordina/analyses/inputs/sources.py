"""Conversion of a request's input and distance options to a source of dissimilarities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ordina.analyses.analysis import Cost
from ordina.analyses.inputs import diagnostics
from ordina.analyses.inputs.columns_axis import resolve_columns_as_rows
from ordina.analyses.inputs.fitted import FittedMatrix, FittedRankings, FittedSource, FittedStepAcross, FittedTable
from ordina.analyses.inputs.rows import ResolvedRows, get_input, reject_options, resolve_rows
from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.dissimilarity.condensed import count_pairs
from ordina.core.dissimilarity.metric import Metric
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS
from ordina.core.dissimilarity.rankings.source import RankingDistances
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.dissimilarity.step_across import StepAcrossSource
from ordina.core.dissimilarity.tabular.metrics import ABUNDANCE_TYPES, TABLE_METRICS, TableMetricDefinition
from ordina.core.dissimilarity.tabular.source import TableDistances, get_default_metric, validate_columns
from ordina.core.dissimilarity.tabular.unifrac import MAX_BRANCH_BYTES_PER_CELL, estimate_branch_bytes
from ordina.core.errors import InputError, Notice
from ordina.core.table.filters import compute_row_totals, count_known_cells
from ordina.core.table.preprocessor import Preprocessor
from ordina.core.table.scaling import Scale
from ordina.core.table.table import Table, Transform
from ordina.core.table.transforms import TRANSFORMS
from ordina.schemas.inputs import Observations, Queries, Rankings
from ordina.schemas.limits import Limits
from ordina.schemas.sources import Dropped, MetricOptions, SourceResult, TableOptions

SERIALIZATION_SECONDS = 4e-8  # To write one number as text.
PARAMETER_NAMES = tuple(
    {name: None for metric in (*TABLE_METRICS.values(), *RANKING_METRICS.values()) for name, *_ in metric.parameters}
)


@dataclass(kw_only=True)
class ResolvedSource(ResolvedRows):
    """The selected rows, and the source of their dissimilarities with any queries attached."""

    source: DissimilaritySource
    fitted_source: FittedSource | None  # None if `axis` is columns.
    distances: TableDistances | None = None  # For the column shares.
    fit_distances: Callable[[Table], tuple[TableDistances, Table]] | None = None  # Also returns the transformed table.
    abundances: Table | None = None  # The transformed table, under an abundance metric.
    # Rows with so few values that their distances are unreliable.
    near_empty_row_indices: Int64Vector = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def fitted(self) -> FittedSource:
        """The state that compares later queries with these rows."""
        if self.fitted_source is None:
            raise InputError("With `axis` columns there are no queries, so there is no model to save.", field="axis")
        return self.fitted_source

    def refit_source(self, table: Table) -> DissimilaritySource:
        """Fit the same transforms, scale, metric and `step_across` to a resampled or permuted `compared_table`."""
        assert self.fit_distances is not None
        source = self.fit_distances(table)[0].source
        return StepAcrossSource(source, self.source.threshold) if isinstance(self.source, StepAcrossSource) else source

    def estimate_cost(self, pair_count: float, memory_bytes: int, output_value_count: int) -> Cost:
        """Estimate the cost of computing `pair_count` pairs and the column shares, and of writing the output."""
        cell_count = self.compared_table.values.size if self.compared_table else 0
        if isinstance(self.source, StepAcrossSource):
            pair_count += count_pairs(len(self.ids)) * bool(self.source.query_ids)
            memory_bytes += 8 * len(self.ids) ** 2
        memory_bytes += self.distances.metric.state_bytes if self.distances else 0
        seconds = pair_count * self.source.pair_seconds + cell_count * 1e-8 + output_value_count * SERIALIZATION_SECONDS
        return Cost(seconds, memory_bytes + cell_count * 16, output_value_count)

    def describe_result(self, options: dict[str, Any], warnings: list[Notice]) -> SourceResult:
        result = super().describe_result(options, warnings)
        if self.source.query_ids:
            result["query_ids"] = list(self.source.query_ids)
        if self.source.dropped_query_ids:
            dropped = self.dropped or Dropped(rows=[], columns=[])
            result["dropped"] = {**dropped, "queries": list(self.source.dropped_query_ids)}
        if self.distances and self.compared_table and (shares := self.distances.compute_column_shares()) is not None:
            result["warnings"][:0] = diagnostics.warn_dominant_column(shares, self.distances.definition.takes_scale)
            if len(shares) < len(self.compared_table.columns):
                shares = {column.name: 0.0 for column in self.compared_table.columns} | shares
            result["column_shares"] = shares
        return result


def resolve_source(
    request: MetricOptions,
    limits: Limits,
    *,
    queries: Queries | None = None,
    compares_pairs: bool = True,
) -> ResolvedSource:
    """Select the request's rows as `resolve_rows` does, fit its metric, and attach `queries`.

    If the analysis `compares_pairs` with each other, ranking distances over different numbers of common items are
    normalized by default.
    """
    submitted = get_input(request)
    if isinstance(request, TableOptions) and request.axis == "columns":
        if queries:
            raise InputError("`queries` are further rows, so they do not apply if `axis` is columns.", field="queries")
        if isinstance(submitted, Observations):
            reject_options(request, ["unranked"], "observations")
        resolved = _fit_columns(request, limits)
    else:
        rows = resolve_rows(request, limits)
        if isinstance(submitted, Observations) and isinstance(request, TableOptions):
            resolved = _fit_table(request, rows, queries, limits)
        else:
            is_rankings = isinstance(submitted, Rankings)
            resolved = _fit_rankings(request, rows, compares_pairs) if is_rankings else _fit_matrix(request, rows)
            if queries:
                resolved.source = resolved.fitted.attach_queries(queries, limits)
    if request.step_across is not None:
        _apply_step_across(resolved, request.step_across, limits)
    return resolved


def _fit_table(request: TableOptions, rows: ResolvedRows, queries: Queries | None, limits: Limits) -> ResolvedSource:
    table = rows.compared_table
    assert table is not None
    assert rows.query_reader is not None
    reject_options(request, ["unranked"], "observations")
    metric = _find_metric(request, TABLE_METRICS, "observations") or get_default_metric(table.columns)
    transforms, scale = request.transform or [], request.scale or "none"
    if scale != "none" and not metric.takes_scale:
        reject_options(request, ["scale"], f"the metric `{metric.name}`")
    parameters = _resolve_parameters(request, metric)
    validate_columns(table.columns, metric, request.exclude)
    _validate_tree_memory(table, parameters, limits)
    fit_distances = partial(_fit_distances, metric, parameters, transforms, scale, request.pseudocount or 0)
    distances, transformed_table = fit_distances(table, rows.row_weights)
    fitted = FittedTable(rows.query_reader, rows.table_filter, distances)
    resolved = ResolvedSource(
        **vars(rows), source=fitted.source, fitted_source=fitted, distances=distances, fit_distances=fit_distances
    )
    resolved.options = _describe_metric(metric, parameters) | {"transform": transforms, "scale": scale} | rows.options
    resolved.abundances = _select_abundances(transformed_table) if metric.is_abundance else None
    _diagnose_table(resolved, table, distances)
    if queries:
        query_table = fitted.reader.read_queries(queries, limits)
        resolved.source = fitted.attach_table(query_table)
        # The reported levels include those that only queries have, so that declaring them repeats the request.
        query_columns = {column.name: column for column in query_table.columns}
        resolved.columns = [query_columns.get(column.name, column) for column in rows.columns]
    return resolved


def _select_abundances(table: Table) -> Table:
    """Omit the columns that hold categories or negative values, which only a weight of 0 lets pass validation."""
    indices = [
        index
        for index, column in enumerate(table.columns)
        if column.weight or (column.type in ABUNDANCE_TYPES and not (table.values[:, index] < 0).any())
    ]
    return table.select_columns(indices)


def _validate_tree_memory(table: Table, parameters: Mapping[str, Any], limits: Limits) -> None:
    """UniFrac computes its branch rows when it is fitted, which is before the plan's cost is validated."""
    if "tree" in parameters and table.values.size * MAX_BRANCH_BYTES_PER_CELL > limits.max_memory_bytes:
        limits.validate_limit("memory_bytes", estimate_branch_bytes(table, parameters["tree"]), table.field)


def _fit_distances(
    metric: TableMetricDefinition,
    parameters: Mapping[str, Any],
    transforms: list[Transform],
    scale: Scale,
    pseudocount: float,
    table: Table,
    row_weights: Float64Vector | None = None,
) -> tuple[TableDistances, Table]:
    preprocessor, transformed_table, scaled_table = Preprocessor.fit(table, transforms, scale, pseudocount, row_weights)
    return TableDistances(scaled_table, preprocessor, metric, parameters, row_weights=row_weights), transformed_table


def _fit_columns(request: TableOptions, limits: Limits) -> ResolvedSource:
    """Fit a table metric to the preprocessed and transposed input."""
    rows, metric = resolve_columns_as_rows(request, _find_metric(request, TABLE_METRICS, "`axis` columns"), limits)
    table = rows.compared_table
    assert table is not None
    parameters = _resolve_parameters(request, metric)
    validate_columns(table.columns, metric)
    _validate_tree_memory(table, parameters, limits)
    fit_distances = partial(_fit_distances, metric, parameters, [], "none", 0)
    resolved = ResolvedSource(
        **vars(rows), source=fit_distances(table)[0].source, fitted_source=None, fit_distances=fit_distances
    )
    resolved.options = _describe_metric(metric, parameters) | rows.options
    return resolved


def _fit_rankings(request: MetricOptions, rows: ResolvedRows, compares_pairs: bool) -> ResolvedSource:
    rankings, unranked = rows.rankings, getattr(request, "unranked", None)
    assert rankings is not None
    assert rows.ranking_reader is not None
    reject_options(request, ["scale"], "rankings")
    metric = _find_metric(request, RANKING_METRICS, "rankings") or RANKING_METRICS["kendall"]
    normalize = compares_pairs and unranked == "ignore" if request.normalize is None else request.normalize
    parameters = _resolve_parameters(request, metric, shared_names=("normalize",))
    distances = RankingDistances(rankings, metric, parameters, unranked=unranked, normalize=normalize)
    fitted = FittedRankings(rows.ranking_reader, distances)
    resolved = ResolvedSource(**vars(rows), source=fitted.source, fitted_source=fitted)
    resolved.options = {"metric": metric.name, "normalize": normalize, "unranked": unranked} | parameters | rows.options
    resolved.near_empty_row_indices = np.flatnonzero(rankings.lists.lengths < (2 if unranked == "ignore" else 1))
    resolved.warnings += diagnostics.warn_near_empty_rows(rows.ids, resolved.near_empty_row_indices)
    return resolved


def _fit_matrix(request: MetricOptions, rows: ResolvedRows) -> ResolvedSource:
    assert rows.matrix is not None
    reject_options(request, ["metric", "scale", "unranked", *PARAMETER_NAMES], "dissimilarities")
    return ResolvedSource(**vars(rows), source=rows.matrix, fitted_source=FittedMatrix(rows.matrix, rows.input_ids))


def _apply_step_across(resolved: ResolvedSource, threshold: float, limits: Limits) -> None:
    if resolved.source.is_similarity:
        raise InputError(
            "`step_across` adds dissimilarities, so it does not apply to similarities.", field="step_across"
        )
    limits.validate_limit("pairs", len(resolved.ids) ** 2, "step_across")
    limits.validate_limit("memory_bytes", 8 * len(resolved.ids) ** 2, "step_across")
    fitted = resolved.fitted_source
    source = StepAcrossSource(fitted.source if fitted else resolved.source, threshold)
    resolved.source = source.attach_queries(resolved.source)
    resolved.fitted_source = FittedStepAcross(fitted, source) if fitted else None
    resolved.options["step_across"] = threshold


def _diagnose_table(resolved: ResolvedSource, table: Table, distances: TableDistances) -> None:
    """Find the near-empty and all-zero rows, and add the warnings about them and about unequal row totals."""
    metric, reference = distances.definition, distances.reference
    if not reference.summary.is_complete:
        resolved.near_empty_row_indices = diagnostics.find_near_empty_rows(count_known_cells(reference.table))
        resolved.warnings += diagnostics.warn_near_empty_rows(table.ids, resolved.near_empty_row_indices)
    if not metric.is_abundance and not distances.preprocessor.transform_steps:
        return
    transforms = [step.name for step in distances.preprocessor.transform_steps]
    are_totals_removed = any(TRANSFORMS[name].removes_row_total for name in transforms)
    if not (metric.is_abundance or are_totals_removed):
        return
    totals = compute_row_totals(table)
    if totals.min() > totals.max() / diagnostics.MAX_TOTAL_RATIO:
        return
    resolved.warnings += diagnostics.warn_all_zero_rows(table.ids, np.flatnonzero(totals == 0))
    uses_presence = metric.uses_presence or "presence" in transforms
    is_affected = uses_presence or not (are_totals_removed or metric.removes_row_total)
    warnings = (
        diagnostics.warn_unequal_row_totals(table.ids, totals, uses_presence=uses_presence) if is_affected else []
    )
    # The totals of a table of presences are the rows' richness, which is part of what the metric measures.
    if warnings and np.fmax.reduce(table.values, axis=None) > 1:
        resolved.warnings += warnings


def _find_metric[Definition: Metric](
    request: MetricOptions, metrics: Mapping[str, Definition], subject: str
) -> Definition | None:
    name = getattr(request, "metric", None)
    if name and name not in metrics:
        raise InputError(f"`{name}` is not a metric for {subject}. Choose from {', '.join(metrics)}.", field="metric")
    return metrics[name] if name else None


def _resolve_parameters(request: MetricOptions, metric: Metric, shared_names: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the value of each parameter that `metric` declares, and reject all others except `shared_names`."""
    parameters = {}
    for parameter in metric.parameters:
        value = getattr(request, parameter.name)
        if value is None and parameter.requirement:
            raise InputError(
                f"`{metric.name}` needs `{parameter.name}`: {parameter.requirement}.", field=parameter.name
            )
        parameters[parameter.name] = parameter.default if value is None else value
    other_names = [name for name in PARAMETER_NAMES if name not in parameters and name not in shared_names]
    reject_options(request, other_names, f"the metric `{metric.name}`")
    return parameters


def _describe_metric(metric: TableMetricDefinition, parameters: Mapping[str, Any]) -> dict[str, Any]:
    names = [parameter.name for parameter in metric.parameters if not parameter.is_input]
    return {"metric": metric.name} | {name: parameters[name] for name in names}
