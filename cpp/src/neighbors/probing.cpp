#include "neighbors/probing.hpp"

#include <numeric>

#include "linalg/panel.hpp"
#include "neighbors/leaf_queue.hpp"
#include "neighbors/own_reporter.hpp"

namespace starfold {
namespace {

using simd::Floats;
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

/// For each of some home leaves, how near every leaf is likely to come to a typical point of it.
Dense<float> rank_leaves(const LeafMoments& moments, Id begin, Id end, float deviations) {
    const Dense<float>& columns = moments.columns;
    Dense<float> keys(end - begin, columns.cols);
    const auto store = [&](Index home, Index leaf, Floats square) {
        square += moments.spreads[begin + home];
        const Floats mean = square + simd::load(&moments.spreads[leaf]);
        const Floats variance =
            square * simd::load(&moments.slopes[leaf]) + simd::load(&moments.floors[leaf]);
        const Floats key = likely_nearest(mean, variance, deviations);
        simd::store(keys.row(home) + leaf, simd::min(key, simd::broadcast(LeafQueue::largest)));
    };
    for_products<float>({moments.centers.row(begin), columns.rows}, keys.rows,
                        {columns.row(0), columns.cols}, columns.cols, columns.rows,
                        add_square_difference, store);
    return keys;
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
          queue_(tree.leaf_count()),
          panel_(Index{block_size} * tree.dims()),
          centers_(batch, tree.dims()) {}

    /// Tries the other leaves in the order of their keys, but for those with infinite ones.
    NearestCandidates& search_from(Id home, const float* keys) {
        load(home);
        scan(home, block_.active());
        queue_.reset(keys, tree_.leaf_count());
        for (Index tried = 0, scans = 0;;) {
            const VectorView<Id> band = queue_.take(tried / 2 + 4);
            Index added = 0;
            for (Index first = 0; first < band.size; first += batch) {
                added += probe(&band[first], std::min<Index>(batch, band.size - first));
            }
            tried += band.size;
            scans += added;
            const bool has_dried_up =
                tried >= effort_.patience / 4 && added * effort_.patience <= scans;
            if (band.size == 0 || has_dried_up) break;
        }
        found_.finish();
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

    /// Scans each of the leaves from the queries that it may matter to, and counts those scans.
    Index probe(const Id* leaves, Index count) {
        const Index dims = tree_.dims();
        for (Index i = 0; i < count; ++i) {
            std::copy_n(moments_.centers.row(leaves[i]), dims, centers_.row(i));
        }
        alignas(64) float nearest[batch][block_size];
        for_products<float>(
            {centers_.row(0), dims}, count, {panel_.data(), block_size}, block_size, dims,
            add_square_difference, [&](Index i, Index lane, Floats square) {
                const Id leaf = leaves[i];
                simd::store(&nearest[i][lane],
                            likely_nearest(moments_.mean(leaf, square),
                                           moments_.variance(leaf, square), effort_.deviations));
            });
        const auto lanes_for = [&](Index i) {
            return block_.active() & simd::mask_of_64<float>([&](int lane) {
                       return simd::at_most(simd::load(&nearest[i][lane]),
                                            simd::load(reach_ + lane));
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
        const VectorView<Hit> hits = block_.scan(leaf, lanes);
        for (const Hit& hit : hits) found_.take(leaf, hit);
        found_.leave(leaf);
        for (const Hit& hit : hits) {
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
    LeafQueue queue_;
    Array<float> panel_;
    Dense<float> centers_;
    alignas(64) float reach_[block_size] = {};
    unsigned leaves_scanned_ = 0;
};

}  // namespace

void probe_all(const KdTree& tree, const LeafMoments& moments, Index k, const Effort& effort,
               Job& job, const NearestReport& report) {
    const Array<Id> surplus = surplus_leaves(tree, k + 1);
    const Index grain = std::clamp(tree.leaf_count() / 256, 1, 12);
    job.for_blocks(tree.leaf_count(), grain, [&](Id begin, Id end) {
        Prober prober(tree, moments, k + 1, effort, job);
        Dense<float> keys = rank_leaves(moments, begin, end, effort.deviations);
        for (Id home = begin; home < end; ++home) {
            float* const own_keys = keys.row(home - begin);
            for (const Id leaf : surplus) own_keys[leaf] = never;
            own_keys[home] = never;
            report_own(prober.search_from(home, own_keys), k, report);
        }
    });
}

}  // namespace starfold
