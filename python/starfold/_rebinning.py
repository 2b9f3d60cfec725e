"""How the pixels of spectra overlap the bins of another grid."""

from __future__ import annotations

import numpy as np

from starfold._types import Floats, Points

#: A step this many times both the mean step and those beside it is a hole, as between detectors.
_HOLE = 10


def pixel_edges(centers: Floats) -> tuple[Floats, Floats]:
    """The lower and upper end of each pixel of each row; NaN for padding."""
    steps = np.diff(centers, axis=1)
    is_padding = np.isnan(centers)
    mixed = (steps <= 0).any(axis=1) & (steps >= 0).any(axis=1)
    if mixed.any() or (is_padding[:, :-1] > is_padding[:, 1:]).any():
        raise ValueError("each spectrum's wavelengths must rise or fall steadily, with no gap")
    padded = np.pad(steps, [(0, 0), (1, 1)], constant_values=np.nan)
    sizes = np.abs(padded)
    counts = np.maximum(centers.shape[1] - 1 - is_padding.sum(axis=1, keepdims=True), 1)
    usual = np.fmax(
        np.fmax(sizes[:, :-2], sizes[:, 2:]), np.nansum(sizes, 1, keepdims=True) / counts
    )
    padded[:, 1:-1][sizes[:, 1:-1] > _HOLE * usual] = np.nan
    before, after = padded[:, :-1], padded[:, 1:]  # At an end, a pixel is symmetric.
    first = centers - np.where(np.isnan(before), after, before) / 2
    second = centers + np.where(np.isnan(after), before, after) / 2
    return np.minimum(first, second), np.maximum(first, second)


class Overlaps:
    """Every piece that a pixel shares with a bin, for a block of spectra or for all alike."""

    def __init__(self, lows: Floats, highs: Floats, grid: Floats) -> None:
        middles = (grid[:-1] + grid[1:]) / 2
        edges = np.r_[2 * grid[0] - middles[0], middles, 2 * grid[-1] - middles[-1]]
        self._widths, self._rows = np.diff(edges), len(lows)
        width, lows, highs = lows.shape[1], lows.ravel(), highs.ravel()
        first = np.maximum(edges.searchsorted(lows, "right") - 1, 0)
        counts = np.maximum(np.minimum(edges.searchsorted(highs), len(grid)) - first, 0)
        self._pixels = pixels = np.repeat(np.arange(len(lows)), counts)
        bins = np.arange(len(pixels)) + np.repeat(first + counts - counts.cumsum(), counts)
        self._lengths = np.minimum(highs[pixels], edges[bins + 1]) - np.maximum(
            lows[pixels], edges[bins]
        )
        self._bins = bins + pixels // width * len(grid)

    def means(self, flux: Points, least: float) -> tuple[Floats, Floats]:
        """Each bin's mean flux and covered width, both NaN if under `least` of it is covered."""
        pieces = self._pieces(flux)
        widths = self._sums(np.where(np.isnan(pieces), 0, self._lengths))
        widths[widths < least * (1 - 1e-9) * self._widths] = np.nan
        return self._sums(pieces) / widths, widths

    def errors(self, sigmas: Points, widths: Floats) -> Floats:
        return np.asarray(np.sqrt(self._sums(self._pieces(sigmas) ** 2)) / widths)

    def _pieces(self, cells: Points) -> Floats:
        """The integral over each piece, with a row for each use of this geometry."""
        uses = cells.reshape(len(cells) // self._rows, -1)
        return np.asarray(uses.take(self._pixels, axis=1) * self._lengths)

    def _sums(self, pieces: Floats) -> Floats:
        size = self._rows * len(self._widths)
        bins = self._bins + size * np.arange(len(pieces))[:, None]
        known = np.where(np.isnan(pieces), 0, pieces)
        sums = np.bincount(bins.ravel(), known.ravel(), size * len(pieces))
        return sums.astype(np.float64, copy=False).reshape(-1, len(self._widths))
