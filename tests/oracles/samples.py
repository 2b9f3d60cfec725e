"""Seeded data sets, each hard in its own way."""

import numpy as np


def blobs(rows, columns, seed=0):
    """Four groups of different widths in a thin field."""
    rng = np.random.default_rng(seed)
    group = rng.integers(5, size=rows)
    centers = rng.uniform(-6, 6, (5, columns))
    widths = np.array([0.2, 0.3, 0.5, 0.7, 4.0])
    return centers[group] + widths[group, None] * rng.normal(size=(rows, columns))


def lattice(rows, columns, seed=0):
    """Small integers: every distance is exact, and most are tied."""
    return np.round(blobs(rows, columns, seed) * 2)


def piles(rows, columns, seed=0):
    """Half the rows are copies of three points, enough to fill whole leaves."""
    rng = np.random.default_rng(seed)
    points = blobs(rows, columns, seed)
    copies = rng.permutation(rows)[: rows // 2]
    points[copies] = points[rng.choice(3, len(copies), p=[0.8, 0.15, 0.05])]
    return points


def heavy_tails(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_cauchy((rows, columns)) ** 3


def far_clumps(rows, columns, seed=0):
    """Neighbours closer than float32 can tell from the gaps between the clumps."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) + 1e11 * rng.integers(3, size=(rows, 1))


def sentinels(rows, columns, seed=0):
    """A few cells whose squares overflow float32."""
    points = blobs(rows, columns, seed)
    points[::37, 0] = 1e99
    points[::101, -1] = -1e38
    return points


def two_scales(rows, columns, seed=0):
    """A third of the rows are so much closer together that their distances are subnormal floats."""
    points = np.random.default_rng(seed).random((rows, columns))
    points[rows // 3 :] *= 1e45
    return points


def decimals(rows, columns, seed=0):
    """Tenths: distances that are equal on paper differ in their last bits."""
    return np.round(np.random.default_rng(seed).random((rows, columns)), 1)


def sky(rows, seed=0):
    """Latitude and longitude: a field, a clump across longitude 0 and one on the pole."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(rows, 3))
    vectors[0::3] = [1, 0, 0] + 0.01 * vectors[0::3]
    vectors[1::3] = [0, 0, 1] + 0.01 * vectors[1::3]
    x, y, z = vectors.T
    return np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x) % (2 * np.pi)])


SHAPES = [blobs, lattice, piles, heavy_tails, far_clumps, sentinels, two_scales, decimals]

#: The keyword arguments of each metric, with data that suit it.
METRICS = {
    "euclidean": ({"metric": "euclidean"}, lambda n, seed=0: blobs(n, 3, seed)),
    "manhattan": ({"metric": "manhattan"}, lambda n, seed=0: blobs(n, 9, seed)),
    "chebyshev": ({"metric": "chebyshev"}, lambda n, seed=0: blobs(n, 4, seed)),
    "cosine": ({"metric": "cosine"}, lambda n, seed=0: blobs(n, 11, seed)),
    "haversine": ({"metric": "haversine"}, sky),
    "box": ({"metric": "euclidean", "boxsize": 5.0}, lambda n, seed=0: blobs(n, 3, seed)),
    "slab": ({"metric": "manhattan", "boxsize": [4, 0]}, lambda n, seed=0: blobs(n, 2, seed)),
    "wide box": ({"metric": "chebyshev", "boxsize": 7}, lambda n, seed=0: blobs(n, 10, seed)),
}
