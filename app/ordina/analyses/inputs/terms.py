"""Conversion of a PERMANOVA request's `group` and `terms` to a linear model."""

from typing import NamedTuple

import numpy as np

from ordina.analyses.inputs.design import Factor, StudyDesign
from ordina.analyses.inputs.metadata import Variable
from ordina.core.errors import InputError, LimitError, Notice, Suggestion, create_warning, format_value, format_values
from ordina.core.statistics.model_matrix import LinearModel, Term
from ordina.schemas.permanova import PermanovaRequest

MAX_MODEL_COLUMN_COUNT = 2000  # The decomposition of the model matrix cannot be cancelled, and takes seconds here.


class ResolvedModel(NamedTuple):
    model: LinearModel
    term_names: dict[Term, str]
    group: Factor | None  # The factor whose groups are summarized and compared.
    column_count: int  # Of the model matrix, or 0 for a single factor, which needs none.
    warnings: list[Notice]


def resolve_model(request: PermanovaRequest, design: StudyDesign) -> ResolvedModel:
    """Decide which columns are factors and which are covariates, and validate them against the design."""
    terms = request.get_model_terms()
    if not terms:
        raise InputError("Name the column to test as `group`, or list the model's `terms`.", field="group")
    fields = {name: "group" if name == request.group else "terms" for term in terms for name in term}
    _validate_type_options(request, list(fields))
    variables = {name: design.get_complete_variable(name, field) for name, field in fields.items()}
    decisions = {name: _is_factor(variable, request) for name, variable in variables.items()}
    if ambiguous_names := [name for name, is_factor in decisions.items() if is_factor is None]:
        raise _create_ambiguity_error(ambiguous_names, request)
    factors = {name: design.get_tested_factor(name, fields[name]) for name in fields if decisions[name]}
    covariates = {name: variable.values for name, variable in variables.items() if name not in factors}
    for name, values in covariates.items():
        if values.min() == values.max():
            raise InputError(f"Column {format_value(name)} is constant.", field=fields[name], column=name)
    term_names = {frozenset(term): ":".join(term) for term in terms}
    model = LinearModel(list(term_names), {name: factor.codes for name, factor in factors.items()}, covariates)
    design.validate_predictors(model.factors | model.covariates)
    column_count = sum(map(model.count_columns, model.terms)) if covariates or len(terms) > 1 else 0
    if column_count > MAX_MODEL_COLUMN_COUNT:
        raise LimitError(
            f"The model has {column_count:,} columns, and the limit is {MAX_MODEL_COLUMN_COUNT:,}. Remove a term with "
            "many levels; blocks can be `strata` without being a term.",
            field="terms",
        )
    group = _select_group(
        request, design, [factors[term[0]] for term in terms if len(term) == 1 and term[0] in factors]
    )
    warnings = []
    if request.group in covariates and not _is_declared_covariate(variables[request.group], request):
        message = (
            f"Column {format_value(request.group)} is numeric and has values that occur only once, so it was tested as "
            "a covariate. If its values are category codes, list it in `factors`."
        )
        warnings.append(create_warning("group_is_covariate", message))
    return ResolvedModel(model, term_names, group, column_count, warnings)


def _validate_type_options(request: PermanovaRequest, model_names: list[str]) -> None:
    for field, names in (("factors", request.factors), ("covariates", request.covariates)):
        for name in names or ():
            if name not in model_names:
                detail = (
                    f"`{field}` lists {format_value(name)}, but the model's columns are {format_values(model_names)}."
                )
                raise InputError(detail, field=field, column=name)
            if field == "covariates" and name in (request.factors or ()):
                raise InputError(
                    f"{format_value(name)} is in both `factors` and `covariates`.", field=field, column=name
                )


def _is_declared_covariate(variable: Variable, request: PermanovaRequest) -> bool:
    return variable.is_type_declared or variable.column.name in (request.covariates or ())


def _is_factor(variable: Variable, request: PermanovaRequest) -> bool | None:
    """Return whether the column is a factor, or None if its numbers may be either codes or measurements."""
    name = variable.column.name
    if variable.column.type != "numeric":
        if name in (request.covariates or ()):
            detail = f"Column {format_value(name)} is {variable.column.type}, and `covariates` must be numeric."
            raise InputError(detail, field="covariates", column=name)
        return True
    if _is_declared_covariate(variable, request):
        return False
    value_counts = np.unique_counts(variable.values).counts
    if len(value_counts) <= 2:  # Both readings give the same test.
        return True
    if value_counts.min() == 1:
        return False
    return True if name == request.group else None


def _create_ambiguity_error(names: list[str], request: PermanovaRequest) -> InputError:
    """Offer both readings for all the columns, and for several columns also each single covariate among factors."""

    def suggest_covariates(message: str, covariates: list[str]) -> Suggestion:
        factors = [name for name in names if name not in covariates]
        options = {
            "factors": [*(request.factors or ()), *factors],
            "covariates": [*(request.covariates or ()), *covariates],
        }
        return Suggestion(message=message, options={field: value for field, value in options.items() if value})

    suggestions = [
        suggest_covariates("The numbers are category codes", []),
        suggest_covariates("The numbers are measurements", names),
    ]
    if len(names) > 1:
        suggestions += [suggest_covariates(f"Only {format_value(name)} is a measurement", [name]) for name in names]
    return InputError(
        f"Every value of {format_values(names)} recurs, so the numbers may be category codes or measurements. List "
        "each such column in `factors` or in `covariates`.",
        field="terms",
        column=names[0],
        suggestions=suggestions,
    )


def _select_group(request: PermanovaRequest, design: StudyDesign, main_effects: list[Factor]) -> Factor | None:
    """Return the factor that `group` names, or by default the last one that the permutations can test."""
    candidates = [
        factor
        for factor in main_effects
        if request.group in (None, factor.column_name) and design.scheme.varies_within_strata(factor.codes)
    ]
    if request.pairwise and not candidates:
        raise InputError(
            "`pairwise` compares the groups of a factor, which must be a main effect and vary within strata. Name one "
            "as `group`, and list it in `factors` if it is numeric.",
            field="pairwise",
        )
    return candidates[-1] if candidates else None
