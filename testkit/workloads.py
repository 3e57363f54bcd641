"""Seeded generators of realistic inputs. A table has shape (row_count, column count)."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import rankdata


def generate_community(row_count, seed, species_count=120, turnover=1.0):
    """Generate overdispersed counts of species with Gaussian responses to three gradients of decreasing length.

    `turnover` multiplies the gradient lengths, so a larger value gives a sparser table. No row is all zeros.
    """
    rng = np.random.default_rng(seed)
    gradient_lengths = np.array([6.0, 4.0, 2.5]) * turnover
    site_coordinates = rng.uniform(size=(row_count, 3)) * gradient_lengths
    optima = rng.uniform(-0.1, 1.1, size=(species_count, 3)) * gradient_lengths
    tolerances = rng.uniform(0.6, 1.4, size=species_count)
    peak_abundances = rng.lognormal(2, 1, size=species_count)
    counts = np.empty((row_count, species_count), dtype=np.int64)
    for index in range(species_count):
        squared_distances = ((site_coordinates - optima[index]) ** 2).sum(1)
        mean_counts = peak_abundances[index] * np.exp(-squared_distances / (2 * tolerances[index] ** 2))
        counts[:, index] = rng.poisson(mean_counts * rng.gamma(2, 0.5, size=row_count))
    empty_rows = np.flatnonzero(counts.sum(1) == 0)
    counts[empty_rows, rng.integers(species_count, size=len(empty_rows))] = 1
    return counts


def generate_sparse_counts(row_count, seed, column_count, density):
    """Return sequencing-like counts. Column prevalence is skewed, and about `density` of the cells are nonzero."""
    rng = np.random.default_rng(seed)
    prevalence = rng.beta(0.5, 0.5 * (1 - density) / density, column_count)
    is_present = rng.random((row_count, column_count)) < prevalence
    counts = np.zeros((row_count, column_count))
    counts[is_present] = rng.geometric(0.05, is_present.sum())
    return counts


def generate_tree(tip_names, seed):
    """Return a random binary tree in Newick format, built by joining random pairs of subtrees."""
    rng, subtrees = np.random.default_rng(seed), list(tip_names)
    while len(subtrees) > 1:
        first, second = (subtrees.pop(rng.integers(len(subtrees))) for _ in range(2))
        subtrees.append(f"({first}:{rng.exponential():.5f},{second}:{rng.exponential():.5f})")
    return f"{subtrees[0]};"


def create_metric_options(metric, column_names, p=2.5):
    """Return the options that select `metric`, with a value for each parameter that it requires."""
    if metric.endswith("unifrac"):
        return {"metric": metric, "tree": generate_tree(column_names, 0)}
    return {"metric": metric, "p": p} if metric == "minkowski" else {"metric": metric}


def generate_likert(row_count, seed, item_count=12):
    """Generate responses from 1 to 5 by thresholding a three-factor model with Gaussian noise."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(3, item_count)) * np.array([[1.0], [0.7], [0.45]])
    latent_values = rng.normal(size=(row_count, 3)) @ loadings + rng.normal(scale=0.6, size=(row_count, item_count))
    return np.digitize(latent_values, [-1.5, -0.5, 0.5, 1.5]) + 1


def generate_digits(row_count, seed):
    """Shuffle scikit-learn's 1,797 digit images. Additional rows repeat them with one gray level of noise."""
    from sklearn.datasets import load_digits

    rng = np.random.default_rng(seed)
    images = rng.permutation(load_digits().data.astype(np.int64))
    table = np.resize(images, (row_count, images.shape[1]))
    table[len(images) :] += rng.integers(0, 2, size=table[len(images) :].shape)
    return table


def generate_blobs(row_count, seed, cluster_count=5, column_count=8, center_scale=2.5):
    """Generate unit-variance Gaussian clusters whose centers have standard deviation `center_scale`."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(scale=center_scale, size=(cluster_count, column_count))
    return centers[rng.integers(cluster_count, size=row_count)] + rng.normal(size=(row_count, column_count))


def generate_noise(row_count, seed, column_count=8):
    return np.random.default_rng(seed).normal(size=(row_count, column_count))


def generate_mixed_table(row_count, seed, column_count=20, missing_fraction=0.0):
    """Return rows and column declarations. The column types cycle through numeric, ordinal, binary and categorical."""
    rng = np.random.default_rng(seed)
    shape = (row_count, column_count)
    latent_values = rng.normal(size=(row_count, 3)) @ rng.normal(size=(3, column_count)) + rng.normal(size=shape)
    cells = np.empty(shape, dtype=object)
    declarations = []
    for index, values in enumerate(latent_values.T):
        column_type = ("numeric", "ordinal", "binary", "categorical")[index % 4]
        quintiles = np.digitize(values, np.quantile(values, [0.2, 0.4, 0.6, 0.8]))
        cells[:, index] = {
            "numeric": values.round(3),
            "ordinal": quintiles + 1,
            "binary": values > 0,
            "categorical": np.array(["red", "green", "blue", "amber", "grey"])[quintiles],
        }[column_type].tolist()
        levels = {"levels": [1, 2, 3, 4, 5]} if column_type == "ordinal" else {}
        declarations.append({"name": f"v{index}", "type": column_type, **levels})
    cells[rng.random(shape) < missing_fraction] = None
    return cells.tolist(), declarations


def generate_rankings(row_count, seed, item_count=10, cluster_count=3):
    """Generate 1-based ranks without ties from a mixture of `cluster_count` Thurstone random utility models."""
    rng = np.random.default_rng(seed)
    mean_utilities = rng.normal(size=(cluster_count, item_count))
    labels = rng.integers(cluster_count, size=row_count)
    utilities = mean_utilities[labels] + rng.normal(scale=0.8, size=(row_count, item_count))
    return rankdata(utilities, axis=1).astype(np.int64)


def compute_pair_signs(ranks):
    """Return the sign of the rank difference of every item pair, with shape (row_count, item pair count)."""
    first_items, second_items = np.triu_indices(ranks.shape[1], 1)
    return np.sign(ranks[:, first_items] - ranks[:, second_items])


def mask_random_pairs(condensed, seed, missing_fraction):
    """Return a copy of `condensed` in which each value is NaN with probability `missing_fraction`."""
    return np.where(np.random.default_rng(seed).random(len(condensed)) < missing_fraction, np.nan, condensed)


def _generate_planar_distances(row_count, seed, noise_scale):
    """Return distances between points in the unit square, multiplied by log-normal noise."""
    rng = np.random.default_rng(seed)
    distances = pdist(rng.uniform(size=(row_count, 2)))
    return distances * np.exp(rng.normal(scale=noise_scale, size=len(distances)))


def _generate_swiss_roll(row_count, seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(4, 14, size=row_count)
    return np.column_stack([angles * np.cos(angles), angles * np.sin(angles), rng.uniform(0, 18, size=row_count)])


def _generate_noise_with_outlier(row_count, seed):
    table = generate_noise(row_count, seed, 4)
    table[0] += 6
    return table


# Each function takes a row count `n` and a seed, and returns a condensed dissimilarity matrix.
DISSIMILARITIES = {
    "community": lambda n, seed: pdist(generate_community(n, seed), "braycurtis"),
    "sparse community": lambda n, seed: pdist(generate_community(n, seed, 60, turnover=1.7), "braycurtis"),
    "presence": lambda n, seed: pdist(generate_community(n, seed, 50) > 0, "jaccard"),
    "likert": lambda n, seed: pdist(generate_likert(n, seed), "cityblock"),
    "short likert": lambda n, seed: pdist(generate_likert(n, seed, 4), "cityblock"),
    "digits": lambda n, seed: pdist(generate_digits(n, seed)),
    "clusters": lambda n, seed: pdist(generate_blobs(n, seed, center_scale=1.5)),
    "far clusters": lambda n, seed: pdist(generate_blobs(n, seed, cluster_count=6, center_scale=5)),
    "noise": lambda n, seed: pdist(generate_noise(n, seed)),
    "heavy tails": lambda n, seed: pdist(np.random.default_rng(seed).standard_t(2, size=(n, 5))),
    "outlier": lambda n, seed: pdist(_generate_noise_with_outlier(n, seed)),
    "rankings": lambda n, seed: pdist(compute_pair_signs(generate_rankings(n, seed)), "cityblock") / 2,
    "ratings": lambda n, seed: np.minimum(np.ceil(_generate_planar_distances(n, seed, 0.3) * 7), 7),
    "exact plane": lambda n, seed: _generate_planar_distances(n, seed, 0.0),
    "near plane": lambda n, seed: _generate_planar_distances(n, seed, 0.02),
    "spiral": lambda n, seed: pdist(_generate_swiss_roll(n, seed)),
    "missing pairs": lambda n, seed: mask_random_pairs(pdist(generate_community(n, seed), "braycurtis"), seed, 0.3),
}
