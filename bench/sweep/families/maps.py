"""Shortest paths and maps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from bench import mds, tsne, umap_races
from bench.quality import kept
from bench.sweep.entries import MANY, Method, each, mean_size, mirrored, placing, variance, whole
from bench.sweep.families.near import ten_nearest
from starfold._types import Points


def _paths(module: str, X: Points, **settings: Any) -> Any:
    return partial(import_module(module).shortest_path, ten_nearest(X), directed=False, **settings)


def _finite(distances: Any) -> str:
    return mean_size(distances[np.isfinite(distances)])


def methods() -> Iterator[Method]:
    entries = each(_paths, {"starfold": "starfold", "scipy": "scipy.sparse.csgraph"})
    paths = Method("shortest_path", entries, _finite)
    yield paths.usual(1000, 0, method="D")
    yield paths.unusual(600, 0, method="FW")
    yield paths.unusual(100_000, 0.5, indices=0)
    isomap, lle = "manifold.Isomap", "manifold.LocallyLinearEmbedding"
    yield mirrored(isomap, "fit_transform", variance).usual(1000, 0, n_neighbors=14)
    yield mirrored(isomap, "transform", variance, 700).unusual(3000, 0, n_neighbors=14)
    local = mirrored(lle, "reconstruction_error_")
    yield local.usual(2000, 0.1, n_neighbors=14)
    for method in ("modified", "ltsa"):
        yield local.within(MANY).unusual(1000, 0, n_neighbors=14, method=method)
    yield mirrored(lle, "transform", variance, 700).unusual(5000, 0.1, n_neighbors=14)
    yield Method("MDS", whole(mds.MAPS), mds.stress).usual(700, 0, metric_mds=True, steps=20)
    yield Method("MDS", whole(mds.MAPS), mds.stress).unusual(400, 0, metric_mds=False, steps=10)
    yield mirrored("manifold.ClassicalMDS", "fit_transform", variance).usual(1000, 0)
    yield Method("trustworthiness", whole(mds.JUDGES), mds.SCORE).usual(2000, 0)
    yield Method("TSNE", whole(tsne.SMALL_FITS), kept).usual(2000, 0.1)
    placers = {
        "starfold": lambda X: tsne.ours(X).transform,
        "openTSNE": lambda X: tsne.open_tsne(X).transform,
    }
    yield placing("TSNE.transform", placers, variance, 500).unusual(3000, 0)
    yield Method("UMAP", whole(umap_races.FITS), kept).usual(3000, 0.1)
    placers = {
        "starfold": lambda X: umap_races.fitted("starfold", X).transform,
        "umap-learn": lambda X: umap_races.fitted("umap", X).transform,
    }
    yield placing("UMAP.transform", placers, variance).unusual(5000, 0)
