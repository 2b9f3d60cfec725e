"""Races for hierarchies."""

from __future__ import annotations

from typing import Any

import numpy as np

import starfold
from bench.datasets import field, rounded, spectra
from bench.harness import Contender, Race
from starfold._types import Points


def our_linkage(X: Points, method: str) -> Any:
    return starfold.linkage(X, method)


def fastcluster_linkage(X: Points, method: str) -> Any:
    """Its routine for rows where that is the faster, which is with few columns."""
    from fastcluster import linkage, linkage_vector

    by_rows = method in ("single", "ward", "centroid", "median") and X.shape[1] <= 10
    return (linkage_vector if by_rows else linkage)(X, method)


def scipy_linkage(X: Points, method: str) -> Any:
    from scipy.cluster.hierarchy import linkage

    return linkage(X, method)


def our_divisive(X: Points, n_clusters: int) -> Any:
    return X, starfold.DivisiveClustering(n_clusters, random_state=0).fit_predict(X)


def bisecting_kmeans(X: Points, n_clusters: int) -> Any:
    from sklearn.cluster import BisectingKMeans

    return X, BisectingKMeans(n_clusters, random_state=0).fit_predict(X)


def heights(merges: Any) -> str:
    return f"heights add up to {merges[:, 2].sum():.6g}"


def variance_left(answer: Any) -> str:
    X, labels = answer
    groups = (X[labels == label] for label in np.unique(labels))
    left = sum(len(group) * group.var(axis=0).sum() for group in groups)
    return f"{left / len(X) / X.var(axis=0).sum():.1%} of the variance left"


ALONE: dict[str, Contender] = {"starfold": our_linkage}
FAST = ALONE | {"fastcluster": fastcluster_linkage}
ALL = FAST | {"scipy": scipy_linkage}
TOP_DOWN: dict[str, Contender] = {"starfold": our_divisive, "scikit-learn": bisecting_kmeans}

RACES = [
    Race("linkage", field, (30_000, 5), {"method": "ward"}, FAST, heights),
    Race("linkage", field, (100_000, 5), {"method": "ward"}, ALONE, heights),
    Race("linkage", field, (1_000_000, 5), {"method": "ward"}, ALONE, heights),
    Race("linkage", spectra, (3000, 1000), {"method": "ward"}, FAST, heights),
    Race("linkage", field, (20_000, 5), {"method": "average"}, FAST, heights),
    Race("linkage", field, (8000, 30), {"method": "complete"}, FAST, heights),
    Race("linkage", rounded, (20_000, 2), {"method": "centroid"}, FAST, heights),
    Race("linkage", field, (1100, 5), {"method": "ward"}, ALL, heights),
    Race("Divisive", field, (500_000, 5), {"n_clusters": 16}, TOP_DOWN, variance_left),
]
