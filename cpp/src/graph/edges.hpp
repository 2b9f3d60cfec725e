#pragma once

#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"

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

/// Lightest first; equal edges keep their order.
void sort_by_weight(Array<Edge>& edges, Job& job);

/// Kruskal's algorithm: those of the edges, taken in their order, that close no cycle.
Array<Edge> without_cycles(const Array<Edge>& edges, Index rows, Job& job);

inline double mutual_reachability(double core_a, double core_b, double distance, double alpha) {
    return std::max(std::max(core_a, core_b), distance / alpha);
}

}  // namespace starfold
