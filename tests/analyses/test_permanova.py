"""The PERMANOVA route. Reference values for the meadows are from vegan 2.7.5, with 9,999 permutations."""

import csv
import io

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from scipy.spatial.distance import pdist

from ordina.schemas.permanova import expand_term
from testkit.clients import get_first_error
from tests.analyses.studies import (
    analyze_meadows,
    build_matrix_request,
    build_table,
    get_location,
    get_warning_codes,
    post_meadows,
)
from tests.core.statistics import oracles
from tests.core.statistics.oracles import generate_counts

ROUTE = "/v1/permanova"
DISTANCES = pdist(generate_counts(24), "braycurtis")
INDICES = np.arange(24)


def run_one_factor(client, condensed, groups, **options):
    return client.post_json(ROUTE, **build_matrix_request(condensed, g=groups), group="g", **options)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"terms": ["moisture*grazing", "season"]},
            {
                "moisture": (1, 1.4901275, 18.10459, 0.0001),
                "grazing": (2, 1.1693102, 7.10338, 0.0001),
                "season": (1, 0.1021398, 1.24097, 0.2636),
                "moisture:grazing": (2, 0.5162652, 3.13623, 0.0014),
            },
        ),
        (
            {"terms": ["moisture", "grazing"], "group": "season", "by": "margin"},
            {
                "moisture": (1, 1.3039940, 12.93457, 0.0001),
                "grazing": (2, 1.1643826, 5.77487, 0.0001),
                "season": (1, 0.1021398, 1.01315, 0.3984),
            },
        ),
        (
            {"terms": ["moisture", "season"], "strata": "block"},
            {"moisture": (1, 1.4901275, 10.16042, 0.0001), "season": (1, 0.1070674, 0.73004, 0.6564)},
        ),
        ({"group": "side", "plots": "block"}, {"side": (1, 0.1546609, 0.75238, 0.5)}),
    ],
)
def test_terms_match_adonis2(client, fields, expected):
    terms = analyze_meadows(client, ROUTE, permutations=9999, **fields)["terms"]
    assert [term["name"] for term in terms] == list(expected)
    for term, (*statistics, p_value) in zip(terms, expected.values(), strict=True):
        assert [term["degrees_of_freedom"], term["sum_of_squares"], term["f"]] == approx(statistics, rel=1e-5)
        assert term["r_squared"] == approx(term["sum_of_squares"] / 4.6770554)
        assert term["p_value"] == approx(p_value, abs=0.05 * p_value**0.5)


def test_marginal_test_omits_terms_of_an_interaction(client):
    result = analyze_meadows(
        client, ROUTE, terms=["moisture*grazing", "season"], by="margin", pairwise=True, group="grazing"
    )
    assert {term["name"]: term["f"] for term in result["terms"]} == approx(
        {"season": 1.28877, "moisture:grazing": 3.13623}, rel=1e-5
    )
    assert all(pair["f"] > 0 for pair in result["pairwise"])


def test_dispersion_tests_match_betadisper(client):
    dispersion = analyze_meadows(client, ROUTE, group="grazing", pairwise=True, permutations=9999)["dispersion"]
    pairs = {frozenset([pair["first"], pair["second"]]): pair for pair in dispersion["pairwise"]}
    assert (dispersion["f"], dispersion["p_value"]) == (approx(1.804178, rel=1e-4), approx(0.19, abs=0.02))
    for names, f, p_value in [
        ("heavy light", 1.087876, 0.31),
        ("heavy none", 0.431658, 0.52),
        ("light none", 6.503259, 0.023),
    ]:
        pair = pairs[frozenset(names.split())]
        assert (pair["f"], pair["p_value"]) == (approx(f, rel=1e-4), approx(p_value, abs=0.025))


@pytest.mark.parametrize("scale", [1, 1e-170, 1e140])
def test_one_variable_gives_anova_and_brown_forsythe(client, scale):
    values, groups = np.random.default_rng(1).normal(size=60), np.arange(60) // 25
    samples = [values[groups == group] for group in range(3)]
    result = run_one_factor(client, pdist(values[:, None]) * scale, groups, permutations=9999)
    assert result["degrees_of_freedom"] == {"between": 2, "within": 57}
    for actual, expected in [(result, stats.f_oneway(*samples)), (result["dispersion"], stats.levene(*samples))]:
        assert actual["f"] == approx(expected.statistic)
        assert actual["p_value"] == approx(expected.pvalue, abs=0.04)


@pytest.mark.parametrize("adjustment", ["holm", "benjamini_hochberg"])
def test_pairwise_tests_refit_the_model_to_each_two_groups(client, adjustment):
    counts, groups, depths = generate_counts(24), INDICES % 3, np.sqrt(INDICES)
    request = build_matrix_request(DISTANCES, depth=depths, g=np.array(list("abc"))[groups])
    pairs = client.post_json(ROUTE, **request, terms=["depth", "g"], pairwise=True, p_adjustment=adjustment)["pairwise"]
    assert [pair["first"] + pair["second"] for pair in pairs] == ["ab", "ac", "bc"]
    for pair, omitted_group in zip(pairs, (2, 1, 0), strict=True):
        rows = groups != omitted_group
        gram = oracles.compute_gram(pdist(counts[rows], "braycurtis"))
        _, sum_of_squares, f = oracles.compute_anova_table(gram, [depths[rows], groups[rows]])[1]
        assert (pair["f"], pair["r_squared"]) == approx((f, sum_of_squares / gram.trace()))
    p_values, adjusted = ([pair[key] for pair in pairs] for key in ("p_value", "adjusted_p_value"))
    if adjustment == "holm":
        assert min(adjusted) == approx(min(3 * min(p_values), 1))
    else:
        assert adjusted == approx(stats.false_discovery_control(p_values))


def test_groups_that_share_no_stratum_are_not_compared(client):
    request = build_matrix_request(DISTANCES, g=INDICES % 2 + INDICES // 12, s=INDICES // 12)
    result = client.post_json(ROUTE, **request, group="g", strata="s", pairwise=True)
    assert [pair["adjusted_p_value"] is None for pair in result["pairwise"]] == [False, True, False]
    assert "untested_pairs" in get_warning_codes(result)


@pytest.mark.parametrize(
    ("values", "options", "declared_type", "expected"),
    [
        (INDICES % 4, {}, None, ("factor", 3)),
        (INDICES % 4, {"covariates": ["g"]}, None, ("covariate", 1)),
        (INDICES % 4, {}, "numeric", ("covariate", 1)),
        (INDICES // 11 * 2 + (INDICES == 0), {}, None, ("covariate", 1)),
        (INDICES // 11 * 2 + (INDICES == 0), {"factors": ["g"]}, None, ("factor", 3)),
        (INDICES // 11 * 2 + (INDICES == 0), {}, "categorical", ("factor", 3)),
    ],
)
def test_numeric_group_is_factor_or_covariate(client, values, options, declared_type, expected):
    request = build_matrix_request(DISTANCES, g=values)
    request["metadata"]["columns"][0]["type"] = declared_type
    result = client.post_json(ROUTE, **request, group="g", **options)
    assert (result["terms"][0]["type"], result["degrees_of_freedom"]["between"]) == expected
    assert ("dispersion" in result) == (expected[0] == "factor")
    is_guessed = expected[0] == "covariate" and not options and not declared_type
    assert ("group_is_covariate" in get_warning_codes(result)) == is_guessed


def test_recurring_numbers_in_terms_are_ambiguous(client):
    request = build_matrix_request(DISTANCES, dose=INDICES % 4, site=INDICES // 8) | {"terms": ["site", "dose"]}
    error = client.post_invalid(ROUTE, **request)
    results = [client.post_json(ROUTE, **request | suggestion["options"]) for suggestion in error["suggestions"]]
    assert get_location(error) == {"field": "terms", "column": "site"}
    assert [[term["degrees_of_freedom"] for term in result["terms"]] for result in results] == [
        [2, 3],
        [1, 1],
        [1, 3],
        [2, 1],
    ]


def test_model_columns_of_the_main_table_are_excluded_from_distances(client):
    species = {f"s{index}": column for index, column in enumerate(generate_counts(24).T)}
    design = {"depth (m)": np.sqrt(INDICES) * 100, "a:b": INDICES % 2}
    options = {"terms": ["depth (m) * `a:b`"], "metric": "bray_curtis"}
    joined = client.post_json(ROUTE, observations=build_table(**species, **design), **options)
    separate = client.post_json(ROUTE, observations=build_table(**species), metadata=build_table(**design), **options)
    assert joined["terms"] == separate["terms"]
    assert [term["name"] for term in joined["terms"]] == ["depth (m)", "a:b", "depth (m):a:b"]


def test_term_expansion():
    assert expand_term("a : b*c") == [("a", "b"), ("c",), ("a", "b", "c")]
    assert expand_term("a:a") == [("a",)]


def test_small_design_has_exact_p_value(client):
    result = run_one_factor(client, pdist([[1], [2], [3], [4], [5], [20], [21]]), list("aaaaabb"))
    assert (result["p_value"], result["exact"], result["permutation_count"]) == (approx(1 / 21), True, 20)
    assert "few_arrangements" in get_warning_codes(run_one_factor(client, DISTANCES[:15], list("aaabbb")))


def test_treatments_of_whole_strata_suggest_plots(client):
    error = get_first_error(post_meadows(client, ROUTE, group="side", strata="block"))
    assert [suggestion["options"] for suggestion in error["suggestions"]] == [{"plots": "block", "strata": None}]


def test_aliased_and_between_strata_terms_have_no_p_value(client):
    result = analyze_meadows(client, ROUTE, terms=["block", "side", "season"], strata="block")
    assert [(term["degrees_of_freedom"], term["p_value"] is None) for term in result["terms"]] == [
        (5, True),
        (0, True),
        (1, False),
    ]
    assert {"aliased_terms", "untestable_terms"} <= set(get_warning_codes(result))
    assert result["group_column"] == "season"


def test_seed_determines_p_value(client):
    first, repeated, other = (run_one_factor(client, DISTANCES, INDICES % 2, seed=seed) for seed in (1, 1, 2))
    assert first == repeated
    assert first["p_value"] != other["p_value"]


def test_unequal_dispersions_give_warning_unless_test_is_disabled(client):
    groups = np.arange(40) % 2
    condensed = pdist(np.random.default_rng(0).normal(size=(40, 3)) * (1 + 4 * groups[:, None]))
    assert get_warning_codes(run_one_factor(client, condensed, groups)) == ["unequal_dispersions"]
    result = run_one_factor(client, condensed, groups, dispersion="none")
    assert "dispersion" not in result
    assert result["warnings"] == []


def test_dispersion_bias_adjustment_depends_on_group_size(client):
    plain, adjusted = (
        run_one_factor(client, DISTANCES, INDICES < 4, adjust_dispersion_bias=flag) for flag in (False, True)
    )
    ratios = np.divide(adjusted["dispersion"]["distances"], plain["dispersion"]["distances"])
    assert ratios**2 == approx(np.where(INDICES < 4, 4 / 3, 20 / 19))


def test_groups_of_identical_rows_have_infinite_f(client):
    groups = np.arange(12) % 2
    result = run_one_factor(client, pdist(groups[:, None]), groups)
    assert (result["f"], result["r_squared"], result["dispersion"]["f"]) == (None, 1, None)
    assert result["p_value"] == approx(2 / 924)
    assert get_warning_codes(result) == ["infinite_f", "dispersion_undefined"]


def test_perfect_covariate_has_infinite_f(client):
    result = run_one_factor(client, pdist(np.sqrt(INDICES)[:, None]), np.sqrt(INDICES))
    assert (result["f"], result["r_squared"], result["p_value"]) == (None, approx(1), 0.001)


@pytest.mark.parametrize(
    ("columns", "options", "location"),
    [
        ({"g": [1, 1, 1, 1]}, {}, {"field": "group", "column": "g"}),
        ({"g": list("abcd")}, {}, {"field": "group", "column": "g"}),
        ({"g": [1, None, 2, 2]}, {}, {"field": "group", "row": "2", "column": "g"}),
        ({}, {"dissimilarities": {"condensed": [1, None, 3, 4, 5, 6]}}, {"row": "1", "column": "3"}),
        ({}, {"dissimilarities": {"condensed": [0] * 6}}, {}),
        ({}, {"dissimilarities": {"condensed": [1] * 6, "kind": "similarity"}}, {"field": "dissimilarities.kind"}),
        ({}, {"group": None}, {"field": "group"}),
        ({}, {"terms": ["g:"]}, {"field": "terms"}),
        ({}, {"factors": ["h"]}, {"field": "factors", "column": "h"}),
        ({}, {"covariates": ["g"]}, {"field": "covariates", "column": "g"}),
        ({}, {"p_adjustment": "holm"}, {"field": "p_adjustment"}),
        ({"g": [1, 2, 3, 4]}, {"pairwise": True}, {"field": "pairwise"}),
        ({"h": list("abab")}, {"terms": ["g*h"]}, {"field": "terms"}),
        ({"s": [5, 5, 6, 6]}, {"strata": "s"}, {"field": "strata"}),
        ({"p": [1, 1, 2, 3]}, {"plots": "p"}, {"field": "plots", "column": "p"}),
        ({"p": [1, 2, 1, 2]}, {"plots": "p"}, {"field": "plots", "column": "g"}),
        (
            {"p": [1, 1, 2, 2], "s": [1, 2, 1, 1]},
            {"plots": "p", "strata": "s"},
            {"field": "plots", "row": "1", "column": "p"},
        ),
    ],
)
def test_invalid_input_is_located(client, columns, options, location):
    request = build_matrix_request([1, 2, 3, 4, 5, 6], **{"g": list("aabb")} | columns) | {"group": "g"}
    assert get_location(client.post_invalid(ROUTE, **request | options)) == location


def test_one_factor_csv_has_one_line_per_test(client):
    result = analyze_meadows(client, ROUTE, group="season")
    assert post_meadows(client, f"{ROUTE}?format=csv", group="season").text.splitlines() == [
        "test,f,r_squared,p_value",
        "permanova,{f},{r_squared},{p_value}".format(**result),
        "dispersion,{f},,{p_value}".format(**result["dispersion"]),
    ]


def test_model_csv_and_npy_have_every_test(client):
    fields = {"terms": ["moisture", "grazing"], "pairwise": True}
    rows = list(csv.DictReader(post_meadows(client, f"{ROUTE}?format=csv", **fields).text.splitlines()))
    array = np.load(io.BytesIO(post_meadows(client, f"{ROUTE}?format=npy", **fields).content))
    assert [row["test"] for row in rows] == ["permanova"] * 4 + ["dispersion"] + ["pairwise"] * 3 + [
        "pairwise_dispersion"
    ] * 3
    assert [(row["term"], row["degrees_of_freedom"]) for row in rows[:4]] == [
        ("moisture", "1"),
        ("grazing", "2"),
        ("Residual", "20"),
        ("Total", "23"),
    ]
    np.testing.assert_array_equal(array[:, 0], [float(row["f"] or "nan") for row in rows])
