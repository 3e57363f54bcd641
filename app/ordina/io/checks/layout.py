"""Checks of a table's layout. Their problems change which cells are data, so they precede the checks of columns."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Vector
from ordina.core.errors import InputError, format_value, format_values
from ordina.core.table.encoding import LevelIndex
from ordina.io.checks.taxa import check_species_in_rows
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import fold_text, is_missing, is_row_label_name, is_total_label
from ordina.io.inference.cover_codes import is_cover_code
from ordina.io.inference.frame import Frame
from ordina.io.inference.response_scales import is_non_answer
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.sheet import NUMBER, TEXT
from ordina.io.suggestions import suggest_input, suggest_skipping

MAX_SUMMARY_ROW_COUNT = 8
# Below these sizes, the pattern can arise by chance.
MIN_SUMMED_ROW_COUNT, MIN_SUMMED_COLUMN_COUNT = 6, 3
MIN_UNLABELLED_MATRIX_SIZE = 4
MIN_LONG_ROW_COUNT, MIN_NAMED_LONG_ROW_COUNT = 12, 4
_STATISTIC = re.compile(r"(s\.?d|s\.?e|std?\.? ?dev\w*|median|min(imum)?|max(imum)?|n|count|var(iance)?)[.:]?", re.I)
_VARIABLE_NAME = re.compile(
    r"(species|taxon|taxa|otu|asv|gene|variable|feature|item|question|attribute|parameter|analyte|measure|key|product)"
    r"([\W_]?(name|code|id))?|scientific[\W_]?name",
    re.IGNORECASE,
)
_VALUE_NAME = re.compile(
    r"n|(.*[\W_]|individual|organism|measurement)?(value|count|cover|abundance|biomass|density|reads|frequency|score|rating|response|answer|result"
    r"|amount|quantity|individuals)s?([\W_].*)?",
    re.IGNORECASE,
)


@np.errstate(over="ignore", invalid="ignore")
def validate_body(frame: Frame, context: ParseContext) -> None:
    """Raise the first problem of `LAYOUT_CHECKS`."""
    # Stored types say what the cells are, but not whether a labelled square of them is a matrix.
    stored_checks = [check_duplicate_names, *([] if frame.is_array or context.format == "json" else [check_matrix])]
    for check in LAYOUT_CHECKS if frame.is_inferred else stored_checks:
        if error := check(frame, context):
            raise error


def check_duplicate_names(frame: Frame, context: ParseContext) -> InputError | None:
    if len(set(frame.names)) == len(frame.names):
        return None
    first_columns: dict[str, int] = {}
    columns = [column for column, name in enumerate(frame.names) if first_columns.setdefault(name, column) != column]
    suggestions = []
    if frame.schema is None and frame.is_inferred:
        axis = "rows" if frame.body.is_transposed else "columns"
        suggestions.append(suggest_skipping(context, axis, frame.body.column_indices[columns].tolist()))
    names = list(dict.fromkeys(frame.names[column] for column in columns))
    detail = f"More than one column is named {format_values(names)}. Make the names unique."
    return context.create_error(detail, column=names[0], suggestions=suggestions)


def check_matrix(frame: Frame, context: ParseContext) -> InputError | None:
    """A square table with a zero diagonal holds dissimilarities if its labels match or it is symmetric."""
    columns, size = frame.get_used_columns(), frame.body.row_count
    if len(columns) != size or size < 3 or not _is_input_undeclared(frame, context):
        return None
    values = frame.body.take(columns=columns).numbers
    diagonal, maximum = np.diagonal(values), np.fmax.reduce(values, axis=None)
    is_similarity = bool(maximum in (1, 100) and (diagonal == maximum).all())
    if not is_similarity and (np.nan_to_num(diagonal).any() or not maximum > 0):
        return None
    labels = [fold_text(frame.names[column]) for column in columns]
    ids = [] if frame.id_column is None else map(fold_text, frame.body.get_column_texts(frame.id_column))
    has_same_labels = set(labels) == set(ids)
    is_symmetric = not (np.abs(values - values.T) > 1e-9 * maximum).any()
    if has_same_labels:
        is_matrix = is_symmetric or not (is_similarity or labels[0].isdigit())
    else:
        is_matrix = (
            frame.schema is None
            and is_symmetric
            and size >= MIN_UNLABELLED_MATRIX_SIZE
            and int((values > 0).sum()) > size + 1
        )
    if not is_matrix:
        return None
    input_kind = "similarities" if is_similarity else "dissimilarities"
    return context.create_error(
        f"The table is square, with {size:,} rows and a constant diagonal, so it may be a matrix of {input_kind}. "
        "Set `input`.",
        suggestions=suggest_input(context, input_kind, f"The file is a matrix of {input_kind}")
        + suggest_input(context, "observations", "Each row is an observation, and each column a variable"),
    )


def check_long_table(frame: Frame, context: ParseContext) -> InputError | None:
    """In a long table, ids and variables both recur, and each pair of them occurs once."""
    columns = [column for column in frame.get_used_columns() if column not in frame.specs]
    columns = sorted({*columns, frame.id_column or 0} - frame.specs.keys() - set(frame.unnamed_columns))
    if not 3 <= len(columns) <= HEAD_ROW_COUNT or frame.schema or not _is_input_undeclared(frame, context):
        return None
    if len(columns) > 3 and not any(_VARIABLE_NAME.fullmatch(frame.names[column]) for column in columns):
        return None
    kinds = frame.body.take(slice(HEAD_ROW_COUNT)).classify_cells()
    named = [
        next((column for column in columns if matches(frame.names[column])), None)
        for matches in (_is_long_id_name, _VARIABLE_NAME.fullmatch, _VALUE_NAME.fullmatch)
    ]
    roles = list(dict.fromkeys(column for column in named if column is not None))
    is_named = len(roles) == 3
    if not is_named:
        roles = columns[1::-1] + columns[2:] if named[1] == columns[0] else columns
        if len(roles) > 3 or frame.specs or not (kinds[:, roles[2]] == NUMBER).any():
            return None
        is_label = [(kinds[:, column] == TEXT).all() or column in named for column in roles[:2]]
        if not all(is_label):
            return None
    row_count, (ids, variables) = frame.body.row_count, (_factorize_column(frame, column) for column in roles[:2])
    min_row_count = MIN_LONG_ROW_COUNT if named[1] is None else MIN_NAMED_LONG_ROW_COUNT
    if (
        row_count < min_row_count
        or not 1 < ids.max() + 1 <= 0.75 * row_count
        or not 0 < variables.max() < row_count - 1
    ):
        return None
    if len(np.unique(ids * row_count + variables)) < (0.9 if is_named else 1) * row_count:
        return None
    names = [frame.names[column] for column in roles]
    long_suggestions = suggest_input(context, "long", f"Each row is one {names[1]} of one {names[0]}: pivot the table")
    for suggestion in long_suggestions if roles != list(range(len(frame.names))) else ():
        suggestion["options"]["long_columns"] = names
    pair_suggestions = []
    if len(frame.names) == 3 and 2 * len(_get_shared_labels(frame, *roles[:2])) > ids.max():
        pair_suggestions = suggest_input(context, "dissimilarities", "Each row is a pair and its dissimilarity")
    return context.create_error(
        f"Each row has a different pair of {format_value(names[0])} and {format_value(names[1])}, so the file may be "
        f"a long table of {format_value(names[2])}. Set `input`.",
        column=names[1],
        suggestions=(pair_suggestions or long_suggestions)
        + suggest_input(context, "observations", "Each row is an observation"),
    )


def check_unnamed_columns(frame: Frame, context: ParseContext) -> InputError | None:
    columns = sorted(set(frame.unnamed_columns).intersection(frame.get_used_columns()) - frame.specs.keys() - {0})
    selected_names = set(context.usage.select_names(frame.names)) if columns else set()
    if not (columns := [column for column in columns if frame.names[column] in selected_names]):
        return None
    names = [frame.names[column] for column in columns]
    suggestions = [
        context.create_suggestion(f"{verb} {format_values(names)}", columns=[{"name": name} | fields for name in names])
        for verb, fields in (("Leave out", {"type": "ignore"}), ("Keep", {}))
    ]
    row = int(frame.body.take(columns=columns[:1]).get_filled_mask().argmax())
    return frame.create_cell_error(context, row, columns[0], "but that column's header is empty. Name it.", suggestions)


def check_text_rows(frame: Frame, context: ParseContext) -> InputError | None:
    """A first or last row that has only text in numeric columns holds units, names or a taxonomy."""
    columns, row_count = frame.get_used_columns()[:HEAD_ROW_COUNT], frame.body.row_count
    for row in dict.fromkeys([0, row_count - 1]):
        rows = slice(HEAD_ROW_COUNT) if row == 0 else slice(None, -HEAD_ROW_COUNT, -1)
        cells = frame.body.take(rows, columns)  # Its first row is `row`.
        lacks_id = row == 0 and frame.id_column is not None and is_missing(frame.body.get_text(0, frame.id_column))
        if not (lacks_id or cells.codes[0].any()) or ((kinds := cells.classify_cells())[0] == NUMBER).any():
            continue
        number_counts, text_counts = (kinds[1:] == NUMBER).sum(axis=0), (kinds[1:] == TEXT).sum(axis=0)
        is_filled = cells.take([0]).get_filled_mask()[0] if lacks_id else kinds[0] == TEXT
        is_unexpected = is_filled & (number_counts > np.maximum(text_counts, 1))
        if is_unexpected.sum() < (1 if lacks_id else 2 if row == 0 else 3):
            continue
        index = int(is_unexpected.argmax())
        text, spec = cells.get_text(0, index), frame.specs.get(columns[index])
        is_code = is_cover_code(text) or LevelIndex(context.usage.missing_values).find_index(text) is not None
        recurs = not lacks_id and (cells.codes[1:] == cells.codes[0, index]).any()
        if not (is_code or recurs or is_non_answer(text) or (spec and spec.missing)):
            reason = "and its row looks like units or labels, not data."
            return frame.create_cell_error(context, row, columns[index], reason, frame.suggest_skipping(context, [row]))
    return None


def check_repeated_header(frame: Frame, context: ParseContext) -> InputError | None:
    """Concatenated files repeat their header."""
    body, names = frame.body, frame.names
    if not frame.has_header or len(names) < 2 or len(body.find_text_columns()) < len(names):
        return None
    try:
        candidate_rows = np.flatnonzero(body.codes[:, -1] == body.texts.index(names[-1]))
    except ValueError:
        return None
    if not len(candidate_rows) or body.get_row_texts(int(candidate_rows[0]))[1:] != names[1:]:
        return None
    rows = candidate_rows[(body.codes[candidate_rows] == body.codes[candidate_rows[0]]).all(axis=1)].tolist()
    if body.get_text(rows[0], 0) != ("" if 0 in frame.unnamed_columns else names[0]):
        return None
    reason = "and its row repeats the header."
    return frame.create_cell_error(context, rows[0], len(names) - 1, reason, frame.suggest_skipping(context, rows))


def check_total_rows(frame: Frame, context: ParseContext) -> InputError | None:
    """The first row, or the last rows, are labelled as totals or means, or hold the sums of the others."""
    body, row_count = frame.body, frame.body.row_count
    if row_count < 3:
        return None
    tail_start = max(row_count - MAX_SUMMARY_ROW_COUNT, 2)
    labels = body.take([0, *range(tail_start, row_count)], [0]).get_cell_texts()[0]
    rows = [
        row
        for row, label in zip([0, *range(tail_start, row_count)], labels, strict=True)
        if is_total_label(label) and _is_summary_row(frame, row)
    ]
    if rows and rows[-1] > 0:  # Rows such as "SD" follow the first summary row.
        rows = sorted({*rows, *(row for row in range(max(rows[0], rows[-1]), row_count) if _is_statistic(frame, row))})
    numbers = body.take(columns=frame.get_used_columns()[:HEAD_ROW_COUNT]).numbers if not rows else None
    if numbers is not None:
        rows = [row for row, ordered in ((0, numbers), (row_count - 1, numbers[::-1])) if _starts_with_sums(ordered)]
    if not rows:
        return None
    reason = "and its row looks like totals."
    return frame.create_cell_error(context, rows[0], 0, reason, frame.suggest_skipping(context, rows))


LAYOUT_CHECKS: list[Callable[[Frame, ParseContext], InputError | None]] = [
    check_duplicate_names,
    check_repeated_header,
    check_matrix,
    check_long_table,
    check_species_in_rows,
    check_text_rows,
    check_total_rows,
    check_unnamed_columns,
]


def _is_input_undeclared(frame: Frame, context: ParseContext) -> bool:
    return bool(context.usage.input_kinds) and "input" not in context.usage.options


def _is_long_id_name(name: str) -> bool:
    return is_row_label_name(name) and not _VARIABLE_NAME.fullmatch(name)


def _factorize_column(frame: Frame, column: int) -> Int64Vector:
    numbers, codes = frame.body.numbers[:, column], frame.body.codes[:, column]
    return np.unique(np.where(np.isnan(numbers), -0.5 - codes, numbers), return_inverse=True)[1]


def _get_shared_labels(frame: Frame, column: int, other_column: int) -> set[str]:
    codes = np.intersect1d(frame.body.codes[:, column], frame.body.codes[:, other_column])
    return {frame.body.texts[code] for code in codes.tolist() if code}


def _is_summary_row(frame: Frame, row: int) -> bool:
    """Whether a row's first cell is a label of its own, and not a category such as "Average" in a rating."""
    codes = frame.body.codes[:, 0]
    if frame.id_column == 0:
        return True
    text_counts = Counter(codes[codes > 0].tolist())
    return text_counts[int(codes[row])] == 1 and bool(frame.body.codes[row, 1:].any() <= frame.body.codes[1, 1:].any())


def _is_statistic(frame: Frame, row: int) -> bool:
    return bool(_STATISTIC.fullmatch(frame.body.get_text(row, 0)))


def _starts_with_sums(numbers: Float64Matrix) -> bool:
    first_row = numbers[0]
    is_positive = first_row > 0
    if len(numbers) < MIN_SUMMED_ROW_COUNT or np.count_nonzero(is_positive) < MIN_SUMMED_COLUMN_COUNT:
        return False
    if (first_row < numbers[1:HEAD_ROW_COUNT]).any():
        return False
    sums = np.nansum(numbers[1:], axis=0)
    is_repeated = (numbers[1:] > 0).sum(axis=0).max() < 2  # A row that equals one other row is not a total.
    return not is_repeated and bool(np.allclose(sums[is_positive], first_row[is_positive], rtol=1e-9, atol=0))
