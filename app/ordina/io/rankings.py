"""Files of rankings, as ranks or as orderings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ordina.core.errors import format_value, format_values
from ordina.core.table.grid import factorize_cells
from ordina.io.checks.layout import validate_body
from ordina.io.checks.roles import find_row_number_columns
from ordina.io.context import ParseContext
from ordina.io.formats.stored_table import CHOICE_SEPARATOR
from ordina.io.inference.cell_syntax import fold_text
from ordina.io.inference.frame import Frame, find_frame, validate_declared_columns
from ordina.io.inference.headers import has_ordering_header, has_table_header, split_items
from ordina.io.inference.ids import assign_ids, find_id_column
from ordina.io.inference.number_cells import read_numbers
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.sheet import Content, Sheet
from ordina.schemas.inputs import ColumnSpec, Rankings

type Ordering = list[str | list[str]]

RANKING_COLUMN_TYPES = (None, "id", "ignore", "numeric")
# Such as 1st, 2nd, 3e, 4º and "1st choice".
_ORDINAL_NUMERAL = re.compile(r"(\d{1,6}) ?(st|nd|rd|th|er|re|ère|e|ème|[ºª°])( (choice|place|preference))?", re.I)


def read_ranks(content: Content, context: ParseContext) -> tuple[Rankings, list[str]]:
    """Return the rankings, and the names of all the file's columns."""
    if isinstance(content, Rankings):
        raise context.create_input_error()
    if isinstance(content, Sheet):
        content = parse_ordinal_numerals(content)
    frame = find_frame(content, context, has_table_header)
    columns = _find_ranking_columns(frame, context, are_ranks=True)
    ranks = read_numbers(frame, context, columns)
    items = [frame.names[column] for column in columns]
    return Rankings.model_construct(form="ranks", rows=ranks, items=list(items), ids=frame.ids), frame.names


def parse_ordinal_numerals(sheet: Sheet) -> Sheet:
    """Give cells such as 1st their numbers."""
    ranks = np.array([float(match[1]) if match else np.nan for match in map(_ORDINAL_NUMERAL.fullmatch, sheet.texts)])
    if np.isnan(ranks).all():
        return sheet
    cell_ranks = ranks[sheet.codes]
    is_other = np.isnan(cell_ranks)
    return replace(sheet, numbers=np.where(is_other, sheet.numbers, cell_ranks), codes=sheet.codes * is_other)


def read_orderings(
    content: Content, context: ParseContext, spellings: dict[str, str], items: Sequence[str] = ()
) -> Rankings:
    """Read rows of items from best to worst.

    `spellings` maps each folded item to its canonical spelling. It is updated, so that queries can share it.
    """
    if isinstance(content, Rankings):
        spellings |= {fold_text(str(item)): str(item) for item in content.items or ()}
        return content.model_copy(update={"items": list(items)} if items else {})
    if isinstance(content, Sheet):
        content = _replace_list_separators(content)
    frame = find_frame(content, context, has_ordering_header, allows_short_rows=True)
    columns = _find_ranking_columns(frame, context, are_ranks=False)
    cells = frame.body.take(columns=columns).transpose().get_cell_texts()
    _validate_first_column(frame, cells, context)
    texts, codes = factorize_cells([cell for row in cells for cell in row])
    item_counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes.astype(np.intp)).tolist(), strict=True):
        item_counts.update(dict.fromkeys(split_items(text), count))
    spellings |= {fold_text(item): item for item in items}
    # Items that occur in one row, such as A and a, are distinct.
    is_case_sensitive = len(set(map(fold_text, cells[0]))) < len(set(cells[0]))
    labels = {
        item: item if is_case_sensitive else spellings.setdefault(fold_text(item), item)
        for item, _ in item_counts.most_common()
    }
    if merged := [f"{item} = {label}" for item, label in labels.items() if item != label]:
        context.add_warning("spellings_merged", f"Read as one item: {format_values(merged)}.")
    orderings = {text: _parse_ordering(text, labels) for text in texts}
    rows = [[entry for cell in row for entry in orderings[cell]] for row in cells]
    return Rankings.model_construct(form="orderings", rows=rows, items=list(items) or None, ids=frame.ids)


def _replace_list_separators(sheet: Sheet) -> Sheet:
    """Rewrite cells such as tea;coffee;juice; or "tea, coffee" as tea>coffee>juice.

    The separator may instead be part of an item's name. It separates items if every list ends with it, or if the first
    part of one cell is a later part of another, and no row has two such cells.
    """
    if sheet.schema and any(spec.type == "multiple_choice" for spec in sheet.schema.specs.values()):  # Stored lists.
        return replace(sheet, texts=[text.replace(CHOICE_SEPARATOR, ">") for text in sheet.texts])
    for separator in ";|,":
        is_list = np.array([separator in text for text in sheet.texts])
        lists = [text.split(separator) for text in sheet.texts if separator in text]
        if not lists or is_list[sheet.codes[1:]].sum(axis=1).max(initial=0) > 1:
            continue
        later_items = {item.strip() for items in lists for item in items[1:]}
        if not any(items[-1] for items in lists) or any(items[0].strip() in later_items for items in lists):
            return replace(sheet, texts=[text.replace(separator, ">") for text in sheet.texts])
    return sheet


def _validate_first_column(frame: Frame, cells: list[list[str]], context: ParseContext) -> None:
    """Raise if unique labels precede complete orderings: they are probably ids, and not each row's best item."""
    if frame.id_column is not None or context.options.id_column or frame.specs or min(len(cells), len(cells[0])) < 3:
        return
    first_cells, items = {row[0] for row in cells}, set(cells[0][1:])
    if (
        len(first_cells) == len(cells)
        and not first_cells & items
        and "" not in items
        and all(set(row[1:]) == items for row in cells)
    ):
        hint = f"Set {context.format_option('id_column')} to 1 if it holds the ids, or to none."
        suggestions = [
            context.create_suggestion("The first column holds the ids", id_column="1"),
            context.create_suggestion("The first column holds each row's best item", id_column="none"),
        ]
        reason = f"and that column shares no item with the others. {hint}"
        raise frame.create_cell_error(context, 0, 0, reason, suggestions)


def _parse_ordering(cell: str, labels: dict[str, str]) -> Ordering:
    """A cell may hold a tie (tea=milk) or several ranks (tea>milk)."""
    ties = ([labels[item] for item in split_items(part)] for part in cell.split(">"))
    return [tie[0] if len(tie) == 1 else tie for tie in ties if tie]


def _find_ranking_columns(frame: Frame, context: ParseContext, are_ranks: bool) -> list[int]:
    """Assign the frame's ids, and return the indices of the columns that hold ranks or items."""
    context.reject_options("rankings", "missing_as_zero", "cover_scale")
    validate_declared_columns(frame, context)
    allowed_fields = {"name", "type", "missing"} if are_ranks else {"name", "type"}
    if frame.schema is not None:  # Stored measurement levels and value labels describe observations.
        declared_names = {spec.name for spec in context.options.columns}
        for column, stored in frame.schema.specs.items():
            spec = frame.specs[column]
            if spec.name in declared_names:
                frame.specs[column] = next(each for each in context.options.columns if each.name == spec.name)
            elif stored.type != "ignore":
                frame.specs[column] = ColumnSpec(name=spec.name)
    for spec in frame.specs.values():
        if spec.model_fields_set - allowed_fields or spec.type not in RANKING_COLUMN_TYPES:
            raise context.create_error(
                f"Column {format_value(spec.name)} is declared as a column of observations. "
                "Rankings take the types id and ignore, and ranks take `missing` codes.",
                column=spec.name,
            )
    frame.id_column = find_id_column(frame, context, uses_content=are_ranks)
    if are_ranks:
        validate_body(frame, context)
    assign_ids(frame, context)
    columns = frame.get_used_columns()
    # If every row holds the same set of numbers, a column that runs 1…n belongs to the rankings.
    numbers = np.sort(frame.body.take(slice(HEAD_ROW_COUNT), columns).numbers)
    row_number_columns = [] if (numbers == numbers[0]).all() else find_row_number_columns(frame, context)
    if len(columns) == len(row_number_columns):
        raise context.create_error(f"The file has no column of rankings: its columns are {format_values(frame.names)}.")
    columns = [column for column in columns if column not in row_number_columns]
    context.column_roles = frame.describe_roles(set(columns))
    return columns
