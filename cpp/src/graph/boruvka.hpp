#pragma once

#include "graph/edges.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {

/// The minimum spanning tree under mutual reachability, by Borůvka's rounds on a kd-tree.
UnsortedTree boruvka(const KdTree& tree, Index min_samples, double alpha, Job& job);

}  // namespace starfold
