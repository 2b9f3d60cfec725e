#pragma once

#include "graph/edges.hpp"
#include "hierarchy/rules.hpp"
#include "neighbors/space.hpp"

namespace starfold {

/// The merges of a reducible linkage, with no table of all pairs: by the distances between
/// coordinates of a space that is_tiled(), or by their squares in a frame.
Array<Edge> merge_by_chain(const Rows& coordinates, const Space& space, Linkage method, Job& job);
Array<Edge> merge_by_chain(const Rows& points, const Frame& frame, Linkage method, Job& job);

}  // namespace starfold
