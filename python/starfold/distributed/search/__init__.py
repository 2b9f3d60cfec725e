"""The search of a whole survey for clusters, a tile of sky at a time."""

from starfold.distributed.search._search import SkySearch, search_catalog

__all__ = ["SkySearch", "search_catalog"]
