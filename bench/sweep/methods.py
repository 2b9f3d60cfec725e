"""The methods of the sweep. Their sizes keep each peer to about a second."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import starfold
from bench import (
    centers,
    density,
    hierarchy,
    linear,
    mds,
    mixture,
    neighbors,
    neural,
    outliers,
    scaling,
    tsne,
    umap_races,
    wide_neighbors,
)
from bench.harness import Contender
from bench.quality import kept
from bench.sweep.entries import FEW, MANY, Entry, Method, mean_size, mirrored, whole
from starfold._types import Points

Unusual = partial(Method, is_usual=False)


def _radius(X: Points, k: int) -> float:
    """One that holds about k rows, and is no distance between tied rows."""
    distances = starfold.knn(X, k, X[:200])[0][:, -1]
    return 1.013 * float(np.quantile(distances, 0.3) or distances.max())


def _dbscan(contender: Contender, X: Points, min_samples: int) -> Any:
    return partial(contender, X, _radius(X, min_samples), min_samples)


def _ball(contender: Contender, X: Points) -> Any:
    return partial(contender, X, _radius(X, 10))


def _scikit_learn_ball(X: Points, radius: float) -> Any:
    from sklearn.neighbors import radius_neighbors_graph

    return radius_neighbors_graph(X, radius, include_self=True, n_jobs=-1).nnz


def _scipy_query(X: Points, n_neighbors: int) -> Any:
    from scipy.spatial import KDTree

    return partial(KDTree(X[: len(X) // 2]).query, X, n_neighbors, workers=-1)


def _paths(module: str, X: Points, method: str) -> Any:
    graph = starfold.NearestNeighbors(n_neighbors=10).fit(X).kneighbors_graph(mode="distance")
    return partial(import_module(module).shortest_path, graph, method=method, directed=False)


def _eigsh(module: str, X: Points, matrix: str, k: int) -> Any:
    linear.MATRICES.clear()
    solve = partial(import_module(module).eigsh, linear.matrix_of(X.astype(float), matrix), k)
    return lambda: solve()[0]


def _each(enter: Any, contenders: dict[str, Any]) -> dict[str, Entry]:
    return {name: partial(enter, contender) for name, contender in contenders.items()}


def _first(answer: Any) -> str:
    return neighbors.mean_last(answer[0])


def _finite(distances: Any) -> str:
    return mean_size(distances[np.isfinite(distances)])


def _variance(positions: Any) -> str:
    return f"variance {np.var(positions, axis=0, dtype=np.float64).sum():.4g}"


_NARROW = {"quitefastmst": FEW, "dbscan": FEW, "scipy": FEW, "aoclda": MANY, "scikit-learn": MANY}
_KNN = whole(neighbors.TREES | neighbors.TILES)
_QUERIES = mirrored("neighbors.NearestNeighbors", "kneighbors", 10**6, n_jobs=-1)
_BALLS = _each(_ball, neighbors.RADIUS | {"scikit-learn": _scikit_learn_ball})
_HDBSCAN, _DBSCAN = whole(density.TREE), _each(_dbscan, density.GRID | density.WIDE)
_LLOYD = whole(centers.LLOYD)
_LINKAGE, _PCA = whole(hierarchy.FAST), whole(linear.PCAS | {"aoclda": linear.aoclda_pca})
_EIGSH = _each(_eigsh, {"starfold": "starfold", "scipy": "scipy.sparse.linalg"})
_PATHS = _each(_paths, {"starfold": "starfold", "scipy": "scipy.sparse.csgraph"})
_SCALERS = whole({"starfold": scaling.ours, "scikit-learn": scaling.scikit_learn})
_KERNEL, _FULL_RANK = "decomposition.KernelPCA", {"starfold": range(41)}
_RBF, _LOCAL = {"n_components": 3, "kernel": "rbf", "gamma": 0.02}, {"n_neighbors": 14}
_LLE, _TWO = "manifold.LocallyLinearEmbedding", {"n_components": 2}
_EIGHT = {"n_clusters": 8}

# fmt: off
METHODS = [
    Method("knn", _KNN, 60_000, 0.6, {"k": 10}, neighbors.mean_last, _NARROW),
    Unusual("knn", _KNN, 60_000, 0.6, {"k": 1}, neighbors.mean_last, _NARROW),
    Unusual("knn", _KNN, 30_000, 0.5, {"k": 80}, neighbors.mean_last, _NARROW),
    Method("approximate knn", whole(wide_neighbors.GRAPHS), 60_000, 0.5, {"k": 15}, wide_neighbors.recall, {"starfold": range(12, 10**9)}),
    Method("NearestNeighbors.kneighbors", _QUERIES | {"scipy": _scipy_query}, 60_000, 0.6, {"n_neighbors": 5}, _first, _NARROW),
    Unusual("NearestNeighbors.kneighbors", _QUERIES, 20_000, 0.5, {"metric": "manhattan"}, _first),
    Unusual("NearestNeighbors.kneighbors", _QUERIES, 8000, 0.2, {"metric": "cosine"}, _first),
    Method("radius graph", _BALLS, 60_000, 0.6, {}, neighbors.pair_count, _NARROW),
    Method("minimum_spanning_tree", whole(neighbors.SPANNING), 80_000, 0.9, {}, neighbors.total_weight),
    Method("HDBSCAN", _HDBSCAN, 80_000, 0.9, {"size": 15, "min_samples": 8}, density.tree_and_census),
    Unusual("HDBSCAN", _HDBSCAN, 30_000, 0.7, {"size": 60, "min_samples": 60}, density.tree_and_census),
    Method("DBSCAN", _DBSCAN, 100_000, 0.7, {"min_samples": 8}, density.census, _NARROW),
    Unusual("DBSCAN", _DBSCAN, 50_000, 0.6, {"min_samples": 60}, density.census, _NARROW),
    Method("KMeans", _LLOYD, 400_000, 0.8, {"k": 12, "steps": 10}, centers.distortion, is_light=True),
    Unusual("KMeans", _LLOYD, 60_000, 0.5, {"k": 300, "steps": 10}, centers.distortion),
    Unusual("KMeans", _LLOYD, 400_000, 0.8, {"k": 2, "steps": 5}, centers.distortion),
    Method("KMeans", mirrored("cluster.KMeans", "inertia_"), 100_000, 0.7, _EIGHT),
    Method("KMeans.predict", mirrored("cluster.KMeans", "predict"), 10**6, 0.8, _EIGHT, is_light=True),
    Method("KMeans.transform", mirrored("cluster.KMeans", "transform"), 500_000, 0.8, _EIGHT),
    Method("MiniBatchKMeans", mirrored("cluster.MiniBatchKMeans", "inertia_"), 100_000, 0.7, _EIGHT),
    Method("FuzzyCMeans", whole(centers.FUZZY), 50_000, 0.6, {"k": 6, "m": 2, "steps": 10}, centers.distortion),
    Unusual("FuzzyCMeans", whole(centers.FUZZY), 30_000, 0.6, {"k": 3, "m": 1.5, "steps": 10}, centers.distortion),
    Method("SelfOrganizingMap", whole(centers.MAPS), 40_000, 0.5, {"side": 12, "epochs": 10}, centers.distortion),
    Method("GaussianMixture", mirrored("mixture.GaussianMixture", "lower_bound_"), 20_000, 0.6, {"n_components": 4, "reg_covar": 1e-3, "max_iter": 10, "tol": 0}, columns={"starfold": range(301)}),
    Method("GaussianMixture", mirrored("mixture.GaussianMixture", "lower_bound_"), 30_000, 0.5, {"n_components": 4, "covariance_type": "diag", "reg_covar": 1e-3, "max_iter": 10, "tol": 0}),
    Method("GaussianMixture.score_samples", mirrored("mixture.GaussianMixture", "score_samples"), 200_000, 0.9, {"n_components": 4, "reg_covar": 1e-3}, columns={"starfold": range(301)}),
    Unusual("GaussianMixture.predict_proba", mirrored("mixture.GaussianMixture", "predict_proba"), 200_000, 0.6, {"n_components": 4, "covariance_type": "spherical"}),
    Method("BayesianGaussianMixture", whole(mixture.both(mixture.bayesian)), 20_000, 0.6, {"k": 4, "steps": 10}, mixture.log_density, _FULL_RANK),
    Method("ExtremeDeconvolution", whole(mixture.NOISY), 3000, 0.6, {"k": 3, "steps": 5}, mixture.log_density, _FULL_RANK),
    Method("linkage", _LINKAGE, 8000, 0.4, {"method": "ward"}, hierarchy.heights),
    Method("linkage", _LINKAGE, 4000, 0.3, {"method": "average"}, hierarchy.heights),
    *(Unusual("linkage", _LINKAGE, 5000, 0.3, {"method": method}, hierarchy.heights) for method in ("single", "complete", "centroid")),
    Method("DivisiveClustering", whole(hierarchy.TOP_DOWN), 200_000, 0.8, _EIGHT, hierarchy.variance_left),
    Method("PCA", _PCA, 10**6, 0.8, {"k": 2}, linear.total, is_light=True),
    Method("PCA", whole(linear.PCAS), 10**6, 1.1, {"k": None}, linear.total),
    Method("PCA.transform", mirrored("decomposition.PCA", "transform"), 10**6, 0.8, _TWO, _variance, is_light=True),
    Method("PCA.transform", mirrored("decomposition.PCA", "transform"), 10**6, 0.9, {}, _variance),
    Method("PCA.inverse_transform", mirrored("decomposition.PCA", "inverse_transform"), 10**6, 0.9, _TWO),
    Method("IncrementalPCA", whole(linear.BATCHES), 20_000, 0.5, {"k": 2}, linear.total),
    Method("KernelPCA", mirrored(_KERNEL, "fit_transform", eigen_solver="arpack"), 3000, 0.1, _RBF, _variance),
    Unusual("KernelPCA", mirrored(_KERNEL, "fit_transform"), 1000, 0, {"kernel": "rbf", "gamma": 0.2}, _variance),
    Method("KernelPCA.transform", mirrored(_KERNEL, "transform", 1000), 20_000, 0.4, _RBF, _variance),
    Method("eigsh", _EIGSH, 10_000, 0.3, {"matrix": "graph", "k": 6}, linear.total),
    Unusual("eigsh", _EIGSH, 1500, 0, {"matrix": "kernel", "k": 20}, linear.total),
    Method("shortest_path", _PATHS, 1500, 0, {"method": "D"}, _finite),
    Unusual("shortest_path", _PATHS, 600, 0, {"method": "FW"}, _finite),
    Method("Isomap", mirrored("manifold.Isomap", "fit_transform"), 1000, 0, _LOCAL, _variance),
    Unusual("Isomap.transform", mirrored("manifold.Isomap", "transform", 700), 3000, 0, _LOCAL, _variance),
    Method("LocallyLinearEmbedding", mirrored(_LLE, "reconstruction_error_"), 2000, 0.1, _LOCAL),
    Unusual("LocallyLinearEmbedding", mirrored(_LLE, "reconstruction_error_"), 1000, 0, _LOCAL | {"method": "modified"}),
    Unusual("LocallyLinearEmbedding.transform", mirrored(_LLE, "transform", 700), 5000, 0.1, _LOCAL, _variance),
    Method("MDS", whole(mds.MAPS), 700, 0, {"metric_mds": True, "steps": 20}, mds.stress),
    Unusual("MDS", whole(mds.MAPS), 400, 0, {"metric_mds": False, "steps": 10}, mds.stress),
    Method("ClassicalMDS", mirrored("manifold.ClassicalMDS", "fit_transform"), 1000, 0, {}, _variance),
    Method("trustworthiness", whole(mds.JUDGES), 2000, 0, {}, mds.SCORE),
    Method("TSNE", whole(tsne.FITS), 3000, 0.1, {}, kept),
    Method("UMAP", whole(umap_races.FITS), 4000, 0.1, {}, kept),
    Method("IsolationForest", whole(outliers.AXES), 200_000, 0.5, {}, outliers.percentiles),
    Unusual("IsolationForest", whole(outliers.AXES), 50_000, 0.5, {"subsample": 8192}, outliers.percentiles),
    Method("LocalOutlierFactor", whole(outliers.FACTORS), 20_000, 0.4, {}, outliers.percentiles),
    Method("Autoencoder", whole(neural.TRAINERS), 20_000, 0.5, {"widths": (64, 2), "epochs": 3, "batch": 128}, neural.loss),
    Method("ColumnScaler", _SCALERS, 10**6, 1, {"method": "zscore"}, scaling.mean_size, is_light=True),
    Method("ColumnScaler", _SCALERS, 500_000, 1, {"method": "robust"}, scaling.mean_size),
]
# fmt: on
