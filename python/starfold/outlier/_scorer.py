"""What turns an estimator into outlier scores, and the simplest case: the forest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np

from starfold._state import shape
from starfold._types import Floats, Indices, Points

_TREE_ROWS = 4096
_RANGE_ROWS = 20_000
_EDGE = 256  # One row in so many lies beyond each end of the range.


@dataclass
class Scorer(ABC):
    """Scores rows, higher if stranger, by one kind of estimator."""

    model: Any
    #: What it learns beside the model, in plain values and arrays.
    state: dict[str, Any] = field(default_factory=dict)
    #: The annotations of that state.
    kept: ClassVar[dict[str, Any]] = {}

    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        """The model's parameters for finding outliers among these rows."""
        return {}

    @abstractmethod
    def fit(self, points: Points, errors: Points | None, trim: float) -> Floats:
        """Fit the model, and return the rows' scores."""

    @abstractmethod
    def scores(self, points: Points, errors: Points | None) -> Floats: ...

    @abstractmethod
    def blame(self, points: Points, errors: Points | None) -> Floats:
        """For each cell, a weight that is not negative."""


class Isolation(Scorer):
    """A forest scores a value far beyond its rows like one at their edge. A cut would have set it
    apart with some chance at each level, so its path is shortened by that much."""

    kept: ClassVar = {"range": Annotated[Floats, shape(2, "dims")]}

    def defaults(self, points: Points, given: dict[str, Any]) -> dict[str, Any]:
        return {"max_samples": min(len(points), _TREE_ROWS)}

    def fit(self, points: Points, errors: Points | None, trim: float) -> Floats:
        self.model.fit(points)
        ordered = np.sort(points[spread(len(points), _RANGE_ROWS)].T).astype(np.float64)
        last = np.sum(~np.isnan(ordered), axis=1) - 1
        ends = np.column_stack([last // _EDGE, last - last // _EDGE])
        self.state["range"] = np.take_along_axis(ordered, ends, axis=1).T.copy()
        return self.scores(points, errors)

    def scores(self, points: Points, errors: Points | None) -> Floats:
        scores = -self.model.score_samples(points)
        rows, chances = self._chances(points)
        scores[rows] = self._shortened(scores[rows], chances.mean(axis=1))
        return np.asarray(scores)

    def blame(self, points: Points, errors: Points | None) -> Floats:
        blame = np.maximum(self.model.attributions(points), 0)
        rows, chances = self._chances(points)
        if len(rows):
            plain = -self.model.score_samples(points[rows])
            gains = np.log2(self._shortened(plain, chances.mean(axis=1)) / plain)
            blame[rows] += np.maximum(gains, 0)[:, None] * as_shares(chances)
        return np.asarray(blame)

    def _chances(self, points: Points) -> tuple[Indices, Floats]:
        """The rows beyond the range, and the chance that a cut in each column falls in between."""
        low, high = self.state["range"]
        rows = np.flatnonzero(((points < low) | (points > high)).any(axis=1))
        gaps = np.fmax(np.maximum(low - points[rows], points[rows] - high), 0)
        return rows, gaps / np.where(gaps > 0, gaps + (high - low), 1)

    def _shortened(self, scores: Floats, chances: Floats) -> Floats:
        usual = 2 * (np.log(max(self.model.max_samples_, 2)) + np.euler_gamma - 1)
        paths, chances = -usual * np.log2(scores), np.clip(chances, 1e-300, 1 - 1e-9)
        expected = -np.expm1(paths * np.log1p(-chances)) / chances
        return np.asarray(np.exp2(-expected / usual))


def spread(rows: int, most: int) -> Indices:
    """All the rows, or as many as are wanted, the same every time."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def as_shares(blame: Floats) -> Floats:
    """Make each row add up to 1, unless it is all 0."""
    totals = blame.sum(axis=1, keepdims=True)
    return np.asarray(blame / np.where(totals > 0, totals, 1))


def relative_squares(offsets: Floats) -> Floats:
    """The squares over the largest in their row, which can neither overflow nor all vanish."""
    sizes = np.nan_to_num(np.abs(offsets))
    largest = sizes.max(axis=1, keepdims=True)
    return np.asarray(np.square(sizes / np.where(largest > 0, largest, 1)))
