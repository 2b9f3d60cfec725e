// What DBSCAN on points and on precomputed distances have in common.
#pragma once

#include <cmath>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/dbscan.hpp"

namespace starfold {

inline void check_options(const DbscanOptions& options, Index rows) {
    require(options.eps > 0, "eps must be positive, but is ", options.eps);
    require_at_least("min_samples", options.min_samples, 1);
    if (options.weights.size > 0) require_size("sample_weight", options.weights.size, rows);
    for (const double weight : options.weights) {
        require(std::isfinite(weight), "sample_weight must be finite, but holds ", weight);
    }
}

/// The total weight that makes a core point. The margin keeps the order of a sum from deciding.
inline double core_weight(Index min_samples) { return min_samples * (1 - 1e-12); }

/// Numbers the clusters by their first core rows. `sets` names each row's cluster by any number
/// below the row count, or is -1 for noise.
template <class IsCore>
DbscanResult number_clusters(Array<Index> sets, const IsCore& is_core, Job& job) {
    const Index rows = sets.size();
    DbscanResult result{std::move(sets), job.filter<Index>(rows, is_core)};
    Array<Id> numbers = job.filled<Id>(rows, -1);
    Id next = 0;
    for (const Index row : result.core_rows) {
        if (Id& number = numbers[result.labels[row]]; number < 0) number = next++;
    }
    job.for_each(rows, light_grain, [&](Index row) {
        if (Index& label = result.labels[row]; label >= 0) label = numbers[label];
    });
    return result;
}

}  // namespace starfold
