"""A whole sky of simulated stars, with open clusters where a tiled search would go wrong."""

from __future__ import annotations

from pathlib import Path

import astropy_healpix as healpix
import numpy as np
from astropy.table import Table
from numpy.random import Generator

import starfold
from bench.star_fields import AU_A_YEAR, as_catalog, gaia_errors, observed, open_cluster
from starfold import sky
from starfold._types import Floats, Indices

#: Ids have 19 digits, as Gaia's do, so a float would round them.
FIRST_ID = 2**62 + 1


def field_stars(ra: Floats, dec: Floats, rng: Generator) -> Floats:
    """Thin disc, thick disc and halo, seen through patchy dust from a moving Sun."""
    x, y, z = sky.position_vectors(ra, dec).T
    distance = rng.gamma(3, 0.7 * np.exp(0.3 * x + 0.2 * np.sin(25 * y) * np.sin(18 * z)))
    dispersion = rng.choice([20, 45, 120], (len(ra), 1), p=[0.8, 0.15, 0.05])
    velocity = dispersion * (rng.normal(size=(len(ra), 3)) * [1.4, 0.9, 0.7] - [0, 0.8, 0]) - 7
    motion = sky.motion_components(ra, dec, velocity / AU_A_YEAR / distance[:, None])
    true = np.column_stack([1 / distance, *motion])
    return np.column_stack([ra, dec, rng.normal(true, gaia_errors(len(ra), rng, 0.8))])


def galaxy(count: int, rng: Generator) -> Floats:
    """Half of the stars lie in a tilted disc, which is densest on one side."""
    height = np.where(
        rng.random(count) < 0.5, rng.uniform(-1, 1, count), np.tanh(rng.laplace(0, 0.12, count))
    )
    longitude = np.degrees(rng.vonmises(1, 0.6, count))
    ra, dec = sky.recenter(longitude, np.degrees(np.arcsin(height)), (0, 63))
    return field_stars(ra % 360, dec, rng)


def cluster_at(center: Floats, size: int, rng: Generator, closer: float = 1) -> Floats:
    """An open cluster that moves as a field star there might, and is so many times `closer`."""
    local = field_stars(np.full(400, center[0]), np.full(400, center[1]), rng)
    local[:, :2] = rng.normal(0, 1e-9, (400, 2))
    stars = observed(open_cluster(local, size, rng) * closer, rng)[0].T
    east_north = sky.motion_vectors(center[0], center[1], [1, 0], [0, 1])
    axes = np.vstack([sky.position_vectors(*center), east_north])
    ra, dec = sky.position_angles(sky.position_vectors(*stars[:2]) @ axes)
    motion = sky.motion_components(ra, dec, sky.motion_vectors(*stars[[0, 1, 3, 4]]) @ axes)
    return np.column_stack([ra, dec, stars[2], *motion])


def sites(count: int, rng: Generator) -> dict[str, Floats]:
    """About `count` centres, by kind. An edge or corner of wide pixels is one of all finer ones."""
    share = max(count // 10, 1)

    def on_pixels(count: int, along: Floats | float) -> Floats:
        pixels = rng.choice(768, count, replace=False)
        ra, dec = healpix.healpix_to_lonlat(pixels, 8, dx=along, dy=0, order="nested")
        return np.column_stack([ra.deg, dec.deg])

    return {
        "pole": np.array([[0, 90.0], [0, -90]]),
        "RA 0": np.column_stack([np.zeros(share), rng.uniform(-80, 80, share)]),
        "base corner": np.array([[45, 0], [90, 41.8103], [180, -41.8103]]),
        "corner": on_pixels(2 * share, 0),
        "edge": on_pixels(2 * share, rng.random(2 * share)),
        "anywhere": galaxy(4 * share, rng)[:, :2],
    }


def write_stars(stars: Floats, numbers: Indices, path: Path) -> None:
    starfold.io.write(Table({"source_id": FIRST_ID + numbers} | as_catalog(stars)), path)
