"""The design of a study: the factors that a test compares, and the permutations that its null hypothesis allows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordina.analyses.inputs.metadata import Variable
from ordina.analyses.inputs.rows import ResolvedRows
from ordina.core.arrays import Int64Vector
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.core.groups import find_varying_rows
from ordina.core.statistics.permutations import PermutationScheme
from ordina.core.statistics.within_group_sums import MAX_GROUP_COUNT
from ordina.schemas.design import DEFAULT_PERMUTATIONS, PermutationRequest

# The fractions of a test's progress at which its permutations start and end.
PERMUTATION_PROGRESS_RANGE = (0.1, 0.7)


class Factor(NamedTuple):
    column_name: str
    level_names: list[str]
    codes: Int64Vector  # Each row's index into `level_names`, or −1 where it is missing.

    @classmethod
    def from_variable(cls, variable: Variable) -> Factor:
        """Each distinct value of a numeric column is a level."""
        if variable.column.type != "numeric":
            return cls(variable.column.name, *variable.encode_factor())
        values, codes = np.unique(variable.values, return_inverse=True)
        level_names = [repr(value + 0.0).removesuffix(".0") for value in values[~np.isnan(values)].tolist()]
        return cls(variable.column.name, level_names, np.where(np.isnan(variable.values), -1, codes))

    @property
    def level_sizes(self) -> Int64Vector:
        return np.bincount(self.codes)

    def describe_for_plot(self) -> dict[str, Any]:
        return {"column": self.column_name, "names": self.level_names, "codes": self.codes}


class StudyDesign:
    """The design columns of a request. Construction validates `strata` and `plots`."""

    def __init__(self, request: PermutationRequest, resolved: ResolvedRows) -> None:
        self.request, self.ids, self.variables = request, resolved.ids, resolved.metadata.variables
        strata = (
            self.get_factor(request.strata, "strata").codes if request.strata else np.zeros(len(self.ids), np.int64)
        )
        plots = self._resolve_plots(request.plots, strata) if request.plots else None
        count = request.permutations or DEFAULT_PERMUTATIONS
        self.scheme = PermutationScheme(count, request.seed, strata, plots, PERMUTATION_PROGRESS_RANGE)
        self.options = request.model_dump(include={"strata", "plots", "seed"}, exclude_none=True)
        self.options["permutations"] = count

    def get_complete_variable(self, name: str, field: str) -> Variable:
        """Return the design column that the request's `field` names, which must have a value in every row."""
        variable = self.variables[name]
        if missing_ids := [self.ids[row] for row in np.flatnonzero(np.isnan(variable.values)).tolist()]:
            conditions = [*(self.request.where or ()), f"`{name}` is not missing"]
            raise InputError(
                f"Column {format_value(name)} is missing for {format_values(missing_ids)}. Supply the values, or "
                "remove those rows.",
                field=field,
                row=missing_ids[0],
                column=name,
                suggestions=[
                    Suggestion(message="Leave out the rows that have no value", options={"where": conditions})
                ],
            )
        return variable

    def get_factor(self, name: str, field: str) -> Factor:
        return Factor.from_variable(self.get_complete_variable(name, field))

    def get_tested_factor(self, name: str, field: str) -> Factor:
        """Return a factor that has at least two groups, one of them with replicates."""
        factor = self.get_factor(name, field)
        row_count, group_count = len(self.ids), len(factor.level_names)
        if not 2 <= group_count <= min(row_count - 1, MAX_GROUP_COUNT):
            raise InputError(
                f"Column {format_value(name)} splits {row_count:,} rows into {group_count:,} "
                f"group{'s' * (group_count > 1)}. Name a column with 2 to {MAX_GROUP_COUNT:,} groups, at least one of "
                "which has several rows.",
                field=field,
                column=name,
            )
        return factor

    def resolve_group(self, name: str) -> Factor:
        """Return the `group` of a one-factor test, validated against `strata` and `plots`."""
        factor = self.get_tested_factor(name, "group")
        self.validate_predictors({name: factor.codes})
        return factor

    def validate_predictors(self, predictors: Mapping[str, NDArray[Any]]) -> None:
        """Require each tested column to be constant within plots, and at least one to vary within a stratum."""
        request, scheme = self.request, self.scheme
        for name, values in predictors.items():
            if scheme.varies_within_plots(values):
                options = {"strata": request.plots, "plots": None}
                raise InputError(
                    f"Column {format_value(name)} varies within the plots of {format_value(request.plots)}, so "
                    "permuting whole plots cannot test it. Test it in a separate request, with the plots as `strata`.",
                    field="plots",
                    column=name,
                    suggestions=[Suggestion(message="Permute rows within each plot", options=options)],
                )
        if any(map(scheme.varies_within_strata, predictors.values())):
            return
        detail = (
            f"{format_values(list(predictors))} is constant within each stratum of {format_value(request.strata)}, so "
            "permuting within strata changes nothing. If treatments were applied to whole strata, name that column as "
            "`plots` instead."
        )
        suggestions = []
        if np.ptp(np.bincount(scheme.strata)):
            detail += " Plots must have equal sizes, so first select equally many rows of each, or pool each into one."
        else:
            options = {"plots": request.strata, "strata": None}
            suggestions.append(Suggestion(message="Permute whole plots", options=options))
        raise InputError(detail, field="strata", suggestions=suggestions)

    def validate_exchangeable_rows(self) -> None:
        """Require at least three rows, and a stratum with several units, for a test that has no predictor."""
        if len(self.ids) < 3:
            raise InputError(f"The test needs at least 3 rows, and the input has {len(self.ids)}.")
        units = np.arange(len(self.ids)) if self.scheme.plots is None else self.scheme.plots
        if not self.scheme.varies_within_strata(units):
            raise InputError(
                "No stratum has more than one row or plot, so there is nothing to permute.",
                field="strata" if self.request.strata else "plots",
            )

    def _resolve_plots(self, name: str, strata: Int64Vector) -> Int64Vector:
        plots = self.get_factor(name, "plots")
        sizes = plots.level_sizes
        if sizes.min() < sizes.max():
            smallest, largest = (format_value(plots.level_names[index]) for index in (sizes.argmin(), sizes.argmax()))
            raise InputError(
                f"Plots must have equal sizes, but in column {format_value(name)}, {smallest} has {sizes.min():,} rows "
                f"and {largest} has {sizes.max():,}. Select equally many rows of each plot, or pool each into one row.",
                field="plots",
                column=name,
            )
        if len(rows := np.flatnonzero(find_varying_rows(strata, plots.codes))):
            raise InputError(
                f"Plot {format_value(plots.level_names[plots.codes[rows[0]]])} of column {format_value(name)} occurs "
                f"in several strata of {format_value(self.request.strata)}. Each plot must lie in one stratum; if "
                "these are different plots, give them different names.",
                field="plots",
                row=self.ids[rows[0]],
                column=name,
            )
        return plots.codes
