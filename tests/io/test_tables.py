"""Inference of the bounds, header, ids and cell values of tables in text files."""

import numpy as np
import pytest

from tests.io.samples import get_error_location, get_file_error, get_file_result, get_warning_codes, inspect_file

IDS = ["Tromsø", "Zürich", "São Tomé", "007"]
ROWS = [[1.5, 10, "fen", True], [2.25, None, "heath", False], [-4, 9, "fen", False], [0.5, 3000, "wet meadow", True]]
CLEAN = (
    "lake,depth,count,habitat,grazed\n"
    "Tromsø,1.5,10,fen,yes\nZürich,2.25,,heath,no\nSão Tomé,-4,9,fen,no\n007,0.5,3000,wet meadow,yes\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def map_lines(transform, text=CLEAN):
    return "".join(transform(line) + "\n" for line in text.splitlines())


QUOTED = map_lines(lambda line: '"' + line.replace(",", '","') + '"')
EQUIVALENT_FILES = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "spaces between thousands": EUROPEAN.replace("3000", "3\xa0000"),
    "separator hint": "sep=;\n" + EUROPEAN,
    "all quoted": QUOTED,
    "R's write.table": QUOTED.replace('"lake",', "").replace(",", " "),
    "R's write.csv": CLEAN.replace("lake", '""').replace(",,", ",NA,"),
    "R's short header": CLEAN.replace("lake,", ""),
    "R's short header with decimal commas": EUROPEAN.replace("lake;", ""),
    "title": "Lake survey\n" + CLEAN,
    "padded title": "Lake survey,,,,\n,,,,\n" + CLEAN,
    "title with commas": "Lakes, bogs, and fens, 2020\n" + EUROPEAN,
    "export details": "Exported:,2024-03-01\nRows,4\n\n" + CLEAN,
    "comments": "# depth in m, count per haul\n# lake, depth, count, habitat, grazed\n" + CLEAN,
    "group names": ",Water,,Shore,\n" + CLEAN,
    "footnote": CLEAN + "\nSource: field notes\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\nZ", "\n\n  \n,,,,\nZ") + ",,,,\n\n",
    "every other line empty": CLEAN.replace("\n", "\r\r\n"),
    "empty columns": map_lines(lambda line: "," + line.replace(",", ",,", 1) + ",,"),
    "trailing delimiter below the header": CLEAN.replace("yes", "yes,").replace("no\n", "no,\n"),
    "stray spaces": CLEAN.replace(",", " , ").replace("wet ", "wet\xa0 "),
    "line break in a cell": CLEAN.replace("wet meadow", '"wet\nmeadow"'),
    "letter case": CLEAN.replace("9,fen", "9,FEN").replace("yes", "Yes", 1),
    "true and false": CLEAN.replace("yes", "TRUE").replace(",no", ",FALSE"),
    "y and n": CLEAN.replace("yes", "Y").replace(",no", ",n"),
    "ja and nein": CLEAN.replace("yes", "ja").replace(",no", ",Nein"),
    "yes and 0": CLEAN.replace(",no", ",0"),
    "other numerals": CLEAN.replace("-4", "−4").replace("3000", "3E+03").replace("0.5", ".5").replace(",9", ",+9.0"),
    "protected id": CLEAN.replace("007", '="007"'),
    **{f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", "NaN", "#N/A", "?")},
}


@pytest.mark.parametrize("form", EQUIVALENT_FILES)
def test_messy_file_equals_clean_file(client, form):
    result = inspect_file(client, EQUIVALENT_FILES[form])
    assert (result["ids"], result["rows"]) == (IDS, ROWS)
    assert list(result["missing_counts"]) == ["depth", "count", "habitat", "grazed"]
    assert "doubtful_column" not in get_warning_codes(result)


def test_file_equals_json_body(client):
    from_file = get_file_result(client, CLEAN)
    from_json = client.post_json("/v1/distances", observations={"ids": IDS, "rows": ROWS})
    assert from_file["matrix"] == from_json["matrix"]
    assert from_file["warnings"] == []


def test_result_reports_resolved_options(client):
    result = get_file_result(client, "Lake survey\n" + EUROPEAN.replace("9;fen", "9;Fen"))
    expected = {"input": "observations", "delimiter": ";", "decimal": ",", "header": True, "id_column": "lake"}
    assert expected.items() <= result["options"].items()
    assert get_warning_codes(result) == ["rows_skipped", "spellings_merged"]
    assert "Lake survey" in result["warnings"][0]["message"]


def declare_column(name, type, **fields):
    return {"columns": [{"name": name, "type": type, **fields}]}


REMARKS = "id,x,said\na,1,it rained all day long\nb,5,we lost the net here\n"
NUMBERED = "n,x\n1,5\n2,7\n3,4\n"
# The file, the error's row and column, the fields that resolve it, and the resulting first row.
AMBIGUOUS_FILES = {
    "1,234": ('id,x\na,"1,234"\nb,5\n', ("a", "x"), {"decimal": "."}, [1234]),
    "1,234 as a decimal": ("id;x\na;1,234\nb;5\n", ("a", "x"), {"decimal": ","}, [1.234]),
    "1.234": ("id;x\na;1.234\nb;5\n", ("a", "x"), {"decimal": ","}, [1234]),
    "1.234 beside 2,5": ("id;x\na;1.234\nb;2,5\n", ("a", "x"), {"decimal": ","}, [1234]),
    "two marks": ("id\tx\na\t1.5\nb\t2,5\nc\t3.5\n", ("b", "x"), {"skip_rows": 3}, [1.5]),
    "typo": ("id,x\na,1O\nb,5\nc,6\n", ("a", "x"), declare_column("x", "numeric", missing=["1O"]), [None]),
    "infinity": ("id,x\na,1e999\nb,5\nc,6\n", ("a", "x"), {"skip_rows": 2}, [5]),
    "limit of detection": ("id,x\na,<0.5\nb,<0.5\n", ("a", "x"), declare_column("x", "categorical"), ["<0.5"]),
    "units in cells": ("id,x\na,12 cm\nb,3 cm\n", ("a", "x"), declare_column("x", "categorical"), ["12 cm"]),
    "short row": ("id,x,y\na,1\nb,2,3\nc,4,5\n", ("2", None), {"skip_rows": 2}, [2, 3]),
    "long row": ("id,x,y\na,1,5,3\nb,2,3\nc,4,5\n", ("2", None), {"skip_rows": 2}, [2, 3]),
    "duplicate ids": ("site,x\na,1\nb,5\na,3\n", ("3", "site"), {"id_column": "none"}, ["a", 1]),
    "no id": ("id,x\na,1\n,5\n", ("2", "id"), declare_column("id", "ignore"), [1]),
    "date": ("id,x,on\na,1,2024-03-01\nb,5,2024-03-01\n", ("a", "on"), declare_column("on", "ignore"), [1]),
    "dotted date": ("id;x;on\na;1;1.3.2024\nb;5;2.3.2024\n", ("a", "on"), declare_column("on", "ignore"), [1]),
    "time": ("id,x,at\na,1,9:30\nb,5,14:05\n", ("a", "at"), declare_column("at", "ignore"), [1]),
    "free text": (REMARKS, ("a", "said"), declare_column("said", "ignore"), [1]),
    "row numbers": (NUMBERED, (None, "n"), {"id_column": "n"}, [5]),
    "row numbers as data": (NUMBERED, (None, "n"), declare_column("n", "numeric"), [1, 5]),
    "row numbers after ids": (",X,v\na,1,5\nb,2,7\n", (None, "X"), declare_column("X", "ignore"), [5]),
    "second ids": ("site,tag_id,v\na,17,5\nb,4,7\n", (None, "tag_id"), declare_column("tag_id", "ignore"), [5]),
    "units row": ("id,x,y\n,m,kg\na,1,2\nb,5,3\nc,2,2\n", ("1", "x"), {"skip_rows": 2}, [1, 2]),
    "row of totals": ("id,x\na,1\nb,5\nTotal,6\n", ("3", "id"), {"skip_rows": 4}, [1]),
    "column of totals": (
        "id,x,y,Total\na,1,2,3\nb,5,1,6\n",
        (None, "Total"),
        declare_column("Total", "ignore"),
        [1, 2],
    ),
    "postcodes": ("id,zip,x\na,10115,1\nb,01067,5\n", ("b", "zip"), declare_column("zip", "categorical"), [10115, 1]),
    "unquoted decimal commas": ("site,x\na,7,5\nb,2,25\n", ("2", None), {"skip_rows": 1}, [7, 5]),
    "two tables": ("id,x\na,1\nb,5\n\nid,y\nc,3\nd,4\n", ("id", "x"), {"skip_rows": [5, 6, 7]}, [1]),
    "summary rows": ("id,x\na,1\nb,5\n\nMean,3\nSD,2.8\n", ("3", "id"), {"skip_rows": [5, 6]}, [1]),
    "nameless column": ("id,x,\na,1,\nb,5,7\n", ("2", "column 3"), declare_column("column 3", "ignore"), [1]),
    "years": ("2019,2020,2021\n5,1,2\n7,3,1\n", (None, None), {"header": True}, [5, 1, 2]),
    "typo in the first row": ("5x,2,7\n4,3,1\n7,1,1\n", (None, None), {"skip_rows": 1}, [4, 3, 1]),
}


@pytest.mark.parametrize("case", AMBIGUOUS_FILES)
def test_ambiguous_file_is_rejected_and_an_option_resolves_it(client, case):
    text, location, fields, first_row = AMBIGUOUS_FILES[case]
    assert get_error_location(client, text) == location
    result = inspect_file(client, text, **fields)
    assert result["rows"][0] == first_row
    assert "doubtful_column" not in get_warning_codes(result)


INFERRED_FILES = {
    "no header": ("5,2\n3,4\n", ["1", "2"], [[5, 2], [3, 4]]),
    "no header, but ids": ("s1,2,fen\ns2,4,bog\n", ["s1", "s2"], [[2, "fen"], [4, "bog"]]),
    "no header, and words": (
        "fen,wet\nbog,wet\nfen,dry\n",
        ["1", "2", "3"],
        [["fen", "wet"], ["bog", "wet"], ["fen", "dry"]],
    ),
    "one column": ("x\n1\n2\n", ["1", "2"], [[1], [2]]),
    "one column of decimal commas": ("x\n1,5\n2\n", ["1", "2"], [[1.5], [2]]),
    "one column of labels": ("x\nPlot 1\nPlot 2\nPlot 1\n", ["1", "2", "3"], [["Plot 1"], ["Plot 2"], ["Plot 1"]]),
    "one column under a title": ("Depths\n\nx\n4\n2\n", ["1", "2"], [[4], [2]]),
    "one column with R's header": ("x\na,4\nb,2\n", ["a", "b"], [[4], [2]]),
    "words under a title": ("Poll\nid,x\na,red\nb,blue\n", ["a", "b"], [["red"], ["blue"]]),
    "two titles": ("Lakes\nBy: Lee, Ng\nsite,x,y\na,1,2\nb,5,3\n", ["a", "b"], [[1, 2], [5, 3]]),
    "yes and no spelled many ways": ("id,x\na,Y\nb,FALSE\nc,t\n", ["a", "b", "c"], [[True], [False], [True]]),
    "numbered columns": (",1,2\n1,5,6\n2,7,8\n", ["1", "2"], [[5, 6], [7, 8]]),
    "years beside ids": ("site,2019,2020\na,5,6\nb,7,8\n", ["a", "b"], [[5, 6], [7, 8]]),
    "numbers as ids": ("plot,x\n1.10,5\n1.1,7\n", ["1.10", "1.1"], [[5], [7]]),
    "long ids": (
        "x,id\n5,9007199254740993\n7,9007199254740992\n",
        ["9007199254740993", "9007199254740992"],
        [[5], [7]],
    ),
    "ids with zeros": ("code,x\n007,5\n010,7\n", ["007", "010"], [[5], [7]]),
    "ids with commas": ('who,x\n"Lee, A",5\n"Ng, B",7\n', ["Lee, A", "Ng, B"], [[5], [7]]),
    "NA as an id": ("land,x\nNA,5\nZA,7\nBW,1\n", ["NA", "ZA", "BW"], [[5], [7], [1]]),
    "a first column of groups": ("kind,x\nfen,5\nfen,7\n", ["1", "2"], [["fen", 5], ["fen", 7]]),
    "None as a category": ("id,x\na,None\nb,low\n", ["a", "b"], [["None"], ["low"]]),
    "plus and minus": ("id,x\na,+\nb,-\n", ["a", "b"], [["+"], ["-"]]),
    "age brackets": ("id,x\na,18-24\nb,65+\n", ["a", "b"], [["18-24"], ["65+"]]),
    "percentages": ("id,x\na,12.5%\nb,0\n", ["a", "b"], [[12.5], [0]]),
    "money": ('id,x\na,"$1,200.50"\nb,"$3,000"\n', ["a", "b"], [[1200.5], [3000]]),
    "proven thousands": ("id;x\na;1.234,5\nb;2.000\n", ["a", "b"], [[1234.5], [2000]]),
    "aligned with spaces": ("   x     y\n 1.5    20\n-3.0     4\n", ["1", "2"], [[1.5, 20], [-3, 4]]),
    "numpy.savetxt": ("5.0e+00 2.5e-01\n3.0e+00 4.0e+00\n", ["1", "2"], [[5, 0.25], [3, 4]]),
    "an inch sign": ('id,x\n5" pot,1\nb,7\n', ['5" pot', "b"], [[1], [7]]),
    "a row with nothing known": ("id,x,y\na,1,2\nb,,\nc,3,4\n", ["a", "b", "c"], [[1, 2], [None, None], [3, 4]]),
    "a last row with nothing known": ("id,x,y\na,1,2\nb,,\n", ["a", "b"], [[1, 2], [None, None]]),
    "a first row with nothing known": ("a,,\nb,1,2\nc,5,3\n", ["a", "b", "c"], [[None, None], [1, 2], [5, 3]]),
}


@pytest.mark.parametrize("case", INFERRED_FILES)
def test_header_ids_and_cells_are_inferred(client, case):
    text, ids, rows = INFERRED_FILES[case]
    result = inspect_file(client, text)
    assert (result["ids"], result["rows"]) == (ids, rows)
    assert "doubtful_column" not in get_warning_codes(result)


@pytest.mark.parametrize(
    "text",
    [
        "species,1,2,3\nsedge,5,0,1\nrush,2,7,0\n",
        "Cover in June\n,1,2,3\nsedge,5,0,1\nrush,2,7,0\n",
        "1\t2\t3\nsedge\t5\t0\t1\nrush\t2\t7\t0\n",
        "# Constructed from biom file\n#OTU ID\t1\t2\t3\nsedge\t5\t0\t1\nrush\t2\t7\t0\n",
    ],
)
def test_transpose_reads_observations_in_columns(client, text):
    result = inspect_file(client, text, transpose=True)
    assert (result["ids"], result["rows"]) == (["1", "2", "3"], [[5, 2], [0, 7], [1, 0]])
    assert list(result["missing_counts"]) == ["sedge", "rush"]


def test_transposed_error_gives_the_address_in_the_file(client):
    assert "C2" in get_file_error(client, 'trait,a,b\nx,1,"1,234"\ny,2,3\n', transpose=True)["message"]


def test_declared_columns_match_case_insensitively(client):
    columns = [
        {"name": "mood", "type": "ordinal", "levels": ["none", "low", "high"]},
        {"name": "age", "missing": [99, "refused"]},
        {"name": "region", "type": "categorical", "levels": ["NA", "EU"]},
        {"name": "gene", "type": "categorical", "levels": ["AA", "Aa", "aa"]},
        {"name": "bed", "type": "categorical"},
    ]
    text = "ID,Mood,AGE,Region,gene,bed\na,None,99,NA,AA,1.10\nb,HIGH,Refused,eu,Aa,1.1\nc,low,30,EU,aa,2\n"
    rows = [["none", None, "NA", "AA", "1.10"], ["high", None, "EU", "Aa", "1.1"], ["low", 30, "EU", "aa", 2]]
    assert inspect_file(client, text, columns=columns)["rows"] == rows
    assert get_error_location(client, text, **declare_column("hieght", "numeric")) == (None, "hieght")


def test_blank_can_be_a_declared_level(client):
    ticked = declare_column("x", "binary", levels=["", "x"])
    assert get_file_result(client, "id,x\na,x\nb,\nc,x\n", **ticked)["matrix"][0] == [0, 1, 0]


def test_missing_as_zero_reads_blanks_and_dashes(client):
    text = "id,sedge,rush\na,-,2\nb,3,\n"
    assert get_warning_codes(inspect_file(client, text)) == ["read_as_missing"]
    assert inspect_file(client, text, missing_as_zero=True)["rows"] == [[0, 2], [3, 0]]


def test_empty_column_is_excluded(client):
    result = get_file_result(client, "id,x,y\na,1,\nb,4,NA\n")
    assert result["matrix"][0][1] == 3
    assert "empty_columns" in get_warning_codes(result)


@pytest.mark.parametrize(("delimiter", "decimal_separator"), [(",", "."), (";", ","), ("\t", "."), ("\t", ",")])
@pytest.mark.parametrize("has_text", [False, True])
def test_long_file_numbers_are_exact(client, delimiter, decimal_separator, has_text):
    """Long enough for several blocks, with rows and columns that take each route through the parser."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(1000, 150)) * 10.0 ** rng.integers(-12, 12, 150)
    numbers[:500] = rng.poisson(3, (500, 150))
    rows = [[int(cell) if cell % 1 == 0 else cell for cell in row] for row in numbers.tolist()]
    cells = [[repr(cell).replace(".", decimal_separator) for cell in row] for row in rows]
    for word in ["", "NA", "n/a", " "] * 20:
        row, column = rng.integers(450, 1000), rng.integers(150)
        rows[row][column], cells[row][column] = None, word
    for row, texts in zip(rows, cells, strict=True) if has_text else ():
        row[70] = texts[70] = "fen"
    lines = [["id", *(f"v{index}" for index in range(150))], *([f"r{index}", *row] for index, row in enumerate(cells))]
    assert inspect_file(client, "\n".join(map(delimiter.join, lines)), first_rows=1000)["rows"] == rows


@pytest.mark.parametrize(
    ("content", "location"),
    [
        (" \n,,\n", (None, None)),
        ("id,x\n", (None, None)),
        ('id,x\n"a,1\nb,2\n', ("2", None)),
        ('id,x\n"a,1\nb,2\n"c,3\n', ("2", None)),
        ("id,x,x\na,1,2\nb,5,3\n", (None, "x")),
        ('{"rows": [[1, 2]]}', (None, None)),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), (None, None)),
        (b"\xd0\xcf\x11\xe0" + bytes(100), (None, None)),
        (b"PK\x03\x04" + bytes(100), (None, None)),
    ],
)
def test_file_without_a_table_is_rejected(client, content, location):
    assert get_error_location(client, content) == location


def test_repeated_site_labels_are_categorical(client):
    result = inspect_file(client, "site,depth\nfen,1.5\nfen,2\nbog,4\nbog,9\n")
    assert [column["type"] for column in result["columns"]] == ["categorical", "numeric"]
    assert get_error_location(client, "site,depth\nfen,1.5\nmire,2\nbog,4\nbog,9\n") == ("4", "site")
    assert get_error_location(client, "site,depth\n4,1.5\n4,2\n7,4\n7,9\n") == ("2", "site")


def test_id_column_option_excludes_unnamed_row_numbers(client):
    result = get_file_result(client, ",tag,depth\n1,a,5\n2,b,9\n3,c,4\n", id_column="tag", layout="condensed")
    assert (result["ids"], result["condensed"], get_warning_codes(result)) == (
        ["a", "b", "c"],
        [4, 1, 5],
        ["row_numbers"],
    )


def test_numpy_savetxt_header_is_read(client):
    result = inspect_file(client, "# depth width\n1.5e+00 2.0e+00\n3.0e+00 5.0e+00\n")
    assert [column["name"] for column in result["columns"]] == ["depth", "width"]
    assert result["rows"] == [[1.5, 2], [3, 5]]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (",hue,wet\na,red,yes\n\nb,blue,no\nc,red,no\n", ["hue", "wet"], 3),
        (",hue,wet\n\na,red,yes\nb,blue,no\nc,red,no\n", ["hue", "wet"], 3),
        ("hue,wet\na,red,yes\n\nb,blue,no\nc,red,no\n", ["hue", "wet"], 3),
        ("Author,Kim\n\nid,hue,wet\na,red,yes\nb,blue,no\nc,red,no\n", ["hue", "wet"], 3),
        ("Survey\nhue,size\nred,big\nblue,big\nred,small\n", ["hue", "size"], 3),
        ("Survey\n,hue\na,red\nb,blue\nc,red\n", ["hue"], 3),
        ("Lake survey,\n,depth\na,1.5\nb,3\n", ["depth"], 2),
        ("Lake survey, 2020\nid,depth\na,1.5\nb,3\n", ["depth"], 2),
    ],
)
def test_narrow_header_is_distinguished_from_a_title(client, text, names, rows):
    result = get_file_result(client, text)
    assert ([column["name"] for column in result["columns"]], len(result["ids"])) == (names, rows)


@pytest.mark.parametrize("text", ["id; x\na; -1.5\nb; -3.75\n", "id\tx\na\t  -1,5  \nb\t  -3,75  \n"])
def test_padded_numbers_determine_the_decimal_separator(client, text):
    assert get_file_result(client, text, layout="condensed")["condensed"] == [2.25]
