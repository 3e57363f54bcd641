"""Ordinary tables of many kinds and shapes have no problem, and are read cell for cell."""

import numpy as np
import pytest

from ordina.schemas.inspect import InspectRequest
from ordina.schemas.limits import Limits
from tests.inputs import parse_upload
from tests.io.checks.helpers import format_columns, format_csv

SHAPES = [(3, 3), (5, 2), (6, 6), (10, 4), (12, 30), (25, 3), (40, 12), (8, 150), (600, 5)]
SEED_COUNT = 4
LIMITS = Limits()


def remove_cells(rng, values, fraction):
    is_missing = rng.random(values.shape) < fraction
    is_missing[0] = False
    return np.where(is_missing, np.nan, values)


def generate_long_tailed_counts(rng, shape):
    return rng.negative_binomial(0.3, 0.3 / (0.3 + rng.lognormal(1.5, 1.5, shape[1])), shape)


ABUNDANCES = {
    "counts": lambda rng, shape: rng.poisson(rng.lognormal(2, 1, shape[1]), shape),
    "sparse counts": lambda rng, shape: rng.poisson(3, shape) * (rng.random(shape) < 0.4),
    "long-tailed counts": generate_long_tailed_counts,
    "presence": lambda rng, shape: rng.integers(0, 2, shape),
    "cover": lambda rng, shape: (rng.exponential(8, shape) * (rng.random(shape) < 0.6)).round(1),
    "percentages": lambda rng, shape: (100 * rng.dirichlet(np.ones(shape[1]), shape[0])).round(2),
}
MEASUREMENTS = {
    "ratings": lambda rng, shape: rng.integers(1, 6, shape),
    "ratings with gaps": lambda rng, shape: remove_cells(rng, rng.integers(1, 8, shape), 0.1),
    "ratings around zero": lambda rng, shape: rng.integers(-3, 4, shape),
    "ratings to 9": lambda rng, shape: rng.integers(1, 10, shape),
    "ages": lambda rng, shape: rng.integers(18, 100, shape),
    "scores": lambda rng, shape: rng.integers(0, 101, shape),
    "years": lambda rng, shape: rng.integers(1950, 2025, shape),
    "measurements": lambda rng, shape: (rng.normal(3, 1, shape) * 10.0 ** rng.integers(-1, 4, shape[1])).round(2),
    "measurements with many gaps": lambda rng, shape: remove_cells(rng, rng.normal(9, 2, shape).round(2), 0.4),
}


def read_table(content, **options):
    fields = {name: [value] for name, value in options.items()}
    return parse_upload(InspectRequest, fields, {"file": content.encode()}, LIMITS)


@pytest.mark.parametrize(
    ("kind", "metric"),
    [*((kind, "bray_curtis") for kind in ABUNDANCES), *((kind, "") for kind in ABUNDANCES | MEASUREMENTS)],
)
def test_generated_table_has_no_problem(kind, metric):
    for seed in range(SEED_COUNT):
        rng = np.random.default_rng(seed)
        for shape in SHAPES:
            values = (ABUNDANCES | MEASUREMENTS)[kind](rng, shape)
            header = ["site", *(f"v{index}" for index in range(shape[1]))]
            rows = [[f"s{i}", *("" if cell != cell else cell for cell in row)] for i, row in enumerate(values.tolist())]
            has_ids, is_european = seed % 2 == 0, seed % 4 > 1
            content = format_csv(
                header[1 - has_ids :], [row[1 - has_ids :] for row in rows], ";" if is_european else ","
            )
            upload = read_table(content.replace(".", ",") if is_european else content, metric=metric)
            assert upload.problems == [], (seed, shape)
            expected = values if has_ids else values[~np.isnan(values).all(axis=1)]
            np.testing.assert_array_equal(upload.request.observations.rows.values, expected)


ORDINARY_COLUMNS = {
    "weight": [61.5, 80, 72.3, 95, 58, 66],
    "wt": [2.62, 2.875, 2.32, 3.215, 3.44, 3.46],
    "Total": [4, 9, 1, 7, 7, 2],
    "city": ["Paris, France", "Lyon, France", "Bern, Switzerland"] * 2,
    "lineage": ["Animalia; Aves", "Animalia; Insecta", "Plantae; Poales"] * 2,
    "smokes": ["Yes, daily", "Yes, sometimes", "No"] * 2,
    "sex": ["M", "F", "NA"] * 2,
    "habitat": ["Forest", "forest", "NA", "fen", "FEN", "bog"],
    "consent": ["YES", "NO", "NA"] * 2,
    "bracket": ["18-24", "25-34", "65+"] * 2,
    "vitamins": ["100%", "enriched", "none"] * 2,
    "month": ["May", "June", "March"] * 2,
    "sign": ["+", "-", "+"] * 2,
    "stage": ["2a", "2b", "2a"] * 2,
    "pets": ["None", "cat", "dog"] * 2,
    "depth": [1.5, "None", 2.25, 3, 4, 1],
    "income": ["$1,200.50", "$300", "$99"] * 2,
    "description": ["adult male", "adult female", "juvenile"] * 2,
    "job": ["I work in an office", "I am not in work"] * 3,
    "temperature": [-9, 4, -2, 7, 0, 3],
    "humidity": [99, 97, 85, 88, 77, 91],
}


@pytest.mark.parametrize("name", ORDINARY_COLUMNS)
def test_column_that_resembles_a_problem_is_accepted(name):
    content = format_columns(
        length=[15.2, 18, 11.4, 30, 22.1, 19], mass=[3, 41, 5, 12, 7, 9], **{name: ORDINARY_COLUMNS[name]}
    )
    assert read_table(content).problems == []


def test_categories_that_are_independent_of_the_group_are_accepted():
    rng = np.random.default_rng(0)
    for row_count in (4, 6, 8, 12, 40) * 8:
        columns = {"x": rng.normal(size=row_count), "color": rng.choice(["red", "blue", "green"], row_count)}
        assert read_table(format_columns(arm=np.resize(["a", "b"], row_count), **columns), group="arm").problems == []


def test_decimal_commas_beside_na_are_numbers():
    upload = read_table("id;length\na;39,1\nb;18,7\nc;NA\nd;42\n")
    assert upload.problems == []
    np.testing.assert_array_equal(upload.request.observations.rows.values[:, 0], [39.1, 18.7, np.nan, 42])


def test_short_header_over_row_numbers_may_start_with_id():
    upload = read_table('"ID" "x"\n"1" "a" 5\n"2" "a" 7\n"3" "b" 4\n', columns='[{"name": "ID", "type": "ignore"}]')
    assert (upload.problems, upload.request.observations.ids) == ([], ["1", "2", "3"])


def test_first_column_may_have_the_category_average():
    assert read_table("quality,x\nAverage,1\nGood,5\nPoor,3\nGood,2\nAverage,4\n").problems == []


@pytest.mark.parametrize("start", [0, 1])
def test_complete_ranks_are_accepted(start):
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(4) + start, (30, 1)), axis=1)
    content = format_columns(**dict(zip(["price", "weight", "color", "size"], ranks.T, strict=True)))
    assert read_table(content, input="ranks").problems == []
