"""The Procrustes comparison of two tables of coordinates."""

from typing import Any

import numpy as np

from ordina.analyses.analysis import Analysis, AnalysisOutput, Cost, Plan
from ordina.analyses.inputs.design import StudyDesign
from ordina.analyses.inputs.other_input import OtherInput, attribute_errors_to_other
from ordina.analyses.inputs.rows import resolve_rows
from ordina.analyses.permutation_results import convert_records, describe_permutations
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.errors import InputError, LimitError, Notice, format_value
from ordina.core.runtime.threads import get_thread_count
from ordina.core.statistics.procrustes import VALUES_PER_CHUNK, run_procrustes_test
from ordina.core.table.table import Table
from ordina.core.table.validation import validate_cells
from ordina.io.table_writers import ResultTable
from ordina.plots.permutation_tests import draw_procrustes_map, draw_procrustes_residuals
from ordina.schemas.limits import Limits
from ordina.schemas.procrustes import ProcrustesRequest, ProcrustesResult

MAX_DIMENSION_COUNT = 1000  # Each permutation needs a singular value decomposition of this order.


def plan_procrustes(request: ProcrustesRequest, limits: Limits) -> Plan:
    resolved = resolve_rows(request, limits)
    with attribute_errors_to_other():
        other_resolved = resolve_rows(request.other, limits)
    other, design = (
        OtherInput.join_inputs(request, resolved, request.other, other_resolved),
        StudyDesign(request, resolved),
    )
    design.validate_exchangeable_rows()
    coordinates = _get_coordinates(resolved.transform_table(request), np.arange(len(design.ids)))
    with attribute_errors_to_other():
        other_coordinates = _get_coordinates(other_resolved.transform_table(request.other), other.row_indices)

    def run_test() -> AnalysisOutput:
        test = run_procrustes_test(coordinates, other_coordinates, design.scheme)
        warnings: list[Notice] = []
        result = {
            "sum_of_squares": test.sum_of_squares,
            "correlation": test.correlation,
            "p_value": test.p_value,
            **describe_permutations(test.permutations, warnings),
            "coordinates": test.target,
            "other_coordinates": test.aligned,
            "residuals": test.residuals,
            "rotation": test.rotation,
        }
        return AnalysisOutput(result | other.describe_result(design.options, warnings), collect_plot_factors(resolved))

    row_count, dimension_count = len(coordinates), max(coordinates.shape[1], other_coordinates.shape[1])
    cell_count = row_count * dimension_count
    permutation_seconds = 3e-6 + 1e-8 * cell_count + 1e-10 * cell_count * dimension_count + 1e-9 * dimension_count**3
    seconds = 1e-3 + design.scheme.max_count * permutation_seconds + 1e-7 * cell_count
    batch_bytes = (
        24 * min(design.scheme.max_count * (cell_count + dimension_count**2), VALUES_PER_CHUNK) * get_thread_count()
    )
    memory_bytes = 80 * (cell_count + dimension_count**2) + 8 * design.scheme.max_count + batch_bytes
    return Plan(Cost(seconds, memory_bytes), run_test)


def _get_coordinates(table: Table, rows: Int64Vector) -> Float64Matrix:
    """Return `rows` of the table, which must be numeric and complete, and not all equal."""
    if len(table.columns) > MAX_DIMENSION_COUNT:
        raise LimitError(
            f"The table has {len(table.columns):,} columns, and Procrustes takes at most {MAX_DIMENSION_COUNT:,}. Send "
            "the coordinates of an ordination.",
            field="observations",
        )
    for column in table.columns:
        if column.type != "numeric" or column.weight != 1:
            raise InputError(
                f"Column {format_value(column.name)} must be numeric, with no `weight`, to be a "
                "coordinate. Leave it out with `select` or `exclude`.",
                field="observations",
                column=column.name,
            )
    table = table.select_rows(rows)
    values = table.values
    validate_cells(table, np.isnan(values), "Supply it, or remove the row.")
    if (values == values[0]).all():
        raise InputError("All rows have the same coordinates, so they have no shape to compare.", field="observations")
    return values


def get_procrustes_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    result = output.result
    rows: dict[str, Any] = {"id": result["ids"], "residual": result["residuals"]}
    for prefix in ("", "other_"):
        axes = np.ascontiguousarray(result[f"{prefix}coordinates"].T)
        rows |= {f"{prefix}axis{number}": values for number, values in enumerate(axes, 1)}
    return {"coordinates": rows, "procrustes": convert_records([result], ["sum_of_squares", "correlation", "p_value"])}


PROCRUSTES = Analysis(
    name="procrustes",
    path="/v1/procrustes",
    summary="Align two ordinations, and test their agreement",
    description="Symmetric Procrustes analysis of two tables of coordinates, with a permutation test (PROTEST).",
    request=ProcrustesRequest,
    result=ProcrustesResult,
    example={
        "observations": {"rows": [[0, 0], [2, 0], [2, 1], [0, 3], [-1, 1], [4, 4]]},
        "other": {"observations": {"rows": [[0.2, 0], [0, 4.1], [-2, 3.7], [-6.3, 0], [-2, -1.8], [-8, 8]]}},
    },
    plan=plan_procrustes,
    writers={},
    plots={"map": draw_procrustes_map, "residuals": draw_procrustes_residuals},
    function_name="run_procrustes",
    get_tables=get_procrustes_tables,
)
