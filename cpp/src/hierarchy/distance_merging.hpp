#pragma once

#include <numeric>

#include "hierarchy/rules.hpp"
#include "hierarchy/triangle.hpp"

namespace starfold {

/// Merges the two nearest groups until one is left, and lists the merges. The triangle holds
/// squares if the method has centres, and so do the weights.
Array<Edge> merge_by_distances(Triangle triangle, Linkage method, Job& job);

/// The groups that the merges so far have left.
struct Groups {
    explicit Groups(Triangle triangle)
        : distances(std::move(triangle)), sizes(distances.size(), 1.0), rows(distances.size()) {
        std::iota(rows.begin(), rows.end(), 0);
    }

    void report(Job& job) const { job.stage("Merging", merges.size(), row_count); }

    Triangle distances;
    Array<double> sizes;
    Array<Id> rows;  ///< One of each group's.
    Array<Edge> merges;
    Index row_count = rows.size();
};

/// Merges all groups that are each other's nearest, again and again, while there are many such.
void merge_in_rounds(Groups& groups, Linkage method, Job& job);

}  // namespace starfold
