#pragma once

#include "graph/adjacency.hpp"

namespace starfold {

/// A graph whose nodes are numbered patch by patch, so that a search finds most in the cache.
struct Renumbered {
    NeighborGraph graph;
    Array<Id> numbers;  ///< The new one of each node.
};

Renumbered renumber_by_patches(SparseView graph, Job& job);

}  // namespace starfold
