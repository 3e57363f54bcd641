"""Distance matrices, between observations and between rankings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, combinations

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Plan, Writer
from ordina.analyses.inputs.sources import ResolvedSource, resolve_source
from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.dissimilarity.condensed import SquareView, count_missing_pairs, count_pairs
from ordina.core.dissimilarity.source import DissimilaritySource, compute_all_pairs, compute_query_matrix
from ordina.core.errors import MAX_WARNING_IDS, InputError, Notice, create_warning, format_values
from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.table_writers import ResultColumn, ResultTable
from ordina.io.writers import write_csv, write_npy
from ordina.schemas.distances import DistancesRequest, DistancesResult, MatrixOptions, RankingDistancesRequest
from ordina.schemas.limits import Limits
from ordina.schemas.sources import MetricOptions, RowsRequest

# Up to this row count, computing both triangles is faster than expanding a condensed matrix.
MAX_SINGLE_BLOCK_ROWS = 32


def plan_distances(request: DistancesRequest | RankingDistancesRequest, limits: Limits) -> Plan:
    options: MetricOptions = request
    if request.axis == "columns" and isinstance(request, RankingDistancesRequest):  # Items take the table metrics.
        names = request.model_fields_set.intersection(RowsRequest.model_fields)
        options = RowsRequest.model_construct(**{name: getattr(request, name) for name in names})
    return _plan_matrix(resolve_source(options, limits, queries=request.queries, compares_pairs=False), request)


def _plan_matrix(resolved: ResolvedSource, request: MatrixOptions) -> Plan:
    if request.queries and request.layout == "condensed":
        raise InputError("With `queries` the result is a rectangle, which has no condensed `layout`.", field="layout")
    source = resolved.source
    pair_count = len(source.query_ids) * source.row_count or count_pairs(source.row_count)
    return Plan(
        resolved.estimate_cost(pair_count, 8 * pair_count, pair_count),
        partial(_compute_matrix, resolved, request.layout),
    )


def _compute_matrix(resolved: ResolvedSource, layout: str) -> AnalysisOutput:
    source, report_progress = resolved.source, partial(get_progress_monitor().report_progress, "distances")
    distances: Float64Matrix | SquareView
    if source.query_ids:
        distances = compute_query_matrix(source, report_progress)
    elif layout == "square" and source.row_count <= min(MAX_SINGLE_BLOCK_ROWS, source.tile_side):
        distances = source.compute_block(slice(None), slice(None))
    else:
        distances = SquareView(compute_all_pairs(source, report_progress))
    warnings = (
        []
        if source.is_complete
        else _warn_missing_pairs(_count_missing_by_row(distances, source), [*source.ids, *source.query_ids])
    )
    values = (
        {"condensed": distances.condensed}
        if layout == "condensed" and isinstance(distances, SquareView)
        else {"matrix": distances}
    )
    return AnalysisOutput({**resolved.describe_result({"layout": layout}, warnings), **values})


def _count_missing_by_row(distances: Float64Matrix | SquareView, source: DissimilaritySource) -> Int64Vector:
    if isinstance(distances, SquareView):
        return count_missing_pairs(distances.condensed)
    is_missing = np.isnan(distances)
    return np.concatenate([is_missing.sum(axis=0), is_missing.sum(axis=1) if source.query_ids else np.zeros(0, int)])


def _warn_missing_pairs(counts: Int64Vector, ids: Sequence[str]) -> list[Notice]:
    """Warn about missing pairs, given their count per row. Rows with the most missing pairs are named first."""
    affected_ids = [ids[row] for row in np.argsort(-counts, kind="stable")[:MAX_WARNING_IDS].tolist() if counts[row]]
    message = (
        f"Pairs with too little in common to be compared are null: {counts.sum() // 2:,} of them, "
        f"most often with the rows {format_values(affected_ids)}."
    )
    return [create_warning("unknown_pairs", message, affected_ids)] if affected_ids else []


def _write_csv(output: AnalysisOutput) -> Iterable[bytes]:
    result = output.result
    if "condensed" in result:
        return write_csv(["first", "second", "distance"], combinations(result["ids"], 2), result["condensed"])
    return write_csv(["id", *result["ids"]], result.get("query_ids", result["ids"]), result["matrix"])


class _MatrixTable(Mapping[str, ResultColumn]):
    """A matrix as a table. Columns are materialized on first use, so that its size can be checked beforehand."""

    def __init__(self, row_ids: list[str], column_ids: list[str], matrix: Float64Matrix | SquareView) -> None:
        self._matrix, self._indices = matrix, {name: index for index, name in enumerate(column_ids)}
        self._id_name = "" if "id" in self._indices else "id"
        self._columns: dict[str, ResultColumn] = {self._id_name: row_ids}

    def __len__(self) -> int:
        return 1 + len(self._indices)

    def __iter__(self) -> Iterator[str]:
        return chain([self._id_name], self._indices)

    def __getitem__(self, name: str) -> ResultColumn:
        if name not in self._columns:
            matrix, index = self._matrix, self._indices[name]
            self._columns[name] = matrix[index : index + 1][0] if isinstance(matrix, SquareView) else matrix[:, index]
        return self._columns[name]


def _get_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    """Return the distances as a matrix, whatever their layout."""
    result = output.result
    matrix = SquareView(result["condensed"]) if "condensed" in result else result["matrix"]
    return {"distances": _MatrixTable(result.get("query_ids", result["ids"]), result["ids"], matrix)}


def _write_npy(output: AnalysisOutput) -> Iterable[bytes]:
    return write_npy(output.result["condensed" if "condensed" in output.result else "matrix"])


_WRITERS: dict[str, Writer] = {"csv": _write_csv, "npy": _write_npy}

DISTANCES = Analysis(
    name="distances",
    path="/v1/distances",
    summary="Distances between observations",
    description="The distance between every two rows of a table, or from each query to every row. "
    "Columns may be numeric, ordinal, binary or categorical, and cells may be missing. "
    "`GET /v1/measures` gives each metric's formula.",
    request=DistancesRequest,
    result=DistancesResult,
    example={
        "observations": {
            "columns": [
                {"name": "height", "type": "numeric"},
                {"name": "mood", "type": "ordinal", "levels": ["low", "mid", "high"]},
                {"name": "smokes", "type": "binary", "asymmetric": True},
                {"name": "colour", "type": "categorical"},
            ],
            "ids": ["a", "b", "c"],
            "rows": [[1.8, "low", True, "red"], [1.6, None, False, "blue"], [1.7, "high", False, "red"]],
        },
        "metric": "gower",
    },
    plan=plan_distances,
    writers=_WRITERS,
    function_name="compute_distances",
    get_tables=_get_tables,
)

RANKING_DISTANCES = Analysis(
    name="ranking_distances",
    path="/v1/rankings/distances",
    summary="Distances between rankings",
    description="The distance between every two rankings of the same items. "
    "Rankings may have ties, and may be top-k or partial lists.",
    request=RankingDistancesRequest,
    result=DistancesResult,
    example={
        "rankings": {
            "form": "orderings",
            "rows": [["tea", "milk", "juice"], ["milk", "tea", "juice"], ["juice", ["milk", "tea"]]],
        },
        "metric": "kendall",
    },
    plan=plan_distances,
    writers=_WRITERS,
    function_name="compute_ranking_distances",
    get_tables=_get_tables,
)
