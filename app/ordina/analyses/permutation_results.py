"""The parts of a result, its tables and its plot data that the permutation tests share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.inputs.design import Factor
from ordina.core.errors import InputError, LimitError, Notice, create_warning, format_value, format_values
from ordina.core.statistics.pairwise import PairComparison
from ordina.core.statistics.permutations import Permutations
from ordina.io.table_writers import ResultTable
from ordina.plots.wording import SIGNIFICANCE_LEVEL
from ordina.schemas.design import Group, PairwiseOptions

MAX_PAIRWISE_GROUP_COUNT = 100
EXAMPLE_OBSERVATIONS = {
    "columns": [{"name": "sedge"}, {"name": "clover"}, {"name": "thyme"}, {"name": "soil"}],
    "rows": [
        [9, 2, 0, "wet"],
        [7, 4, 1, "wet"],
        [12, 1, 0, "wet"],
        [6, 6, 1, "wet"],
        [1, 5, 8, "dry"],
        [0, 3, 11, "dry"],
        [2, 8, 6, "dry"],
        [0, 4, 7, "dry"],
    ],
}


def resolve_pairwise_options(request: PairwiseOptions, group: Factor | None) -> dict[str, Any]:
    if not request.pairwise or group is None:
        if request.p_adjustment:
            raise InputError("`p_adjustment` applies only with `pairwise`.", field="p_adjustment")
        return {}
    validate_pairwise_group_count(group, "pairwise")
    return {"pairwise": True, "p_adjustment": request.p_adjustment or "holm"}


def validate_pairwise_group_count(group: Factor, field: str) -> None:
    if len(group.level_names) > MAX_PAIRWISE_GROUP_COUNT:
        raise LimitError(
            f"Column {format_value(group.column_name)} has {len(group.level_names):,} groups, and `{field}` compares "
            f"at most {MAX_PAIRWISE_GROUP_COUNT}. Set it to false, or select fewer groups.",
            field=field,
        )


def estimate_pairwise_work(group: Factor) -> float:
    """Return the work of testing each two groups, as a multiple of that of one test of all rows."""
    sizes = group.level_sizes
    overhead = len(sizes) ** 2 * 200**2 / 2  # The fixed cost of a test is about that of one of 200 rows.
    return 1 + float((len(sizes) - 2) * (sizes @ sizes) + overhead) / max(len(group.codes), 200) ** 2


def describe_permutations(permutations: Permutations, warnings: list[Notice]) -> dict[str, Any]:
    """Return the result fields about the permutations, and append to `warnings` if there are too few for a test."""
    arrangement_count = permutations.count + 1
    if permutations.is_exact and arrangement_count * SIGNIFICANCE_LEVEL <= 1:
        message = (
            f"The design has only {arrangement_count} distinct arrangements, so the p-value is at least "
            f"{1 / arrangement_count:.3g} for an effect of any size."
        )
        warnings.append(create_warning("few_arrangements", message))
    return {"exact": permutations.is_exact, "permutation_count": permutations.count}


def describe_groups(group: Factor) -> list[Group]:
    return [
        Group(name=name, rows=size) for name, size in zip(group.level_names, group.level_sizes.tolist(), strict=True)
    ]


def describe_pairs(
    comparisons: Sequence[PairComparison], group: Factor, statistic_names: Sequence[str]
) -> list[dict[str, Any]]:
    return [
        {
            "first": group.level_names[first],
            "second": group.level_names[second],
            **(test.statistics if test else dict.fromkeys(statistic_names)),
            "p_value": test.p_value if test else None,
            "adjusted_p_value": adjusted_p_value,
            "exact": bool(test and test.is_exact),
        }
        for first, second, test, adjusted_p_value in comparisons
    ]


def warn_untested_pairs(pairs: Sequence[Mapping[str, Any]]) -> list[Notice]:
    if not (names := [f"{pair['first']} and {pair['second']}" for pair in pairs if pair["p_value"] is None]):
        return []
    message = (
        f"These groups cannot be compared: {format_values(names)}. They have too few rows, are identical, share no "
        "stratum, or differ only as other terms do."
    )
    return [create_warning("untested_pairs", message)]


def convert_records(records: Sequence[Mapping[str, Any]], column_names: Sequence[str] | None = None) -> ResultTable:
    """Convert records to a table, by default with the keys of the first. An absent key gives an empty cell."""
    return {name: [record.get(name) for record in records] for name in column_names or records[0]}


def get_design_tables(output: AnalysisOutput) -> dict[str, ResultTable]:
    """Return those of the tables `pairwise`, `groups`, `confounders` and `ordination` for which `output` has data."""
    result, drawing = output.result, output.drawing
    tables = {name: convert_records(result[name]) for name in ("pairwise", "groups") if result.get(name)}
    if confounders := result.get("confounders"):
        tables["confounders"] = convert_records([each | {"levels": "; ".join(each["levels"])} for each in confounders])
    if "points" in drawing:
        columns: dict[str, Any] = {"id": result["ids"]}
        if groups := drawing.get("groups"):
            columns["group"] = [groups["names"][code] for code in groups["codes"]]
        tables["ordination"] = columns | {
            f"PCo{axis}": np.array(values) for axis, values in enumerate(drawing["points"].T, 1)
        }
    return tables
