"""Whole jobs, from a catalogue to labelled tables. The command line only calls these."""

from starfold.workflows._cluster import Clustering, cluster_catalog

__all__ = ["Clustering", "cluster_catalog"]
