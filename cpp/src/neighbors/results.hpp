// Allocating and ordering the answers to neighbour queries, whatever found them.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Checks k against the number of points to choose from, and makes room for the answer.
Neighbors allocate_neighbors(Index queries, Index k, Index available);

void check_radii(const RadiusOptions& options, Index queries);

/// Throws OutOfMemory unless a graph of so many pairs would fit beside `other_bytes`.
void require_room_for_pairs(Index pairs, Index other_bytes);

/// Makes room for a graph whose offsets hold 0 and then each query's number of neighbours.
void allocate_edges(NeighborGraph& graph);

/// Puts each query's neighbours in the order that the options ask for.
void sort_edges(NeighborGraph& graph, const RadiusOptions& options, Job& job);

}  // namespace starfold
