// Each point's patch: the points that it is compared with.
//
// Nearest neighbours alone can leave a group of points free to move at no cost. Each such group
// is a null vector of the alignment matrix, and would take up an axis of the map.
#pragma once

#include "manifold/neighborhood.hpp"
#include "sparse/lists.hpp"

namespace starfold {

using Patches = Lists<Id>;

/// The neighbours, and the far ends of the bridges.
Patches patches_of(const Neighborhood& neighborhood);

/// For methods that rebuild each point from its patch. A closed group, whose patches hold only its
/// own points, is free unless it is the only one. If there are several, some patches take in points
/// outside their groups, so that one is left.
void open_closed_groups(Patches& patches);

/// For methods that align the patches' tangent planes. Patches that share more points than the
/// planes have `dimensions` move as one body. If that leaves points out, this flags them, and those
/// that few patches hold, which are then nearly as free. It extends patches until all lead to the
/// body, so that rebuilding the flagged points from their patches ties them to it.
std::vector<bool> tie_loose_points(Patches& patches, Index dimensions);

}  // namespace starfold
