#pragma once

#include <algorithm>

#include "base/check.hpp"

namespace starfold {

struct Edge {
    double weight;
    Id a, b;
};

/// A spanning tree's edges between rows, in any order, and the core distances that weighed them.
struct UnsortedTree {
    Array<Edge> edges;
    Array<double> cores;
};

inline double mutual_reachability(double core_a, double core_b, double distance, double alpha) {
    return std::max(std::max(core_a, core_b), distance / alpha);
}

}  // namespace starfold
