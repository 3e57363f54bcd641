"""The list of checks for the columns of a table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ordina.core.runtime.progress import get_progress_monitor
from ordina.io.checks import abundances, labels, missing_codes, numbers, roles, taxa, unknown_cells
from ordina.io.checks.table import CheckedTable, Problem


class Check(NamedTuple):
    find_problem: Callable[[CheckedTable], Problem | None]
    applies_to_metadata: bool = True
    applies_to_stored_types: bool = False  # True where a format's types cannot express the answer.


# A column has at most one problem, that of its first check, so more specific checks come first.
CHECKS = [
    Check(abundances.check_cover_codes, applies_to_metadata=False, applies_to_stored_types=True),
    Check(roles.check_row_numbers),
    Check(roles.check_increasing_integers),
    Check(roles.check_zero_padded_codes),
    Check(roles.check_second_ids),
    Check(roles.check_survey_weights, applies_to_metadata=False, applies_to_stored_types=True),
    Check(taxa.check_nested_clades, applies_to_metadata=False, applies_to_stored_types=True),
    Check(roles.check_total_columns, applies_to_metadata=False),
    Check(abundances.check_invalid_cover_codes, applies_to_metadata=False, applies_to_stored_types=True),
    Check(labels.check_dates),
    Check(labels.check_code_lists),
    Check(numbers.check_ambiguous_separators),
    Check(numbers.check_upper_limits),
    Check(numbers.check_units),
    Check(numbers.check_labelled_numbers),
    Check(labels.check_ranked_lists),
    Check(labels.check_choice_lists),
    Check(labels.check_free_text),
    Check(numbers.check_text_among_numbers),
    Check(numbers.check_numbers_among_text),
    Check(numbers.check_none_among_counts),
    Check(abundances.check_measurements_among_counts, applies_to_metadata=False),
    Check(missing_codes.check_missing_codes),
    Check(abundances.check_blank_counts, applies_to_metadata=False),
    Check(unknown_cells.check_unknown_abundances, applies_to_metadata=False, applies_to_stored_types=True),
    Check(roles.check_nested_labels, applies_to_metadata=False),
    Check(labels.check_off_scale_responses),
    Check(abundances.check_incomparable_labels, applies_to_metadata=False),
    Check(labels.check_na_among_codes),
    Check(labels.check_case_sensitive_labels),
]


@np.errstate(over="ignore", invalid="ignore")
def run_checks(table: CheckedTable) -> None:
    """Append each problem of `table` to its context's `problems`."""
    frame, context = table.frame, table.context
    for check in () if frame.is_array else CHECKS:
        get_progress_monitor().raise_if_cancelled()
        is_applicable = check.applies_to_metadata or context.field_name != "metadata"
        is_applicable &= check.applies_to_stored_types or frame.is_inferred
        if is_applicable and (problem := check.find_problem(table)):
            context.problems.append(problem.error)
            table.has_problem[list(problem.indices)] = True
