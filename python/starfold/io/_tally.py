"""What judging a column's sentinels takes, in a size that does not grow with the column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from starfold.io._sentinels import NEIGHBORS, USUAL, Counts, judge_levels

_DROPPED_BITS = 45  # Of a double's 52, which leaves 128 bins to an octave.


class Tally(NamedTuple):
    """Distinct values, and how many cells hold each.

    Those at the ends or near a usual sentinel are exact. The others only give the bulk's range, so
    each counts towards the least in its bin. Parts add up to the same, however they were cut.
    """

    levels: NDArray[Any]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, values: NDArray[Any]) -> Tally:
        return _thinned(*np.unique(values[np.isfinite(values)], return_counts=True))

    def plus(self, other: Tally) -> Tally:
        if not len(self.levels) or not len(other.levels):  # Its type would widen the other's.
            return self if len(self.levels) else other
        levels, places = np.unique(np.append(self.levels, other.levels), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts))
        return _thinned(levels, counts.astype(np.int64))

    def judge(self) -> tuple[Counts, Counts]:
        """The obvious sentinels, and the suspects that could be real."""
        return judge_levels(self.levels, self.counts) if len(self.levels) else ({}, {})


def _thinned(levels: NDArray[Any], counts: NDArray[np.int64]) -> Tally:
    wide = levels.astype(np.float64, copy=False)
    places = np.array(list({0, len(levels), *np.searchsorted(wide, USUAL).tolist()}))
    near = places[:, None] + np.arange(-2 * NEIGHBORS, 2 * NEIGHBORS + 2)
    bins, is_start = wide.view(np.int64) >> _DROPPED_BITS, np.ones(len(levels), bool)
    is_start[1:] = bins[1:] != bins[:-1]
    is_start[near[(near >= 0) & (near < len(levels))]] = True
    starts = np.flatnonzero(is_start)
    return Tally(levels[starts], np.add.reduceat(counts, starts))
