// Allocating and ordering the answers to neighbour queries, whatever found them.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Checks k against the number of points to choose from, and makes room for the answer.
Neighbors allocate_neighbors(Index queries, Index k, Index available);

void check_radii(const RadiusOptions& options, Index queries);

/// Makes room for a graph whose offsets hold 0 and then each query's number of neighbours.
void allocate_edges(NeighborGraph& graph);

/// Puts each query's neighbours in the order that the options ask for.
void sort_edges(NeighborGraph& graph, const RadiusOptions& options, Job& job);

}  // namespace starfold
