"""Components and eigenpairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from bench import linear
from bench.sweep.entries import MANY, Method, each, mirrored, variance, whole
from starfold._types import Points


def _eigsh(module: str, X: Points, matrix: str, **settings: Any) -> Any:
    linear.MATRICES.clear()
    A = linear.matrix_of((X - X.mean(axis=0, dtype=float)) / X.std(axis=0).mean(), matrix)
    solve = partial(import_module(module).eigsh, A, **settings)
    return lambda: solve()[0]


def methods() -> Iterator[Method]:
    leading = Method("PCA", whole(linear.PCAS | {"aoclda": linear.aoclda_pca}), linear.total)
    yield leading.light(10**6, 0.8, k=2)
    yield leading.within(range(100, MANY.stop)).usual(10**6, 0.8, k=60)
    yield Method("PCA", whole(linear.PCAS), linear.total).usual(10**6, 1.1, k=None)
    whitening = mirrored("decomposition.PCA", "fit_transform", variance)
    yield whitening.unusual(10**6, 0.9, n_components=0.9, whiten=True)
    transform = mirrored("decomposition.PCA", "transform", variance)
    yield transform.light(10**6, 0.8, n_components=2)
    yield transform.usual(10**6, 0.9)
    yield mirrored("decomposition.PCA", "inverse_transform").usual(10**6, 0.9, n_components=2)
    yield mirrored("decomposition.PCA", "score_samples").unusual(10**6, 0.9, n_components=2)
    yield Method("IncrementalPCA", whole(linear.BATCHES), linear.total).usual(20_000, 0.5, k=2)
    path, rbf = "decomposition.KernelPCA", {"n_components": 3, "kernel": "rbf", "gamma": 0.02}
    fit = mirrored(path, "fit_transform", variance, eigen_solver="arpack")
    yield fit.usual(3000, 0.1, **rbf)
    yield fit.unusual(3000, 0.1, n_components=3, kernel="poly", gamma=0.02)
    yield mirrored(path, "fit_transform", variance).unusual(1000, 0, kernel="rbf", gamma=0.2)
    yield mirrored(path, "transform", variance, 1000).usual(20_000, 0.4, **rbf)
    solvers = each(_eigsh, {"starfold": "starfold", "scipy": "scipy.sparse.linalg"})
    eigsh = Method("eigsh", solvers, linear.total)
    yield eigsh.usual(10_000, 0.3, matrix="graph", k=6)
    yield eigsh.unusual(2000, 0, matrix="kernel", k=20)
    yield eigsh.unusual(5000, 0.2, matrix="laplacian", k=6, sigma=-0.01)
