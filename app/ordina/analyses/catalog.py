"""The registry of analyses, in the order that Swagger UI lists them."""

from typing import Any

from ordina.analyses.analysis import Analysis
from ordina.analyses.anosim import ANOSIM
from ordina.analyses.clusters import CLUSTERS
from ordina.analyses.consensus import CONSENSUS
from ordina.analyses.distances import DISTANCES, RANKING_DISTANCES
from ordina.analyses.indicators import INDICATORS
from ordina.analyses.inspect import INSPECT
from ordina.analyses.mantel import MANTEL
from ordina.analyses.neighbors import NEIGHBORS
from ordina.analyses.nmds import NMDS
from ordina.analyses.permanova import PERMANOVA
from ordina.analyses.procrustes import PROCRUSTES
from ordina.analyses.stress import STRESS

ANALYSES: list[Analysis[Any]] = [
    NMDS,
    DISTANCES,
    RANKING_DISTANCES,
    NEIGHBORS,
    CLUSTERS,
    CONSENSUS,
    PERMANOVA,
    ANOSIM,
    INDICATORS,
    MANTEL,
    PROCRUSTES,
    STRESS,
    INSPECT,
]
