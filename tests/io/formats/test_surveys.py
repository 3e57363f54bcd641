"""The exports of Qualtrics and SurveyMonkey."""

import csv
import io

import pytest

from tests.io.samples import encode_xlsx, get_file_result, inspect_file

NAMES = ["StartDate", "Status", "Duration (in seconds)", "ResponseId", "LocationLatitude", "Q1_1", "Q2", "Q2_3_TEXT"]
LABELS = ["Start Date", "Response Type", "Duration (in seconds)", "Response ID", "Location Latitude"]
LABELS += ["Rate, please:\nPrice", "Colour", "Colour - Other"]
IMPORT_IDS = [f'{{"ImportId":"{name}"}}' for name in NAMES]
RESPONSES = [
    ["2026-03-01 10:00:00", "IP Address", 300, "R_1", 40.5, 4, "red", ""],
    ["2026-03-02 11:00:00", "IP Address", 912, "R_2", 51.5, 2, "other", "a sort of teal"],
]


def format_csv(rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


QUALTRICS_FILES = {
    "csv": format_csv([NAMES, LABELS, IMPORT_IDS, *RESPONSES]),
    "tsv": format_csv([NAMES, LABELS, IMPORT_IDS, *RESPONSES], "\t").encode("utf-16"),
    "xlsx": encode_xlsx([NAMES, LABELS, *RESPONSES]),
    "legacy": format_csv([["V1", "V2", "V3", "V4", *NAMES[4:]], [*NAMES[:5], *LABELS[5:]], *RESPONSES]),
    "one header row": format_csv([NAMES, *RESPONSES]),
}


@pytest.mark.parametrize("case", QUALTRICS_FILES)
def test_qualtrics_export_gives_only_the_answers(client, case):
    result = inspect_file(client, QUALTRICS_FILES[case])
    assert (result["format"], result["ids"], result["rows"]) == (
        "qualtrics",
        ["R_1", "R_2"],
        [[4, "red"], [2, "other"]],
    )
    assert list(result["missing_counts"]) == ["Q1_1", "Q2"]


def test_question_text_labels_the_column(client):
    columns = get_file_result(client, QUALTRICS_FILES["csv"])["columns"]
    assert [column["label"] for column in columns] == ["Rate, please: Price", "Colour"]


def test_declaration_restores_a_system_column(client):
    columns = [{"name": "Duration (in seconds)", "type": "numeric"}]
    assert inspect_file(client, QUALTRICS_FILES["csv"], columns=columns)["rows"][0] == [300, 4, "red"]


SURVEYMONKEY_ROWS = [
    ["Respondent ID", "Collector ID", "Start Date", "IP Address", "Rate", None, "Colour", "Colour"],
    [None, None, None, None, "Price", "Taste", "Response", "Response"],
    [114000000007, 42, "03/01/2026 10:00", "192.0.2.1", 4, 1, "red", "red"],
    [114000000001, 42, "03/02/2026 11:00", "192.0.2.2", 2, 5, "blue", "red"],
]


@pytest.mark.parametrize("encode", [format_csv, encode_xlsx])
def test_surveymonkey_header_rows_are_joined(client, encode):
    result = inspect_file(client, encode(SURVEYMONKEY_ROWS))
    assert list(result["missing_counts"]) == ["Rate - Price", "Rate - Taste", "Colour", "Colour (2)"]
    assert (result["ids"], result["rows"][1]) == (["114000000007", "114000000001"], [2, 5, "blue", "red"])


@pytest.mark.parametrize(
    "text", ["Respondent ID,x\n7,1\n9,5\n", "Status,Progress,x\nok,7,1\nok,9,5\n", "label,x\na,1\n"]
)
def test_ordinary_table_with_similar_names_is_text(client, text):
    assert inspect_file(client, text)["format"] == "text"
