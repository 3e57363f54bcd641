"""Assignment of queries to fitted clusters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.analysis import AnalysisOutput, Cost, ModelParts, Plan
from ordina.analyses.inputs.fitted import FittedSource
from ordina.analyses.inputs.sources import SERIALIZATION_SECONDS
from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.clustering.assignment import CELLS_PER_CHUNK, MISSING_LABEL, ClusterReferences, assign_rows
from ordina.core.dissimilarity.source import BlockFunction, DissimilaritySource
from ordina.core.errors import create_warning, format_values
from ordina.core.runtime.threads import get_thread_count


class Conversion(NamedTuple):
    """The conversion of a source's values to the dissimilarities that were clustered."""

    unit: float
    square_root: bool = False
    similarity_ceiling: float | None = None

    def bind_source(self, source: DissimilaritySource) -> BlockFunction:
        def compute_block(rows: Int64Vector, columns: Int64Vector) -> Float64Matrix:
            block = source.compute_block(rows, columns)
            if self.similarity_ceiling is not None:
                block = (self.similarity_ceiling - block).clip(0)
                block[rows[:, None] == columns] = 0
            if self.square_root:
                np.sqrt(block, out=block)
            return block if self.unit == 1 else block / self.unit

        return compute_block


def export_parameters(conversion: Conversion, references: ClusterReferences, numbering: Int64Vector) -> dict[str, Any]:
    """Return the stored parameters of a model. `numbering` maps each cluster of `references` to its public label."""
    return {"conversion": conversion._asdict(), "references": references._asdict(), "numbering": numbering}


def build_model(fitted: FittedSource, parameters: Mapping[str, Any], *, is_sampled: bool) -> ModelParts:
    """The model of a sampled fit keeps only the rows that represent the clusters, so its size is bounded."""
    references = parameters["references"]
    rows, positions = np.unique(references["indices"], return_inverse=True)
    if is_sampled and (subset := fitted.select_rows(rows)):
        return ModelParts(subset, {**parameters, "references": references | {"indices": positions}})
    return ModelParts(fitted, parameters)


def plan_prediction(source: DissimilaritySource, parameters: Mapping[str, Any]) -> Plan:
    """Assign the queries of `source` to the clusters that the output of `export_parameters` describes."""
    conversion, references = Conversion(**parameters["conversion"]), ClusterReferences(**parameters["references"])
    numbering = np.append(parameters["numbering"], MISSING_LABEL)
    query_ids = list(source.query_ids)

    def assign_queries() -> AnalysisOutput:
        queries = source.row_count + np.arange(len(query_ids))
        assignment = assign_rows(conversion.bind_source(source), queries, references)
        warnings = []
        if ids := [query_ids[index] for index in np.flatnonzero(assignment.labels == MISSING_LABEL)]:
            message = f"Queries {format_values(ids)} have no known distance to any cluster, so their label is −1."
            warnings.append(create_warning("unknown_pairs", message, ids))
        result = {
            "query_ids": query_ids,
            "query_labels": numbering[assignment.labels],
            "query_distances": assignment.distances * conversion.unit,
            "query_runner_up_labels": numbering[assignment.runner_up_labels],
            "query_runner_up_distances": assignment.runner_up_distances * conversion.unit,
        }
        return AnalysisOutput(result | {"options": {}, "warnings": warnings})

    return Plan(estimate_prediction_cost(source, len(references.indices)), assign_queries)


def estimate_prediction_cost(source: DissimilaritySource, reference_count: int) -> Cost:
    query_count = len(source.query_ids)
    seconds = query_count * (reference_count * (source.pair_seconds + 1e-9) + 5 * SERIALIZATION_SECONDS)
    block_cell_count = min(query_count * reference_count, max(CELLS_PER_CHUNK, 16 * reference_count))
    return Cost(seconds, 128 * query_count + 32 * block_cell_count * get_thread_count())
