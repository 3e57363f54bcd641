"""Clusters of rows: planning, fitting, profiles, and the assignment of queries."""

from ordina.analyses.analysis import Analysis
from ordina.analyses.clusters.plan import plan_clusters
from ordina.analyses.clusters.prediction import plan_prediction
from ordina.analyses.clusters.tables import get_cluster_tables, write_labels_npy
from ordina.plots.clusters import draw_cluster_map, draw_profiles, draw_silhouette_plot
from ordina.plots.dendrogram import draw_dendrogram
from ordina.schemas.clusters import ClustersRequest, ClustersResult

CLUSTERS = Analysis(
    name="clusters",
    path="/v1/clusters",
    summary="Cluster the rows",
    description=(
        "Hierarchical clustering or k-medoids of any input, with a profile of each cluster. Without `clusters`, the "
        "number of clusters is chosen from the data."
    ),
    request=ClustersRequest,
    result=ClustersResult,
    example={
        "observations": {
            "ids": ["fen", "marsh", "bog", "down", "heath", "dune"],
            "rows": [[9, 2, 0], [7, 4, 1], [12, 1, 0], [1, 5, 8], [0, 3, 11], [2, 8, 6]],
        },
        "metric": "bray_curtis",
    },
    plan=plan_clusters,
    writers={"npy": write_labels_npy},
    plots={
        "map": draw_cluster_map,
        "profiles": draw_profiles,
        "dendrogram": draw_dendrogram,
        "silhouette": draw_silhouette_plot,
    },
    function_name="fit_clusters",
    get_tables=get_cluster_tables,
    plan_prediction=plan_prediction,
)
