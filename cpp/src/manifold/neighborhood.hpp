// The neighbour graph of the distinct rows, and what it takes to connect it.
#pragma once

#include <optional>

#include "graph/edges.hpp"
#include "manifold/distinct.hpp"
#include "starfold/neighborhood.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Everything here is numbered by point, not by row.
struct Neighborhood {
    DistinctRows distinct;
    /// Each point's neighbours, itself left out. Without a radius they are nearest first, and with
    /// coordinates each has min(n_neighbors, points - 1): none, if there is one point.
    NeighborGraph graph = {};
    /// Of the graph taken as undirected, numbered from the one with the most rows.
    Array<Id> components = {};
    Array<Index> component_sizes = {};  ///< In rows.
    /// A minimum spanning tree of the components: one edge fewer than them, shortest first.
    Array<Edge> bridges = {};
};

/// Checks the rows and the options. A `radius` takes the place of n_neighbors.
Neighborhood find_neighborhood(const Rows& rows, const NeighborhoodOptions& options,
                               const Execution& execution, std::optional<double> radius = {});

/// The same from distances. A row with too few of them has fewer neighbours.
template <class T>
Neighborhood find_neighborhood(DistanceMatrix<T> distances, const NeighborhoodOptions& options,
                               const Execution& execution, std::optional<double> radius = {});

/// The neighbours of new rows among the points of an index. One that has none within the radius
/// gets the nearest.
NeighborGraph link_queries(const NeighborIndex& index, const Rows& queries, Index k,
                           std::optional<double> radius, const Execution& execution);

}  // namespace starfold
