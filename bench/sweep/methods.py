"""The methods of the sweep. Their sizes keep each peer to about a second."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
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


def _ours(method: Method, columns: range) -> Method:
    return replace(method, columns={"starfold": columns})


def _neighbors() -> Iterator[Method]:
    fastest = dict.fromkeys(["quitefastmst", "dbscan", "scipy"], FEW)
    fastest |= dict.fromkeys(["aoclda", "scikit-learn"], MANY)
    knn = Method("knn", whole(neighbors.TREES | neighbors.TILES), neighbors.mean_last, fastest)
    yield knn.usual(60_000, 0.6, k=10)
    yield knn.unusual(60_000, 0.6, k=1)
    yield knn.unusual(30_000, 0.5, k=80)
    rough = Method("approximate knn", whole(wide_neighbors.GRAPHS), wide_neighbors.recall)
    yield _ours(rough, range(12, 10**9)).usual(60_000, 0.5, k=15)
    query = mirrored("neighbors.NearestNeighbors", "kneighbors", _first, 10**6, n_jobs=-1)
    with_scipy = replace(query, entries=query.entries | {"scipy": _scipy_query}, columns=fastest)
    yield with_scipy.usual(60_000, 0.6, n_neighbors=5)
    yield query.unusual(20_000, 0.5, metric="manhattan")
    yield _ours(query, MANY).unusual(8000, 0.2, metric="cosine")
    balls = _each(_ball, neighbors.RADIUS | {"scikit-learn": _scikit_learn_ball})
    yield Method("radius graph", balls, neighbors.pair_count, fastest).usual(60_000, 0.6)
    tree = Method("minimum_spanning_tree", whole(neighbors.SPANNING), neighbors.total_weight)
    yield tree.usual(80_000, 0.9)
    hdbscan = Method("HDBSCAN", whole(density.TREE), density.tree_and_census)
    yield hdbscan.usual(80_000, 0.9, size=15, min_samples=8)
    yield hdbscan.unusual(30_000, 0.7, size=60, min_samples=60)
    dbscan = Method("DBSCAN", _each(_dbscan, density.GRID | density.WIDE), density.census, fastest)
    yield dbscan.usual(100_000, 0.7, min_samples=8)
    yield dbscan.unusual(50_000, 0.6, min_samples=60)


def _centers() -> Iterator[Method]:
    lloyd = Method("KMeans", whole(centers.LLOYD), centers.distortion)
    yield lloyd.light(400_000, 0.8, k=12, steps=10)
    yield lloyd.unusual(60_000, 0.5, k=300, steps=10)
    yield lloyd.unusual(400_000, 0.8, k=2, steps=5)
    yield mirrored("cluster.KMeans", "inertia_").usual(100_000, 0.7, n_clusters=8)
    yield mirrored("cluster.KMeans", "predict").light(10**6, 0.8, n_clusters=8)
    yield mirrored("cluster.KMeans", "transform").usual(500_000, 0.8, n_clusters=8)
    yield mirrored("cluster.MiniBatchKMeans", "inertia_").usual(100_000, 0.7, n_clusters=8)
    fuzzy = Method("FuzzyCMeans", whole(centers.FUZZY), centers.distortion)
    yield fuzzy.usual(50_000, 0.6, k=6, m=2, steps=10)
    yield fuzzy.unusual(30_000, 0.6, k=3, m=1.5, steps=10)
    som = Method("SelfOrganizingMap", whole(centers.MAPS), centers.distortion)
    yield som.usual(40_000, 0.5, side=12, epochs=10)


def _mixtures() -> Iterator[Method]:
    path, few = "mixture.GaussianMixture", {"n_components": 4, "reg_covar": 1e-3}
    fit, steps = mirrored(path, "lower_bound_"), few | {"max_iter": 10, "tol": 0}
    yield _ours(fit, range(301)).usual(20_000, 0.6, **steps)
    yield fit.usual(30_000, 0.5, covariance_type="diag", **steps)
    yield _ours(mirrored(path, "score_samples"), range(301)).usual(200_000, 0.9, **few)
    yield mirrored(path, "predict_proba").unusual(200_000, 0.6, covariance_type="spherical", **few)
    entries = whole(mixture.both(mixture.bayesian))
    bayesian = Method("BayesianGaussianMixture", entries, mixture.log_density)
    yield _ours(bayesian, range(41)).usual(20_000, 0.6, k=4, steps=10)
    noisy = Method("ExtremeDeconvolution", whole(mixture.NOISY), mixture.log_density)
    yield _ours(noisy, FEW).usual(3000, 0.6, k=3, steps=5)


def _hierarchies() -> Iterator[Method]:
    linkage = Method("linkage", whole(hierarchy.FAST), hierarchy.heights)
    yield linkage.usual(8000, 0.4, method="ward")
    yield linkage.usual(4000, 0.3, method="average")
    for method in ("single", "complete", "centroid"):
        yield linkage.unusual(5000, 0.3, method=method)
    divisive = Method("DivisiveClustering", whole(hierarchy.TOP_DOWN), hierarchy.variance_left)
    yield divisive.usual(200_000, 0.8, n_clusters=8)


def _components() -> Iterator[Method]:
    leading = Method("PCA", whole(linear.PCAS | {"aoclda": linear.aoclda_pca}), linear.total)
    yield leading.light(10**6, 0.8, k=2)
    yield Method("PCA", whole(linear.PCAS), linear.total).usual(10**6, 1.1, k=None)
    transform = mirrored("decomposition.PCA", "transform", _variance)
    yield transform.light(10**6, 0.8, n_components=2)
    yield transform.usual(10**6, 0.9)
    yield mirrored("decomposition.PCA", "inverse_transform").usual(10**6, 0.9, n_components=2)
    yield Method("IncrementalPCA", whole(linear.BATCHES), linear.total).usual(20_000, 0.5, k=2)
    path, rbf = "decomposition.KernelPCA", {"n_components": 3, "kernel": "rbf", "gamma": 0.02}
    yield mirrored(path, "fit_transform", _variance, eigen_solver="arpack").usual(3000, 0.1, **rbf)
    yield mirrored(path, "fit_transform", _variance).unusual(1000, 0, kernel="rbf", gamma=0.2)
    yield mirrored(path, "transform", _variance, 1000).usual(20_000, 0.4, **rbf)
    solvers = _each(_eigsh, {"starfold": "starfold", "scipy": "scipy.sparse.linalg"})
    yield Method("eigsh", solvers, linear.total).usual(10_000, 0.3, matrix="graph", k=6)
    yield Method("eigsh", solvers, linear.total).unusual(2000, 0, matrix="kernel", k=20)


def _maps() -> Iterator[Method]:
    paths = _each(_paths, {"starfold": "starfold", "scipy": "scipy.sparse.csgraph"})
    yield Method("shortest_path", paths, _finite).usual(1000, 0, method="D")
    yield Method("shortest_path", paths, _finite).unusual(600, 0, method="FW")
    isomap, lle = "manifold.Isomap", "manifold.LocallyLinearEmbedding"
    yield mirrored(isomap, "fit_transform", _variance).usual(1000, 0, n_neighbors=14)
    yield mirrored(isomap, "transform", _variance, 700).unusual(3000, 0, n_neighbors=14)
    local = mirrored(lle, "reconstruction_error_")
    yield local.usual(2000, 0.1, n_neighbors=14)
    yield _ours(local, MANY).unusual(1000, 0, n_neighbors=14, method="modified")
    yield mirrored(lle, "transform", _variance, 700).unusual(5000, 0.1, n_neighbors=14)
    yield Method("MDS", whole(mds.MAPS), mds.stress).usual(700, 0, metric_mds=True, steps=20)
    yield Method("MDS", whole(mds.MAPS), mds.stress).unusual(400, 0, metric_mds=False, steps=10)
    yield mirrored("manifold.ClassicalMDS", "fit_transform", _variance).usual(1000, 0)
    yield Method("trustworthiness", whole(mds.JUDGES), mds.SCORE).usual(2000, 0)
    yield Method("TSNE", whole(tsne.FITS), kept).usual(2000, 0.1)
    yield Method("UMAP", whole(umap_races.FITS), kept).usual(3000, 0.1)


def _others() -> Iterator[Method]:
    forest = Method("IsolationForest", whole(outliers.AXES), outliers.percentiles)
    yield forest.usual(200_000, 0.5)
    yield forest.unusual(50_000, 0.5, subsample=8192)
    local = Method("LocalOutlierFactor", whole(outliers.FACTORS), outliers.percentiles)
    yield local.usual(20_000, 0.4)
    network = Method("Autoencoder", whole(neural.TRAINERS), neural.loss)
    yield network.usual(20_000, 0.5, widths=(64, 2), epochs=3, batch=128)
    scalers = whole({"starfold": scaling.ours, "scikit-learn": scaling.scikit_learn})
    yield Method("ColumnScaler", scalers, scaling.mean_size).light(10**6, 1, method="zscore")
    yield Method("ColumnScaler", scalers, scaling.mean_size).usual(500_000, 1, method="robust")


_FAMILIES = _neighbors, _centers, _mixtures, _hierarchies, _components, _maps, _others
METHODS = [method for family in _FAMILIES for method in family()]
