"""Blanks as absences, checkboxes and response scales, in a main file and in its queries."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from tests.io.checks.helpers import format_columns, format_csv, get_distances, get_problems, get_result
from tests.io.samples import get_warning_codes

COUNTS = np.array([[4, 0, 1, 0], [0, 5, 0, 1], [2, 2, 2, 0], [0, 0, 3, 3], [1, 0, 0, 2]])
AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


def format_counts(format_cell, counts=COUNTS):
    return format_csv(["plot", *"abcd"], [[f"p{i}", *map(format_cell, row)] for i, row in enumerate(counts)])


def get_columns(client, content, **options):
    return {column["name"]: column for column in get_result(client, content, "/v1/inspect", **options)["columns"]}


@pytest.mark.parametrize("blank", ["", ".", "-"])
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "bray_curtis"},
        {"metric": "jaccard"},
        {"transform": ["hellinger"]},
        {"transform": ["clr"], "pseudocount": 1},
    ],
)
def test_blanks_are_absences_in_abundances_without_zeros(client, blank, options):
    result = get_result(client, format_counts(lambda count: count or blank), **options)
    assert result["matrix"] == get_result(client, format_counts(str), **options)["matrix"]
    assert "read_as_absent" in get_warning_codes(result)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (format_counts(lambda count: "NA" if count == 5 else count + 1), {}),
        (format_counts(lambda count: count or ""), {"missing_as_zero": False}),
        (format_counts(lambda count: count or "-"), {"missing_values": ["-"]}),
        (format_counts(lambda count: "" if count == 5 else count), {}),
    ],
    ids=["NA", "declared unknown", "declared code", "beside zeros"],
)
def test_other_cells_stay_missing(client, content, options):
    result = get_result(client, content, "/v1/inspect", metric="bray_curtis", **options)
    assert (result["rows"][1].count(None) > 0, result["problems"]) == (True, [])


@pytest.mark.parametrize(("mark", "blank"), [("x", ""), ("✓", "."), (1, ""), ("Selected", ""), ("x", 0)])
@pytest.mark.parametrize("options", [{}, {"metric": "jaccard"}])
def test_marks_are_asymmetric_binary(client, mark, blank, options):
    content = format_counts(lambda count: mark if count else blank)
    assert get_distances(client, content, **options) == pytest.approx(pdist(COUNTS > 0, "jaccard"))


def test_checkbox_as_the_group_has_blank_as_a_level(client):
    result = get_result(
        client, format_columns(x=[0, 2, 10, 12], grazed=["x", "x", "", ""]), "/v1/permanova", group="grazed"
    )
    assert result["f"] == pytest.approx(50)


def test_box_that_everyone_checked_is_binary_too(client):
    content = format_columns(TV=["TV"] * 3, Phone=["Phone", "", ""], country=["UK"] * 3)
    assert [column["type"] for column in get_columns(client, content).values()] == [
        "id",
        "binary",
        "binary",
        "categorical",
    ]


@pytest.mark.parametrize(
    "levels",
    [
        AGREEMENT,
        ["Disagree strongly", "Disagree somewhat", "Neutral", "Agree somewhat", "Agree strongly"],
        [*AGREEMENT[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *AGREEMENT[3:]],
        ["1 - Very dissatisfied", "2 - Dissatisfied", "3 - Neutral", "4 - Satisfied", "5 - Very satisfied"],
        ["Not at all likely", "Slightly likely", "Moderately likely", "Very likely", "Extremely likely"],
        ["Very unfavourable", "Somewhat unfavourable", "Somewhat favourable", "Very favourable"],
        ["never", "rarely", "sometimes", "often", "always"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["LOW", "MEDIUM", "HIGH"],
    ],
    ids=lambda levels: levels[0],
)
def test_standard_scale_is_ordinal(client, levels):
    column = get_columns(client, format_columns(q=sorted(levels) * 10))["q"]
    assert (column["type"], column["levels"]) == ("ordinal", levels)


def test_unused_levels_keep_their_positions(client):
    assert get_distances(client, format_columns(q=["Disagree", "Agree", "Strongly agree"])) == pytest.approx(
        [0.5, 0.75, 0.25]
    )
    columns = get_columns(client, format_columns(q1=AGREEMENT * 8, q2=["Agree", "Disagree"] * 20))
    assert len(columns["q2"]["levels"]) == 5


def test_non_answers_are_missing_with_a_warning(client):
    result = get_result(
        client, format_columns(q=["Agree", "Don't know", "Disagree", "Prefer not to say"]), "/v1/inspect"
    )
    assert result["rows"] == [["Agree"], [None], ["Disagree"], [None]]
    assert get_warning_codes(result) == ["read_as_missing"]


@pytest.mark.parametrize("labels", [["small", "medium", "large"], ["Never", "Sometimes", "Depends"], ["Good"] * 3])
def test_other_text_is_categorical_and_has_no_order(client, labels):
    column = get_columns(client, format_columns(q=labels))["q"]
    assert (column["type"], "levels" in column) == ("categorical", False)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["", 1, 2, 3, 4, 5], {}),
        (["", "r", "+", 1, "2m", "2a"], {"cover_scale": "ordinal"}),
        (["NA", 1, 2, 3, 4, 5], {"missing_as_zero": True}),
        (["none", 1, 2, 3, 4, 5], {"zero_values": ["None"]}),
    ],
)
def test_queries_have_the_conventions_of_the_main_file(client, cells, options):
    query = np.array([[3, 0, 0, 3]])  # By itself, its cells would be read differently.
    files = {"queries": format_counts(cells.__getitem__, query)}
    result = get_result(client, format_counts(cells.__getitem__), files=files, metric="bray_curtis", **options)
    assert result["matrix"] == pytest.approx(cdist(query, COUNTS, "braycurtis"))


def test_queries_have_the_scales_and_checkboxes_of_the_main_file(client):
    content = format_columns(q=["Disagree", "Agree", "Strongly agree"], tv=["x", "", "x"], team=["a", "b", "a"])
    queries = "tv,Q\n,neither agree nor disagree\nX,No opinion\n"
    result = get_result(client, content, files={"queries": queries}, exclude=["team"], metric="manhattan")
    assert result["matrix"] == pytest.approx(np.array([[1.25, 0.25, 1.5], [0, 2, 0]]))


def test_long_queries_may_lack_variables(client):
    rows = [[f"p{row}", "abcd"[column], COUNTS[row, column]] for row, column in np.argwhere(COUNTS)]
    content, files = format_csv(["plot", "species", "n"], rows), {"queries": "plot,species,n\nq,d,3\nq,a,1\n"}
    result = get_result(client, content, files=files, input="long", metric="bray_curtis")
    assert result["matrix"] == pytest.approx(cdist([[1, 0, 0, 3]], COUNTS, "braycurtis"))


def test_unknown_query_column_can_be_left_out(client):
    files = {"queries": "plot,a,b,c,d,e\nq,4,0,1,0,7\n"}
    [problem] = get_problems(client, format_counts(str), files=files)
    assert (problem["field"], problem["column"]) == ("queries", "e")
    assert (
        get_result(client, format_counts(str), files=files, **problem["suggestions"][0]["options"])["matrix"][0][0] == 0
    )
