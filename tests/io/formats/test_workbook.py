"""Workbooks: xlsx, xls and ods."""

import io
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter

from tests.io.formats.encoders import encode_ods, encode_xls
from tests.io.samples import (
    encode_xlsx,
    get_file_error,
    get_file_result,
    get_warning_codes,
    inspect_file,
    replace_in_archive,
)

TABLE = [["site", "depth", "grazed"], ["007", 1.5, True], ["b", 1234.567, False], ["c", None, True]]
ROWS = [[1.5, True], [1234.567, False], [None, True]]


@pytest.mark.parametrize(
    "sheets",
    [
        [TABLE],
        [[[None, "Survey"], [], *([None, *row] for row in TABLE)]],
        [[[str(cell).replace(".", ",") for cell in row] for row in TABLE]],
        [[], [["Read me"], ["The data follows"]], TABLE],
    ],
)
def test_workbook_gives_its_first_table(client, sheets):
    result = inspect_file(client, encode_xlsx(*sheets))
    assert (result["ids"], result["rows"], result["format"]) == (["007", "b", "c"], ROWS, "xlsx")


def test_sheet_is_selected_by_name_or_position(client):
    workbook = encode_xlsx([["x"], [4], [5]], TABLE, titles=["Old", "June"])
    assert get_warning_codes(inspect_file(client, workbook)) == ["other_sheets"]
    for sheet in ("june", "2"):
        assert inspect_file(client, workbook, sheet=sheet)["rows"] == ROWS
    assert get_file_error(client, workbook, sheet="July")["field"] == "file"


def test_id_keeps_its_displayed_leading_zeros(client):
    book, file = openpyxl.load_workbook(io.BytesIO(encode_xlsx([["id", "x"], [7, 5], [12, 6]]))), io.BytesIO()
    book.active["A2"].number_format = "000"
    book.save(file)
    assert inspect_file(client, file.getvalue())["ids"] == ["007", "12"]


@pytest.mark.parametrize(("cell", "row"), [(datetime(2024, 3, 1), "a"), ("#DIV/0!", "a"), ("=1+1", "2")])
def test_dates_errors_and_uncalculated_formulas_are_rejected(client, cell, row):
    assert get_file_error(client, encode_xlsx([["id", "x"], ["a", cell], ["b", 2], ["c", 5]]))["row"] == row


def test_formula_gives_its_cached_value(client):
    workbook = encode_xlsx([["id", "x"], ["a", "=3+4"], ["b", 2]])
    workbook = replace_in_archive(replace_in_archive(workbook, b"<v />", b"<v>7</v>"), b"<v/>", b"<v>7</v>")
    assert inspect_file(client, workbook)["rows"] == [[7], [2]]


@pytest.mark.parametrize(("encode", "file_format"), [(encode_xls, "xls"), (encode_ods, "ods")])
def test_other_workbook_formats(client, encode, file_format):
    result = inspect_file(client, encode(TABLE))
    assert (result["ids"], result["rows"], result["format"]) == (["007", "b", "c"], ROWS, file_format)


def test_metadata_sheet_reads_the_same_workbook(client):
    metadata = [["site", "soil"], ["d", "clay"], ["c", "clay"], ["b", "sand"], ["a", "sand"]]
    workbook = encode_xlsx(metadata, [["site", "x"], ["a", 5], ["b", 7], ["c", 30], ["d", 21]], titles=["Env", "Data"])
    result = get_file_result(client, workbook, metadata_sheet="Env", where="soil == sand", layout="condensed")
    assert (result["ids"], result["condensed"], get_warning_codes(result)) == (["a", "b"], [2], [])


def test_strict_workbook(client):
    workbook = encode_xlsx(TABLE)
    for transitional, strict in [
        (b"schemas.openxmlformats.org/spreadsheetml/2006/main", b"purl.oclc.org/ooxml/spreadsheetml/main"),
        (b"schemas.openxmlformats.org/officeDocument/2006/rel", b"purl.oclc.org/ooxml/officeDocument/rel"),
    ]:
        workbook = replace_in_archive(workbook, transitional, strict)
    assert inspect_file(client, workbook)["rows"] == ROWS


def encode_with_xlsxwriter(*formula_arguments):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        worksheet = workbook.add_worksheet()
        for row, cells in enumerate([["id", "x"], ["wet\r\nmeadow", 5], ["b", 2], ["c"]]):
            worksheet.write_row(row, 0, cells)
        worksheet.write_formula("B4", "=B2+B3", None, *formula_arguments)
    return file.getvalue()


def test_placeholder_value_of_a_formula_is_rejected(client):
    assert get_file_error(client, encode_with_xlsxwriter())["row"] == "4"
    assert inspect_file(client, encode_with_xlsxwriter(), skip_rows=4)["rows"] == [[5], [2]]


def test_calculated_zero_is_read(client):
    recalculated = replace_in_archive(encode_with_xlsxwriter(), b' fullCalcOnLoad="1"', b"")
    assert inspect_file(client, recalculated)["rows"] == [[5], [2], [0]]


def test_escaped_characters_are_decoded(client):
    result = inspect_file(client, encode_with_xlsxwriter(7))
    assert (result["ids"], result["rows"]) == (["wet meadow", "b", "c"], [[5], [2], [7]])
