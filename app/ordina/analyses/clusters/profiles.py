"""The profile of each cluster: its columns, metadata and rankings, compared with those of all rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.analysis import Cost
from ordina.analyses.consensus_summaries import estimate_consensus_cost, split_rows, summarize_rankings
from ordina.analyses.inputs.metadata import Variable
from ordina.analyses.inputs.sources import ResolvedSource
from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.clustering.consensus import compute_item_statistics
from ordina.core.clustering.distinct_rows import WeightedRows
from ordina.core.clustering.profiles import Contrast, contrast_levels, contrast_means, standardize_differences
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.numerics import convert_nan_to_none
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.table.table import Column, Table
from ordina.schemas.clusters import ClusterProfile, ColumnProfile

MAX_PROFILED_CLUSTERS = 100  # Beyond this, a profile has only a size and a weight.
MAX_PROFILE_COLUMNS = 200
MAX_PROFILE_LEVELS = 50
MAX_CONSENSUS_ITEMS = 100


class _Levels(NamedTuple):
    """The most frequent levels of one column."""

    names: list[str]
    contrast: Contrast


def build_profiles(
    resolved: ResolvedSource, compared: Table | None, labels: Int64Vector, excluded_name: str | None
) -> list[ClusterProfile]:
    """Profile the clusters `labels` of the input rows. The column `excluded_name` holds the row weights."""
    weights = np.ones(len(labels)) if resolved.row_weights is None else resolved.row_weights
    sizes, cluster_weights = np.bincount(labels).tolist(), np.bincount(labels, weights).tolist()
    profiles = [ClusterProfile(size=n, weight=w, columns=[]) for n, w in zip(sizes, cluster_weights, strict=True)]
    if len(profiles) > MAX_PROFILED_CLUSTERS or not resolved.fitted_source:
        return profiles
    profiler = _Profiler(labels, weights / weights.max())
    if rankings := resolved.rankings:
        clusters = split_rows(labels, weights, len(profiles))
        profiler.add_rankings(rankings, clusters, is_unranked_last=resolved.options["unranked"] == "last")
        if rankings.lists.item_count <= MAX_CONSENSUS_ITEMS:
            for profile, rows in zip(profiles, clusters, strict=True):
                profile["consensus"] = summarize_rankings(rankings, rows, resolved.options)
    if compared:
        profiler.add_table(compared, is_compared=True)
    if variables := _collect_other_variables(resolved, compared, excluded_name):
        values = np.column_stack([variable.values for variable in variables])
        profiler.add_table(Table((), [variable.column for variable in variables], values), is_compared=False)
    for profile, columns in zip(profiles, profiler.describe_clusters(), strict=True):
        profile["columns"] = columns
    return profiles


def estimate_profile_cost(resolved: ResolvedSource, cluster_count: int) -> Cost:
    cluster_count, row_count = min(cluster_count, MAX_PROFILED_CLUSTERS), resolved.source.row_count
    column_count = len(resolved.metadata.variables) + (len(resolved.table.columns) if resolved.table else 0)
    seconds, memory_bytes = 2e-8 * row_count * column_count, 16 * row_count * column_count
    if resolved.rankings:
        lists = resolved.rankings.lists
        column_count += lists.item_count
        seconds += 1e-7 * lists.items.size
        if lists.item_count <= MAX_CONSENSUS_ITEMS:
            consensus_cost = estimate_consensus_cost(lists, cluster_count)
            seconds, memory_bytes = seconds + consensus_cost.seconds, memory_bytes + consensus_cost.memory_bytes
    entry_count = cluster_count * min(column_count, MAX_PROFILE_COLUMNS)
    memory_bytes += 1000 * entry_count + (64 * cluster_count + 300) * column_count
    return Cost(seconds + 5e-6 * (entry_count + column_count), memory_bytes)


def _collect_other_variables(
    resolved: ResolvedSource, compared: Table | None, excluded_name: str | None
) -> list[Variable]:
    """Return the metadata, and the columns of the main table that are not compared."""
    variables = resolved.read_unselected_variables() | resolved.metadata.variables
    if resolved.table and compared and len(compared.columns) < len(resolved.table.columns):
        compared_names = {column.name for column in compared.columns}
        for column, values in zip(resolved.table.columns, resolved.table.values.T, strict=True):
            if column.name not in compared_names:
                variables.setdefault(column.name, Variable(column, values))
    return [variable for name, variable in variables.items() if name != excluded_name]


class _Profiler:
    """Collects every column's contrast, and then describes the most distinctive columns of each cluster."""

    def __init__(self, labels: Int64Vector, weights: Float64Vector) -> None:
        self.labels, self.weights = labels, weights
        self.descriptions: list[dict[str, Any]] = []  # By column: `name`, `type` and `compared`.
        self.contrasts: list[Contrast] = []  # Of consecutive groups of columns.
        self.levels: dict[int, _Levels] = {}  # By column index.

    def add_rankings(self, rankings: ParsedRankings, clusters: list[WeightedRows], *, is_unranked_last: bool) -> None:
        all_rows = WeightedRows(np.arange(len(self.labels)), self.weights)
        overall, *by_cluster = (
            compute_item_statistics(rankings.lists, rows, is_unranked_last=is_unranked_last)
            for rows in (all_rows, *clusters)
        )
        means = np.array([statistics.mean_ranks for statistics in by_cluster])
        self.contrasts.append(standardize_differences(means, overall.mean_ranks, overall.rank_variances.round(9)))
        self.descriptions += [{"name": name, "type": "rank", "compared": True} for name in rankings.item_names]

    def add_table(self, table: Table, *, is_compared: bool) -> None:
        values = table.values
        # The levels of a multiple-choice column are combinations of choices, which have no order and so no mean.
        columns = [
            replace(column, type="categorical") if column.type == "multiple_choice" else column
            for column in table.columns
        ]
        coded_columns = {index: column for index, column in enumerate(columns) if column.type != "numeric"}
        if ordinal_indices := [index for index, column in coded_columns.items() if column.type == "ordinal"]:
            values = values.copy()
            for index in ordinal_indices:
                values[:, index] = _score_levels(table.columns[index])[np.fmax(values[:, index], -1).astype(np.int64)]
        contrast = contrast_means(values, self.labels, self.weights)
        for index, column in coded_columns.items():
            get_progress_monitor().raise_if_cancelled()
            levels = self._contrast_levels(Variable(column, table.values[:, index]))
            self.levels[len(self.descriptions) + index] = levels
            if column.type == "categorical":
                contrast.effect_sizes[:, index] = np.fmax.reduce(levels.contrast.effect_sizes, axis=1, initial=np.nan)
        self.contrasts.append(contrast)
        self.descriptions += [{"name": each.name, "type": each.type, "compared": is_compared} for each in columns]

    def describe_clusters(self) -> list[list[ColumnProfile]]:
        if not self.contrasts:
            return [[] for _ in range(self.labels.max() + 1)]
        contrast = Contrast(*(np.concatenate(fields, axis=-1) for fields in zip(*self.contrasts, strict=True)))
        orders = np.argsort(-np.abs(contrast.effect_sizes).round(9), axis=1, kind="stable")[:, :MAX_PROFILE_COLUMNS]
        return [self._describe_cluster(contrast, cluster, order) for cluster, order in enumerate(orders)]

    def _describe_cluster(self, contrast: Contrast, cluster: int, order: Int64Vector) -> list[ColumnProfile]:
        arrays = (contrast.effect_sizes[cluster], contrast.means[cluster], contrast.overall_means)
        columns: list[Any] = []
        for index, *numbers in zip(
            order.tolist(), *(convert_nan_to_none(array[order]) for array in arrays), strict=True
        ):
            column = self.descriptions[index] | {"effect_size": numbers[0]}
            if column["type"] != "categorical":
                column["mean"], column["overall_mean"] = numbers[1:]
            if index in self.levels:
                names, (fractions, overall_fractions, effect_sizes) = self.levels[index]
                column["fractions"] = dict(zip(names, convert_nan_to_none(fractions[cluster]), strict=True))
                column["overall_fractions"] = dict(zip(names, convert_nan_to_none(overall_fractions), strict=True))
                if column["type"] == "categorical" and numbers[0] is not None:
                    column["level"] = names[effect_sizes[cluster].argmax()]
            columns.append(column)
        return columns

    def _contrast_levels(self, variable: Variable) -> _Levels:
        names, codes = variable.encode_factor()
        # The rarer levels share one code, which counts in the totals and is then removed.
        totals = np.bincount(codes + 1, self.weights, len(names) + 1)[1:]
        kept_codes = np.sort(np.argsort(-totals, kind="stable")[:MAX_PROFILE_LEVELS])
        new_codes = np.append(np.full(len(names), len(kept_codes)), -1)
        new_codes[kept_codes] = np.arange(len(kept_codes))
        contrast = contrast_levels(new_codes[codes], len(kept_codes) + 1, self.labels, self.weights)
        return _Levels([names[code] for code in kept_codes], Contrast(*(array[..., :-1] for array in contrast)))


def _score_levels(column: Column) -> Float64Vector:
    """Return an ordinal column's levels if they are numbers, and otherwise 1, 2, …. NaN follows, for missing cells."""
    is_numeric = all(type(level) in (int, float) for level in column.levels)
    return np.array([*(column.levels if is_numeric else range(1, len(column.levels) + 1)), np.nan], np.float64)
