"""What one field shows of its clusters."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Column, Table

from starfold import sky
from starfold._atomic import replacing
from starfold._parameters import integer
from starfold._types import Floats, Indices
from starfold.distributed.search._fields import LAYERS, Field, fields_around
from starfold.distributed.search._stars import Stars
from starfold.io._sentinels import MASKED
from starfold.io.columns import UNITS
from starfold.workflows import cluster_catalog
from starfold.workflows._fit import make_estimator
from starfold.workflows._methods import METHODS

#: In half-member radii. Plummer's profile has 94% of its stars within the first.
_WHOLE, _ROOMY = 4, 7
#: A recentred field has at least so many other stars, and at most so many tiles' worth.
_FIELD_STARS, _MOST_TILES = 3000, 10
_MOST_STEPS = 4


class View(NamedTuple):
    """A cluster as one field sees it."""

    field: Field
    significance: float
    center: tuple[float, float]
    #: In degrees; half of the members lie within it.
    radius: float
    #: Whether it lies well inside the field.
    is_whole: bool
    rows: Indices
    probabilities: Floats


@dataclass(frozen=True)
class Finder:
    """Finds the clusters in a field as `cluster_catalog` does."""

    columns: list[str]
    astrometry: dict[str, int]
    parameters: dict[str, Any]
    tile_size: int

    @property
    def smallest(self) -> int:
        return integer("min_cluster_size", self.parameters["min_cluster_size"], 2)

    @property
    def fewest(self) -> int:
        """The stars that a field needs."""
        return max(self.smallest, integer("min_samples", self.parameters["min_samples"] or 1, 1))

    @classmethod
    def checked(
        cls, columns: list[str], astrometry: dict[str, int], given: dict[str, Any], tile_size: int
    ) -> Finder:
        parameters = make_estimator(METHODS, "hdbscan", given)[1]
        parameters.pop("n_jobs", None)  # The workers are the threads.
        if parameters["cluster_selection_method"] != "significance":
            raise ValueError("a search needs cluster_selection_method=significance")
        finder = cls(columns, astrometry, parameters, tile_size)
        integer("tile_size", tile_size, 10 * finder.fewest)
        finder._fit(np.random.default_rng(0).random((min(2 * finder.fewest, 9999), len(columns))))
        return finder

    def look(self, field: Field, folder: Path) -> list[View]:
        stars = _distinct(Stars.open(folder, field.layer).read(field.ranges()))
        if len(stars) < self.fewest:
            return []
        rows, values = stars[:, 1].astype(np.int64), stars[:, 2:]
        model, views = self._fit(values), []
        for label, significance in enumerate(model.cluster_significance_):
            members = np.flatnonzero(model.labels_ == label)
            own = {quantity: values[members, i] for quantity, i in self.astrometry.items()}
            if field.layer and not _is_clear_of(LAYERS[field.layer], own["parallax"]):
                continue
            center = sky.mean_position(own["ra"], own["dec"])
            radius = float(np.median(sky.separation(own["ra"], own["dec"], center)))
            is_whole = field.clearance(center) > _WHOLE * radius
            chances = model.probabilities_[members]
            views.append(
                View(field, significance, center, radius, is_whole, rows[members], chances)
            )
        return views

    def recenter(self, view: View, folder: Path) -> list[View]:
        """Look at a cluster that an edge cuts in a field of its own, widened until it is whole.

        What that field does not confirm was made by the edge.
        """
        views = [view]
        for _ in range(_MOST_STEPS):
            if view.is_whole or (field := self._own_field(view, folder)) == view.field:
                break
            views = [found for found in self.look(field, folder) if _are_same(found, view)]
            if not views:
                break
            view = max(views, key=lambda found: len(found.rows))
        return views

    def _own_field(self, view: View, folder: Path) -> Field:
        stars, members = Stars.open(folder, view.field.layer), len(view.rows)
        chosen = view.field
        for field in fields_around(view.field.layer, view.center):
            count = stars.count(field.ranges())
            if count > max(_MOST_TILES * self.tile_size, 4 * members):
                break
            chosen = field
            is_wide = field.clearance(view.center) > _ROOMY * view.radius
            if is_wide and count > members + _FIELD_STARS:
                break
        return chosen

    def _fit(self, values: Floats) -> Any:
        # The values are in standard units, and their sentinels were judged over all rows.
        table = Table([Column(v, meta={MASKED: []}) for v in values.T], names=self.columns)
        for quantity, place in self.astrometry.items():
            table.columns[place].unit = UNITS[quantity]
        return cluster_catalog(table, self.columns, n_jobs=1, **self.parameters).model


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
    """A layer's limit cuts some clusters, and piles up the far field's errors."""
    low, middle, high = np.percentile(parallaxes, [25, 50, 75])
    return bool(middle - least > 2.5 * (high - low))


def _are_same(a: View, b: View) -> bool:
    return 2 * len(np.intersect1d(a.rows, b.rows)) > min(len(a.rows), len(b.rows))


def save_views(views: list[View], path: Path) -> None:
    figures = [(*v.field, v.significance, *v.center, v.radius, v.is_whole) for v in views]
    members = [np.column_stack([view.rows, view.probabilities]) for view in views]
    with replacing(path) as draft:
        np.savez(draft, *members, figures=np.array(figures))


def load_views(path: Path) -> list[View]:
    views = []
    with np.load(path) as kept:
        for i, (*field, sigma, ra, dec, radius, is_whole) in enumerate(kept["figures"].tolist()):
            rows, chances = kept[f"arr_{i}"].T
            seen = Field(*map(int, field)), sigma, (ra, dec), radius, bool(is_whole)
            views.append(View(*seen, rows.astype(np.int64), chances.copy()))
    return views
