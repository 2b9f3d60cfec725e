"""Multidimensional scaling by SMACOF."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MapMixin, MetricEstimator
from starfold._input import Distances
from starfold._metrics import KeptRows, make_search
from starfold._parameters import choice, flag, integer, is_auto, real, seed
from starfold._positions import read_positions
from starfold._state import shape, within
from starfold._types import Data, Floats, Points


class MDS(MapMixin, MetricEstimator):
    """A map whose distances match the dissimilarities between rows, or only their order.

    Time and memory grow as the square of the rows. For many, fit a sample and transform the rest.

    Parameters
    ----------
    n_components : int, default=2
    metric_mds : bool, default=True
        If False, only the order of the dissimilarities counts, and the map has no unit.
    n_init : int, default=1
        The starts, of which the best is kept. All but the first are random.
    init : {"classical_mds", "random"}, default="classical_mds"
        The first start. `fit` also takes positions.
    max_iter : int, default=300
    verbose : bool, default=False
        Show a progress bar on long work.
    eps : float, default=1e-6
        Stop once a step lowers the stress by less than this times the sum of squared distances.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    random_state : int, Generator, RandomState or None, default=None
    metric, metric_params, boxsize
        As in `NearestNeighbors`. Precomputed dissimilarities must be dense and symmetric.
    normalized_stress : bool or "auto", default="auto"
        Whether `stress_` is Kruskal's Stress-1. "auto" means only for a non-metric fit.
    dissimilarity : {"euclidean", "precomputed"}, optional
        The name of `metric` before scikit-learn 1.8, when `metric` was that of `metric_mds`.
        Both older spellings work.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    stress_ : float
        The sum, over pairs, of the squared difference between distance and disparity. Stress-1 is
        the root of its ratio to the sum of squared distances.
    n_iter_ : int
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
        Computed when it is first read.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = MDS(1).fit([[0, 0], [3, 4], [9, 12]])
    >>> model.embedding_.round(4).ravel().tolist()
    [-6.6667, -1.6667, 8.3333]
    >>> model.transform([[6, 8]]).round(4).tolist()
    [[3.3333]]
    """

    metric: Any
    stress_: float
    n_iter_: int
    _rows: KeptRows
    _curve: Annotated[Floats, shape(None, 2), within(0)]

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int = 1,
        init: str = "classical_mds",
        max_iter: int = 300,
        verbose: bool = False,
        eps: float = 1e-6,
        n_jobs: int | None = None,
        random_state: Any = None,
        metric: Any = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        boxsize: ArrayLike | None = None,
        normalized_stress: bool | str = "auto",
        dissimilarity: str = "deprecated",
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.metric = metric
        self.metric_params = metric_params
        self.boxsize = boxsize
        self.normalized_stress = normalized_stress
        self.dissimilarity = dissimilarity

    def fit(self, X: Data, y: object = None, init: Data = None) -> Self:
        """Map the rows of `X`. `init` holds their first positions, and is then the only start."""
        is_old = isinstance(self.metric, bool)
        metric = "euclidean" if is_old else self.metric
        is_metric = flag("metric_mds", self.metric if is_old else self.metric_mds)
        if str(self.dissimilarity) != "deprecated":
            if metric != "euclidean":
                raise ValueError("metric and dissimilarity are one setting; give only metric")
            metric = choice("dissimilarity", self.dissimilarity, ["euclidean", "precomputed"])
        search = make_search(metric, self.boxsize, "auto", metric_params=self.metric_params)
        normalize = not is_metric
        if not is_auto("normalized_stress", self.normalized_stress):
            normalize = flag("normalized_stress", self.normalized_stress)
        rows, columns = read_rows(X, search)
        with self._execution() as execution:
            positions, stress, normalized, steps, curve = _core.mds(
                rows,
                integer("n_components", self.n_components),
                is_metric,
                integer("max_iter", self.max_iter),
                real("eps", self.eps),
                integer("n_init", self.n_init),
                choice("init", self.init, ["classical_mds", "random"]) == "classical_mds",
                None if init is None else read_positions("init", init),
                seed(self.random_state),
                search,
                execution,
            )
        self._set_fit(
            columns,
            embedding_=positions.reshape(rows.shape[0], -1),
            stress_=normalized if normalize else stress,
            n_iter_=steps,
            _rows=rows.copy(),
            _search=search,
            _curve=curve.reshape(-1, 2),
        )
        return self

    def transform(self, X: Data) -> Floats:
        """Place each row where its stress is least, near the nearest fitted row."""
        queries = self._read_queries(X)
        with self._execution() as execution:
            places = _core.mds_transform(
                self.embedding_, self._curve, self._search, self._rows, queries, execution
            )
        return places.reshape(queries.shape[0], -1)

    @property
    def dissimilarity_matrix_(self) -> Points:
        check_is_fitted(self)
        rows, cache = self._rows, self._cache
        if isinstance(rows, Distances):
            return rows.values.reshape(rows.shape)
        if "matrix" not in cache:
            with self._execution() as execution:
                cache["matrix"] = _core.dissimilarity_matrix(rows, self._search, execution)
        matrix: Floats = cache["matrix"].reshape(len(rows), -1)
        return matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.pairwise |= self.dissimilarity == "precomputed"
        return tags
