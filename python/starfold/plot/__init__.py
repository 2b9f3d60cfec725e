"""Figures of results. They use no pyplot state, so they need no display."""

from starfold.plot._clusters import cluster_panels
from starfold.plot._embedding import embedding_panels
from starfold.plot._files import figure_format, save

__all__ = ["cluster_panels", "embedding_panels", "figure_format", "save"]
