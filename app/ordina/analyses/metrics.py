"""The catalog of metrics, derived from their declarations."""

from ordina.core.dissimilarity.metric import Metric
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS, RankingMetricDefinition
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS, TableMetricDefinition
from ordina.schemas.metrics import Catalogue, Entry, RankingEntry, TableEntry


def list_metrics() -> Catalogue:
    table_entries = map(_describe_table_metric, TABLE_METRICS.values())
    return Catalogue(measures=[*table_entries, *map(_describe_ranking_metric, RANKING_METRICS.values())])


def _describe_metric(definition: Metric, input_options: list[str]) -> Entry:
    return Entry(
        name=definition.name,
        formula=definition.formula,
        description=definition.description,
        true_metric=definition.satisfies_triangle_inequality,
        options=[*input_options, *(parameter.name for parameter in definition.parameters)],
    )


def _describe_table_metric(definition: TableMetricDefinition) -> TableEntry:
    return {
        **_describe_metric(definition, ["transform", "scale"] if definition.takes_scale else ["transform"]),
        "input": "observations",
        "column_types": list(definition.column_types),
        "weights": definition.takes_weights,
        "missing_cells": definition.takes_missing,
        "negative_values": not definition.is_abundance,
    }


def _describe_ranking_metric(definition: RankingMetricDefinition) -> RankingEntry:
    return {
        **_describe_metric(definition, ["normalize", "unranked"]),
        "input": "rankings",
        "largest": definition.maximum_formula,
        "ties": definition.takes_ties,
    }
