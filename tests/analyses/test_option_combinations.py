"""Options that are implemented separately, used together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import ordina

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")


def get_problem(function, *arguments, **options):
    with pytest.raises(ordina.InputError) as caught:
        function(*arguments, **options)
    return caught.value.errors[0]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("media == TV", "ab"), ("media != tv", "c"), ("media in Web|Radio", "bc"), ("media is missing", "d")],
)
def test_where_tests_the_membership_of_a_choice(condition, expected):
    observations = {
        "ids": list("abcd"),
        "columns": ["age", {"name": "media", "type": "multiple_choice"}],
        "rows": [[1, "TV"], [2, ["Web", "TV"]], [3, "Radio;Web"], [4, None]],
    }
    assert ordina.compute_distances(observations=observations, select=["age"], where=[condition]).ids == list(expected)


@pytest.mark.parametrize(("cell", "metric"), [(-1, "bray_curtis"), (None, "mahalanobis")])
def test_a_cell_error_under_axis_columns_names_the_row_and_column_of_the_input(cell, metric):
    observations = {"ids": ["a", "b"], "columns": ["x", "y", "z"], "rows": [[1, 2, cell], [4, 5, 6]]}
    problem = get_problem(ordina.compute_distances, observations=observations, axis="columns", metric=metric)
    assert (problem["row"], problem["column"]) == ("a", "z")


def test_checkbox_columns_are_compared_by_jaccard():
    result = ordina.compute_distances(b"id,TV,Web,Radio\na,x,x,\nb,,x,\nc,x,,x\nd,,,x\n", axis="columns")
    assert_allclose(result.matrix, squareform(pdist([[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1]], "jaccard")))


def test_a_text_scale_and_the_same_answers_as_numbers_are_equal_columns():
    text = b"id,words,numbers\na,Strongly disagree,1\nb,Agree,4\nc,Strongly agree,5\nd,Neither agree nor disagree,3\n"
    result = ordina.compute_distances(text, axis="columns")
    assert_allclose(result.matrix, 0, atol=1e-12)
    assert_allclose(ordina.compute_distances(text, **result.options).matrix, 0, atol=1e-12)


@pytest.mark.parametrize("metric", [None, "correlation"])
def test_ranking_distances_compare_items(metric):
    ranks = np.array([[1, 2, 3, 4], [2, 1, 4, 3], [4, 3, 1, 2], [1, 3, 2, 4]])
    result = ordina.compute_ranking_distances(ranks, input="ranks", axis="columns", metric=metric)
    expected = squareform(pdist(ranks.T, metric or "euclidean"))
    assert_allclose(result.matrix, expected, atol=1e-12)
    assert_allclose(ordina.compute_ranking_distances(ranks, **result.options).matrix, expected, atol=1e-12)


def test_rows_that_other_drops_get_a_suggestion_to_drop_them_from_both():
    generator = np.random.default_rng(0)
    depths, counts = generator.random((8, 1)), generator.integers(5, 20, (8, 4))
    counts[[2, 5]] = 1
    options = {"other": counts, "other_min_row_total": 10}
    (suggestion,) = get_problem(ordina.run_mantel, depths, **options)["suggestions"]
    expected = np.corrcoef(*(pdist(np.delete(table, [2, 5], axis=0)) for table in (depths, counts)))[0, 1]
    assert ordina.run_mantel(depths, **options, **suggestion["options"]).r == pytest.approx(expected)


def test_unifrac_is_limited_by_the_memory_of_its_nonzero_branches(monkeypatch):
    tip_count = 400
    tree = "(" * (tip_count - 1) + "1:1" + "".join(f",{tip}:1):1" for tip in range(2, tip_count + 1)) + ";"
    options = {"metric": "weighted_unifrac", "tree": tree, "limits": ordina.Limits(max_memory_bytes=1_200_000)}
    shallow = np.zeros((100, tip_count))
    shallow[:, -3:] = 1
    assert not ordina.compute_distances(shallow, **options).matrix.any()
    monkeypatch.delattr("ordina.core.dissimilarity.tabular.unifrac.compress_rows")  # It must not be reached.
    with pytest.raises(ordina.LimitError):
        ordina.compute_distances(np.ones((100, tip_count)), **options)


def test_null_options_of_a_result_are_accepted_as_form_fields():
    rows = np.random.default_rng(0).random((8, 3))
    result = ordina.fit_nmds(rows, random_starts=1)
    assert None in result.options.values()
    fields = {name: "null" if value is None else value for name, value in result.options.items()}
    assert_allclose(ordina.fit_nmds(rows, **fields).coordinates, result.coordinates)


@pytest.mark.parametrize("axis", ["rows", "columns"])
def test_incomplete_rankings_get_both_meanings_as_suggestions(axis):
    options = {"rankings": {"form": "orderings", "rows": [list("abc"), list("ba"), list("cab")]}, "axis": axis}
    suggestions = get_problem(ordina.compute_ranking_distances, **options)["suggestions"]
    results = [ordina.compute_ranking_distances(**options, **suggestion["options"]) for suggestion in suggestions]
    assert [result.options["unranked"] for result in results] == ["last", "ignore"]


def test_a_favourability_scale_of_adverbs_is_ordinal():
    answers = ["Very favorably", "Neither favorably nor unfavorably (neutral)", "Somewhat unfavorably"]
    text = "\n".join(f"r{row},{answer}" for row, answer in enumerate([*answers, "Unfamiliar (N/A)"]))
    result = ordina.compute_distances(f"id,view\n{text}".encode())
    assert_allclose(result.matrix[0], [0, 0.5, 0.75, np.nan])


@pytest.mark.parametrize("levels", [[0, 1, "2-3", 4, "5+"], ["1 - 'Never'", 2, 3, 4, "5 - Daily"]])
def test_ranges_and_quoted_labels_among_numbers_are_suggested_as_a_scale(levels):
    data = "\n".join(["id,visits", *(f"r{row},{level}" for row, level in enumerate(levels * 3))]).encode()
    suggestion = get_problem(ordina.compute_distances, data)["suggestions"][0]
    assert_allclose(ordina.compute_distances(data, **suggestion["options"]).matrix[0, :5], np.linspace(0, 1, 5))
