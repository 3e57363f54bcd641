"""What is fitted to a finished configuration: groups, metadata columns, abundance columns and ranked items."""

from typing import Any, NamedTuple

import numpy as np

from ordina.analyses.analysis import Cost
from ordina.analyses.inputs.design import Factor, StudyDesign
from ordina.analyses.inputs.metadata import Variable
from ordina.analyses.inputs.sources import ResolvedSource
from ordina.analyses.plot_factors import collect_plot_factors
from ordina.core.arrays import Float64Matrix
from ordina.core.dissimilarity.rankings.parsing import ParsedRankings
from ordina.core.errors import InputError, Notice, create_warning, format_values
from ordina.core.groups import combine_codes
from ordina.core.statistics.fits import compute_weighted_averages, expand_weighted_averages, fit_variables
from ordina.core.statistics.item_directions import fit_item_directions
from ordina.core.table.table import Table
from ordina.schemas.fits import Fit, ItemDirection, MetadataRequest

MAX_LABELED_COLUMNS = 60


class MetadataFits(NamedTuple):
    result: dict[str, Any]
    drawing: dict[str, Any]
    warnings: list[Notice]


class MetadataFitter:
    """Construction validates the request, so that invalid metadata is rejected before the ordination runs."""

    def __init__(self, request: MetadataRequest, resolved: ResolvedSource) -> None:
        self.resolved, self.design = resolved, StudyDesign(request, resolved)
        variables = self.design.variables
        self.group = Factor.from_variable(variables[request.group]) if request.group else None
        if self.group and (request.strata or request.plots):
            self.design.validate_predictors({self.group.column_name: combine_codes(self.group.codes)})
        if request.fit_columns is None:
            excluded_names = {column.name for column in request.get_design_columns()} - {request.group}
            names = [name for name in variables if name not in excluded_names]
            self.skipped_names = [name for name in names if name != request.group and _is_unique_text(variables[name])]
        else:
            names, self.skipped_names = list(dict.fromkeys(filter(None, [*request.fit_columns, request.group]))), []
        skipped_names = set(self.skipped_names)
        self.variables = [variables[name] for name in names if name not in skipped_names]
        self.options = request.model_dump(include={"group", "fit_columns"}, exclude_none=True)
        if names:
            self.options |= self.design.options
        elif fields := [field for field in ("permutations", "strata", "plots") if getattr(request, field)]:
            detail = f"`{fields[0]}` applies only to fitted columns. Send `metadata`, `group` or `fit_columns`."
            raise InputError(detail, field=fields[0])

    def add_cost(self, cost: Cost, dimension_count: int) -> Cost:
        """Add the cost of the fits. A column with missing cells may need its own permutations."""
        seconds, memory_bytes, permutation_count = 0.0, 0, self.design.scheme.max_count
        for index, variable in enumerate(self.variables):
            has_own_permutations = index == 0 or bool(np.isnan(variable.values).any())
            cell_seconds = (1e-10 if variable.column.type == "numeric" else 1e-9) + 3e-9 * has_own_permutations
            seconds += len(variable.values) * (3e-7 + cell_seconds * permutation_count * dimension_count)
            memory_bytes += 48 * len(variable.values) + 8 * permutation_count
        if rankings := self.resolved.rankings:
            seconds += 5e-9 * rankings.lists.items.size * (dimension_count + 2) ** 2
            memory_bytes += 32 * rankings.lists.item_count * (dimension_count + 2) ** 2
        return cost._replace(seconds=cost.seconds + seconds, memory_bytes=cost.memory_bytes + memory_bytes)

    def fit_configuration(self, coordinates: Float64Matrix) -> MetadataFits:
        """Fit everything to `coordinates`, which has shape (row_count, dimension_count)."""
        result, drawing, warnings = fits = MetadataFits({}, collect_plot_factors(self.resolved), [])
        if self.variables:
            result["fits"] = self._fit_variables(coordinates)
            warnings += _warn_incomplete_fits(result["fits"], len(coordinates))
        if self.skipped_names:
            message = f"Columns with a different text in every row are not fitted: {format_values(self.skipped_names)}."
            warnings.append(create_warning("not_fitted", message))
        if self.group:
            drawing["groups"] = self.group.describe_for_plot()
        if table := self.resolved.abundances:
            _add_column_positions(fits, table, coordinates)
        elif (table := self.resolved.compared_table) and table.values.min() >= 0:
            drawing["is_nonnegative"] = all(column.type == "numeric" for column in table.columns)
        if rankings := self.resolved.rankings:
            result["item_directions"] = _describe_item_directions(
                rankings, coordinates, self.resolved.options.get("unranked")
            )
        return fits

    def _fit_variables(self, coordinates: Float64Matrix) -> list[Fit]:
        is_numeric = np.array([variable.column.type == "numeric" for variable in self.variables])
        values = np.column_stack([variable.values for variable in self.variables])
        variable_fits, fits = fit_variables(coordinates, values, is_numeric, self.design.scheme), []
        for index, variable in enumerate(self.variables):
            row_count = int(np.count_nonzero(~np.isnan(variable.values)))
            fit = Fit(name=variable.column.name, rows=row_count, r_squared=None, p_value=None)
            if index in variable_fits:
                fit["r_squared"], fit["p_value"], position = variable_fits[index]
                if is_numeric[index]:
                    fit["direction"] = position.tolist()
                else:
                    fit["centroids"] = dict(zip(variable.encode_factor()[0], position.tolist(), strict=True))
            fits.append(fit)
        return fits


def _is_unique_text(variable: Variable) -> bool:
    """Return whether the column is an identifier, such as a barcode, whose centroids would be the points themselves."""
    if variable.column.type != "categorical":
        return False
    values = variable.values[~np.isnan(variable.values)]
    return 1 < len(values) == len(np.unique(values))


def _warn_incomplete_fits(fits: list[Fit], row_count: int) -> list[Notice]:
    fitted = [fit for fit in fits if fit["r_squared"] is not None]
    findings = [
        (
            "not_fitted",
            "Columns that do not vary on the map have no fit",
            [fit for fit in fits if fit["r_squared"] is None],
        ),
        (
            "missing_metadata",
            "Columns with missing cells are fitted over the rows that have a value",
            [fit for fit in fitted if fit["rows"] < row_count],
        ),
        (
            "untestable_terms",
            "Columns that vary within `plots`, or are constant within `strata`, have no p-value",
            [fit for fit in fitted if fit["p_value"] is None],
        ),
    ]
    return [
        create_warning(code, f"{message}: {format_values([fit['name'] for fit in affected_fits])}.")
        for code, message, affected_fits in findings
        if affected_fits
    ]


def _add_column_positions(fits: MetadataFits, table: Table, coordinates: Float64Matrix) -> None:
    """Add the weighted average and the expanded score of each column that occurs, and the most abundant's names."""
    positions, totals = compute_weighted_averages(coordinates, table.values)
    occurring_columns = np.flatnonzero(np.isfinite(positions).all(axis=1) & np.isfinite(totals))
    names = [table.columns[index].name for index in occurring_columns.tolist()]
    positions, totals = positions[occurring_columns], totals[occurring_columns]
    fits.result["column_positions"] = dict(zip(names, positions.tolist(), strict=True))
    fits.drawing["main_columns"] = [names[index] for index in np.argsort(-totals, kind="stable")[:MAX_LABELED_COLUMNS]]
    if names:
        row_totals = table.values.sum(axis=1, where=table.values > 0)
        scores = expand_weighted_averages(positions, totals, coordinates, row_totals)
        fits.result["column_scores"] = dict(zip(names, scores.tolist(), strict=True))


def _describe_item_directions(
    rankings: ParsedRankings, coordinates: Float64Matrix, unranked: str | None
) -> list[ItemDirection]:
    fits = fit_item_directions(coordinates, rankings.lists, has_unranked_last=unranked == "last")
    return [
        ItemDirection(name=str(rankings.item_names[item]), r_squared=r_squared, direction=direction)
        for item, r_squared, direction in zip(*(values.tolist() for values in fits), strict=True)
    ]
