#pragma once

#include <algorithm>

#include "base/check.hpp"

namespace starfold {

/// Lists of up to k neighbours, nearest first, at 8 bytes a neighbour. List i starts at i * k, and
/// its places beyond counts[i] hold the id -1 and an infinite distance.
///
/// Each list's distances are fractions of its longest, so float32 serves data of any scale, and
/// clumps of very different scales at once.
struct NearLists {
    Index k = 0;
    Array<Id> ids;
    Array<float> distances;  ///< From 0 to 1.
    Array<double> reaches;   ///< What 1 stands for in each list, in the metric's units.
    Array<Id> counts;        ///< Below k only if precomputed distances are missing or infinite.

    NearLists() = default;
    NearLists(Index lists, Index longest) : k(longest) {
        require_memory(8.0 * lists * k, "the neighbours", "ask for fewer");
        ids.resize(lists * k);
        distances.resize(lists * k);
        reaches.resize(lists);
        counts.resize(lists);
    }

    Index size() const { return counts.size(); }

    void set(Index list, const Id* neighbors, const double* lengths, Index count) {
        double reach = count > 0 && lengths[count - 1] > 0 ? lengths[count - 1] : 1;
        // A fill value such as 1e30 must not round the others to zero.
        if (count > 0 && lengths[count / 2] > 0) reach = std::min(reach, 1e15 * lengths[count / 2]);
        for (Index i = 0; i < count; ++i)
            distances[list * k + i] = std::min(lengths[i] / reach, 1.0);
        std::fill_n(distances.data() + list * k + count, k - count, infinity);
        std::fill_n(std::copy_n(neighbors, count, ids.data() + list * k), k - count, -1);
        reaches[list] = reach;
        counts[list] = count;
    }
};

}  // namespace starfold
