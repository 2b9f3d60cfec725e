"""Maps that keep the inner products which distances imply."""

from __future__ import annotations

from typing import Annotated, Any, Self

from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MapMixin, MetricEstimator
from starfold._input import Distances, refuse_tiny
from starfold._metrics import KeptRows, Metric, given_metric, make_search
from starfold._parameters import integer
from starfold._state import Sizes, require, shape
from starfold._types import Data, Floats, Points
from starfold.manifold._scaling import Placement, scaling_state


class ClassicalMDS(MapMixin, MetricEstimator):
    """Classical multidimensional scaling, or principal coordinates analysis.

    With the Euclidean metric it equals PCA, and takes memory linear in the rows.

    Parameters
    ----------
    n_components : int, default=2
    metric : str or callable, default="euclidean"
        As in `NearestNeighbors`. Precomputed distances must be dense, finite and symmetric.
    metric_params, boxsize, n_jobs, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        Of the doubly centred squared distances. A coordinate whose eigenvalue is not positive is
        zero.
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
        Computed on first use.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = ClassicalMDS(1, metric="precomputed").fit([[0, 1, 5], [1, 0, 4], [5, 4, 0]])
    >>> model.embedding_.ravel().round(6).tolist(), model.transform([[3, 2, 2]]).round(6).tolist()
    ([-2.0, -1.0, 3.0], [[1.0]])
    """

    eigenvalues_: Annotated[Floats, shape("k")]
    _placement: Placement
    _rows: KeptRows

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        boxsize: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.boxsize = boxsize
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Map the rows of `X`."""
        search = make_search(self.metric, self.boxsize, "auto", None, self.metric_params)
        count = integer("n_components", self.n_components)
        rows, columns = read_rows(X, search)
        if not isinstance(rows, Distances):
            refuse_tiny(rows, 1e-150)
        with self._execution() as execution:
            scaling = _core.classical_mds(rows, search, count, execution)
        self._set_fit(columns, **scaling_state(scaling), _search=search, _rows=rows.copy())
        return self

    def transform(self, X: Data) -> Floats:
        """Place rows by their distances to all the fitted ones."""
        queries = self._read_queries(X)
        with self._execution() as execution:
            if isinstance(queries, Distances):
                positions = _core.classical_mds_place(self._placement, queries, execution)
            else:
                positions = _core.classical_mds_transform(
                    self._placement, self._rows, queries, self._search, execution
                )
        return positions.reshape(queries.shape[0], -1)

    @property
    def dissimilarity_matrix_(self) -> Points:
        rows = self._rows
        if isinstance(rows, Distances):
            return rows.values.reshape(rows.shape)
        if "dissimilarities" not in self._cache:
            with self._execution() as execution:
                cells = _core.dissimilarity_matrix(rows, self._search, execution)
            self._cache["dissimilarities"] = cells.reshape(len(rows), -1)
        matrix: Floats = self._cache["dissimilarities"]
        return matrix

    def _check_state(self, sizes: Sizes) -> None:
        is_flat = given_metric(self._search)[0] == "euclidean" and not self._search["boxsize"]
        require(sizes["references"] == sizes["dims" if is_flat else "rows"], "its axes do not fit")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags
