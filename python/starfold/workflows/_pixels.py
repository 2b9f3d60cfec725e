"""From cells of spectra or images to points. Pixels share a unit, so need no scaling."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from astropy.table import Table

from starfold import spectra
from starfold._input import Matrix, as_numbers, unit_of
from starfold._state import Sizes, require
from starfold._types import Data, Floats, Points
from starfold.io.columns import select_columns, unit_factor
from starfold.io.errors import first_of
from starfold.preprocessing import ColumnScaler
from starfold.spectra import Spectra
from starfold.workflows._arrays import error_columns, main_array, read_pixels, read_wavelengths
from starfold.workflows._prepared import (
    Axes,
    Mask,
    Names,
    Preparation,
    Prepared,
    Scaler,
    SkyAxes,
    as_table,
    full_enough,
    require_rows,
    weighed_rows,
)


@dataclass
class PixelPreparation(Preparation):
    """Resamples, joins and normalises columns of pixels, and drops those that no fitted row had."""

    #: The unit of each column.
    units: dict[str, str]
    #: Each column's wavelengths and their unit, if they are known.
    grids: list[tuple[Floats, str] | None]
    errors: Names
    weights: str | None
    gaps: float
    normalize: str | None
    #: Which pixels are kept.
    live: Mask = field(default_factory=lambda: np.ones(0, bool))
    scaler: Scaler | None = None
    axes: Axes = field(default_factory=list)
    sky_axes: SkyAxes = field(default_factory=list)

    def apply(self, table: Data) -> Prepared:
        table, names = as_table(table), list(self.units)
        if len(names) == 1:  # Its name may be only that of an array in a file.
            names = [first_of(table, names) or main_array(table) or names[0]]
        names = select_columns(table, names)
        cells = self._join(self._read(table, names))
        if (width := cells.flux.shape[1]) != len(self.live):
            raise ValueError(f"a row has {width:,} pixels, but the model takes {len(self.live):,}")
        require_rows(used := self._usable(cells) & weighed_rows(table, self.weights), 1)
        return self._finish(table, names, used, self._kept(cells, used))

    def _read(self, table: Table, names: list[str]) -> list[Spectra]:
        errors = error_columns(table, names, self.errors) if self.errors else {}
        parts = []
        for name, unit, grid in zip(names, self.units.values(), self.grids, strict=True):
            part = Spectra(*read_pixels(table, name, errors.get(name)))
            if unit and unit_of(table[name]) not in ("", unit):
                part = _each(np.multiply, part, unit_factor(table, name, unit))
            if grid and (given := read_wavelengths(table, name)):
                part = _on_grid(part, _in_unit(*given, grid[1]), grid[0])
            parts.append(part)
        return parts

    def _join(self, parts: list[Spectra]) -> Spectra:
        cells = parts[0]
        if parts[1:]:
            flux, errors = zip(*parts, strict=True)
            cells = Spectra(np.hstack(flux), np.hstack(errors) if self.errors else None)
        return spectra.normalize(*cells, method=self.normalize) if self.normalize else cells

    def _usable(self, cells: Spectra) -> Mask:
        known = ~np.isnan(cells.flux)
        return full_enough(known if self.live.all() else known[:, self.live], self.gaps)

    def _kept(self, cells: Spectra, used: Mask) -> Spectra:
        is_whole = used.all() and self.live.all()
        return cells if is_whole else _each(np.ndarray.__getitem__, cells, np.ix_(used, self.live))

    def _finish(self, table: Table, names: list[str], used: Mask, cells: Spectra) -> Prepared:
        if self.scaler:
            errors = None if cells.errors is None else cells.errors / self.scaler.scale_
            cells = Spectra(self.scaler.transform(cells.flux), errors)
        return Prepared(self, table, names, used, *cells)

    def _check_state(self, sizes: Sizes) -> None:
        require(len(self.grids) == len(self.units) > 0, "each column must have its wavelengths")
        require(all(len(grid[0]) for grid in self.grids if grid), "a grid has no wavelengths")
        require(self.live.sum() == sizes["dims"], "its axes are not its live pixels")


def prepare_pixels(
    table: Table,
    names: list[str],
    errors: Names,
    weights: str | None,
    gaps: float,
    scaler: ColumnScaler | None,
    normalize: str | None,
    grid: Data,
) -> Prepared:
    """Fit the preparation to the rows that are usable."""
    grids = [_choose_grid(table, name, grid) for name in names]
    steps = PixelPreparation(
        {n: unit_of(table[n]) for n in names}, grids, errors, weights, gaps, normalize
    )
    cells = steps._join(parts := steps._read(table, names))
    steps.live = live = np.asarray(~np.isnan(cells.flux).all(axis=0))
    if not live.any():
        cause = "no level above zero to normalise by" if normalize else "no values"
        raise ValueError(f"column {names[0]!r} has {cause}")
    if not live.all():
        warnings.warn(
            f"{np.sum(~live):,} pixels have no value in any row, so are left out", stacklevel=4
        )
    used = steps._usable(cells)
    if not gaps and used.mean() < 0.5:
        raise ValueError(
            f"{np.sum(~used):,} of the {len(used):,} rows have missing pixels; pca takes them"
        )
    require_rows(used := used & weighed_rows(table, weights), 2)
    labels = [
        label
        for name, grid, part in zip(names, grids, parts, strict=True)
        for label in _labels(table, name, grid, part.flux.shape[1])
    ]
    steps.axes, cells = [labels[i] for i in np.flatnonzero(live)], steps._kept(cells, used)
    if scaler:
        noise = cells.errors if scaler.method == "errors" else None
        steps.scaler = scaler.fit(cells.flux, X_err=noise)
    return steps._finish(table, names, used, cells)


def _labels(table: Table, name: str, grid: tuple[Floats, str] | None, width: int) -> list[str]:
    """Each pixel's name, by its wavelength or else its place."""
    if grid:
        return [f"{name}@{wavelength:.6g}" for wavelength in grid[0].tolist()]
    places = np.ndindex(table[name].shape[1:] or width)
    return [f"{name}[{','.join(map(str, place))}]" for place in places]


def _choose_grid(table: Table, name: str, wanted: Data) -> tuple[Floats, str] | None:
    if not (found := read_wavelengths(table, name)):
        if wanted is not None:
            raise ValueError(f"found no wavelengths for {name!r}, such as wavelength or loglam")
        return None
    wavelengths, unit = found
    if wanted is not None:
        return as_numbers(wanted, "grid").astype(np.float64), unit_of(wanted) or unit
    if len(wavelengths) == 1:
        return wavelengths[0], unit
    grid = spectra.common_grid(wavelengths)
    warnings.warn(
        f"the spectra in {name!r} differ in their wavelengths, so are resampled to {len(grid):,} "
        f"from {grid[0]:.6g} to {grid[-1]:.6g}; --grid chooses others",
        stacklevel=5,
    )
    return grid, unit


def _in_unit(wavelengths: Floats, unit: str, wanted: str) -> Points:
    column = Matrix(wavelengths.reshape(-1, 1), ["wavelength"], [unit])
    return column.in_units([wanted]).reshape(wavelengths.shape)


def _on_grid(cells: Spectra, wavelengths: Points, grid: Floats) -> Spectra:
    if np.array_equal(wavelengths, [grid], equal_nan=True):
        return cells
    order = slice(None, None, -1 if grid[0] > grid[-1] else 1)
    moved = spectra.resample(wavelengths, cells.flux, grid[order], cells.errors)
    return _each(np.ndarray.__getitem__, moved, (..., order))


def _each(function: Any, cells: Spectra, argument: Any) -> Spectra:
    return Spectra(*(None if part is None else function(part, argument) for part in cells))
