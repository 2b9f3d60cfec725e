"""Races for density clustering."""

from __future__ import annotations

from typing import Any

import numpy as np

import starfold
from bench.datasets import blobs, field, rounded, spectra, uniform
from bench.harness import Contender, Race
from bench.neighbors import total_weight
from starfold._types import Points


def our_hdbscan(X: Points, size: int, min_samples: int) -> Any:
    model = starfold.HDBSCAN(size, min_samples).fit(X)
    return model.single_linkage_tree_[:, 2], model.labels_


def quitefastmst_tree(X: Points, size: int, min_samples: int) -> Any:
    """The spanning tree alone; it makes no clusters."""
    from quitefastmst import mst_euclid

    return mst_euclid(X, M=min_samples - 1)[0], None


def hdbscan_rs(X: Points, size: int, min_samples: int) -> Any:
    from hdbscan_rs import HDBSCAN

    return None, HDBSCAN(min_cluster_size=size, min_samples=min_samples).fit_predict(X)


def scikit_learn_hdbscan(X: Points, size: int, min_samples: int) -> Any:
    from sklearn.cluster import HDBSCAN

    model = HDBSCAN(size, min_samples, n_jobs=-1, copy=False).fit(X)
    return model._single_linkage_tree_["value"], model.labels_


def our_dbscan(X: Points, eps: float, min_samples: int) -> Any:
    return starfold.DBSCAN(eps, min_samples=min_samples).fit_predict(X)


def dbscan_package(X: Points, eps: float, min_samples: int) -> Any:
    from dbscan import DBSCAN

    return DBSCAN(X, eps, min_samples)[0]


def scikit_learn_dbscan(X: Points, eps: float, min_samples: int) -> Any:
    from sklearn.cluster import DBSCAN

    return DBSCAN(eps, min_samples=min_samples, n_jobs=-1).fit_predict(X)


def census(labels: Any) -> str:
    return f"{labels.max() + 1:,} clusters, {np.count_nonzero(labels < 0):,} noise"


def tree_and_census(answer: Any) -> str:
    parts = zip((total_weight, census), answer, strict=True)
    return "; ".join(describe(part) for describe, part in parts if part is not None)


ALONE: dict[str, Contender] = {"starfold": our_hdbscan}
TREE = ALONE | {"quitefastmst": quitefastmst_tree}
WHOLE = TREE | {"hdbscan-rs": hdbscan_rs}
GRID: dict[str, Contender] = {"starfold": our_dbscan, "dbscan": dbscan_package}
WIDE: dict[str, Contender] = {"starfold": our_dbscan, "scikit-learn": scikit_learn_dbscan}
USUAL = {"size": 20, "min_samples": 11}

RACES = [
    Race("HDBSCAN", field, (1_000_000, 5), USUAL, WHOLE, tree_and_census),
    Race("HDBSCAN", field, (10_000_000, 5), USUAL, ALONE, tree_and_census),
    Race("HDBSCAN", field, (1_000_000, 2), USUAL, TREE, tree_and_census),
    Race(
        "HDBSCAN",
        uniform,
        (1_000_000, 3),
        {"size": 5, "min_samples": 5},
        TREE,
        tree_and_census,
        "float32",
    ),
    Race("HDBSCAN", rounded, (500_000, 3), USUAL, TREE, tree_and_census),
    Race("HDBSCAN", field, (200_000, 5), {"size": 200, "min_samples": 200}, TREE, tree_and_census),
    Race("HDBSCAN", field, (100_000, 10), USUAL, TREE, tree_and_census),
    Race("HDBSCAN", field, (50_000, 30), USUAL, TREE, tree_and_census),
    Race("HDBSCAN", spectra, (40_000, 228), USUAL, ALONE, tree_and_census),
    Race(
        "HDBSCAN", field, (186_000, 15), {"size": 9000, "min_samples": 9000}, ALONE, tree_and_census
    ),
    Race(
        "HDBSCAN",
        field,
        (1100, 5),
        USUAL,
        TREE | {"scikit-learn": scikit_learn_hdbscan},
        tree_and_census,
    ),
    Race("DBSCAN", field, (1_000_000, 5), {"eps": 0.1, "min_samples": 10}, GRID, census),
    Race("DBSCAN", field, (2_000_000, 3), {"eps": 0.02, "min_samples": 10}, GRID, census),
    Race("DBSCAN", field, (2_000_000, 2), {"eps": 0.01, "min_samples": 10}, GRID, census),
    Race("DBSCAN", blobs, (180_000, 2), {"eps": 2.7, "min_samples": 10}, GRID, census),
    Race("DBSCAN", field, (1_000_000, 3), {"eps": 0.1, "min_samples": 200}, GRID, census),
    Race("DBSCAN", field, (100_000, 10), {"eps": 1.0, "min_samples": 10}, GRID, census),
    Race("DBSCAN", field, (50_000, 30), {"eps": 3.0, "min_samples": 10}, WIDE, census),
    Race("DBSCAN", field, (1100, 5), {"eps": 0.5, "min_samples": 10}, GRID | WIDE, census),
]
