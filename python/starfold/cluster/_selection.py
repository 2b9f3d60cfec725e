"""From HDBSCAN's hierarchy to its flat clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from starfold import _core
from starfold._columns import Columns
from starfold._execution import Execution
from starfold._input import refuse_tiny
from starfold._lengths import length
from starfold._metrics import Search, given_metric
from starfold._parameters import choice, flag, integer, listed, mapping, real
from starfold._types import Floats, Indices

if TYPE_CHECKING:
    from starfold.cluster._hdbscan import HDBSCAN

# In the order in which the core returns them.
_CLUSTER_STATE = (
    "labels_",
    "probabilities_",
    "outlier_scores_",
    "cluster_persistence_",
    "_outer_distances",
    "_inner_distances",
)


class StarClusters(TypedDict):
    positions: Indices
    profiles: Floats
    significance: Floats


class Selection:
    """The parameters of a model that choose its clusters, checked."""

    def __init__(self, model: HDBSCAN, search: Search, columns: Columns) -> None:
        methods = ("eom", "leaf", "significance")
        method = choice("cluster_selection_method", model.cluster_selection_method, methods)
        self._is_tested = method == "significance"
        self._size = integer("min_cluster_size", model.min_cluster_size, 2)
        self._single = flag("allow_single_cluster", model.allow_single_cluster)
        self._level = real("significance_level", model.significance_level)
        self._centers, given = model.store_centers, model.position_columns
        self._positions = None if given is None else _column_numbers(given, columns)
        self._astrometry = _astrometry(mapping("astrometry", model.astrometry))
        epsilon = length(
            "cluster_selection_epsilon", model.cluster_selection_epsilon, columns, search
        )
        largest = model.max_cluster_size
        largest = 0 if largest is None else integer("max_cluster_size", largest, 1)
        self.options = _core.Selection(self._size, method == "leaf", epsilon, largest, self._single)

        if self._centers is not None:
            choice("store_centers", self._centers, ("centroid", "medoid", "both"))
        if search["metric"] == "precomputed" and (self._centers or self._is_tested):
            needs = "store_centers" if self._centers else "the significance selection"
            raise ValueError(f"{needs} needs points, not precomputed distances")
        if self._is_tested and (epsilon or largest):
            name = "cluster_selection_epsilon" if epsilon else "max_cluster_size"
            raise ValueError(f"{name} needs cluster_selection_method eom or leaf")
        if self._positions is None:
            if model.astrometry is not None:
                raise ValueError("astrometry needs position_columns")
            return
        if not self._is_tested:
            raise ValueError("position_columns needs cluster_selection_method='significance'")
        if self._single or given_metric(search)[0] != "euclidean" or any(search["boxsize"]):
            raise ValueError(
                "position_columns takes no allow_single_cluster, boxsize or metric but euclidean"
            )

    def state(
        self,
        clusters: tuple[Any, ...],
        hierarchy: dict[str, Any],
        execution: Execution,
    ) -> dict[str, Any]:
        """The fitted attributes, given the `clusters` that the core chose by `options`."""
        points, search = hierarchy["_points"], hierarchy["_search"]
        tree, cores = hierarchy["single_linkage_tree_"], hierarchy["core_distances_"]
        density = tree, cores, hierarchy["_min_samples"]
        if self._is_tested and self._positions is None:
            clusters = _core.significant_clusters(
                *density,
                _core.intrinsic_dimension(points, search, execution),
                self._size,
                self._level,
                self._single,
                execution,
            )
        state = dict(zip(_CLUSTER_STATE, clusters, strict=True))
        state["_min_cluster_size"] = self._size
        if (positions := self._positions) is not None:
            refuse_tiny(points, 1e-150)
            state["labels_"], state["probabilities_"], significance, profiles = _core.star_clusters(
                points, positions, *density, self._size, self._level, self._astrometry, execution
            )
            state["star_profiles_"] = StarClusters(
                positions=positions, profiles=profiles, significance=significance
            )
            del state["cluster_persistence_"]
        members = (points, state["labels_"], state["probabilities_"], search, execution)
        if self._centers in ("centroid", "both"):
            state["centroids_"] = _core.centroids(*members).reshape(-1, points.shape[1])
        if self._centers in ("medoid", "both"):
            state["medoids_"] = points[_core.medoids(*members)].astype(np.float64)
        return state


def _astrometry(given: dict[str, Any]) -> _core.Astrometry:
    keys = ("degrees", "mas_per_year", "mas", "parallax_at_zero")
    for key in given:
        choice("a key of astrometry", key, keys)
    degrees, motions, mas = (
        [real(key, size) for size in listed(key, given.get(key, ()))] for key in keys[:3]
    )
    return _core.Astrometry(degrees, motions, mas, real(keys[3], given.get(keys[3], 0)))


def _column_numbers(given: Any, columns: Columns) -> Indices:
    names = [name.casefold() for name in columns["names"] or ()]

    def number(column: object) -> int:
        if not isinstance(column, str):
            return integer("each of position_columns", column, 0)
        if column.casefold() not in names:
            raise ValueError(f"position_columns has {column!r}, which is not a column of X")
        return names.index(column.casefold())

    return np.array([number(column) for column in np.array(given, object, ndmin=1)], np.int64)
