#pragma once

#include "neighbors/space.hpp"

namespace starfold {

/// Whether screening pays: with few axes, a distance costs little more than its comparisons.
inline bool suits_screening(const Space& space) {
    return space.dims() >= 32 && !space.with_measure([](auto measure) { return measure.periodic; });
}

/// As neighbor_ranks, from the coordinates of a space that suits. All pairs are measured in
/// float32, and again exactly if rounding could put them on the wrong side of a neighbour.
Array<Index> screened_ranks(const Space& space, const Rows& coordinates, const Array<Index>& judged,
                            const Array<Index>& neighbors, Job& job);

}  // namespace starfold
