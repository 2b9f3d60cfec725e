"""The hierarchy that comes of merging the nearest groups, in SciPy's format."""

from __future__ import annotations

import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._execution import Execution
from starfold._input import Distances, as_numbers
from starfold._metrics import Metric, make_search
from starfold._parameters import choice, flag
from starfold._types import Data, Floats, Points

METHODS = ("single", "complete", "average", "weighted", "ward", "centroid", "median")


class Pairs(NamedTuple):
    """The distances between all pairs of `rows` objects: condensed, or a flattened square."""

    values: Points
    rows: int


def as_points_or_pairs(rows: Points | Distances) -> Points | Pairs:
    if not isinstance(rows, Distances):
        return rows
    if rows.offsets is not None:
        raise TypeError("sparse distances are not supported: a hierarchy needs those of all pairs")
    if rows.shape[0] != rows.shape[1]:
        raise ValueError(f"precomputed distances must be square, but have shape {rows.shape}")
    return Pairs(rows.values, rows.shape[0])


def _read_condensed(y: Data) -> Pairs:
    values = as_numbers(y, "y")
    rows = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if rows * (rows - 1) != 2 * len(values):
        raise ValueError(
            f"y has one dimension, so it must hold the n (n - 1) / 2 distances between n objects, "
            f"but it has {len(values)} values. y.reshape(-1, 1) makes them one column of rows"
        )
    return Pairs(values, rows)


def _is_vector(y: Data) -> bool:
    """A table has one dimension too, but it has named columns."""
    if isinstance(y, (list, tuple)):
        return len(y) > 0 and np.ndim(y[0]) == 0
    return getattr(y, "ndim", 0) == 1 and not getattr(y.dtype, "names", None)


def linkage(
    y: Data,
    method: str = "single",
    metric: Metric = "euclidean",
    optimal_ordering: bool = False,
    *,
    boxsize: ArrayLike | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Floats:
    """Merge the two nearest groups until one is left, as `scipy.cluster.hierarchy.linkage` does.

    Parameters
    ----------
    y : array, table or data frame of shape (n_samples, n_features), or array of one dimension
        The rows, or their condensed distances as `scipy.spatial.distance.pdist` gives them.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
        From rows, single, Ward, centroid and median linkage take linear memory. The others store
        every distance. The last three are for Euclidean distances only.
    metric : str or callable, default="euclidean"
        As in `NearestNeighbors`; "precomputed" takes a square matrix. Not used with condensed
        distances.
    optimal_ordering : bool, default=False
        Must be False. SciPy's `optimal_leaf_ordering` accepts the result.
    boxsize, n_jobs, verbose
        As in `NearestNeighbors`.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        Row i holds the two nodes that make node ``n_samples + i``, their distance, and the number
        of rows in it. Nodes below `n_samples` are the rows.

    Raises
    ------
    MemoryError
        Before any work, if the distances would not fit.

    Examples
    --------
    >>> linkage([[0.0], [5.0], [1.0]], "average").tolist()
    [[0.0, 2.0, 1.0, 2.0], [1.0, 3.0, 4.5, 3.0]]
    """
    choice("method", method, METHODS)
    if flag("optimal_ordering", optimal_ordering):
        raise ValueError(
            "optimal_ordering=True is not supported; "
            "pass the result to scipy.cluster.hierarchy.optimal_leaf_ordering"
        )
    condensed = _is_vector(y)
    search = make_search("precomputed" if condensed else metric, boxsize, "auto")
    data = _read_condensed(y) if condensed else as_points_or_pairs(read_rows(y, search)[0])
    if _looks_like_distances(data) and str(metric) != "precomputed":
        warnings.warn(
            'y looks like a matrix of distances, but is taken as rows; pass metric="precomputed"',
            stacklevel=2,
        )
    with Execution(n_jobs, verbose) as execution:
        return _core.linkage(data, method, search, execution)


def _looks_like_distances(data: object) -> bool:
    if not isinstance(data, np.ndarray) or data.shape != (len(data), len(data)) or len(data) < 3:
        return False
    hollow = not data.diagonal().any() and data.any()
    return bool(hollow and data.min() >= 0 and np.allclose(data, data.T, atol=0))
