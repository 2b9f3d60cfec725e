"""What t-SNE and UMAP share: finding the neighbours of the fitted rows, and of new ones."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from starfold import _core
from starfold._estimator import MapMixin, MetricEstimator
from starfold._execution import Execution
from starfold._input import Distances, as_numbers
from starfold._metrics import KeptPoints, NoPoints, Search
from starfold._parameters import choice
from starfold._state import shape, within
from starfold._types import Floats, Indices, Points

#: The distances and the indices that `starfold.knn` returns.
GivenNeighbors = tuple[ArrayLike, ArrayLike]


class MapSearch(NamedTuple):
    """The core's MapSearchOptions."""

    search: Search
    accuracy: str
    seed: int
    given: tuple[Floats, Indices] | None = None


class NeighborMap(MapMixin, MetricEstimator):
    """A map that is fitted to each row's nearest neighbours, and places new rows by theirs."""

    neighbor_search: str
    #: The fitted rows; None for precomputed distances.
    _points: KeptPoints | NoPoints
    #: The lowest row that is identical to each.
    _twins: Annotated[NDArray[np.int32], shape("rows"), within(0, "rows-1")]

    def _map_search(self, search: Search, seed: int, neighbors: GivenNeighbors | None) -> MapSearch:
        accuracy = choice("neighbor_search", self.neighbor_search, ["auto", "exact", "approximate"])
        return MapSearch(search, accuracy, seed, None if neighbors is None else _read(neighbors))

    @staticmethod
    def _search_state(
        rows: Points | Distances, options: MapSearch, twins: NDArray[np.int32]
    ) -> dict[str, Any]:
        """What `_set_fit` must be given, for `_read_queries` and `_map_index` to work."""
        return {
            "_search": options.search,
            "_points": None if isinstance(rows, Distances) else rows.copy(),
            "_twins": twins,
        }

    def _map_index(self, execution: Execution) -> _core.MapIndex:
        """The index of the fitted rows, built on first use."""
        cache = self._cache
        if "index" not in cache:
            options = MapSearch(self._search, "exact", 0)
            cache["index"] = (
                _core.MapIndex(self._twins)
                if self._points is None
                else _core.MapIndex(self._points, options, execution)
            )
        index: _core.MapIndex = cache["index"]
        return index


def _read(neighbors: GivenNeighbors) -> tuple[Floats, Indices]:
    if not isinstance(neighbors, tuple | list) or len(neighbors) != 2:
        raise ValueError("neighbors must be the pair (distances, indices) that knn returns")
    distances, indices = as_numbers(neighbors[0], "neighbors"), np.asarray(neighbors[1])
    if indices.dtype.kind not in "iu":
        raise ValueError(
            f"neighbors must be (distances, indices), but its second array holds {indices.dtype}"
        )
    if distances.ndim != 2 or distances.shape != indices.shape:
        raise ValueError(
            "neighbors must be two arrays of shape (n_samples, k), but their shapes are "
            f"{distances.shape} and {indices.shape}"
        )
    return distances.astype(np.float64, copy=False), np.require(indices, np.int64, ["C", "A"])
