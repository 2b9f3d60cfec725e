#pragma once

#include <atomic>

#include "graph/edges.hpp"

namespace starfold {

/// A forest in the making. An edge is *outgoing* if its ends are in different components.
struct Forest {
    static constexpr Id none = -1;

    explicit Forest(double divisor) : alpha(divisor) {}

    double alpha;

    // By position.
    Array<double> cores;
    Array<Id> components;
    Array<double> floors;  ///< None of the point's outgoing edges is lighter.
    Array<double> offers;  ///< The lightest that it knows of,
    Array<Id> targets;     ///< and where that leads.

    // By node.
    Array<double> least_cores;
    Array<Id> node_components;  ///< That of all its points, or `none`.

    // By component.
    Array<std::atomic<double>> best;  ///< The lightest offer so far.
    Array<Id> sizes;

    Id largest = none;  ///< The component that makes no offers.
    Array<Edge> edges;  ///< Between positions.
};

/// Adds the best offer of every component but the largest, and numbers the new components.
///
/// Any of several equal edges will do: a cycle among chosen edges has equal weights throughout,
/// and loses its last one.
void merge_components(Forest& forest, Job& job);

}  // namespace starfold
