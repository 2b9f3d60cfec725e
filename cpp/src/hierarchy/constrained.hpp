// Hierarchies in which only the groups that share an edge may merge.
#pragma once

#include <functional>

#include "graph/edges.hpp"
#include "hierarchy/rules.hpp"

namespace starfold {

/// The distance between two rows, the lower first. Threads call it at the same time.
using Measure = std::function<double(Id, Id)>;

struct Connections {
    Array<Edge> edges;  ///< Each pair of rows at most once, with its distance.
    Index components;   ///< Before they were joined.
};

/// Checks and measures edges given as two row numbers each, and joins each two components at their
/// nearest rows.
Connections connect(VectorView<Index> ends, Index rows, const Measure& measure, Job& job);

/// Merges the two nearest groups that share an edge until one is left, and lists the merges.
/// A method that has centres takes the rows in a frame as `centers`, and weighs edges by their
/// squared lengths there.
Array<Edge> merge_along_edges(Array<Edge> edges, Index rows, Linkage method, Array<double> centers,
                              Job& job);

}  // namespace starfold
