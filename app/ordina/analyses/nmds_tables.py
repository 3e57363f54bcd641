"""The tables of an NMDS result or prediction. A result of an earlier release lacks the fields that were added since."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.permutation_results import convert_records
from ordina.core.arrays import Float64Matrix
from ordina.io.table_writers import ResultTable


def stack_coordinates(output: AnalysisOutput) -> Float64Matrix:
    """Return the coordinates of the rows, followed by those of any queries."""
    return np.concatenate(
        [output.result[name] for name in ("coordinates", "query_coordinates") if name in output.result]
    )


def _name_axes(coordinates: Any, prefix: str = "axis") -> dict[str, Any]:
    return {f"{prefix}{axis}": values for axis, values in enumerate(np.transpose(coordinates), 1)}


def _get_fit_tables(result: Mapping[str, Any]) -> dict[str, ResultTable]:
    """Return what is drawn over the rows. An arrow's components are its unit direction times √R², as in vegan."""
    tables, fits = dict[str, ResultTable](), result.get("fits", ())
    if fits:
        tables["fits"] = convert_records(fits, ["name", "rows", "r_squared", "p_value"])
    if arrows := [*(fit for fit in fits if "direction" in fit), *result.get("item_directions", ())]:
        components = [np.multiply(arrow["direction"], arrow["r_squared"] ** 0.5) for arrow in arrows]
        tables["arrows"] = {**convert_records(arrows, ["name", "r_squared", "p_value"]), **_name_axes(components)}
    if centroids := [(fit["name"], *entry) for fit in fits for entry in fit.get("centroids", {}).items()]:
        names, levels, positions = zip(*centroids, strict=True)
        tables["centroids"] = {"name": names, "level": levels, **_name_axes(positions)}
    if averages := result.get("column_positions"):
        scores = _name_axes(list(result.get("column_scores", {}).values()))
        tables["columns"] = {"name": list(averages), **scores, **_name_axes(list(averages.values()), "average")}
    return tables


def get_nmds_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    """Results of an earlier release lack the fields that were added since, and predictions have only queries."""
    result, coordinates = output.result, stack_coordinates(output)
    axis_names = [f"axis{axis + 1}" for axis in range(coordinates.shape[1])]
    ids = [*result.get("ids", ()), *result.get("query_ids", ())]
    points = {"id": ids, **_name_axes(coordinates)}
    if groups := output.drawing.get("groups"):
        names = [*groups["names"], None]  # The code of a missing group is −1.
        points["group"] = [names[code] for code in groups["codes"].tolist()] + [None] * len(result.get("query_ids", ()))
    tables = {"coordinates": points, **_get_fit_tables(result)}
    rows = {}
    if "point_stress" in result:
        rows = tables["rows"] = {"id": result["ids"], "point_stress": result["point_stress"]}
    if "bootstrap" in result:
        covariances = np.asarray(result["bootstrap"]["covariances"])
        for first, second in combinations_with_replacement(range(len(axis_names)), 2):
            rows[f"covariance_{first + 1}_{second + 1}"] = covariances[:, first, second]
    if "query_stress" in result:
        query_columns = {"stress": result["query_stress"], "extrapolated": result["query_extrapolated"]}
        tables["queries"] = {"id": result["query_ids"], **query_columns}
    if "explained_fractions" in result:
        axis_columns = {"eigenvalue": result["eigenvalues"], "explained_fraction": result["explained_fractions"]}
        tables["axes"] = {"axis": axis_names, **axis_columns}
    if "scree" in result:
        tables["scree"] = {name: [entry[name] for entry in result["scree"]] for name in ("dimensions", "stress")}
    if "null_stresses" in result:
        tables["null_stresses"] = {"stress": result["null_stresses"]}
    return tables
