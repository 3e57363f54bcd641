"""The query fields of an NMDS result, for the `queries` option and for stored models."""

from collections.abc import Mapping
from typing import Any

from ordina.analyses.analysis import AnalysisOutput, Cost, Plan
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import create_warning, format_values
from ordina.core.ordination.nmds.embedding import EmbeddingModel
from ordina.core.ordination.nmds.fit import NmdsFit
from ordina.core.ordination.nmds.standardization import Standardization
from ordina.core.ordination.sources import SquareRootSource

EMBEDDING_SECONDS_PER_TERM = 6e-9  # For one landmark and one dimension.
CHUNK_BYTES = 16 * 2**20


def export_model_parameters(fit: NmdsFit) -> dict[str, Any]:
    return {"embedding": fit.model.export_state(), "standardization": fit.standardization._asdict()}


def estimate_embedding_cost(
    source: DissimilaritySource, row_count: int, landmark_count: int, dimension_count: int
) -> Cost:
    pair_seconds = source.pair_seconds + EMBEDDING_SECONDS_PER_TERM * max(dimension_count, 2)
    memory_bytes = CHUNK_BYTES * bool(row_count) + row_count * (100 + 40 * dimension_count)
    return Cost(row_count * (landmark_count * pair_seconds + 5e-6), memory_bytes)


def plan_nmds_prediction(source: DissimilaritySource, parameters: Mapping[str, Any]) -> Plan:
    """Embed the queries of `source` in the configuration that `export_model_parameters` stored."""
    model, query_ids = EmbeddingModel.from_state(parameters["embedding"]), list(source.query_ids)
    standardization = Standardization(**parameters["standardization"])
    if model.projection and source.is_squared:
        source = SquareRootSource(source)

    def run_prediction() -> AnalysisOutput:
        embedding = model.embed_rows(source, range(source.row_count, source.row_count + len(query_ids)))
        warnings = []
        if extrapolated_ids := [query_ids[index] for index in embedding.is_extrapolated.nonzero()[0].tolist()]:
            message = (
                "These queries have dissimilarities outside the fitted range, so their distance from the other points "
                f"is extrapolated: {format_values(extrapolated_ids)}."
            )
            warnings.append(create_warning("extrapolated_queries", message, extrapolated_ids))
        result = {
            "query_ids": query_ids,
            "query_coordinates": standardization.transform_coordinates(embedding.coordinates),
            "query_stress": embedding.stress,
            "query_extrapolated": embedding.is_extrapolated,
            "warnings": warnings,
        }
        return AnalysisOutput(result)

    dimension_count, landmark_count = model.coordinates.shape
    return Plan(estimate_embedding_cost(source, len(query_ids), landmark_count, dimension_count), run_prediction)
