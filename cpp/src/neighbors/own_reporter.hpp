#pragma once

#include "neighbors/all_nearest.hpp"
#include "neighbors/nearest.hpp"

namespace starfold {

/// Reports, by row, the k nearest others of a block of the tree's own points, from their k + 1
/// nearest.
inline void report_own(NearestCandidates& found, Index k, const NearestReport& report) {
    std::vector<Id> rows(k);
    report_block(found, [&](Id query, NearestCandidates::Found nearest) {
        list_others(found.tree, query, nearest.positions, k, rows.data());
        report(found.tree.row(query), rows.data(), nearest.distances + 1);
    });
}

}  // namespace starfold
