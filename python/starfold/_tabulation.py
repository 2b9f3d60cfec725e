"""Tables of every pair of rows, for the metrics and kernels that have no quicker way."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from starfold import _core
from starfold._execution import Execution
from starfold._input import Distances, as_distances
from starfold._metrics import TABULATED, Search, given_metric
from starfold._types import Floats, Points


def tabulate(search: Search, queries: Points | None = None) -> Distances:
    """The distances to the fitted rows from `queries`, or from each other."""
    (metric, parameters), fitted = given_metric(search), search["rows"]
    if callable(metric):
        return as_distances(call_on_pairs(metric, parameters, fitted, queries), "the metric")
    rows, columns = (
        np.asarray(side, np.float64) for side in (fitted if queries is None else queries, fitted)
    )
    with Execution(1) as execution:
        table = _core.dissimilarities(rows, columns, TABULATED.index(metric), execution)
    return Distances(table, (len(rows), len(columns)))


def call_on_pairs(
    function: Callable[..., float],
    parameters: Mapping[str, Any] | None,
    fitted: Points,
    queries: Points | None = None,
) -> Floats:
    """Call a symmetric function on each query and fitted row, or once on each two fitted ones."""
    # Copies, as the function may write to its arguments.
    columns, rows = fitted.copy(), (fitted if queries is None else queries).copy()
    table = np.empty((len(rows), len(columns)))
    for i, row in enumerate(rows):
        first = i if queries is None else 0
        values = map(partial(function, row, **(parameters or {})), columns[first:])
        table[i, first:] = np.fromiter(values, np.float64)
        table[i, :first] = table[:first, i] if first else ()
    return table
