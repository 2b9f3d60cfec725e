"""Whole jobs, from a catalogue to labelled tables. The command line only calls these."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.workflows._cluster import Clustering, cluster_catalog
    from starfold.workflows._embed import Embedding, embed_catalog

__all__ = ["Clustering", "Embedding", "cluster_catalog", "embed_catalog"]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Clustering": "_cluster",
        "cluster_catalog": "_cluster",
        "Embedding": "_embed",
        "embed_catalog": "_embed",
    },
)
