#include "neighbors/probing.hpp"

#include <numeric>

#include "linalg/panel.hpp"
#include "neighbors/own_reporter.hpp"

namespace starfold {
namespace {

using simd::Floats;
constexpr int width = simd::lanes<float>;
constexpr float never = std::numeric_limits<float>::infinity();

/// The leaves of piles that come after k identical points, and so lose every tie.
Array<Id> surplus_leaves(const KdTree& tree, Index k) {
    Array<Id> leaves;
    for (Id number = 0, covered = 0; number < tree.node_count(); ++number) {
        const KdTree::Node& node = tree.node(number);
        if (!node.is_pile || node.first_leaf < covered) continue;
        covered = node.end_leaf;
        for (Id i = node.first_leaf + k / leaf_size + 1; i < covered; ++i) leaves.push_back(i);
    }
    return leaves;
}

/// Searches from the points of one leaf at a time, one a lane.
class Prober {
public:
    Prober(const KdTree& tree, const LeafMoments& moments, Index k, const Effort& effort, Job& job)
        : tree_(tree),
          moments_(moments),
          effort_(effort),
          job_(job),
          block_(tree),
          found_(block_, k),
          keys_(moments.columns.cols + select_padding),
          scratch_(2 * keys_.size()),
          band_(keys_.size()),
          panel_(Index{block_size} * tree.dims()),
          centers_(batch, tree.dims()) {}

    NearestCandidates& search_from(Id home, VectorView<Id> surplus) {
        load(home);
        rank_leaves(home);
        for (const Id leaf : surplus) keys_[leaf] = never;
        keys_[home] = never;
        scan(home, block_.active());
        const Index others = std::count_if(&keys_[0], &keys_[tree_.leaf_count()],
                                           [](float key) { return key < never; });
        for (Index tried = 0, scans = 0; tried < others;) {
            const Index size = take_band(std::min(tried / 2 + 4, others - tried));
            Index added = 0;
            for (Index first = 0; first < size; first += batch) {
                added += probe(&band_[first], std::min<Index>(batch, size - first));
            }
            tried += size;
            scans += added;
            if (tried >= effort_.patience / 4 && added * effort_.patience <= scans) break;
        }
        return found_;
    }

private:
    static constexpr int batch = 12;

    void load(Id home) {
        Id positions[block_size];
        std::iota(positions, positions + block_size, home * leaf_size);
        block_.load(tree_.points(), positions, tree_.points_in(home));
        load_panel(tree_.points(), positions[0], block_.size(), moments_.frame, panel_.data());
        found_.start();
    }

    /// Gives each leaf a key: how near it is likely to come to a typical point of the home leaf.
    void rank_leaves(Id home) {
        const Dense<float>& columns = moments_.columns;
        std::fill_n(keys_.data(), columns.cols, moments_.spreads[home]);
        for (Index axis = 0; axis < columns.rows; ++axis) {
            const float* const __restrict column = columns.row(axis);
            const float origin = column[home];
            for (Index i = 0; i < columns.cols; ++i) {
                keys_[i] += (column[i] - origin) * (column[i] - origin);
            }
        }
        for (Index i = 0; i < columns.cols; i += width) {
            const Floats square = simd::load(&keys_[i]);
            const Floats mean = square + simd::load(&moments_.spreads[i]);
            const Floats variance =
                square * simd::load(&moments_.slopes[i]) + simd::load(&moments_.floors[i]);
            simd::store(&keys_[i], simd::min(likely_nearest(mean, variance, effort_.deviations),
                                             simd::broadcast(1e38f)));
        }
    }

    /// Moves the best `count` untried leaves, and any that tie with them, into the band.
    Index take_band(Index count) {
        const Id leaves = tree_.leaf_count();
        const Floats limit = simd::broadcast(kth_smallest(&keys_[0], leaves, count, &scratch_[0]));
        Index size = 0;
        for (Id i = 0; i < leaves; i += width) {
            const Floats keys = simd::load(&keys_[i]);
            const Mask taken = simd::at_most(keys, limit) & simd::first_bits(leaves - i);
            simd::store_packed(&band_[size], simd::lane_numbers() + i, taken);
            simd::store(&keys_[i], keys <= limit ? simd::broadcast(never) : keys);
            size += simd::count(taken);
        }
        return size;
    }

    /// Scans each of the leaves from the queries that it may matter to, and counts those scans.
    Index probe(const Id* leaves, Index count) {
        const Index dims = tree_.dims();
        for (Index i = 0; i < count; ++i) {
            std::copy_n(moments_.centers.row(leaves[i]), dims, centers_.row(i));
        }
        alignas(64) float nearest[batch][block_size];
        for_products<float>({centers_.row(0), dims}, count, {panel_.data(), block_size}, block_size,
                            dims, add_square_difference, [&](Index i, Index lane, Floats square) {
                                const Id leaf = leaves[i];
                                simd::store(&nearest[i][lane],
                                            likely_nearest(moments_.mean(leaf, square),
                                                           moments_.variance(leaf, square),
                                                           effort_.deviations));
                            });
        const auto lanes_for = [&](Index i) {
            return block_.active() & simd::mask_of_64<float>([&](int lane) {
                       return simd::at_most(simd::load(&nearest[i][lane]), simd::load(reach_ + lane));
                   });
        };
        Index scans = 0;
        for (Index i = 0; i < count; ++i) {
            const Mask lanes = lanes_for(i);
            if (lanes) scan(leaves[i], lanes);
            scans += simd::count(lanes);
        }
        return scans;
    }

    void scan(Id leaf, Mask lanes) {
        for (const Hit& hit : block_.scan(leaf, lanes)) {
            found_.take(leaf, hit);
            reach_[hit.lane] = effort_.as_square(block_.tile_reach(hit.lane), tree_.space().norm());
        }
        if (++leaves_scanned_ % 512 == 0) job_.checkpoint();
    }

    const KdTree& tree_;
    const LeafMoments& moments_;
    const Effort effort_;
    Job& job_;
    QueryBlock block_;
    NearestCandidates found_;
    Array<float> keys_, scratch_;
    Array<Id> band_;
    Array<float> panel_;
    Dense<float> centers_;
    alignas(64) float reach_[block_size] = {};
    unsigned leaves_scanned_ = 0;
};

}  // namespace

void probe_all(const KdTree& tree, const LeafMoments& moments, Index k, const Effort& effort,
               Job& job, const NearestReport& report) {
    const Array<Id> surplus = surplus_leaves(tree, k + 1);
    const Index grain = std::clamp(tree.leaf_count() / 256, 1, 16);
    job.for_blocks(tree.leaf_count(), grain, [&](Id begin, Id end) {
        Prober prober(tree, moments, k + 1, effort, job);
        for (Id home = begin; home < end; ++home) {
            report_own(prober.search_from(home, surplus), k, report);
        }
    });
}

}  // namespace starfold
