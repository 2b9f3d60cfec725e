#pragma once

#include "base/select.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Hands out leaves in bands of ascending keys, without sorting them. As few are ever asked for,
/// the bands come from a shortlist, which is refilled from the rest.
class LeafQueue {
public:
    explicit LeafQueue(Index leaves)
        : rest_(leaves), shortlist_(leaves), band_(leaves), scratch_(2 * rest_.keys.size()) {}

    /// Starts again, with one key a leaf, padded to whole vectors. An infinite key leaves it out.
    void reset(const float* keys, Id leaves) {
        rest_.size = shortlist_.size = 0;
        for (Id i = 0; i < leaves; i += width) {
            const simd::Floats chunk = simd::load(keys + i);
            const simd::Mask finite = simd::at_most(chunk, simd::broadcast(largest));
            rest_.append(chunk, simd::lane_numbers() + i, finite & valid_lanes(leaves - i));
        }
    }

    /// The next `count` leaves and any that tie with them, or all that are left.
    VectorView<Id> take(Index count) {
        if (shortlist_.size < count) move_least(rest_, shortlist_, 4 * count + 1024);
        band_.size = 0;
        move_least(shortlist_, band_, count);
        return {band_.leaves.data(), band_.size};
    }

    static constexpr float largest = std::numeric_limits<float>::max();

private:
    static constexpr int width = simd::lanes<float>;

    struct Pool {
        explicit Pool(Index capacity) : keys(capacity + select_padding), leaves(keys.size()) {}

        void append(simd::Floats more_keys, simd::Ints more_leaves, simd::Mask chosen) {
            simd::store_packed(&keys[size], more_keys, chosen);
            simd::store_packed(&leaves[size], more_leaves, chosen);
            size += simd::count(chosen);
        }

        Array<float> keys;
        Array<Id> leaves;
        Index size = 0;
    };

    void move_least(Pool& from, Pool& to, Index count) {
        const Index size = std::exchange(from.size, 0);
        const float limit =
            count < size ? kth_smallest(&from.keys[0], size, count, &scratch_[0]) : largest;
        for (Index i = 0; i < size; i += width) {
            const simd::Floats keys = simd::load(&from.keys[i]);
            const simd::Ints leaves = simd::load(&from.leaves[i]);
            const simd::Mask least = simd::at_most(keys, simd::broadcast(limit));
            to.append(keys, leaves, least & valid_lanes(size - i));
            from.append(keys, leaves, ~least & valid_lanes(size - i));
        }
    }

    Pool rest_, shortlist_, band_;
    Array<float> scratch_;
};

}  // namespace starfold
