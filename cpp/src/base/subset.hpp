#pragma once

#include "base/random.hpp"

namespace starfold {

/// `count` different numbers below `size`, ascending, with every such set as likely; or all of
/// them, if there are no more.
inline Array<Index> random_subset(Index size, Index count, const Random& random) {
    Array<Index> chosen;
    for (Index i = 0; i < size; ++i) {
        if (random.below(size - i, i) < count - static_cast<Index>(chosen.size()))
            chosen.push_back(i);
    }
    return chosen;
}

}  // namespace starfold
