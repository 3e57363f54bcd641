"""QIIME 1 mapping files and QIIME 2 metadata."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ordina.core.errors import format_value
from ordina.io.context import ParseContext
from ordina.io.formats.declared_header import MAX_COMMENT_ROW_COUNT, find_first_cell, get_first_text, split_header
from ordina.io.formats.stored_table import warn_excluded_columns
from ordina.io.sheet import Schema, Sheet
from ordina.schemas.inputs import ColumnSpec

MIN_IDENTIFIER_ROW_COUNT = 10  # In fewer rows, a grouping may have a different value in most of them.
DISTINCTIVE_ID_NAME = re.compile(r"#Sample ?ID|sample-id", re.IGNORECASE)
_ID_NAME = re.compile(r"#Sample ?ID|#OTU ?ID|sample_name|id|(sample|feature)[- ]?id", re.IGNORECASE)
_SEQUENCING_NAME = re.compile(r"barcode.?sequence|linker.?primer.?sequence|reverse.?primer", re.IGNORECASE)
_INSDC_MISSING_TERMS = ["not applicable", "missing", "not collected", "not provided", "restricted access"]


def is_qiime_metadata(sheet: Sheet) -> bool:
    """The id column has a name that only QIIME uses, or directives follow the header."""
    if find_first_cell(sheet, DISTINCTIVE_ID_NAME) is not None:
        return True
    header_row = find_first_cell(sheet, _ID_NAME)
    return header_row is not None and get_first_text(sheet, header_row + 1).startswith("#q2:")


def read_qiime_metadata(sheet: Sheet, context: ParseContext) -> Sheet:
    """Rows that start with # are comments or directives. A row may omit its trailing blank cells."""
    header_row = find_first_cell(sheet, _ID_NAME) or 0
    is_comment = np.array([text.startswith("#") for text in sheet.texts])[sheet.codes[:, 0]]
    comment_rows = np.flatnonzero(is_comment)[:MAX_COMMENT_ROW_COUNT].tolist()
    directive_rows = {get_first_text(sheet, row): row for row in comment_rows}
    rows = [header_row, *(row for row in np.flatnonzero(~is_comment).tolist() if row > header_row)]
    names, body = split_header(sheet.take(rows), 0, context, allows_short_rows=True)
    types, missing_schemes = (
        sheet.get_row_texts(directive_rows[name]) if name in directive_rows else [""] * len(names)
        for name in ("#q2:types", "#q2:missing")
    )
    schema = Schema(names, id_column=0)
    for column, name in enumerate(names[1:], 1):
        fields: dict[str, Any] = {"type": types[column].lower()} if types[column] else {}
        if fields.get("type") not in (None, "categorical", "numeric"):
            detail = f"#q2:types is {format_value(types[column])} for {format_value(name)}, not categorical or numeric."
            raise context.create_error(detail, column=name)
        if missing_schemes[column] == "INSDC:missing":
            fields["missing"] = _INSDC_MISSING_TERMS
        if _SEQUENCING_NAME.fullmatch(name) or _holds_identifiers(body, column):
            fields = {"type": "ignore"}
        if fields:
            schema.specs[column] = ColumnSpec.model_construct(name=name, **fields)
    warn_excluded_columns(schema, "sequences and text that differs in most rows", context)
    return replace(body, schema=schema)


def _holds_identifiers(body: Sheet, column: int) -> bool:
    """Whether a column is text that differs in most rows, such as barcodes or descriptions."""
    codes = body.codes[np.isnan(body.numbers[:, column]), column]
    return body.row_count >= MIN_IDENTIFIER_ROW_COUNT and len(np.unique(codes)) > 0.8 * body.row_count
