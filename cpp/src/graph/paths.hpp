// The methods behind shortest_path(). They take checked graphs, and every edge as directed.
#pragma once

#include "graph/adjacency.hpp"
#include "starfold/shortest_path.hpp"

namespace starfold {

/// For a graph with no negative weight.
ShortestPaths dijkstra(SparseView graph, VectorView<Index> sources, bool predecessors, Job& job);

/// The same, one source at a time, along the edges of `graph` and of `more`, which may be empty.
ShortestPaths dijkstra_singly(SparseView graph, SparseView more, VectorView<Index> sources,
                              bool predecessors, Job& job);

ShortestPaths johnson(SparseView graph, VectorView<Index> sources, bool predecessors, Job& job);

/// `edges` counts the finite cells. This one reads `directed` and `predecessors` for itself.
ShortestPaths floyd_warshall(DistanceMatrix<double> graph, Index edges, const PathOptions& options,
                             Job& job);

}  // namespace starfold
