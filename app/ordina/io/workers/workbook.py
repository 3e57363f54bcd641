"""Reads one sheet of an xlsx, xlsb, xls or ods workbook with calamine."""

import io
import math
from array import array
from datetime import datetime
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ordina.io.workers import ParseError, SizeValidator
from ordina.io.workers.xlsx_markup import SheetMarkup


def parse_file(
    data: bytes, validate_size: SizeValidator, sheet: str | None, excluded_sheet: str | None
) -> dict[str, Any]:
    """Read the sheet that `sheet` selects, or else the first visible one that holds a table.

    The result lacks `name` if there is no such sheet.
    """
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    worksheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in worksheets]
    if sheet is None:
        excluded_names = _match_sheet(excluded_sheet, names) if excluded_sheet else []
        visible_names = [entry.name for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
        candidates = [name for name in visible_names if name not in excluded_names]
    else:
        candidates = _match_sheet(sheet, names)
    result: dict[str, Any] = {}
    for name in candidates:
        markup = SheetMarkup(data, name)
        markup.start()
        cells = _read_cells(_load_sheet(workbook, name), validate_size)
        cells |= markup.get_findings() | {"name": name}
        # A cover sheet has one row, or one column of text.
        has_numbers = len(cells["numbers"]) > 8 * len(cells["text_indices"])
        is_table = len(cells["row_indices"]) > 1 and (cells["column_count"] > 1 or has_numbers)
        if is_table or cells["uncalculated_cells"]:
            result = cells
            break
        if cells["row_indices"] and not result:
            result = cells
    return result | {"sheet_names": names, "candidate_names": candidates}


def _match_sheet(option: str, names: list[str]) -> list[str]:
    """A list of at most one name, which `option` gives in any letter case or by its 1-based position."""
    key = option.strip().casefold()
    by_position = [name for position, name in enumerate(names, 1) if str(position) == key]
    return ([name for name in names if name.strip().casefold() == key] or by_position)[:1]


def _load_sheet(workbook: CalamineWorkbook, name: str) -> Any:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise ParseError(
            f"The filled cells of the sheet {name[:60]!r} span more than 100,000,000 cells. "
            "Delete any stray cell far from the table, or save the sheet as CSV."
        ) from None


def _read_cells(worksheet: Any, validate_size: SizeValidator) -> dict[str, Any]:
    """Return the non-empty rows as float64 `numbers` in row-major order, with `texts` at the flat `text_indices`."""
    _, first_column = worksheet.start or (0, 0)
    validate_size(worksheet.height, worksheet.width)
    numbers, row_indices, text_indices, texts = array("d"), [], [], []
    for row_index, row in enumerate(worksheet.iter_rows(preserve_errors=True)):
        if row[0] == "" and row.count("") == len(row):
            continue
        for column in [column for column, cell in enumerate(row) if type(cell) is not float]:
            if type(cell := row[column]) is not int:
                row[column] = math.nan
                text_indices.append(len(numbers) + column)
                texts.append(cell if type(cell) is str else _format_cell(cell))
        numbers.fromlist(row)
        row_indices.append(row_index)
    return {
        "numbers": numbers.tobytes(),
        "row_indices": row_indices,
        "first_column": first_column,
        "column_count": worksheet.width,
        "text_indices": text_indices,
        "texts": texts,
    }


def _format_cell(cell: object) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return cell.value if isinstance(cell, CellError) else str(cell)
