"""The centres and spreads of columns, with gaps left out and outliers clipped."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from starfold._types import Floats

_NORMAL_QUARTILES = 1.3489795003921634  # The interquartile range of a unit Gaussian.


def summarize_columns(
    cells: Floats, least: Floats, most: Floats, robust: bool, clip: float
) -> Floats:
    """Return rows of centres, scales, lower and upper bounds, and whether the quartiles are tied.

    Each row of `cells`, which is overwritten, is a column whose values span `least` to `most`.
    """
    if robust and clip == np.inf and len(cells) == 1:  # A long column, of which six ranks are read.
        places = np.array([1, 2, 3]) * (np.count_nonzero(~np.isnan(cells)) - 1)
        cells.partition(np.r_[places // 4, (places + 3) // 4])
    elif robust:
        cells.sort()  # Quartiles are then look-ups, and the kept cells a run.
    measure = _quartiles if robust else _moments
    kept, bounds = ~np.isnan(cells), np.full((2, len(cells)), [[-np.inf], [np.inf]])
    while True:
        centers, scales, tied = measure(cells, kept, least, most)
        if clip == np.inf:
            break
        reach = min(clip, 1e150) * scales / (_NORMAL_QUARTILES if robust else 1)
        bounds = np.clip([centers - reach, centers + reach], *bounds)
        inside = (cells >= bounds[0, :, None]) & (cells <= bounds[1, :, None])
        low = cells.min(axis=1, where=inside, initial=np.inf)
        high = cells.max(axis=1, where=inside, initial=-np.inf)
        # Clipping a column down to one value would leave it no scale.
        if not (narrowed := (low < high) & ((low > least) | (high < most))).any():
            break
        kept[narrowed], least[narrowed], most[narrowed] = (
            inside[narrowed],
            low[narrowed],
            high[narrowed],
        )
    return np.vstack([centers, scales, bounds, tied])


def _moments(cells: Floats, kept: NDArray[np.bool_], least: Floats, most: Floats) -> Floats:
    """From offsets between 0 and 1, whose squares cannot underflow, and are 0 if all are equal."""
    spans, counts = np.where(most > least, most - least, 1), _counts(kept)
    offsets, left_out = cells - least[:, None], ~kept
    offsets[left_out] = 0
    offsets /= spans[:, None]
    offsets -= (means := offsets.sum(axis=1) / counts)[:, None]
    offsets[left_out] = 0
    deviations = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / counts)
    return np.array([least + means * spans, deviations * spans, np.zeros(len(cells))])


def _quartiles(ordered: Floats, kept: NDArray[np.bool_], least: Floats, most: Floats) -> Floats:
    below, shares = np.divmod(np.outer([1, 2, 3], _counts(kept) - 1), 4)
    columns, below = np.arange(len(ordered)), below + kept.argmax(axis=1)
    lower, upper = ordered[columns, below], ordered[columns, below + (shares > 0)]
    first, medians, third = lower + (upper - lower) * (shares / 4)
    scales, tied = third - first, (third == first) & (most > least)
    for i in np.flatnonzero(tied):  # A typical differing row lands one unit away.
        offsets = np.abs(ordered[i, kept[i]] - medians[i])
        scales[i] = np.median(offsets[offsets > 0])
    return np.array([medians, scales, tied])


def _counts(kept: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.full(len(kept), kept.shape[1]) if kept.all() else np.asarray(kept.sum(axis=1))
