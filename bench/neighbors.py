"""Races for neighbour searches and spanning trees."""

from __future__ import annotations

from typing import Any

import numpy as np

import starfold
from bench.datasets import field, rounded, spectra, uniform
from bench.harness import Contender, Race
from starfold._types import Points


def ours(X: Points, k: int) -> Any:
    return starfold.knn(X, k)[0]


def quitefastmst(X: Points, k: int) -> Any:
    from quitefastmst import knn_euclid

    return knn_euclid(X, k)[0]


def aoclda(X: Points, k: int) -> Any:
    """Proprietary, so it is not in the bench extra: it races only if it is installed."""
    from aoclda.neighbors import nearest_neighbors

    model = nearest_neighbors(n_neighbors=k + 1, algorithm="brute")
    model.fit(X)
    return model.kneighbors(X)[0]


def scikit_learn(X: Points, k: int) -> Any:
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=k, n_jobs=-1).fit(X).kneighbors()[0]


def our_radius(X: Points, radius: float) -> Any:
    return starfold.NearestNeighbors(radius=radius).fit(X).radius_neighbors_graph(X).nnz


def scipy_radius(X: Points, radius: float) -> Any:
    """The same CSR matrix, by the faster of SciPy's two routes, which lists each pair once."""
    from scipy.sparse import csr_matrix
    from scipy.spatial import KDTree

    a, b = KDTree(X).query_pairs(radius, output_type="ndarray").astype(np.int32).T
    own = np.arange(len(X), dtype=np.int32)
    rows, columns = np.concatenate([a, b, own]), np.concatenate([b, a, own])
    return csr_matrix((np.ones(len(rows)), (rows, columns)), (len(X), len(X))).nnz


def our_tree(X: Points) -> Any:
    return starfold.minimum_spanning_tree(X).weights


def quitefastmst_tree(X: Points) -> Any:
    from quitefastmst import mst_euclid

    return mst_euclid(X)[0]


def mean_last(distances: Any) -> str:
    return f"mean k-th distance {distances[:, -1].mean(dtype=np.float64):.6g}"


def pair_count(count: int) -> str:
    return f"{count:,} pairs"


def total_weight(weights: Any) -> str:
    return f"tree weight {weights.sum(dtype=np.float64):.8g}"


TREES: dict[str, Contender] = {"starfold": ours, "quitefastmst": quitefastmst}
TILES: dict[str, Contender] = {"starfold": ours, "aoclda": aoclda, "scikit-learn": scikit_learn}
RADIUS: dict[str, Contender] = {"starfold": our_radius, "scipy": scipy_radius}
SPANNING: dict[str, Contender] = {"starfold": our_tree, "quitefastmst": quitefastmst_tree}

RACES = [
    Race("knn", field, (1_000_000, 5), {"k": 16}, TREES, mean_last),
    Race("knn", field, (1_000_000, 2), {"k": 16}, TREES, mean_last),
    Race("knn", uniform, (1_000_000, 3), {"k": 1}, TREES, mean_last, "float32"),
    Race("knn", rounded, (500_000, 3), {"k": 16}, TREES, mean_last),
    Race("knn", field, (200_000, 5), {"k": 200}, TREES, mean_last),
    Race("knn", field, (100_000, 10), {"k": 16}, TREES, mean_last),
    Race("knn", field, (50_000, 30), {"k": 16}, TREES | TILES, mean_last),
    Race("knn", spectra, (20_000, 1000), {"k": 30}, TILES, mean_last),
    Race("knn", field, (1100, 5), {"k": 16}, TREES | TILES, mean_last),
    Race("radius graph", field, (500_000, 5), {"radius": 0.03}, RADIUS, pair_count),
    Race("spanning tree", field, (1_000_000, 5), {}, SPANNING, total_weight),
]
