#pragma once

#include "base/simd.hpp"
#include "graph/adjacency.hpp"

namespace starfold {

/// A graph laid out for one node a vector lane. Neighbours are near in memory, and the nodes of a
/// bundle have about as many edges each.
struct NodeBundles {
    static constexpr int width = simd::lanes<float>;

    Index nodes;
    Array<Id> numbers;    ///< The new one of each node.
    Array<Index> starts;  ///< Of each bundle's edges.
    /// The edges take a bundle's nodes in turn, and are padded with ones of no weight.
    Array<Id> targets;
    Array<float> weights;
    double mean_degree;  ///< A node's degree is the sum of its weights.

    NodeBundles(SparseView graph, Job& job);

    Index size() const { return starts.size() - 1; }
};

}  // namespace starfold
