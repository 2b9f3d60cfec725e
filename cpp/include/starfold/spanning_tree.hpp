#pragma once

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// The edge between i and j weighs max(core_i, core_j, distance / alpha): their mutual
/// reachability. The defaults make that the plain distance.
struct SpanningTreeOptions {
    /// A point's core distance is the radius that holds this many points, itself included.
    /// Raising it smooths the density, and pushes sparse points away from everything.
    Index min_samples = 1;
    double alpha = 1;  ///< Raising it lets core distances decide more edges.
    SearchOptions search = {};
};

/// The rows - 1 edges of a tree, lightest first.
struct SpanningTree {
    Array<Index> edges;  ///< Two row numbers an edge, the lower first.
    Array<double> weights;
    Array<double> core_distances;  ///< One a row.
};

/// An exact minimum spanning tree, in memory linear in the rows.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API SpanningTree minimum_spanning_tree(MatrixView<T> points,
                                                const SpanningTreeOptions& = {},
                                                const Execution& = {});

/// The same from a symmetric matrix, in which one of (i, j) and (j, i) may be absent. Parts with no
/// finite distance between them are joined by edges of infinite weight.
template <class T>
STARFOLD_API SpanningTree minimum_spanning_tree(DistanceMatrix<T> distances,
                                                const SpanningTreeOptions& = {},
                                                const Execution& = {});

}  // namespace starfold
