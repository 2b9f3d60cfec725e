"""Extreme deconvolution, one row and one component at a time (Bovy, Hogg & Roweis 2011)."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def planted(rows, columns, components, seed=0, separation=3.0):
    """Correlated Gaussian groups, and the component of each row."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(components, columns)) * separation / np.sqrt(columns)
    shapes = np.eye(columns) + 0.4 * rng.normal(size=(components, columns, columns)) / columns**0.5
    labels = rng.integers(components, size=rows)
    points = rng.normal(size=(rows, columns))
    for c in range(components):
        points[labels == c] = means[c] + points[labels == c] @ shapes[c]
    return points, labels


def random_covariances(rows, columns, seed=0):
    roots = np.random.default_rng(seed).normal(size=(rows, columns, columns))
    return roots @ roots.transpose(0, 2, 1) / columns


def posteriors(X, noise, weights, means, covariances):
    """Each row's log density; and by component its probability, true position and covariance."""
    n, k, d = len(X), *means.shape
    logs, positions, spreads = np.zeros((n, k)), np.zeros((n, k, d)), np.zeros((n, k, d, d))
    for i, c in np.ndindex(n, k):
        seen, V = ~np.isnan(X[i]), covariances[c]
        total = (V + noise[i])[np.ix_(seen, seen)]
        gain = V[:, seen] @ np.linalg.inv(total)
        positions[i, c] = means[c] + gain @ (X[i] - means[c])[seen]
        spreads[i, c] = V - gain @ V[seen]
        if seen.any():
            logs[i, c] = multivariate_normal.logpdf(X[i, seen], means[c, seen], total)
    logs += np.log(weights)
    density = logsumexp(logs, axis=1)
    return density, np.exp(logs - density[:, None]), positions, spreads


def pooled(shares, positions, spreads):
    """The mean and covariance of the Gaussians along the first axis, mixed by their shares."""
    mean = np.average(positions, axis=0, weights=shares)
    offsets = positions - mean
    squares = offsets[:, :, None] * offsets[:, None, :]
    return mean, np.average(squares + spreads, axis=0, weights=shares)


def deconvolved(X, noise, *mixture):
    _, *parts = posteriors(X, noise, *mixture)
    return map(np.array, zip(*map(pooled, *parts), strict=True))


def step(X, noise, *mixture):
    """The next weights, means and covariances."""
    _, *parts = posteriors(X, noise, *mixture)
    by_component = [part.swapaxes(0, 1) for part in parts]
    return parts[0].mean(axis=0), *map(np.array, zip(*map(pooled, *by_component), strict=True))
