"""Feature tables with samples in columns, and with nested clades."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import ordina

pytestmark = pytest.mark.filterwarnings("ignore::ordina.ResultWarning")

COUNTS = np.array([[5, 0, 9, 2], [1, 7, 0, 4], [0, 3, 8, 6]])  # Features × samples.
SAMPLES = ["gut", "skin", "tongue", "palm"]


def write_table(ids, rows, names):
    lines = [["", *names], *([row_id, *row] for row_id, row in zip(ids, rows, strict=True))]
    return "\n".join(",".join(map(str, line)) for line in lines).encode()


def apply_first_suggestions(data, **options):
    with pytest.raises(ordina.InputError) as caught:
        ordina.compute_distances(data, **options)
    for problem in caught.value.errors:
        options |= problem["suggestions"][0]["options"]
    return ordina.compute_distances(data, **options)


@pytest.mark.parametrize("ids", [["ACGT" * 10, "TTGA" * 10, "CCAG" * 10], ["ASV1", "ASV2", "ASV3"]])
def test_features_in_rows_are_transposed_without_their_taxonomy(ids):
    rows = [[*row, genus] for row, genus in zip(COUNTS.tolist(), ["Blautia", "NA", "Dorea"], strict=True)]
    result = apply_first_suggestions(write_table(ids, rows, [*SAMPLES, "Genus"]), metric="bray_curtis")
    assert result.ids == SAMPLES
    assert_allclose(result.matrix, squareform(pdist(COUNTS.T, "braycurtis")))


def test_metadata_that_describes_the_columns_suggests_transposing():
    data, metadata = write_table(["oak", "ash", "elm"], COUNTS, SAMPLES), write_table(SAMPLES, "abab", ["kind"])
    assert_allclose(apply_first_suggestions(data, metadata=metadata).matrix, squareform(pdist(COUNTS.T)))
    assert ordina.compute_distances(data, metadata=metadata, axis="columns").ids == SAMPLES


def test_nested_clades_are_reduced_to_the_lowest_rank():
    ids = ["k__B", "k__B|p__F", "k__B|p__F|s__a", "k__B|p__F|s__b", "k__B|p__P"]
    data = write_table(ids, [COUNTS.sum(axis=0), COUNTS[:2].sum(axis=0), *COUNTS], SAMPLES)
    expected = squareform(pdist(COUNTS.T, "braycurtis"))
    assert_allclose(apply_first_suggestions(data, metric="bray_curtis").matrix, expected)
    selected = ordina.compute_distances(data, metric="bray_curtis", transpose=True, select=["*s__*", "*p__P"])
    assert_allclose(selected.matrix, expected)
