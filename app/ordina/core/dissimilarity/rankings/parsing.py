"""Conversion of request rows, as rank vectors or as orderings, to `RankedLists`."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Int64Matrix, Int64Vector
from ordina.core.dissimilarity.rankings.lists import RankedLists, build_ranked_lists
from ordina.core.errors import InputError, Suggestion, format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.validation import convert_to_numbers, get_column_count, get_row_lengths, parse_number_rows

_CELL_TYPES = {str, int, float, type(None)}

RankingForm = Literal["ranks", "orderings"]
type SizeValidator = Callable[[int, int], None]  # Takes (row_count, column_count) and raises before the allocation.


class RankingRows(NamedTuple):
    """The rows of one request field: the rankings or the queries."""

    rows: Any
    ids: Sequence[str]
    field: str

    def create_row_error(self, index: int, reason: str, suggestions: Sequence[Suggestion] = ()) -> InputError:
        detail = f"Row {format_value(self.ids[index])} {reason}"
        return InputError(detail, field=self.field, row=self.ids[index], suggestions=suggestions)


class ParsedRankings(NamedTuple):
    lists: RankedLists
    first_tied_row: int  # −1 if no row has a tie.
    item_names: Sequence[str]
    ids: Sequence[str]
    field: str

    def create_row_error(self, index: int, reason: str, suggestions: Sequence[Suggestion] = ()) -> InputError:
        return RankingRows(None, self.ids, self.field).create_row_error(index, reason, suggestions)


def select_rankings(rankings: ParsedRankings, row_indices: Int64Vector, item_indices: Sequence[int]) -> ParsedRankings:
    """Keep the rows and items at the increasing indices. The remaining items are ranked again among themselves."""
    lists = rankings.lists
    if len(row_indices) == len(rankings.ids) and len(item_indices) == lists.item_count:
        return rankings
    new_indices = np.full(lists.item_count, -1)
    new_indices[item_indices] = np.arange(len(item_indices))
    items, ranks = new_indices[lists.items[row_indices]], lists.doubled_ranks[row_indices]
    scores = np.where((items >= 0) & (ranks > 0), ranks, np.nan)
    order = scores.argsort(axis=1, kind="stable")[:, : len(item_indices)]
    items, scores = (np.ascontiguousarray(np.take_along_axis(array, order, axis=1)) for array in (items, scores))
    item_names = [rankings.item_names[index] for index in item_indices]
    ids = [rankings.ids[index] for index in row_indices.tolist()]
    return ParsedRankings(*build_ranked_lists(items, scores, len(item_names)), item_names, ids, rankings.field)


def read_rankings(
    form: RankingForm, submitted: RankingRows, items: Sequence[str | int] | None, validate_size: SizeValidator
) -> ParsedRankings:
    """Parse the rankings or the queries.

    Without `items`, rank columns are numbered from 1, and the items of orderings are those that any row lists.
    """
    item_names = None if items is None else list(map(str, items))
    for name, count in Counter(item_names).most_common(1):
        if count > 1:
            message = f"`items` has {format_value(name)} twice. Item names must be unique."
            raise InputError(message, field="rankings.items")
    if not len(submitted.rows):
        raise InputError(f"`{submitted.field}` has no rows.", field=submitted.field)
    read_rows = _read_ranks if form == "ranks" else _read_orderings
    orderings, scores, item_names = read_rows(submitted, item_names, validate_size)
    if len(item_names) < 2:
        raise InputError(f"Rankings need at least two items; these have {len(item_names)}.", field="rankings")
    return ParsedRankings(
        *build_ranked_lists(orderings, scores, len(item_names)), item_names, submitted.ids, submitted.field
    )


def _read_ranks(
    submitted: RankingRows, item_names: list[str] | None, validate_size: SizeValidator
) -> tuple[Int64Matrix, Float64Matrix, list[str]]:
    column_count = get_column_count(*submitted, None if item_names is None else len(item_names))
    validate_size(len(submitted.rows), column_count)
    scores = _parse_rank_rows(submitted, column_count)
    orderings = scores.argsort(axis=1)
    scores.sort(axis=1)
    return orderings, scores, item_names or list(map(str, range(1, column_count + 1)))


def _parse_rank_rows(submitted: RankingRows, column_count: int) -> Float64Matrix:
    numbers = convert_to_numbers(
        submitted.rows.ravel() if isinstance(submitted.rows, np.ndarray) else list(chain(*submitted.rows))
    )
    if numbers is None or np.isinf(numbers).any():
        return parse_number_rows(*submitted, column_count)  # The slow path locates the invalid cell.
    return numbers.reshape(len(submitted.rows), column_count)


class _FlatOrderings(NamedTuple):
    """The cells of all orderings in one list, with tie groups unpacked."""

    cells: list[Any]
    row_indices: Int64Vector
    scores: Int64Vector  # Ascending along a row, and equal within a tie group.
    names_by_cell: dict[Any, str | None]


def _read_orderings(
    submitted: RankingRows, item_names: list[str] | None, validate_size: SizeValidator
) -> tuple[Int64Matrix, Float64Matrix, list[str]]:
    flat = _flatten_orderings(submitted)
    if item_names is None:
        item_names = list(dict.fromkeys(name for name in flat.names_by_cell.values() if name is not None))
    max_length = int(np.bincount(flat.row_indices, minlength=1).max())
    validate_size(1, len(item_names))
    validate_size(len(submitted.rows), max_length)
    return *_encode_orderings(submitted, flat, item_names, max_length), item_names


def _flatten_orderings(submitted: RankingRows) -> _FlatOrderings:
    row_indices = np.repeat(np.arange(len(submitted.rows)), get_row_lengths(*submitted))
    if isinstance(submitted.rows, np.ndarray):
        cells = [cell if cell == cell else None for cell in submitted.rows.ravel().tolist()]
    else:
        cells = list(chain.from_iterable(submitted.rows))
    scores, cell_types = np.arange(len(cells)), set(map(type, cells))
    if list in cell_types:
        group_sizes = [len(cell) if type(cell) is list else 1 for cell in cells]
        cells = [item for cell in cells for item in (cell if type(cell) is list else (cell,))]
        row_indices, scores = row_indices.repeat(group_sizes), scores.repeat(group_sizes)
        cell_types = set(map(type, cells))
    get_progress_monitor().raise_if_cancelled()
    if invalid_types := cell_types - _CELL_TYPES:
        index = next(index for index, cell in enumerate(cells) if type(cell) in invalid_types)
        reason = f"has {format_value(cells[index])}. An item is text or a number, and a tie lists items."
        raise submitted.create_row_error(row_indices[index], reason)
    return _FlatOrderings(cells, row_indices, scores, {cell: _get_item_name(cell) for cell in dict.fromkeys(cells)})


def _get_item_name(cell: Any) -> str | None:
    """7, 7.0 and "7" name the same item, because a file cannot distinguish them."""
    return None if cell is None else str(int(cell) if type(cell) is float and cell.is_integer() else cell)


def _encode_orderings(
    submitted: RankingRows, flat: _FlatOrderings, item_names: Sequence[str], max_length: int
) -> tuple[Int64Matrix, Float64Matrix]:
    """Return (row_count, max_length) item indices, padded with −1, and their scores, padded with NaN."""
    indices_by_name: dict[str | None, int] = {None: -1} | {name: index for index, name in enumerate(item_names)}
    for cell, name in flat.names_by_cell.items():
        if name not in indices_by_name:
            reason = (
                f"ranks {format_value(name)}, which is not one of the items. Correct it, or name every item in `items`."
            )
            raise submitted.create_row_error(flat.row_indices[flat.cells.index(cell)], reason)
    indices_by_cell = {cell: indices_by_name[name] for cell, name in flat.names_by_cell.items()}
    items = np.fromiter(map(indices_by_cell.__getitem__, flat.cells), np.int64, len(flat.cells))
    is_present = items >= 0
    is_filled = (
        np.arange(max_length) < np.bincount(flat.row_indices[is_present], minlength=len(submitted.rows))[:, None]
    )
    orderings, scores = np.full(is_filled.shape, -1), np.full(is_filled.shape, np.nan)
    orderings[is_filled], scores[is_filled] = items[is_present], flat.scores[is_present]
    sorted_items = np.sort(orderings, axis=1)
    for row, position in np.argwhere((sorted_items[:, 1:] == sorted_items[:, :-1]) & (sorted_items[:, 1:] >= 0))[:1]:
        name = item_names[sorted_items[row, position]]
        raise submitted.create_row_error(row, f"ranks {format_value(name)} twice. List each item once.")
    return orderings, scores
