"""Each ambiguous file is rejected, every suggestion resolves it, and the first gives the clean file's distances."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.io.checks.helpers import (
    DISTANCES,
    format_columns,
    format_csv,
    get_distances,
    get_problems,
    get_result,
    merge_first_suggestions,
)

RANKINGS = "/v1/rankings/distances"
BRAY, MANHATTAN = {"metric": "bray_curtis"}, {"metric": "manhattan"}
RNG = np.random.default_rng(1)
COUNTS = RNG.integers(1, 10, (12, 8)) * (RNG.random((12, 8)) < 0.45)
SPECIES = {f"sp{index}": column for index, column in enumerate(COUNTS.T)}
RATINGS = RNG.permuted(np.resize([1, 2, 3, 4, 5], (12, 3)), axis=0)
ANSWERS = {f"q{index}": column for index, column in enumerate(RATINGS.T)}
OWNERSHIP = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0], [0, 0, 1]], bool)
COVER_CODES = np.array(["", "r", "+", "1", "2m", "2a", "2b", "3", "4", "5"])
BRAY_DISTANCES, RATING_DISTANCES = pdist(COUNTS, "braycurtis"), pdist(RATINGS, "cityblock")
RANKS = "id,tea,milk,juice,water\na,1,2,{0},{0}\nb,1,2,3,4\nc,{0},{0},1,2\nd,2,1,3,{0}\n"
RANK_DISTANCES = [0.5, 5, 1.5, 4.5, 1, 4.5]


def replace_cells(values, **cells):
    """`values` with the cell at index 3 replaced by `row3`, and so on."""
    return [cells.get(f"row{index}", value) for index, value in enumerate(values)]


def compute_distances_without(row, column):
    """The Manhattan distances of the ratings without one cell, rescaled to all columns."""
    values = RATINGS.astype(float)
    values[row, column] = np.nan
    return pdist(values, lambda x, y: np.nanmean(abs(x - y)) * len(x))


def compute_mismatches(labels):
    return pdist(np.unique(labels, return_inverse=True)[1][:, None], "hamming")


def format_ratings(**columns):
    return format_columns(**ANSWERS | columns)


class Case(NamedTuple):
    content: str
    column: str | None
    expected: object
    options: dict = MANHATTAN
    route: str = DISTANCES


def create_extra_column_case(name, values):
    return Case(format_ratings(**{name: values}), name, RATING_DISTANCES)


def create_species_case(name, values):
    return Case(format_columns(**{name: values}, **SPECIES), name, BRAY_DISTANCES, BRAY)


def create_missing_cell_case(cell):
    return Case(format_ratings(q1=replace_cells(RATINGS[:, 1], row3=cell)), "q1", compute_distances_without(3, 1))


LONG_ROWS = [[f"p{row}", f"sp{column}", COUNTS[row, column]] for row, column in np.argwhere(COUNTS)]
CASES = {
    "cover codes": Case(format_columns(**{k: COVER_CODES[v] for k, v in SPECIES.items()}), "sp0", BRAY_DISTANCES, BRAY),
    "blank counts": Case(
        format_columns(**{name: [count or "" for count in counts] for name, counts in SPECIES.items()}),
        "sp0",
        pdist(COUNTS, "cityblock"),
    ),
    "blank counts and one zero": Case(
        format_columns(**{k: [count or "" for count in v] for k, v in SPECIES.items()}).replace(",,", ",0,", 1),
        "sp0",
        BRAY_DISTANCES,
        BRAY,
    ),
    "NA for absences": Case(
        format_columns(**{k: [count or "NA" for count in v] for k, v in SPECIES.items()}), "sp0", BRAY_DISTANCES, BRAY
    ),
    "nulls for absences": Case(
        pd.DataFrame(SPECIES).replace(0, np.nan).to_parquet(),
        "sp0",
        pdist(COUNTS > 0, "jaccard"),
        {"metric": "jaccard"},
    ),
    "leading totals": create_species_case("Total", COUNTS.sum(axis=1)),
    "leading sums without that name": create_species_case("individuals", COUNTS.sum(axis=1)),
    "latitude": create_species_case("Latitude", 53.25 + np.arange(12) % 5),
    "integer elevation": create_species_case("Elevation (m)", 400 + np.arange(12) % 5 * 30),
    "unnamed measurement": create_species_case("LOI", 3.25 + np.arange(12) % 5),
    "habitat among counts": create_species_case("habitat", ["fen", "bog", "fen"] * 4),
    "first row of totals": Case(
        format_csv(
            ["plot", *SPECIES], [["All", *COUNTS.sum(axis=0)], *([f"p{i}", *row] for i, row in enumerate(COUNTS))]
        ),
        "plot",
        BRAY_DISTANCES,
        BRAY,
    ),
    "totals of a transposed table": Case(
        format_csv(["species", *(f"p{i}" for i in range(12)), "Total"], [[k, *v, v.sum()] for k, v in SPECIES.items()]),
        "species",
        BRAY_DISTANCES,
        BRAY | {"transpose": True},
    ),
    "taxonomy of a transposed table": Case(
        format_csv(["id", *(f"p{i}" for i in range(12)), "family"], [[k, *v, f"F{k}ae"] for k, v in SPECIES.items()]),
        "sp0",
        BRAY_DISTANCES,
        BRAY | {"transpose": True},
    ),
    "species in rows": Case(
        format_csv(["Species", *(f"p{i}" for i in range(12))], [[k, *v] for k, v in SPECIES.items()]),
        "Species",
        BRAY_DISTANCES,
        BRAY,
    ),
    "summary rows": Case(format_ratings() + "Mean,3,3,3\nSD,1.2,1.1,1.3\n", "id", RATING_DISTANCES),
    "units row": Case(format_ratings().replace("\n", "\n,pt,pt,pt\n", 1), "q0", RATING_DISTANCES),
    "repeated header": Case(format_ratings().replace("r6,", "id,q0,q1,q2\nr6,"), "q2", RATING_DISTANCES),
    "ragged row": Case(format_ratings() + "r12,1\nr13,1,2,3,4\n", None, RATING_DISTANCES),
    "duplicate id": Case(format_ratings().replace("r5,", "r4,"), "id", RATING_DISTANCES),
    "duplicate name": Case(format_ratings(q9=RATINGS[:, 0]).replace("q9", "q0"), "q0", RATING_DISTANCES),
    "unnamed column": Case(format_ratings(zz=RATINGS[:, 0]).replace("zz", ""), "column 5", RATING_DISTANCES),
    "years as names": Case(format_csv([2010, 2015, 2020], RATINGS), None, RATING_DISTANCES),
    "increasing integers": Case(
        format_csv(["Lake", *SPECIES], [[11 + 3 * i + i % 2, *row] for i, row in enumerate(COUNTS)]),
        "Lake",
        BRAY_DISTANCES,
        BRAY,
    ),
    "sorted measurements": Case(
        format_csv(["temperature", "x"], [[5 * index, 1] for index in range(12)]),
        "temperature",
        pdist(5 * np.arange(12)[:, None]),
    ),
    "long table": Case(format_csv(["plot", "species", "cover"], LONG_ROWS), "species", BRAY_DISTANCES, {}),
    "long table among other columns": Case(
        format_csv(
            ["", "year", "eventID", "taxon", "individualCount"],
            [[i + 1, 2020, *row] for i, row in enumerate(LONG_ROWS)],
        ),
        "taxon",
        BRAY_DISTANCES,
        {},
    ),
    "row numbers": create_extra_column_case("No.", range(1, 13)),
    "second ids": create_extra_column_case("tag_id", [17, 4, 9] * 4),
    "dates": create_extra_column_case("visited", [f"2026-01-{day + 10}" for day in range(12)]),
    "remarks": create_extra_column_case("Comments", replace_cells([""] * 12, row2="late", row7="late")),
    "open answers": create_extra_column_case(
        "q9", replace_cells([""] * 12, row2="it was far too long", row7="I did not like it")
    ),
    "survey weights": create_extra_column_case("weight", [0.5, 1.25, 1.3] * 4),
    "expansion weights": create_extra_column_case("final_wt", [1500, 2100, 830] * 4),
    "mixed units": create_extra_column_case("length", ["12 cm", "1 m", "3 cm"] * 4),
    "99": create_missing_cell_case(99),
    "-99": create_missing_cell_case(-99),
    "typo": create_missing_cell_case("3x"),
    "refusal": create_missing_cell_case("Don't know"),
    "999 among ages": Case(format_columns(age=[20, 999, 45, 99], n=[1, 1, 1, 2]), "age", [0, 25, 80, 0, 2, 55]),
    "9 and -1 beside a scale": Case(
        format_columns(q1=[1, 2, 3, 9] * 5, q2=[3, 2, 1, -1] * 5, q3=[1, 5, 2, 2] * 5),
        "q1",
        pdist([[1, 3, 1], [2, 2, 5], [3, 1, 2], [np.nan, np.nan, 2]] * 5, lambda x, y: 3 * np.nanmean(abs(x - y))),
    ),
    "units": Case(format_columns(length=["12 cm", "3.5 cm", "7 cm"]), "length", [8.5, 5, 3.5]),
    "feet and inches": Case(format_columns(height=["5'10\"", "6'1\"", "5'"]), "height", [3, 10, 13]),
    "thousands": Case(format_columns(x=["1,234", 5, 7]), "x", [1229, 1227, 2]),
    "None among counts": Case(format_columns(children=[2, "None", 3]), "children", [2, 1, 3]),
    "detection limit": Case(format_columns(lead=[2.5, "<0.5", 3]), "lead", [2.25, 0.5, 2.75]),
    "labelled end points": Case(
        format_columns(q=["1 - Poor", 2, 4, "5 - Great"]), "q", [0.25, 0.75, 1, 0.5, 0.75, 0.25]
    ),
    "ranking in one cell": create_extra_column_case("rank", ["a;b;c", "b;a;c", "c;b;a"] * 4),
    "-99 among responses": Case(
        format_columns(q=["Agree", -99, "Disagree", "Agree"], x=[1] * 4), "q", [0, 1 / 2, 0, 0, 0, 1 / 2]
    ),
    "text among ranks": Case(RANKS.format("x"), "tea", RANK_DISTANCES, {"input": "ranks"}, RANKINGS),
    "postcodes": Case(format_columns(zip=["01067", 10115, "01067"]), "zip", [1, 0, 1], {}),
    "numbers among labels": Case(format_columns(x=["a", "b", 3] * 2), "x", compute_mismatches(list("abc") * 2), {}),
    "NA as a region": Case(format_columns(x=["NA", "EU", "APAC", "NA"]), "x", [1, 1, 0, 1, 1, 1], {}),
    "genotypes": Case(format_columns(x=["AA", "Aa", "aa", "Aa"]), "x", [1, 1, 1, 1, 0, 1], {}),
    "choices": Case(
        format_columns(owns=[";".join(np.array(["TV", "Phone", "Tablet"])[row]) for row in OWNERSHIP]),
        "owns",
        pdist(OWNERSHIP, "jaccard"),
        {},
    ),
    "choices with commas": Case(
        format_columns(owns=[", ".join(np.array(["TV", "Phone (mobile, fixed)", "Tablet"])[row]) for row in OWNERSHIP]),
        "owns",
        pdist(OWNERSHIP, "jaccard"),
        {},
    ),
    "pairs of codes": Case(format_columns(owns=["1,3", "1,4", 2, "2,4"]), "owns", [2 / 3, 1, 1, 1, 2 / 3, 0.5], {}),
    "lists of codes": Case(
        format_columns(owns=[",".join(np.array(["1", "2", "3"])[row]) for row in OWNERSHIP]),
        "owns",
        pdist(OWNERSHIP, "jaccard"),
        {},
    ),
    "0 among ranks": Case(RANKS.format(0), "juice", RANK_DISTANCES, {"input": "ranks", "unranked": "last"}, RANKINGS),
    "99 among ranks": Case(RANKS.format(99), "juice", RANK_DISTANCES, {"input": "ranks"}, RANKINGS),
    "age among ranks": Case("id,age,x,y,z\na,31,1,2,3\nb,45,2,1,3\n", "age", [1], {"input": "ranks"}, RANKINGS),
    "weight among ranks": Case("id,x,y,z,wt\na,1,2,3,0.8\nb,2,1,3,1.2\n", "wt", [1], {"input": "ranks"}, RANKINGS),
}


@pytest.mark.parametrize("name", CASES)
def test_suggestions_resolve_the_problem(client, name):
    content, column, expected, options, route = CASES[name]
    [problem] = get_problems(client, content, route, **options)
    assert problem.get("column") == column
    first, *others = (suggestion["options"] for suggestion in problem["suggestions"])
    is_long = first.get("input") == "long"
    assert get_distances(client, content, route, **options | first | (BRAY if is_long else {})) == pytest.approx(
        expected
    )
    for suggested_options in others:
        inspection = get_result(client, content, "/v1/inspect", **options | suggested_options)
        assert problem["message"] not in [other["message"] for other in inspection["problems"]]
        if not is_long:  # Read as observations, a long table has other problems, such as duplicate ids.
            get_result(client, content, route, **options | suggested_options)


@pytest.mark.parametrize("name", ["cover codes", "99", "long table", "years as names", "duplicate id", "0 among ranks"])
def test_inspection_lists_the_same_problems(client, name):
    content, _, _, options, route = CASES[name]
    assert get_result(client, content, "/v1/inspect", **options)["problems"] == get_problems(
        client, content, route, **options
    )


def test_cover_scale_in_percent_uses_class_midpoints(client):
    content = format_columns(a=["r", "2a", 5], b=["+", "", 3], c=[1, "2b", 4])
    rows = get_result(client, content, "/v1/inspect", cover_scale="percent")["rows"]
    assert rows == [[0.1, 0.5, 2.5], [8.75, 0, 18.75], [87.5, 37.5, 62.5]]
    [problem] = get_problems(client, content.replace(",4", ",7"), cover_scale="percent")
    assert (problem["row"], problem["column"]) == ("r2", "c")


MESSY_COLUMNS = {
    "visited": [f"2026-01-{day + 10}" for day in range(12)],
    "ended": [f"2026-02-{day + 10}" for day in range(12)],
    "notes": replace_cells([""] * 12, row1="rain"),
    "wt": [0.5, 1.25, 1.3] * 4,
}
MESSY = format_ratings(q1=replace_cells(RATINGS[:, 1], row3=99), **MESSY_COLUMNS).replace("\n", "\n,pt,pt,pt,,,,\n", 1)
MESSY_METADATA = format_columns(soil=["wet", "dry"] * 6, ph=replace_cells([5.5, 7] * 6, row2="6,1x"))


def test_one_response_lists_the_problems_of_both_files(client):
    options = MANHATTAN | {"files": {"metadata": MESSY_METADATA}, "columns": [{"name": "q0", "type": "numeric"}]}
    problems = get_problems(client, MESSY, **options)
    locations = {(problem["field"], problem["column"]) for problem in problems}
    assert locations == {("metadata", "ph"), *(("file", name) for name in ("q0", "q1", "visited", "notes", "wt"))}
    fixes = merge_first_suggestions(problems)
    assert options["columns"][0] in fixes["columns"]
    assert get_distances(client, MESSY, **options | fixes) == pytest.approx(compute_distances_without(3, 1))


@pytest.mark.parametrize("selection", [{"select": ["q*"]}, {"exclude": [*MESSY_COLUMNS, "mixed"]}])
def test_deselected_columns_have_no_problems(client, selection):
    content = format_ratings(mixed=[1, "2x", 99] * 4, **MESSY_COLUMNS)
    result = get_result(client, content, layout="condensed", **MANHATTAN, **selection)
    assert (result["condensed"], result["warnings"]) == (pytest.approx(RATING_DISTANCES), [])


def test_missing_code_is_found_in_a_deselected_column_that_filters_rows(client):
    content, options = CASES["99"].content, {"exclude": ["q1"], "where": ["q1 >= 1"]}
    [problem] = get_problems(client, content, **options)
    assert get_result(client, content, **options | problem["suggestions"][0]["options"])["dropped"]["rows"] == ["r3"]


def test_declared_columns_and_json_values_are_not_questioned(client):
    columns = {"q": replace_cells(RATINGS[:, 1].tolist(), row3=99), "weight": [0.5, 1.25, 1.3] * 4}
    expected = pdist(np.transpose(list(columns.values())))
    assert get_distances(
        client, format_columns(**columns), columns=[{"name": "*", "type": "numeric"}]
    ) == pytest.approx(expected)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert client.post_json(DISTANCES, observations={"rows": rows}, layout="condensed")["condensed"] == pytest.approx(
        expected
    )


def test_missing_code_that_is_a_value_elsewhere_is_declared_by_column(client):
    content = format_ratings(q1=replace_cells(RATINGS[:, 1], row3=99), age=[99, 60, 71] * 4)
    options = get_problems(client, content)[0]["suggestions"][0]["options"]
    assert options == {"columns": [{"name": "q1", "missing": [99]}]}
    assert get_problems(client, CASES["99"].content)[0]["suggestions"][0]["options"] == {"missing_values": ["99"]}


@pytest.mark.parametrize("form", ["labelled", "unlabelled", "parquet"])
def test_matrix_without_input_is_ambiguous(client, form):
    matrix, ids = squareform(RATING_DISTANCES + 1), [f"r{index}" for index in range(12)]
    content = format_csv(["", *ids], [[row_id, *row] for row_id, row in zip(ids, matrix, strict=True)])
    others = {"unlabelled": format_csv(matrix[0], matrix[1:]), "parquet": pd.DataFrame(matrix, ids, ids).to_parquet()}
    content = others.get(form, content)
    options = {"method": "single", "clusters": 2, "metric": "euclidean"}
    [problem] = get_problems(client, content, "/v1/clusters", **options)
    result = get_result(client, content, "/v1/clusters", **options | problem["suggestions"][0]["options"])
    assert result["linkage"][0][2] == RATING_DISTANCES.min() + 1
    get_result(client, content, "/v1/clusters", **options | problem["suggestions"][1]["options"])


@pytest.mark.parametrize("is_in_metadata", [False, True])
def test_labels_nested_in_the_group_are_ambiguous(client, is_in_metadata):
    treatment = {"treatment": np.repeat(["A", "B"], 6)}
    files = {"metadata": format_columns(**treatment)} if is_in_metadata else {}
    content = format_ratings(block=np.repeat(list("uvwx"), 3), **({} if is_in_metadata else treatment))
    options = {"route": "/v1/permanova", "files": files, "group": "treatment"}
    [problem] = get_problems(client, content, **options)
    expected = get_result(client, format_ratings(**treatment), "/v1/permanova", group="treatment")["f"]
    assert (problem["column"], len(problem["suggestions"])) == ("block", 2)
    for suggestion in problem["suggestions"]:
        assert get_result(client, content, **options | suggestion["options"])["f"] == pytest.approx(expected)


def test_survey_weight_is_suggested_only_where_it_applies(client):
    content = CASES["survey weights"].content
    assert get_problems(client, content)[0]["suggestions"][0]["options"] == {"exclude": ["weight"]}
    options = get_problems(client, content, "/v1/clusters")[0]["suggestions"][0]["options"]
    assert options == {"row_weights": "weight"}
    assert get_result(client, content, "/v1/clusters", **options)["options"]["row_weights"] == "weight"


@pytest.mark.parametrize(
    ("input_kind", "rows"),
    [("ranks", [[1, 2, 3], [3, 2, 1], ["", "", ""]]), ("orderings", [list("xyz"), list("zyx"), ["", "", ""]])],
)
def test_empty_rankings_are_ambiguous_only_where_rows_are_grouped(client, input_kind, rows):
    content = format_csv(["id", "c1", "c2", "c3"], [[f"r{index}", *row] for index, row in enumerate(rows * 3)])
    options = {"input": input_kind, "unranked": "last"}
    get_result(client, content, RANKINGS, **options)
    [problem] = get_problems(client, content, "/v1/clusters", **options)
    dropped, kept = (
        get_result(client, content, "/v1/clusters", **options | s["options"]) for s in problem["suggestions"]
    )
    assert (dropped["sizes"], dropped["dropped"]["rows"], len(kept["ids"])) == ([3, 3], ["r2", "r5", "r8"], 9)


@pytest.mark.parametrize("answer", ["Stronly agree", "It depends"])
def test_off_scale_response_does_not_make_a_scale_categorical(client, answer):
    answers = ["Agree", "Disagree", "Strongly agree", "Neutral", "Agree", answer]
    [problem] = get_problems(client, format_columns(q=answers))
    assert (problem["row"], problem["column"]) == ("r5", "q")


def test_problems_of_the_second_input_have_its_prefix(client):
    options = {"route": "/v1/mantel", "files": {"other": CASES["dates"].content}}
    [problem] = get_problems(client, format_ratings(), **options)
    assert (problem["field"], problem["column"]) == ("other", "visited")
    assert get_result(client, format_ratings(), **options | problem["suggestions"][0]["options"])["r"] == pytest.approx(
        1
    )
