#pragma once

#include "graph/paths.hpp"

namespace starfold {

/// All pairs of paths, with the nodes renumbered. Rows stay where their own nodes' belong, and
/// predecessors keep their own numbers, so that only the columns have to be put back.
struct PathTable {
    ShortestPaths paths;
    Array<Id> nodes;  ///< By new number.

    Index size() const { return nodes.size(); }
    bool has_predecessors() const { return !paths.predecessors.empty(); }
    double* distances(Index i) { return &paths.distances[nodes[i] * size()]; }
    Id* predecessors(Index i) { return &paths.predecessors[nodes[i] * size()]; }
};

/// Turns the paths of at most one edge into the shortest.
/// @throws NegativeCycle
void close_paths(PathTable& table, Job& job);

}  // namespace starfold
