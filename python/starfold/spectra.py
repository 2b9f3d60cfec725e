"""Making spectra comparable: on one grid and at one level, with their errors and gaps.

Each function takes one spectrum, an array with one in each row, or a list of them of any lengths.
Masked, NaN and infinite pixels are gaps, as are those with no finite error.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from starfold._input import as_numbers, join_rows, refusing_overflow, unit_of, without_infinities
from starfold._parameters import choice, integer, real
from starfold._rebinning import Overlaps, pixel_edges
from starfold._types import Data, Floats, Points

__all__ = ["Spectra", "common_grid", "normalize", "resample"]

_MOST_BINS = 10_000_000  # One wild wavelength must not fill the memory.
_BLOCK_CELLS = 1 << 16  # Small enough for the temporaries to stay in the cache.


class Spectra(NamedTuple):
    """Fluxes, with NaN in the gaps, and their standard deviations or None."""

    flux: Any
    errors: Any


@refusing_overflow("flux or errors")
def normalize(
    flux: Data, errors: Data = None, *, method: str = "median", window: int = 100
) -> Spectra:
    """Divide each spectrum, and its errors, by its own level.

    Parameters
    ----------
    flux : array-like of shape (n_spectra, n_pixels) or (n_pixels,)
    errors : array-like, optional
        Standard deviations: of the shape of `flux`, of one spectrum, or one number.
    method : {"median", "mean", "rms", "continuum"}, default="median"
        "continuum" joins the medians of runs of pixels by straight lines, which leaves only the
        narrow features.
    window : int, default=100
        The pixels in such a run.

    Returns
    -------
    Spectra
        Where the level is not above zero, they have gaps.

    Examples
    --------
    >>> [part.tolist() for part in normalize([2, 4, np.nan, 8], 1)]
    [[0.5, 1.0, nan, 2.0], [0.25, 0.25, nan, 0.25]]
    """
    method = choice("method", method, ["median", "mean", "rms", "continuum"])
    values, sigmas = _read(flux, errors)
    rows = np.atleast_2d(values)
    result = Spectra(np.empty_like(rows), None if sigmas is None else np.empty_like(rows))
    for block in _blocks(rows.shape):
        level = _level(rows[block].astype(np.float64), method, integer("window", window, 1))
        level[~(level > 0)] = np.nan
        result.flux[block] = rows[block] / level
        if sigmas is not None:
            result.errors[block] = np.atleast_2d(sigmas)[block] / level
    return _shaped(result, values.ndim, None)


@refusing_overflow("flux or errors")
def resample(
    wavelength: Data, flux: Data, grid: Data, errors: Data = None, *, min_coverage: float = 0.5
) -> Spectra:
    """Move spectra to another grid, so that the flux in any run of its bins is conserved.

    A bin takes the mean of the pixels that it overlaps, weighted by the overlaps. Pixels and bins
    end halfway between their centres, but no pixel reaches across a hole in the wavelengths.

    Parameters
    ----------
    wavelength : array-like of shape (n_pixels,) or (n_spectra, n_pixels)
        The pixels' centres, rising or falling. Rows may be padded at the end with NaN or zeros.
        Divide by ``1 + z`` for the rest frame.
    flux : array-like of shape (n_spectra, n_pixels) or (n_pixels,)
        A density, for each unit of wavelength.
    grid : array-like of shape (n_bins,)
        The new centres, rising. If it and `wavelength` have units, they may differ.
    errors : array-like, optional
        As in `normalize`, and independent. Bins that share a pixel come out correlated.
    min_coverage : float, default=0.5
        A bin is a gap if a smaller share of it is covered by pixels that have values.

    Returns
    -------
    Spectra
        In the unit of `flux`.

    Examples
    --------
    >>> resample([1, 2, 3, 4], [1, 3, 5, 5], [1.5, 3.5]).flux.tolist()
    [2.0, 5.0]
    """
    values, sigmas = _read(flux, errors)
    rows, centers = np.atleast_2d(values), _wavelengths(wavelength, unit_of(grid))
    bins = as_numbers(grid, "grid").astype(np.float64)
    if bins.ndim != 1 or len(bins) < 2 or np.isinf(bins).any() or not (np.diff(bins) > 0).all():
        raise ValueError("grid must be two or more finite wavelengths, rising")
    if centers.shape not in (rows.shape, (1, rows.shape[1])):
        raise ValueError(f"wavelength has shape {centers.shape}, but flux has {values.shape}")
    if not 0 < (least := real("min_coverage", min_coverage)) <= 1:
        raise ValueError(f"min_coverage must be above 0 and at most 1, but is {least}")
    shape = len(rows), len(bins)
    result = Spectra(
        np.empty(shape, rows.dtype), None if sigmas is None else np.empty(shape, rows.dtype)
    )
    shared = Overlaps(*pixel_edges(centers), bins) if len(centers) == 1 else None
    for block in _blocks((len(rows), max(rows.shape[1], len(bins)))):
        overlaps = shared or Overlaps(*pixel_edges(centers[block]), bins)
        result.flux[block], widths = overlaps.means(rows[block], least)
        if sigmas is not None:
            result.errors[block] = overlaps.errors(np.atleast_2d(sigmas)[block], widths)
    return _shaped(result, values.ndim, _unit(flux))


def common_grid(wavelength: Data, *, log: bool = False) -> Any:
    """Return an even grid over the wavelengths that all the spectra cover, at their median step.

    Parameters
    ----------
    wavelength : array-like of shape (n_spectra, n_pixels)
        As in `resample`.
    log : bool, default=False
        Make it even in the logarithm, that is, in velocity.
    """
    centers = np.log(_wavelengths(wavelength, "")) if log else _wavelengths(wavelength, "")
    lows, highs = np.fmin.reduce(centers, axis=1), np.fmax.reduce(centers, axis=1)
    steps = _medians(np.abs(np.diff(centers, axis=1)))
    low, high, step = np.fmax.reduce(lows), np.fmin.reduce(highs), _medians(steps)
    if not (step > 0 and high - low >= step):
        raise ValueError("the spectra have no wavelengths in common; give a grid")
    if (high - low) / max(_MOST_BINS, 10 * centers.shape[1]) > step:
        raise ValueError(f"the wavelengths span over {_MOST_BINS:,} of their steps; give a grid")
    grid = low + step * np.arange(int((high - low) / step + 1e-6) + 1)
    grid = np.exp(grid) if log else grid
    return grid << unit if (unit := _unit(wavelength)) else grid


def as_rows(data: Data, name: str) -> Points:
    """Read spectra, and pad those of different lengths with NaN."""
    is_list = isinstance(data, list | tuple) or getattr(data, "dtype", None) == np.dtype(object)
    if is_list and len(data) and np.ndim(data[0]) == 1 and len(set(map(len, data))) > 1:
        lengths, unit = np.array(list(map(len, data))), _unit(data[0])
        parts = [as_numbers(row.to(unit) if unit else row, name) for row in data]
        rows = np.full(
            (len(parts), lengths.max()), np.nan, np.result_type(*{p.dtype for p in parts})
        )
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = np.concatenate(parts)
        return rows
    return as_numbers(join_rows(list(data) if is_list else data), name)


def _unit(data: Data) -> Any:
    return getattr(data[0] if isinstance(data, list | tuple) and data else data, "unit", None)


def _read(flux: Data, errors: Data) -> tuple[Points, Points | None]:
    """With NaN in the gaps of both."""
    values = as_rows(flux, "flux")
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"flux must hold a spectrum, or one in each row, but has shape {values.shape}"
        )
    if errors is None:
        return without_infinities(values), None
    sigmas = as_rows(errors, "errors")
    if sigmas.shape not in (values.shape, values.shape[-1:], ()):
        raise ValueError(f"errors have shape {sigmas.shape}, but flux has {values.shape}")
    if _unit(errors) and _unit(flux):
        sigmas = sigmas * float(_unit(errors).to(_unit(flux)))
    known = np.isfinite(values) & np.isfinite(sigmas)
    if negative := np.count_nonzero(known & (sigmas < 0)):
        raise ValueError(f"{negative:,} errors are negative; mask those pixels")
    return np.where(known, values, np.nan), np.where(known, sigmas, np.nan)


def _wavelengths(wavelength: Data, unit: str) -> Floats:
    centers = np.atleast_2d(as_rows(wavelength, "wavelength")).astype(np.float64, copy=False)
    if centers.ndim != 2 or centers.shape[1] < 2:
        raise ValueError(f"wavelength must have two or more pixels, but has shape {centers.shape}")
    if np.isinf(centers).any():
        raise ValueError("wavelength has infinite values")
    is_padding = np.logical_and.accumulate(centers[:, ::-1] == 0, axis=1)[:, ::-1]
    factor = _unit(wavelength).to(unit) if unit and _unit(wavelength) else 1
    return np.where(is_padding, np.nan, centers * factor)


def _blocks(shape: tuple[int, ...]) -> list[slice]:
    step = max(_BLOCK_CELLS // shape[1], 1)
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def _shaped(result: Spectra, ndim: int, unit: Any) -> Spectra:
    parts = (part if part is None or ndim == 2 else part[0] for part in result)
    return Spectra(*(part << unit if unit and part is not None else part for part in parts))


def _level(rows: Floats, method: str, window: int) -> Floats:
    if method == "continuum":
        return _continuum(rows, window)
    if method == "median":
        return _medians(rows)[:, None]
    power, counts = 2 if method == "rms" else 1, np.maximum(np.isfinite(rows).sum(axis=1), 1)
    return np.asarray((np.nansum(rows**power, axis=1) / counts) ** (1 / power))[:, None]


def _medians(values: Floats) -> Floats:
    """Along the last axis, without the NaN, which sort last."""
    ordered, counts = np.sort(values), np.sum(~np.isnan(values), axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, i // 2, -1) for i in (counts - 1, counts))
    return np.asarray((low + high) / 2)[..., 0]


def _continuum(rows: Floats, window: int) -> Floats:
    """Straight lines through the medians of the runs, each at the middle of its own pixels."""
    (count, width), window = rows.shape, min(window, rows.shape[1])
    runs = np.pad(rows, [(0, 0), (0, -width % window)], constant_values=np.nan)
    pixels = np.arange(runs.size, dtype=float).reshape(runs.shape)
    levels, middles = (_medians(a.reshape(-1, window)) for a in (runs, pixels + 0 * runs))
    if not (known := ~np.isnan(levels)).any():
        return rows.copy()
    # One interpolation serves all rows, as none looks beyond its own first and last middle.
    ends = (f.reduce(middles.reshape(count, -1), 1, keepdims=True) for f in (np.fmin, np.fmax))
    return np.asarray(np.interp(np.clip(pixels[:, :width], *ends), middles[known], levels[known]))
