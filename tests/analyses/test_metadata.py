from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from tests.conftest import EXAMPLES

IDS = list("abcdefghijkl")
COUNTS = np.random.default_rng(0).poisson(4, size=(12, 5))
SOILS = ["clay", "sand", "peat"] * 4
DEPTHS = (COUNTS[:, 0] + np.random.default_rng(1).normal(size=12)).tolist()


def build_table(ids=IDS, **columns):
    rows = list(map(list, zip(*columns.values(), strict=True)))
    return {"ids": ids, "columns": [{"name": name} for name in columns], "rows": rows}


def build_request(extra_columns=None, **options):
    species = {f"s{index}": column for index, column in enumerate(COUNTS.T.tolist())}
    return {"observations": build_table(**species, **extra_columns or {}), "metric": "bray_curtis", **options}


def fit_metadata(client, **columns):
    result = client.post_json("/v1/nmds", **build_request(metadata=build_table(**columns)))
    return np.array(result["coordinates"]), result["fits"], [warning["code"] for warning in result["warnings"]]


def fit_regression(coordinates, values):
    design = np.column_stack([coordinates, np.ones(len(coordinates))])
    slopes = np.linalg.lstsq(design, values)[0]
    return np.corrcoef(design @ slopes, values)[0, 1] ** 2, slopes[:-1] / np.linalg.norm(slopes[:-1])


def compute_between_fraction(coordinates, levels):
    within = sum(coordinates[levels == level].var(axis=0).sum() * (levels == level).sum() for level in set(levels))
    return 1 - within / (coordinates.var(axis=0).sum() * len(coordinates))


@pytest.mark.parametrize("route", ["/v1/nmds", "/v1/permanova"])
def test_metadata_is_joined_by_id_in_any_order(client, route):
    def post_in_order(order):
        metadata = build_table([IDS[row] for row in order], soil=[SOILS[row] for row in order])
        metadata["columns"][0] |= {"type": "categorical", "levels": SOILS[:3]}
        return client.post_json(route, **build_request(metadata=metadata, group="soil"))

    assert post_in_order(np.random.default_rng(0).permutation(12)) == post_in_order(range(12))


def test_unmatched_ids_are_named(client):
    error = client.post_invalid("/v1/nmds", **build_request(metadata=build_table([*IDS[:-1], "L"], soil=SOILS)))
    assert (error["field"], error["row"]) == ("metadata", "l")
    result = client.post_json("/v1/nmds", **build_request(metadata=build_table([*IDS, "z"], soil=[*SOILS, "chalk"])))
    assert {warning["code"]: warning["ids"] for warning in result["warnings"]}["unmatched_metadata"] == ["z"]
    assert set(result["fits"][0]["centroids"]) == set(SOILS)


def test_metadata_without_ids_is_not_joined_by_position(client):
    request = build_request(metadata=build_table(None, soil=SOILS))
    request["observations"]["ids"] = [str(number) for number in range(12, 0, -1)]
    assert client.post_invalid("/v1/nmds", **request)["field"] == "metadata.ids"


def test_group_column_of_main_table_is_excluded_from_distances(client):
    codes = [100, 200, 300] * 4
    main_table_result = client.post_json("/v1/nmds", **build_request({"plot": codes}, group="plot"))
    assert main_table_result["coordinates"] == client.post_json("/v1/nmds", **build_request())["coordinates"]
    assert list(main_table_result["fits"][0]["centroids"]) == ["100", "200", "300"]
    metadata_result = client.post_json("/v1/permanova", **build_request(metadata=build_table(plot=codes), group="plot"))
    assert (
        client.post_json("/v1/permanova", **build_request({"plot": codes}, group="plot"))["f"] == metadata_result["f"]
    )


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e300, 0), (1e-300, 0), (1, 1e9)])
def test_a_numeric_column_is_fitted_by_regression_in_any_unit(client, scale, shift):
    coordinates, (fit,), _ = fit_metadata(client, depth=[depth * scale + shift for depth in DEPTHS])
    r_squared, direction = fit_regression(coordinates, DEPTHS)
    assert fit["r_squared"] == pytest.approx(r_squared)
    assert fit["direction"] == pytest.approx(direction, abs=1e-6)
    assert fit["p_value"] == pytest.approx(stats.f.sf(r_squared / 2 / ((1 - r_squared) / 9), 2, 9), abs=0.05)


def test_a_categorical_column_is_fitted_as_centroids(client):
    coordinates, (fit, _), _ = fit_metadata(client, soil=SOILS, depth=DEPTHS)
    soils = np.array(SOILS)
    assert fit["r_squared"] == pytest.approx(compute_between_fraction(coordinates, soils))
    assert fit["centroids"] == {soil: pytest.approx(coordinates[soils == soil].mean(axis=0)) for soil in SOILS}


def test_each_column_is_tested_over_its_nonmissing_rows(client):
    columns = {"soil": SOILS[:6] + [None] * 6, "depth": [None] * 6 + DEPTHS[6:]}
    result = client.post_json("/v1/nmds", **build_request(metadata=build_table(**columns), permutations=720))
    coordinates, orders = np.array(result["coordinates"]), list(map(list, permutations(range(6))))
    null_distributions = [
        np.array([compute_between_fraction(coordinates[:6], np.array(SOILS)[order]) for order in orders]),
        np.array([fit_regression(coordinates[6:], np.array(DEPTHS[6:])[order])[0] for order in orders]),
    ]
    for fit, r_squared_values in zip(result["fits"], null_distributions, strict=True):
        assert (fit["rows"], fit["r_squared"]) == (6, pytest.approx(r_squared_values[0]))
        assert fit["p_value"] == pytest.approx(np.mean(r_squared_values >= r_squared_values[0] - 1e-9))
    assert "missing_metadata" in [warning["code"] for warning in result["warnings"]]


def test_constant_column_has_warning_and_no_fit(client):
    _, fits, codes = fit_metadata(client, year=[2020] * 12, farm=["north"] * 12, blank=[None] * 12, depth=DEPTHS)
    assert [fit["r_squared"] is None for fit in fits] == [True, True, True, False]
    assert "not_fitted" in codes


def test_abundance_columns_lie_at_their_weighted_averages(client):
    result = client.post_json("/v1/nmds", **build_request({"absent": [0] * 12}, transform=["sqrt"]))
    assert result["column_positions"] == {
        f"s{index}": pytest.approx(np.average(result["coordinates"], axis=0, weights=np.sqrt(column)))
        for index, column in enumerate(COUNTS.T)
    }
    assert "column_positions" not in client.post_json("/v1/nmds", **build_request(metric="euclidean"))


def test_permutations_without_metadata_are_rejected(client):
    assert client.post_invalid("/v1/nmds", **build_request(permutations=99))["field"] == "permutations"


def test_example_files_have_significant_moisture_and_grazing(client):
    meadows, files = (EXAMPLES / "meadows.csv").read_bytes(), {"metadata": (EXAMPLES / "meadows_env.csv").read_bytes()}
    fits = client.post_file("/v1/nmds", meadows, files, metric="bray_curtis").json()["fits"]
    assert [(fit["name"], fit["p_value"] < 0.01) for fit in fits] == [("moisture", True), ("grazing", True)]
    assert (
        client.post_file("/v1/permanova", meadows, files, metric="bray_curtis", group="grazing").json()["p_value"]
        < 0.01
    )


def test_unique_text_is_fitted_only_on_request(client):
    metadata = build_table(barcode=[f"ACGT{row_id}" for row_id in IDS], soil=SOILS, depth=DEPTHS)
    for options, expected in [
        ({}, ["soil", "depth"]),
        ({"fit_columns": ["depth", "barcode"]}, ["depth", "barcode"]),
        ({"fit_columns": ["depth"], "group": "soil"}, ["depth", "soil"]),
    ]:
        result = client.post_json("/v1/nmds", **build_request(metadata=metadata, **options))
        assert [fit["name"] for fit in result["fits"]] == expected
    assert (
        client.post_invalid("/v1/nmds", **build_request(metadata=metadata, fit_columns=["ph"]))["field"]
        == "fit_columns"
    )


def test_fit_column_of_main_table_is_excluded_from_distances(client):
    result = client.post_json("/v1/nmds", **build_request({"depth": DEPTHS}, fit_columns=["depth"]))
    coordinates, fits, _ = fit_metadata(client, depth=DEPTHS)
    assert (result["coordinates"], result["fits"]) == (coordinates.tolist(), fits)


def test_fits_permute_whole_plots(client):
    plots, heights = np.arange(12) // 3, np.array([1, 5, 2, 9])
    metadata = build_table(plot=plots.tolist(), height=heights[plots].tolist(), depth=DEPTHS)
    result = client.post_json("/v1/nmds", **build_request(metadata=metadata, plots="plot"))
    coordinates, (height, depth) = np.array(result["coordinates"]), result["fits"]
    r_squared = np.array([fit_regression(coordinates, np.array(order)[plots])[0] for order in permutations(heights)])
    assert height["p_value"] == pytest.approx(np.mean(r_squared >= r_squared[0] - 1e-9))
    assert (depth["r_squared"], depth["p_value"]) == (pytest.approx(fit_regression(coordinates, DEPTHS)[0]), None)


@pytest.mark.parametrize(("unranked", "worst_rank"), [("last", 6), ("last", 3), ("ignore", 5)])
def test_item_directions_are_regressions_of_negated_ranks(client, unranked, worst_rank):
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(1.0, 7), (25, 1)), axis=1)
    rankings = {"form": "ranks", "items": list("uvwxyz"), "rows": np.where(ranks > worst_rank, None, ranks).tolist()}
    result = client.post_json("/v1/nmds", rankings=rankings, unranked=unranked)
    assert [entry["name"] for entry in result["item_directions"]] == rankings["items"]
    for entry, item_ranks in zip(result["item_directions"], ranks.T, strict=True):
        rows = (item_ranks <= worst_rank) | (unranked == "last")
        midranks = np.where(item_ranks > worst_rank, (worst_rank + 7) / 2, item_ranks)
        r_squared, direction = fit_regression(np.array(result["coordinates"])[rows], -midranks[rows])
        assert [entry["r_squared"], *entry["direction"]] == pytest.approx([r_squared, *direction])
