"""Writers for result tables: named columns of equal length, each of text, numbers or both."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordina.core.errors import LimitError, format_value
from ordina.core.runtime.progress import get_progress_monitor
from ordina.core.runtime.threads import split_range
from ordina.io.writers import encode_csv_cell, encode_json

type ResultColumn = Sequence[Any] | NDArray[Any]
type ResultTable = Mapping[str, ResultColumn]

CELLS_PER_CHUNK = 50_000
MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits.
MAX_WORKBOOK_CELLS = 10_000_000  # About a minute of writing.
WORKBOOK_OPTIONS = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
WORKBOOK_DATE = datetime(2000, 1, 1, tzinfo=UTC)  # Fixed, so that equal results give equal bytes.


def count_table_rows(table: ResultTable) -> int:
    return len(next(iter(table.values()), ()))


def write_table_csv(table: ResultTable) -> Iterator[bytes]:
    """Write a header line and one line per row. None and NaN are empty cells."""
    yield b",".join(map(encode_csv_cell, table)) + b"\n"
    for rows in split_range(count_table_rows(table), 1 + CELLS_PER_CHUNK // max(len(table), 1)):
        columns = [_encode_column(column[rows]) for column in table.values()]
        yield b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n"


def _encode_column(cells: ResultColumn) -> list[bytes]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return encode_json(np.ascontiguousarray(cells))[1:-1].replace(b"null", b"").split(b",")
    encode_text = cache(encode_csv_cell)
    return [encode_text(cell) if isinstance(cell, str) else encode_json(cell).replace(b"null", b"") for cell in cells]


def write_tables_xlsx(tables: Mapping[str, ResultTable]) -> bytes:
    """Write a workbook with one sheet per table. Text is never converted to a formula, link or number."""
    from xlsxwriter import Workbook

    _validate_workbook_size(tables)
    buffer = io.BytesIO()
    with Workbook(buffer, WORKBOOK_OPTIONS) as workbook:
        workbook.set_properties({"created": WORKBOOK_DATE})
        header_format = workbook.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, header_format)
            for column_index, (header, cells) in enumerate(table.items()):
                text_lengths = (len(cell) for cell in (header, *cells[:100]) if isinstance(cell, str))
                sheet.set_column(column_index, column_index, min(max(10, *text_lengths), 50) + 2)
            _write_sheet_row(sheet, 0, list(table))
            for rows in split_range(count_table_rows(table), 1 + CELLS_PER_CHUNK // max(len(table), 1)):
                get_progress_monitor().raise_if_cancelled()
                chunks = (column[rows] for column in table.values())
                columns = [chunk.tolist() if isinstance(chunk, np.ndarray) else chunk for chunk in chunks]
                for row_index, row in enumerate(zip(*columns, strict=True), rows.start + 1):
                    _write_sheet_row(sheet, row_index, row)
    return buffer.getvalue()


def _validate_workbook_size(tables: Mapping[str, ResultTable]) -> None:
    for name, table in tables.items():
        if count_table_rows(table) >= MAX_SHEET_ROWS or len(table) > MAX_SHEET_COLUMNS:
            raise LimitError(
                f"The table `{name}` has {count_table_rows(table):,} rows and {len(table):,} columns; an Excel sheet "
                f"holds {MAX_SHEET_ROWS - 1:,} and {MAX_SHEET_COLUMNS:,}. Use the format csv.",
                field="format",
            )
    if (cell_count := sum(count_table_rows(table) * len(table) for table in tables.values())) > MAX_WORKBOOK_CELLS:
        detail = f"The tables have {cell_count:,} cells; xlsx takes {MAX_WORKBOOK_CELLS:,}. Use the format csv."
        raise LimitError(detail, field="format")


def _write_sheet_row(sheet: Any, row_index: int, cells: Sequence[Any]) -> None:
    """Write `cells` to an XlsxWriter worksheet. None, NaN and infinity are empty cells, as in CSV."""
    for column_index, cell in enumerate(cells):
        match cell:
            case str() if len(cell) > MAX_CELL_LENGTH:
                detail = f"{format_value(cell)} has {len(cell):,} characters; an Excel cell holds {MAX_CELL_LENGTH:,}."
                raise LimitError(f"{detail} Use the format csv.", field="format")
            case str() if cell.startswith("<r>") and cell.endswith("</r>"):
                # XlsxWriter would copy this into the sheet as XML. It escapes the fragments of a rich string.
                sheet.write_rich_string(row_index, column_index, cell[0], cell[1], cell[2:])
            case str():
                sheet.write_string(row_index, column_index, cell)
            case bool() | np.bool_():
                sheet.write_boolean(row_index, column_index, cell)
            case _ if cell is not None and math.isfinite(cell):
                sheet.write_number(row_index, column_index, cell)
