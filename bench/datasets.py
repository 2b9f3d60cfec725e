"""Seeded synthetic inputs."""

from __future__ import annotations

import numpy as np

from starfold._types import Points


def field(rows: int, columns: int, seed: int = 0) -> Points:
    """A star field, z-scored: 80% heavy-tailed background and 20% in compact groups."""
    rng = np.random.default_rng(seed)
    points = rng.standard_t(4, (rows, columns))
    groups = max(5, min(200, rows // 2000))
    centers, widths = rng.normal(size=(groups, columns)), rng.uniform(0.01, 0.08, groups)
    members = np.flatnonzero(rng.random(rows) < 0.2)
    group = rng.integers(groups, size=len(members))
    points[members] = centers[group] + widths[group, None] * rng.normal(size=(len(group), columns))
    points -= points.mean(axis=0)
    points /= np.sqrt(np.einsum("ij,ij->j", points, points) / rows)
    return points


def uniform(rows: int, columns: int, seed: int = 0) -> Points:
    return np.random.default_rng(seed).random((rows, columns))


def rounded(rows: int, columns: int, seed: int = 0) -> Points:
    """A field given to one decimal, so that it is full of ties and repeated rows."""
    return np.round(field(rows, columns, seed), 1)


def skewed(rows: int, columns: int, seed: int = 0) -> Points:
    """Correlated log-normal columns in their own units, which span two decades."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))
    return np.asarray(np.exp(0.7 * logs) * np.geomspace(0.1, 10, columns))


def blobs(rows: int, columns: int, seed: int = 0) -> Points:
    """Twelve separate Gaussian groups of unit width."""
    rng = np.random.default_rng(seed)
    centers = rng.uniform(-60, 60, (12, columns))
    return centers[rng.integers(12, size=rows)] + rng.normal(size=(rows, columns))


def roll(rows: int, columns: int, seed: int = 0) -> Points:
    """A Swiss roll, rotated into 3 or more columns."""
    rng = np.random.default_rng(seed)
    angle, height = 1.5 * np.pi * (1 + 2 * rng.random(rows)), 21 * rng.random(rows)
    axes = np.linalg.qr(rng.normal(size=(columns, 3)))[0]
    return np.asarray(
        np.column_stack([angle * np.cos(angle), height, angle * np.sin(angle)]) @ axes.T
    )


def spectra(rows: int, columns: int, seed: int = 0) -> Points:
    """A sloping continuum with shifted absorption lines and noise, in float32."""
    rng = np.random.default_rng(seed)
    grid = np.linspace(0, 1, columns, dtype=np.float32)
    slope, shift, *depths = rng.random((8, rows, 1), dtype=np.float32)
    flux = 1 + (slope - 0.5) * grid + 0.02 * rng.standard_normal((rows, columns), np.float32)
    for center, depth in zip(np.linspace(0.1, 0.8, 6, dtype=np.float32), depths, strict=True):
        flux -= 0.5 * depth * np.exp(-(((grid - center - 0.1 * shift) / 0.02) ** 2))
    return np.asarray(flux, np.float32)


def noisy_spectra(rows: int, columns: int) -> Points:
    """Spectra whose noise outweighs their lines."""
    noise = np.random.default_rng(1).standard_normal((rows, columns), np.float32)
    return np.asarray(spectra(rows, columns) + 0.3 * noise, np.float32)
