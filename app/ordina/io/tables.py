"""Files of observations."""

from collections.abc import Collection

import numpy as np

from ordina.core.arrays import BoolVector
from ordina.core.errors import InputError, format_values
from ordina.core.table.grid import Grid
from ordina.io.checks.abundances import is_largely_blank
from ordina.io.checks.layout import validate_body
from ordina.io.checks.table import CheckedTable
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import ABSENCE_TEXTS, NUMBER_LIKE, is_missing
from ordina.io.inference.columns import ColumnReader, get_numeric_mask, mask_missing_codes
from ordina.io.inference.frame import Frame, find_frame, find_name_index
from ordina.io.inference.headers import has_table_header
from ordina.io.inference.ids import assign_ids, find_id_column
from ordina.io.sheet import Content
from ordina.schemas.inputs import ColumnSpec, Observations

ABUNDANCE_TRANSFORMS = {"presence", "row_total", "hellinger", "wisconsin", "clr"}
_DASHES = ABSENCE_TEXTS - {"", "."}


def find_table(content: Content, context: ParseContext, joined_ids: Collection[str] = ()) -> Frame:
    """Find the header, ids and body of a table of observations.

    `joined_ids` are the ids of the table that this one is joined to, and help to identify its id column.
    """
    frame = find_frame(content, context, has_table_header)
    for name, is_categorical in context.usage.design_columns.items():
        if (index := find_name_index(name, frame.names)) is None:
            continue
        frame.names[index], spec = name, frame.specs.get(index)
        if spec is None or spec.type == "ignore" or index in frame.pattern_columns:
            spec = ColumnSpec(name=name)
        if spec.type is None and (
            is_categorical or (name in context.usage.tested_columns and _has_codes(frame, index))
        ):
            spec = spec.model_copy(update={"type": "categorical"})
        if spec.type in (None, "categorical") and not spec.levels and (mark := _find_only_mark(frame, index)):
            spec = spec.model_copy(update={"type": "categorical", "levels": ["", mark]})
        frame.specs[index] = spec.model_copy(update={"name": name})
        frame.pattern_columns.discard(index)
    frame.id_column = find_id_column(frame, context, joined_ids=joined_ids)
    validate_body(frame, context)
    assign_ids(frame, context)
    return frame


def _find_only_mark(frame: Frame, column: int) -> str | None:
    """The text of a column that holds only that text and blanks. As a factor, it has two levels."""
    if not frame.is_inferred or not np.isnan(frame.body.numbers[:, column]).all():
        return None
    match [frame.body.texts[code] for code in np.unique(frame.body.codes[:, column]).tolist()]:
        case ["", mark] if not is_missing(mark):
            return str(mark)
    return None


def _has_codes(frame: Frame, column: int) -> bool:
    """Whether a column has numbers that are labels: beside words, as in 1, 2, control, or zero-padded."""
    codes, is_number = frame.body.codes[:, column], ~np.isnan(frame.body.numbers[:, column])
    texts = [frame.body.texts[code] for code in np.unique(codes).tolist()]
    if not frame.is_inferred or not is_number.any():
        return False
    if any(len(text) > 1 and text[0] == "0" and text.isdigit() for text in texts):
        return True
    # One cell of text among measurements is a typo.
    is_word = np.array([not is_missing(text) and not NUMBER_LIKE.fullmatch(text) for text in texts])
    word_count = np.unique_counts(codes).counts[is_word].sum()
    return bool(word_count > 1 and 2 * len(np.unique(frame.body.numbers[is_number, column])) <= is_number.sum())


def read_cells(frame: Frame, context: ParseContext) -> CheckedTable:
    """Read the data columns of `frame`, and apply the conventions that its cells and the request imply."""
    filter_names, used_columns = set(context.usage.filter_columns), frame.get_used_columns()
    for column in set(range(len(frame.names))).difference(used_columns) if filter_names else ():
        if frame.names[column] in filter_names:
            frame.specs[column] = ColumnSpec(name=frame.names[column], type="ignore")
            used_columns.append(column)
    if not used_columns:
        raise _create_no_column_error(frame, context)
    table = CheckedTable(ColumnReader(frame, context), sorted(used_columns))
    if context.options.cover_scale:
        candidates = table.is_compared & table.get_type_mask(None, "numeric")
        table.cover_indices = table.convert_cover_codes(
            np.flatnonzero(candidates).tolist(), context.options.cover_scale
        )
    _fill_absences(table)
    mask_missing_codes(table.grid, table.specs, context.usage.missing_values)
    if frame.is_inferred:
        indices = np.flatnonzero(table.get_type_mask(None) & ~table.is_design).tolist()
        non_answers = table.infer_response_scales(indices)
        table.scale_indices = list(non_answers)
        table.warn_non_answers({index: texts for index, texts in non_answers.items() if table.is_selected[index]})
        includes_numbers = context.options.missing_as_zero is None and not is_largely_blank(table)
        table.infer_checkboxes([index for index in indices if index not in non_answers], includes_numbers)
    table.reader.add_warnings({table.columns[index] for index in np.flatnonzero(table.is_selected).tolist()})
    return table


def _fill_absences(table: CheckedTable) -> None:
    """Read blanks as 0 if the request says so, or if the table holds abundances and has no other way to write 0."""
    context, missing_as_zero = table.context, table.context.options.missing_as_zero
    if missing_as_zero:
        table.is_zero_filled = ~table.is_design
        table.fill_zeros(table.is_zero_filled, includes_markers=True)
    if missing_as_zero is not None:
        return
    is_abundance = np.array(
        [bool(spec and spec.transform and ABUNDANCE_TRANSFORMS.intersection(spec.transform)) for spec in table.specs]
    )
    is_abundance = (is_abundance | context.usage.is_abundance) & table.is_compared & get_numeric_mask(table.grid)
    is_abundance &= table.get_type_mask(None, "numeric", "binary")
    if is_abundance.any() and (table.grid.values == 0).any(axis=0)[is_abundance].any():
        is_abundance[:] = False
    is_abundance[table.cover_indices] = True
    table.is_zero_filled = is_abundance
    if is_abundance.any() and (cell_count := table.fill_zeros(is_abundance, includes_markers=False)):
        hint = f"Set {context.format_option('missing_as_zero')} to false if they are unknown."
        context.add_warning("read_as_absent", f"{cell_count:,} blank cells were read as absences (0). {hint}")
    dashes = {
        text
        for index, cells in table.reader.text_cells.items()
        if cells.number_count and table.is_selected[index] and not is_abundance[index]
        for text in _DASHES.intersection(cells.missing_texts)
    }
    if dashes:
        hint = f"Set {context.format_option('missing_as_zero')} if a missing number means 0."
        context.add_warning("read_as_missing", f"{format_values(sorted(dashes))} was read as missing. {hint}")


def build_observations(table: CheckedTable) -> Observations:
    """Return the table as a request holds it, without its empty columns and those that a check removed."""
    frame, context = table.frame, table.context
    table.is_removed |= _find_empty_columns(table)
    is_kept = ~table.is_removed
    if not is_kept.any():
        raise _create_no_column_error(frame, context)
    for index, cells in table.reader.text_cells.items():
        # A column that is not checked must not fail later for mixing numbers and text.
        if cells.counts and cells.number_count and not table.is_selected[index] and not table.get_spec(index).type:
            table.update_spec(index, type="categorical")
    for index, column in enumerate(table.columns) if frame.schema and frame.schema.labels else ():
        if frame.schema and column in frame.schema.labels and not table.get_spec(index).label:
            table.update_spec(index, label=frame.schema.labels[column])
    indices = np.flatnonzero(is_kept).tolist()
    grid = table.grid if is_kept.all() else table.grid.take_columns(indices)
    specs = [table.specs[index] or ColumnSpec(name=table.names[index]) for index in indices]
    kept_columns = {table.columns[index] for index in indices}
    context.column_roles = frame.describe_roles(kept_columns.intersection(frame.get_used_columns()))
    if {"select", "exclude"} & context.usage.options.keys() and context.field_name == "file":
        # A pattern may name any column of the file, so the unused ones are included, without their cells.
        unused_names = [name for column, name in enumerate(frame.names) if column not in kept_columns]
        specs += [ColumnSpec(name=name, type="ignore") for name in unused_names]
        grid = Grid(np.pad(grid.values, ((0, 0), (0, len(unused_names))), constant_values=np.nan), grid.labels)
    return Observations.model_construct(rows=grid, columns=specs, ids=frame.ids)


def _find_empty_columns(table: CheckedTable) -> BoolVector:
    """Find, and warn about, the undeclared columns that have no values."""
    values = table.grid.values
    is_empty: BoolVector = np.isnan(values[0]) & (not table.frame.is_array) & table.is_undeclared
    is_empty[is_empty] = np.isnan(values[:, is_empty]).all(axis=0)
    is_empty[[index for index, name in enumerate(table.names) if name in table.context.usage.filter_columns]] = False
    if names := [table.names[index] for index in np.flatnonzero(is_empty & table.is_selected).tolist()]:
        message = f"These columns have no values and were excluded: {format_values(names)}."
        table.context.add_warning("empty_columns", message)
    return is_empty


def _create_no_column_error(frame: Frame, context: ParseContext) -> InputError:
    options = f"{context.format_option('delimiter')}, {context.format_option('id_column')}"
    return context.create_error(
        f"The file has no data column: its columns are {format_values(frame.names)}. "
        f"Check {options} and {context.format_option('columns')}."
    )
