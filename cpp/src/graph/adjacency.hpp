// Weighted graphs as lists of each node's outgoing edges.
#pragma once

#include "graph/edges.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

inline SparseView view_of(const NeighborGraph& graph) {
    return {graph.distances.data(), static_cast<Index>(graph.offsets.size()) - 1,
            graph.offsets.data(), graph.indices.data()};
}

inline Index edge_count(SparseView graph) { return graph.offsets[graph.size]; }

/// The nodes that make one block of work.
inline Index node_grain(SparseView graph) {
    return grain_for(edge_count(graph) / std::max<Index>(graph.size, 1));
}

/// Calls body(target, weight) on the edges that leave a node.
template <class Body>
void for_edges(SparseView graph, Index node, const Body& body) {
    const Index end = graph.offsets[node + 1];
    for (Index i = graph.offsets[node]; i < end; ++i) body(graph.columns[i], graph.values[i]);
}

/// The finite cells of a square, dense matrix.
NeighborGraph finite_cells(MatrixView<double> weights, Job& job);

/// A copy with these edges, each from its a to its b, added at the ends of the lists.
NeighborGraph with_edges(SparseView graph, const Array<Edge>& added, Job& job);

/// Every edge, turned round.
NeighborGraph transposed(SparseView graph, Job& job);

/// Adds the way back of each edge that lacks one. Where finding that out would cost more than a
/// repeated edge costs so many `searches`, it is added regardless.
NeighborGraph both_ways(SparseView graph, Index searches, Job& job);

}  // namespace starfold
