"""Finding the clusters in a tile, and looking again at those that it leaves in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Column, Table

from starfold import sky
from starfold._parameters import integer
from starfold._types import Floats
from starfold.distributed.search._fields import LAYERS, Field, fields_around, islands
from starfold.distributed.search._stars import Stars
from starfold.distributed.search._views import Look, View
from starfold.io._sentinels import MASKED
from starfold.io.columns import UNITS
from starfold.workflows import cluster_catalog
from starfold.workflows._fit import make_clusterer

#: In half-member radii. Plummer's profile has 94% of its stars within the first.
_WHOLE, _ROOMY = 4, 6
#: A cluster's own field has at least so many other stars, and at most so many tiles' worth.
_FIELD_STARS, _MOST_TILES = 3000, 10
_MOST_STEPS = 5


class Finder:
    """Clusters fields as `cluster_catalog` does. The parameters are checked at once."""

    def __init__(
        self, columns: list[str], astrometry: dict[str, int], given: dict[str, Any], tile_size: int
    ) -> None:
        self._columns, self._astrometry = columns, astrometry
        self.parameters = parameters = make_clusterer("hdbscan", given)[1]
        parameters.pop("n_jobs", None)  # The workers are the threads.
        if parameters["cluster_selection_method"] != "significance":
            raise ValueError("a search needs cluster_selection_method=significance")
        self.smallest = integer("min_cluster_size", parameters["min_cluster_size"], 2)
        if parameters["min_samples"] is None:
            parameters["min_samples"] = self.smallest
        #: The stars that a field needs.
        self.fewest = max(self.smallest, integer("min_samples", parameters["min_samples"], 1))
        self.tile_size = integer("tile_size", tile_size, 10 * self.fewest)
        self._fit(np.random.default_rng(0).random((2 * self.fewest, len(columns))), self.smallest)

    def scan(self, tile: Field, folder: Path) -> Look:
        """A group that is a few members short may have lost them to an edge, or to chance."""
        return self._look(tile, Stars.open(folder, tile.layer), self.smallest - self.smallest // 5)

    def recenter(self, view: View, folder: Path) -> Look:
        """Look at a cluster in a field of its own, which is widened until it holds all of it.

        What that field does not confirm is dropped.
        """
        stars, views = Stars.open(folder, view.field.layer), []
        # A field with fewer stars than the tile would allow for less searching than was done.
        least = min(stars.count(view.field.ranges()), self.tile_size)
        for step in range(_MOST_STEPS):
            field = self._own_field(view, stars, least)
            if step and field == view.field:
                break
            views = [v for v in self._look(field, stars, self.smallest).views if _are_same(v, view)]
            if not views or (view := max(views, key=lambda found: len(found.rows))).is_settled:
                break
        return Look(views, 1)

    def _own_field(self, view: View, stars: Stars, least: int) -> Field:
        chosen, members = view.field, len(view.rows)
        for field in fields_around(view.field.layer, view.center):
            count = stars.count(field.ranges())
            if count > max(_MOST_TILES * self.tile_size, 4 * members):
                break
            chosen, is_full = field, count >= max(least, members + _FIELD_STARS)
            if is_full and field.clearance(view.center) > _ROOMY * view.radius:
                break
        return chosen

    def _look(self, field: Field, stars: Stars, smallest: int) -> Look:
        if len(found := _distinct(stars.read(field.ranges()))) < self.fewest:
            return Look([], 0)
        numbers = islands(found[:, 0].astype(np.int64))
        large = np.flatnonzero(np.bincount(numbers) >= self.fewest)
        patches = (found[numbers == number] for number in large)
        return Look([v for own in patches for v in self._views(field, own, smallest)], len(large))

    def _views(self, field: Field, stars: Floats, smallest: int) -> Iterator[View]:
        rows, values = stars[:, 1].astype(np.int64), stars[:, 2:]
        model = self._fit(values, smallest)
        for label, significance in enumerate(model.cluster_significance_):
            members = np.flatnonzero(model.labels_ == label)
            own = {quantity: values[members, i] for quantity, i in self._astrometry.items()}
            if field.layer and not _is_clear_of(LAYERS[field.layer], own["parallax"]):
                continue
            center = sky.mean_position(own["ra"], own["dec"])
            radius = float(np.median(sky.separation(own["ra"], own["dec"], center)))
            is_settled = len(members) >= self.smallest and field.clearance(center) > _WHOLE * radius
            chances = model.probabilities_[members]
            yield View(field, significance, center, radius, is_settled, rows[members], chances)

    def _fit(self, values: Floats, smallest: int) -> Any:
        # The values are in standard units, and their sentinels were judged over all rows.
        units = {place: UNITS[quantity] for quantity, place in self._astrometry.items()}
        columns = [Column(v, unit=units.get(i), meta={MASKED: []}) for i, v in enumerate(values.T)]
        options: dict[str, Any] = self.parameters | {"min_cluster_size": smallest, "n_jobs": 1}
        table = Table(columns, names=self._columns, copy=False)
        return cluster_catalog(table, self._columns, **options).model


def _distinct(stars: Floats) -> Floats:
    """In an order that their values decide, and without the repeats that overlapping files have."""
    if len(stars) < 2:
        return stars
    stars = stars[stars[:, 2].argsort()]
    is_tie = stars[1:, 2] == stars[:-1, 2]
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    stars[tied] = stars[tied[np.lexsort([stars[tied, 1], *stars[tied, :1:-1].T])]]
    is_repeat = (stars[tied, 2:] == stars[tied - 1, 2:]).all(axis=1) & (tied > 0)
    return np.delete(stars, tied[is_repeat], axis=0)


def _is_clear_of(least: float, parallaxes: Floats) -> bool:
    """A layer's limit cuts some clusters, and the far field's errors pile up against it."""
    low, middle, high = np.percentile(parallaxes, [25, 50, 75])
    return bool(middle - least > 2.5 * (high - low))


def _are_same(a: View, b: View) -> bool:
    return 2 * len(np.intersect1d(a.rows, b.rows)) > min(len(a.rows), len(b.rows))
