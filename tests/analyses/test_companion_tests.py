"""The ANOSIM, Mantel, Procrustes and indicator routes. Reference values for the meadows are from vegan 2.7.5."""

import csv

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import pdist

from tests.analyses.studies import (
    analyze_meadows,
    build_matrix_request,
    build_meadows_files,
    build_table,
    get_location,
    get_warning_codes,
    post_meadows,
)
from tests.conftest import EXAMPLES
from tests.core.statistics import oracles

IDS = list("abcdefgh")
POINTS = np.random.default_rng(0).normal(size=(8, 2))


def build_coordinates(points, ids=IDS):
    return {"observations": {"ids": ids, "rows": np.asarray(points).tolist()}}


def test_anosim_matches_vegan(client):
    assert analyze_meadows(client, "/v1/anosim", group="grazing")["r"] == approx(0.3694196429)
    result = analyze_meadows(client, "/v1/anosim", group="season", permutations=9999)
    assert (result["r"], result["p_value"]) == (approx(-0.04808501684), approx(0.828, abs=0.02))


def test_pairwise_anosim_ranks_each_two_groups_separately(client):
    counts, groups = oracles.generate_counts(15), np.arange(15) % 3
    request = build_matrix_request(pdist(counts), g=groups) | {"group": "g", "pairwise": True}
    expected = [oracles.compute_anosim_r(pdist(counts[groups != code]), groups[groups != code]) for code in (2, 1, 0)]
    assert [pair["r"] for pair in client.post_json("/v1/anosim", **request)["pairwise"]] == approx(expected)
    rows = csv.DictReader(client.post("/v1/anosim?format=csv", json=request).text.splitlines())
    assert [float(row["r"]) for row in rows if row["test"] == "pairwise"] == approx(expected)


@pytest.mark.parametrize(("method", "expected"), [("pearson", 0.7612871363), ("spearman", 0.7491170112)])
def test_mantel_upload_matches_vegan_and_replays(client, method, expected):
    header, *lines = (EXAMPLES / "meadows_env.csv").read_text().splitlines()
    content, files = build_meadows_files()[0], {"other": "\n".join([header, *lines[::-1]]).encode()}
    fields = {"metric": "bray_curtis", "method": method, "other_select": "moisture"}
    result = client.post_file("/v1/mantel", content, files, **fields).json()
    # Differences between the moistures are tied only up to rounding, so their ranks are less reproducible.
    assert (result["r"], result["p_value"]) == (approx(expected, rel=1e-6 if method == "pearson" else 1e-3), 0.001)
    replayed = client.post_file("/v1/mantel", content, files, **result["options"]).json()
    assert replayed["r"] == result["r"]


def test_mantel_converts_similarities(client):
    other = {"dissimilarities": {"condensed": (1 - pdist(POINTS) / 10).tolist(), "kind": "similarity", "ids": IDS}}
    assert client.post_json("/v1/mantel", **build_coordinates(POINTS), other=other)["r"] == approx(1)


def test_procrustes_upload_matches_vegan(client):
    content, fields = build_meadows_files()[0], {"select": ["sedge", "rush", "meadowsweet"], "permutations": 9999}
    result = client.post_file(
        "/v1/procrustes", content, {"other": content}, other_select=["marigold", "buttercup"], **fields
    ).json()
    assert [result["sum_of_squares"], *result["residuals"][:2]] == approx([0.8599241742, 0.11208322887, 0.03905956309])
    assert result["p_value"] == approx(0.082, abs=0.015)


@pytest.mark.parametrize(("route", "statistic"), [("/v1/mantel", "r"), ("/v1/procrustes", "correlation")])
def test_other_input_is_joined_by_id(client, route, statistic):
    other = build_coordinates([[9, 9], *POINTS[::-1, ::-1] * 3], ["extra", *IDS[::-1]])
    result = client.post_json(route, **build_coordinates(POINTS), other=other)
    assert result[statistic] == approx(1)
    assert [warning["ids"] for warning in result["warnings"]] == [["extra"]]


@pytest.mark.parametrize("route", ["/v1/mantel", "/v1/procrustes"])
def test_strata_restrict_permutations_of_two_inputs(client, route):
    request = build_coordinates(POINTS) | {"metadata": build_table(IDS, s=list("aabbccdd")), "strata": "s"}
    result = client.post_json(route, **request, other=build_coordinates(POINTS))
    assert (result["p_value"], result["exact"]) == (1 / 16, True)


@pytest.mark.parametrize("route", ["/v1/mantel", "/v1/procrustes"])
@pytest.mark.parametrize(
    ("first", "other", "field"),
    [
        (build_coordinates(POINTS), build_coordinates(POINTS[:7], IDS[:7]), "other"),
        (build_coordinates(POINTS), build_coordinates(POINTS, None), "other"),
        (build_coordinates(POINTS[:7], None), build_coordinates(POINTS, None), "other"),
        (build_coordinates(POINTS), build_coordinates(0 * POINTS), "other"),
        (build_coordinates(POINTS), build_coordinates([[None, None], *POINTS[1:]]), "other"),
        (build_coordinates(POINTS[:2], None), build_coordinates(POINTS[:2], None), ""),
    ],
)
def test_invalid_pair_of_inputs_is_rejected(client, route, first, other, field):
    assert client.post_invalid(route, **first, other=other).get("field", "").partition(".")[0] == field


def test_indicators_match_definition_and_simper_matches_vegan(client):
    result = analyze_meadows(client, "/v1/indicators", group="grazing")
    header, *rows = csv.reader((EXAMPLES / "meadows.csv").read_text().splitlines())
    expected = oracles.compute_indicator_values(np.array(rows)[:, 1:].astype(float), np.arange(24) % 3)
    assert {each["name"]: (each["group"], each["indval"]) for each in result["indicators"]} == {
        name: (("none", "light", "heavy")[values.argmax()], approx(values.max()))
        for name, values in zip(header[1:], expected.T, strict=True)
    }
    (pair,) = [pair for pair in result["simper"] if {pair["first"], pair["second"]} == {"none", "light"}]
    assert list(pair["contributions"].items())[:2] == [
        ("vetch", approx(0.06183608544)),
        ("clover", approx(0.05717067734)),
    ]
    assert (pair["dissimilarity"], pair["standard_deviations"]["vetch"]) == approx((0.6146927901, 0.05818349087))
    lines = post_meadows(client, "/v1/indicators?format=csv", group="grazing").text.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == [each["name"] for each in result["indicators"]]


def test_absent_column_has_no_indicator_test(client):
    table = build_table(a=[4, 9, 0, 1], b=[0] * 4, g=list("xxyy"))
    result = client.post_json("/v1/indicators", observations=table, group="g", transform=["sqrt"])
    first, second = result["indicators"]
    assert (first["indval"], first["adjusted_p_value"]) == approx((2.5 / 3, 1 / 3))
    assert (second["name"], second["group"], second["p_value"]) == ("b", None, None)


def test_too_few_permutations_for_the_adjustment_give_warning(client):
    result = analyze_meadows(client, "/v1/indicators", group="grazing", permutations=99, simper=False)
    assert "few_permutations" in get_warning_codes(result)
    assert "simper" not in result


@pytest.mark.parametrize("value", [None, -1])
def test_invalid_abundance_is_located(client, value):
    table = build_table(a=[4, value, 0, 1], b=[1, 2, 3, 4], g=list("xxyy"))
    location = get_location(client.post_invalid("/v1/indicators", observations=table, group="g"))
    assert (location["row"], location["column"]) == ("2", "a")


@pytest.mark.parametrize(
    ("route", "options", "field"),
    [("/v1/indicators", {}, "indicators"), ("/v1/nmds", {"metric": "bray_curtis"}, "column_scores")],
)
def test_unweighted_categories_and_negative_values_are_not_abundances(client, route, options, field):
    abundances = {"a": [9, 7, 12, 1, 0, 2], "b": [2, 4, 1, 5, 3, 8], "g": list("xxxyyy")}
    table = build_table(soil=list("ppqrrr"), celsius=[-3, 5, 1, -4, 0, 1], **abundances)
    for column in table["columns"][:2]:
        column["weight"] = 0
    result = client.post_json(route, observations=table, group="g", **options)
    assert result[field] == client.post_json(route, observations=build_table(**abundances), group="g", **options)[field]
