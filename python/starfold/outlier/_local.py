"""The local outlier factor."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Annotated, Any, Self, TypeVar

from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_rows
from starfold._input import Distances
from starfold._metrics import Metric, given_metric, make_search
from starfold._parameters import flag, integer
from starfold._state import shape, within
from starfold._types import Data, Floats, Indices
from starfold.neighbors._nearest_neighbors import NearestNeighbors
from starfold.outlier._offset import offset_for, outlier_share, signs

Method = TypeVar("Method")


def _if_novelty(wanted: bool) -> Callable[[Method], Method]:
    def check(model: LocalOutlierFactor) -> bool:
        if bool(model.novelty) != wanted:
            raise AttributeError(
                f"this method is not available when novelty={model.novelty}: novelty=True scores "
                "new rows, and novelty=False the fitted ones, by fit_predict"
            )
        return True

    decorator: Callable[[Method], Method] = available_if(check)
    return decorator


class LocalOutlierFactor(OutlierMixin, NearestNeighbors):
    """Outliers, as the rows that lie in much thinner surroundings than their neighbours do.

    It also answers the queries of `NearestNeighbors`.

    Parameters
    ----------
    n_neighbors : int, default=20
        The neighbours that a density is measured from. A group of fewer rows can be outliers.
    algorithm, leaf_size, metric, p, metric_params
        As in `NearestNeighbors`.
    contamination : "auto" or float, default="auto"
        The share of the fitted rows to flag, up to 0.5. "auto" flags factors above 1.5.
    novelty : bool, default=False
        True offers `predict`, `decision_function` and `score_samples`, for new rows only. False
        offers `fit_predict`, for the fitted rows.
    n_jobs, boxsize, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    negative_outlier_factor_ : ndarray of shape (n_samples,)
        About -1 for a fitted row in a group, and lower for an outlier.
    offset_ : float
        Rows that score below it are outliers.
    n_neighbors_ : int
        `n_neighbors`, or all other rows if there are fewer.
    effective_metric_ : str
    effective_metric_params_ : dict
    n_samples_fit_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> LocalOutlierFactor(n_neighbors=2).fit_predict([[0.0], [1.0], [2.0], [30.0]]).tolist()
    [1, 1, 1, -1]
    """

    negative_outlier_factor_: Annotated[Floats, shape("rows")]
    offset_: float
    n_neighbors_: Annotated[int, within(1, "rows-1")]
    _radii: Annotated[Floats, shape("rows")]
    _reaches: Annotated[Floats, shape("rows")]

    radius = 1.0

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        contamination: str | float = "auto",
        novelty: bool = False,
        n_jobs: int | None = None,
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.contamination = contamination
        self.novelty = novelty
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Measure the density around each row of `X`, and index a copy of the rows."""
        search = make_search(self.metric, self.boxsize, self.algorithm, self.p, self.metric_params)
        integer("leaf_size", self.leaf_size, 1)
        flag("novelty", self.novelty)
        share = outlier_share(self.contamination)
        rows, columns = read_rows(X, search)
        k = self._neighbor_count(rows.shape[0])
        cache = {}
        with self._execution() as execution:
            if isinstance(rows, Distances):
                radii, reaches, factors = _core.local_outliers(rows, k, execution)
            else:
                cache["index"] = index = _core.NeighborIndex(rows, search, execution)
                radii, reaches, factors = _core.local_outliers(rows, index, k, search, execution)
        self._set_fit(
            columns,
            _search=search,
            _rows=rows.copy(),
            _radii=radii,
            _reaches=reaches,
            negative_outlier_factor_=-factors,
            offset_=offset_for(-factors, share) if share else -1.5,
            n_neighbors_=k,
            n_samples_fit_=rows.shape[0],
            effective_metric_=given_metric(search)[0],
            effective_metric_params_=given_metric(search)[1],
        )
        self._cache = cache
        return self

    @_if_novelty(False)
    def fit_predict(self, X: Data, y: object = None) -> Indices:
        """Fit, and return -1 for each outlier and 1 for the other rows."""
        self.fit(X)
        return signs(self.negative_outlier_factor_ - self.offset_)

    @_if_novelty(True)
    def score_samples(self, X: Data) -> Floats:
        """Return minus each new row's factor. A fitted row would be its own neighbour here."""
        check_is_fitted(self)
        if X is None:
            return self.negative_outlier_factor_.copy()
        distances, indices = self.kneighbors(X, self.n_neighbors_)
        with self._execution() as execution:
            return -_core.local_outlier_factors(
                distances, indices, self._radii, self._reaches, execution
            )

    @_if_novelty(True)
    def decision_function(self, X: Data) -> Floats:
        """Return `score_samples` less `offset_`, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    @_if_novelty(True)
    def predict(self, X: Data = None) -> Indices:
        """Return -1 for each outlier and 1 for the other rows; without `X`, of the fitted ones."""
        return signs(self.decision_function(X))

    def _neighbor_count(self, rows: int) -> int:
        k = integer("n_neighbors", self.n_neighbors, 1)
        if rows < 2:
            raise ValueError("a row needs a neighbour, but X has only 1 sample")
        if k > rows:
            warnings.warn(
                f"n_neighbors ({k}) is greater than the total number of samples ({rows}). "
                "n_neighbors will be set to (n_samples - 1) for estimation.",
                stacklevel=3,
            )
        return min(k, rows - 1)
