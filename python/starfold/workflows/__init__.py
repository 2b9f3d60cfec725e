"""Whole jobs, from a catalogue to labelled tables. The command line only calls these."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.workflows._cluster import Clustering, cluster_catalog

__all__ = ["Clustering", "cluster_catalog"]
__getattr__, __dir__ = lazy_exports(__name__, dict.fromkeys(__all__, "_cluster"))
