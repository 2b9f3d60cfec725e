"""Simulated star fields, and open clusters to put in them. Rows are `COLUMNS`, in Gaia's units."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from starfold._types import Floats

COLUMNS = ("ra", "dec", "parallax", "pmra", "pmdec")
AU_A_YEAR = 4.74  # In km/s.


def as_catalog(stars: Floats) -> dict[str, Floats]:
    return dict(zip(COLUMNS, stars.T, strict=True))


def gaia_errors(count: int, rng: Generator, largest: float) -> Floats:
    """One error a star, from 0.02 up, as its magnitude would give."""
    return np.asarray(0.02 * (largest / 0.02) ** rng.beta(1.2, 1.5, (count, 1)))


def _sloping_sky(count: int, rng: Generator) -> Floats:
    """Two degrees square, and twelve times as dense at one edge as at the other."""
    return np.column_stack(
        [rng.uniform(-1, 1, count), np.log(rng.uniform(1, 12, count)) / 1.24 - 1]
    )


def _uniform(count: int, rng: Generator) -> Floats:
    return rng.random((count, 5))


def _heavy_tails(count: int, rng: Generator) -> Floats:
    sky = _sloping_sky(count, rng)
    motions = 3 * rng.standard_t(2.5, (count, 2)) + sky @ [[2, 1], [-1, 1.5]]
    return np.column_stack([sky, rng.lognormal(-0.7, 0.8, count), motions])


def _cusp(count: int, rng: Generator) -> Floats:
    """Motions in proportion to parallax, with no errors to blunt the peak of the far stars."""
    sky, parallax = _sloping_sky(count, rng), rng.exponential(1, (count, 1)) + 0.02
    return np.hstack([sky, parallax, parallax * (6 * rng.standard_t(4, (count, 2)) + 2 * sky + 3)])


def _galaxy(count: int, rng: Generator) -> Floats:
    """Thin disc, thick disc and halo, seen through dust with a window in it."""
    sky = _sloping_sky(count, rng)
    window = np.exp(-np.sum((sky - rng.uniform(-0.7, 0.7, 2)) ** 2, axis=1, keepdims=True) / 0.1)
    distance = rng.gamma(
        3, 0.7 * np.exp(0.3 * sky[:, :1] + 0.2 * np.sin(4 * sky[:, 1:]) + 0.6 * window)
    )
    dispersion = rng.choice([20, 45, 120], (count, 1), p=[0.8, 0.15, 0.05])
    velocity = dispersion * (rng.normal(size=(count, 2)) * [1.4, 0.8] - [0.8, 0]) - [0, 7]
    true = np.hstack([1 / distance, velocity / AU_A_YEAR / distance + sky / 2])
    return np.hstack([sky, rng.normal(true, gaia_errors(count, rng, 0.8))])


EMPTY_FIELDS: dict[str, Callable[[int, Generator], Floats]] = {
    "uniform": _uniform,
    "gradients and heavy tails": _heavy_tails,
    "a cusp of far stars": _cusp,
    "discs, halo and dust": _galaxy,
}


def open_cluster(field: Floats, count: int, rng: Generator) -> Floats:
    """A Plummer sphere, 1 to 3 pc in half-light radius and 0.6 km/s in dispersion, without errors.

    It takes the place, distance and motion of a field star at 0.4 to 2.5 kpc, so it lies where the
    field is densest most often.
    """
    low, high = np.percentile(field[:, :2], [25, 75], axis=0)
    is_central = ((field[:, :2] > low) & (field[:, :2] < high)).all(axis=1)
    center = rng.choice(field[is_central & (field[:, 2] > 0.4) & (field[:, 2] < 2.5)])
    within, angle = rng.uniform(0, 0.96, count), rng.uniform(0, 2 * np.pi, count)
    radius = np.degrees(rng.uniform(1, 3) * center[2] / 1000) * np.sqrt(within / (1 - within))
    stars = center + rng.normal(size=(count, 5)) * [0, 0, 0, 0.6, 0.6] * center[2] / AU_A_YEAR
    stars[:, 0] += radius * np.cos(angle) / np.cos(np.radians(center[1]))
    stars[:, 1] += radius * np.sin(angle)
    return np.asarray(stars)


def observed(stars: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """The stars as Gaia would measure them, and their errors."""
    errors = gaia_errors(len(stars), rng, 0.25) * [0, 0, 1, 1, 1]
    return rng.normal(stars, errors), errors
