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
        : distances(std::move(triangle)),
          sizes(distances.end_column(), 1.0),
          rows(distances.size()) {
        std::iota(rows.begin(), rows.end(), 0);
    }

    void report(Job& job) const { job.stage("Merging", merges.size(), row_count); }

    Triangle distances;
    Array<double> sizes;  ///< Padded as a row is.
    Array<Id> rows;       ///< One of each group's.
    Array<Edge> merges;
    Index row_count = rows.size();
};

/// Merges the distances in two rows into the first, from column `begin` to at least `end`.
inline void merge_runs(double* to_a, const double* to_b, const double* sizes, Index begin,
                       Index end, const MergeRule rule) {
    constexpr int width = simd::lanes<double>;
    Index k = begin;
    for (; k % width != 0 && k < end; ++k) to_a[k] = rule.distance(to_a[k], to_b[k], sizes[k]);
    for (; k < end; k += width) {
        simd::store(to_a + k, rule.distance(simd::load(to_a + k), simd::load(to_b + k),
                                            simd::load(sizes + k)));
    }
}

/// Merges all groups that are each other's nearest, again and again, while there are many such.
void merge_in_rounds(Groups& groups, Linkage method, Job& job);

}  // namespace starfold
