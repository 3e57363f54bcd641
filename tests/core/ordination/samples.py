import numpy as np
from scipy.spatial.distance import pdist

from testkit.workloads import generate_community

COUNTS = generate_community(24, 1, species_count=30, turnover=0.7)
BRAY_CURTIS = pdist(COUNTS, "braycurtis")


def post_nmds(client, condensed, kind="dissimilarity", **options):
    values = [None if np.isnan(value) else value for value in np.asarray(condensed, float).tolist()]
    return client.post_json("/v1/nmds", dissimilarities={"condensed": values, "kind": kind}, **options)


def get_coordinates(result, name="coordinates"):
    return np.array(result[name])


def get_warning(result, code):
    (match,) = [entry for entry in result["warnings"] if entry["code"] == code]
    return match
