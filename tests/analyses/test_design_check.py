import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.analyses.studies import build_matrix_request, get_warning_codes
from tests.core.statistics.oracles import generate_counts

INDICES = np.arange(40)
TREATMENTS = np.where(INDICES < 20, "control", "treated")
DISTANCES = pdist(generate_counts(40), "braycurtis")
NOISE = np.random.default_rng(0).normal(size=40)


def find_confounders(client, columns, route="/v1/permanova", **options):
    request = build_matrix_request(DISTANCES, treatment=TREATMENTS, **columns)
    result = client.post_json(route, **request, **{"group": "treatment", "permutations": 9} | options)
    assert ("confounded_design" in get_warning_codes(result)) == bool(result["confounders"])
    return result["confounders"]


@pytest.mark.parametrize("route", ["/v1/permanova", "/v1/anosim"])
@pytest.mark.parametrize(
    ("values", "kind", "levels"),
    [
        (np.where(INDICES < 10, "first", "second"), "partly_nested", ["first"]),
        (np.where(INDICES < 10, 7, INDICES % 3), "partly_nested", ["7"]),
        (INDICES // 10, "nested", ["0", "1", "2", "3"]),
        ([None, *"a" * 19, *"b" * 20], "nested", ["a", "b"]),
        ((INDICES < 20) ^ (INDICES % 10 == 0), "associated", []),
        (NOISE + 3 * (INDICES < 20), "associated", []),
    ],
)
def test_confounded_column_is_reported(client, route, values, kind, levels):
    (confounder,) = find_confounders(client, {"run": values, "barcode": INDICES.astype(str)}, route)
    assert [confounder[key] for key in ("name", "term", "kind", "levels")] == ["run", "treatment", kind, levels]


@pytest.mark.parametrize("values", [NOISE + 3 * (INDICES < 20), (INDICES < 20) ^ (INDICES % 10 == 0)])
def test_r_squared_is_the_squared_correlation(client, values):
    (confounder,) = find_confounders(client, {"run": values})
    assert confounder["r_squared"] == pytest.approx(np.corrcoef(values, INDICES < 20)[0, 1] ** 2)


def test_covariate_is_checked_against_factors_and_covariates(client):
    columns = {"depth": INDICES + NOISE, "light": 3 * NOISE - INDICES, "noise": NOISE[::-1]}
    assert [each["name"] for each in find_confounders(client, columns, group="depth")] == ["light", "treatment"]


def test_randomized_columns_are_rarely_reported(client):
    rng, report_count = np.random.default_rng(1), 0
    for _ in range(30):
        columns = {f"c{count}": rng.integers(count, size=40) for count in (2, 3, 5, 10, 20, 1000)}
        report_count += bool(find_confounders(client, columns, dispersion="none"))
    assert report_count <= 2


def test_column_that_the_design_accounts_for_is_not_reported(client):
    runs = np.where(INDICES < 10, "first", "second")
    assert not find_confounders(client, {"run": runs}, terms=["run"])
    assert not find_confounders(client, {"run": runs, "operator": runs}, strata="run")
    assert not find_confounders(client, {"cage": INDICES // 4, "cage_name": INDICES // 4 + 100}, plots="cage")
