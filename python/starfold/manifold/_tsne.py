"""Maps that keep each row's neighbours near it."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._input import as_numbers
from starfold._metrics import Metric, make_search
from starfold._parameters import choice, integer, real, real_or_auto, seed
from starfold._types import Data, Floats
from starfold.manifold._neighbor_map import GivenNeighbors, NeighborMap


class TSNE(NeighborMap):
    """t-distributed stochastic neighbour embedding, on whose map new rows can be placed.

    Parameters
    ----------
    n_components : int, default=2
        More than 3 needs `method="exact"`.
    perplexity : float, default=30
        The effective number of neighbours; three times as many are found. Raising it favours
        larger structures. Identical rows count as one.
    early_exaggeration : float, default=12
        Multiplies the attraction at first, so that groups form and can pass each other.
    early_exaggeration_iter : int, default=50
        The steps for which it does, before 50 in which it eases off.
    exaggeration : float, default=1
        Multiplies the attraction after them. From 2 to 4 parts the groups of a large sample.
    learning_rate : float or "auto", default="auto"
        "auto" is the number of rows over four times the exaggeration in force; after the early
        steps, three times that.
    max_iter : int, default=1000
        The most steps, the early ones included.
    tol : float, default=0.02
        Stop once 50 steps lower the cost by less than this share of it; 0 turns this off.
    n_iter_without_progress : int, default=300
        Stop after more steps than this with no lower cost.
    min_grad_norm : float, default=1e-7
        Stop once the gradient is no longer than this.
    init : {"pca", "random"} or array of shape (n_samples, n_components), default="pca"
        With dense precomputed distances, "pca" is that of their rows.
    method : {"auto", "barnes_hut", "exact"}, default="auto"
        "auto" takes linear time for many rows in 1 or 2 dimensions, and is otherwise Barnes-Hut.
        "exact" takes quadratic time and memory.
    angle : float, default=0.5
        From 0 to 1. Raising it makes Barnes-Hut quicker and rougher.
    neighbor_search : {"auto", "exact", "approximate"}, default="auto"
        "approximate" finds at least 95% of the neighbours; "auto" takes the quicker.
    random_state : int, RandomState, Generator or None, default=None
    metric, metric_params, boxsize, n_jobs, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    kl_divergence_ : float
        The cost of the map, without exaggeration.
    learning_rate_ : float
        That of the last step.
    n_iter_ : int
        The steps taken.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> rows = [[0, 0], [0, 1], [1, 0], [50, 50], [50, 51], [51, 50]]
    >>> model = TSNE(perplexity=2, random_state=0).fit(rows)
    >>> gaps = np.linalg.norm(model.embedding_ - model.transform([[49, 49]]), axis=1)
    >>> sorted(gaps.argsort()[:3].tolist())
    [3, 4, 5]
    """

    kl_divergence_: float
    learning_rate_: float
    n_iter_: int

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        early_exaggeration: float = 12.0,
        early_exaggeration_iter: int = 50,
        exaggeration: float = 1.0,
        learning_rate: float | str = "auto",
        max_iter: int = 1000,
        tol: float = 0.02,
        n_iter_without_progress: int = 300,
        min_grad_norm: float = 1e-7,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: str | ArrayLike = "pca",
        verbose: int = 0,
        random_state: Any = None,
        method: str = "auto",
        angle: float = 0.5,
        neighbor_search: str = "auto",
        boxsize: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.early_exaggeration_iter = early_exaggeration_iter
        self.exaggeration = exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.neighbor_search = neighbor_search
        self.boxsize = boxsize
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: object = None, neighbors: GivenNeighbors | None = None) -> Self:
        """Map the rows of `X`.

        `neighbors` is the answer of `starfold.knn` for them, with k at least three times the
        perplexity. It takes the place of the search.
        """
        search = make_search(self.metric, self.boxsize, "auto", metric_params=self.metric_params)
        options = self._map_search(search, seed(self.random_state), neighbors)
        settings = (
            integer("n_components", self.n_components),
            real("perplexity", self.perplexity),
            options,
            choice("method", self.method, ["auto", "barnes_hut", "exact"]),
            real("angle", self.angle),
            real("early_exaggeration", self.early_exaggeration),
            integer("early_exaggeration_iter", self.early_exaggeration_iter),
            real("exaggeration", self.exaggeration),
            real_or_auto("learning_rate", self.learning_rate),
            integer("max_iter", self.max_iter),
            real("tol", self.tol),
            integer("n_iter_without_progress", self.n_iter_without_progress),
            real("min_grad_norm", self.min_grad_norm),
            self._read_init(),
        )
        rows, columns = read_rows(X, search)
        with self._execution() as execution:
            positions, twins, cost, rate, steps = _core.tsne(rows, *settings, execution)
        self._set_fit(
            columns,
            **self._search_state(rows, options, twins),
            embedding_=positions.reshape(len(twins), -1),
            kl_divergence_=cost,
            learning_rate_=rate,
            n_iter_=steps,
        )
        return self

    def transform(self, X: Data) -> Floats:
        """Place each row where its nearest fitted rows are densest on the fixed map."""
        queries = self._read_queries(X)
        with self._execution() as execution:
            index = self._map_index(execution)
            positions = _core.tsne_transform(self.embedding_, index, queries, execution)
        return positions.reshape(queries.shape[0], -1)

    def _read_init(self) -> Floats | str:
        if isinstance(self.init, str):
            return choice("init", self.init, ["pca", "random"])
        positions = as_numbers(self.init, "init")
        if positions.ndim != 2:
            raise ValueError(f"init must have two dimensions, but its shape is {positions.shape}")
        return positions.astype(np.float64, copy=False)
