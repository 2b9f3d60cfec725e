#pragma once

#include "neighbors/queries.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// The points in range of each query. With Diagonal::skip the queries are the tree's own points.
NeighborGraph find_within(const KdTree& tree, const Queries& queries, const RadiusOptions& options,
                          Diagonal diagonal, Job& job);

}  // namespace starfold
