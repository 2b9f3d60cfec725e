"""Density clusters, straight from their definitions on a full matrix."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import connected_components

from oracles.distances import spanning_weights


def canonical(labels):
    """Renumber clusters by their first rows, so that equal partitions have equal labels."""
    names = {-1: -1}
    return np.array([names.setdefault(label, len(names) - 1) for label in labels])


@dataclass
class Cluster:
    rows: np.ndarray
    birth: float
    death: float = np.inf
    mass: float = 0.0
    children: list = field(default_factory=list)


def grow(rows, birth, reach, levels, min_size, exits):
    """Lower the distance level by level, removing all edges of that weight at once."""
    cluster = Cluster(rows, birth, death=birth)
    for level in levels[levels < birth]:
        count, parts = connected_components(reach[np.ix_(rows, rows)] < level)
        if count == 1:
            continue
        cluster.mass += len(rows) * ((1 / level if level else np.inf) - 1 / cluster.death)
        cluster.death = level
        exits[rows] = level
        large = [rows[parts == i] for i in np.flatnonzero(np.bincount(parts) >= min_size)]
        if len(large) != 1:
            cluster.children = [grow(r, level, reach, levels, min_size, exits) for r in large]
            break
        rows = large[0]
    return cluster


def descendants(cluster):
    return [c for child in cluster.children for c in (child, *descendants(child))]


def most_massive(cluster):
    """The best total mass at or below a cluster, and the clusters that have it."""
    choices = [most_massive(child) for child in cluster.children]
    below = sum(sorted(mass for mass, _ in choices))
    if cluster.mass >= below:
        return cluster.mass, [cluster]
    return below, [c for _, chosen in choices for c in chosen]


def hdbscan(reach, min_cluster_size, method="eom"):
    """Return the root, the selected clusters, the labels and the distance of each row's exit."""
    rows = np.arange(len(reach))
    exits = np.zeros(len(reach))
    levels = np.unique(spanning_weights(reach))[::-1]
    root = grow(rows, np.inf, reach, levels, min_cluster_size, exits)
    if method == "leaf":
        selected = [c for c in descendants(root) if not c.children]
    else:
        selected = [c for child in root.children for c in most_massive(child)[1]]
    labels = np.full(len(reach), -1)
    for label, cluster in enumerate(selected):
        labels[cluster.rows] = label
    return root, selected, labels, exits
