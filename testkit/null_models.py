"""Simulations of each permutation test under its null hypothesis, for measuring the type I error rate."""

import numpy as np
from scipy.spatial.distance import pdist

from ordina.core.statistics.anosim import run_anosim
from ordina.core.statistics.dispersion import run_dispersion_test
from ordina.core.statistics.fits import fit_variables
from ordina.core.statistics.indicators import run_indicator_test
from ordina.core.statistics.mantel import run_mantel
from ordina.core.statistics.model_matrix import LinearModel
from ordina.core.statistics.pairwise import compare_group_pairs
from ordina.core.statistics.permanova import run_permanova, run_permanova_on_pair
from ordina.core.statistics.permutations import PermutationScheme
from ordina.core.statistics.procrustes import run_procrustes_test

ROW_COUNT, PERMUTATION_COUNT, SIGNIFICANCE_LEVEL = 36, 199, 0.05
BLOCKS = np.arange(ROW_COUNT) // 3
DESIGNS = ("free", "strata", "plots")


class NullStudy:
    """A community table in which three groups have no effect.

    Under `strata` and `plots`, the rows of each block share a random effect, and the groups are assigned within blocks
    or to whole blocks. `is_restricted=False` ignores the blocks when permuting, which is pseudoreplication.
    """

    def __init__(self, design, seed, is_restricted=True):
        self.design, self.rng = design, np.random.default_rng(seed)
        self.groups = BLOCKS % 3 if design == "plots" else np.arange(ROW_COUNT) % 3
        strata = BLOCKS if design == "strata" and is_restricted else np.zeros_like(BLOCKS)
        plots = BLOCKS if design == "plots" and is_restricted else None
        self.scheme = PermutationScheme(PERMUTATION_COUNT, seed, strata, plots)
        self.covariate = self.draw_values(1)[:, 0] + self.groups  # Correlated with the groups.
        if design == "plots":
            self.covariate = self.covariate[BLOCKS * 3]

    def draw_values(self, column_count):
        block_effects = self.rng.normal(size=(ROW_COUNT, column_count))[BLOCKS]
        return self.rng.normal(size=(ROW_COUNT, column_count)) + block_effects * (self.design != "free")

    def draw_counts(self):
        return self.rng.poisson(np.exp(1 + self.draw_values(12) / 2)).astype(float)

    def draw_distances(self, covariate_effect=0.0):
        """An effect of the covariate is linear in Euclidean space, so that the other terms have exactly none."""
        if not covariate_effect:
            return pdist(self.draw_counts(), "braycurtis")
        return pdist(
            np.sqrt(self.draw_counts()) + covariate_effect * np.outer(self.covariate, self.rng.normal(size=12))
        )

    def build_model(self, *terms):
        covariates = {"x": self.covariate} if "x" in terms else {}
        return LinearModel([frozenset(term) for term in terms], {"g": self.groups}, covariates)

    def compute_term_p_value(self, terms, by="terms", covariate_effect=0.0):
        test = run_permanova(self.draw_distances(covariate_effect) ** 2, self.build_model(*terms), by, self.scheme)
        return test.terms[frozenset(terms[-1])].p_value

    def compute_min_pairwise_p_value(self):
        squares, model = self.draw_distances() ** 2, self.build_model("g")
        pairs = compare_group_pairs(
            self.groups,
            self.scheme,
            "holm",
            lambda *subset: run_permanova_on_pair(squares, model, "terms", "g", *subset),
        )
        return min(pair.adjusted_p_value for pair in pairs)

    def compute_unbalanced_dispersion_p_value(self):
        groups = (self.groups == 0).astype(int)
        return run_dispersion_test(self.draw_distances() ** 2, groups, self.scheme, adjusts_bias=True).p_value

    def compute_fit_p_value(self, values, is_numeric):
        return fit_variables(self.draw_values(2), values[:, None] * 1.0, np.array([is_numeric]), self.scheme)[0].p_value


# Each function returns the p-value of a true null hypothesis.
NULL_TESTS = {
    "permanova": lambda study: study.compute_term_p_value(["g"]),
    "covariate": lambda study: study.compute_term_p_value(["x"]),
    "factor_after_covariate": lambda study: study.compute_term_p_value(["x", "g"], covariate_effect=0.2),
    "marginal_factor": lambda study: study.compute_term_p_value(["x", "g"], "margin", covariate_effect=0.2),
    "interaction": lambda study: study.compute_term_p_value(["x", "g", "xg"], covariate_effect=0.2),
    "pairwise": NullStudy.compute_min_pairwise_p_value,
    "dispersion": lambda study: run_dispersion_test(study.draw_distances() ** 2, study.groups, study.scheme).p_value,
    "adjusted_dispersion": NullStudy.compute_unbalanced_dispersion_p_value,
    "anosim": lambda study: run_anosim(study.draw_distances(), study.groups, study.scheme).p_value,
    "mantel": lambda study: run_mantel(study.draw_distances(), study.draw_distances(), "pearson", study.scheme).p_value,
    "procrustes": lambda study: run_procrustes_test(study.draw_values(2), study.draw_values(2), study.scheme).p_value,
    "indicator": lambda study: run_indicator_test(study.draw_counts()[:, :1], study.groups, study.scheme).p_values[0],
    "fitted_direction": lambda study: study.compute_fit_p_value(study.covariate, True),
    "fitted_centroids": lambda study: study.compute_fit_p_value(study.groups, False),
}


def estimate_rejection_rate(test_name, design, simulation_count, is_restricted=True):
    studies = (NullStudy(design, seed, is_restricted) for seed in range(simulation_count))
    return float(np.mean([NULL_TESTS[test_name](study) <= SIGNIFICANCE_LEVEL for study in studies]))
