"""Races for PCA and eigsh."""

from __future__ import annotations

from typing import Any

import numpy as np

import starfold
from bench.datasets import field, roll, spectra, uniform
from bench.harness import Contender, Race
from starfold._types import Points


def our_pca(X: Points, k: int | None) -> Any:
    return starfold.PCA(k).fit(X).explained_variance_


def scikit_learn_pca(X: Points, k: int | None) -> Any:
    from sklearn.decomposition import PCA

    return PCA(k, random_state=0).fit(X).explained_variance_


def aoclda_pca(X: Points, k: int) -> Any:
    from aoclda.factorization import PCA

    model = PCA(k)
    model.fit(X)
    return model.variance


def our_incremental(X: Points, k: int) -> Any:
    return starfold.IncrementalPCA(k).fit(X).explained_variance_


def scikit_learn_incremental(X: Points, k: int) -> Any:
    from sklearn.decomposition import IncrementalPCA

    return IncrementalPCA(k).fit(X).explained_variance_


MATRICES: dict[tuple[int, ...], Any] = {}


def matrix_of(X: Points, kind: str) -> Any:
    """Built once, in the first of the timed runs, which therefore never counts as the best."""
    from scipy.sparse import csgraph, csr_array

    if X.shape not in MATRICES:
        if kind == "kernel":
            squares = np.square(X).sum(axis=1)
            matrix = np.exp((2 * X @ X.T - squares - squares[:, None]) / X.shape[1])
        elif kind == "noise":
            matrix = (X[:, : len(X)] + X[:, : len(X)].T) - 1
        else:
            distances, others = starfold.knn(X, 10)
            weights = np.exp(-distances / distances.mean()).ravel()
            links = csr_array((weights, others.ravel(), 10 * np.arange(len(X) + 1)), (len(X),) * 2)
            matrix = links + links.T
            matrix = csgraph.laplacian(matrix).tocsr() if kind == "laplacian" else matrix
        MATRICES[X.shape] = matrix
    return MATRICES[X.shape]


def our_eigsh(X: Points, matrix: str, **settings: Any) -> Any:
    return starfold.eigsh(matrix_of(X, matrix), **settings)[0]


def scipy_eigsh(X: Points, matrix: str, **settings: Any) -> Any:
    from scipy.sparse.linalg import eigsh

    return eigsh(matrix_of(X, matrix), **settings)[0]


def total(values: Any) -> str:
    return f"eigenvalues add up to {np.sum(values, dtype=np.float64):.6g}"


PCAS: dict[str, Contender] = {"starfold": our_pca, "scikit-learn": scikit_learn_pca}
BATCHES: dict[str, Contender] = {
    "starfold": our_incremental,
    "scikit-learn": scikit_learn_incremental,
}
SOLVERS: dict[str, Contender] = {"starfold": our_eigsh, "scipy": scipy_eigsh}

RACES = [
    Race("PCA", spectra, (200_000, 1000), {"k": 20}, PCAS | {"aoclda": aoclda_pca}, total),
    Race("PCA", spectra, (50_000, 1000), {"k": 20}, PCAS, total, "float64"),
    Race("PCA", spectra, (5000, 4000), {"k": 20}, PCAS, total),
    Race("PCA", spectra, (1000, 4000), {"k": None}, PCAS, total, "float64"),
    Race("PCA", field, (10_000_000, 8), {"k": 2}, PCAS | {"aoclda": aoclda_pca}, total),
    Race("PCA", field, (1100, 5), {"k": 2}, PCAS, total),
    Race("Incremental PCA", spectra, (30_000, 300), {"k": 10}, BATCHES, total),
    Race(
        "eigsh", uniform, (50_000, 5), {"matrix": "graph", "k": 10, "which": "LA"}, SOLVERS, total
    ),
    Race(
        "eigsh",
        uniform,
        (20_000, 8),
        {"matrix": "laplacian", "k": 6, "which": "SA"},
        SOLVERS,
        total,
    ),
    Race(
        "eigsh", roll, (50_000, 3), {"matrix": "laplacian", "k": 10, "sigma": -1e-3}, SOLVERS, total
    ),
    Race("eigsh", field, (4000, 20), {"matrix": "kernel", "k": 10}, SOLVERS, total),
    Race("eigsh", uniform, (2500, 2500), {"matrix": "noise", "k": 6}, SOLVERS, total),
    Race("eigsh", field, (1100, 5), {"matrix": "graph", "k": 6}, SOLVERS, total),
]
