from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from ordina.core.dissimilarity.condensed import select_pairs
from ordina.core.errors import LimitError
from ordina.core.statistics.pairwise import adjust_p_values
from ordina.core.statistics.permutations import MAX_STRATUM_SIZE, Permutations, PermutationScheme
from tests.core.statistics.oracles import create_scheme


def test_sampled_permutations_are_uniform_within_strata():
    strata = np.array([1, 0, 1, 0, 1, 1, *[2] * 10])
    orders = Permutations(create_scheme(16, 48_000, 5, strata)).generate_orders(slice(None))
    frequencies = Counter(map(tuple, orders[:, :6].tolist()))
    assert (strata[orders] == strata).all()
    assert (np.sort(orders) == np.arange(16)).all()
    assert len(frequencies) == 48
    assert stats.chisquare(list(frequencies.values())).pvalue > 0.001


def test_plots_move_whole_in_row_order_and_stay_in_their_stratum():
    plots = np.tile(np.arange(12), 3)
    strata = plots % 2
    orders = Permutations(create_scheme(36, 200, strata=strata, plots=plots)).generate_orders(slice(None))
    assert (np.sort(orders) == np.arange(36)).all()
    assert (orders.reshape(200, 3, 12) == orders[:, None, :12] + [[0], [12], [24]]).all()
    assert (strata[orders] == strata).all()
    assert len(np.unique(orders, axis=0)) > 190


@pytest.mark.parametrize("seed", range(25))
def test_enumeration_yields_every_other_arrangement_once(seed):
    rng = np.random.default_rng(seed)
    classes, strata = rng.integers(rng.integers(2, 7), size=6), rng.integers(rng.integers(1, 4), size=6)
    all_orders = np.array(list(permutations(range(6))))
    expected = set(map(tuple, classes[all_orders[(strata[all_orders] == strata).all(axis=1)]]))
    engine = Permutations(create_scheme(6, len(expected), strata=strata), classes)
    orders = np.vstack([engine.generate_orders(slice(0, 2)), engine.generate_orders(slice(2, None))])
    assert engine.is_exact
    assert (np.sort(orders) == np.arange(6)).all()
    assert sorted(map(tuple, [classes, *classes[orders]])) == sorted(expected)
    assert not Permutations(create_scheme(6, len(expected) - 1, strata=strata), classes).is_exact


def test_arrangement_count_does_not_overflow():
    assert not Permutations(create_scheme(200_000, 1_000_000), np.arange(200_000) % 2).is_exact
    assert Permutations(create_scheme(5000, 5000), (np.arange(5000) == 7).astype(int)).count == 4999


def test_p_value_adjustments():
    p_values = np.array([0.04, 0.01, 0.5, 0.012, 0.04, 0.9])
    assert adjust_p_values(p_values, "holm") == pytest.approx([0.16, 0.06, 1, 0.06, 0.16, 1])
    assert adjust_p_values(p_values, "benjamini_hochberg") == pytest.approx(stats.false_discovery_control(p_values))


def test_select_pairs_equals_distances_of_selected_rows():
    rng = np.random.default_rng(0)
    points, rows = rng.normal(size=(300, 2)), rng.permutation(300)[:257]
    assert (select_pairs(pdist(points), rows) == pdist(points[rows])).all()


def test_largest_stratum_is_shuffled_and_a_larger_one_is_rejected():
    strata = np.zeros(MAX_STRATUM_SIZE + 1, np.int64)
    (order,) = Permutations(PermutationScheme(1, 0, strata[1:])).generate_orders(slice(1))
    assert (np.bincount(order) == 1).all()
    with pytest.raises(LimitError):
        Permutations(PermutationScheme(1, 0, strata))
