"""Races for exact and approximate neighbours in many columns."""

from __future__ import annotations

from typing import Any

import numpy as np

import starfold
from bench.datasets import field, noisy_spectra, spectra
from bench.harness import Contender, Race
from bench.neighbors import aoclda, mean_last, ours
from starfold._types import Points


def our_approximation(X: Points, k: int) -> Any:
    return X, starfold.knn(X, k, algorithm="approximate")[1]


def rinnd(X: Points, k: int) -> Any:
    from rinnd import RINND

    index = RINND(np.asarray(X, np.float32), n_neighbors=k + 1, graph_only=True, n_jobs=-1)
    return X, index.neighbor_graph[0][:, 1:]


def recall(answer: Any) -> str:
    """The share of the true neighbours of a thousand rows that were found."""
    X, indices = answer
    rows = np.arange(0, len(X), max(1, len(X) // 1000))
    truth = starfold.knn(X, indices.shape[1] + 1, X[rows])[1][:, 1:]
    return f"recall {np.mean((truth[:, :, None] == indices[rows, None]).any(axis=2)):.3f}"


EXACT: dict[str, Contender] = {"starfold": ours, "aoclda": aoclda}
GRAPHS: dict[str, Contender] = {
    "starfold": our_approximation,
    "rinnd": rinnd,
}

RACES = [
    Race("knn", spectra, (100_000, 50), {"k": 30}, EXACT, mean_last),
    Race("knn", noisy_spectra, (20_000, 300), {"k": 90}, EXACT, mean_last),
    Race("knn", spectra, (5000, 5000), {"k": 30}, EXACT, mean_last),
    Race("approximate knn", spectra, (100_000, 50), {"k": 15}, GRAPHS, recall),
    Race("approximate knn", spectra, (20_000, 50), {"k": 90}, GRAPHS, recall),
    Race("approximate knn", spectra, (30_000, 1000), {"k": 15}, GRAPHS, recall),
    Race("approximate knn", noisy_spectra, (50_000, 50), {"k": 15}, GRAPHS, recall),
    Race("approximate knn", field, (100_000, 15), {"k": 15}, GRAPHS, recall),
]
