"""Spanning trees and shortest paths."""

from starfold.graph._shortest_path import NegativeCycleError, shortest_path
from starfold.graph._spanning_tree import SpanningTree, minimum_spanning_tree

__all__ = ["NegativeCycleError", "SpanningTree", "minimum_spanning_tree", "shortest_path"]
