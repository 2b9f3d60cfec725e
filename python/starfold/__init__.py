"""Fast unsupervised machine learning for astronomy."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold._persistence import load, save
    from starfold._version import __version__
    from starfold.cluster import DBSCAN, HDBSCAN
    from starfold.graph import minimum_spanning_tree
    from starfold.io import read
    from starfold.neighbors import NearestNeighbors, knn
    from starfold.workflows import cluster_catalog

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "NearestNeighbors",
    "__version__",
    "cluster_catalog",
    "knn",
    "load",
    "minimum_spanning_tree",
    "read",
    "save",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "DBSCAN": "cluster",
        "HDBSCAN": "cluster",
        "NearestNeighbors": "neighbors",
        "__version__": "_version",
        "cluster_catalog": "workflows",
        "knn": "neighbors",
        "load": "_persistence",
        "minimum_spanning_tree": "graph",
        "read": "io",
        "save": "_persistence",
        **dict.fromkeys(["cluster", "graph", "io", "neighbors", "plot", "sky", "workflows"], ""),
    },
)
