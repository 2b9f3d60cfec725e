"""What every estimator shares, on top of scikit-learn's protocol."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import Columns, read_new_points, read_queries
from starfold._dispatch import Dispatching
from starfold._execution import Execution
from starfold._input import Distances, as_numbers, is_lazy
from starfold._metrics import Metric, Search, check_search
from starfold._state import (
    Sizes,
    blaming,
    check_fields,
    declarations,
    finite,
    optional,
    require,
    shape,
    size,
)
from starfold._types import Data, Floats, Points


class Estimator(BaseEstimator, metaclass=Dispatching):
    """An estimator whose fitted state changes all at once, or not at all.

    That state is its attributes, which hold plain values and arrays only, as they are saved.
    Whatever can be rebuilt from them belongs in `_cache`, which is not. Annotations declare it, for
    `save` and `load` to check; see starfold._state.
    """

    n_jobs: int | None
    n_features_in_: Annotated[int, size("dims")]
    feature_names_in_: Annotated[NDArray[np.object_], shape("dims"), optional]
    _columns: Columns
    _cache: dict[str, Any]
    #: If a model may be set by hand, the attribute whose last axis is the columns.
    _defined_by: ClassVar[str] = ""
    #: Whether `score` adds up over the rows, rather than being their weighted mean.
    _score_is_sum: ClassVar[bool] = False
    #: Whether `fit_transform` of lazy rows is `fit` and then `transform`, so is lazy too.
    _transforms_after_fit: ClassVar[bool] = False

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
        kept = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        self.__dict__ = kept | state

    def _check_state(self, sizes: Sizes) -> None:
        """Raise ValueError if attributes that fit their annotations do not fit together."""

    def __getstate__(self) -> dict[str, Any]:
        """Without the lazy labels of a fit to partitions, which refer to the rows themselves."""
        kept = {
            name: value
            for name, value in vars(self).items()
            if not (name.endswith("_") and is_lazy(value))
        }
        return kept | {"_cache": {}}


def check_state(model: Estimator) -> None:
    """Raise ValueError, naming the cause, unless the model is unfitted or its fit is whole."""
    kind, state, sizes = type(model), vars(model), Sizes()
    for name in state:
        member = getattr(kind, name, None)
        require(not hasattr(member, "__get__"), f"{kind.__name__}.{name} hides a method")
    others = {"_cache", *kind._get_param_names(), *dir(kind)}
    hints = {name: hint for name, hint in declarations(kind).items() if name not in others}
    given = {name: state[name] for name in hints if name in state}
    for name, value in given.items():
        if kind._defined_by and name.endswith("_") and get_args(hints[name])[:1] == (Floats,):
            with blaming(f"{kind.__name__}.{name}"):  # Set by hand, it may hold any real numbers.
                given[name] = as_numbers(value, "it").astype(np.float64, copy=False)
    if "_columns" not in given and (kind._defined_by in given or not given):
        return check_fields(given, {name: hints[name] for name in given}, kind.__name__, sizes)
    check_fields(given, hints, kind.__name__, sizes)
    with blaming(kind.__name__):
        model._check_state(sizes)


class MetricEstimator(Estimator):
    """An estimator that works from distances between rows, under the shared metrics."""

    metric: Metric
    _search: Annotated[Search, check_search]

    def _read_queries(self, X: Data) -> Points | Distances:
        columns = self._fitted_columns()
        return read_queries(X, self._search, columns, type(self).__name__)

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
        inputs.allow_nan = self.metric == "nan_euclidean"
        return tags


class MapMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """For an estimator that keeps the positions of its fitted rows, as `embedding_`."""

    embedding_: Annotated[Floats, shape("rows", "k"), finite]

    def fit_transform(self, X: Data, y: object = None, **per_row: Any) -> Floats:
        """Fit the map, and return the positions of the rows of `X`."""
        positions: Floats = self.fit(X, y, **per_row).embedding_
        return positions.copy()

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])
