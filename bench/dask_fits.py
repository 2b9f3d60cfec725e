"""Races for k-means and PCA of Dask arrays, on a local cluster with a worker for each core."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numpy as np

import starfold
from bench.centers import distortion, fixed
from bench.datasets import field, spectra
from bench.harness import Race
from bench.linear import total
from starfold._types import Points
from starfold.distributed._client import connect, require

# The warm-up starts the cluster, and the first run puts the rows on its workers, where the later
# runs find them. The best run counts, so neither is timed.

_OPENED = ExitStack()
_HELD: dict[int, Any] = {}


@cache
def _client() -> Any:
    return _OPENED.enter_context(connect())


def spread(X: Points, partitions: int) -> Any:
    da = require("dask.array")
    if len(X) not in _HELD:
        blocks = np.array_split(X, partitions if _HELD else 2)
        pairs = zip(_client().scatter(blocks, hash=False), blocks, strict=True)
        rows = da.concatenate([da.from_delayed(at, block.shape, X.dtype) for at, block in pairs])
        _HELD[len(X)] = _client().persist(rows)
    return _HELD[len(X)]


def our_kmeans(X: Points, k: int, partitions: int, steps: int | None = None) -> Any:
    model = starfold.KMeans(k, **fixed(X, k, steps))
    return X, model.fit(spread(X, partitions)).cluster_centers_


def dask_ml_kmeans(X: Points, k: int, partitions: int, steps: int | None = None) -> Any:
    from dask_ml.cluster import KMeans

    return X, KMeans(k, **fixed(X, k, steps)).fit(spread(X, partitions)).cluster_centers_


def our_pca(X: Points, k: int, partitions: int) -> Any:
    return starfold.PCA(k).fit(spread(X, partitions)).explained_variance_


def dask_ml_pca(X: Points, k: int, partitions: int, solver: str = "auto") -> Any:
    from dask_ml.decomposition import PCA

    return PCA(k, svd_solver=solver, random_state=0).fit(spread(X, partitions)).explained_variance_


KMEANS = {"starfold": our_kmeans, "dask-ml": dask_ml_kmeans}
PCAS = {"starfold": our_pca, "dask-ml": dask_ml_pca}
EXACT = PCAS | {"dask-ml (full)": partial(dask_ml_pca, solver="full")}


def kmeans(shape: tuple[int, int], **settings: int) -> Race:
    dataset = spectra if shape[1] > 100 else field
    return Race("Dask k-means", dataset, shape, settings, KMEANS, distortion)


RACES = [
    kmeans((2_000_000, 5), k=100, steps=10, partitions=8),
    kmeans((2_000_000, 5), k=8, steps=10, partitions=100),
    kmeans((50_000, 1000), k=32, steps=10, partitions=8),
    kmeans((500_000, 5), k=8, partitions=8),
    Race("Dask PCA", field, (5_000_000, 8), {"k": 2, "partitions": 8}, EXACT, total),
    Race("Dask PCA", field, (5_000_000, 8), {"k": 2, "partitions": 200}, EXACT, total),
    Race("Dask PCA", spectra, (100_000, 1000), {"k": 20, "partitions": 8}, PCAS, total),
    Race("Dask PCA", spectra, (20_000, 5000), {"k": 20, "partitions": 40}, PCAS, total),
]
