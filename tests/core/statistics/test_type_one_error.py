import pytest
from scipy import stats

from testkit.null_models import DESIGNS, NULL_TESTS, SIGNIFICANCE_LEVEL, estimate_rejection_rate

SIMULATION_COUNT = 100
MAX_RATE = stats.binom.ppf(0.999, SIMULATION_COUNT, SIGNIFICANCE_LEVEL) / SIMULATION_COUNT


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("test_name", NULL_TESTS)
def test_rejection_rate_under_null_hypothesis(test_name, design):
    assert estimate_rejection_rate(test_name, design, SIMULATION_COUNT) <= MAX_RATE


@pytest.mark.parametrize("test_name", ["permanova", "anosim", "fitted_centroids"])
def test_simulation_detects_pseudoreplication(test_name):
    assert estimate_rejection_rate(test_name, "plots", SIMULATION_COUNT, is_restricted=False) > MAX_RATE
