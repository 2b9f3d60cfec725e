// Order statistics by counting and packing in vectors, with no branch on a single value.
// Every array here needs `select_padding` spare items after its last.
#pragma once

#include "base/check.hpp"
#include "base/simd.hpp"

namespace starfold {

inline constexpr int select_padding = 32;

/// The lanes of a vector of floats that hold items, when so many remain.
inline simd::Mask valid_lanes(Index remaining) {
    return simd::first_bits(std::min<Index>(remaining, float_lanes));
}

/// A value with at least k of the `size` values at or below it: the least such among a few
/// evenly spaced ones, so typically within size / 16 ranks of the k-th smallest.
float bound_kth_smallest(const float* values, Index size, Index k);

/// The k-th smallest value, from k = 1. `scratch` holds twice `size` and its padding.
float kth_smallest(const float* values, Index size, Index k, float* scratch);

/// The same for one list a lane, each readable as far as the longest, and k up to
/// `most_side_by_side`. The cost grows with k, but is shared.
inline constexpr int most_side_by_side = 3 * simd::lanes<float> - 6;
simd::Floats kth_smallest_of_each(const float* const* lists, const Index* sizes, Index k);

/// Moves the values up to `limit`, and their ids, to the front, in order. Returns their number.
Index keep_at_most(float limit, float* values, Id* ids, Index size);

/// Fills `order` with the items by ascending key, and equal keys by ascending `ties`, which must
/// not be negative. Only `keys` needs padding.
void argsort(const double* keys, const Id* ties, Index size, Id* order);

}  // namespace starfold
