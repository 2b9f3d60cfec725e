"""Nearest neighbours as one function call."""

from __future__ import annotations

from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_queries, read_rows
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import make_search
from starfold._parameters import integer
from starfold._types import Data, Floats, Indices, Points


def knn(
    X: Data,
    k: int,
    queries: Data = None,
    *,
    metric: str = "euclidean",
    boxsize: ArrayLike | None = None,
    algorithm: str = "auto",
    n_jobs: int | None = None,
    verbose: bool = False,
) -> tuple[Floats, Indices]:
    """Find the exact k nearest rows of `X`.

    Parameters
    ----------
    X : array, table or data frame of shape (n_samples, n_features)
        The rows to search among.
    k : int
        How many neighbours to find.
    queries : array, table or data frame of shape (n_queries, n_features), optional
        The rows to search from. By default those of `X`, none being its own neighbour.
    metric, boxsize, algorithm, n_jobs, verbose
        As in `NearestNeighbors`.

    Returns
    -------
    distances : ndarray of shape (n_queries, k)
        Nearest first.
    indices : ndarray of shape (n_queries, k)
        Rows of `X`; equally distant ones come in row order.

    Examples
    --------
    >>> distances, indices = knn([[0.0], [1.0], [3.0]], 1)
    >>> indices.ravel().tolist(), distances.ravel().tolist()
    ([1, 0, 1], [1.0, 1.0, 2.0])
    """
    search = make_search(metric, boxsize, algorithm)
    k = integer("k", k, 1)
    rows, columns = read_rows(X, search)
    others = None if queries is None else read_queries(queries, search, columns, "knn")
    with Execution(n_jobs, verbose) as execution:
        if isinstance(rows, Distances):
            return nearest(rows, others, k, execution)
        return nearest(_core.NeighborIndex(rows, search, execution), others, k, execution)


def nearest(
    fitted: _core.NeighborIndex | Distances,
    queries: Points | Distances | None,
    k: int,
    execution: Execution,
) -> tuple[Floats, Indices]:
    if isinstance(queries, Distances):
        distances, indices = _core.nearest(queries, False, k, execution)
    elif isinstance(fitted, Distances):
        distances, indices = _core.nearest(fitted, True, k, execution)
    else:
        distances, indices = fitted.nearest(queries, k, execution)
    return distances.reshape(-1, k), indices.reshape(-1, k)


def within(
    fitted: _core.NeighborIndex | Distances,
    queries: Points | Distances | None,
    radius: float,
    by_distance: bool,
    execution: Execution,
) -> tuple[Floats, Indices, Indices]:
    """The distances, indices and offsets of a graph in compressed sparse rows."""
    if isinstance(queries, Distances):
        return _core.within(queries, False, radius, by_distance, execution)
    if isinstance(fitted, Distances):
        return _core.within(fitted, True, radius, by_distance, execution)
    return fitted.within(queries, radius, by_distance, execution)
