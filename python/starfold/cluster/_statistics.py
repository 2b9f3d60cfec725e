"""Statistics of a column over groups of rows."""

from __future__ import annotations

import numpy as np

from starfold._input import refusing_overflow
from starfold._parameters import choice
from starfold._types import Floats, Indices

_QUANTILES = {"min": 0.0, "median": 0.5, "max": 1.0}


@refusing_overflow("values or sample_weight")
def by_group(
    values: Floats, groups: Indices, count: int, statistic: str, weights: Floats | None
) -> Floats:
    """One figure for each of `count` groups, leaving out NaN and rows in group -1.

    A weight counts as that many copies of its row. A group with no rows has a count and a sum of
    0, and is otherwise NaN.
    """
    choice("statistic", statistic, ["mean", "std", "count", "sum", *_QUANTILES])
    weights = np.ones(len(values)) if weights is None else weights
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative")
    used = (groups >= 0) & ~np.isnan(values) & (weights > 0)
    values, groups, weights = values[used], groups[used], weights[used]

    def total(cells: Floats | float) -> Floats:
        return np.bincount(groups, weights * cells, count).astype(np.float64)

    if statistic in _QUANTILES:
        return _quantile(values, groups, weights, total(1.0), _QUANTILES[statistic])
    if statistic in ("count", "sum"):
        return total(1.0 if statistic == "count" else values)
    with np.errstate(invalid="ignore"):
        mean = total(values) / total(1.0)
        return (
            mean
            if statistic == "mean"
            else np.sqrt(total((values - mean[groups]) ** 2) / total(1.0))
        )


def _quantile(
    values: Floats, groups: Indices, weights: Floats, totals: Floats, share: float
) -> Floats:
    """Midway between the last value with at most `share` of the weight below it, and the first."""
    order = np.lexsort((values, groups))
    values, groups = values[order], groups[order]
    # Each group's shares add up to 1, so that no group's weights swamp another's.
    running = np.cumsum(weights[order] / totals[groups])
    filled, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    last = first + sizes - 1
    middle = np.append(0, running[last[:-1]]) + share if len(filled) else running
    ends = [
        np.clip(np.searchsorted(running, middle + slack), first, last) for slack in (-1e-9, 1e-9)
    ]
    ends = {0.0: [first, first], 1.0: [last, last]}.get(share, ends)
    result = np.full(len(totals), np.nan)
    result[filled] = values[ends[0]] / 2 + values[ends[1]] / 2
    return result
