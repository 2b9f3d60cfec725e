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

    // By component: the lightest offer so far.
    Array<std::atomic<double>> best;
};

}  // namespace starfold
