"""From a catalogue's columns of single numbers to points whose distances mean something."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from astropy.table import Table

from starfold._input import Matrix, unit_of
from starfold._state import Sizes, require
from starfold._types import Data, Floats
from starfold.io._missing import mask_values, sentinels_of
from starfold.io.columns import column_values, find_astrometry, select_columns
from starfold.io.errors import error_values, find_errors, first_of
from starfold.preprocessing import ColumnScaler
from starfold.workflows._noise import correlation_matrices, drop_values_without_errors
from starfold.workflows._prepared import (
    Axes,
    Mask,
    Names,
    NoUsableRowsError,
    Preparation,
    Prepared,
    Scaler,
    SkyAxes,
    as_table,
    full_enough,
    require_rows,
    weighed_rows,
)
from starfold.workflows._projection import Projection, turned_columns

#: In scaled units: about the spacing of a map's nodes. Without it the best measured columns, such
#: as positions, would decide a chi-squared alone.
_ERROR_FLOOR = 0.2

Cells = dict[str, Floats]


@dataclass
class ColumnPreparation(Preparation):
    """Sets incomplete rows aside, turns the sphere and scales the columns."""

    #: The unit of each column. The astrometric ones are always read in standard units.
    units: dict[str, str]
    astrometry: dict[str, str]
    #: The error columns, or "auto", if the points are to have errors.
    errors: Names
    weights: str | None
    gaps: float
    projection: Projection
    scaler: Scaler | None
    axes: Axes
    sky_axes: SkyAxes
    #: The greatest size of a fitted row's coordinate along those axes.
    reach: float
    #: The sentinels of the fitted columns, which a short table would not give away.
    missing: dict[str, list[str]] = field(default_factory=dict)

    def apply(self, table: Data) -> Prepared:
        table = as_table(table)
        quantities = {name: quantity for quantity, name in self.astrometry.items()}
        names = select_columns(
            table, [first_of(table, [name]) or quantities.get(name, name) for name in self.units]
        )
        found = dict(zip(self.units, names, strict=True))
        for fitted, sentinels in self.missing.items():
            if name := found.get(fitted) or first_of(table, [fitted]):
                mask_values(table, name, sentinels)
        values, sigmas, used = _read(table, names, self.errors, self.gaps)
        require_rows(used := used & weighed_rows(table, self.weights), 1)
        values, sigmas = _rows(values, used), _rows(sigmas, used)
        coordinates = self.projection(self._as_fitted(table, values))
        prepared = self._finish(
            Prepared(self, table, names, used, coordinates, values=values), sigmas
        )
        offsets = np.abs(np.nan_to_num(coordinates[:, self.sky_axes])).max(axis=1, initial=0)
        if np.median(offsets) > self.reach:
            warnings.warn(
                "most rows lie outside the field that the model was fitted to; a model for other "
                "fields must leave the positions out of its columns",
                stacklevel=3,
            )
        return prepared

    def covariances(self, prepared: Prepared, errors: Names = None) -> Floats:
        """S R S', with R the correlations, and S the shifts that the errors make."""
        table, used = prepared.table, prepared.used
        found = find_errors(table, prepared.columns, errors or self.errors or "auto")
        shifts = np.stack(self._shifts(prepared, _rows(error_values(table, found), used)), axis=2)
        return np.asarray(shifts @ correlation_matrices(table, list(found), used) @ shifts.mT)

    def _finish(self, unscaled: Prepared, sigmas: Cells) -> Prepared:
        points = self.scaler.transform(unscaled.points) if self.scaler else unscaled.points
        if not self.errors:
            return replace(unscaled, points=points)
        floor = _ERROR_FLOOR if self.scaler else 0
        return replace(unscaled, points=points, errors=np.hypot(self._sum(unscaled, sigmas), floor))

    def _sum(self, prepared: Prepared, sigmas: Cells) -> Floats:
        """The standard deviation along each axis."""
        return np.asarray(np.hypot.reduce(self._shifts(prepared, sigmas), initial=0))

    def _shifts(self, prepared: Prepared, sigmas: Cells) -> list[Floats]:
        """How far the error in each column moves each point. One in RA is along the sky."""
        table, values = prepared.table, prepared.values
        ra, dec = map(find_astrometry(table, prepared.columns).get, ("ra", "dec"))
        if ra in sigmas and dec:
            sigmas = sigmas | {ra: sigmas[ra] / np.cos(np.radians(values[dec]))}
        signs = dict.fromkeys(sigmas, np.ones(1))
        if dec in sigmas:  # A step that would pass the pole is taken backwards.
            sigmas = sigmas | {dec: np.minimum(sigmas[dec], 90)}
            signs[dec] = np.where(values[dec] + sigmas[dec] > 90, -1.0, 1.0)
        steps = ({name: values[name] + signs[name] * sigmas[name]} for name in sigmas)
        start, *ends = (
            self.projection(self._as_fitted(table, values | moved)) for moved in [{}, *steps]
        )
        scales = self.scaler.scale_ if self.scaler else 1
        return [
            sign[:, None] * np.nan_to_num(end - start) / scales
            for sign, end in zip(signs.values(), ends, strict=True)
        ]

    def _as_fitted(self, table: Table, values: Cells) -> Cells:
        """The values under the fitted names, and in the fitted units."""
        return {
            fitted: Matrix(cells[:, None], [name], [unit_of(table[name])])
            .in_units([unit] if unit else None)
            .astype(np.float64, copy=False)
            .ravel()
            for (fitted, unit), (name, cells) in zip(
                self.units.items(), values.items(), strict=True
            )
        }

    def _check_state(self, sizes: Sizes) -> None:
        require({*self.projection.names} <= self.units.keys(), "it projects unknown columns")
        require(self.axes == self.projection.axes(), "its axes are not those of its projection")


def prepare_columns(
    table: Table,
    names: list[str],
    errors: Names,
    weights: str | None,
    gaps: float,
    scaler: ColumnScaler | None,
) -> Prepared:
    """Fit the preparation to the rows that are usable."""
    values, sigmas, used = _read(table, names, errors, gaps)
    require_rows(used := used & weighed_rows(table, weights), 2)
    values, sigmas = _rows(values, used), _rows(sigmas, used)
    astrometry = find_astrometry(table, names)
    units = {name: "" if name in astrometry.values() else unit_of(table[name]) for name in names}
    projection = Projection.fit(values, astrometry)
    axes, sky_axes = projection.axes(), projection.sky_axes()
    coordinates = projection(values)
    reach = (
        float(np.nanmax(np.abs(coordinates[:, sky_axes]), initial=0))
        if projection.center
        else np.inf
    )
    steps = ColumnPreparation(
        units, astrometry, errors, weights, gaps, projection, None, axes, sky_axes, reach
    )
    read = [*names, *(find_errors(table, list(sigmas), errors).values() if errors else ())]
    steps.missing = {name: found for name in read if (found := sentinels_of(table[name]))}
    unscaled = Prepared(steps, table, names, used, coordinates, values=values)
    if scaler:
        noise = steps._sum(unscaled, sigmas) if scaler.method == "errors" else None
        if noise is not None:
            noise[:, sky_axes] = 0  # A cluster is millions of errors across on the sky.
        vectors = [[i for i, a in enumerate(axes) if a == b] for b in axes if axes.count(b) > 1]
        steps.scaler = scaler.set_params(groups=vectors[::3]).fit(unscaled.points, X_err=noise)
        for name in dict.fromkeys(axes[i] for i in scaler.tied_columns_):
            warnings.warn(
                f"most of column {name!r} is one value, so it is scaled by the rows that differ",
                stacklevel=4,
            )
    return steps._finish(unscaled, sigmas)


def _read(table: Table, names: list[str], errors: Names, gaps: float) -> tuple[Cells, Cells, Mask]:
    """The values, their errors, and which rows are usable."""
    values = column_values(table, names)
    sigmas = error_values(table, find_errors(table, names, errors)) if errors else {}
    drop_values_without_errors(values, sigmas)
    present = {name: ~np.isnan(column) for name, column in values.items()}
    if not gaps and (empty := [name for name, cells in present.items() if not cells.any()]):
        raise NoUsableRowsError(f"column {empty[0]!r} has no values")
    turned = list(turned_columns(find_astrometry(table, names)).values())
    if turned[1:]:  # Turning the sphere takes both of a pair, and for motions the position too.
        placed = present[turned[0]] & present[turned[1]]
        present |= {name: placed & present[name] for name in turned}
    return values, sigmas, full_enough(np.array(list(present.values())).T, gaps)


def _rows(columns: dict[Any, Floats], used: Mask) -> dict[Any, Floats]:
    return columns if used.all() else {key: cells[used] for key, cells in columns.items()}
