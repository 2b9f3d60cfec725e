"""Neighbour searches, and the clusters and hierarchies that are built on distances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import starfold
from bench import density, hierarchy, neighbors, wide_neighbors
from bench.harness import Contender
from bench.sweep.entries import FEW, MANY, Method, each, mirrored, placing, whole
from starfold._types import Points

_FASTEST = dict.fromkeys(["quitefastmst", "dbscan", "scipy"], FEW)
_FASTEST |= dict.fromkeys(["aoclda", "scikit-learn"], MANY)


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


def _scipy_query(X: Points, n_neighbors: int, p: float = 2) -> Any:
    from scipy.spatial import KDTree

    return partial(KDTree(X[: len(X) // 2]).query, X, n_neighbors, p=p, workers=-1)


def _first(answer: Any) -> str:
    return neighbors.mean_last(answer[0])


def _distances(X: Points) -> Points:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(X, X))


def _on_sphere(X: Points) -> Points:
    return np.asarray(np.arctan(X[:, :2] - X[:, :2].mean(axis=0)))


def _searches() -> Iterator[Method]:
    knn = Method("knn", whole(neighbors.TREES | neighbors.TILES), neighbors.mean_last, _FASTEST)
    yield knn.light(60_000, 0.6, k=10)
    yield knn.unusual(60_000, 0.6, k=1)
    yield knn.unusual(30_000, 0.5, k=80)
    rough = Method("approximate knn", whole(wide_neighbors.GRAPHS), wide_neighbors.recall)
    yield rough.within(range(12, 10**9)).usual(60_000, 0.5, k=15)
    query = mirrored("neighbors.NearestNeighbors", "kneighbors", _first, 10**6, n_jobs=-1)
    with_scipy = replace(query, entries=query.entries | {"scipy": _scipy_query}, columns=_FASTEST)
    yield with_scipy.usual(60_000, 0.6, n_neighbors=5)
    for p in (1, 3, np.inf):
        yield with_scipy.unusual(20_000, 0.7, n_neighbors=5, p=p)
    yield query.within(MANY).unusual(8000, 0.2, metric="cosine")
    yield query.within(FEW).given(_on_sphere).unusual(30_000, 0, metric="haversine")
    balls = each(_ball, neighbors.RADIUS | {"scikit-learn": _scikit_learn_ball})
    yield Method("radius graph", balls, neighbors.pair_count, _FASTEST).usual(60_000, 0.6)


def _densities() -> Iterator[Method]:
    tree = Method("minimum_spanning_tree", whole(neighbors.SPANNING), neighbors.total_weight)
    yield tree.usual(80_000, 0.9)
    hdbscan = Method("HDBSCAN", whole(density.TREE), density.tree_and_census)
    yield hdbscan.light(80_000, 0.9, size=15, min_samples=8)
    yield hdbscan.unusual(30_000, 0.7, size=60, min_samples=60)
    yield hdbscan.unusual(80_000, 0.9, size=2, min_samples=2)
    predictors = {
        "starfold": lambda X: starfold.HDBSCAN(15).fit(X).predict,
        "hdbscan-rs": _hdbscan_rs_predictor,
    }
    yield placing("HDBSCAN.predict", predictors, density.census).usual(20_000, 0.4)
    dbscan = Method("DBSCAN", each(_dbscan, density.GRID | density.WIDE), density.census, _FASTEST)
    yield dbscan.light(100_000, 0.7, min_samples=8)
    yield dbscan.unusual(50_000, 0.6, min_samples=60)
    for name in ("DBSCAN", "HDBSCAN"):
        method = mirrored(f"cluster.{name}", "labels_", density.census).given(_distances)
        yield method.unusual(2000, 0, metric="precomputed")


def _hdbscan_rs_predictor(X: Points) -> Any:
    model = import_module("hdbscan_rs").HDBSCAN(min_cluster_size=15)
    model.fit(X.astype(float))
    return lambda new: model.approximate_predict(new.astype(float, copy=False))[0]


def _hierarchies() -> Iterator[Method]:
    linkage = Method("linkage", whole(hierarchy.FAST), hierarchy.heights)
    yield linkage.usual(8000, 0.4, method="ward")
    yield linkage.usual(4000, 0.3, method="average")
    for method in ("single", "complete", "weighted", "centroid", "median"):
        yield linkage.unusual(5000, 0.3, method=method)
    cut = mirrored("cluster.AgglomerativeClustering", "labels_", density.census)
    yield cut.unusual(3000, 0.2, linkage="average", metric="manhattan")
    yield cut.given(_distances).unusual(2000, 0, linkage="complete", metric="precomputed")
    yield cut.unusual(5000, 0.3, connectivity=ten_nearest)


def ten_nearest(X: Points) -> Any:
    return starfold.NearestNeighbors(n_neighbors=10).fit(X).kneighbors_graph(mode="distance")


def methods() -> list[Method]:
    return [*_searches(), *_densities(), *_hierarchies()]
