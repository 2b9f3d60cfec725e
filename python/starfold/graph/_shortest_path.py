"""Shortest paths through a weighted graph."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from starfold import _core
from starfold._execution import Execution
from starfold._input import Distances, as_numbers
from starfold._parameters import choice
from starfold._types import Data, Indices

NegativeCycleError = _core.NegativeCycleError


def shortest_path(
    csgraph: Data,
    method: str = "auto",
    directed: bool = True,
    return_predecessors: bool = False,
    unweighted: bool = False,
    overwrite: bool = False,
    indices: ArrayLike | None = None,
    *,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Any:
    """Find the shortest paths from all nodes of a graph, or from some, as SciPy does.

    Parameters
    ----------
    csgraph : array, masked array or sparse matrix of shape (n_nodes, n_nodes)
        Cell (i, j) is the weight of the edge from i to j. In a plain array, zero, NaN and
        infinity mean no edge. A zero that is stored in a sparse matrix, or left unmasked, is one.
    method : {"auto", "D", "FW", "J", "BF"}, default="auto"
        Dijkstra's suits sparse graphs, and Floyd-Warshall dense ones. "J" and "BF" both run
        Johnson's method, for sparse graphs with negative weights, which "D" refuses.
    directed : bool, default=True
        If false, every edge also leads back.
    return_predecessors : bool, default=False
    unweighted : bool, default=False
        Count the edges of a path, rather than add up their weights.
    overwrite : bool, default=False
        Has no effect: the graph is never written to.
    indices : int or array of int, optional
        The nodes to start from; not with "FW".
    n_jobs, verbose
        As in `NearestNeighbors`.

    Returns
    -------
    dist_matrix : ndarray of shape (n_nodes, n_nodes), or indices.shape + (n_nodes,)
        Infinite where there is no path.
    predecessors : ndarray of int32, of the same shape
        Only with `return_predecessors`. The last node but one of each path, or -9999.

    Raises
    ------
    NegativeCycleError
        A ValueError, if any cycle has a negative length.

    Examples
    --------
    >>> shortest_path([[0, 1, 9], [0, 0, 2], [0, 0, 0]], indices=[0, 2]).tolist()
    [[0.0, 1.0, 3.0], [inf, inf, 0.0]]
    """
    choice("method", method, ["auto", "D", "FW", "J", "BF"])
    graph = _read_graph(csgraph)
    size = graph.shape[0]
    sources = None if indices is None else _read_sources(indices, size)
    flags = bool(directed), bool(unweighted), bool(return_predecessors)
    with Execution(n_jobs, verbose) as execution:
        distances, predecessors = _core.shortest_path(graph, method, *flags, sources, execution)
    shape = graph.shape if indices is None else (*np.shape(indices), size)
    if return_predecessors:
        return distances.reshape(shape), predecessors.reshape(shape)
    return distances.reshape(shape)


def _read_graph(csgraph: Data) -> Distances:
    if len(shape := np.shape(csgraph)) != 2:
        raise ValueError(f"csgraph must have 2 dimensions, but has shape {shape}")
    if hasattr(type(csgraph), "tocsr"):
        rows = csgraph.tocsr()
        offsets, columns = (np.ascontiguousarray(a, np.int64) for a in (rows.indptr, rows.indices))
        stored = as_numbers(rows.data, "csgraph").astype(np.float64, copy=False)
        return Distances(stored, shape, offsets, columns)
    weights = as_numbers(csgraph, "csgraph").reshape(-1)
    is_edge = np.isfinite(weights)
    if not (isinstance(csgraph, np.ndarray) and hasattr(csgraph, "mask")):
        is_edge &= weights != 0
    return Distances(np.where(is_edge, weights, np.float64(np.inf)), shape)


def _read_sources(indices: ArrayLike, size: int) -> Indices:
    nodes = np.ravel(indices)
    if nodes.size and nodes.dtype.kind not in "iu":
        raise ValueError(f"indices must be integers, but are {nodes.dtype}")
    if np.any((nodes < -size) | (nodes >= size)):
        raise ValueError(f"indices are out of range for a graph of {size} nodes")
    return nodes.astype(np.int64) % max(size, 1)
