"""Splitting of delimited text, against the standard library's reader."""

import csv
import io
import random

import numpy as np
import pytest

from ordina.core.errors import InputError
from ordina.io.context import ParseContext
from ordina.io.formats import cell_blocks
from ordina.io.inference.cell_syntax import normalize_text, parse_number
from ordina.io.registry import read_file
from ordina.io.sheet import Sheet
from ordina.schemas.limits import Limits
from ordina.schemas.uploads import FileOptions
from tests.io.formats.encoders import encode_biom_json

SIMPLE_CELLS = [
    *[
        "0",
        "7",
        "-3",
        "1.10",
        "2,50",
        ".5",
        "5.",
        "+9",
        "1e-3",
        "007",
        "1e999",
        "inf",
        "nan",
        "NA",
        "é",
        "0x10",
        "1_0",
        "-",
        "9007199254740993",
    ],
    "",
    " 4 ",
    "a b",
]
QUOTED_CELLS = ['5" pot', "a,b;c\td", "two\nlines", '"']


def read_sheet(data, **options):
    return read_file({"file": data}, ParseContext("file", FileOptions(**options), Limits()))


@pytest.fixture(params=["csv", "arrow", "arrow in many blocks"])
def splitter(request, monkeypatch):
    if request.param != "csv":
        monkeypatch.setattr(cell_blocks, "MIN_ARROW_BYTES", 0)
    if request.param == "arrow in many blocks":
        monkeypatch.setattr(cell_blocks, "BLOCK_BYTES", 40)


def test_cells_equal_those_that_were_written(splitter):
    for seed in range(60):
        rng = random.Random(seed)
        delimiter, decimal = rng.choice([",.", ";,", "\t.", "|,", ",,"])
        choices = rng.sample(SIMPLE_CELLS, 8) + QUOTED_CELLS[: rng.choice([0, 0, 1, 4])]
        rows = [[f"r{index}", *rng.choices(choices, k=rng.randint(0, 5))] for index in range(rng.randint(1, 20))]
        file = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])).writerows(
            rows
        )
        sheet = read_sheet(file.getvalue()[: rng.choice([None, -1])].encode(), delimiter=delimiter, decimal=decimal)
        width = max(map(len, rows))
        expected = [[normalize_text(cell) for cell in row] + [""] * (width - len(row)) for row in rows]
        assert sheet.transpose().get_cell_texts() == expected, seed
        np.testing.assert_array_equal(
            sheet.numbers, [[parse_number(cell, decimal) for cell in row] for row in expected]
        )
        assert sheet.record_lengths.tolist() == list(map(len, rows))


def test_blank_and_skipped_rows_keep_their_numbers(splitter):
    sheet = read_sheet(b"a,1\n\nb,2\n" * 10, skip_rows=[3, 99])
    assert sheet.row_indices.tolist()[:4] == [0, 3, 5, 6]
    assert sheet.get_column_texts(1)[:3] == ["1", "1", "2"]


def test_single_column_of_decimal_commas_is_not_split():
    assert read_sheet(b"q1\n2,5\n3,25\n").numbers[1:].tolist() == [[2.5], [3.25]]


def test_unclosed_quote_names_its_row(splitter):
    with pytest.raises(InputError) as raised:
        read_sheet(b"a,1\n" * 30 + b'"b,2\n' + b"c,3\n" * 30)
    assert raised.value.errors[0]["row"] == "31"


@pytest.mark.parametrize("data", [b"x;y\n1.10;2,50\n007;b\n", encode_biom_json()], ids=["text", "schema"])
def test_exported_state_restores_the_sheet(splitter, data):
    sheet = read_sheet(data)
    restored = Sheet.from_state(sheet.export_state())
    assert (restored.get_cell_texts(), restored.schema) == (sheet.get_cell_texts(), sheet.schema)
    np.testing.assert_array_equal(restored.numbers, sheet.numbers)


@pytest.mark.parametrize("cell", [*SIMPLE_CELLS, "-007", "00.5", "-0.5", "0.", "2020-01-02", "1.5.5", "1e", "1d5"])
def test_cell_among_many_distinct_numbers_is_read_as_it_is_alone(cell):
    rows = [f"s{index}\t{index / 7}" for index in range(1, cell_blocks.MIN_SCREENED_TEXT_COUNT)]
    small, large = (read_sheet("\n".join([f"a\t{cell}", *rows[:count]]).encode()) for count in (5, None))
    np.testing.assert_array_equal(large.numbers[0], small.numbers[0])
    assert large.texts[large.codes[0, 1]] == small.texts[small.codes[0, 1]]
    assert large.numbers[1:, 1].tolist() == [index / 7 for index in range(1, len(rows) + 1)]
