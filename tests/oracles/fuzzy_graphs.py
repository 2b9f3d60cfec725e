"""UMAP's graph and loss from all pairs, after McInnes, Healy & Melville (2018)."""

import numpy as np
from scipy.optimize import brentq


def memberships(distances, local_connectivity):
    """Those of one row's neighbours, nearest first."""
    from_itself = np.r_[0, distances]
    rho = np.interp(local_connectivity, np.arange(len(from_itself)), from_itself)
    excess, least = np.maximum(distances - rho, 0), 1e-3 * from_itself.mean()

    def surplus(sigma):
        return np.exp(-excess / sigma).sum() - np.log2(len(from_itself))

    return np.exp(-excess / (least if surplus(least) >= 0 else brentq(surplus, least, 1e9)))


def fuzzy_graph(distances, n_neighbors=15, local_connectivity=1, set_op_mix_ratio=1):
    there = np.zeros(distances.shape)
    for i, row in enumerate(distances):
        nearest = np.argsort(row)[1:n_neighbors]
        there[i, nearest] = memberships(row[nearest], local_connectivity)
    both = there * there.T
    return set_op_mix_ratio * (there + there.T - both) + (1 - set_op_mix_ratio) * both


def gradient(graph, positions, a, b, repulsion_strength, negative_sample_rate):
    """The mean of what one epoch of sampling edges and other rows does to each row."""
    gaps = positions[:, None] - positions
    squares = (gaps**2).sum(axis=2, keepdims=True) + np.eye(len(graph))[:, :, None]
    similarity = 1 / (1 + a * squares**b)
    pulls = np.clip(2 * a * b * squares ** (b - 1) * similarity * gaps, -4, 4)
    pushes = np.clip(2 * b * repulsion_strength * similarity / (squares + 1e-3) * gaps, -4, 4)
    samples = negative_sample_rate * graph.sum(axis=1, keepdims=True)
    return (graph[:, :, None] * pulls).sum(axis=1) - samples * pushes.mean(axis=1)
