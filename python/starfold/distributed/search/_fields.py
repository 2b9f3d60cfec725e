"""Patches of sky as sets of nested HEALPix cells, which have no seam, pole or corner."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from astropy import units

from starfold import sky
from starfold._types import Floats, Indices
from starfold.cluster import DBSCAN
from starfold.distributed._client import require

healpix = require("astropy_healpix")

#: Each layer holds the stars above a parallax, in mas. Near clusters are wide, and near stars few
#: enough for wide tiles.
LAYERS = (-np.inf, 1.5, 6.0)
#: A star's key is its cell of this level, 1.7 arcminutes wide.
KEY_LEVEL = 11
#: The levels of the widest tiles, 29 degrees, and of the narrowest, 14 arcminutes.
WIDEST, NARROWEST = 1, 8
#: A tile is 2**_DEPTH cells wide, without its margin.
_DEPTH = KEY_LEVEL - NARROWEST
#: How many times its usual size a tile may be, to keep a crowded cluster in one piece.
_CROWDING = 5
#: Islands are made of cells of 55 arcminutes, or of wider ones that hold so many stars.
_ISLAND_LEVEL, _NEVER_EMPTY = 6, 16
#: In widths of a cell: the centres of any two that touch are closer.
_NEIGHBORLY = 2.2


class Field(NamedTuple):
    """A layer's stars in a pixel, and in rings of cells around it that are `depth` levels finer."""

    layer: int
    level: int
    pixel: int
    depth: int
    rings: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self))

    def cells(self) -> Indices:
        cells = np.arange(self.pixel * 4**self.depth, (self.pixel + 1) * 4**self.depth)
        for _ in range(self.rings):
            with np.errstate(invalid="ignore"):  # Some corners have no eighth neighbour, but -1.
                around = healpix.neighbours(cells, 2 ** (self.level + self.depth), order="nested")
            cells = np.union1d(cells, around[around >= 0])
        return cells

    def ranges(self) -> Indices:
        """The keys at which its runs of cells start and stop, in turn."""
        cells = self.cells()
        return np.setxor1d(cells, cells + 1) << 2 * (KEY_LEVEL - self.level - self.depth)

    def clearance(self, center: tuple[float, float]) -> float:
        """The angle in degrees from a position in it to its edge."""
        level = self.level + self.depth
        beyond = np.setdiff1d(self._replace(rings=self.rings + 1).cells(), self.cells())
        ra, dec = healpix.healpix_to_lonlat(beyond, 2**level, order="nested")
        half_cell = healpix.nside_to_pixel_resolution(2**level).to_value("deg") / 2
        return float(sky.separation(ra.deg, dec.deg, center).min() - half_cell)


def keys_of(ra: Floats | float, dec: Floats | float) -> Indices:
    angles = np.mod(ra, 360) << units.deg, np.clip(dec, -90, 90) << units.deg
    return np.asarray(healpix.lonlat_to_healpix(*angles, 2**KEY_LEVEL, order="nested"))


def coarsened(keys: Indices, level: int) -> Indices:
    return keys >> 2 * (KEY_LEVEL - level)


def fields_around(layer: int, center: tuple[float, float]) -> Iterator[Field]:
    """Ever wider fields with a position in their middle cell, up to 27 degrees in radius."""
    key = keys_of(*center)
    for level in range(KEY_LEVEL, WIDEST + 2, -1):
        for rings in range(4, 8):
            yield Field(layer, level, int(coarsened(key, level)), 0, rings)


def islands(keys: Indices) -> Indices:
    """Number the patches of stars that degrees of empty sky part, as in a folder of cut-outs.

    Their motions differ, so each would pass for a cluster against the others.
    """
    for level in range(_ISLAND_LEVEL, -1, -1):
        counts = np.bincount(cells := coarsened(keys, level))
        if np.median(counts[pixels := np.flatnonzero(counts)]) >= _NEVER_EMPTY:
            break
    centers = np.column_stack(healpix.healpix_to_xyz(pixels, 2**level, order="nested"))
    reach = _NEIGHBORLY * healpix.nside_to_pixel_resolution(2**level).to_value("rad")
    counts[pixels] = DBSCAN(reach, min_samples=1, n_jobs=1).fit_predict(centers)
    return counts[cells]


def plan_tiles(census: Indices, size: int, fewest: int) -> list[Field]:
    """Cover the stars with tiles of at most about `size`, the fullest first.

    `census` holds each layer's count in each pixel of the narrowest tiles.
    """
    tiles: dict[tuple[int, int], tuple[float, Field]] = {}
    for layer, finest in enumerate(census):
        counts = [finest.reshape(12 * 4**level, -1).sum(1) for level in range(NARROWEST + 1)]
        pending = [(WIDEST, pixel) for pixel in range(12 * 4**WIDEST)]
        while pending:
            level, pixel = pending.pop()
            if not counts[level][pixel] or (level, pixel) in tiles:  # That one has these stars too.
                continue
            tile = Field(layer, level, pixel, _DEPTH, 1 if level < 6 else 2)
            stars, field_stars = _crowd(tile, counts)
            if level < NARROWEST and (field_stars > size or stars > _CROWDING * size):
                pending += [(level + 1, 4 * pixel + part) for part in range(4)]
            elif stars >= fewest or level > NARROWEST - _DEPTH:
                tiles[level, pixel] = -stars, tile
    return [tile for _, tile in sorted(tiles.values())]


def _crowd(tile: Field, counts: list[Indices]) -> tuple[float, float]:
    """Its stars, and how many it would hold if no cell were fuller than its median one.

    The margins of narrow tiles are finer than the census, so theirs are estimates.
    """
    counted = tile._replace(depth=min(tile.depth, NARROWEST - tile.level), rings=1)
    cells = counts[tile.level + counted.depth][counted.cells()]
    side, counted_side = (1 + 2 * field.rings / 2**field.depth for field in (tile, counted))
    share = (side / counted_side) ** 2
    return share * cells.sum(), share * np.median(cells[cells > 0]) * np.count_nonzero(cells)
