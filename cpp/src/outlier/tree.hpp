#pragma once

#include "outlier/draws.hpp"
#include "outlier/subsample.hpp"

namespace starfold::isolation {

inline int depth_limit(Index subsample) { return std::ceil(std::log2(subsample)); }

/// The limit on depth leaves most rows in a few leaves, so trees are far smaller than subsamples.
inline Index expected_nodes(Index subsample) { return 8 * std::sqrt(subsample); }

/// The nodes of one tree, whose splits combine `terms` columns. The job must be a serial one.
IsolationTrees grow_tree(const Population&, const Draws&, Index tree, int terms, Job&);

}  // namespace starfold::isolation
