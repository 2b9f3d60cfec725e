"""Fast unsupervised machine learning for astronomy."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold._persistence import load, save
    from starfold._version import __version__
    from starfold.cluster import (
        DBSCAN,
        HDBSCAN,
        AgglomerativeClustering,
        DivisiveClustering,
        FuzzyCMeans,
        KMeans,
        MiniBatchKMeans,
        SelfOrganizingMap,
        linkage,
    )
    from starfold.graph import minimum_spanning_tree
    from starfold.io import read
    from starfold.mixture import BayesianGaussianMixture, ExtremeDeconvolution, GaussianMixture
    from starfold.neighbors import NearestNeighbors, knn
    from starfold.selection import select_model
    from starfold.workflows import cluster_catalog

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "AgglomerativeClustering",
    "BayesianGaussianMixture",
    "DivisiveClustering",
    "ExtremeDeconvolution",
    "FuzzyCMeans",
    "GaussianMixture",
    "KMeans",
    "MiniBatchKMeans",
    "NearestNeighbors",
    "SelfOrganizingMap",
    "__version__",
    "cluster_catalog",
    "knn",
    "linkage",
    "load",
    "minimum_spanning_tree",
    "read",
    "save",
    "select_model",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "DBSCAN": "cluster",
        "HDBSCAN": "cluster",
        "AgglomerativeClustering": "cluster",
        "DivisiveClustering": "cluster",
        "FuzzyCMeans": "cluster",
        "KMeans": "cluster",
        "MiniBatchKMeans": "cluster",
        "SelfOrganizingMap": "cluster",
        "linkage": "cluster",
        "BayesianGaussianMixture": "mixture",
        "ExtremeDeconvolution": "mixture",
        "GaussianMixture": "mixture",
        "NearestNeighbors": "neighbors",
        "__version__": "_version",
        "cluster_catalog": "workflows",
        "knn": "neighbors",
        "load": "_persistence",
        "minimum_spanning_tree": "graph",
        "read": "io",
        "save": "_persistence",
        "select_model": "selection",
        **dict.fromkeys(
            [
                "cluster",
                "graph",
                "io",
                "mixture",
                "neighbors",
                "plot",
                "selection",
                "sky",
                "workflows",
            ],
            "",
        ),
    },
)
