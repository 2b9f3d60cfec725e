"""Clustering."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.cluster._dbscan import DBSCAN
    from starfold.cluster._hdbscan import HDBSCAN

__all__ = ["DBSCAN", "HDBSCAN"]
__getattr__, __dir__ = lazy_exports(__name__, {"DBSCAN": "_dbscan", "HDBSCAN": "_hdbscan"})
