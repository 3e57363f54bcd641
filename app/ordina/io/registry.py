"""The file formats. A file's content selects its format, because file names and media types are often wrong.

To add a format, write its module in `formats` and list it here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ordina.io import isolation
from ordina.io.context import ParseContext
from ordina.io.formats import (
    archives,
    arrow,
    biom,
    delimited,
    json_records,
    labelled,
    mothur,
    npy,
    pair_list,
    phylip,
    preflib,
    qiime_metadata,
    surveys,
    workbook,
)
from ordina.io.formats.declared_header import find_header_row, get_leading_texts
from ordina.io.sheet import Content, Sheet
from ordina.schemas.limits import Limits

MAX_CONTAINER_DEPTH = 2


@dataclass(frozen=True)
class FileFormat[Result]:
    """A format that is identified by its bytes."""

    name: str  # Reported as the `format` of an inspection.
    sniff: Callable[[bytes], bool]  # Whether a file has this format. It must be fast and must not raise.
    read: Callable[[bytes, ParseContext], Result]
    estimate_memory: Callable[[bytes, Limits], int]  # The approximate peak bytes of `read`.
    can_expand: bool = False  # A small file may hold a large table.


@dataclass(frozen=True)
class SheetFormat:
    """A format that is delimited text or a workbook, and is identified by its first rows."""

    name: str
    header_cell: re.Pattern[str]  # Matches a cell of the header, to find it below a title.
    sniff: Callable[[Sheet], bool]  # Whether a sheet starts with the header of this format.
    read: Callable[[Sheet, ParseContext], Sheet]
    fixes_orientation: bool = False  # `transpose` is ignored. For other formats, it disables the format.


# In each list, the first format whose sniffer accepts a file is used.
FORMATS: list[FileFormat[Content]] = [
    FileFormat("npy", npy.is_npy, npy.read_npy, npy.estimate_memory),
    FileFormat("xlsx", workbook.is_xlsx, workbook.read_workbook, workbook.estimate_memory, can_expand=True),
    FileFormat("ods", workbook.is_ods, workbook.read_workbook, workbook.estimate_memory, can_expand=True),
    FileFormat("xls", workbook.is_xls, workbook.read_workbook, workbook.estimate_memory, can_expand=True),
    FileFormat("parquet", arrow.is_parquet, arrow.read_arrow, isolation.estimate_memory, can_expand=True),
    FileFormat("arrow", arrow.is_arrow, arrow.read_arrow, isolation.estimate_memory, can_expand=True),
    FileFormat("spss", labelled.is_spss, labelled.read_labelled, isolation.estimate_memory, can_expand=True),
    FileFormat("stata", labelled.is_stata, labelled.read_labelled, isolation.estimate_memory, can_expand=True),
    FileFormat("biom", biom.is_hdf5, biom.read_biom_hdf5, biom.estimate_memory, can_expand=True),
    FileFormat("biom", biom.is_biom_json, biom.read_biom_json, biom.estimate_memory, can_expand=True),
    FileFormat("json", json_records.is_json, json_records.read_json_records, json_records.estimate_memory, True),
    FileFormat("preflib", preflib.is_preflib, preflib.read_preflib, preflib.estimate_memory),
    FileFormat("phylip", phylip.is_phylip, phylip.read_phylip, phylip.estimate_memory),
]
CONTAINERS: list[FileFormat[bytes]] = [
    FileFormat("gzip", archives.is_gzip, archives.read_gzip, archives.estimate_memory, can_expand=True),
    FileFormat("qza", archives.is_qza, archives.read_qza, archives.estimate_memory, can_expand=True),
    FileFormat("zip", archives.is_zip, archives.read_zip, archives.estimate_memory, can_expand=True),
]
TEXT: FileFormat[Content] = FileFormat("text", bool, delimited.read_delimited, delimited.estimate_memory)
SHEET_FORMATS = [
    SheetFormat(
        "qiime_metadata",
        qiime_metadata.DISTINCTIVE_ID_NAME,
        qiime_metadata.is_qiime_metadata,
        qiime_metadata.read_qiime_metadata,
    ),
    SheetFormat("biom", biom.TSV_CORNER, biom.is_biom_tsv, biom.read_biom_tsv, True),
    SheetFormat("mothur_shared", mothur.SHARED_CORNER, mothur.is_shared_file, mothur.read_shared_file, True),
    SheetFormat("mothur_count_table", mothur.COUNT_TABLE_CORNER, mothur.is_count_table, mothur.read_count_table, True),
    SheetFormat("qualtrics", surveys.QUALTRICS_ID_NAME, surveys.is_qualtrics, surveys.read_qualtrics),
    SheetFormat("surveymonkey", surveys.SURVEYMONKEY_ID_NAME, surveys.is_surveymonkey, surveys.read_surveymonkey),
    SheetFormat("pair_list", pair_list.VALUE_NAME, pair_list.is_pair_list, pair_list.mark_pair_list),
]


def detect_format(data: bytes) -> FileFormat[Content] | FileFormat[bytes]:
    return next((entry for entry in FORMATS if entry.sniff(data)), None) or next(
        (entry for entry in CONTAINERS if entry.sniff(data)), TEXT
    )


def estimate_reading_memory(data: bytes, limits: Limits) -> int:
    return detect_format(data).estimate_memory(data, limits)


def decompress_file(data: bytes, context: ParseContext) -> bytes:
    """Return the file within any gzip, zip or .qza containers, or `data` itself if it is not one."""
    for _ in range(MAX_CONTAINER_DEPTH + 1):
        file_format = detect_format(data)
        context.format = file_format.name
        container = next((entry for entry in CONTAINERS if entry is file_format), None)
        if container is None:
            return data
        data = container.read(data, context)
        context.limits.validate_limit("memory_bytes", estimate_reading_memory(data, context.limits), context.field_name)
    raise context.create_error(f"The file is compressed more than {MAX_CONTAINER_DEPTH} times. Decompress it.")


def read_file(files: dict[str, bytes], context: ParseContext) -> Content:
    """Read the file `context.field_name`, and remove it from `files` so that its bytes can be freed."""
    files[context.field_name] = decompress_file(files[context.field_name], context)
    file_format = next((entry for entry in FORMATS if entry.sniff(files[context.field_name])), TEXT)
    content = file_format.read(files.pop(context.field_name), context)
    if isinstance(content, Sheet) and content.schema is None:
        content = _apply_sheet_format(content.drop_empty_rows(), context)
    if "sheet" not in context.resolved_options:
        context.reject_options(f"the format {context.format}", "sheet")
    return content


def _apply_sheet_format(sheet: Sheet, context: ParseContext) -> Sheet:
    if not sheet.row_count:
        raise context.create_error("The file is empty.")
    options, leading_texts = context.options, get_leading_texts(sheet)
    for sheet_format in SHEET_FORMATS if options.header is not False else ():
        if options.transpose and not sheet_format.fixes_orientation:
            continue
        table = sheet
        if not sheet_format.sniff(sheet):
            header_row = find_header_row(sheet, list(filter(sheet_format.header_cell.fullmatch, leading_texts)))
            if header_row is None:
                continue
            table = sheet.take(slice(header_row, None)).drop_empty_columns()
            if not sheet_format.sniff(table):
                continue
            if header_row:
                row_number = sheet.row_indices[header_row] + 1
                context.add_warning("rows_skipped", f"The rows above the header in row {row_number:,} were skipped.")
        context.format = sheet_format.name
        return sheet_format.read(table, context)
    return sheet
