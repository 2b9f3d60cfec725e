#pragma once

#include "base/rows.hpp"
#include "graph/edges.hpp"
#include "starfold/spanning_tree.hpp"

namespace starfold {

/// Whether measuring all pairs takes less time than a kd-tree.
bool are_few(const Rows& points, const SpanningTreeOptions& options);

/// The minimum spanning tree under mutual reachability, by Prim's algorithm.
UnsortedTree tree_of_few(const Rows& points, const SpanningTreeOptions& options, Job& job);

}  // namespace starfold
