"""PrefLib files."""

import pytest

from tests.io.samples import get_error_location, get_file_error, get_file_result, inspect_file

HEADER = (
    "# FILE NAME: drinks.toi\n# DATA TYPE: toi\n# NUMBER ALTERNATIVES: 3\n"
    "# ALTERNATIVE NAME 1: tea, green\n# ALTERNATIVE NAME 2: NA\n# ALTERNATIVE NAME 3: a>b\n"
)
CURRENT = HEADER + "43: 3,1,2\n2: {1, 2},3\n1: 2\n"
LEGACY = "3\n1,tea, green \n2,NA\n3,a>b\n46,46,3\n43,3,1,2\n2,{1,2},3\n1,2\n"


@pytest.mark.parametrize(
    "text",
    [CURRENT, "\r" + CURRENT.replace("\n", "\r").replace(": NA", ': "NA"'), LEGACY],
    ids=["current", "cr", "legacy"],
)
def test_each_line_is_an_ordering_of_named_items(client, text):
    result = inspect_file(client, text)
    assert (result["format"], result["options"]["input"]) == ("preflib", "orderings")
    assert result["rows"] == [["a>b", "tea, green", "NA"], [["tea, green", "NA"], "a>b"], ["NA"]]


def test_counts_weight_the_rows(client):
    result = get_file_result(
        client, HEADER + "1: 1,2,3\n1: 2,1,3\n50: 2,3,1\n1: 1,3,2\n", "/v1/clusters", clusters=2, method="medoids"
    )
    assert "3" in result["medoids"]


@pytest.mark.parametrize("line", ["3: 1,4", "3: 1 2", "0: 1,2", "1,2,{3", "x"])
def test_invalid_line_is_named(client, line):
    assert get_error_location(client, f"{HEADER}1: 1,2,3\n{line}\n", "/v1/inspect") == ("8", None)


def test_other_input_is_rejected_with_a_suggestion(client):
    error = get_file_error(client, CURRENT, "/v1/clusters", input="dissimilarities")
    assert error["suggestions"][0]["options"] == {"input": "orderings"}
