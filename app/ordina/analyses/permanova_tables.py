"""The tables of a PERMANOVA result. A stored result of format 1 has no `terms`, `confounders` or plot data."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.permutation_results import convert_records, get_design_tables
from ordina.io.table_writers import ResultTable, write_table_csv
from ordina.io.writers import write_npy

STATISTIC_NAMES = ("f", "r_squared", "p_value")
TERM_COLUMN_NAMES = ("term", "degrees_of_freedom", "sum_of_squares", "r_squared", "f", "p_value")


def get_permanova_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    result = output.result
    tables = {"terms": convert_records(_build_term_records(result), TERM_COLUMN_NAMES)} | get_design_tables(output)
    if dispersion := result.get("dispersion"):
        tables["dispersion"] = convert_records([dispersion], ["f", "p_value"])
        if "pairwise" in dispersion:
            tables["pairwise_dispersion"] = convert_records(dispersion["pairwise"])
        ordination = tables.pop("ordination", {"id": result["ids"]})
        tables["ordination"] = {**ordination, "distance_to_median": dispersion["distances"]}
    return tables


def write_permanova_csv(output: AnalysisOutput) -> Iterable[bytes]:
    return write_table_csv(_build_test_table(output.result))


def write_permanova_npy(output: AnalysisOutput) -> Iterable[bytes]:
    table = _build_test_table(output.result)
    return write_npy(np.column_stack([np.array(table[name], dtype=np.float64) for name in STATISTIC_NAMES]))


def _build_term_records(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the analysis of variance: a record for each term, the residual and the total."""
    freedom, sums = result["degrees_of_freedom"], result["sums_of_squares"]

    def build_record(name: str, *parts: str, **statistics: float | None) -> dict[str, Any]:
        totals = {"degrees_of_freedom": sum(map(freedom.get, parts)), "sum_of_squares": sum(map(sums.get, parts))}
        return {"term": name, **totals, **statistics}

    terms = [term | {"term": term["name"]} for term in result.get("terms", ())] or [
        build_record(result["options"]["group"], "between", **{name: result[name] for name in STATISTIC_NAMES})
    ]
    residual = build_record("Residual", "within", r_squared=1 - result["r_squared"])
    return [*terms, residual, build_record("Total", "between", "within", r_squared=1.0)]


def _build_test_table(result: Mapping[str, Any]) -> ResultTable:
    """Return every test in one table, which has only F, R² and p for a request without `terms` and `pairwise`."""
    dispersions = [result["dispersion"] | {"test": "dispersion"}] if "dispersion" in result else []
    if "terms" not in result["options"] and "pairwise" not in result:
        return convert_records([{**result, "test": "permanova"}, *dispersions], ["test", *STATISTIC_NAMES])
    group_records = [*dispersions, *(pair | {"test": "pairwise"} for pair in result.get("pairwise", ()))]
    group_records += [
        pair | {"test": "pairwise_dispersion"} for each in dispersions for pair in each.get("pairwise", ())
    ]
    records = [record | {"test": "permanova"} for record in _build_term_records(result)]
    records += [record | {"term": result["group_column"]} for record in group_records]
    pair_column_names = ("first", "second", "adjusted_p_value") if "pairwise" in result else ()
    return convert_records(records, ["test", *TERM_COLUMN_NAMES, *pair_column_names])
