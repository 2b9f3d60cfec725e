"""Exact neighbour searches."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports
from starfold.neighbors._knn import knn

if TYPE_CHECKING:
    from starfold.neighbors._nearest_neighbors import NearestNeighbors

__all__ = ["NearestNeighbors", "knn"]
__getattr__, __dir__ = lazy_exports(__name__, {"NearestNeighbors": "_nearest_neighbors"})
