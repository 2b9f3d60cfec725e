#pragma once

#include "graph/adjacency.hpp"
#include "manifold/near_lists.hpp"
#include "starfold/umap.hpp"

namespace starfold {

/// Throws for an option that is out of range.
void require_valid(const UmapMemberships& memberships);

/// Writes the memberships of `count` neighbours, nearest first: exp(-(d - rho) / sigma), or 1
/// within rho, where they add up to log2(count + 1). `weights` has room for whole vectors.
void find_memberships(const float* distances, Index count, double local_connectivity,
                      float* weights);

/// The symmetric graph of the memberships. Its lists ascend, and hold no zeros.
NeighborGraph fuzzy_graph(NearLists lists, double local_connectivity, double union_share, Job& job);

}  // namespace starfold
