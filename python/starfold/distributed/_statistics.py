"""What fits need of lazy rows besides the core's own passes: samples, quantiles and scatters."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from starfold import _core
from starfold._execution import Execution
from starfold._input import refuse_tiny
from starfold._observations import Observations
from starfold._types import Floats, Indices, Points
from starfold.decomposition._linear import Sums
from starfold.distributed._parts import Parts, join

Score = Callable[[Points, Execution], Floats]

_BINS = 1 << 14


def sample(parts: Parts, size: int, seed: int = 0) -> Observations:
    """About `size` rows, drawn by weight, with the weights that they stand for; or all the rows."""
    total = sum(summary.weight for summary in parts.summaries)
    if not total:
        raise ValueError("sample_weight is zero for every row; some weights must be non-zero")
    rate = size / total if len(parts) > size else None
    return parts.reduce(partial(_draw, rate, seed), _join_rows)


def _draw(rate: float | None, seed: int, number: int, rows: Observations, _: object) -> Any:
    if rate is None:
        return rows
    tickets = np.random.default_rng([seed, number]).random(len(rows.points))
    drawn = tickets < rate * (1 if rows.weights is None else rows.weights)
    return rows._replace(
        points=rows.points[drawn],
        weights=None if rows.weights is None else np.maximum(rows.weights[drawn], 1 / rate),
        errors=None if rows.errors is None else rows.errors[drawn],
    )


def _join_rows(first: Observations, second: Observations) -> Observations:
    pairs = zip(first, second, strict=True)
    return Observations._make(join(a, b) if isinstance(a, np.ndarray) else a for a, b in pairs)


def quantile(parts: Parts, score: Score, share: float) -> float:
    """That of all the rows' scores, which lie from -1 to 0, exactly.

    One pass counts them in bins, and a second fetches those in the bins that hold the answer.
    """
    below = np.cumsum(parts.reduce(partial(_count_scores, score), np.add))
    place = share * (len(parts) - 1)
    ranks = np.array([np.floor(place), np.ceil(place)])
    low, high = np.searchsorted(below, ranks, "right")
    found = parts.reduce(partial(_scores_between, score, low, high), join)
    values, counts = found[np.argsort(found[:, 0])].T
    passed = np.cumsum(counts) + (below[low - 1] if low else 0)
    lower, upper = values[np.searchsorted(passed, ranks, "right")]
    return float(lower + (upper - lower) * (place - ranks[0]))


def _bins(scores: Floats) -> Indices:
    return ((scores + 1) * (_BINS - 1)).astype(np.int64)


def _count_scores(score: Score, _: int, rows: Observations, execution: Execution) -> Any:
    return np.bincount(_bins(score(rows.points, execution)), minlength=_BINS)


def _scores_between(
    score: Score, low: int, high: int, _: int, rows: Observations, execution: Execution
) -> Floats:
    bins = _bins(scores := score(rows.points, execution))
    return np.column_stack(np.unique(scores[(bins >= low) & (bins <= high)], return_counts=True))


def scatter(parts: Parts) -> Sums:
    """The core's Scatter, from one reading of the rows, none of which are kept."""
    return parts.reduce(_scatter, merge_scatters)


def _scatter(_: int, rows: Observations, execution: Execution) -> Sums:
    refuse_tiny(rows.points, 1e-150)
    return _core.add_to_scatter(rows.points, (0, np.empty(0), np.empty(0)), execution)


def merge_scatters(first: Sums, second: Sums) -> Sums:
    return _core.merge_scatters(first, second, Execution(1))
