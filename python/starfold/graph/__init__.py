"""Graphs on points."""

from starfold.graph._spanning_tree import SpanningTree, minimum_spanning_tree

__all__ = ["SpanningTree", "minimum_spanning_tree"]
