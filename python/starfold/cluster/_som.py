"""Self-organizing maps."""

from __future__ import annotations

from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_centers
from starfold._errors import read_errors
from starfold._estimator import Estimator
from starfold._input import as_column, as_matrix, as_weights, is_lazy, naming_gaps
from starfold._observations import read_to_fit
from starfold._parameters import choice, flag, integer, real, seed
from starfold._state import finite, optional, shape, size, within
from starfold._types import Data, Floats, Indices, Points
from starfold.cluster._statistics import by_group

#: The core's SomGrid: rows, columns, and whether it is hexagonal and toroidal.
Grid: TypeAlias = tuple[Annotated[int, size("height")], Annotated[int, size("width")], bool, bool]


class SelfOrganizingMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """A grid of prototypes in which neighbours are alike, trained in batches.

    Masked and NaN cells are left out of distances and means. With `X_err`, a row's distance from a
    prototype is its chi-squared, and prototypes are inverse-variance means. Errors may be one
    number, one for each column or one for each cell.

    Parameters
    ----------
    shape : (int, int), default=(10, 10)
        Rows and columns. Node (row, column) has the number ``row * shape[1] + column``.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
    toroidal : bool, default=False
        Join opposite edges. A hexagonal torus needs an even number of rows.
    max_iter : int, default=40
        The epochs.
    sigma, final_sigma : float or None, default=None
        The width of the Gaussian neighbourhood in the first and last epochs, in node spacings.
        None is a quarter of the long side, and 0.25. Raising `final_sigma` gives a smoother map
        that fits less closely. If it is None, a shape of (k, 1) ends as k plain clusters.
    init : {"pca", "random"} or array of shape (n_nodes, n_features), default="pca"
        Spread over the first two principal axes, taken from random rows, or given.
    random_state, n_jobs, verbose
        As in `KMeans`. Only the random start is random.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_nodes, n_features)
        The prototypes.
    labels_ : ndarray of shape (n_samples,)
        Each row's winning node; -1 if all its cells are missing.
    u_matrix_ : ndarray of the map's shape
        Each prototype's mean distance from those of the 6 or 8 nodes around it.
    node_positions_ : ndarray of shape (n_nodes, 2)
        Each node's x and y, for drawing.
    n_iter_, n_features_in_, feature_names_in_
        As in `KMeans`.

    Examples
    --------
    >>> model = SelfOrganizingMap((2, 1)).fit([[0, 0], [0, 2], [9, 9], [9, float("nan")]])
    >>> model.inverse_transform(model.transform([[8, 7], [1, 0]])).tolist()
    [[9.0, 9.0], [0.0, 1.0]]
    """

    _grid: Grid
    cluster_centers_: Annotated[Floats, shape("height*width", "dims"), finite]
    labels_: Annotated[Indices, shape("rows"), within(-1, "height*width-1"), optional]
    u_matrix_: Annotated[Floats, shape("height", "width")]
    node_positions_: Annotated[Floats, shape("height*width", 2)]
    _transforms_after_fit = True

    def __init__(
        self,
        shape: tuple[int, int] = (10, 10),
        *,
        topology: str = "rectangular",
        toroidal: bool = False,
        max_iter: int = 40,
        sigma: float | None = None,
        final_sigma: float | None = None,
        init: Any = "pca",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.toroidal = toroidal
        self.max_iter = max_iter
        self.sigma = sigma
        self.final_sigma = final_sigma
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None, X_err: Data = None
    ) -> Self:
        """Train the map. A weight counts as that many copies of its row."""
        if np.shape(self.shape) != (2,):
            raise ValueError(f"shape must be (rows, columns), but is {self.shape!r}")
        height, width = (integer("each side of shape", side, 1) for side in self.shape)
        topology = choice("topology", self.topology, ["rectangular", "hexagonal"])
        grid = height, width, topology == "hexagonal", flag("toroidal", self.toroidal)
        epochs = integer("max_iter", self.max_iter)
        first, last = _width("sigma", self.sigma), _width("final_sigma", self.final_sigma)
        rows, columns = read_to_fit(
            self, X, y, gaps=True, check=False, sample_weight=sample_weight, X_err=X_err
        )
        points, weights, _, errors = rows
        named = isinstance(self.init, str)
        at_random = named and choice("init", self.init, ["pca", "random"]) == "random"
        start = None if named else read_centers("init", self.init, height * width, columns)
        with naming_gaps(X, gaps=True), self._execution() as execution:
            prototypes = _core.self_organizing_map(
                points,
                errors,
                grid,
                epochs,
                first,
                last,
                at_random,
                start,
                seed(self.random_state),
                weights,
                execution,
            ).reshape(height * width, -1)
            labels = (
                None if is_lazy(X) else _core.winning_nodes(points, errors, prototypes, execution)
            )
            positions, heights = _core.som_layout(prototypes, grid, execution)
        self._set_fit(
            columns,
            _grid=grid,
            cluster_centers_=prototypes,
            labels_=labels,
            u_matrix_=heights.reshape(height, width),
            node_positions_=positions.reshape(-1, 2),
            n_iter_=epochs,
        )
        if is_lazy(X):
            self.labels_ = self.predict(X, X_err)
        return self

    def predict(self, X: Data, X_err: Data = None) -> Indices:
        """The number of each row's winning node; -1 if all its cells are missing."""
        points, errors = self._read_observations(X, X_err)
        with naming_gaps(X, gaps=True), self._execution() as execution:
            return _core.winning_nodes(points, errors, self.cluster_centers_, execution)

    def transform(self, X: Data, X_err: Data = None) -> Floats:
        """The grid row and column of each row's winning node; NaN if it has none."""
        return self._coordinates(self.predict(X, X_err))

    def fit_transform(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None, X_err: Data = None
    ) -> Floats:
        """Train the map, and return each row's grid row and column."""
        self.fit(X, y, sample_weight, X_err)
        return self.transform(X, X_err) if is_lazy(X) else self._coordinates(self.labels_)

    def inverse_transform(self, X: Data) -> Floats:
        """The prototype at each grid row and column: a row without its noise or gaps."""
        check_is_fitted(self)
        places, shape = np.rint(as_matrix(X, gaps=True).values), self._grid[:2]
        if places.shape[1] != 2 or (places < 0).any() or (places >= shape).any():
            raise ValueError(f"X must hold a row and a column of the {shape[0]} x {shape[1]} grid")
        nodes = places[:, 0].astype(np.float64) * shape[1] + places[:, 1]
        prototypes = self.cluster_centers_[np.nan_to_num(nodes).astype(np.int64)]
        prototypes[np.isnan(nodes)] = np.nan
        return prototypes

    def cell_statistic(
        self,
        values: Data,
        statistic: str = "mean",
        *,
        labels: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """A statistic of any column in each cell, as an array of the map's shape.

        `values` has one number for each fitted row, or for each of `labels` from `predict`.
        `statistic` is "mean", "median", "std", "min", "max", "sum" or "count". Masked and NaN
        values are left out, and an empty cell is NaN, but for its sum and count.
        """
        check_is_fitted(self)
        nodes, count = (
            np.asarray(self.labels_ if labels is None else labels),
            len(self.cluster_centers_),
        )
        if nodes.ndim != 1 or nodes.dtype.kind != "i" or (nodes >= count).any():
            raise ValueError("labels must be node numbers, as predict gives them")
        column, weights = (
            as_column(values, "values", len(nodes)),
            as_weights(sample_weight, len(nodes)),
        )
        return by_group(column, nodes, count, statistic, weights).reshape(self._grid[:2])

    def quantization_error(
        self, X: Data, X_err: Data = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The mean distance of a row from its winning prototype; with `X_err`, in sigmas."""
        return self._quality(X, X_err, sample_weight)[0]

    def topographic_error(
        self, X: Data, X_err: Data = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of rows whose two best nodes are not among the 6 or 8 around each other."""
        return self._quality(X, X_err, sample_weight)[1]

    def _quality(
        self, X: Data, X_err: Data, sample_weight: ArrayLike | None
    ) -> tuple[float, float]:
        points, errors = self._read_observations(X, X_err)
        weights = as_weights(sample_weight, len(points))
        with naming_gaps(X, gaps=True), self._execution() as execution:
            return _core.som_quality(
                points, errors, self.cluster_centers_, self._grid, weights, execution
            )

    def _read_observations(self, X: Data, X_err: Data) -> tuple[Points, Points | None]:
        points = self._read_new(X, gaps=True, check=False)
        return points, None if X_err is None else read_errors(X_err, X, points, self._columns)

    def _coordinates(self, nodes: Indices) -> Floats:
        places = np.vstack([np.argwhere(np.ones(self._grid[:2])), [np.nan, np.nan]])
        return places.take(nodes, axis=0)

    @property
    def _n_features_out(self) -> int:
        return len(self.u_matrix_.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _width(name: str, value: float | None) -> float:
    """The core takes 0 for its own choice."""
    if value is None:
        return 0.0
    if not (width := real(name, value)) > 0:
        raise ValueError(f"{name} must be positive or None, but is {value}")
    return width
