// The caller's distances between all pairs.
#pragma once

#include <variant>

#include "base/parallel.hpp"
#include "graph/edges.hpp"
#include "starfold/linkage.hpp"

namespace starfold {

using Pairs = std::variant<PairDistances<float>, PairDistances<double>>;

inline Index row_count(const Pairs& pairs) {
    return std::visit([](auto view) { return view.rows; }, pairs);
}

/// The largest distance. Throws if one is negative or not finite.
double checked_largest(const Pairs& pairs, Job& job);

/// The edges of a minimum spanning tree, in any order.
Array<Edge> spanning_edges(const Pairs& pairs, Job& job);

}  // namespace starfold
