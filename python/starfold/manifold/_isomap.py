"""Maps that keep the distances along a manifold."""

from __future__ import annotations

from typing import Annotated, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

import starfold
from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MapMixin, MetricEstimator
from starfold._input import Distances
from starfold._metrics import Metric, NoPoints, given_metric, make_search
from starfold._parameters import choice, integer, real, seed
from starfold._state import finite, shape, within
from starfold._types import Data, Floats, Indices, Points
from starfold.manifold._neighborhood import bridges_components, warn_if_bridged
from starfold.manifold._scaling import Placement, scaling_state


class Isomap(MapMixin, MetricEstimator):
    """Classical scaling of the shortest paths, or geodesics, through a graph of neighbours.

    Parameters
    ----------
    n_neighbors : int or None, default=5
        The nearest rows that each is linked to. Identical rows count as one.
    radius : float, optional
        With `n_neighbors=None`, link the rows within this distance.
    n_components : int, default=2
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        The first two iterate; "dense" reaches the same result in cubic time.
    tol : float, default=0
        The relative accuracy of the eigenpairs; 0 means to rounding.
    max_iter : int, optional
        The most restarts of the iteration.
    path_method : {"auto", "D", "FW"}, default="auto"
        As `method` in `shortest_path`.
    neighbors_algorithm : str, default="auto"
        As `algorithm` in `NearestNeighbors`.
    metric, p, metric_params, boxsize, n_jobs, verbose
        As in `NearestNeighbors`.
    n_landmarks : int, optional
        Measure geodesics from this many random rows only. The model then takes 4 bytes for each
        row and landmark, rather than 8 for each pair of rows. A few hundred are usually enough.
    random_state : int, RandomState, Generator or None, default=0
        Chooses the landmarks.
    disconnected : {"bridge", "raise"}, default="bridge"
        If the graph falls into several components, join them by the shortest edges and warn, or
        raise ValueError. Either gives their sizes.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        A coordinate whose eigenvalue is not positive is zero.
    dist_matrix_ : ndarray of shape (n_samples, n_samples), or (n_samples, n_landmarks)
        The geodesics.
    landmarks_ : ndarray of shape (n_landmarks,) or None
        Their rows.
    component_sizes_ : ndarray
        The rows in each component of the graph before it was bridged, largest first.
    nbrs_ : NearestNeighbors
        Of the fitted rows; not for precomputed distances. Fitted on first use.
    kernel_pca_ : KernelPCA
        Of the geodesics between the rows, or between the landmarks. Fitted on first use.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> corner = [[0, 3], [0, 1], [0, 0], [1.5, 0], [4.5, 0]]
    >>> model = Isomap(n_neighbors=1, n_components=1).fit(corner)
    >>> model.embedding_.ravel().round(6).tolist()
    [-3.4, -1.4, -0.4, 1.1, 4.1]
    """

    eigenvalues_: Annotated[Floats, shape("k")]
    landmarks_: Annotated[Indices, shape("references"), within(0, "rows-1")] | None
    component_sizes_: Indices
    _placement: Placement
    #: With landmarks, float32 multiples of the placement's unit.
    _geodesics: Annotated[Points, shape("rows", "references")]
    #: The values of the distinct rows; None for precomputed distances.
    _points: Annotated[Points, shape("distinct", "coordinates"), finite] | NoPoints
    _distinct_rows: Annotated[Indices, shape("distinct"), within(0, "rows-1")]
    _twins: Annotated[NDArray[np.int32], shape("rows"), within(0, "distinct-1")]
    _reach: tuple[int, Annotated[float, within(0, np.inf)] | None]

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = None,
        n_components: int = 2,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
        metric: Metric = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_landmarks: int | None = None,
        random_state: Any = 0,
        disconnected: str = "bridge",
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.disconnected = disconnected
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Map the rows of `X`."""
        search = make_search(
            self.metric, self.boxsize, self.neighbors_algorithm, self.p, self.metric_params
        )
        count, radius = self._read_reach()
        settings = (
            bridges_components(self.disconnected),
            None if self.n_landmarks is None else integer("n_landmarks", self.n_landmarks),
            seed(self.random_state),
            choice("path_method", self.path_method, ["auto", "D", "FW"]),
            integer("n_components", self.n_components),
            choice("eigen_solver", self.eigen_solver, ["auto", "arpack", "dense"]) == "dense",
            real("tol", self.tol),
            0 if self.max_iter is None else integer("max_iter", self.max_iter, 1),
        )
        rows, columns = read_rows(X, search)
        with self._execution() as execution:
            scaling, all_pairs, landmarks, to_landmarks, distinct, twins, sizes = _core.isomap(
                rows, count, radius, search, *settings, execution
            )
        warn_if_bridged(sizes)
        self._set_fit(
            columns,
            **scaling_state(scaling),
            _search=search,
            _reach=(count, radius),
            _geodesics=(to_landmarks if len(landmarks) else all_pairs).reshape(len(twins), -1),
            _points=None if isinstance(rows, Distances) else rows.take(distinct, axis=0),
            _distinct_rows=distinct,
            _twins=twins,
            landmarks_=landmarks if len(landmarks) else None,
            component_sizes_=sizes,
        )
        return self

    def transform(self, X: Data) -> Floats:
        """Place rows by their geodesics, which enter the graph at their neighbours.

        A row with no neighbour within `radius` enters it at the nearest fitted row.
        """
        queries = self._read_queries(X)
        model = self._placement, self._geodesics, self._distinct_rows, self._twins, *self._reach
        with self._execution() as execution:
            index = None if self._points is None else self._index(self._points, execution)
            positions = _core.isomap_transform(*model, index, queries, execution)
        return positions.reshape(queries.shape[0], -1)

    @property
    def dist_matrix_(self) -> Floats:
        return self._geodesics_of(slice(None))

    @property
    def nbrs_(self) -> starfold.NearestNeighbors:
        if self._points is None:
            raise AttributeError("nbrs_ is not available, as precomputed distances are not kept")
        if "nbrs" not in self._cache:
            (count, radius), search = self._reach, self._search
            reach: dict[str, Any] = {"n_neighbors": count} if radius is None else {"radius": radius}
            metric, parameters = given_metric(search)
            self._cache["nbrs"] = starfold.NearestNeighbors(
                **reach,
                metric=metric,
                metric_params=parameters,
                boxsize=search["boxsize"] or None,
                n_jobs=self.n_jobs,
            ).fit(self._points[self._twins])
        return cast("starfold.NearestNeighbors", self._cache["nbrs"])

    @property
    def kernel_pca_(self) -> starfold.KernelPCA:
        if "kernel_pca" not in self._cache:
            model = starfold.KernelPCA(
                self._n_features_out, kernel="precomputed", n_jobs=self.n_jobs
            )
            self._cache["kernel_pca"] = model.fit(-0.5 * self._square_geodesics() ** 2)
        return cast("starfold.KernelPCA", self._cache["kernel_pca"])

    def reconstruction_error(self) -> float:
        """The Frobenius norm of the centred inner products that the map misses, over the rows.

        With landmarks, it is that of the landmarks alone.
        """
        check_is_fitted(self)
        with self._execution() as execution:
            return _core.reconstruction_error(
                self._square_geodesics(), self.eigenvalues_, execution
            )

    def _square_geodesics(self) -> Floats:
        return self._geodesics_of(slice(None) if self.landmarks_ is None else self.landmarks_)

    def _geodesics_of(self, rows: slice | Indices) -> Floats:
        stored = self._geodesics[rows]
        if self.landmarks_ is None:
            return np.asarray(stored, np.float64)
        return np.multiply(stored, self._placement[0], dtype=np.float64)

    def _read_reach(self) -> tuple[int, float | None]:
        if (self.n_neighbors is None) == (self.radius is None):
            raise ValueError(
                "exactly one of n_neighbors and radius must be None, but they are "
                f"{self.n_neighbors} and {self.radius}"
            )
        if self.radius is None:
            return integer("n_neighbors", self.n_neighbors), None
        return 0, real("radius", self.radius)
