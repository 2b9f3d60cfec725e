"""Clusters of any density."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin, clone
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._columns import read_rows
from starfold._estimator import MetricEstimator
from starfold._input import Distances
from starfold._metrics import KeptPoints, Metric, NoPoints, Search, is_same_search, make_search
from starfold._parameters import integer, real
from starfold._state import Sizes, blaming, optional, positive, shape, within
from starfold._types import Data, Floats, Indices
from starfold.cluster._hierarchy import Merges
from starfold.cluster._selection import Selection, StarClusters

_HIERARCHY_STATE = (
    "_search",
    "_points",
    "_min_samples",
    "_alpha",
    "single_linkage_tree_",
    "core_distances_",
)
_RECUT_PARAMETERS = (
    "cluster_selection_method",
    "cluster_selection_epsilon",
    "max_cluster_size",
    "allow_single_cluster",
    "store_centers",
    "significance_level",
    "position_columns",
    "astrometry",
)


class HDBSCAN(ClusterMixin, MetricEstimator):
    """Hierarchical density clusters, on an exact spanning tree.

    Edges of equal weight merge in one step, so the partition does not depend on the row order.

    Parameters
    ----------
    min_cluster_size : int, default=5
        Smaller groups are points leaving a cluster, not new clusters.
    min_samples : int, optional
        The points within a core distance, the point itself included, as in scikit-learn; the
        hdbscan package counts one fewer. By default `min_cluster_size`. Raising it makes more
        points noise.
    cluster_selection_epsilon : float, default=0.0
        Splits at a smaller distance are undone.
    max_cluster_size : int, optional
        Excess of mass passes over larger clusters.
    metric : str or callable, default="euclidean"
        As in `NearestNeighbors`.
    alpha : float, default=1.0
        Distances, but not core distances, are divided by it.
    cluster_selection_method : {"eom", "leaf", "significance"}, default="eom"
        Excess of mass takes the clusters that last longest; leaf takes the finest; significance
        takes those that stand out from their local field by more than chance allows.
    allow_single_cluster : bool, default=False
        Whether the root of the hierarchy may be selected; for significance, the peak that dwarfs
        all others, which is otherwise taken for the field.
    store_centers : {"centroid", "medoid", "both"}, optional
        Which centres to compute. Medoids take time quadratic in the size of a cluster.
    copy : bool, default=False
        For scikit-learn's signature only: the input is never written to.
    significance_level : float, default=0.01
        For significance: the chance that a field without clusters yields any.
    position_columns : sequence of int or str, optional
        For significance: the columns that hold the place on the sky, if the others hold motion or
        whatever else members share. Each peak is then fitted and tested as a star cluster. It may
        be empty, for motions alone.
    astrometry : dict, optional
        With `position_columns`: what the columns are, so that clusters are held to what gravity
        allows. Under "degrees", "mas_per_year" and "mas", the size of each column's unit as a
        position, proper motion or parallax, or else 0; and "parallax_at_zero", if it was centred.
    metric_params, algorithm, leaf_size, n_jobs, boxsize, verbose
        As in `NearestNeighbors`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters by decreasing size; -1 is noise.
    probabilities_ : ndarray of shape (n_samples,)
        A row's density over its cluster's peak density; 0 for noise. With `position_columns`, its
        probability of belonging.
    cluster_significance_ : ndarray of shape (n_clusters,)
    outlier_scores_ : ndarray of shape (n_samples,)
        GLOSH scores from 0 to 1; higher is stranger.
    cluster_persistence_ : ndarray of shape (n_clusters,)
        From 0 to 1: each cluster's excess of mass, over the most that it could be. Not with
        `position_columns`.
    star_profiles_ : dict
        Only with `position_columns`: the fitted profiles, by which `predict` places rows.
    core_distances_ : ndarray of shape (n_samples,)
    single_linkage_tree_ : ndarray of shape (n_samples - 1, 4)
        The hierarchy of mutual reachability, as a SciPy linkage matrix.
    centroids_, medoids_ : ndarray of shape (n_clusters, n_features)
        Weighted by `probabilities_`. Only with `store_centers`.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns had names.

    Examples
    --------
    >>> model = HDBSCAN(min_cluster_size=3).fit([[0], [1], [2], [3], [20], [21], [22], [60]])
    >>> model.labels_.tolist(), model.predict([[1.5], [40]]).tolist()
    ([0, 0, 0, 0, 1, 1, 1, -1], [0, -1])
    """

    labels_: Annotated[Indices, shape("rows")]
    probabilities_: Annotated[Floats, shape("rows")]
    outlier_scores_: Annotated[Floats, shape("rows")]
    cluster_persistence_: Annotated[Floats, shape("clusters"), optional]
    core_distances_: Annotated[Floats, shape("rows"), within(0, np.inf)]
    single_linkage_tree_: Merges
    centroids_: Annotated[Floats, shape(None, "dims"), optional]
    medoids_: Annotated[Floats, shape(None, "dims"), optional]
    _points: KeptPoints | NoPoints
    _min_cluster_size: Annotated[int, within(2, 2**62)]
    _min_samples: Annotated[int, within(1, "rows")]
    _alpha: Annotated[float, positive]
    _outer_distances: Annotated[Floats, shape("clusters")]
    _inner_distances: Annotated[Floats, shape("clusters")]
    star_profiles_: Annotated[StarClusters, optional]

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = False,
        *,
        significance_level: float = 0.01,
        position_columns: Sequence[int | str] | None = None,
        astrometry: dict[str, Any] | None = None,
        boxsize: ArrayLike | None = None,
        verbose: bool = False,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy
        self.significance_level = significance_level
        self.position_columns = position_columns
        self.astrometry = astrometry
        self.boxsize = boxsize
        self.verbose = verbose

    def fit(self, X: Data, y: object = None) -> Self:
        """Cluster the rows of `X`, and keep a copy of them for `predict`."""
        search = self._make_search()
        alpha = real("alpha", self.alpha)
        size = integer("min_cluster_size", self.min_cluster_size, 2)
        min_samples = (
            size if self.min_samples is None else integer("min_samples", self.min_samples, 1)
        )
        integer("leaf_size", self.leaf_size, 1)
        rows, columns = read_rows(X, search)
        selection = Selection(self, search, columns)
        with self._execution() as execution:
            clusters, *trees = _core.hdbscan(
                rows, selection.options, min_samples, alpha, search, execution
            )
            points = None if isinstance(rows, Distances) else rows.copy()
            fitted = (search, points, min_samples, alpha, *trees)
            hierarchy = dict(zip(_HIERARCHY_STATE, fitted, strict=True))
            state = selection.state(clusters, hierarchy, execution)
        self._set_fit(columns, **hierarchy, **state)
        return self

    def recut(self, min_cluster_size: int | None = None, **selection: Any) -> Self:
        """Select other clusters from the fitted hierarchy, without searching again.

        Parameters
        ----------
        min_cluster_size : int, optional
        **selection
            `cluster_selection_method`, `cluster_selection_epsilon`, `max_cluster_size`,
            `allow_single_cluster`, `store_centers`, `significance_level`, `position_columns` or
            `astrometry`.

        Returns
        -------
        HDBSCAN
            A new fitted model, equal to a fit with its parameters. Its `min_samples` is this
            fit's, even if that followed `min_cluster_size`.
        """
        check_is_fitted(self)
        if not is_same_search(self._make_search(), self._search) or self.alpha != self._alpha:
            raise ValueError("the metric, algorithm or alpha changed since the fit; fit again")
        if fixed := sorted(set(selection) - set(_RECUT_PARAMETERS)):
            raise ValueError(f"recut cannot change {', '.join(fixed)}; fit again instead")
        if min_cluster_size is not None:
            selection["min_cluster_size"] = min_cluster_size
        model: Self = clone(self).set_params(min_samples=self._min_samples, **selection)
        chosen = Selection(model, self._search, self._columns)
        hierarchy = {name: getattr(self, name) for name in _HIERARCHY_STATE}
        with self._execution() as execution:
            clusters = _core.select_clusters(self.single_linkage_tree_, chosen.options, execution)
            state = chosen.state(clusters, hierarchy, execution)
        model._set_fit(self._columns, **hierarchy, **state)
        return model

    def predict(self, X: Data, return_probability: bool = False) -> Any:
        """Place rows in the fitted clusters, which do not change.

        A row follows the fitted row of least mutual reachability, if that edge is light enough
        to lie inside its cluster; with `position_columns`, it joins the cluster that is likeliest.
        Fitted rows get their fitted labels and probabilities.

        Returns
        -------
        labels : ndarray of shape (n_queries,)
        probabilities : ndarray of shape (n_queries,)
            Only with `return_probability`.
        """
        queries = self._read_queries(X)
        with self._execution() as execution:
            if (stars := getattr(self, "star_profiles_", None)) and not isinstance(
                queries, Distances
            ):
                found = _core.star_clusters_predict(
                    stars["profiles"], stars["positions"], queries, execution
                )
            else:
                found = _core.hdbscan_predict(
                    None if self._points is None else self._index(self._points, execution),
                    queries,
                    self.labels_,
                    self.probabilities_,
                    self.core_distances_,
                    self._outer_distances,
                    self._inner_distances,
                    self._min_samples,
                    self._alpha,
                    execution,
                )
        return found if return_probability else found[0]

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Indices:
        """Return the labels of DBSCAN without border points, for edges below `cut_distance`."""
        check_is_fitted(self)
        cut, size = (
            real("cut_distance", cut_distance),
            integer("min_cluster_size", min_cluster_size),
        )
        with self._execution() as execution:
            return _core.cut_at_height(self.single_linkage_tree_, cut, size, execution)

    @property
    def cluster_significance_(self) -> Floats:
        """How far each cluster stands out from its local field, in Gaussian standard deviations.

        It allows for the whole search: above 2.33, under 1% of fields would give one by chance.
        """
        check_is_fitted(self)
        if hasattr(self, "star_profiles_"):
            return self.star_profiles_["significance"]
        if self._points is None or self._min_samples < 2:
            raise AttributeError("significance needs points, and min_samples of at least 2")
        if "significance" not in self._cache:
            with self._execution() as execution:
                self._cache["significance"] = _core.cluster_significance(
                    self.single_linkage_tree_,
                    self.core_distances_,
                    self._min_samples,
                    _core.intrinsic_dimension(self._points, self._search, execution),
                    self.labels_,
                    self._outer_distances,
                )
        return np.asarray(self._cache["significance"])

    @property
    def condensed_tree_(self) -> NDArray[np.void]:
        """The hierarchy reduced to its clusters, as records.

        `child` leaves cluster `parent` at density `lambda_val`, the reciprocal of the distance,
        with `child_size` rows. Numbers below n_samples are rows, and n_samples is the root.
        """
        check_is_fitted(self)
        if "condensed_tree" not in self._cache:
            with self._execution() as execution:
                self._cache["condensed_tree"] = _core.condensed_tree(
                    self.single_linkage_tree_, self._min_cluster_size, execution
                )
        return np.asarray(self._cache["condensed_tree"])

    def _make_search(self) -> Search:
        return make_search(self.metric, self.boxsize, self.algorithm, None, self.metric_params)

    def _check_state(self, sizes: Sizes) -> None:
        clusters = sizes["clusters"]
        if stars := getattr(self, "star_profiles_", None):
            clusters = len(stars["significance"])
            self.predict(np.zeros((1, sizes["dims"])))
        with blaming("labels_"):
            within(-1, clusters - 1)(self.labels_, sizes)
