"""Checks of numeric columns: text among the numbers, units, limits and separators."""

import re
from collections.abc import Collection, Iterator

from ordina.core.errors import format_values
from ordina.core.table.encoding import is_number
from ordina.core.table.table import Cell
from ordina.io.checks.missing_codes import MISSING_CODES
from ordina.io.checks.table import CheckedTable, Problem
from ordina.io.inference.cell_syntax import AMBIGUOUS_NUMBER, NUMBER_LIKE, is_row_label_name
from ordina.io.inference.columns import TextCells
from ordina.io.inference.formatted_numbers import (
    is_measurement,
    parse_formatted_numbers,
    parse_measurements,
    parse_upper_limits,
)

MAX_CATEGORY_COUNT = 30
MAX_LISTED_CODES = 100
MAX_CODE_COUNT = 5  # A column with more different texts is unlikely to be numeric.
_LABELLED_NUMBER = re.compile(
    r"(\d+)(\+| ?[-–=:(] ?[\"'“]?[^\W\d].*| or (?:more|less|fewer)| ?(?:[-–]|to) ?(\d+))|[^\W\d]\D* [(\[](\d+)[)\]]"
)
_ZERO_LIKE = re.compile(r"n\.?d\.?|b\.?d\.?l?\.?|<\s?[lm]\w{1,2}|nil|none|zero|absent|never", re.IGNORECASE)


def check_ambiguous_separators(table: CheckedTable) -> Problem | None:
    """1,234 can be one thousand or one, and no other cell of its column says which."""
    context, file_separator = table.context, table.frame.body.decimal_separator
    if context.options.decimal:
        return None
    texts = {
        index: text
        for index, cells in _iterate_numeric_text(table)
        if all(map(NUMBER_LIKE.fullmatch, cells.counts))
        if (text := next((text for text in cells.counts if AMBIGUOUS_NUMBER.search(text)), None))
        if any(parse_formatted_numbers([text], file_separator, separator, True)[0] for separator in ".,")
    }
    if not texts:
        return None
    text = next(iter(texts.values()))
    suggestions = [
        context.create_suggestion(f"{text} means {numbers[text]:g}", decimal=separator)
        for separator in file_separator or ",."
        if (numbers := parse_formatted_numbers([text], separator, separator, True)[0])
    ]
    reason = f"which may have a decimal or a thousands separator. Set {context.format_option('decimal')}."
    return table.create_problem(list(texts), reason, suggestions, text)


def check_units(table: CheckedTable) -> Problem | None:
    """Measurements with a unit, such as 12 cm, would be categories."""
    separator = table.context.options.decimal or table.frame.body.decimal_separator
    cells = {
        index: cells
        for index, cells in table.iterate_text_cells(is_structured=True)
        if cells.counts and all(is_measurement(text) or NUMBER_LIKE.fullmatch(text) for text in cells.counts)
    }

    def has_one_unit(texts: Collection[str]) -> bool:
        parsed = (parse_measurements(texts, separator), parse_formatted_numbers(texts, separator, None, True))
        return any(unit and len(numbers) == len(texts) for numbers, unit in parsed)

    convertible = [index for index in cells if has_one_unit(cells[index].counts)]
    if not (indices := [index for index in cells if index in convertible or not cells[index].number_count]):
        return None
    suggestions = table.suggest_ignoring(indices)
    if convertible:
        fields = {index: {"type": "numeric" if index in convertible else "ignore"} for index in indices}
        message = f"Read {table.format_names(convertible)} as numbers, without the unit"
        suggestions.insert(0, table.suggest_fields(message, fields))
    elif all(_has_few_values(table, index) for index in indices):
        suggestions += table.suggest_categories("The values are categories", indices)
    reason = "which is not a plain number."
    return table.create_problem(indices, reason, suggestions, next(iter(cells[indices[0]].counts)))


def check_labelled_numbers(table: CheckedTable) -> Problem | None:
    """Some points of a numeric scale have a label, as "5 - Very good", "2-3" and "10+" do."""
    levels: dict[int, list[Cell]] = {}
    for index, cells in table.iterate_text_cells(is_structured=True):
        if cells.number_count and cells.counts and all(map(_LABELLED_NUMBER.fullmatch, cells.counts)):
            labels = table.grid.labels[index]
            by_number = {_get_number(label): label for label in labels}
            first, last = min(by_number), max(by_number)
            if (
                len(by_number) == len(labels)
                and last - first < MAX_CATEGORY_COUNT
                and not any(n % 1 for n in by_number)
            ):
                has_ranges = any((match := _LABELLED_NUMBER.fullmatch(text)) and match[3] for text in cells.counts)
                numbers = sorted(by_number) if has_ranges else range(int(first), int(last) + 1)
                levels[index] = [by_number.get(number, number) for number in numbers]
    if not (indices := list(levels)):
        return None
    fields = {index: {"type": "ordinal", "levels": levels[index]} for index in indices}
    suggestions = table.suggest_ignoring(indices)
    if not table.context.usage.is_abundance:
        suggestions.insert(0, table.suggest_fields("The cells are points of one scale", fields))
    cell = next(iter(table.reader.text_cells[indices[0]].counts))
    return table.create_problem(indices, "among plain numbers.", suggestions, cell)


def check_upper_limits(table: CheckedTable) -> Problem | None:
    """Values such as <0.5 are below a limit of detection, or traces of a species."""
    separator = table.context.options.decimal or table.frame.body.decimal_separator
    limits = {
        index: list(halves)
        for index, cells in _iterate_numeric_text(table)
        if (halves := parse_upper_limits(cells.counts, separator))
    }
    if not (indices := list(limits)):
        return None
    texts = list(dict.fromkeys(text for column_texts in limits.values() for text in column_texts))
    suggestions = [
        table.suggest_type("Use half of each limit", indices, "numeric"),
        table.context.create_suggestion("A value below a limit is 0", zero_values=texts),
        *table.suggest_ignoring(indices),
    ]
    return table.create_problem(indices, "which is a limit and not a value.", suggestions, texts[0])


def check_text_among_numbers(table: CheckedTable) -> Problem | None:
    """A mostly numeric column has a typo, or a code such as "refused"."""
    texts = {
        index: list(cells.counts)
        for index, cells in _iterate_numeric_text(table)
        if table.get_spec(index).type or cells.number_count >= sum(cells.counts.values()) or _has_one_text(table, index)
    }
    if not (indices := list(texts)):
        return None
    distinct_texts = list(dict.fromkeys(text for column_texts in texts.values() for text in column_texts))
    suggestions = table.suggest_ignoring(indices)
    are_labels = any(len(texts[index]) > MAX_CODE_COUNT or is_row_label_name(table.names[index]) for index in indices)
    if (
        all(table.reader.text_cells[index].number_count for index in indices)
        and len(distinct_texts) <= MAX_LISTED_CODES
    ):
        missing = table.suggest_missing(f"{format_values(distinct_texts)} means missing", texts)
        suggestions.insert(len(suggestions) if are_labels else 0, missing)
        if all(map(_ZERO_LIKE.fullmatch, distinct_texts)):
            message = f"{format_values(distinct_texts)} means 0"
            suggestions.insert(0, table.context.create_suggestion(message, zero_values=distinct_texts))
    if all((are_labels or _has_few_values(table, index)) and not table.get_spec(index).type for index in indices):
        suggestions += table.suggest_categories("The values are categories", indices)
    reason = "in a column of numbers. Correct the cell, or say what it means."
    return table.create_problem(indices, reason, suggestions, distinct_texts[0])


def check_numbers_among_text(table: CheckedTable) -> Problem | None:
    """A column of labels has a few numbers."""
    if not (indices := [index for index, cells in _iterate_numeric_text(table) if cells.number_count]):
        return None
    numbers = {index: list(filter(is_number, table.grid.labels[index])) for index in indices}
    suggestions = table.suggest_ignoring(indices)
    position = 0 if all(_has_few_values(table, index) for index in indices) else len(suggestions)
    suggestions[position:position] = table.suggest_categories("The values are categories", indices)
    if all(code in MISSING_CODES for codes in numbers.values() for code in codes):
        suggestions.insert(0, table.suggest_missing("The numbers mean missing", numbers))
    return table.create_problem(indices, "a number in a column of text.", suggestions, numbers[indices[0]][0])


def check_none_among_counts(table: CheckedTable) -> Problem | None:
    """Python writes None for a missing value, and people write it for a count of 0."""
    texts = {
        index: none_texts
        for index, cells in table.iterate_text_cells()
        if (none_texts := [text for text in cells.missing_texts if text.lower() == "none"])
        if index not in table.grid.labels
        and table.minima[index] >= 0
        and not (table.grid.values[:, index] % 1 > 0).any()
    }
    if not texts or table.context.options.missing_as_zero:
        return None
    indices = list(texts)
    suggestions = [
        table.context.create_suggestion("None means 0", zero_values=["None"]),
        table.suggest_missing("None means missing", texts),
    ]
    if (table.minima[indices] == 0).any():
        suggestions.reverse()
    return table.create_problem(indices, "which among counts may be 0 or missing.", suggestions, texts[indices[0]][0])


def _iterate_numeric_text(table: CheckedTable) -> Iterator[tuple[int, TextCells]]:
    """Yield the selected columns that have text, and that have numbers, look numeric or are declared numeric."""
    is_candidate = (table.is_selected & ~table.has_problem & ~table.is_removed).tolist()
    for index, cells in table.structured_cells.items():
        if cells.counts and is_candidate[index]:
            column_type = table.get_spec(index).type
            is_numeric = cells.number_count or all(map(NUMBER_LIKE.fullmatch, cells.counts))
            if column_type == "numeric" or (column_type is None and is_numeric):
                yield index, cells


def _has_one_text(table: CheckedTable, index: int) -> bool:
    """Whether one text, such as "n.d." or "not asked", stands beside several different numbers."""
    return len(table.reader.text_cells[index].counts) == 1 and len(table.grid.labels[index]) > 2


def _has_few_values(table: CheckedTable, index: int) -> bool:
    return len(table.grid.labels[index]) <= min(MAX_CATEGORY_COUNT, table.row_count / 2)


def _get_number(label: Cell) -> float:
    match = _LABELLED_NUMBER.fullmatch(label) if isinstance(label, str) else None
    return float(match[1] or match[4]) if match else float(label)
