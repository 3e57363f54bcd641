"""Dissimilarities, as files and as JSON."""

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from ordina.core.dissimilarity.matrix_parsing import read_matrix
from ordina.core.errors import InputError
from tests.io.samples import (
    encode_npy,
    encode_xlsx,
    get_error_location,
    get_file_error,
    get_file_result,
    get_warning_codes,
    inspect_file,
)

MATRIX = [[0, 1.5, 2, 3], [1.5, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
NAMES, NUMBERS = ["Oslo", "Den Haag", "Bern", "Rome"], ["1", "2", "3", "4"]
SHAPES = {
    "square": lambda i, j, cell: cell,
    "square with a blank diagonal": lambda i, j, cell: "" if i == j else cell,
    "square with NA on its diagonal": lambda i, j, cell: "NA" if i == j else cell,
    "lower": lambda i, j, cell: cell if j <= i else None,
    "padded lower": lambda i, j, cell: cell if j <= i else "",
    "padded lower with a blank diagonal": lambda i, j, cell: cell if j < i else "",
    "upper": lambda i, j, cell: cell if j >= i else "",
}


def build_rows(shape, labels=None, corner=None, has_row_labels=True):
    rows = [[SHAPES[shape](i, j, cell) for j, cell in enumerate(row)] for i, row in enumerate(MATRIX)]
    rows = [[cell for cell in row if cell is not None] for row in rows]
    if labels and has_row_labels:
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
    return rows if corner is None else [[*corner, *labels], *rows]


def format_rows(rows, delimiter=","):
    text = "".join(delimiter.join(map(str, row)) + "\n" for row in rows)
    return text.replace(".", ",") if delimiter == ";" else text


LABELLINGS = {
    "none": {},
    "both": {"labels": NAMES, "corner": [""]},
    "both, with a corner": {"labels": NAMES, "corner": ["km"]},
    "both, with R's short header": {"labels": NAMES, "corner": []},
    "rows": {"labels": NAMES},
    "columns": {"labels": NAMES, "corner": [], "has_row_labels": False},
    "numbered, with a corner": {"labels": ["7", "3", "10", "4"], "corner": ["id"]},
}


@pytest.mark.parametrize("labelling", LABELLINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_and_labelling_gives_the_same_matrix(client, shape, labelling):
    rows = build_rows(shape, **LABELLINGS[labelling])
    files = [format_rows(rows), format_rows(rows, ";"), "Road distances\n\n" + format_rows(rows, "\t")]
    if (shape, labelling) != ("padded lower with a blank diagonal", "none"):
        files += [encode_xlsx([[None if cell == "" else cell for cell in row] for row in rows])]
    for file in files:
        result = inspect_file(client, file, input="dissimilarities")
        assert (result["ids"], result["rows"]) == (LABELLINGS[labelling].get("labels", NUMBERS), MATRIX), file


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (format_rows(build_rows("square", NUMBERS, [""])), NUMBERS),
        (format_rows(build_rows("lower", NUMBERS, [""])), NUMBERS),
        (format_rows(build_rows("square", NUMBERS, [])), NUMBERS),
        (format_rows(build_rows("square", NUMBERS, [], has_row_labels=False)), NUMBERS),
        (format_rows(build_rows("square", NUMBERS)), NUMBERS),
        (",X1,X2,X3,X4\n" + format_rows(build_rows("square", NUMBERS)), NUMBERS),
        (",Oslo,Den.Haag,Bern,Rome\n" + format_rows(build_rows("square", NAMES)), NAMES),
        (format_rows(build_rows("square", ["1.1", "1.2", "b", "2"], [""])), ["1.1", "1.2", "b", "2"]),
        ("id,X1,X2,X3,X4\n" + format_rows(build_rows("square", NUMBERS)), NUMBERS),
        ("Sites:,4\n" + format_rows(build_rows("lower", NAMES)), NAMES),
        ("Roads\n" + format_rows(build_rows("lower", NAMES)), NAMES),
        ("a\nb,1.5\nc,2,4\nd,3,5,6\n", list("abcd")),
        ("    4\na   0 1.5 2 3\nb 1.5   0 4 5\nc   2   4 0 6\nd   3   5 6 0\n", list("abcd")),
        ("    a b c\nb 1.5\nc 2.0 4\nd 3.0 5 6\n", list("abcd")),
        (",d,c,b,a\na,3,2,1.5,0\nb,5,4,0,1.5\nc,6,0,4,2\nd,0,6,5,3\n", list("abcd")),
        (",a,b,c,d\na,-,1.5,2,3\nb,,-,4,5\nc,,,-,6\nd,,,,-\n", list("abcd")),
    ],
)
def test_matrices_from_other_programs(client, text, ids):
    result = inspect_file(client, text, input="dissimilarities")
    assert (result["ids"], result["rows"]) == (ids, MATRIX)
    assert "labels_differ" not in get_warning_codes(result)


@pytest.mark.parametrize("array", [np.array(MATRIX), np.asfortranarray(MATRIX, ">f4"), squareform(MATRIX)])
def test_npy_matrix_is_square_or_condensed(client, array):
    assert inspect_file(client, encode_npy(array), input="dissimilarities")["rows"] == MATRIX


@pytest.mark.parametrize(
    ("text", "location"),
    [
        (",1.5,2,,,3\n1.5,,4,5\n2,4,,6\n3,5,6,\n", ("1", "1")),
        ("1.5\n2,4\n3,5,6\n", ("3", "3")),
        (",a,b\na,1,0.2\nb,0.2,1\n", ("a", "a")),
        (",a,b\na,0,1\nb,2,0\n", ("b", "a")),
        (",a,b,c\na,0,1,2\nb,1,0,3x\nc,2,3,0\n", ("b", "c")),
        (",a,b,c\na,0,1,2\nb,1,3\nc,2,3,0\n", ("3", None)),
        (",a,b,x\na,0,1,2\nb,1,0,3\nc,2,3,0\n", (None, "x")),
        (",a,a\na,0,1\na,1,0\n", ("2", "1")),
        ('0,"1,234"\n"1,234",0\n', ("2", "1")),
        ("id,x,y\na,1,2\nb,3,4\nc,5,6\nd,7,8\n", (None, None)),
        (",1,2,3\n1,,4,5\n2,4,,6\n3,5,6,\n", (None, None)),
    ],
)
def test_ambiguous_matrix_is_rejected(client, text, location):
    assert get_error_location(client, text, "/v1/clusters", input="dissimilarities") == location


def test_similarities_keep_their_values(client):
    result = inspect_file(client, ",a,b\na,1,0.2\nb,0.2,1\n", input="similarities")
    assert result["rows"][0][1] == 0.2


def test_table_options_are_rejected(client):
    error = get_file_error(client, format_rows(MATRIX), "/v1/inspect", input="dissimilarities", transpose=True)
    assert error["field"] == "transpose"


@pytest.mark.parametrize("row_count", [1, 2, 63, 64, 65, 200])
def test_condensed_form_matches_scipy(compiled, row_count):
    condensed = np.random.default_rng(row_count).random(row_count * (row_count - 1) // 2)
    square = squareform(condensed)
    lower = [row[: index + 1] for index, row in enumerate(square.tolist())]
    for matrix in (square, square.tolist(), lower):
        np.testing.assert_array_equal(read_matrix(matrix, None, None, False).values, condensed)


def test_asymmetry_is_accepted_only_at_rounding_level(compiled):
    square = squareform(np.random.default_rng(0).random(150 * 149 // 2) + 1)
    square[140, 3] *= 1 + 1e-7
    read_matrix(square, None, None, False)
    square[140, 3] *= 1 + 1e-4
    with pytest.raises(InputError) as raised:
        read_matrix(square, None, None, False)
    assert (raised.value.errors[0]["row"], raised.value.errors[0]["column"]) == ("141", "4")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("ash,,,,\nelm,4,,,\nfir,2,4,,\noak,7,5,3,\n", ["ash", "elm", "fir", "oak"]),
        (",1,2,3,4\n1,,,,\n2,4,,,\n3,2,4,,\n4,7,5,3,\n", ["1", "2", "3", "4"]),
    ],
)
def test_triangle_with_a_blank_diagonal_keeps_its_rows(client, text, ids):
    result = get_file_result(client, text, "/v1/clusters", input="dissimilarities", method="single", clusters=2)
    assert (result["ids"], [merge[2] for merge in result["linkage"]]) == (ids, [2, 3, 4])


PHYLIP_FILES = {
    "lower": ("4\n101\n102\t1.5\n103\t2\t4\n104\t3\t5\t6\n", ["101", "102", "103", "104"]),
    "lower with a diagonal": ("4\r\n1 0\r\n2 1.5 0\r\n3 2 4 0\r\n4 3 5 6 0\r\n", NUMBERS),
    "continued rows": ("   4\n1  0 1.5 2\n 3\n2  1.5 0 4\n 5\n3  2 4 0\n 6\n4  3 5 6\n 0\n", NUMBERS),
    "strict names": (
        "4\nSite 1    0 1.5 2 3\nDen Haag  1.5 0 4 5\nBirmingham2 4 0 6\nRome      3 5 6 0\n",
        ["Site 1", "Den Haag", "Birmingham", "Rome"],
    ),
}


@pytest.mark.parametrize("case", PHYLIP_FILES)
def test_phylip_implies_dissimilarities(client, case):
    text, ids = PHYLIP_FILES[case]
    result = inspect_file(client, text)
    assert (result["format"], result["ids"], result["rows"]) == ("phylip", ids, MATRIX)


def test_short_phylip_row_is_named(client):
    assert get_error_location(client, "4\na\nb 1.5\nc 2\nd 3 5 6\n", "/v1/inspect") == ("4", None)


def test_single_column_of_integers_is_not_phylip(client):
    assert inspect_file(client, "2\n5\n6\n7\n")["rows"] == [[2], [5], [6], [7]]


@pytest.mark.parametrize("labels", [NAMES, NUMBERS])
@pytest.mark.parametrize("header", ["", "from,to,km\n"])
@pytest.mark.parametrize("has_both_orders", [False, True])
def test_pair_list(client, labels, header, has_both_orders):
    pairs = [(i, j) for i in range(4) for j in range(4) if has_both_orders or i < j]
    text = header + format_rows([labels[i], labels[j], MATRIX[i][j]] for i, j in pairs)
    result = inspect_file(client, text, input="dissimilarities")
    assert (result["ids"], result["rows"]) == (labels, MATRIX)


def test_condensed_csv_output_can_be_read_back(client):
    text = client.post(
        "/v1/distances?format=csv", json={"observations": {"rows": [[0], [1], [5]]}, "layout": "condensed"}
    ).text
    assert inspect_file(client, text)["rows"] == [[0, 1, 5], [1, 0, 4], [5, 4, 0]]


def test_unlisted_pair_is_unknown(client):
    assert inspect_file(client, "a,b,1\nb,c,2\n", input="dissimilarities")["rows"][0] == [0, 1, None]


@pytest.mark.parametrize(
    ("text", "location"),
    [
        ("a,b,1\nb,a,2\na,c,3\n", ("a", "b")),
        ("a,a,1\na,b,0.2\nb,c,0.5\n", ("a", "a")),
        ("a,b,1\na,c,2x\nb,c,3\n", ("2", None)),
        (",a,b,c\na,0,1,2\nb,1,0,-3\nc,2,-3,0\n", ("b", "c")),
    ],
)
def test_invalid_pair_is_named(client, text, location):
    assert get_error_location(client, text, "/v1/clusters", input="dissimilarities") == location


def test_missing_value_symbols_can_be_labels(client):
    labels = [".-", ".", "-", ".."]
    result = inspect_file(client, format_rows(build_rows("square", labels, [""])), input="dissimilarities")
    assert (result["ids"], result["rows"]) == (labels, MATRIX)


def test_negative_rounding_error_is_zero(client):
    text = ",a,b,c\na,0,-2.2e-16,2\nb,-2.2e-16,-1.1e-16,3\nc,2,3,0\n"
    result = get_file_result(client, text, "/v1/clusters", input="dissimilarities", method="single", clusters=2)
    assert [merge[2] for merge in result["linkage"]] == [0, 2]
