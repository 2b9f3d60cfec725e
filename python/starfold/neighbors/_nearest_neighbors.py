"""The estimator for repeated neighbour queries."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MetricEstimator
from starfold._execution import Execution
from starfold._input import Distances, as_column, join_rows
from starfold._lengths import in_row_units
from starfold._metrics import KeptRows, Metric, given_metric, make_search
from starfold._parameters import choice, integer, real
from starfold._state import size
from starfold._types import Data, Floats, Indices, Points
from starfold.neighbors._knn import nearest, within

_MODES = ("connectivity", "distance")


class NearestNeighbors(MetricEstimator):
    """Exact k-nearest and radius queries, and their sparse graphs.

    In each query, `X=None` means the fitted rows, none being its own neighbour.

    Parameters
    ----------
    n_neighbors : int, default=5
        The default for `kneighbors`.
    radius : float, default=1.0
        The default for `radius_neighbors`; inclusive.
    algorithm : {"auto", "kd_tree", "ball_tree", "brute"}, default="auto"
        Changes the speed, never the answer. "ball_tree" uses the kd-tree.
    leaf_size : int, default=30
        For scikit-learn's signature only: leaves are sized to the CPU's vectors.
    metric : str or callable, default="minkowski"
        "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "seuclidean",
        "mahalanobis", "cosine", "correlation", "haversine" or "precomputed". Haversine takes
        (latitude, longitude) in radians, or with units, and gives radians. Precomputed takes dense
        or sparse distances to the fitted rows. "canberra", "braycurtis", "hamming", "jaccard",
        "nan_euclidean" and a function of two rows take time and memory quadratic in the rows.
    p : float, default=2
        The power of the Minkowski metric, from 1 to infinity.
    metric_params : dict, optional
        "p" and the weights "w" for Minkowski; the variances "V" for "seuclidean"; the covariance
        "V" or its inverse "VI" for Mahalanobis; or a function's keywords. "V" is by default that
        of the fitted rows.
    n_jobs : int, optional
        Threads. By default all allowed cores.
    boxsize : float or array of shape (n_features,), optional
        The sides of a periodic box; 0 for a column that does not wrap.
    verbose : bool, default=False
        Show a progress bar on work that takes over a second.

    Attributes
    ----------
    effective_metric_ : str
    effective_metric_params_ : dict
    n_samples_fit_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = NearestNeighbors(n_neighbors=2).fit([[0.0], [1.0], [3.0]])
    >>> model.kneighbors([[2.5]], return_distance=False).tolist()
    [[2, 1]]
    """

    effective_metric_: Metric
    effective_metric_params_: dict[str, Any]
    n_samples_fit_: Annotated[int, size("rows")]
    _rows: KeptRows

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Index a copy of the rows of `X`."""
        search = make_search(self.metric, self.boxsize, self.algorithm, self.p, self.metric_params)
        integer("leaf_size", self.leaf_size, 1)
        if self.n_neighbors is not None:
            integer("n_neighbors", self.n_neighbors, 1)
        rows, columns = read_rows(X, search)
        with self._execution() as execution:
            if isinstance(rows, Distances):
                _core.validate_square(rows, execution)
                cache = {}
            else:
                cache = {"index": _core.NeighborIndex(rows, search, execution)}
        self._set_fit(
            columns,
            _search=search,
            _rows=rows.copy(),
            n_samples_fit_=rows.shape[0],
            effective_metric_=given_metric(search)[0],
            effective_metric_params_=given_metric(search)[1],
        )
        self._cache = cache
        return self

    def kneighbors(
        self, X: Data = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest fitted rows, nearest first and ties in row order.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
        """
        k = integer("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)
        with self._execution() as execution:
            distances, indices = nearest(*self._operands(X, execution), k, execution)
        return (distances, indices) if return_distance else indices

    def radius_neighbors(
        self,
        X: Data = None,
        radius: Data = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Find the fitted rows within a radius: in row order, or by distance with `sort_results`.

        `radius` is one for all queries, or one for each.

        Returns
        -------
        distances : ndarray of shape (n_queries,), of arrays
            Only with `return_distance`.
        indices : ndarray of shape (n_queries,), of arrays
        """
        distances, indices, offsets = self._within(X, radius, sort_results)
        rows = _core.split_rows(indices, offsets)
        return (_core.split_rows(distances, offsets), rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Data = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Return `kneighbors` as a CSR matrix of shape (n_queries, n_samples_fit_).

        It holds ones, or with `mode="distance"` the distances; a stored zero is an edge.
        """
        choice("mode", mode, _MODES)
        distances, indices = self.kneighbors(X, n_neighbors)
        offsets = np.arange(0, indices.size + 1, indices.shape[1])
        return self._graph(distances.ravel(), indices.ravel(), offsets, mode)

    def radius_neighbors_graph(
        self,
        X: Data = None,
        radius: Data = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """Return `radius_neighbors` as a CSR matrix, like that of `kneighbors_graph`."""
        choice("mode", mode, _MODES)
        return self._graph(*self._within(X, radius, sort_results), mode)

    def _operands(
        self, X: Data, execution: Execution
    ) -> tuple[_core.NeighborIndex | Distances, Points | Distances | None]:
        if X is None:
            self._fitted_columns()
        queries = None if X is None else self._read_queries(X)
        if isinstance(self._rows, Distances):
            return self._rows, queries
        return self._index(self._rows, execution), queries

    def _within(self, X: Data, radius: Data, sort: bool) -> tuple[Floats, Indices, Indices]:
        columns = self._fitted_columns()
        given = join_rows(self.radius if radius is None else radius)
        radii = in_row_units("radius", given, columns, self._search)
        if not np.ndim(radii):
            radii = real("radius", radii)
        reach = as_column(radii, "radius", max(np.size(radii), 1))
        with self._execution() as execution:
            return within(*self._operands(X, execution), reach, bool(sort), execution)

    def _graph(self, distances: Floats, indices: Indices, offsets: Indices, mode: str) -> Any:
        from scipy.sparse import csr_array, csr_matrix

        if mode == "connectivity":
            distances.fill(1)
        container = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
        return container((distances, indices, offsets), (len(offsets) - 1, self.n_samples_fit_))
