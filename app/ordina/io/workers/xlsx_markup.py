"""What calamine does not report about an xlsx sheet: uncalculated formulas, and formats with leading zeros."""

import io
import posixpath
import re
import zipfile
from threading import Thread
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from ordina.io.workers import ParseError

_WORKBOOK_PATH = "xl/workbook.xml"
# A cell whose first child is a formula. The groups are its attributes and its cached value.
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?"
)
_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,7})""")


class SheetMarkup(Thread):
    """Scans the XML of one sheet while calamine reads it. A workbook in another format has no findings."""

    def __init__(self, data: bytes, sheet_name: str) -> None:
        super().__init__(daemon=True)
        self._data, self._sheet_name = data, sheet_name
        self._findings: dict[str, Any] = {"uncalculated_cells": [], "padded_cells": []}
        self._exception: Exception | None = None

    def get_findings(self) -> dict[str, Any]:
        """Lists of (row, column) indices. Each of `padded_cells` also has its number of digits."""
        self.join()
        if self._exception:
            raise self._exception
        return self._findings

    def run(self) -> None:
        try:
            if self._data.startswith(b"PK"):
                self._scan_archive(zipfile.ZipFile(io.BytesIO(self._data)))
        except Exception as exception:
            self._exception = exception

    def _scan_archive(self, archive: zipfile.ZipFile) -> None:
        if _WORKBOOK_PATH not in archive.namelist():
            return
        workbook = fromstring(archive.read(_WORKBOOK_PATH))
        xml = archive.read(_find_sheet_path(archive, workbook, self._sheet_name))
        if b"<!DOCTYPE" in xml[: xml.find(b"sheetData")]:  # calamine would read each entity as a blank cell.
            raise ParseError("The sheet has a document type declaration, which xlsx does not allow. Save it again.")
        # A program that cannot calculate, such as XlsxWriter, caches 0 and asks for recalculation on opening.
        is_stale = any(element.get("fullCalcOnLoad") in ("1", "true") for element in workbook.iterfind("{*}calcPr"))
        for match in _FORMULA_CELL.finditer(xml) if b"f>" in xml else ():
            attributes, value = match.groups()
            is_empty_text = b'"str"' in attributes and value is not None
            if (is_stale and value == b"0") or not (value or is_empty_text or b'"inlineStr"' in attributes):
                self._findings["uncalculated_cells"].append(_parse_address(attributes))
        for style_index, digit_count in _find_padded_styles(archive).items():
            for match in re.finditer(rb'<(?:\w+:)?c\b([^>]* s="%d"[^>]*)>' % style_index, xml):
                self._findings["padded_cells"].append((*_parse_address(match[1]), digit_count))


def _find_sheet_path(archive: zipfile.ZipFile, workbook: Element, sheet_name: str) -> str:
    sheet = next(element for element in workbook.iterfind("{*}sheets/{*}sheet") if element.get("name") == sheet_name)
    relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    relationships = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in relationships if element.get("Id") == relationship_id)
    return posixpath.normpath(posixpath.join("/xl", target)).removeprefix("/")


def _find_padded_styles(archive: zipfile.ZipFile) -> dict[int, int]:
    """For each cell style with a number format such as 000, its number of digits."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    digit_counts = {
        element.get("numFmtId"): len(code)
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("0{2,30}", code := element.get("formatCode", ""))
    }
    format_ids = [element.get("numFmtId") for element in styles.iterfind("{*}cellXfs/{*}xf")]
    return {index: digit_counts[format_id] for index, format_id in enumerate(format_ids) if format_id in digit_counts}


def _parse_address(attributes: bytes) -> tuple[int, int]:
    """The 0-based row and column of a cell. The address is optional in the format, and defaults to A1 here."""
    match = _ADDRESS.search(attributes)
    letters, digits = match.groups() if match else (b"A", b"1")
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return int(digits) - 1, column - 1
