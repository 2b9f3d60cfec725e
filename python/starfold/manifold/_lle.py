"""Locally linear embedding."""

from __future__ import annotations

from typing import Annotated, Any, Self

from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_points
from starfold._estimator import MapMixin, MetricEstimator
from starfold._metrics import make_search
from starfold._parameters import choice, integer, real, seed
from starfold._state import finite, shape, within
from starfold._types import Data, Floats, Indices, Points
from starfold.manifold._neighborhood import bridges_components, warn_if_bridged
from starfold.neighbors import NearestNeighbors

_UNLIMITED = 2**62


class LocallyLinearEmbedding(MapMixin, MetricEstimator):
    """A map that keeps the linear relations between each row and its neighbours.

    Parameters
    ----------
    n_neighbors : int, default=5
        Identical rows count as one. 10 to 30 usually give a better map than the default.
    n_components : int, default=2
        At most the number of columns.
    reg : float, default=1e-3
        The ridge on a neighbourhood's scatter, as a share of its trace, wherever a row is rebuilt
        from its neighbours. The modified method uses it in `transform` only.
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        All use the same sparse solver; "dense" runs it to rounding, whatever `tol` and `max_iter`.
    tol : float, default=1e-6
        The relative residual of the eigenvectors.
    max_iter : int, default=100
        The restarts of the eigensolver, after which the fit raises ValueError.
    method : {"standard", "modified", "ltsa", "hessian"}, default="standard"
        "standard" keeps one set of weights a row, and "modified" several, which distorts less.
        "ltsa" aligns tangent planes. As in scikit-learn, "hessian" gives the same map as "ltsa",
        and needs more than ``n_components * (n_components + 3) / 2`` neighbours.
    hessian_tol : float, default=1e-4
        Has no effect: the sums that it guards are all zero.
    modified_tol : float, default=1e-12
        The modified method takes weights whose sum is below this as summing to zero.
    neighbors_algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        All give the same answer.
    disconnected : {"bridge", "raise"}, default="bridge"
        If the neighbour graph has several components, join them by the shortest edges and warn,
        or raise ValueError.
    random_state : int, Generator, RandomState or None, default=None
        Of the eigensolver's start.
    n_jobs : int or None, default=None
        Threads; None is all that are allowed.
    verbose : bool, default=False
        Show a progress bar on long work.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Over the distinct rows, its columns are orthonormal and sum to zero.
    reconstruction_error_ : float
        The sum of their eigenvalues.
    component_sizes_ : ndarray of shape (n_graph_components,)
        The rows in each component of the neighbour graph, largest first.
    nbrs_ : NearestNeighbors
        Of the distinct rows.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> arc = [[0, 0], [1, 1], [2, 1.5], [3, 1.6], [4, 1.2], [5, 0.5]]
    >>> model = LocallyLinearEmbedding(n_neighbors=2, n_components=1).fit(arc)
    >>> model.embedding_.ravel().argsort().tolist()
    [5, 4, 3, 2, 1, 0]
    """

    metric = "euclidean"
    reconstruction_error_: float
    component_sizes_: Indices
    _points: Annotated[Points, shape("references", "dims"), finite]
    _positions: Annotated[Floats, shape("references", "k"), finite]
    _neighbors: Annotated[int, within(1, _UNLIMITED)]
    _regularization: Annotated[float, within(0)]

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        n_components: int = 2,
        reg: float = 1e-3,
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 100,
        method: str = "standard",
        hessian_tol: float = 1e-4,
        modified_tol: float = 1e-12,
        neighbors_algorithm: str = "auto",
        disconnected: str = "bridge",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.method = method
        self.hessian_tol = hessian_tol
        self.modified_tol = modified_tol
        self.neighbors_algorithm = neighbors_algorithm
        self.disconnected = disconnected
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Map the rows of `X`."""
        real("hessian_tol", self.hessian_tol)
        neighbors, reg = integer("n_neighbors", self.n_neighbors), real("reg", self.reg)
        tol, restarts = real("tol", self.tol), integer("max_iter", self.max_iter)
        if choice("eigen_solver", self.eigen_solver, ["auto", "arpack", "dense"]) == "dense":
            tol, restarts = 0, _UNLIMITED
        search = make_search(self.metric, None, self.neighbors_algorithm)
        rows, columns = read_points(X)
        with self._execution() as execution:
            embedding, error, distinct, sizes = _core.locally_linear_embedding(
                rows,
                integer("n_components", self.n_components),
                neighbors,
                search,
                bridges_components(self.disconnected),
                choice("method", self.method, ["standard", "modified", "ltsa", "hessian"]),
                reg,
                real("modified_tol", self.modified_tol),
                tol,
                restarts,
                seed(self.random_state),
                execution,
            )
        warn_if_bridged(sizes)
        embedding = embedding.reshape(len(rows), -1)
        self._set_fit(
            columns,
            embedding_=embedding,
            reconstruction_error_=error,
            component_sizes_=sizes,
            _search=search,
            _points=rows.take(distinct, axis=0),
            _positions=embedding.take(distinct, axis=0),
            _neighbors=neighbors,
            _regularization=reg,
        )
        return self

    def transform(self, X: Data) -> Floats:
        """Place each row by the weights that rebuild it from its nearest fitted rows."""
        rows = self._read_new(X)
        with self._execution() as execution:
            index = self._index(self._points, execution)
            placed = _core.lle_transform(
                rows,
                self._points,
                index,
                self._positions,
                self._neighbors,
                self._regularization,
                execution,
            )
        return placed.reshape(len(rows), -1)

    @property
    def nbrs_(self) -> NearestNeighbors:
        check_is_fitted(self)
        if "neighbors" not in self._cache:
            model = NearestNeighbors(
                n_neighbors=self._neighbors, algorithm=self._search["algorithm"], n_jobs=self.n_jobs
            )
            self._cache["neighbors"] = model.fit(self._points)
        neighbors: NearestNeighbors = self._cache["neighbors"]
        return neighbors
