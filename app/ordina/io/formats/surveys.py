"""The exports of Qualtrics and SurveyMonkey, as delimited text or as a workbook."""

import re
from dataclasses import replace
from itertools import accumulate, takewhile

from ordina.io.context import ParseContext
from ordina.io.formats.declared_header import get_first_text, split_header
from ordina.io.formats.stored_table import make_unique_names, warn_excluded_columns
from ordina.io.sheet import Schema, Sheet
from ordina.schemas.inputs import ColumnSpec

MAX_SYSTEM_COLUMN_COUNT = 30
MAX_QUESTION_LENGTH = 500  # A longer question would push its item past the maximum length of a column name.

QUALTRICS_ID_NAME = re.compile("Response ?Id", re.IGNORECASE)
SURVEYMONKEY_ID_NAME = re.compile("Respondent[ _]?ID", re.IGNORECASE)
# Both patterns match a name without its letter case, spaces and punctuation.
_QUALTRICS_SYSTEM_KEY = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseset|userlanguage"
    r"|recipient(lastname|firstname|email)|external(data)?reference|location(latitude|longitude|accuracy)"
    r"|distributionchannel|q(recaptchascore|relevantid\w+|ballotboxstuffing|terminateflag|totalduration|url|language)"
    r"|\w+(firstclick|lastclick|pagesubmit|clickcount)"
)
_SURVEYMONKEY_SYSTEM_KEY = re.compile(
    r"collectorid|(start|end)date|date(created|modified)|ipaddress|emailaddress|(first|last)name|custom(data)?\d*"
)
# The display order of randomized choices and blocks, and the text box of an "Other" choice.
_QUALTRICS_AUXILIARY_NAME = re.compile(r".+_DO(_.+)?|.+_\d+_(?i:TEXT)")
_LEGACY_SYSTEM_NAME = re.compile(r"V([1-9]|10)")
_SURVEYMONKEY_PLACEHOLDERS = ("", "Response", "Open-Ended Response")


def _get_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _get_leading_keys(sheet: Sheet, row: int) -> list[str]:
    codes = sheet.codes[row, :MAX_SYSTEM_COLUMN_COUNT].tolist() if row < sheet.row_count else []
    return [_get_key(sheet.texts[code]) for code in codes]


def _has_import_ids(sheet: Sheet, row: int) -> bool:
    return get_first_text(sheet, row).replace("'", '"').startswith('{"ImportId"')


def is_qualtrics(sheet: Sheet) -> bool:
    """A row of import ids follows the header, or the header has a response id and two other system columns."""
    if _has_import_ids(sheet, 1) or _has_import_ids(sheet, 2):
        return True
    first_text = get_first_text(sheet, 0)
    if not (first_text == "V1" or _QUALTRICS_SYSTEM_KEY.fullmatch(key := _get_key(first_text)) or key == "responseid"):
        return False
    keys = _get_leading_keys(sheet, int(first_text == "V1"))
    return "responseid" in keys and len(list(filter(_QUALTRICS_SYSTEM_KEY.fullmatch, keys))) >= 2


def read_qualtrics(sheet: Sheet, context: ParseContext) -> Sheet:
    """The header has a row of names, usually a row of question texts, and in text exports a row of import ids."""
    has_labels = _has_import_ids(sheet, 2) or "responseid" in _get_leading_keys(sheet, 1)
    header_row_count = 1 + has_labels + _has_import_ids(sheet, 1 + has_labels)
    names, body = split_header(sheet, 0, context, header_row_count)
    labels = sheet.get_row_texts(1)[: len(names)] if has_labels else [""] * len(names)
    # The legacy export names its system columns V1 to V10, and has their real names among the labels.
    legacy_count = len(list(takewhile(_LEGACY_SYSTEM_NAME.fullmatch, names))) if has_labels else 0
    schema = Schema(make_unique_names([*labels[:legacy_count], *names[legacy_count:]]))
    for column, (name, label) in enumerate(zip(schema.names, labels, strict=True)):
        if _get_key(name) == "responseid":
            schema.id_column = column
        elif (
            column < legacy_count
            or _QUALTRICS_SYSTEM_KEY.fullmatch(_get_key(name))
            or _QUALTRICS_AUXILIARY_NAME.fullmatch(name)
        ):
            schema.specs[column] = ColumnSpec.model_construct(name=name, type="ignore")
        elif label and label != name:
            schema.labels[column] = label
    warn_excluded_columns(schema, "Qualtrics system columns", context)
    return replace(body, schema=schema)


def is_surveymonkey(sheet: Sheet) -> bool:
    """The first column is the respondent id, and its cell in the second header row is blank."""
    if not SURVEYMONKEY_ID_NAME.fullmatch(get_first_text(sheet, 0)) or sheet.row_count < 2:
        return False
    keys = _get_leading_keys(sheet, 0)
    # A second row that lacks only its id is a respondent, unless the header has gaps or system columns.
    has_structure = "" in keys or "collectorid" in keys or "response" in _get_leading_keys(sheet, 1)
    return keys[1:2] == ["collectorid"] or (not sheet.get_text(1, 0) and has_structure)


def read_surveymonkey(sheet: Sheet, context: ParseContext) -> Sheet:
    """The first row has each question above its first column, and the second row has the question's items."""
    has_items = not sheet.get_text(1, 0)
    questions, body = split_header(sheet, 0, context, 1 + has_items)
    items = sheet.get_row_texts(1)[: len(questions)] if has_items else [""] * len(questions)
    questions = list(accumulate(questions, lambda previous, question: question or previous, initial=""))[1:]
    names = (
        question[:MAX_QUESTION_LENGTH]
        if item in _SURVEYMONKEY_PLACEHOLDERS
        else f"{question[:MAX_QUESTION_LENGTH]} - {item}"
        for question, item in zip(questions, items, strict=True)
    )
    schema = Schema(make_unique_names(names), id_column=0)
    for column, (name, item) in enumerate(zip(schema.names, items, strict=True)):
        if (not item and _SURVEYMONKEY_SYSTEM_KEY.fullmatch(_get_key(name))) or item == "Other (please specify)":
            schema.specs[column] = ColumnSpec.model_construct(name=name, type="ignore")
    warn_excluded_columns(schema, "SurveyMonkey system columns and text boxes", context)
    return replace(body, schema=schema)
