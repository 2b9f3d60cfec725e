"""k-means."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from starfold import _core
from starfold._input import is_lazy, naming_gaps
from starfold._observations import read_to_fit
from starfold._parameters import choice, flag, integer, real
from starfold._types import Data
from starfold.cluster._centers import CenterEstimator


class KMeans(CenterEstimator):
    """The centres that leave the least sum of squared distances, by Lloyd's steps.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable
        A callable takes `X`, `n_clusters` and `random_state`, and returns the centres.
    n_init : int or "auto", default="auto"
        The starts, of which the best is kept. "auto" is 1 for k-means++, and otherwise 10.
        Given centres are one start.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop once the centres' squared moves add up to less than this times the columns' mean
        variance. With 0, stop only when no row changes its cluster.
    verbose : bool, default=False
        Show a progress bar on long work.
    random_state : int, Generator, RandomState or None, default=None
    copy_x : bool, default=True
        Has no effect: the input is never changed.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both give the same answer, and the faster bounds are always used.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        In float64, whatever the input.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of squared distances to the nearest centres.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = KMeans(2, init=[[0], [9]]).fit([[0], [1], [9], [10]])
    >>> model.cluster_centers_.tolist(), model.predict([[8]]).tolist()
    ([[0.5], [9.5]], [1])
    """

    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool = False,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. A weight counts as that many copies of its row."""
        flag("copy_x", self.copy_x)
        choice("algorithm", self.algorithm, ["lloyd", "elkan"])
        clusters = integer("n_clusters", self.n_clusters)
        steps, tol = integer("max_iter", self.max_iter), real("tol", self.tol)
        rows, columns = read_to_fit(self, X, check=False, sample_weight=sample_weight)
        points, weights = rows.points, rows.weights
        start = self._start(points, columns, random_restarts=10)
        with naming_gaps(X), self._execution() as execution:
            centers, labels, inertia, sizes, steps = _core.kmeans(
                points, clusters, start, steps, tol, weights, execution
            )
        if (found := np.count_nonzero(sizes)) < clusters:
            warnings.warn(
                f"only {found} of {clusters} clusters have rows: X has too few distinct ones, "
                "or the fit stopped too soon",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._set_fit(
            columns,
            cluster_centers_=centers.reshape(clusters, -1),
            labels_=labels,
            inertia_=inertia,
            n_iter_=steps,
        )
        if is_lazy(X):
            self.labels_ = self.predict(X)
        return self
