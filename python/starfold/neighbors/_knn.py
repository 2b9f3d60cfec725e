"""Nearest neighbours as one function call."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_queries, read_rows
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Metric, make_search
from starfold._parameters import choice, integer, real, seed
from starfold._types import Data, Floats, Indices, Points

_ALGORITHMS = ("auto", "kd_tree", "ball_tree", "brute", "approximate")


def knn(
    X: Data,
    k: int,
    queries: Data = None,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    boxsize: ArrayLike | None = None,
    algorithm: str = "auto",
    recall: float = 0.95,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> tuple[Floats, Indices]:
    """Find the k nearest rows of `X`: exactly, unless `algorithm` says otherwise.

    Parameters
    ----------
    X : array, table or data frame of shape (n_samples, n_features)
        The rows to search among.
    k : int
        How many neighbours to find.
    queries : array, table or data frame of shape (n_queries, n_features), optional
        The rows to search from. By default those of `X`, none being its own neighbour.
    metric, metric_params, boxsize, n_jobs, verbose
        As in `NearestNeighbors`.
    algorithm : {"auto", "kd_tree", "ball_tree", "brute", "approximate"}, default="auto"
        All but the last are exact. "approximate" is far faster for many rows of many columns; with
        `queries`, `boxsize` or precomputed distances, it is exact too.
    recall : float, default=0.95
        The least share of the true neighbours that "approximate" must find. It measures that on a
        sample of rows, and searches until it is met.
    random_state : int, RandomState, Generator or None, default=0
        Chooses that sample.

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
    approximate = choice("algorithm", algorithm, _ALGORITHMS) == "approximate"
    search = make_search(metric, boxsize, "auto" if approximate else algorithm, None, metric_params)
    k = integer("k", k, 1)
    rows, columns = read_rows(X, search)
    others = None if queries is None else read_queries(queries, search, columns, "knn")
    with Execution(n_jobs, verbose) as execution:
        if isinstance(rows, Distances):
            return nearest(rows, others, k, execution)
        if approximate and others is None:
            distances, indices = _core.approximate_knn(
                rows, k, search, real("recall", recall), seed(random_state), execution
            )
            return distances.reshape(-1, k), indices.reshape(-1, k)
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
    radii: Floats,
    by_distance: bool,
    execution: Execution,
) -> tuple[Floats, Indices, Indices]:
    """The distances, indices and offsets of a graph in compressed sparse rows."""
    if isinstance(queries, Distances):
        return _core.within(queries, False, radii, by_distance, execution)
    if isinstance(fitted, Distances):
        return _core.within(fitted, True, radii, by_distance, execution)
    return fitted.within(queries, radii, by_distance, execution)
