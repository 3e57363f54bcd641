"""Checks of tables of abundances: cover codes, blanks that may be absences, and columns that are not species."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ordina.core.errors import Suggestion, format_values
from ordina.core.table.encoding import find_boolean_labels
from ordina.io.checks.table import CheckedTable, Problem
from ordina.io.inference.cover_codes import is_cover_code

SAMPLE_CELL_COUNT, MIN_SAMPLE_ROW_COUNT = 2**16, 20
MIN_BLANK_FRACTION, MIN_BLANK_COUNT, MIN_BLANK_COLUMN_COUNT = 1 / 3, 6, 3
MIN_ZERO_FRACTION = 0.1  # Of a table of abundances that are not integers.
MIN_COUNT_COLUMN_RATIO = 4  # Counts must outnumber an unnamed measurement by this factor.
_MEASUREMENT_NAME = re.compile(
    r"((decimal|gps|utm|mean|max|min|soil|water|air|plot|site|species|total)[\W_]?)?"
    r"(lat|latitude|lon|long|lng|longitude|easting|northing|[xy][\W_]?coord\w*|elev|elevation|alt|altitude|depth|slope"
    r"|aspect|area|temp|temperature|salinity|conductivity|moisture|precipitation|rainfall|distance|year|month|day"
    r"|richness|shannon|diversity|replicate|rep|block|transect)([\W_]+(\w{1,5}|\(.*\)))?\W*"
    r"|(soil|water)?[\W_]?(?-i:pH|ph)|utm[\W_]?[xyen]|totals?([\W_].*)?",
    re.IGNORECASE,
)
_MEASUREMENT_KEYWORDS = (
    "lat lon lng easting northing coord elev alt depth slope aspect area temp salinity conductivity moisture precip "
    "rainfall distance year month day richness shannon diversity rep block transect ph utm total"
)
_QUESTION_NAME = re.compile(r"(q|item|question)[\W_]?\d.*", re.IGNORECASE)


def check_cover_codes(table: CheckedTable) -> Problem | None:
    """Braun-Blanquet codes need a numeric scale, and the file does not say which."""
    if table.context.options.cover_scale or not table.grid.labels:
        return None
    specs = map(table.frame.specs.get, table.columns)  # Without the inferred ones: a column of + is a checkbox.
    is_candidate = table.is_open & np.array([spec is None or spec.type in (None, "numeric") for spec in specs])
    is_code = lru_cache(typed=True)(lambda label: is_cover_code(label) or label == "")
    texts = {
        index: [label for label in labels if isinstance(label, str) and label]
        for index, labels in table.grid.labels.items()
        if is_candidate[index] and all(map(is_code, labels))
    }
    texts = {index: labels for index, labels in texts.items() if labels}
    codes = {text.lower() for labels in texts.values() for text in labels}
    mixed_indices = [i for i in texts if any(label and not isinstance(label, str) for label in table.grid.labels[i])]
    has_rare_codes = bool(codes & {"r", "+"})
    if not (len(mixed_indices) > 1 - has_rare_codes or (has_rare_codes and len(codes) > 1)):
        return None
    indices = list(dict.fromkeys([*mixed_indices, *texts]))
    suggestions = [
        table.context.create_suggestion("Use the ordinal scale from 1 to 9", cover_scale="ordinal"),
        table.context.create_suggestion("Use the midpoint of each class in percent", cover_scale="percent"),
    ]
    reason = f"a Braun-Blanquet cover code. Set {table.context.format_option('cover_scale')}."
    problem = table.create_problem(indices, reason, suggestions, texts[indices[0]][0])
    return problem._replace(indices=range(len(table.columns)))  # The meaning of every column depends on the scale.


def check_invalid_cover_codes(table: CheckedTable) -> Problem | None:
    """With `cover_scale`, an undeclared column of numbers has a cell that is not a cover code."""
    if not table.context.options.cover_scale:
        return None
    is_candidate = table.is_open & table.is_untyped
    is_candidate[table.cover_indices] = False
    invalid_cells, code_count = {}, 0
    for index in np.flatnonzero(is_candidate).tolist():
        labels = table.grid.factorize_column(index)[0]
        cells = [label for label in labels if not is_cover_code(label)]
        if cells and (len(cells) < len(labels) or index not in table.grid.labels):
            invalid_cells[index] = cells
            code_count += len(labels) - len(cells) > len(cells)
    if not invalid_cells:
        return None
    indices = list(invalid_cells)
    suggestions = table.suggest_ignoring(indices)
    if code_count == len(indices):
        suggestions.insert(0, table.suggest_missing("These cells are missing", invalid_cells))
    return table.create_problem(indices, "which is not a cover code.", suggestions, invalid_cells[indices[0]][0])


def check_measurements_among_counts(table: CheckedTable) -> Problem | None:
    """Under an abundance metric, coordinates and other measurements would count as species."""
    if not table.context.usage.is_abundance:
        return None
    is_number = table.is_open_number
    is_candidate = is_number & table.is_untyped
    sample = _sample_rows(table.grid.values)
    is_fractional = is_number & (sample != np.floor(sample)).any(axis=0, where=sample == sample)
    is_measured = is_candidate & (table.minima < 0)
    is_measured[table.find_named(is_candidate, _MEASUREMENT_NAME.fullmatch, _MEASUREMENT_KEYWORDS)] = True
    is_count = table.is_open & ~is_fractional & ~is_measured
    if np.count_nonzero(is_count) >= MIN_COUNT_COLUMN_RATIO * np.count_nonzero(is_fractional & ~is_measured):
        is_measured |= is_candidate & is_fractional & (table.minima > 0)
    is_species = table.is_open & ~is_measured
    if not is_measured.any() or np.count_nonzero(is_species) < max(2, int(is_measured.sum()) // 2):
        return None
    if (is_fractional & is_species).any() and not (sample[:, is_species] == 0).mean() >= MIN_ZERO_FRACTION:
        return None  # All columns are measurements, so the metric was chosen for them.
    indices = np.flatnonzero(is_measured).tolist()
    suggestions = table.suggest_ignoring(indices)
    if not (table.minima[indices] < 0).any():
        suggestions.append(table.suggest_type("The values are abundances", indices, "numeric"))
    return table.create_problem(indices, "looks like a measurement, and would be compared as a species.", suggestions)


def is_largely_blank(table: CheckedTable) -> bool:
    """Whether the numeric columns hold counts, with many blanks and few zeros."""
    is_number = table.is_open_number & table.get_type_mask(None, "numeric")
    sample = _sample_rows(table.grid.values)
    is_unknown = np.isnan(sample) & is_number
    if np.count_nonzero(is_unknown) < MIN_BLANK_COUNT:
        return False
    is_blank = _sample_rows(table.is_blank) & is_unknown
    is_number &= ~is_unknown.all(axis=0)
    rows = np.flatnonzero(~is_unknown[:, is_number].all(axis=1))
    values, is_blank = sample[rows][:, is_number], is_blank[rows][:, is_number]
    blank_count = np.count_nonzero(is_blank)
    if blank_count < max(MIN_BLANK_COUNT, 2 * int((values == 0).sum())) or (values < 0).any():
        return False
    # A column with a single value may be a checkbox.
    has_gaps = is_blank.any(axis=0) & (np.fmax.reduce(values) > np.fmin.reduce(values))
    if table.context.usage.is_abundance:
        return bool(has_gaps.any())
    is_integer = ~(values % 1 > 0).any(axis=0)
    return bool(
        np.count_nonzero(has_gaps & is_integer) >= MIN_BLANK_COLUMN_COUNT
        and 2 * np.count_nonzero(is_blank.any(axis=0) & is_integer) > values.shape[1]
        and blank_count >= MIN_BLANK_FRACTION * values.size
    )


def check_blank_counts(table: CheckedTable) -> Problem | None:
    context = table.context
    if context.options.missing_as_zero is not None or not is_largely_blank(table):
        return None
    indices = np.flatnonzero(table.is_open_number & table.is_blank.any(axis=0)).tolist()
    suggestions = [
        context.create_suggestion("A blank is an absence, or 0", missing_as_zero=True),
        context.create_suggestion("A blank is unknown", missing_as_zero=False),
    ]
    if all(_QUESTION_NAME.fullmatch(table.names[index]) for index in indices):
        suggestions.reverse()
    detail = (
        f"The counts in {table.format_names(indices)} have many blank cells, which may be absences or unknown. "
        f"Set {context.format_option('missing_as_zero')}."
    )
    return Problem(context.create_error(detail, None, table.names[indices[0]], suggestions), [])


def check_incomparable_labels(table: CheckedTable) -> Problem | None:
    """The metric takes only numbers, and a column holds categories."""
    usage = table.context.usage
    if usage.takes_categories:
        return None
    counts = {index: counts for index, counts in table.iterate_label_counts() if not find_boolean_labels(counts)}
    if not (indices := list(counts)):
        return None
    suggestions = table.suggest_ignoring(indices)
    if "metric" in usage.options and not usage.options.keys() & {"scale", "p", "tree", "transform"}:
        gower = Suggestion(message="Compare numbers and categories together", options={"metric": "gower"})
        suggestions.insert(len(suggestions) if usage.is_abundance else 0, gower)
    reason = f"holds categories, such as {format_values(list(counts[indices[0]]), 3)}, which the metric cannot compare."
    return table.create_problem(indices, reason, suggestions)


def _sample_rows[Scalar: np.generic](cells: NDArray[Scalar]) -> NDArray[Scalar]:
    """Evenly spaced rows with about `SAMPLE_CELL_COUNT` cells in all."""
    return cells[:: max(min(cells.size // SAMPLE_CELL_COUNT, len(cells) // MIN_SAMPLE_ROW_COUNT), 1)]
