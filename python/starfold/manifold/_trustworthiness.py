"""Judging a map, as one function call."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._execution import Execution
from starfold._metrics import Metric, make_search
from starfold._parameters import integer, seed
from starfold._positions import read_positions
from starfold._types import Data


def trustworthiness(
    X: Data,
    X_embedded: Data,
    *,
    n_neighbors: int = 5,
    metric: Metric = "euclidean",
    boxsize: ArrayLike | None = None,
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> float:
    """Measure how far the neighbours on a map are also neighbours in the data.

    Each of a row's `n_neighbors` nearest on the map costs as many places as it ranks beyond
    `n_neighbors` in the data.

    Parameters
    ----------
    X : array, table or data frame of shape (n_samples, n_features)
        The data, or with `metric="precomputed"` their dense matrix of distances.
    X_embedded : array, table or data frame of shape (n_samples, n_components)
        The map, on which distances are Euclidean.
    n_neighbors : int, default=5
        Below half of `n_samples`.
    metric, boxsize
        For `X`, as in `NearestNeighbors`.
    sample_size : int or None, default=None
        Judge only this many random rows, each still ranked against all. The estimate is
        unbiased, and its time is linear in the rows, not quadratic.
    random_state : int, Generator, RandomState or None, default=None
        Draws that sample.
    n_jobs, verbose
        As in `NearestNeighbors`.

    Returns
    -------
    float
        1 if no neighbour on the map is false, and about 0.5 for a random map.

    Examples
    --------
    >>> line = [[0], [1], [3], [7], [15]]
    >>> trustworthiness(line, line, n_neighbors=1)
    1.0
    >>> trustworthiness(line, [[0], [1], [3], [7], [-2]], n_neighbors=1)
    0.8
    """
    search = make_search(metric, boxsize, "auto")
    neighbors = integer("n_neighbors", n_neighbors, 1)
    sample = 0 if sample_size is None else integer("sample_size", sample_size, 1)
    key = seed(random_state) if sample else 0
    rows, _ = read_rows(X, search)
    positions = read_positions("X_embedded", X_embedded)
    with Execution(n_jobs, verbose) as execution:
        return _core.trustworthiness(rows, positions, neighbors, sample, key, search, execution)
