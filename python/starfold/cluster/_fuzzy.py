"""Clusters that share their rows."""

from __future__ import annotations

import warnings
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from starfold import _core
from starfold._input import is_lazy, naming_gaps
from starfold._observations import in_memory, read_to_fit
from starfold._parameters import integer, real
from starfold._state import optional, shape, within
from starfold._types import Data, Floats
from starfold.cluster._centers import CenterEstimator
from starfold.graph import minimum_spanning_tree

_COMPARED_ROWS = 500


class FuzzyCMeans(CenterEstimator):
    """Fuzzy c-means: every row belongs to every cluster, by a membership that falls with distance.

    Parameters
    ----------
    n_clusters : int, default=8
    m : float, default=2.0
        The fuzzifier, above 1 and up to 100. Near 1 the result is k-means; raising it shares each
        row more evenly. Many columns need a low value, or the centres run together.
    init, max_iter, verbose, random_state, n_jobs
        As in `KMeans`.
    n_init : int or "auto", default="auto"
        The starts, of which the best is kept. "auto" is 2 for k-means++, and otherwise 10. Every
        second start is from random rows, as k-means++ can leave a centre on an outlier.
    tol : float, default=1e-8
        Stop once the centres' squared moves add up to less than this times the columns' mean
        variance.

    Attributes
    ----------
    cluster_centers_, labels_, n_iter_, n_features_in_, feature_names_in_
        As in `KMeans`. A row's label is the cluster of its highest membership.
    memberships_ : ndarray of shape (n_samples, n_clusters)
        Each row adds up to 1.
    partition_coefficient_ : float
        The mean sum of a row's squared memberships: from 1 / n_clusters, up to 1 if they are crisp.
    n_distinct_ : int
        The centres that have not run together with an earlier one. A warning says if any has.
    objective_ : float
        The weighted sum of membership to the power m times squared distance, which the fit lowers.

    Examples
    --------
    >>> model = FuzzyCMeans(2, init=[[0], [9]]).fit([[0], [1], [9], [10]])
    >>> model.predict_proba([[5], [0.5]]).round(2).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """

    partition_coefficient_: float
    objective_: float
    n_distinct_: int
    n_iter_: int
    memberships_: Annotated[Floats, shape("rows", None), optional]
    _m: Annotated[float, within(1)]

    def __init__(
        self,
        n_clusters: int = 8,
        m: float = 2.0,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-8,
        verbose: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. A weight counts as that many copies of its row."""
        clusters, m = integer("n_clusters", self.n_clusters), real("m", self.m)
        steps, tol = integer("max_iter", self.max_iter), real("tol", self.tol)
        rows, columns = read_to_fit(self, X, check=False, sample_weight=sample_weight)
        points, weights = rows.points, rows.weights
        start = self._start(points, columns, random_restarts=10, guided_restarts=2)
        with naming_gaps(X), self._execution() as execution:
            centers, objective, coefficient, steps = _core.fuzzy_cmeans(
                points, clusters, m, start, steps, tol, weights, execution
            )
            centers = centers.reshape(clusters, -1)
            points = in_memory(rows, _COMPARED_ROWS).points
            memberships = _core.fuzzy_memberships(points, centers, m, execution)
            labels = _core.nearest_centers(points, centers, execution)
        memberships = memberships.reshape(-1, clusters)
        distinct = _count_distinct(centers, memberships)
        if distinct < clusters:
            warnings.warn(
                f"the {clusters} centres have run together into {distinct}: lower m or n_clusters, "
                "unless X has too few distinct rows",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._set_fit(
            columns,
            n_distinct_=distinct,
            _m=m,
            cluster_centers_=centers,
            labels_=labels,
            memberships_=memberships,
            partition_coefficient_=coefficient,
            objective_=objective,
            n_iter_=steps,
        )
        if is_lazy(X):
            self.labels_, self.memberships_ = self.predict(X), self.predict_proba(X)
        return self

    def predict_proba(self, X: Data) -> Floats:
        """Each row's membership of each cluster."""
        points = self._read_new(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            memberships = _core.fuzzy_memberships(points, self._centers(), self._m, execution)
        return memberships.reshape(len(points), -1)


def _count_distinct(centers: Floats, memberships: Floats) -> int:
    """Two neighbouring centres are one if rows' memberships of them agree to a percent."""
    if len(centers) == 1:
        return 1
    pairs = minimum_spanning_tree(centers, n_jobs=1)[0].T
    first, second = memberships[:: len(memberships) // _COMPARED_ROWS + 1].T[pairs]
    alike = np.abs(first - second).sum(axis=1) < 0.01 * first.sum(axis=1)
    return len(centers) - int(alike.sum())
