"""Tiles with margins, under any metric.

A row's coordinates here are its distances from a few pivots. By the triangle inequality none of
them differs between two rows by more than their distance, on the sphere or in a periodic box too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from starfold import _core
from starfold._execution import Execution
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points

#: Only the roots of these obey the triangle inequality.
_SQUARES = ("cosine", "correlation", "sqeuclidean")
_MOST_PIVOTS = 12
_SLACK = 1e-7  # For rounding, which is worst in an angle near 180 degrees.
_LEAST_GAIN = 0.15
_FINEST = 16  # No tile is cut that owns less than this fraction of the wanted size.

Mask = NDArray[np.bool_]


class Cut(NamedTuple):
    axis: int
    at: float
    below: Cut | int
    above: Cut | int


class Tiling:
    """Cuts a weighted sample in halves, until a tile with its margin holds about `size` rows.

    A row belongs to one tile, and lies in the margin of the others that are within `reach` of it.
    """

    def __init__(
        self, sample: Points, weights: Floats, size: float, reach: float, search: Search
    ) -> None:
        count = min(2 * sample.shape[1] + 2, _MOST_PIVOTS)
        self._pivots = sample[np.random.default_rng(0).integers(len(sample), size=count)]
        self._search, self._power = search, 0.5 if search["metric"] in _SQUARES else 1
        self._reach = reach**self._power
        self.count = 0
        self._root = self._grow(self._places(sample), weights, np.ones(len(sample), bool), size)

    def route(self, points: Points, steps: int) -> Iterator[tuple[int, Indices, Mask]]:
        """Each tile, the rows within `steps` reaches of it, and which of those it owns."""
        places, rows = self._places(points), np.arange(len(points))
        waiting = [(self._root, rows, np.ones(len(rows), bool))]
        while waiting:
            node, rows, owned = waiting.pop()
            if isinstance(node, int):
                yield node, rows, owned
            elif len(rows):
                sides = self._sides(places[node.axis, rows], node.at, steps)
                for child, (near, own) in zip(node[2:], sides, strict=True):
                    waiting.append((child, rows[near], (owned & own)[near]))

    def _places(self, points: Points) -> Floats:
        """One row for each pivot."""
        execution, places = Execution(None), np.empty((len(self._pivots), len(points)))
        index = _core.NeighborIndex(self._pivots, self._search, execution)
        distances, order = index.nearest(points, len(self._pivots), execution)
        shape = places.T.shape
        np.put_along_axis(places.T, order.reshape(shape), distances.reshape(shape), axis=1)
        return places**self._power

    def _sides(self, values: Floats, at: float, steps: int) -> list[tuple[Mask, Mask]]:
        """Below and above a cut: the rows that are near enough, and those that are there."""
        margin, below = steps * (self._reach + _SLACK * (self._reach + at)), values <= at
        return [(values <= at + margin, below), (values >= at - margin, ~below)]

    def _grow(self, places: Floats, weights: Floats, owned: Mask, size: float) -> Cut | int:
        total = weights.sum()
        if total > size and weights[owned].sum() > size / _FINEST:
            cuts = np.quantile(places[:, owned], 0.5, 1, method="inverted_cdf")
            options = [self._sides(*pair, 2) for pair in zip(places, cuts, strict=True)]
            larger = [max(weights @ near for near, _ in sides) for sides in options]
            axis = int(np.argmin(larger))
            if larger[axis] < (1 - _LEAST_GAIN) * total:
                below, above = (
                    self._grow(places[:, near], weights[near], (owned & own)[near], size)
                    for near, own in options[axis]
                )
                return Cut(axis, cuts[axis], below, above)
        self.count += 1
        return self.count - 1
