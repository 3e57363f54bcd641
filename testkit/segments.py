"""Seeded tables with planted segments, for choosing and checking the clustering defaults."""

from typing import NamedTuple

import numpy as np
from scipy.special import comb
from scipy.stats import rankdata
from scipy.stats.contingency import crosstab

OUTLIER_LABEL = -1
OUTLIER_FRACTION = 0.03


class PlantedSegments(NamedTuple):
    request: dict  # The input and distance options of a clusters request.
    labels: np.ndarray  # The segment of each row, or OUTLIER_LABEL.


def generate_likert(rng, labels, segment_count):
    """Five-point items. Each segment has its own item means, and each respondent an acquiescence bias."""
    item_count = rng.integers(10, 25)
    means = rng.normal(3, rng.uniform(0.6, 1.0), (segment_count, item_count))
    answers = means[labels] + rng.normal(0, 0.25, (len(labels), 1)) + rng.normal(0, 0.9, (len(labels), item_count))
    answers[labels == OUTLIER_LABEL] = rng.uniform(-1, 7, ((labels == OUTLIER_LABEL).sum(), item_count))
    return {"observations": {"rows": answers.round().clip(1, 5)}, "metric": str(rng.choice(["euclidean", "manhattan"]))}


def generate_nested_likert(rng, labels, segment_count):
    """Five-point items on which the segments form two opposed camps, and differ less within a camp."""
    item_count = rng.integers(12, 25)
    camps = np.resize([-0.8, 0.8], segment_count)[:, None] * rng.choice([-1, 1], item_count)
    means = 3 + camps + rng.normal(0, rng.uniform(0.6, 0.9), (segment_count, item_count))
    answers = means[labels] + rng.normal(0, np.where(labels == OUTLIER_LABEL, 4, 0.8)[:, None], means[labels].shape)
    return {"observations": {"rows": answers.round().clip(1, 5)}}


def generate_mixed(rng, labels, segment_count):
    """Numeric, binary and categorical columns with 3% missing cells, compared by Gower's distance."""
    row_count, column_count = len(labels), rng.integers(12, 22)
    latent = rng.normal(0, rng.uniform(0.9, 1.3), (segment_count, column_count))[labels]
    latent += rng.normal(size=latent.shape) * np.where(labels == OUTLIER_LABEL, 4, 1)[:, None]
    types = np.resize(["numeric", "numeric", "binary", "numeric", "categorical"], column_count)
    cells = latent.round(2).astype(object)
    cells[:, types == "binary"] = latent[:, types == "binary"] > 0
    codes = np.digitize(latent[:, types == "categorical"], [-1, 0, 1])
    cells[:, types == "categorical"] = np.array(list("abcd"))[codes]
    cells[rng.random((row_count, column_count)) < 0.03] = None
    columns = [{"name": f"v{index}", "type": str(column_type)} for index, column_type in enumerate(types)]
    return {"observations": {"rows": cells.tolist(), "columns": columns}}


def generate_rankings(rng, labels, segment_count):
    """Thurstone's model: each segment has its own item utilities, and outliers rank at random."""
    item_count = rng.integers(8, 15)
    utilities = rng.normal(0, rng.uniform(0.9, 1.5), (segment_count, item_count))[labels]
    utilities[labels == OUTLIER_LABEL] = 0
    return {"rankings": {"form": "ranks", "rows": rankdata(utilities + rng.normal(size=utilities.shape), axis=1)}}


def generate_communities(rng, labels, segment_count):
    """Overdispersed species counts with unequal sampling depth. Each outlier has its own composition."""
    species_count = rng.integers(30, 90)
    log_means = rng.normal(0, rng.uniform(0.6, 1.0), (segment_count, species_count))[labels]
    log_means[labels == OUTLIER_LABEL] = rng.normal(0, 2, ((labels == OUTLIER_LABEL).sum(), species_count))
    log_means += rng.normal(1, 0.8, species_count) + rng.normal(0, 0.25, (len(labels), 1))
    counts = rng.poisson(np.exp(log_means) * rng.gamma(2, 0.5, log_means.shape))
    return {"observations": {"rows": counts.astype(float)}, "metric": "bray_curtis"}


GENERATORS = {
    "likert": generate_likert,
    "mixed": generate_mixed,
    "rankings": generate_rankings,
    "communities": generate_communities,
    "nested": generate_nested_likert,
}


def generate_segments(kind, seed, row_count, segment_count, *, has_unequal_sizes=False, has_outliers=False):
    """Draw one table of `kind`. Unequal sizes fall geometrically to a sixth of the largest."""
    rng = np.random.default_rng([seed, list(GENERATORS).index(kind)])
    fractions = np.geomspace(6 if has_unequal_sizes else 1, 1, segment_count)
    labels = rng.choice(segment_count, row_count, p=fractions / fractions.sum())
    if has_outliers:
        labels[rng.random(row_count) < OUTLIER_FRACTION] = OUTLIER_LABEL
    return PlantedSegments(GENERATORS[kind](rng, labels, segment_count), labels)


def is_same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def compute_adjusted_rand_index(planted_labels, labels):
    """Hubert and Arabie's index over the rows that are not outliers."""
    is_inlier = planted_labels != OUTLIER_LABEL
    table = crosstab(planted_labels[is_inlier], np.asarray(labels)[is_inlier]).count
    both, planted, found = (comb(counts, 2).sum() for counts in (table, table.sum(axis=1), table.sum(axis=0)))
    expected = planted * found / comb(table.sum(), 2)
    return (both - expected) / ((planted + found) / 2 - expected)
