"""Every distance, straight from its definition."""

import numpy as np


def pairwise(a, b=None, metric="euclidean", boxsize=None):
    a = np.asarray(a, dtype=float)
    b = a if b is None else np.asarray(b, dtype=float)
    if metric == "cosine":
        a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
        return pairwise(a, b) ** 2 / 2
    if metric == "haversine":
        lat_a, lon_a, lat_b, lon_b = a[:, :1], a[:, 1:], b[:, 0], b[:, 1]
        across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2
        return 2 * np.arcsin(np.sqrt(np.sin((lat_a - lat_b) / 2) ** 2 + across))
    total = np.zeros((len(a), len(b)))
    for axis, side in enumerate(np.broadcast_to(0 if boxsize is None else boxsize, a.shape[1])):
        gap = np.abs(a[:, axis, None] - b[:, axis])
        if side:
            gap = np.minimum(gap % side, side - gap % side)
        if metric == "chebyshev":
            total = np.maximum(total, gap)
        else:
            total += gap**2 if metric == "euclidean" else gap
    return np.sqrt(total) if metric == "euclidean" else total


def nearest(distances, k, skip_diagonal=False):
    """The k smallest of each row, ties in column order."""
    if skip_diagonal:
        distances = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices


def mutual_reachability(distances, min_samples, alpha=1.0):
    cores = np.sort(distances, axis=1)[:, min_samples - 1]
    return np.maximum(np.maximum.outer(cores, cores), distances / alpha)


def spanning_weights(weights):
    """The sorted edge weights of a minimum spanning tree, by Prim's algorithm."""
    reached = np.zeros(len(weights), dtype=bool)
    lightest, newest, chosen = np.full(len(weights), np.inf), 0, []
    for _ in range(len(weights) - 1):
        reached[newest] = True
        lightest = np.where(reached, np.inf, np.minimum(lightest, weights[newest]))
        newest = lightest.argmin()
        chosen.append(lightest[newest])
    return np.sort(chosen)
