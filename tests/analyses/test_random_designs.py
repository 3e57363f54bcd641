"""Small random designs, many of them degenerate: each is rejected as invalid input or gives a valid result."""

import numpy as np
import pytest

from ordina.analyses.anosim import ANOSIM
from ordina.analyses.indicators import INDICATORS
from ordina.analyses.mantel import MANTEL
from ordina.analyses.permanova import PERMANOVA
from ordina.analyses.procrustes import PROCRUSTES
from ordina.core.errors import InputError
from ordina.schemas.limits import Limits
from tests.analyses.studies import build_table

LIMITS = Limits()
REQUEST_COUNT = 150


def generate_request(analysis, rng):
    plot_size = rng.choice([1, 1, 2, 3])
    plots = np.repeat(np.arange(rng.integers(1, 11)), plot_size)

    def draw_column(level_count):
        return rng.integers(level_count, size=len(plots))[plots]

    def draw_counts():
        shape = len(plots), rng.integers(1, 4)
        return {"rows": (rng.poisson(rng.choice([0.3, 5]), shape) * rng.choice([1, 1e-140, 1e140])).tolist()}

    columns = {
        "a": draw_column(2).astype(str),
        "b": draw_column(4).astype(str),
        "x": draw_column(5),
        "y": draw_column(99),
    }
    columns |= {"plot": plots, "block": draw_column(3), "gaps": np.where(draw_column(3), draw_column(3), None)}
    choices = {
        "plots": ["plot", None],
        "strata": ["block", None, None],
        "permutations": [1, 30],
        "group": ["a", "b"],
        "terms": [None, ["a*b"], ["x*a"], ["y", "x", "b"], ["x:b"]],
        "covariates": [None, None, ["x"]],
        "by": ["terms", "margin"],
        "pairwise": [False, True],
        "metric": ["bray_curtis"] if analysis.name == "indicators" else ["euclidean", "bray_curtis"],
        "method": ["pearson", "spearman"],
        "other": [{"observations": draw_counts()}],
    }
    options = {
        name: values[rng.integers(len(values))]
        for name, values in choices.items()
        if name in analysis.request.model_fields
    }
    return analysis.request.model_validate(
        {"observations": draw_counts(), "metadata": build_table(**columns), **options}
    )


def iterate_numbers(value, key=None):
    if isinstance(value, dict):
        for name, item in value.items():
            yield from iterate_numbers(item, name)
    elif isinstance(value, list | np.ndarray):
        for item in value:
            yield from iterate_numbers(item, key)
    elif isinstance(value, float):
        yield key, value


@pytest.mark.parametrize("analysis", [PERMANOVA, ANOSIM, INDICATORS, MANTEL, PROCRUSTES], ids=lambda each: each.name)
def test_result_is_finite_or_input_is_rejected(analysis):
    result_count = 0
    for seed in range(REQUEST_COUNT):
        try:
            output = analysis.plan(generate_request(analysis, np.random.default_rng(seed)), LIMITS).run()
        except InputError:
            continue
        result_count += 1
        for key, value in iterate_numbers([output.result, output.drawing]):
            assert 0 < value <= 1 if key.endswith("p_value") else np.isfinite(value), (seed, key)
        for table in analysis.get_tables(output).values():
            assert len(set(map(len, table.values()))) == 1
    assert result_count > REQUEST_COUNT / 10
