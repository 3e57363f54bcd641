"""Result tables as CSV and xlsx."""

import csv
import io
import re
import zipfile

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from ordina.core.errors import LimitError
from ordina.io.table_writers import write_tables_xlsx
from tests.analyses.studies import analyze_meadows, post_meadows


def read_sheets(content):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
    }


def test_workbook_keeps_text_as_text():
    texts = ["=1+1", "{=A1}", "https://example.com", "007", "<r><t>markup</t></r>", "<r>&</r>", "東京"]
    content = write_tables_xlsx(
        {"first": {"=name": texts}, "second": {"x": np.array([0.1, np.nan]), "y": [None, True]}}
    )
    assert read_sheets(content) == {
        "first": [["=name"], *([text] for text in texts)],
        "second": [["x", "y"], [0.1, ""], ["", True]],
    }
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert not re.search(b"<f[ >]", sheet)
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize(
    "table",
    [
        {"x": np.zeros(1_048_576)},
        dict.fromkeys(map(str, range(16_385)), (0,)),
        dict.fromkeys("abcdefghijk", np.zeros(1_000_000)),
        {"x": ["a" * 32_768]},
    ],
)
def test_table_past_a_workbook_limit_is_rejected(table):
    with pytest.raises(LimitError) as caught:
        write_tables_xlsx({"table": table})
    assert caught.value.errors[0]["field"] == "format"


def test_nmds_tables_hold_what_the_map_shows(client):
    result = analyze_meadows(client, "/v1/nmds", group="grazing")
    sheets = read_sheets(post_meadows(client, "/v1/nmds?format=xlsx", group="grazing").content)
    header, *rows = sheets["coordinates"]
    assert header == ["id", "axis1", "axis2", "group"]
    fits = {fit["name"]: fit for fit in result["fits"]}
    for level, centroid in fits["grazing"]["centroids"].items():
        assert np.mean([row[1:3] for row in rows if row[3] == level], axis=0) == pytest.approx(centroid)
    assert {row[0]: pytest.approx(row[1:3]) for row in sheets["columns"][1:]} == result["column_scores"]

    text = post_meadows(client, "/v1/nmds?format=csv&table=arrows", group="grazing").text
    (arrow,) = csv.DictReader(io.StringIO(text))
    expected = np.multiply(fits["moisture"]["direction"], fits["moisture"]["r_squared"] ** 0.5)
    assert [float(arrow["axis1"]), float(arrow["axis2"])] == pytest.approx(expected)
