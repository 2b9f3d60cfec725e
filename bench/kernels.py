"""Races for kernel PCA."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import starfold
from bench.datasets import field, spectra
from bench.harness import Contender, Race
from starfold._types import Points

# A contender answers with positions. It fits the first `fitted` rows and transforms all, if that
# is given.


def places(model: Any, X: Points, fitted: int | None) -> Any:
    return model.fit_transform(X) if fitted is None else model.fit(X[:fitted]).transform(X)


def ours(X: Points, fitted: int | None = None, **settings: Any) -> Any:
    return places(starfold.KernelPCA(random_state=0, **settings), X, fitted)


def scikit_learn(X: Points, fitted: int | None = None, **settings: Any) -> Any:
    from sklearn.decomposition import KernelPCA

    return places(KernelPCA(random_state=0, **settings), X, fitted)


def scikit_learn_landmarks(X: Points, n_components: int, kernel: str, n_landmarks: int) -> Any:
    from sklearn.decomposition import PCA
    from sklearn.kernel_approximation import Nystroem

    features = Nystroem(kernel, n_components=n_landmarks, random_state=0).fit_transform(X)
    return PCA(n_components).fit_transform(features)


def variance(positions: Any) -> str:
    return f"variance {np.var(positions, axis=0, dtype=np.float64).sum():.6g}"


DEFAULT: dict[str, Contender] = {"starfold": ours, "scikit-learn": scikit_learn}
ARPACK = DEFAULT | {"scikit-learn": partial(scikit_learn, eigen_solver="arpack")}
LANDMARKS = DEFAULT | {"scikit-learn": scikit_learn_landmarks}
RBF = {"n_components": 10, "kernel": "rbf"}

RACES = [
    Race("Kernel PCA", field, (15_000, 50), RBF, ARPACK, variance),
    Race("Kernel PCA", field, (10_000, 5), RBF, ARPACK, variance, "float32"),
    Race("Kernel PCA", spectra, (5000, 1000), RBF | {"gamma": 0.05}, ARPACK, variance),
    Race("Kernel PCA", field, (50_000, 10), RBF | {"gamma": 0.1, "fitted": 4000}, ARPACK, variance),
    Race("Kernel PCA", field, (200_000, 10), RBF | {"n_landmarks": 500}, LANDMARKS, variance),
    Race("Kernel PCA", field, (2000, 10), {"kernel": "rbf"}, DEFAULT, variance),
    Race("Kernel PCA", field, (1100, 5), RBF, ARPACK, variance),
    Race("Kernel PCA", field, (1100, 5), {}, DEFAULT, variance),
]
