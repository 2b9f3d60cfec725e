#pragma once

#include "neighbors/query_block.hpp"

namespace starfold {

/// When a tree is searched from all its own points, the scan of a later leaf from a whole earlier
/// one also shows how near each of the later points comes to the earlier leaf. The mirror keeps
/// those bounds, which in many columns spare most of the scans back, where boxes would spare none.
///
/// Whether a bound is there in time depends on the threads. It removes only hits that are out
/// of reach, so what a visitor reports must not depend on those.
class Mirror {
public:
    /// There may be a bound for each point and leaf, so the leaves are limited, to what keeps the
    /// memory near that of the points, and within 512 MB.
    static bool suits(const KdTree& tree) {
        return tree.tiles().is_coded() &&
               tree.leaf_count() <= std::min(512 + 4 * tree.dims(), 2048);
    }

    explicit Mirror(Id leaves)
        : slots_(pair_number(0, leaves)), bounds_(slots_.size() * leaf_size) {
        for (auto& slot : slots_) slot.store(none, relaxed);
    }

    /// Those of the block's lanes that may have a point of the leaf in reach.
    Mask narrow(const QueryBlock& block, Id leaf, Mask lanes) const {
        if (leaf >= home_of(block)) return lanes;
        const Index slot =
            slots_[pair_number(leaf, home_of(block))].load(std::memory_order_acquire);
        return slot == none ? lanes : lanes & block.reaching(&bounds_[slot * leaf_size]);
    }

    /// Whether it pays to scan the leaf from all the other lanes too, and to call keep().
    static bool wants(const QueryBlock& block, Id leaf, Mask lanes) {
        return leaf > home_of(block) && simd::count(lanes) >= block_size * 5 / 8;
    }

    void keep(const QueryBlock& block, Id leaf) {
        const Index slot = used_.fetch_add(1, relaxed);
        constexpr int vectors = leaf_size / float_lanes;
        simd::Floats least[vectors];
        std::memcpy(least, block.lower_bounds(0), sizeof least);
        for (int lane = 1; lane < block_size; ++lane) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                least[v] =
                    simd::min(least[v], simd::load(block.lower_bounds(lane) + v * float_lanes));
            }
        }
        std::memcpy(&bounds_[slot * leaf_size], least, sizeof least);
        slots_[pair_number(home_of(block), leaf)].store(slot, std::memory_order_release);
    }

private:
    static constexpr Index none = -1;

    static Id home_of(const QueryBlock& block) { return block.query(0) / leaf_size; }
    static Index pair_number(Index earlier, Index later) {
        return later * (later - 1) / 2 + earlier;
    }

    Array<std::atomic<Index>> slots_;  ///< By pair of leaves.
    Array<float> bounds_;              ///< Filled from the front, so unused pages stay untouched.
    std::atomic<Index> used_{0};
};

}  // namespace starfold
