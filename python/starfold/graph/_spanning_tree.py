"""The minimum spanning tree of points."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._execution import Execution
from starfold._metrics import Metric, make_search
from starfold._parameters import integer
from starfold._types import Data, Floats, Indices


class SpanningTree(NamedTuple):
    """The edges of a tree, lightest first."""

    edges: Indices
    weights: Floats


def minimum_spanning_tree(
    X: Data,
    min_samples: int = 1,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    boxsize: ArrayLike | None = None,
    algorithm: str = "auto",
    n_jobs: int | None = None,
    verbose: bool = False,
) -> SpanningTree:
    """Find an exact minimum spanning tree of the rows, in linear memory.

    Parameters
    ----------
    X : array, table or data frame of shape (n_samples, n_features)
    min_samples : int, default=1
        Above 1, an edge weighs the mutual reachability of its ends, as in HDBSCAN: the largest of
        their distance and of the radii that hold `min_samples` rows, itself included, about each.
    metric, metric_params, boxsize, algorithm, n_jobs, verbose
        As in `NearestNeighbors`.

    Returns
    -------
    edges : ndarray of shape (n_samples - 1, 2)
        Pairs of rows, the lower first.
    weights : ndarray of shape (n_samples - 1,)
        Ascending. Infinite between the parts of disconnected precomputed distances.

    Examples
    --------
    >>> edges, weights = minimum_spanning_tree([[0.0], [5.0], [1.0]])
    >>> edges.tolist(), weights.tolist()
    ([[0, 2], [1, 2]], [1.0, 4.0])
    """
    search = make_search(metric, boxsize, algorithm, None, metric_params)
    count = integer("min_samples", min_samples)
    rows, _ = read_rows(X, search)
    with Execution(n_jobs, verbose) as execution:
        edges, weights = _core.minimum_spanning_tree(rows, count, search, execution)
    return SpanningTree(edges.reshape(-1, 2), weights)
