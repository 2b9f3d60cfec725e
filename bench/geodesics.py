"""Races for shortest paths, Isomap and classical MDS."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import starfold
from bench.datasets import field, roll, spectra, uniform
from bench.harness import Contender, Race
from starfold._types import Points

#: What a race prepares in its first run, by the number of rows. Only the fastest run counts.
_PREPARED: dict[int, Any] = {}


def paths(module: str, X: Points, k: int, sources: int = 0, **settings: Any) -> Any:
    if len(X) not in _PREPARED:
        index = starfold.NearestNeighbors(n_neighbors=k).fit(X)
        _PREPARED[len(X)] = index.kneighbors_graph(mode="distance")
    indices = np.arange(sources) if sources else None
    return import_module(module).shortest_path(_PREPARED[len(X)], indices=indices, **settings)


def isomap(module: str, X: Points, **settings: Any) -> Any:
    return import_module(module).Isomap(**settings).fit_transform(X)


def isomap_transform(module: str, X: Points, **settings: Any) -> Any:
    """Places half the rows on a map of the other half."""
    if len(X) not in _PREPARED:
        _PREPARED[len(X)] = import_module(module).Isomap(**settings).fit(X[::2])
    return _PREPARED[len(X)].transform(X[1::2])


def classical_mds(module: str, X: Points, **settings: Any) -> Any:
    return import_module(module).ClassicalMDS(**settings).fit_transform(X)


def mean_length(distances: Any) -> str:
    some = distances[:100]
    return f"mean length {some[np.isfinite(some)].mean():.9g}"


def widths(positions: Any) -> str:
    """A roll that is laid flat has widths of 25.7 and 6.1."""
    return "widths " + ", ".join(f"{width:.4g}" for width in positions.std(axis=0))


def with_scikit_learn(call: Contender) -> dict[str, Contender]:
    return {
        "starfold": partial(call, "starfold"),
        "scikit-learn": partial(call, "sklearn.manifold"),
    }


PATHS: dict[str, Contender] = {
    "starfold": partial(paths, "starfold"),
    "scipy": partial(paths, "scipy.sparse.csgraph"),
}
ISOMAP, TRANSFORM, CLASSICAL = map(with_scikit_learn, (isomap, isomap_transform, classical_mds))
ALONE = {"starfold": ISOMAP["starfold"]}
DIJKSTRA = {"k": 10, "method": "D", "directed": False}
FLOYD = DIJKSTRA | {"method": "FW"}
TWELVE = {"n_neighbors": 12}

RACES = [
    Race("shortest_path", roll, (8000, 10), DIJKSTRA, PATHS, mean_length),
    Race("shortest_path", uniform, (4000, 10), DIJKSTRA | {"directed": True}, PATHS, mean_length),
    Race("shortest_path", roll, (1_000_000, 3), DIJKSTRA | {"sources": 4}, PATHS, mean_length),
    Race("shortest_path", roll, (2500, 10), FLOYD, PATHS, mean_length),
    Race("shortest_path", uniform, (1100, 5), FLOYD | {"k": 400}, PATHS, mean_length),
    Race("Isomap", roll, (10_000, 10), TWELVE, ISOMAP, widths),
    Race("Isomap", uniform, (3000, 8), TWELVE, ISOMAP, widths),
    Race("Isomap", spectra, (2000, 1000), TWELVE, ISOMAP, widths),
    Race("Isomap", field, (1100, 5), TWELVE, ISOMAP, widths),
    Race("Isomap", roll, (1_000_000, 10), TWELVE | {"n_landmarks": 100}, ALONE, widths),
    Race("Isomap.transform", roll, (6000, 10), TWELVE, TRANSFORM, widths),
    Race("ClassicalMDS", field, (2500, 5), {"metric": "manhattan"}, CLASSICAL, widths),
]
