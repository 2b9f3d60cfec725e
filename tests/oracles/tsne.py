"""t-SNE's affinities, cost and gradient, from all pairs."""

import numpy as np
from scipy.spatial.distance import cdist


def affinities(distances, perplexity, k):
    """Gaussians over each row's k nearest, with widths found by bisection; then made symmetric."""
    size = len(distances)
    nearest = np.argsort(distances + np.diag(np.full(size, np.inf)), axis=1)[:, :k]
    squares = np.take_along_axis(distances, nearest, axis=1) ** 2
    squares -= squares[:, :1]
    low, high = np.full((size, 1), -40.0), np.full((size, 1), 40.0)
    for _ in range(40):
        middle = (low + high) / 2
        p = np.exp(-np.exp(middle) * squares)
        p /= p.sum(axis=1, keepdims=True)
        entropy = -np.sum(p * np.log(p + 1e-300), axis=1, keepdims=True)
        wide = entropy > np.log(perplexity)
        low, high = np.where(wide, middle, low), np.where(wide, high, middle)
    conditional = np.zeros((size, size))
    np.put_along_axis(conditional, nearest, p, axis=1)
    return (conditional + conditional.T) / (2 * size)


def cost_and_forces(P, positions):
    """The KL divergence, and the two terms of its gradient: attraction and repulsion."""
    kernel = 1 / (1 + cdist(positions, positions, "sqeuclidean"))
    np.fill_diagonal(kernel, 0)
    Q = kernel / kernel.sum()

    def force(weights):
        return 4 * (weights.sum(axis=1, keepdims=True) * positions - weights @ positions)

    linked = P > 0
    return np.sum(P[linked] * np.log(P[linked] / Q[linked])), force(P * kernel), -force(Q * kernel)
