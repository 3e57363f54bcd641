"""The check for metadata columns that are confounded with a tested column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.analyses.inputs.design import Factor, StudyDesign
from ordina.analyses.inputs.metadata import Variable
from ordina.core.arrays import Float64Vector, Int64Vector
from ordina.core.errors import Notice, create_warning, format_value, format_values
from ordina.core.groups import combine_codes
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.statistics.confounding import DesignVariable, detect_confounding
from ordina.schemas.design import Confounder

FALSE_ALARM_RATE = 0.01  # For each criterion, over all the columns of a randomized design.
MAX_REPORTED_LEVELS = 100
MAX_WARNING_COUNT = 10


def find_confounders(
    design: StudyDesign, factors: Mapping[str, Int64Vector], covariates: Mapping[str, Float64Vector]
) -> list[Confounder]:
    """Compare each metadata column outside the design with each tested column. The strongest relation is first."""
    predictors: dict[str, NDArray[Any]] = {**factors, **covariates}
    predictors = {name: values for name, values in predictors.items() if design.scheme.varies_within_strata(values)}
    design_names, scheme = {column.name for column in design.request.get_design_columns()}, design.scheme
    variables = [variable for name, variable in design.variables.items() if name not in design_names]
    confounders = []
    for variable in variables:
        get_progress_monitor().raise_if_cancelled()
        codes, rows = combine_codes(variable.values), np.flatnonzero(~np.isnan(variable.values))
        if not len(rows) or not scheme.select_rows(rows).varies_within_strata(codes[rows]):
            continue  # The permutations preserve this column, so it cannot bias them.
        if scheme.plots is not None and not scheme.varies_within_plots(codes):
            rows = rows[np.unique(scheme.plots[rows], return_index=True)[1]]
        max_p_value = FALSE_ALARM_RATE / (len(variables) * len(predictors))
        for name, values in predictors.items():
            is_factor = name in factors
            predictor = DesignVariable(combine_codes(values[rows]) if is_factor else values[rows], is_factor)
            if confounder := _check_column(variable, rows, name, predictor, max_p_value):
                confounders.append(confounder)
    return sorted(confounders, key=lambda confounder: -confounder["r_squared"])


def estimate_design_check_seconds(design: StudyDesign, predictor_count: int) -> float:
    return len(design.variables) * predictor_count * (1e-4 + 3e-7 * len(design.ids))


def _check_column(
    variable: Variable, rows: Int64Vector, term_name: str, predictor: DesignVariable, max_p_value: float
) -> Confounder | None:
    """A numeric column is tried both as a factor, since runs and plates are often numbered, and as a measurement."""
    values = variable.values[rows]
    confounding = detect_confounding(predictor, DesignVariable(combine_codes(values), True), max_p_value)
    is_serial_number = bool((np.diff(np.sort(values)) == 1).all())
    if confounding is None and variable.column.type == "numeric" and not is_serial_number:
        confounding = detect_confounding(predictor, DesignVariable(values, False), max_p_value)
    if confounding is None:
        return None
    level_names = Factor.from_variable(variable).level_names
    levels = [level_names[code] for code in confounding.single_group_levels[:MAX_REPORTED_LEVELS]]
    return Confounder(
        name=variable.column.name, term=term_name, kind=confounding.kind, r_squared=confounding.r_squared, levels=levels
    )


def warn_confounders(confounders: list[Confounder]) -> list[Notice]:
    return [create_warning("confounded_design", _describe_confounder(each)) for each in confounders[:MAX_WARNING_COUNT]]


def _describe_confounder(confounder: Confounder) -> str:
    name, term = format_value(confounder["name"]), format_value(confounder["term"])
    match confounder["kind"]:
        case "nested":
            return (
                f"Each level of {name} has a single value of {term}, so an effect of {name} would appear as one of "
                f"{term}. If its levels are the units that were treated or sampled, name it as `plots`."
            )
        case "partly_nested":
            finding = f"Column {name} has levels ({format_values(confounder['levels'])}) with only one group of"
        case _:
            finding = f"Column {name} shares {confounder['r_squared']:.0%} of its variance with"
    return (
        f"{finding} {term}, so an effect of {name} could appear as one of {term}. To adjust for it, list it first in "
        "PERMANOVA's `terms`."
    )
