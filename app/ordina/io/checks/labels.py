"""Checks of text columns: dates, free text, lists of choices, and labels that have a second reading."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any

import numpy as np

from ordina.core.errors import format_values
from ordina.core.table.encoding import find_boolean_labels
from ordina.io.checks.table import CheckedTable, Problem
from ordina.io.inference.cell_syntax import DATE, fold_text, is_id_column_name, is_remarks_name
from ordina.io.inference.response_scales import find_scales, is_non_answer, is_response, normalize_response
from ordina.io.suggestions import suggest_input

SAMPLE_TEXT_COUNT = 200
MIN_DISTINCT_FRACTION, MIN_DISTINCT_CELL_COUNT = 0.8, 10  # Of a column of ids or free text.
MIN_SENTENCE_WORD_COUNT, MIN_OPEN_ANSWER_COUNT = 4, 5
MAX_SCALE_TEXT_COUNT, MIN_EVIDENT_LEVEL_COUNT = 15, 4
_DESCRIPTION_NAME = re.compile(r"(.*[\W_])?(description|feedback|reason|why)", re.IGNORECASE)
_SHORT_CODE = re.compile(r"[A-Z]{2,5}")
_REGION_CODES = {"EU", "SA", "AF", "AS", "OC", "APAC", "EMEA", "LATAM", "MEA", "ANZ", "ZA", "BW"}
_GENOTYPE = re.compile(r"(([a-z])[/ ]?\2[ ;,]?)+")
_CODE_LIST = re.compile(r"[1-9]\d?(, ?[1-9]\d?)*|[1-9]\d?(; ?[1-9]\d?)*;?|[1-9]\d?(\|[1-9]\d?)*")


def check_dates(table: CheckedTable) -> Problem | None:
    dates = {}
    for index, cells in table.iterate_text_cells(is_structured=True):
        sample = list(islice(cells.counts, SAMPLE_TEXT_COUNT))
        matches = [text for text in sample if not text.isalpha() and DATE.fullmatch(text)]
        if 2 * len(matches) > len(sample) and cells.number_count <= sum(cells.counts.values()):
            dates[index] = matches[0]
    if not (indices := list(dates)):
        return None
    suggestions = table.suggest_ignoring(indices)
    if all(len(table.grid.labels[index]) <= table.row_count / 2 for index in indices):
        suggestions += table.suggest_categories("Each date is a category", indices)
    reason = "a date or a time. To compare it, convert the column to numbers, such as days."
    return table.create_problem(indices, reason, suggestions, dates[indices[0]])


def check_ranked_lists(table: CheckedTable) -> Problem | None:
    """Every cell lists the same items in its own order, as a ranking question is exported."""
    indices = [
        index
        for index, counts in table.iterate_label_counts(is_structured=True)
        if (separator := _find_choice_separator(counts))
        if len({frozenset(_split_choices(text, separator)) for text in islice(counts, SAMPLE_TEXT_COUNT)}) == 1
    ]
    if not indices:
        return None
    suggestions, cell = table.suggest_ignoring(indices), next(iter(table.reader.text_cells[indices[0]].counts))
    if np.count_nonzero(table.is_compared) == 1 and ";" in cell:
        suggestions = suggest_input(table.context, "orderings", "Each cell ranks the items from best to worst")
    return table.create_problem(indices, "and every cell lists the same items, as a ranking does.", suggestions, cell)


def check_choice_lists(table: CheckedTable) -> Problem | None:
    """Cells such as "TV;Phone" list several choices."""
    fields: dict[int, dict[str, Any]] = {}
    for index, counts in table.iterate_label_counts(is_structured=True):
        if (separator := _find_choice_separator(counts)) and not is_remarks_name(table.names[index]):
            fields[index] = {"type": "multiple_choice", "separator": separator}
            choices = {fold_text(choice): choice for text in counts for choice in _split_choices(text, separator)}
            if any(separator in choice for choice in choices):  # Only a declared choice can contain the separator.
                fields[index]["levels"] = sorted(choices.values())
    if not (indices := list(fields)):
        return None
    suggestions = table.suggest_ignoring(indices)
    if table.context.usage.takes_choices:
        suggestions.insert(0, table.suggest_fields("Each cell is a set of choices", fields))
    suggestions += table.suggest_categories("Each whole cell is one category", indices)
    cell = next(text for text in table.reader.text_cells[indices[0]].counts if fields[indices[0]]["separator"] in text)
    return table.create_problem(indices, "which may list several choices.", suggestions, cell)


def check_code_lists(table: CheckedTable) -> Problem | None:
    """Cells such as "1,3" may list the codes of choices, and would be read as 1.3."""
    body, context = table.frame.body, table.context
    candidates = [
        index for index, cells in table.iterate_text_cells(is_structured=True) if _has_code_lists(cells.counts)
    ]
    decimal_indices = []
    if body.decimal_separator == "," and not context.options.decimal:
        sample = table.grid.values[:SAMPLE_TEXT_COUNT]
        is_fractional = table.is_open_number & (sample % 1 > 0).any(axis=0)
        # One column that cannot be a list proves that the comma is a decimal separator.
        if (table.is_untyped & (table.minima >= 1) & (table.maxima < 100))[is_fractional].all():
            decimal_indices = np.flatnonzero(is_fractional).tolist()
    cells: dict[int, Counter[str]] = {}
    for index in sorted([*candidates, *decimal_indices]):
        counts = Counter(filter(None, body.take(slice(10 * SAMPLE_TEXT_COUNT)).get_column_texts(table.columns[index])))
        is_quoted = context.resolved_options.get("delimiter") == ","
        if _are_code_lists(counts, needs_evidence=index in decimal_indices and not is_quoted):
            cells[index] = counts
        elif index in decimal_indices:
            cells = {index: counts for index, counts in cells.items() if index in candidates}
            break
    if not (indices := list(cells)):
        return None
    suggestions = table.suggest_ignoring(indices)
    if context.usage.takes_choices:
        suggestions.insert(0, table.suggest_type("Each cell lists the codes of choices", indices, "multiple_choice"))
    if set(indices) <= set(decimal_indices):
        suggestions.insert(
            int(context.usage.takes_choices), context.create_suggestion("The comma is a decimal separator", decimal=",")
        )
    example = next(text for text in cells[indices[0]] if not text.isdigit())
    return table.create_problem(indices, f"has cells such as '{example}', which may list several choices.", suggestions)


def check_off_scale_responses(table: CheckedTable) -> Problem | None:
    """A column holds a standard scale, apart from a typo or rare answer that would make it categorical."""
    typos = {}
    for index, counts in table.iterate_label_counts():
        if not 3 <= len(counts) <= MAX_SCALE_TEXT_COUNT or not any(map(is_response, counts)):
            continue
        responses = {text: count for text, count in counts.items() if is_response(text)}
        others = [text for text in counts if text not in responses and not is_non_answer(text)]
        if others and len(responses) > len(others) and find_scales(responses):
            keys = list(map(normalize_response, responses))
            is_rare = 5 * sum(map(counts.__getitem__, others)) <= sum(counts.values())
            are_typos = all(get_close_matches(normalize_response(text), keys, 1, 0.85) for text in others)
            if is_rare and (are_typos or len(set(keys)) >= MIN_EVIDENT_LEVEL_COUNT):
                typos[index] = others
    if not (indices := list(typos)):
        return None
    suggestions = [
        table.suggest_missing("These cells are missing", typos),
        *table.suggest_categories("The values are unordered categories", indices),
    ]
    reason = "which is not a point of the column's scale. Correct the cell, or say what it means."
    return table.create_problem(indices, reason, suggestions, typos[indices[0]][0])


def check_free_text(table: CheckedTable) -> Problem | None:
    """As categories, remarks and ids make nearly every pair of rows differ."""
    indices = [index for index, cells in table.iterate_text_cells() if _is_free_text(table, index)]
    if not indices:
        return None
    frame, context = table.frame, table.context
    counts = table.reader.text_cells[indices[0]].counts
    suggestions = table.suggest_ignoring(indices)
    if table.columns[indices[0]] == 0 and frame.id_column is None and max(counts.values()) > 1:
        cell = max(counts, key=counts.__getitem__)
        return table.create_problem(
            indices, "a duplicate in what appear to be ids. Make them unique.", suggestions, cell
        )
    if context.field_name == "metadata":  # Such a column fits any configuration, and affects no other result.
        table.is_removed[[index for index in indices if table.names[index] not in context.usage.filter_columns]] = True
        message = f"These columns hold free text or ids, and were excluded: {table.format_names(indices)}."
        context.add_warning("text_columns", message)
        return None
    if len(indices) == 1 and frame.id_column is None and len(counts) == table.row_count and not _are_sentences(counts):
        name = table.names[indices[0]]
        suggestions.insert(0, context.create_suggestion(f"{table.format_names(indices)} holds the ids", id_column=name))
    if not suggestions or all(max(table.reader.text_cells[index].counts.values()) > 1 for index in indices):
        suggestions += table.suggest_categories("The values are categories", indices)
    return table.create_problem(indices, "and the column looks like free text or ids.", suggestions, next(iter(counts)))


def check_na_among_codes(table: CheckedTable) -> Problem | None:
    """Among codes such as EU, NA may be North America or Namibia."""
    levels = {
        index: sorted(["NA", *map(str, table.grid.labels[index])])
        for index, cells in table.iterate_text_cells()
        if "NA" in cells.missing_texts and cells.counts and not cells.number_count
        if all(map(_SHORT_CODE.fullmatch, map(str, table.grid.labels[index]))) and min(map(len, cells.counts)) <= 4
        if not find_boolean_labels(cells.counts) and "MALE" not in cells.counts
    }
    if not (indices := list(levels)):
        return None
    fields = {index: {"type": "categorical", "levels": levels[index]} for index in indices}
    suggestions = [
        table.suggest_missing("NA means missing", dict.fromkeys(indices, ("NA",))),
        table.suggest_fields("NA is a category", fields),
    ]
    if all(_REGION_CODES.intersection(codes) for codes in levels.values()):
        suggestions.reverse()
    reason = f"which may be missing, or a code like {format_values(table.grid.labels[indices[0]], 3)}."
    return table.create_problem(indices, reason, suggestions, "NA")


def check_case_sensitive_labels(table: CheckedTable) -> Problem | None:
    """AA, Aa and aa are different genotypes, whereas Forest and forest are one habitat."""
    levels = {}
    for index, counts in table.iterate_label_counts():
        label_count = len(table.grid.labels[index])
        if label_count < len(counts) and not find_boolean_labels(counts):
            keys = set(map(fold_text, counts))
            if all(map(_GENOTYPE.fullmatch, keys)) or (label_count == 1 and max(map(len, keys)) <= 3):
                levels[index] = sorted(counts)
    if not (indices := list(levels)):
        return None
    fields = {index: {"type": "categorical", "levels": levels[index]} for index in indices}
    suggestions = [
        table.suggest_fields("Letter case distinguishes the categories", fields),
        table.suggest_type("Letter case does not matter", indices, "categorical"),
    ]
    reason = f"has labels that differ only in letter case: {format_values(levels[indices[0]])}."
    return table.create_problem(indices, reason, suggestions)


def _is_free_text(table: CheckedTable, index: int) -> bool:
    cells, name = table.reader.text_cells[index], table.names[index]
    cell_count = sum(cells.counts.values())
    if cell_count <= cells.number_count:
        return False
    if is_remarks_name(name):
        return True
    distinct_count = len(table.grid.labels[index])
    if distinct_count > MIN_DISTINCT_FRACTION * (cell_count + cells.number_count):
        is_named = is_id_column_name(name) or _DESCRIPTION_NAME.fullmatch(name)
        return bool(cell_count >= MIN_DISTINCT_CELL_COUNT or is_named or _are_sentences(cells.counts))
    # Open answers: some short ones recur, such as "none", and the sentences do not.
    if len(cells.counts) < MIN_OPEN_ANSWER_COUNT:
        return False
    unique_texts = [text for text, count in cells.counts.items() if count == 1]
    return len(unique_texts) >= max(MIN_OPEN_ANSWER_COUNT, MIN_DISTINCT_FRACTION * distinct_count) and _are_sentences(
        unique_texts
    )


def _are_sentences(texts: Collection[str]) -> bool:
    sample = list(islice(texts, SAMPLE_TEXT_COUNT))
    return sum(text.count(" ") + 1 for text in sample) >= MIN_SENTENCE_WORD_COUNT * len(sample)


def _split_choices(text: str, separator: str) -> list[str]:
    """Split `text` at each separator that is not within parentheses."""
    parts = re.split(rf"[{separator}](?![^()]{{0,200}}\))", text) if ")" in text else text.split(separator)
    return [choice for choice in map(str.strip, parts) if choice]


def _find_choice_separator(counts: Mapping[str, int]) -> str | None:
    """The separator between choices that recur in different combinations.

    The parts of "Paris, France" recur too, but always at the same position.
    """
    sample = list(islice(counts, SAMPLE_TEXT_COUNT))
    joined = "".join(sample)
    for separator in (separator for separator in ";|," if separator in joined):
        cells = [_split_choices(text, separator) for text in sample]
        positions = defaultdict(list)
        for choices in cells:
            for position, choice in enumerate(choices):
                positions[choice].append(position)
        recurring_count = sum(len(found) for found in positions.values() if len(found) > 1)
        has_moved = any(len(set(found)) > 1 for found in positions.values())
        single_choices = {choices[0] for choices in cells if len(choices) == 1}
        is_combined = separator != "," and any(len(positions[choice]) > 1 for choice in single_choices)
        if (has_moved or is_combined) and 2 * recurring_count >= sum(map(len, cells)):
            return separator
    return None


def _has_code_lists(counts: Mapping[str, int]) -> bool:
    return bool(counts) and all(map(_CODE_LIST.fullmatch, counts))


def _are_code_lists(counts: Mapping[str, int], needs_evidence: bool) -> bool:
    """Whether every cell is a code or a list of increasing codes.

    Where decimal commas are usual, `needs_evidence` asks for several lists whose codes also occur in other cells.
    """
    lists = [list(map(int, re.findall(r"\d+", text))) for text in counts if _CODE_LIST.fullmatch(text)]
    if sum(text.lstrip("-+,")[:1].isdigit() for text in counts) > len(lists):
        return False
    multiple = [codes for codes in lists if len(codes) > 1]
    if not multiple or any(len(set(codes)) < len(codes) for codes in multiple):
        return False
    if any(len(codes) > 2 for codes in multiple) or any(re.search("[;|]", text) for text in counts):
        return True
    codes = Counter(code for codes in lists for code in codes)
    if any(first > second for first, second in multiple) or max(codes) > max(9, 2 * len(codes)):
        return False
    last_codes = {second for _, second in multiple}
    has_evidence = len(multiple) >= 3 and len(multiple) < len(lists) and any(codes[code] > 1 for code in last_codes)
    return last_codes != {5} and (has_evidence or not needs_evidence)
