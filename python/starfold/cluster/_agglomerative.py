"""Clusters from merging the nearest groups."""

from __future__ import annotations

import warnings
from os import PathLike
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MetricEstimator
from starfold._input import Distances
from starfold._metrics import KeptPoints, Metric, make_search
from starfold._parameters import choice, flag, integer, is_auto, real
from starfold._state import optional, shape
from starfold._types import Data, Floats, Indices, Points
from starfold.cluster._hierarchy import Hierarchy, cut_tree
from starfold.cluster._linkage import METHODS, as_points_or_pairs


class AgglomerativeClustering(Hierarchy, MetricEstimator):
    """Clusters from merging the two nearest groups, again and again.

    The whole hierarchy is kept, so `cut` gives any other number of clusters without a new fit.

    Parameters
    ----------
    n_clusters : int or None, default=2
        None if `distance_threshold` is given.
    metric : str or callable, default="euclidean"
        As in `NearestNeighbors`. Of precomputed distances, only those above the diagonal are used.
    memory : str or joblib.Memory, optional
        Has no effect: `cut` gives other cuts of one fit, so nothing is cached.
    connectivity : array, sparse matrix or callable, optional
        Only groups that a non-zero entry links may merge. A callable is given the rows.
    compute_full_tree : "auto" or bool, default="auto"
        The full tree is always built.
    linkage : {"ward", "single", "complete", "average", "weighted", "centroid", "median"}
        As `method` in `linkage`. Complete, average and weighted linkage store every distance.
    distance_threshold : float, optional
        Groups this far apart, or farther, are not merged.
    compute_distances : bool, default=False
        Whether to set `distances_` even without `distance_threshold`.
    n_jobs, boxsize, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters in the order of their first rows.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        As `linkage` returns it, for `scipy.cluster.hierarchy.dendrogram` and the like.
    children_ : ndarray of shape (n_samples - 1, 2)
        Its first two columns.
    distances_ : ndarray of shape (n_samples - 1,)
        Its third; only with `distance_threshold` or `compute_distances`.
    n_clusters_, n_leaves_, n_connected_components_, n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = AgglomerativeClustering(2).fit([[0], [1], [7], [9], [10]])
    >>> model.labels_.tolist(), model.cut(3).tolist(), model.predict([[5.0]]).tolist()
    ([0, 0, 1, 1, 1], [0, 0, 1, 2, 2], [1])
    """

    children_: Annotated[Indices, shape("rows-1", 2)]
    distances_: Annotated[Floats, shape("rows-1"), optional]
    n_connected_components_: int
    _points: KeptPoints

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Metric = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        n_jobs: int | None = None,
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.n_jobs = n_jobs
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Build the hierarchy of the rows of `X`, and cut it."""
        self._check_parameters()
        search = make_search(self.metric, self.boxsize, "auto")
        rows, columns = read_rows(X, search)
        data, components = as_points_or_pairs(rows), 1
        with self._execution() as execution:
            if self.connectivity is None:
                merges = _core.linkage(data, self.linkage, search, execution)
            else:
                edges = _read_edges(self.connectivity, rows)
                merges, components = _core.constrained_linkage(
                    data, edges, self.linkage, search, execution
                )
            labels = cut_tree(merges, self.n_clusters, self.distance_threshold, execution)
        if components > 1:
            warnings.warn(
                f"the number of connected components of the connectivity matrix is {components}; "
                "each two were joined at their nearest rows",
                stacklevel=2,
            )
        with_distances = self.compute_distances or self.distance_threshold is not None
        self._set_fit(
            columns,
            _search=search,
            _points=np.empty((len(labels), 0)) if isinstance(rows, Distances) else rows.copy(),
            labels_=labels,
            linkage_matrix_=merges,
            children_=merges[:, :2].astype(np.int64),
            n_clusters_=int(labels.max()) + 1,
            n_leaves_=len(labels),
            n_connected_components_=components,
            **({"distances_": merges[:, 2].copy()} if with_distances else {}),
        )
        return self

    def predict(self, X: Data) -> Indices:
        """Give each row the label of the nearest fitted row."""
        queries = self._read_queries(X)
        with self._execution() as execution:
            if isinstance(queries, Distances):
                _, nearest = _core.nearest(queries, False, 1, execution)
            else:
                _, nearest = self._index(self._points, execution).nearest(queries, 1, execution)
        return self.labels_[nearest]

    def _check_parameters(self) -> None:
        choice("linkage", self.linkage, METHODS)
        flag("compute_distances", self.compute_distances)
        if not is_auto("compute_full_tree", self.compute_full_tree):
            flag("compute_full_tree", self.compute_full_tree)
        if not isinstance(self.memory, str | PathLike | None) and not hasattr(self.memory, "cache"):
            raise ValueError(f"memory must be a path or a joblib.Memory, but is {self.memory!r}")
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        if self.n_clusters is not None:
            integer("n_clusters", self.n_clusters, 1)
        elif not real("distance_threshold", self.distance_threshold) >= 0:
            raise ValueError(
                f"distance_threshold must be at least 0, but is {self.distance_threshold}"
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


def _read_edges(connectivity: Any, rows: Points | Distances) -> Indices:
    """The two ends of each non-zero entry, one after another."""
    if callable(connectivity):
        given = rows.values.reshape(rows.shape) if isinstance(rows, Distances) else rows
        connectivity = connectivity(given)
    graph = connectivity if hasattr(connectivity, "nonzero") else np.asarray(connectivity)
    if graph.shape != (expected := (rows.shape[0],) * 2):
        raise ValueError(f"connectivity must have shape {expected}, but has {graph.shape}")
    return np.stack(graph.nonzero(), axis=1, dtype=np.int64).reshape(-1)
