"""The fitted state of an input: everything needed to compare later queries with its rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ordina.analyses.inputs.declarations import describe_columns
from ordina.analyses.inputs.queries import QueryReader, take_query_columns
from ordina.analyses.inputs.rankings import RankingReader
from ordina.core.arrays import Int64Vector
from ordina.core.dissimilarity.precomputed import PrecomputedSource
from ordina.core.dissimilarity.rankings.parsing import select_rankings
from ordina.core.dissimilarity.rankings.source import RankingDistances
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.dissimilarity.step_across import StepAcrossSource
from ordina.core.dissimilarity.tabular.source import TableDistances
from ordina.core.errors import InputError
from ordina.core.table.filters import TableFilter
from ordina.core.table.table import Table
from ordina.schemas.inputs import Queries
from ordina.schemas.limits import Limits


class FittedSource(ABC):
    """Reference rows with their fitted preprocessing and metric. Threads may share one instance."""

    @property
    @abstractmethod
    def source(self) -> DissimilaritySource:
        """The reference rows, with no queries."""

    @abstractmethod
    def attach_queries(self, queries: Queries, limits: Limits) -> DissimilaritySource:
        """Return a new source whose rows n, n + 1, … are `queries`.

        The cost depends only on the queries, and no query's distances depend on another query. Queries that fail
        `min_row_coverage`, `min_row_total` or `rarefy` are listed in the source's `dropped_query_ids`. A category that
        the reference rows lack is an error.
        """

    @abstractmethod
    def describe_query_columns(self) -> list[dict[str, Any]]:
        """Return a declaration of each cell that a query must have: the columns, the items, or a matrix's ids."""

    @abstractmethod
    def export_state(self) -> dict[str, Any]:
        """Return JSON values and arrays. Stored models contain them, so the keys must remain readable."""

    def select_rows(self, indices: Int64Vector) -> FittedSource | None:
        """Return the same fit with only the reference rows at the increasing `indices`, or None if queries need all."""
        return None

    @staticmethod
    def from_state(state: Mapping[str, Any]) -> FittedSource:
        match state["kind"]:
            case "table":
                reader, table_filter = QueryReader.from_state(state["reader"]), TableFilter(**state["filter"])
                return FittedTable(reader, table_filter, TableDistances.from_state(state["distances"]))
            case "rankings":
                return FittedRankings(RankingReader(**state["reader"]), RankingDistances.from_state(state["distances"]))
            case "step_across":
                base = FittedSource.from_state(state["base"])
                return FittedStepAcross(base, StepAcrossSource(base.source, state["threshold"], state["paths"]))
            case _:
                matrix = PrecomputedSource(state["values"], state["ids"], state["is_similarity"])
                return FittedMatrix(matrix, state["input_ids"])


@dataclass(frozen=True)
class FittedTable(FittedSource):
    reader: QueryReader
    table_filter: TableFilter
    distances: TableDistances

    @property
    def source(self) -> DissimilaritySource:
        return self.distances.source

    def attach_queries(self, queries: Queries, limits: Limits) -> DissimilaritySource:
        return self.attach_table(self.reader.read_queries(queries, limits, is_strict=True))

    def attach_table(self, queries: Table) -> DissimilaritySource:
        """Attach queries that `reader` has encoded."""
        selected, _ = self.table_filter.filter_table(queries)
        dropped_ids = _find_dropped_queries(queries.ids, selected.ids)
        source = self.distances.attach_queries(selected)
        source.dropped_query_ids = dropped_ids
        return source

    def select_rows(self, indices: Int64Vector) -> FittedTable:
        fit = self.distances
        table = fit.reference.table.select_rows(indices)
        distances = TableDistances(table, fit.preprocessor, fit.definition, fit.parameters, fit.metric_state)
        return replace(self, distances=distances)

    def describe_query_columns(self) -> list[dict[str, Any]]:
        return describe_columns(self.reader.columns)

    def export_state(self) -> dict[str, Any]:
        return {
            "kind": "table",
            "reader": self.reader.export_state(),
            "filter": self.table_filter._asdict(),
            "distances": self.distances.export_state(),
        }


@dataclass(frozen=True)
class FittedRankings(FittedSource):
    reader: RankingReader
    distances: RankingDistances

    @property
    def source(self) -> DissimilaritySource:
        return self.distances.source

    def attach_queries(self, queries: Queries, limits: Limits) -> DissimilaritySource:
        parsed = self.reader.parse_queries(queries, limits)
        selected, _ = self.reader.apply_selection(parsed)
        dropped_ids = _find_dropped_queries(parsed.ids, selected.ids)
        source = self.distances.attach_queries(selected)
        source.dropped_query_ids = dropped_ids
        return source

    def select_rows(self, indices: Int64Vector) -> FittedRankings:
        fit = self.distances
        rankings = select_rankings(fit.rankings, indices, range(len(fit.rankings.item_names)))
        distances = RankingDistances(
            rankings, fit.metric, fit.parameters, unranked=fit.unranked, normalize=fit.normalize
        )
        return replace(self, distances=distances)

    def describe_query_columns(self) -> list[dict[str, Any]]:
        return [{"name": str(item)} for item in self.reader.items or ()]

    def export_state(self) -> dict[str, Any]:
        return {"kind": "rankings", "reader": self.reader._asdict(), "distances": self.distances.export_state()}


@dataclass(frozen=True)
class FittedMatrix(FittedSource):
    matrix: PrecomputedSource
    input_ids: Sequence[str]  # Before `where`. A query with unnamed cells has one for each.

    @property
    def source(self) -> DissimilaritySource:
        return self.matrix

    def attach_queries(self, queries: Queries, limits: Limits) -> DissimilaritySource:
        return self.matrix.attach_queries(take_query_columns(queries, self.input_ids, self.matrix.ids), queries.ids)

    def describe_query_columns(self) -> list[dict[str, Any]]:
        return [{"name": row_id} for row_id in self.matrix.ids]

    def export_state(self) -> dict[str, Any]:
        return {
            "kind": "matrix",
            "values": self.matrix.values,
            "ids": self.matrix.ids,
            "is_similarity": self.matrix.is_similarity,
            "input_ids": self.input_ids,
        }


@dataclass(frozen=True)
class FittedStepAcross(FittedSource):
    """Another fitted source, whose large dissimilarities are replaced by shortest paths."""

    base: FittedSource
    extended_source: StepAcrossSource

    @property
    def source(self) -> DissimilaritySource:
        return self.extended_source

    def attach_queries(self, queries: Queries, limits: Limits) -> DissimilaritySource:
        return self.extended_source.attach_queries(self.base.attach_queries(queries, limits))

    def describe_query_columns(self) -> list[dict[str, Any]]:
        return self.base.describe_query_columns()

    def export_state(self) -> dict[str, Any]:
        return {
            "kind": "step_across",
            "base": self.base.export_state(),
            "threshold": self.extended_source.threshold,
            "paths": self.extended_source.get_path_lengths(),
        }


def _find_dropped_queries(ids: Sequence[str], kept_ids: Sequence[str]) -> list[str]:
    if not kept_ids:
        detail = "Every query is below `min_row_coverage`, `min_row_total` or `rarefy`, as the input was filtered."
        raise InputError(detail, field="queries", row=ids[0])
    if len(kept_ids) == len(ids):
        return []
    kept = set(kept_ids)
    return [row_id for row_id in ids if row_id not in kept]
