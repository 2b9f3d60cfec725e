"""Clusters from splitting groups in two."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_points
from starfold._input import naming_gaps
from starfold._parameters import integer, seed
from starfold._state import Sizes, finite, require, shape, within
from starfold._types import Data, Floats, Indices, Points
from starfold.cluster._hierarchy import Hierarchy

_MOST_RESTARTS = 100_000


class DivisiveClustering(Hierarchy):
    """Clusters from splitting groups in two by 2-means, from the top down.

    The split that removes the most variance is made first. `fit` makes only those that `n_clusters`
    needs; the rest of the same tree is grown once, when `linkage_matrix_` or `cut` is first used.

    Parameters
    ----------
    n_clusters : int, default=2
    n_init : int, default=3
        Each split is the best of this many starts.
    random_state : int, RandomState or Generator, optional
    n_jobs, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters in the order of their first rows.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        As `linkage` returns it. A split's height is Ward's distance between its halves, or the
        height of the split above it if that is less.
    n_clusters_, n_leaves_, n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = DivisiveClustering(2, random_state=0).fit([[0], [1], [7], [9], [10]])
    >>> model.labels_.tolist(), model.cut(3).tolist(), model.predict([[5.0]]).tolist()
    ([0, 0, 1, 1, 1], [0, 0, 1, 2, 2], [1])
    """

    _points: Annotated[Points, shape("rows", "dims"), finite]
    _children: Indices
    _planes: Annotated[Floats, shape(None), finite]
    _restarts: Annotated[int, within(1, _MOST_RESTARTS)]
    _seed: int

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_init: int = 3,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Split the rows of `X` into `n_clusters` clusters."""
        clusters, restarts = (
            integer("n_clusters", self.n_clusters),
            integer("n_init", self.n_init, 1),
        )
        require(restarts <= _MOST_RESTARTS, f"n_init must be at most {_MOST_RESTARTS}")
        key = seed(self.random_state)
        points, columns = read_points(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            labels, children, planes = _core.divisive_clusters(
                points, clusters, restarts, key, execution
            )
        self._set_fit(
            columns,
            _points=points.copy(),
            _children=children,
            _planes=planes,
            _restarts=restarts,
            _seed=key,
            labels_=labels,
            n_clusters_=clusters,
            n_leaves_=len(labels),
        )
        return self

    def predict(self, X: Data) -> Indices:
        """Send each row down the splits, to the side of the nearer mean."""
        queries = self._read_new(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            return _core.divisive_predict(queries, self._children, self._planes, execution)

    @property
    def linkage_matrix_(self) -> Floats:  # type: ignore[override]
        check_is_fitted(self)
        cache = self._cache
        if "merges" not in cache:
            with self._execution() as execution:
                cache["merges"] = _core.divisive_linkage(
                    self._points, self._restarts, self._seed, execution
                )
        merges: Floats = cache["merges"]
        return merges

    def _check_state(self, sizes: Sizes) -> None:
        self.predict(np.zeros((1, sizes["dims"])))
