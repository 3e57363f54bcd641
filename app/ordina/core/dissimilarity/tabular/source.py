"""A metric and its preprocessing, fitted to a table: the source of its distances, and of any later queries'."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import ComputedSource, QueryGroup
from ordina.core.dissimilarity.tabular.fitted_metric import ScaledTable
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS, TableMetricDefinition
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.core.table.preprocessor import Preprocessor
from ordina.core.table.summary import ValueSummary
from ordina.core.table.table import Column, Table
from ordina.core.table.validation import validate_cells

MIN_WEIGHT = 1e-100  # The ratio of any two weights is then finite.
PAIR_OVERHEAD_SECONDS = 1e-9


class TableDistances:
    """Distances to the rows of a reference table.

    `table` is the output of `preprocessor`, and `parameters` has a value for each of the metric's declared parameters.
    `metric_state` is fitted to the table, with any `row_weights`, unless it is given.
    """

    def __init__(
        self,
        table: Table,
        preprocessor: Preprocessor,
        definition: TableMetricDefinition,
        parameters: Mapping[str, Any],
        metric_state: Mapping[str, Any] | None = None,
        row_weights: Float64Vector | None = None,
    ) -> None:
        self.preprocessor, self.definition, self.parameters = preprocessor, definition, parameters
        self.reference = ScaledTable.from_table(table, preprocessor.scaling, row_weights)
        validate_values(table, self.reference.summary, definition)
        self.metric_state = definition.fit(self.reference) if metric_state is None else metric_state
        self.metric = definition.build(self.reference, **parameters, **self.metric_state)
        _, block_function, pair_seconds, is_complete = self._bind_rows(self.reference, np.empty(0, np.int64))
        self.source = ComputedSource(
            self.metric.get_canonical_values,
            block_function,
            table.ids,
            (),
            pair_seconds,
            definition.is_squared,
            is_complete,
        )

    def attach_queries(self, queries: Table) -> ComputedSource:
        """Return a source with the encoded `queries` after the reference rows, which are neither copied nor read."""
        rows = self.reference.replace_rows(self.preprocessor.transform(queries))
        validate_values(rows.table, rows.summary, self.definition)
        if rows.summary.is_complete or not self.reference.summary.is_complete:
            return self.source.append_queries(queries.ids, [self._bind_rows(rows, np.arange(len(queries.ids)))])
        is_incomplete = np.isnan(rows.values).any(axis=1)
        groups = [
            self._bind_rows(rows.replace_rows(rows.table.select_rows(indices)), indices)
            for indices in (np.flatnonzero(~is_incomplete), np.flatnonzero(is_incomplete))
            if len(indices)
        ]
        return self.source.append_queries(queries.ids, groups)

    def compute_column_shares(self) -> dict[str, float] | None:
        """Return each weighted column's fraction of all terms, or None if the metric is not a sum of terms."""
        totals = self.metric.compute_column_totals()
        if totals is None:
            return None
        shares = totals / (sum(totals.tolist()) or 1)
        return dict(zip([column.name for column in self.reference.table.columns], shares.tolist(), strict=True))

    def export_state(self) -> dict[str, Any]:
        """Return everything that `from_state` needs, as JSON values and arrays."""
        table = self.reference.table
        return {
            "ids": list(table.ids),
            "columns": list(map(asdict, table.columns)),
            "values": table.values,
            "preprocessor": self.preprocessor.export_state(),
            "metric": self.definition.name,
            "parameters": dict(self.parameters),
            "metric_state": dict(self.metric_state),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        table = Table(state["ids"], [Column(**column) for column in state["columns"]], state["values"])
        preprocessor = Preprocessor.from_state(state["preprocessor"])
        return cls(table, preprocessor, TABLE_METRICS[state["metric"]], state["parameters"], state["metric_state"])

    def _bind_rows(self, rows: ScaledTable, indices: Int64Vector) -> QueryGroup:
        is_complete = self.metric.is_complete(rows) and not self.metric.has_unknown_pairs
        seconds = (PAIR_OVERHEAD_SECONDS + self.metric.term_seconds * len(rows.weights)) * (1 if is_complete else 2)
        return QueryGroup(indices, self.metric.build_block_function(rows), seconds, is_complete)


def validate_values(table: Table, summary: ValueSummary, definition: TableMetricDefinition) -> None:
    """Reject the missing or negative cells of `table`, which `summary` describes, if the metric cannot take them."""
    if not summary.is_complete and not definition.takes_missing:
        hint = f"`{definition.name}` takes no missing cells. Fill it in, or choose a `metric` such as `euclidean`."
        validate_cells(table, np.isnan(table.values), hint)
    if summary.has_negative_values and definition.is_abundance:
        hint = f"`{definition.name}` takes no negative value. Correct it, or choose a `metric` such as `manhattan`."
        validate_cells(table, table.values < 0, hint)


def get_default_metric(columns: Sequence[Column]) -> TableMetricDefinition:
    types = {column.type for column in columns}
    return TABLE_METRICS["euclidean" if types in ({"numeric"}, {"ordinal"}) else "gower"]


def validate_columns(
    columns: Sequence[Column], definition: TableMetricDefinition, exclude: Sequence[str] | None = None
) -> None:
    """Check that the metric accepts the type and the weight of every column that has a positive weight.

    `exclude` is the request's option, which a suggestion extends.
    """
    field = "observations.columns"
    columns = [column for column in columns if column.weight > 0]
    if not columns:
        raise InputError("Every column has the weight 0. Give at least one a positive weight.", field=field)
    if unsupported := [column for column in columns if column.type not in definition.column_types]:
        names = [column.name for column in unsupported]
        suggestions = []
        if len(names) < len(columns):
            options: dict[str, Any] = {"exclude": [*(exclude or ()), *names]}
            suggestions.append(Suggestion(message=f"Leave out {format_values(names)}", options=options))
        if not definition.is_abundance and not definition.parameters:
            options = {"metric": "gower", "scale": "none"}
            suggestions.append(Suggestion(message="Compare mixed columns with Gower's coefficient", options=options))
        raise InputError(
            f"Column {format_value(names[0])} is {unsupported[0].type}, which `{definition.name}` cannot compare. "
            "Use the `metric` `gower`, give the column another `type`, or `exclude` it.",
            field="metric",
            column=names[0],
            suggestions=suggestions,
        )
    for column in columns:
        if column.weight == 1:
            continue
        if column.weight < MIN_WEIGHT:
            raise InputError(
                f"The `weight` of column {format_value(column.name)} is {column.weight:g}; it must be 0, or at least "
                f"{MIN_WEIGHT:g}.",
                field=field,
                column=column.name,
            )
        if not definition.takes_weights:
            raise InputError(
                f"`{definition.name}` takes no weights. Remove the `weight` of column {format_value(column.name)}.",
                field=field,
                column=column.name,
            )
