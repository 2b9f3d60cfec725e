"""Uniform manifold approximation and projection."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_rows
from starfold._input import as_numbers
from starfold._metrics import Metric, make_search
from starfold._parameters import choice, integer, real, seed
from starfold._state import (
    Sizes,
    blaming,
    check_compressed,
    positive,
    within,
)
from starfold._types import Data, Floats, Indices
from starfold.manifold._neighbor_map import GivenNeighbors, NeighborMap


class UMAP(NeighborMap):
    """A map in which each row's nearest neighbours attract it, and all other rows repel it.

    Parameters
    ----------
    n_neighbors : int, default=15
        The row itself included. Identical rows count as one. More favour large structure over fine.
    n_components : int, default=2
    metric, boxsize, n_jobs, verbose
        As in `NearestNeighbors`.
    metric_kwds : dict, optional
        As its `metric_params`.
    n_epochs : int, optional
        By default 500 up to 10,000 distinct rows, and 200 above. With 0 the map is its start.
    learning_rate : float, default=1.0
        Twice the length of the first steps. It falls to zero.
    init : {"auto", "spectral", "pca", "random"} or array of shape (n_samples, n_components)
        "auto", the default, is "pca", or "spectral" for precomputed distances. An array is scaled
        to a width of 20.
    min_dist : float, default=0.1
        Neighbours closer than this on the map count as fully similar. More loosens the clumps.
    spread : float, default=1.0
        The distance beyond that in which their similarity falls by a factor of e.
    set_op_mix_ratio : float, default=1.0
        At 1 an edge is the fuzzy union of its two directions, and at 0 their intersection.
    local_connectivity : float, default=1.0
        The number of nearest neighbours whose membership is 1.
    repulsion_strength : float, default=1.0
    negative_sample_rate : int, default=5
        The rows that repel a row, for each unit of its neighbours' memberships.
    a, b : float, optional
        The similarity on the map is 1 / (1 + a d^2b). They replace `min_dist` and `spread`.
    random_state : int, RandomState, Generator or None, default=None
        A seed gives the same map at any `n_jobs`, and costs no speed.
    precomputed_knn : tuple, default=(None, None, None)
        The indices and then the distances, as umap-learn takes them; a third item is not read.
        The same as `neighbors` in `fit`.
    neighbor_search : {"auto", "exact", "approximate"}, default="auto"
        "auto" takes whichever is estimated to be faster.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    graph_ : csr_array of shape (n_samples, n_samples)
        The symmetric memberships. Of identical rows, the first has all the edges.
    a_, b_ : float
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(100, 5))
    >>> rows[50:] += 10
    >>> model = UMAP(random_state=0).fit(rows)
    >>> gaps = np.linalg.norm(model.embedding_ - model.transform([[10] * 5]), axis=1)
    >>> bool(gaps[50:].max() < gaps[:50].min())
    True
    """

    a_: Annotated[float, positive]
    b_: Annotated[float, positive]
    #: The weights, columns and offsets.
    _graph: tuple[Floats, Indices, Indices]
    _memberships: tuple[Annotated[int, within(2, 2**62)], Annotated[float, within(0, np.inf)]]

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        metric: Metric = "euclidean",
        *,
        metric_kwds: dict[str, Any] | None = None,
        n_epochs: int | None = None,
        learning_rate: float = 1.0,
        init: str | ArrayLike = "auto",
        min_dist: float = 0.1,
        spread: float = 1.0,
        set_op_mix_ratio: float = 1.0,
        local_connectivity: float = 1.0,
        repulsion_strength: float = 1.0,
        negative_sample_rate: int = 5,
        a: float | None = None,
        b: float | None = None,
        random_state: Any = None,
        precomputed_knn: tuple[Any, ...] = (None, None, None),
        neighbor_search: str = "auto",
        boxsize: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_kwds = metric_kwds
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.init = init
        self.min_dist = min_dist
        self.spread = spread
        self.set_op_mix_ratio = set_op_mix_ratio
        self.local_connectivity = local_connectivity
        self.repulsion_strength = repulsion_strength
        self.negative_sample_rate = negative_sample_rate
        self.a = a
        self.b = b
        self.random_state = random_state
        self.precomputed_knn = precomputed_knn
        self.neighbor_search = neighbor_search
        self.boxsize = boxsize
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, neighbors: GivenNeighbors | None = None) -> Self:
        """Map the rows of `X`. Labels in `y` are not used.

        `neighbors` is the answer of `starfold.knn` for these rows and this metric, with at least
        `n_neighbors - 1` columns. It takes the place of the search.
        """
        search = make_search(self.metric, self.boxsize, "auto", None, self.metric_kwds)
        options = self._map_search(search, seed(self.random_state), self._given(neighbors))
        components = integer("n_components", self.n_components)
        memberships = (
            integer("n_neighbors", self.n_neighbors),
            real("local_connectivity", self.local_connectivity),
        )
        mix, curve = real("set_op_mix_ratio", self.set_op_mix_ratio), self._curve()
        descent = (
            None if self.n_epochs is None else integer("n_epochs", self.n_epochs),
            real("learning_rate", self.learning_rate),
            real("repulsion_strength", self.repulsion_strength),
            integer("negative_sample_rate", self.negative_sample_rate),
        )
        start = self._start()
        rows, columns = read_rows(X, search)
        with self._execution() as execution:
            positions, twins, graph = _core.umap(
                rows, components, options, memberships, mix, curve, start, descent, execution
            )
        self._set_fit(
            columns,
            **self._search_state(rows, options, twins),
            _graph=graph,
            _memberships=memberships,
            embedding_=positions.reshape(-1, components),
            a_=curve[0],
            b_=curve[1],
        )
        return self

    def transform(self, X: Data) -> Floats:
        """Place each row among its nearest fitted rows. The map stays as it is."""
        queries = self._read_queries(X)
        model = self.embedding_, self._memberships, (self.a_, self.b_)
        with self._execution() as execution:
            positions = _core.umap_transform(*model, self._map_index(execution), queries, execution)
        return positions.reshape(queries.shape[0], -1)

    @property
    def graph_(self) -> csr_array:
        check_is_fitted(self)
        return csr_array(self._graph, shape=(len(self.embedding_),) * 2, copy=True)

    def _curve(self) -> tuple[float, float]:
        if self.a is None and self.b is None:
            return _core.umap_curve(real("min_dist", self.min_dist), real("spread", self.spread))
        if self.a is None or self.b is None:
            raise ValueError(f"a and b must be given together, but are {self.a} and {self.b}")
        return real("a", self.a), real("b", self.b)

    def _start(self) -> Floats | str:
        if isinstance(self.init, str):
            return choice("init", self.init, ["auto", "spectral", "pca", "random"])
        positions = as_numbers(self.init, "init")
        if positions.ndim != 2:
            raise ValueError(f"init must have two dimensions, but has shape {positions.shape}")
        return positions.astype(np.float64, copy=False)

    def _given(self, neighbors: GivenNeighbors | None) -> GivenNeighbors | None:
        lists = self.precomputed_knn
        if not isinstance(lists, tuple | list) or len(lists) not in (2, 3):
            raise ValueError("precomputed_knn must be (indices, distances)")
        if lists[0] is None and lists[1] is None:
            return neighbors
        if neighbors is not None:
            raise ValueError("neighbors and precomputed_knn cannot both be given")
        if np.asarray(lists[0]).dtype.kind not in "iu":
            raise ValueError("precomputed_knn must be (indices, distances), the integers first")
        return lists[1], lists[0]

    def _check_state(self, sizes: Sizes) -> None:
        with blaming("_graph"):
            check_compressed(*self._graph, (sizes["rows"], sizes["rows"]))
