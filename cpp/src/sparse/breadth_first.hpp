#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// A graph's nodes, in an order that keeps neighbours near each other in memory. A search stops
/// once it has found `patch_size` nodes, and the next starts from the lowest that is left.
inline Array<Id> breadth_first_order(SparseView graph, Index patch_size, Job& job) {
    Array<Id> order(graph.size + 1);
    std::vector<char> seen(graph.size);
    for (Index root = 0, end = 0; root < graph.size; ++root) {
        const Index first = end;
        if (!std::exchange(seen[root], 1)) order[end++] = root;
        for (Index next = first; next < end && end < first + patch_size; ++next) {
            if (next % 4096 == 0) job.checkpoint();
            if (next + 4 < end) simd::prefetch(graph.columns + graph.offsets[order[next + 4]], 16);
            for (Index e = graph.offsets[order[next]]; e < graph.offsets[order[next] + 1]; ++e) {
                const Index column = graph.columns[e];
                if (column < 0 || column >= graph.size)
                    require(false, "the sparse matrix has column ", column, " of ", graph.size);
                order[end] = column;
                end += !std::exchange(seen[column], 1);
            }
        }
    }
    order.pop_back();
    return order;
}

}  // namespace starfold
