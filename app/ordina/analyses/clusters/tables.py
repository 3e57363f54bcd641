"""The tables of a clusters result or prediction. A stored result of format 1 has no profiles or coordinates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.consensus_summaries import tabulate_items
from ordina.io.table_writers import ResultTable
from ordina.io.writers import write_npy

QUERY_FIELDS = {
    "id": "query_ids",
    "cluster": "query_labels",
    "distance": "query_distances",
    "runner_up": "query_runner_up_labels",
    "runner_up_distance": "query_runner_up_distances",
}
OPTIONAL_CLUSTER_FIELDS = {"stability": "stability", "medoid": "medoids"}
PROFILE_COLUMNS = ("cluster", "column", "level", "value", "overall", "effect_size")


def get_cluster_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    """The main table has the queries if there are any, and otherwise the rows."""
    result, tables = output.result, dict[str, ResultTable]()
    if "query_labels" in result:
        tables["queries"] = {column: result[field] for column, field in QUERY_FIELDS.items()}
    if "labels" not in result:
        return tables
    tables["rows"] = {
        "id": result["ids"],
        "cluster": result["labels"],
        "silhouette": result["point_silhouettes"],
        **{f"axis{axis}": values for axis, values in enumerate(np.transpose(result.get("coordinates", ())), 1)},
    }
    profiles = result.get("profiles", ())
    tables["clusters"] = {
        "cluster": np.arange(result["clusters"]),
        "size": result["sizes"],
        **({"weight": [profile["weight"] for profile in profiles]} if profiles else {}),
        **{column: result[field] for column, field in OPTIONAL_CLUSTER_FIELDS.items() if field in result},
    }
    if profile_rows := [row for cluster, profile in enumerate(profiles) for row in _tabulate_profile(cluster, profile)]:
        tables["profiles"] = dict(zip(PROFILE_COLUMNS, zip(*profile_rows, strict=True), strict=True))
    if "items" in result:
        consensuses = [profile["consensus"] for profile in profiles]
        clusters = np.repeat(np.arange(len(profiles)), len(result["items"]))
        tables["consensus"] = {"cluster": clusters, **tabulate_items(result["items"], consensuses)}
    if candidates := result.get("candidates"):
        tables["candidates"] = {name: [candidate[name] for candidate in candidates] for name in candidates[0]}
    return tables


def write_labels_npy(output: AnalysisOutput) -> Iterable[bytes]:
    return write_npy(output.result["query_labels" if "query_labels" in output.result else "labels"])


def _tabulate_profile(cluster: int, profile: Mapping[str, Any]) -> Iterable[Sequence[Any]]:
    """Yield a row for each mean, and for each level of a categorical column."""
    for column in profile["columns"]:
        if "mean" in column:
            yield cluster, column["name"], None, column["mean"], column["overall_mean"], column["effect_size"]
            continue
        for level, fraction in column["fractions"].items():
            effect_size = column["effect_size"] if level == column.get("level") else None
            yield cluster, column["name"], level, fraction, column["overall_fractions"][level], effect_size
