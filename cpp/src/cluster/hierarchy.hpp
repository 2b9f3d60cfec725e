#pragma once

#include "base/parallel.hpp"
#include "starfold/hierarchy.hpp"

namespace starfold {

/// Throws unless the merges form one tree with ascending heights and matching sizes. They may
/// come from a file, and the code that reads them indexes by them.
void check_hierarchy(VectorView<Merge> merges, Job& job);

/// Long serial passes call this at every step, to stay interruptible.
inline void checkpoint_at(Index step, Job& job) {
    if (step % (1 << 16) == 0) job.checkpoint();
}

}  // namespace starfold
