// The approximate search: each query scans only the leaves that are likely to hold a neighbour.
#pragma once

#include "neighbors/all_nearest.hpp"
#include "neighbors/leaf_moments.hpp"

namespace starfold {

/// How hard to look.
struct Effort {
    /// A query scans a leaf if its k-th distance so far is within this many deviations of the mean.
    float deviations;
    /// Leaves are tried in ever larger bands, until one adds under 1 / patience to the scans.
    Index patience;
    /// A typical square Euclidean distance over the square of the same one in another norm.
    float squares_ratio;

    /// The square Euclidean distance that stands for a reduced one.
    float as_square(float reduced, Norm norm) const {
        return norm == Norm::euclidean ? reduced : squares_ratio * reduced * reduced;
    }
};

/// Reports k near points of each of the tree's, none being its own neighbour.
void probe_all(const KdTree& tree, const LeafMoments& moments, Index k, const Effort& effort,
               Job& job, const NearestReport& report);

}  // namespace starfold
