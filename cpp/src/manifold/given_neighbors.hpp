#pragma once

#include "manifold/map_input.hpp"

namespace starfold {

/// Checks the caller's lists of rows, and fills `lists` with the distinct points among them.
void read_given_neighbors(const GivenNeighbors& given, const DistinctRows& distinct,
                          NearLists& lists, Job& job);

}  // namespace starfold
