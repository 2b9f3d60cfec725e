"""The isolation forest."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._estimator import Estimator
from starfold._execution import Execution
from starfold._input import is_lazy, naming_gaps
from starfold._observations import in_memory, read_to_fit
from starfold._parameters import choice, flag, integer, real, seed
from starfold._state import Sizes, finite, require, shape
from starfold._types import Data, Floats, Indices, Points
from starfold.outlier._offset import offset_for, outlier_share, signs

#: The fields of the core's IsolationOptions and IsolationTrees, in order.
Growth: TypeAlias = tuple[int, int, int, int, bool, int, Floats | None]
Trees: TypeAlias = tuple[
    Annotated[Floats, shape("dims"), finite],
    Annotated[Floats, shape("dims"), finite],
    Indices,
    NDArray[np.int32],
    NDArray[np.float32],
    NDArray[np.float32],
    NDArray[np.int32],
    NDArray[np.float32],
]

_AUTO_SAMPLES = 256
_OBLIQUE_COLUMNS = 8
_SAMPLE_CELLS = 1 << 25


class IsolationForest(OutlierMixin, Estimator):
    """Outliers, as the rows that random cuts set apart soonest.

    Masked and NaN cells are gaps, which make a row neither stranger nor more usual. No column's
    unit or offset matters.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees. More make the scores steadier.
    max_samples : "auto", int or float, default="auto"
        The rows drawn for each tree: 256, a number or a share. More resolve finer structure.
    contamination : "auto" or float, default="auto"
        The share of the fitted rows to flag, up to 0.5. "auto" flags scores below -0.5.
    max_features : int or float, default=1.0
        The columns drawn for each tree: a number or a share.
    bootstrap : bool, default=False
        Draw the rows with replacement.
    n_jobs : int, optional
        Threads. By default all allowed cores.
    random_state : int, RandomState, Generator or None, default=None
    verbose : bool or int, default=0
        Show a progress bar on work that takes over a second.
    warm_start : bool, default=False
        Keep the trees of the last fit, and add more until there are `n_estimators`.
    oblique : bool or int, default=False
        Cut along random combinations of columns, which finds rows that break a correlation. True
        combines up to 8 columns in a split, and a number up to that many, at most 32.

    Attributes
    ----------
    offset_ : float
        Rows that score below it are outliers.
    typical_score_ : float
        The score of a path of average length, from which `attributions` count.
    max_samples_ : int
        The rows drawn for each tree.
    estimators_samples_, estimators_features_ : list of ndarray
        The rows and the columns drawn for each tree.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> model = IsolationForest(random_state=0).fit(X)
    >>> model.predict([[0, 0, np.nan], [0, 9, 0]]).tolist()
    [1, -1]
    >>> int(model.attributions([[0, 9, 0]]).argmax())
    1
    """

    offset_: float
    typical_score_: float
    max_samples_: int
    _trees: Trees
    #: For each fit that added trees: its number of rows, its options and its first tree.
    _plantings: list[tuple[int, Growth, int]]
    _is_sampled: bool = False  # Whether some plantings count the rows of a sample.

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: str | float = "auto",
        contamination: str | float = "auto",
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        oblique: bool | int = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start
        self.oblique = oblique

    def fit(self, X: Data, y: object = None, sample_weight: Data = None) -> Self:
        """Grow the trees. A row's chance of being drawn for one follows its `sample_weight`."""
        share = outlier_share(self.contamination)
        if flag("warm_start", self.warm_start) and hasattr(self, "_trees"):
            fitted, earlier, plantings = self._columns, self._trees, self._plantings
        else:
            fitted, earlier, plantings = None, None, []
        first = len(earlier[2]) if earlier else 0
        rows, columns = read_to_fit(
            self, X, None, fitted, gaps=True, check=False, sample_weight=sample_weight
        )
        growth = self._growth(len(rows.points), columns["count"], first)
        points, weights, *_ = in_memory(rows, _sample_size(growth, columns["count"]), growth[5])
        growth = *growth[:-1], None if weights is None else weights.copy()
        with self._execution() as execution, naming_gaps(X, gaps=True):
            trees = _core.grow_isolation_trees(points, growth, earlier, execution)
            forest = _core.IsolationForest(trees, execution)
            if share and is_lazy(X):
                from starfold.distributed._statistics import quantile

                offset = quantile(rows.points, partial(_scores, trees), share)
            else:
                offset = offset_for(forest.scores(points, execution), share) if share else -0.5
        if growth[0] > first:
            plantings = [*plantings, (len(points), growth, first)]
        self._set_fit(
            columns,
            _trees=trees,
            _plantings=plantings,
            _is_sampled=is_lazy(X) or (earlier is not None and self._is_sampled),
            offset_=offset,
            typical_score_=forest.typical_score(),
            max_samples_=int(trees[2][-1]),
        )
        self._cache = {"forest": forest}
        return self

    def score_samples(self, X: Data) -> Floats:
        """Return each row's score, from -1 for the strangest to 0. Usual rows score above -0.5."""
        return self._apply(_core.IsolationForest.scores, X)

    def decision_function(self, X: Data) -> Floats:
        """Return `score_samples` less `offset_`, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Data) -> Indices:
        """Return -1 for each outlier, and 1 for the other rows."""
        return signs(self.decision_function(X))

    def attributions(self, X: Data) -> Floats:
        """Return how much each column makes each row stranger, or more usual if negative.

        At each split, the path that a row can expect changes from the mean of the node's fitted
        rows to that of the child's. The split's columns are credited with that change. Paths stop
        getting shorter at the edge of the fitted rows, so a cell beyond it takes a larger share.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            A row adds up to ``log2(score_samples / typical_score_)``. Missing cells get zero.
        """
        return self._apply(_core.IsolationForest.attributions, X).reshape(-1, self.n_features_in_)

    @property
    def estimators_samples_(self) -> list[Indices]:
        """The rows drawn for each tree. They are drawn again on each use."""
        if self._is_sampled:
            raise AttributeError("a fit of lazy rows does not keep estimators_samples_")
        return self._drawn(0)

    @property
    def estimators_features_(self) -> list[Indices]:
        """The columns drawn for each tree. They are drawn again on each use."""
        return self._drawn(1)

    def _drawn(self, axis: int) -> list[Indices]:
        check_is_fitted(self)
        drawn: list[Indices] = []
        with self._execution() as execution:
            for rows, growth, first in self._plantings:
                both = _core.isolation_draws(rows, self.n_features_in_, growth, first, execution)
                drawn += np.split(both[axis], growth[0] - first)
        return drawn

    def _growth(self, rows: int, columns: int, first: int) -> Growth:
        """Without the weights."""
        trees = integer("n_estimators", self.n_estimators, max(first, 1))
        if trees == first:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new trees.",
                stacklevel=3,
            )
        if isinstance(self.max_samples, str) and choice("max_samples", self.max_samples, ["auto"]):
            subsample = _AUTO_SAMPLES
        elif (subsample := _count("max_samples", self.max_samples, rows)) > rows:
            warnings.warn(
                f"max_samples ({subsample}) is greater than the total number of samples ({rows}). "
                "max_samples will be set to n_samples for estimation.",
                stacklevel=3,
            )
        if (tree_columns := _count("max_features", self.max_features, columns)) > columns:
            raise ValueError(f"max_features must be at most {columns}, but is {tree_columns}")
        if isinstance(self.oblique, bool | np.bool_):
            split_columns = _OBLIQUE_COLUMNS if self.oblique else 1
        else:
            split_columns = integer("oblique", self.oblique, 1)
        return (
            trees,
            subsample,
            tree_columns,
            split_columns,
            flag("bootstrap", self.bootstrap),
            seed(self.random_state),
            None,
        )

    def _apply(
        self, method: Callable[[_core.IsolationForest, Points, Execution], Floats], X: Data
    ) -> Floats:
        points = self._read_new(X, gaps=True, check=False)
        with self._execution() as execution:
            try:
                return method(self._forest(execution), points, execution)
            except ValueError:
                with naming_gaps(X, gaps=True):
                    raise

    def _forest(self, execution: Execution) -> _core.IsolationForest:
        cache = self._cache
        if "forest" not in cache:
            cache["forest"] = _core.IsolationForest(self._trees, execution)
        forest: _core.IsolationForest = cache["forest"]
        return forest

    def _check_state(self, sizes: Sizes) -> None:
        self._forest(Execution(1))
        subsamples = self._trees[2]
        for rows, (trees, subsample, *_, weights), first in self._plantings:
            require(first < trees <= len(subsamples), "it has fewer trees than were grown")
            drawn = min(subsample, rows)
            require(weights is not None or drawn <= subsamples[first], "its samples are too large")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _sample_size(growth: Growth, columns: int) -> int:
    """Of lazy rows, as many as all the trees draw if those are few, and at least a few trees'."""
    trees, subsample = growth[:2]
    return max(4 * subsample + 100, min(trees * subsample, _SAMPLE_CELLS // columns))


def _scores(trees: Trees, points: Points, execution: Execution) -> Floats:
    return _core.IsolationForest(trees, execution).scores(points, execution)


def _count(name: str, value: object, total: int) -> int:
    """An integer is a count, and any other number a share of the total."""
    if isinstance(value, Integral):
        return integer(name, value, 1)
    if not 0 < (share := real(name, value)) <= 1:
        raise ValueError(f"{name} must be an integer or a share from 0 to 1, but is {share}")
    return max(1, int(share * total))
