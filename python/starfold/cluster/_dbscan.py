"""Clusters of one density."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MetricEstimator
from starfold._input import Distances, as_weights, is_lazy, join_rows
from starfold._lengths import length
from starfold._metrics import Metric, Search, make_search
from starfold._parameters import choice, integer
from starfold._state import finite, shape, within
from starfold._types import Data, Indices, Points


class DBSCAN(ClusterMixin, MetricEstimator):
    """Exact density clusters, in memory linear in the rows whatever `eps` is.

    Core points within `eps` of each other share a cluster. Any other point joins its nearest core
    point within `eps`, so the partition does not depend on the order of the rows.

    A Dask array or data frame, or a `Catalog`, is clustered in tiles, with the same result. The
    fitted arrays are then Dask arrays, until `predict` or `save` first needs them in memory.

    Parameters
    ----------
    eps : float, Quantity or "auto", default=0.5
        The radius of a neighbourhood; inclusive. "auto" takes the radius that best recovers the
        significant clusters of `HDBSCAN`, whatever the weights; if there are none, all is noise.
    min_samples : int, default=5
        The points, or total weight, within `eps` that make a core point, itself included.
    metric : str or callable, default="euclidean"
        As in `NearestNeighbors`.
    metric_params, algorithm, leaf_size, p, n_jobs, boxsize, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters in the order of their first core rows; -1 is noise.
    eps_ : float
    core_sample_indices_ : ndarray of shape (n_core_samples,)
    components_ : ndarray of shape (n_core_samples, n_features)
        The core rows. For precomputed distances it has no columns, as they would be quadratic.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = DBSCAN(eps=1.5, min_samples=2).fit([[0], [1], [5], [9], [10]])
    >>> model.labels_.tolist(), model.predict([[8.2], [4.0]]).tolist()
    ([0, 0, -1, 1, 1], [1, -1])
    """

    labels_: Annotated[Indices, shape("rows"), within(-1, "rows-1")]
    core_sample_indices_: Annotated[Indices, shape("cores"), within(0, "rows-1")]
    components_: Annotated[Points, shape("cores", "coordinates"), finite]
    _eps: Annotated[float, within(0, np.inf)]

    def __init__(
        self,
        eps: float | str = 0.5,
        *,
        min_samples: int = 5,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. A weight counts as that many copies of its row."""
        search = make_search(self.metric, self.boxsize, self.algorithm, self.p, self.metric_params)
        min_samples = integer("min_samples", self.min_samples)
        integer("leaf_size", self.leaf_size, 1)
        if is_lazy(X) and self._goes_by_tiles(search):
            from starfold.distributed._dbscan import fit_partitions

            columns, state = fit_partitions(X, sample_weight, self.eps, min_samples, search)
            self._set_fit(columns, _search=search, **state)
            return self
        rows, columns = read_rows(X, search)
        weights = as_weights(sample_weight, rows.shape[0])
        with self._execution() as execution:
            if not isinstance(self.eps, str):
                eps = length("eps", self.eps, columns, search)
            elif isinstance(rows, Distances):
                raise ValueError(f"eps={self.eps!r} needs points, not precomputed distances")
            else:
                choice("eps", self.eps, ["auto"])
                eps = _core.automatic_eps(rows, min_samples, search, execution)
            labels, cores = _core.dbscan(rows, eps, min_samples, weights, search, execution)
        points = np.empty((len(labels), 0)) if isinstance(rows, Distances) else rows
        self._set_fit(
            columns,
            _search=search,
            _eps=eps,
            labels_=labels,
            core_sample_indices_=cores,
            components_=points.take(cores, axis=0),
        )
        return self

    @property
    def eps_(self) -> float:
        """The radius that the fit used."""
        check_is_fitted(self)
        return self._eps

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Cluster the rows of `X`, and return their labels."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Data) -> Indices:
        """Give each row the label of its nearest core point within `eps`, or -1."""
        queries = self._read_queries(X)
        if is_lazy(self.labels_):
            return self._in_memory().predict(X)
        cores = self.core_sample_indices_
        if len(cores) == 0:
            return np.full(queries.shape[0], -1)
        if "core_labels" not in self._cache:
            self._cache["core_labels"] = self.labels_[cores]
        core_labels = self._cache["core_labels"]
        with self._execution() as execution:
            if isinstance(queries, Distances):
                by_row = np.full_like(self.labels_, -1)
                by_row[cores] = core_labels
                return _core.dbscan_predict_precomputed(queries, by_row, self._eps, execution)
            index = self._index(self.components_, execution)
            return _core.dbscan_predict(index, core_labels, queries, self._eps, execution)

    def _goes_by_tiles(self, search: Search) -> bool:
        """Not if the radius or the metric is to be found from all the rows."""
        is_fitted = self.metric in ("seuclidean", "mahalanobis") and not self.metric_params
        return not (is_fitted or isinstance(self.eps, str) or search["metric"] == "precomputed")

    def _in_memory(self) -> DBSCAN:
        """The twin of a model that was fitted in tiles, with NumPy arrays."""
        if "twin" not in self._cache:
            twin = object.__new__(type(self))
            lazy = {name: join_rows(value) for name, value in vars(self).items() if is_lazy(value)}
            twin.__dict__ = vars(self) | lazy | {"_cache": {}}
            self._cache["twin"] = twin
        found: DBSCAN = self._cache["twin"]
        found.set_params(**self.get_params())
        return found

    def __getstate__(self) -> dict[str, Any]:
        if is_lazy(vars(self).get("labels_")):
            return self._in_memory().__getstate__()
        return super().__getstate__()
