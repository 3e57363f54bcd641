"""BIOM, mothur and QIIME files, long tables, and compressed files."""

import gzip
import zipfile

import h5py
import pytest

from tests.io.formats.encoders import (
    COUNTS,
    FEATURE_IDS,
    SAMPLE_IDS,
    encode_biom_hdf5,
    encode_biom_json,
    encode_qza,
    encode_zip,
)
from tests.io.samples import get_error_location, get_file_error, get_file_result, get_warning_codes, inspect_file

CSV = "id,o1,o2,o3,o4\nA,4,0,1,0\n007,0,5,0,0\nÜ,2,2,2,9\n"
BIOM_TSV = (
    "# Constructed from biom file\n#OTU ID\tA\t007\tÜ\ttaxonomy\n"
    "o1\t4.0\t0.0\t2.0\tk__X; p__Y\no2\t0.0\t5.0\t2.0\tk__X; p__Z\no3\t1.0\t0.0\t2.0\t\no4\t0.0\t0.0\t9.0\tk__W\n"
)
SHARED_HEADER = "label\tGroup\tnumOtus\to1\to2\to3\to4\n"
SHARED = SHARED_HEADER + "0.03\tA\t4\t4\t0\t1\t0\t\n0.03\t007\t4\t0\t5\t0\t0\t\n0.03\tÜ\t4\t2\t2\t2\t9\t\n"
COUNT_HEADER = "Representative_Sequence\ttotal\tA\t007\tÜ\n"
COUNT_TABLE = COUNT_HEADER + "o1\t6\t4\t0\t2\no2\t7\t0\t5\t2\no3\t3\t1\t0\t2\no4\t9\t0\t0\t9\n"
COMPRESSED_COUNT_TABLE = (
    "#Compressed Format: groupIndex,abundance. For example 1,6 would mean 6 reads in group 1.\n#1,A\t2,007\t3,Ü\n"
    f"{COUNT_HEADER}o1\t6\t1,4\t3,2\no2\t7\t2,5\t3,2\no3\t3\t1,1\t3,2\no4\t9\t3,9\n"
)
LONG_ROWS = [
    (sample, feature, count)
    for feature, counts in zip(FEATURE_IDS, zip(*COUNTS, strict=True), strict=True)
    for sample, count in zip(SAMPLE_IDS, counts, strict=True)
    if count or feature == "o1"
]
FILES = {
    "sparse BIOM 1": (encode_biom_json(), "biom"),
    "BIOM 1 without matrix_type": (
        encode_biom_json().replace(b'"matrix_type": "sparse"', b'"matrix_element_type": "int"'),
        "biom",
    ),
    "dense BIOM 1": (encode_biom_json("dense"), "biom"),
    "BIOM 2": (encode_biom_hdf5(), "biom"),
    "BIOM TSV": (BIOM_TSV, "biom"),
    "BIOM TSV saved by a spreadsheet": (BIOM_TSV.replace("\t", ",").replace("\n", "\r\n").encode("utf-8-sig"), "biom"),
    "qza": (encode_qza("feature-table.biom", encode_biom_hdf5()), "biom"),
    "shared": (SHARED, "mothur_shared"),
    "count table": (COUNT_TABLE, "mothur_count_table"),
    "compressed count table": (COMPRESSED_COUNT_TABLE, "mothur_count_table"),
    "compressed count table with other indices": (
        f"#Compressed Format: groupIndex,abundance.\n#7,A\t3,007\t1,Ü\t\n{COUNT_HEADER}"
        "o1\t6\t7,4\t1,2\no2\t7\t3,5\t1,2\no3\t3\t7,1\t1,2\no4\t9\t1,9\n",
        "mothur_count_table",
    ),
    "gzip": (gzip.compress(CSV.encode()), "text"),
    "gzip in two members": (gzip.compress(CSV[:20].encode()) + gzip.compress(CSV[20:].encode()), "text"),
    "gzip of BIOM": (gzip.compress(encode_biom_json()), "biom"),
    "zip from macOS": (encode_zip({"data/": "", "data/t.csv": CSV, "__MACOSX/._t.csv": "x", ".DS_Store": "x"}), "text"),
}


def assert_is_count_table(result):
    assert (result["ids"], list(result["missing_counts"]), result["rows"]) == (SAMPLE_IDS, FEATURE_IDS, COUNTS)


@pytest.mark.parametrize("case", FILES)
def test_samples_are_rows(client, case):
    content, file_format = FILES[case]
    result = inspect_file(client, content)
    assert_is_count_table(result)
    assert (result["format"], result["warnings"]) == (file_format, [])


@pytest.mark.parametrize("content", [BIOM_TSV, COUNT_TABLE, SHARED], ids=["tsv", "count table", "shared"])
def test_format_is_found_below_a_title_and_beside_an_empty_column(client, content):
    result = inspect_file(client, "".join(f"\t{line}\n" for line in ["Gut survey", "", *content.splitlines()]))
    assert_is_count_table(result)
    assert get_warning_codes(result) == ["rows_skipped"]


@pytest.mark.parametrize("content", [BIOM_TSV, COUNT_TABLE, encode_biom_json()], ids=["tsv", "count table", "json"])
def test_transpose_still_gives_samples_as_rows(client, content):
    assert_is_count_table(inspect_file(client, content, transpose=True))


@pytest.mark.parametrize("second_header", ["", "label\tGroup\tnumOtus\to1\n"])
def test_several_mothur_labels_are_ambiguous(client, second_header):
    content = f"{SHARED}{second_header}0.10\tA\t1\t5\n0.10\tB\t1\t7\n"
    suggestions = get_file_error(client, content)["suggestions"]
    assert [suggestion["options"] for suggestion in suggestions] == [{"sheet": "0.03"}, {"sheet": "0.10"}]
    assert_is_count_table(inspect_file(client, content, sheet="0.03"))
    assert inspect_file(client, content, sheet="0.10")["rows"] == [[5], [7]]


@pytest.mark.parametrize(
    ("content", "location"),
    [
        (BIOM_TSV.replace("5.0", "5.O"), ("4", "007")),
        (COUNT_TABLE + "Total\t25\t5\t5\t15\n", ("6", None)),
        (COUNT_TABLE.replace("\t0\t5", "\t5"), ("3", None)),
        (COMPRESSED_COUNT_TABLE.replace("3,9", "4,9"), ("7", None)),
        (encode_biom_json(data=[[4, 0, 1]]), (None, None)),
        (encode_biom_json(data=[[-1, 0, 1]]), (None, None)),
        (gzip.compress(CSV.encode())[:-10], (None, None)),
        (gzip.compress(gzip.compress(gzip.compress(CSV.encode()))), (None, None)),
        (encode_zip({"a.csv": CSV, "b.csv": CSV}), (None, None)),
        (encode_zip({"a.csv": CSV}, zipfile.ZIP_BZIP2), (None, None)),
    ],
    ids=lambda value: "",
)
def test_invalid_file_is_rejected(client, content, location):
    assert get_error_location(client, content) == location


@pytest.mark.parametrize("reference", ["link", "storage"])
def test_hdf5_cannot_read_another_file(client, tmp_path, reference):
    (tmp_path / "other.biom").write_bytes(encode_biom_hdf5())
    (tmp_path / "other.txt").write_bytes(b"xyz")

    def replace_ids(file):
        del file["sample/ids"]
        if reference == "link":
            file["sample/ids"] = h5py.ExternalLink(str(tmp_path / "other.biom"), "sample/ids")
        else:
            file.create_dataset("sample/ids", (3,), "S1", external=[(str(tmp_path / "other.txt"), 0, 3)])

    assert get_file_error(client, encode_biom_hdf5(replace_ids))["field"] == "file"


def test_qza_distance_matrix_implies_its_input(client):
    result = inspect_file(client, encode_qza("distance-matrix.tsv", "\ta\tb\na\t0.0\t0.5\nb\t0.5\t0.0\n"))
    assert (result["options"]["input"], result["rows"]) == ("dissimilarities", [[0, 0.5], [0.5, 0]])


@pytest.mark.parametrize("id_name", ["#SampleID", "sample-id", "id"])
def test_qiime_metadata_declares_its_types(client, id_name):
    lines = ["# A comment", f"{id_name}\tbarcode\tplate\tph\tsite", "#q2:types\tcategorical\tcategorical\tnumeric"]
    lines += [f"s{index}\tAC{'G' * index}T\t{index % 2 + 1}\t{index}.5\tgut" for index in range(12)]
    lines += ["# Another comment", "s12\tTT\t1"]
    result = inspect_file(client, "\n".join(lines))
    assert [column["type"] for column in result["columns"]] == ["id", "ignore", "categorical", "numeric", "categorical"]
    assert (result["row_count"], result["ids"][0], result["rows"][0]) == (13, "s0", [1, 0.5, "gut"])


def test_qiime_missing_scheme(client):
    text = "id\tph\n#q2:missing\tINSDC:missing\na\t7\nb\tnot collected\nc\t5\n"
    assert inspect_file(client, text)["rows"] == [[7], [None], [5]]


def format_long_table(header, template):
    return "\n".join([*header, *(template.format(*row, index=index) for index, row in enumerate(LONG_ROWS))])


@pytest.mark.parametrize(
    ("header", "template"),
    [
        (["plot,species,cover"], "{},{},{}"),
        ([], "{},{},{}"),
        (["count;species;site"], "{2};{1};{0}"),
        ([",plot,species,cover"], "{index},{},{},{}"),
    ],
)
def test_long_table_is_pivoted(client, header, template):
    assert_is_count_table(inspect_file(client, format_long_table(header, template), input="long"))


def test_long_columns_selects_among_others(client):
    content = format_long_table(["year,plot,observer,species,cover"], "2020,{},Kim,{},{}")
    options = get_file_error(client, content, input="long")["suggestions"][0]["options"]
    assert options == {"long_columns": ["plot", "species", "cover"]}
    assert_is_count_table(inspect_file(client, content, input="long", **options))


def test_long_table_with_an_unclear_value_column_is_ambiguous(client):
    error = get_file_error(client, "who,item,answer\n7,q1,yes\n7,q2,no\n9,q1,no\n9,q2,no\n", input="long")
    assert {"long_columns": ["who", "item", "answer"]} in [entry["options"] for entry in error["suggestions"]]


@pytest.mark.parametrize(("transpose", "address"), [("false", "C7"), ("true", "G3")])
def test_long_table_problem_has_the_address_in_the_file(client, transpose, address):
    rows = [["plot", "species", "count"], *([plot, name, "4"] for plot in "abcd" for name in "xy")]
    rows[6][2] = "4o"
    content = "\n".join(map(",".join, zip(*rows, strict=True) if transpose == "true" else rows))
    (problem,) = inspect_file(client, content, input="long", transpose=transpose)["problems"]
    assert (problem["row"], problem["column"]) == ("c", "y")
    assert address in problem["message"].split()


def test_repeated_long_pair_is_ambiguous(client):
    content = "plot,species,count\na,x,1\na,x,5\na,y,NA\nb,y,2\n"
    error = get_file_error(client, content, input="long")
    assert (error["row"], error["column"]) == ("a", "x")
    results = [inspect_file(client, content, input="long", **entry["options"]) for entry in error["suggestions"]]
    assert [result["rows"] for result in results] == [[[6, None], [0, 2]], [[3, None], [0, 2]]]


@pytest.mark.parametrize("content", [encode_biom_json(), BIOM_TSV, SHARED], ids=["json", "tsv", "shared"])
def test_resolved_options_replay(client, content):
    result = get_file_result(client, content, metric="bray_curtis")
    options = {name: value for name, value in result["options"].items() if value not in (None, [])}
    assert get_file_result(client, content, **options)["matrix"] == result["matrix"]
