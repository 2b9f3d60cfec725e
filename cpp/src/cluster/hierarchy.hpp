#pragma once

#include "base/parallel.hpp"
#include "graph/edges.hpp"
#include "starfold/hierarchy.hpp"

namespace starfold {

enum class Heights { ascending, in_any_order };

/// Throws unless the merges form one tree with such heights and matching sizes. They may come from
/// a file, and the code that reads them indexes by them.
void check_hierarchy(VectorView<Merge> merges, Job& job, Heights = Heights::ascending);

/// Throws unless that many clusters can be made of the rows.
void require_clusters(Index clusters, Index rows);

/// The hierarchy in which each edge in turn merges the groups of its two rows.
Array<Merge> merge_along(const Array<Edge>& edges, Job& job);

/// Long serial passes call this at every step, to stay interruptible.
inline void checkpoint_at(Index step, Job& job) {
    if (step % (1 << 16) == 0) job.checkpoint();
}

}  // namespace starfold
