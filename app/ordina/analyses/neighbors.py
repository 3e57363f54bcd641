"""The nearest reference rows of each row or query."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, ModelParts, Plan
from ordina.analyses.inputs.sources import SERIALIZATION_SECONDS, resolve_source
from ordina.core.arrays import Int64Matrix
from ordina.core.dissimilarity.neighbors.heaps import MISSING_INDEX
from ordina.core.dissimilarity.neighbors.search import estimate_search, find_neighbors
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, create_warning, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.table_writers import ResultTable
from ordina.io.writers import write_npy
from ordina.schemas.distances import NeighborsRequest, NeighborsResult
from ordina.schemas.limits import Limits

DEFAULT_K = 5
NEIGHBOR_BYTES = 72  # In the heaps, their sorted copy, the lists of ids, and the columns of a table.
ROW_BYTES = 200  # For each searched row: its list of ids, and its coordinates in a tree.
REFERENCE_ROW_BYTES = 32  # For each reference row: its index and its distance to one query.


def plan_neighbors(request: NeighborsRequest, limits: Limits) -> Plan:
    resolved = resolve_source(request, limits, queries=request.queries)
    source = resolved.source
    candidate_count = source.row_count if source.query_ids else source.row_count - 1
    if not candidate_count:
        raise InputError("One row has no neighbours. Send more rows, or `queries`.", field="queries")
    k = request.k or min(DEFAULT_K, candidate_count)
    if k > candidate_count:
        raise InputError(f"`k` is {k:,}; it must be at most the {candidate_count:,} candidate rows.", field="k")
    search = plan_search(source, {"k": k})
    model = ModelParts(resolved.fitted_source, {"k": k}) if resolved.fitted_source else None

    def run_neighbors() -> AnalysisOutput:
        result = search.run().result
        description = resolved.describe_result(result["options"], result["warnings"])
        return AnalysisOutput({**result, **description, "ids": result["ids"]}, model=model)

    input_cost = resolved.estimate_cost(0, search.cost.memory_bytes, 0)
    return Plan(
        Cost(search.cost.seconds + input_cost.seconds, input_cost.memory_bytes, search.cost.pair_count), run_neighbors
    )


def plan_search(source: DissimilaritySource, parameters: Mapping[str, Any]) -> Plan:
    """Plan the search for the queries of `source`, or without queries, for its reference rows."""
    k, ids = parameters["k"], list(source.query_ids or source.ids)

    def run_search() -> AnalysisOutput:
        distances, indices = find_neighbors(source, k, partial(get_progress_monitor().report_progress, "neighbors"))
        result: dict[str, Any] = {"ids": ids, "neighbors": _get_neighbor_ids(source, indices), "distances": distances}
        warnings = []
        if incomplete_rows := np.flatnonzero(indices[:, -1] == MISSING_INDEX).tolist():
            result["distances"] = distances.tolist()
            for row in incomplete_rows:
                known_count = np.count_nonzero(indices[row] != MISSING_INDEX)
                del result["neighbors"][row][known_count:], result["distances"][row][known_count:]
            row_ids = [ids[row] for row in incomplete_rows]
            message = f"Rows {format_values(row_ids)} have fewer than {k:,} known distances to choose from."
            warnings.append(create_warning("unknown_pairs", message, row_ids))
        return AnalysisOutput(result | {"options": {"k": k}, "warnings": warnings})

    pair_count, heap_seconds = estimate_search(source, k)
    neighbor_count = len(ids) * k
    seconds = pair_count * source.pair_seconds + heap_seconds + 2 * neighbor_count * SERIALIZATION_SECONDS
    memory_bytes = neighbor_count * NEIGHBOR_BYTES + len(ids) * ROW_BYTES + source.row_count * REFERENCE_ROW_BYTES
    return Plan(Cost(seconds, memory_bytes, neighbor_count), run_search)


def _get_neighbor_ids(source: DissimilaritySource, indices: Int64Matrix) -> list[list[str]]:
    if indices.size < source.row_count:  # A few queries must not pay for converting every id.
        return [[source.ids[index] for index in row] for row in indices.tolist()]
    return np.array(source.ids, dtype=object)[indices].tolist()  # type: ignore[no-any-return]


def _get_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    result = output.result
    lengths = np.fromiter(map(len, result["neighbors"]), np.int64)
    distances = result["distances"]
    table = {
        "id": np.array(result["ids"], dtype=object).repeat(lengths),
        "rank": np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 1,
        "neighbor": list(chain.from_iterable(result["neighbors"])),
        "distance": np.fromiter(chain(*distances), np.float64) if isinstance(distances, list) else distances.ravel(),
    }
    return {"neighbors": table}


def _write_distances_npy(output: AnalysisOutput) -> Iterable[bytes]:
    """A row with fewer than `k` neighbours is padded with NaN."""
    distances, k = output.result["distances"], output.result["options"]["k"]
    if isinstance(distances, list):
        distances = np.array([row + [np.nan] * (k - len(row)) for row in distances])
    return write_npy(distances)


NEIGHBORS = Analysis(
    name="neighbors",
    path="/v1/neighbors",
    summary="Nearest neighbours",
    description="The exact `k` nearest rows of each row or query, under any metric, in memory linear in the rows.",
    request=NeighborsRequest,
    result=NeighborsResult,
    example={
        "observations": {"ids": ["a", "b", "c", "d"], "rows": [[1, 20], [2, 24], [6, 21], [7, 30]]},
        "scale": "zscore",
        "k": 2,
    },
    plan=plan_neighbors,
    writers={"npy": _write_distances_npy},
    function_name="find_neighbors",
    get_tables=_get_tables,
    plan_prediction=plan_search,
)
