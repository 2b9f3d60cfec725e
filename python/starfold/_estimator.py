"""What every estimator shares, on top of scikit-learn's protocol."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import Columns, read_new_points, read_queries
from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Data, Floats, Points


class Estimator(BaseEstimator):
    """An estimator whose fitted state changes all at once, or not at all.

    That state is its attributes, which hold plain values and arrays only, as they are saved.
    Whatever can be rebuilt from them belongs in `_cache`, which is not.
    """

    n_jobs: int | None
    n_features_in_: int
    _columns: Columns
    _cache: dict[str, Any]
    #: If a model may be set by hand, the attribute whose last axis is the columns.
    _defined_by: ClassVar[str] = ""

    def _execution(self) -> Execution:
        return Execution(self.n_jobs, getattr(self, "verbose", False))

    def _read_new(self, X: Data, gaps: bool = False, check: bool = True) -> Points:
        return read_new_points(X, self._fitted_columns(), type(self).__name__, gaps, check)

    def _fitted_columns(self) -> Columns:
        """Those of the fit or, for a model whose attributes were set by hand, plain ones."""
        if hasattr(self, "_columns"):  # The check itself outlasts scoring a row.
            return self._columns
        check_is_fitted(self, self._defined_by or "_columns")
        return Columns(count=np.shape(getattr(self, self._defined_by))[-1], names=None, units=None)

    def _set_fit(self, columns: Columns, **state: Any) -> None:
        """Replace the previous fit. Call it last, when nothing can fail any more."""
        state.update(_columns=columns, _cache={}, n_features_in_=columns["count"])
        if columns["names"] is not None:
            state["feature_names_in_"] = np.array(columns["names"], dtype=object)
        kept = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = kept | state

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}}


class MetricEstimator(Estimator):
    """An estimator that works from distances between rows, under the shared metrics."""

    metric: str
    _search: Search

    def _read_queries(self, X: Data) -> Points | Distances:
        check_is_fitted(self)
        return read_queries(X, self._search, self._columns, type(self).__name__)

    def _index(self, points: Points, execution: Execution) -> _core.NeighborIndex:
        """The index of the model's own points, built on first use."""
        cache = self._cache
        if "index" not in cache:
            cache["index"] = _core.NeighborIndex(points, self._search, execution)
        index: _core.NeighborIndex = cache["index"]
        return index

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.sparse = inputs.positive_only = self.metric == "precomputed"
        return tags


class MapMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """For an estimator that keeps the positions of its fitted rows, as `embedding_`."""

    embedding_: Floats

    def fit_transform(self, X: Data, y: object = None, **per_row: Any) -> Floats:
        """Fit the map, and return the positions of the rows of `X`."""
        positions: Floats = self.fit(X, y, **per_row).embedding_
        return positions.copy()

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])
