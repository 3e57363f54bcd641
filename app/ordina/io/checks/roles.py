"""Checks for columns that are not variables: row numbers, ids, totals, survey weights and labels of the design."""

import re
from collections.abc import Sequence

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.io.checks.table import CheckedTable, Problem
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import is_id_column_name, is_row_label_name, is_row_number_name, is_total_label
from ordina.io.inference.frame import Frame

SAMPLE_ROW_COUNT, SAMPLE_CELL_COUNT = 100, 2**17
MIN_INCREASING_ROW_COUNT = 10
MIN_TOTAL_ROW_COUNT, MIN_TOTAL_TERM_COUNT = 5, 3  # For a column of sums that is not named as one.
MAX_NESTING_PROBABILITY = 0.01
MAX_SCALE_VALUE = 10
_SURVEY_WEIGHT_NAME = re.compile(
    r"(survey|sampl(e|ing)|design|case|respondent|resp|final|post\W?strat\w*|rak(ed|ing)|rim|pop(ulation)?|person"
    r"|household|hh|analysis|calibrat\w+|p|d|an|f)[\W_]?(weights?|wgt|wght|wt)\d*"
    r"|(weights?|wgt|wght|wt)[\W_]?(final|factor|var(iable)?|survey|sampl(e|ing)|raked|pop|nat(ional)?)|pspwght|wtss\w*"
    r"|weighting|wgt|wght",
    re.IGNORECASE,
)
_WEIGHT_NAME = re.compile(r"(weights?|wt|wts|gewicht|poids|peso)([\W_]?w?\d+)?", re.IGNORECASE)
_SORTED_VARIABLE_NAME = re.compile(r"(age|height|length|depth|temp\w*|dose|conc\w*|speed|size)\b.*", re.IGNORECASE)
_DESIGN_LABEL_NAME = re.compile(
    r"(block|plot|site|transect|batch|cage|tank|pen|subject|cluster|group|treatment)\b.*", re.I
)


def find_row_number_columns(frame: Frame, context: ParseContext) -> list[int]:
    """Report and return the undeclared columns that count up from 0 or 1, and come first or are named as counters."""
    body = frame.body
    if not frame.is_inferred or body.column_count == 1 or body.row_count == 1:
        return []
    candidates = np.flatnonzero((body.numbers[0] == 0) | (body.numbers[0] == 1))
    candidates = candidates[body.numbers[-1, candidates] == body.numbers[0, candidates] + body.row_count - 1]
    selected_names = set(context.usage.select_names(frame.names)) if len(candidates) else set()
    removed_columns, columns = [], []
    for column in candidates.tolist():
        name, numbers = frame.names[column], body.numbers[:, column]
        is_sequence = (numbers == numbers[0] + np.arange(body.row_count)).all()
        if column == frame.id_column or column in frame.specs or not is_sequence or name not in selected_names:
            continue
        is_first = column == 0 and (numbers[0] == 1 or body.row_count > 5)
        is_resaved = name == "X" and frame.unnamed_columns == [0]  # R's read.csv names an unnamed column X.
        if is_first and 0 in frame.unnamed_columns and frame.id_column is not None:
            context.add_warning("row_numbers", "The first column has no name and holds row numbers. It was excluded.")
            removed_columns.append(column)
        elif is_first or is_resaved or is_row_number_name(name) or is_row_label_name(name):
            columns.append(column)
    if columns:
        context.problems.append(_create_id_error(frame, context, columns, "counts the rows, so it may not be data."))
    return removed_columns + columns


def check_row_numbers(table: CheckedTable) -> None:
    columns = find_row_number_columns(table.frame, table.context)
    table.is_removed[[table.columns.index(column) for column in columns]] = True


def check_increasing_integers(table: CheckedTable) -> Problem | None:
    """A first column of unique increasing integers may hold ids, if no other column does."""
    frame, values = table.frame, table.grid.values[:, 0]
    has_ids = frame.id_column is not None or table.context.options.id_column is not None
    if has_ids or table.row_count < MIN_INCREASING_ROW_COUNT or len(table.columns) < 2 or table.columns[0] != 0:
        return None
    if not (table.is_open_number[0] and table.is_undeclared[0] and (values[1:] > values[:-1]).all()):
        return None
    if (values % 1).any():
        return None
    reason = f"holds unique integers that increase from {values[0]:.0f} to {values[-1]:.0f}, so it may hold ids."
    error = _create_id_error(frame, table.context, [0], reason)
    is_sorted_variable = len(table.columns) == 2 or _SORTED_VARIABLE_NAME.fullmatch(table.names[0])
    if is_sorted_variable and not table.context.usage.is_abundance:
        error.errors[0]["suggestions"].reverse()
    return Problem(error, [0])


def check_second_ids(table: CheckedTable) -> Problem | None:
    """A column of integers that is named as ids are, beside the id column."""
    named = table.find_named(table.is_open_number & table.is_undeclared, is_id_column_name, "id name")
    if not (indices := [index for index in named if (table.grid.values[:SAMPLE_ROW_COUNT, index] % 1 == 0).all()]):
        return None
    suggestions = [
        *table.suggest_ignoring(indices),
        *table.suggest_categories("The numbers are categories", indices),
        table.suggest_type("The numbers are measurements", indices, "numeric"),
    ]
    return table.create_problem(indices, "is named as ids are, so its numbers may not be measurements.", suggestions)


def check_zero_padded_codes(table: CheckedTable) -> Problem | None:
    """Numbers such as 01067 are codes."""
    body = table.frame.body
    is_candidate = (table.is_selected & ~table.has_problem & table.is_untyped).tolist()
    candidates = [index for index in table.reader.text_cells if is_candidate[index] and index not in table.grid.labels]
    if not candidates:
        return None
    is_padded_text = np.array([text[:1] == "0" and len(text) > 2 and text.isdigit() for text in body.texts])
    codes = body.codes[:, [table.columns[index] for index in candidates]]
    is_padded = is_padded_text[codes]
    if not len(positions := np.flatnonzero(is_padded.any(axis=0))):
        return None
    indices, cell = [candidates[i] for i in positions], body.texts[codes[is_padded[:, positions[0]], positions[0]][0]]
    suggestions = [
        *table.suggest_categories("The codes are categories", indices),
        *table.suggest_ignoring(indices),
        table.suggest_type("The cells are measurements", indices, "numeric"),
    ]
    return table.create_problem(indices, "which looks like a code and not a measurement.", suggestions, cell)


def check_total_columns(table: CheckedTable) -> Problem | None:
    """A column is named as a total and sums its neighbours, or comes first or last and sums all the others."""
    is_number = table.is_open_number
    numeric_indices = np.flatnonzero(is_number)
    if len(numeric_indices) < 3:
        return None
    is_candidate = is_number & table.is_undeclared
    named = table.find_named(is_candidate, _is_total_name, "tot sum somme gesamt mean average mittelwert")
    row_count = max(min(SAMPLE_ROW_COUNT, SAMPLE_CELL_COUNT // len(numeric_indices)), 2 * MIN_TOTAL_ROW_COUNT)
    sample = table.grid.values[:row_count, numeric_indices]
    indices = []
    for index in sorted({*named, *(int(index) for index in numeric_indices[[0, -1]] if is_candidate[index])}):
        position = int(np.searchsorted(numeric_indices, index))
        totals = sample[:, [position]]
        if index not in named and (len(sample) < MIN_TOTAL_ROW_COUNT or len(np.unique(totals)) < 3):
            continue
        sides = (sample[:, :position][:, ::-1], sample[:, position + 1 :])
        if index in named:  # The sums of the 2, 3, … nearest columns on one side.
            sums = [np.nancumsum(terms, axis=1)[:, 1:] for terms in sides]
        else:
            sums = [np.nansum(terms, axis=1)[:, None] for terms in sides if terms.shape[1] >= MIN_TOTAL_TERM_COUNT]
        tolerance = 1e-3 if index in named else 1e-9
        if any((np.abs(side - totals) <= tolerance * np.abs(totals)).all(axis=0).any() for side in sums):
            indices.append(index)
    if not indices:
        return None
    suggestions = [*table.suggest_ignoring(indices), table.suggest_type("The totals are data", indices, "numeric")]
    return table.create_problem(indices, "holds the totals of other columns.", suggestions)


def check_survey_weights(table: CheckedTable) -> Problem | None:
    is_number = table.is_open_number
    named = table.find_named(is_number & table.is_untyped, is_weight_name, "weight wgt wght wt gewicht poids peso")
    if not named:
        return None
    is_measured = is_number & (np.fmax(table.maxima, -table.minima) > MAX_SCALE_VALUE)
    is_measured |= is_number & (table.grid.values[:SAMPLE_ROW_COUNT] % 1 > 0).any(axis=0)
    is_measured[named] = False
    answer_count = int((table.is_open & ~is_measured).sum()) - len(named)
    is_survey = answer_count >= max(2, 3 * int(is_measured.sum()))
    indices = [i for i in named if is_survey_weight(table.names[i], table.grid.values[:, i], is_survey)]
    if not indices or len(indices) == np.count_nonzero(table.is_compared):
        return None
    is_complete = not np.isnan(table.grid.values[:, indices[0]]).any()
    return Problem(create_weight_error(table.context, [table.names[index] for index in indices], is_complete), indices)


def is_weight_name(name: str) -> bool:
    return bool(_SURVEY_WEIGHT_NAME.fullmatch(name) or _WEIGHT_NAME.fullmatch(name))


def is_survey_weight(name: str, values: Float64Vector, is_survey: bool) -> bool:
    """Whether a column that is named as a weight holds survey weights, and not a mass.

    A plain name such as `weight` needs evidence: a mean near 1, or, in a table that otherwise holds answers, a mean
    that is no person's mass in kilograms or pounds.
    """
    values = values[~np.isnan(values)]
    if not len(values) or values.min() < 0:
        return False
    if _SURVEY_WEIGHT_NAME.fullmatch(name):
        return True
    mean = float((values / len(values)).sum())
    return 0.9 < mean < 1.1 or (is_survey and not 10 < mean < 300)


def create_weight_error(context: ParseContext, names: Sequence[str], is_complete: bool) -> InputError:
    """`is_complete` is whether every row has a value in the first of the columns `names`."""
    usage, suggestions = context.usage, []
    if "row_weights" in usage.accepted_options and "row_weights" not in usage.options and is_complete:
        options = {"row_weights": names[0]} | ({"exclude": list(names[1:])} if names[1:] else {})
        suggestions.append(Suggestion(message=f"Weight the rows by {format_value(names[0])}", options=options))
    suggestions.append(Suggestion(message=f"Leave out {format_values(names)}", options={"exclude": list(names)}))
    columns = [{"name": name, "type": "numeric"} for name in names]
    suggestions.append(context.create_suggestion("The weight is a variable to compare", columns=columns))
    detail = (
        f"Column {format_values(names)} looks like a survey weight, which would be compared as if it were an answer."
    )
    return context.create_error(detail, column=names[0], suggestions=suggestions)


def check_nested_labels(table: CheckedTable) -> Problem | None:
    """Labels such as blocks within treatments differ between groups by construction, so any test of them succeeds."""
    if not table.groups:
        return None
    candidates = [index for index, _ in table.iterate_label_counts()]
    candidates += table.find_named(table.is_open_number & table.is_undeclared, _DESIGN_LABEL_NAME.fullmatch)
    for group_name, groups in table.groups.items():
        codes = {index: table.grid.factorize_column(index)[1] for index in sorted(candidates)}
        indices = [i for i, labels in codes.items() if _is_nested(labels, groups) or _is_nested(groups, labels)]
        if not indices:
            continue
        suggestions, usage = table.suggest_ignoring(indices), table.context.usage
        labels = codes[indices[0]]
        is_balanced = not np.isnan(labels).any() and len(set(np.unique_counts(labels).counts.tolist())) == 1
        has_plots = is_balanced and len(indices) == 1 and np.nanmax(labels) > np.nanmax(groups)
        if suggestions and has_plots and "plots" in usage.accepted_options and "plots" not in usage.options:
            message = f"Permute whole levels of {table.format_names(indices)}"
            suggestions.append(Suggestion(message=message, options={"plots": table.names[indices[0]]}))
        reason = (
            f"and {format_value(group_name)} are nested, so comparing it would separate the groups by construction. "
            "Declare its `type` only if it is a response."
        )
        return table.create_problem(indices, reason, suggestions)
    return None


def _is_total_name(name: str) -> bool:
    return is_total_label(name) or name[:5].lower() == "total"


def _is_nested(label_codes: Float64Vector, group_codes: Float64Vector) -> bool:
    """Whether each label occurs in only one of several groups, and that is unlikely by chance."""
    is_known = ~np.isnan(label_codes) & ~np.isnan(group_codes)
    labels, groups = label_codes[is_known].astype(np.int64), group_codes[is_known].astype(np.int64)
    if not len(labels):
        return False
    group_by_label = np.zeros(labels.max() + 1, np.int64)
    group_by_label[labels] = groups
    if (group_by_label[labels] != groups).any():
        return False
    label_counts, group_fractions = np.bincount(labels), np.bincount(groups) / len(groups)
    # With independent groups, the c rows of a label share a group with probability Σ pᶜ.
    sizes, size_counts = np.unique_counts(label_counts[label_counts > 0])
    probabilities = (group_fractions[:, None] ** sizes).sum(axis=0)
    return bool(np.prod(probabilities**size_counts) < MAX_NESTING_PROBABILITY)


def _create_id_error(frame: Frame, context: ParseContext, columns: list[int], reason: str) -> InputError:
    names = [frame.names[column] for column in columns]

    def declare_columns(column_type: str, names: list[str]) -> list[dict[str, str]]:
        return [{"name": name, "type": column_type} for name in names]

    if frame.id_column is None:
        options = {"columns": declare_columns("ignore", names[1:])} if names[1:] else {}
        first = context.create_suggestion(f"{format_value(names[0])} holds the ids", id_column=names[0], **options)
    else:
        first = context.create_suggestion(f"Leave out {format_values(names)}", columns=declare_columns("ignore", names))
    second = context.create_suggestion("The numbers are data", columns=declare_columns("numeric", names))
    return context.create_error(f"Column {format_values(names)} {reason}", None, names[0], [first, second])
