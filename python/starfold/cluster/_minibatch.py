"""k-means from batches of rows."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import Columns, read_points
from starfold._input import as_weights, naming_gaps
from starfold._parameters import flag, integer, real
from starfold._state import shape, within
from starfold._types import Data, Floats, Points
from starfold.cluster._centers import CenterEstimator, Start


class MiniBatchKMeans(CenterEstimator):
    """Approximate k-means from random batches, or from batches that arrive one by one.

    Parameters
    ----------
    n_clusters, init, verbose, random_state, n_jobs
        As in `KMeans`.
    max_iter : int, default=100
        The most passes over the rows.
    batch_size : int, default=1024
    compute_labels : bool, default=True
        Whether to label all rows at the end. If not, `inertia_` is an estimate.
    tol : float, default=0.0
        As in `KMeans`, for one batch; 0 turns this test off.
    max_no_improvement : int or None, default=10
        Stop after this many batches without a new low of the smoothed inertia.
    init_size : int or None, default=None
        The rows on which starts are seeded and compared; None is three batches.
    n_init : int or "auto", default="auto"
        The starts, of which only the best is run. "auto" is 1 for k-means++, and otherwise 3.
    reassignment_ratio : float, default=0.01
        Centres that have had less than this share of the busiest one's rows move to random rows.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_features_in_, feature_names_in_
        As in `KMeans`. After `partial_fit`, the labels and inertia are those of the last batch.
    n_iter_ : int
        The passes over the rows that `fit` began.
    n_steps_ : int
        The batches so far.

    Examples
    --------
    >>> model = MiniBatchKMeans(2, init=[[0], [9]]).partial_fit([[0], [9]])
    >>> model.partial_fit([[1], [10]]).cluster_centers_.tolist()
    [[0.5], [9.5]]
    """

    inertia_: float
    n_steps_: int
    _rows_since_reassignment: int
    _seed: int
    _counts: Annotated[Floats, shape("k"), within(0)]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: bool = False,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`, drawing them into batches by weight."""
        points, columns = read_points(X, check=False)
        with naming_gaps(X):
            self._train(points, columns, sample_weight, self._start(points, columns, 3), None)
        return self

    def partial_fit(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take one step, with `X` as its batch. The first batch also gives the start."""
        if hasattr(self, "cluster_centers_"):
            points, columns = self._read_new(X), self._columns
            if self.n_clusters != len(self._counts):
                raise ValueError("n_clusters has changed since the last batch; fit a new model")
            start = Start(False, None, 1, self._seed)
            centers = self._centers().ravel()
            progress = centers, self._counts, self.n_steps_, self._rows_since_reassignment
        else:
            points, columns = read_points(X)
            start, progress = self._start(points, columns, 3), (np.empty(0), np.empty(0), 0, 0)
        self._train(points, columns, sample_weight, start, progress)
        return self

    def _train(
        self,
        points: Points,
        columns: Columns,
        sample_weight: ArrayLike | None,
        start: Start,
        progress: tuple[Floats, Floats, int, int] | None,
    ) -> None:
        """Go on from `progress` by one step, or without it run a whole fit."""
        weights = as_weights(sample_weight, len(points))
        batch = min(integer("batch_size", self.batch_size, 1), len(points))
        patience = self.max_no_improvement
        with self._execution() as execution:
            centers, counts, steps, rows, inertia = _core.minibatch(
                points,
                progress,
                integer("n_clusters", self.n_clusters),
                start,
                3 * batch if self.init_size is None else integer("init_size", self.init_size),
                batch,
                integer("max_iter", self.max_iter),
                real("tol", self.tol),
                -1 if patience is None else integer("max_no_improvement", patience, 0),
                real("reassignment_ratio", self.reassignment_ratio),
                weights,
                execution,
            )
            centers = centers.reshape(len(counts), -1)
            state: dict[str, Any] = {"cluster_centers_": centers, "inertia_": inertia}
            if flag("compute_labels", self.compute_labels):
                state["labels_"], state["inertia_"] = _core.assign(
                    points, centers, weights, execution
                )
        if progress is None:
            state["n_iter_"] = -(-steps * batch // len(points))
        self._set_fit(
            columns,
            n_steps_=steps,
            _counts=counts,
            _rows_since_reassignment=rows,
            _seed=start.seed,
            **state,
        )
