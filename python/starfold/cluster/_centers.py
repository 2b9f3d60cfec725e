"""What the estimators that stand for each cluster by one centre share."""

from __future__ import annotations

import warnings
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from starfold import _core
from starfold._columns import Columns, read_centers
from starfold._estimator import Estimator
from starfold._input import as_matrix, as_weights, naming_gaps
from starfold._observations import Observations, in_memory
from starfold._parameters import choice, integer, is_auto, seed
from starfold._state import finite, optional, shape
from starfold._types import Data, Floats, Indices, Points

_CALLABLE_ROWS = 10_000  # Of lazy rows, those that a callable `init` is shown.


class Start(NamedTuple):
    """The core's StartOptions."""

    plus_plus: bool
    centers: Floats | None
    restarts: int
    seed: int


class CenterEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """An estimator that gives each row to the nearest of `n_clusters` centres."""

    n_clusters: int
    init: Any
    n_init: int | str
    random_state: Any
    cluster_centers_: Annotated[Floats, shape("k", "dims"), finite]
    labels_: Annotated[Indices, shape("rows"), optional]
    _score_is_sum = True
    _transforms_after_fit = True
    _defined_by = "cluster_centers_"

    def _start(
        self, points: Points, columns: Columns, random_restarts: int, guided_restarts: int = 1
    ) -> Start:
        """Read `init`, `n_init` and `random_state`; the restarts are those of "auto"."""
        clusters, key = integer("n_clusters", self.n_clusters, 1), seed(self.random_state)
        named = isinstance(self.init, str)
        plus_plus = named and choice("init", self.init, ["k-means++", "random"]) == "k-means++"
        if is_auto("n_init", self.n_init):
            restarts = guided_restarts if plus_plus else random_restarts
        else:
            restarts = integer("n_init", self.n_init, 1)
        if named:
            return Start(plus_plus, None, restarts, key)
        starts = [self.init]
        if not callable(self.init) and self.n_init not in ("auto", 1):
            message = f"given centres are one start, so n_init={self.n_init} has no effect"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if callable(self.init):
            points = in_memory(Observations(points), _CALLABLE_ROWS + 100 * clusters, key).points
            as_matrix(points)  # It must not be handed gaps.
            generator = np.random.RandomState(key % 2**32)
            starts = [self.init(points, clusters, random_state=generator) for _ in range(restarts)]
        return Start(
            False, np.vstack([read_centers("init", s, clusters, columns) for s in starts]), 1, key
        )

    def predict(self, X: Data) -> Indices:
        """Give each row the number of its nearest centre."""
        points = self._read_new(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            return _core.nearest_centers(points, self._centers(), execution)

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Cluster the rows of `X`, and return their labels."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if hasattr(self, "labels_") else self.predict(X)

    def transform(self, X: Data) -> Points:
        """The distance from each row to each centre."""
        points = self._read_new(X, check=False)
        with naming_gaps(X), self._execution() as execution:
            distances = _core.center_distances(points, self._centers(), execution)
        return distances.reshape(len(points), -1)

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of the rows' squared distances to their nearest centres."""
        points = self._read_new(X, check=False)
        weights = as_weights(sample_weight, len(points))
        with naming_gaps(X), self._execution() as execution:
            return -_core.assign(points, self._centers(), weights, execution)[1]

    def _centers(self) -> Floats:
        """As the core reads them: they may have been set by hand."""
        return np.ascontiguousarray(self.cluster_centers_, np.float64)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
