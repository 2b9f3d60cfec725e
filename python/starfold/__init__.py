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
        resample_membership,
    )
    from starfold.decomposition import PCA, IncrementalPCA, KernelPCA
    from starfold.distributed.search import search_catalog
    from starfold.graph import minimum_spanning_tree, shortest_path
    from starfold.io import Catalog, read
    from starfold.linalg import eigsh
    from starfold.manifold import (
        MDS,
        TSNE,
        UMAP,
        ClassicalMDS,
        Isomap,
        LocallyLinearEmbedding,
        trustworthiness,
    )
    from starfold.mixture import BayesianGaussianMixture, ExtremeDeconvolution, GaussianMixture
    from starfold.neighbors import NearestNeighbors, knn
    from starfold.neural import Autoencoder, ConvolutionalAutoencoder, VariationalAutoencoder
    from starfold.outlier import IsolationForest, LocalOutlierFactor, OutlierDetector
    from starfold.preprocessing import ColumnScaler
    from starfold.selection import select_model
    from starfold.symbolic import Formula, ImplicitRegressor, SymbolicRegressor
    from starfold.workflows import (
        apply_model,
        catalog_covariances,
        cluster_catalog,
        compare_catalog,
        embed_catalog,
        find_formulas,
        find_outliers,
        prepare,
    )

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "MDS",
    "PCA",
    "TSNE",
    "UMAP",
    "AgglomerativeClustering",
    "Autoencoder",
    "BayesianGaussianMixture",
    "Catalog",
    "ClassicalMDS",
    "ColumnScaler",
    "ConvolutionalAutoencoder",
    "DivisiveClustering",
    "ExtremeDeconvolution",
    "Formula",
    "FuzzyCMeans",
    "GaussianMixture",
    "ImplicitRegressor",
    "IncrementalPCA",
    "IsolationForest",
    "Isomap",
    "KMeans",
    "KernelPCA",
    "LocalOutlierFactor",
    "LocallyLinearEmbedding",
    "MiniBatchKMeans",
    "NearestNeighbors",
    "OutlierDetector",
    "SelfOrganizingMap",
    "SymbolicRegressor",
    "VariationalAutoencoder",
    "__version__",
    "apply_model",
    "catalog_covariances",
    "cluster_catalog",
    "compare_catalog",
    "eigsh",
    "embed_catalog",
    "find_formulas",
    "find_outliers",
    "knn",
    "linkage",
    "load",
    "minimum_spanning_tree",
    "prepare",
    "read",
    "resample_membership",
    "save",
    "search_catalog",
    "select_model",
    "shortest_path",
    "trustworthiness",
]

_HOMES = {
    "_persistence": "load save",
    "_version": "__version__",
    "cluster": "AgglomerativeClustering DBSCAN DivisiveClustering FuzzyCMeans HDBSCAN KMeans "
    "MiniBatchKMeans SelfOrganizingMap linkage resample_membership",
    "decomposition": "IncrementalPCA KernelPCA PCA",
    "distributed.search": "search_catalog",
    "graph": "minimum_spanning_tree shortest_path",
    "io": "Catalog read",
    "linalg": "eigsh",
    "manifold": "ClassicalMDS Isomap LocallyLinearEmbedding MDS TSNE UMAP trustworthiness",
    "mixture": "BayesianGaussianMixture ExtremeDeconvolution GaussianMixture",
    "neighbors": "NearestNeighbors knn",
    "neural": "Autoencoder ConvolutionalAutoencoder VariationalAutoencoder",
    "outlier": "IsolationForest LocalOutlierFactor OutlierDetector",
    "preprocessing": "ColumnScaler",
    "selection": "select_model",
    "symbolic": "Formula ImplicitRegressor SymbolicRegressor",
    "workflows": "apply_model catalog_covariances cluster_catalog compare_catalog embed_catalog "
    "find_formulas find_outliers prepare",
    "": "cluster decomposition distributed graph io linalg manifold mixture neighbors neural "
    "outlier plot preprocessing selection sky spectra symbolic workflows",
}

__getattr__, __dir__ = lazy_exports(
    __name__, {name: home for home, names in _HOMES.items() for name in names.split()}
)
