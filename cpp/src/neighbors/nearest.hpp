#pragma once

#include "base/select.hpp"
#include "neighbors/search.hpp"

namespace starfold {

/// Finds each query's k nearest points, in memory linear in k.
///
/// Hits are appended to an unsorted list without looking at them. Now and then a bound on the k-th
/// distance is drawn from the list, which shortens both it and the query's reach. Only the few
/// that remain at the end are measured in double.
class NearestCandidates : public Visitor {
public:
    NearestCandidates(QueryBlock& block, Index k);

    void start();
    Id leaves_per_pile() const { return (k_ + leaf_size - 1) / leaf_size; }

    void take(Id leaf, const Hit& hit) {
        constexpr int width = simd::lanes<float>;
        List& list = lists_[hit.lane];
        Index size = list.size;
        float* const bounds = list.lower_bounds;
        Id* const positions = list.positions;
        const Mask points = hit.points & ~surplus_twins(leaf);
        const simd::Ints first = simd::lane_numbers() + leaf * leaf_size;
        STARFOLD_UNROLLED_FOR (int i = 0; i < leaf_size; i += width) {
            simd::store_packed(bounds + size, simd::load(hit.lower_bounds + i), points >> i);
            simd::store_packed(positions + size, first + i, points >> i);
            size += simd::count(points >> i & simd::first_bits(width));
        }
        list.size = size;
        list.slack = simd::max(list.slack, hit.slack);
        due_ |= Mask{size >= list.tighten_at} << hit.lane;
    }

    void leave(Id) {
        if (due_) tighten(std::exchange(due_, 0));
    }
    void finish();

    /// Whether the lane holds the same point as the one before it, and so was not searched from.
    bool repeats(int lane) const { return !(block.active() & simd::bit(lane)); }

    struct Found {
        const Id* positions;
        const double* distances;
    };

    /// Measures and sorts the lists of lanes, at most `batch` of them not empty. Each step is taken
    /// for all of them before the next, as one list is too short to hide a step's latency.
    void sort_lists(int first, int end);
    static constexpr int batch = 16;

    /// The k nearest, by distance and then by row, for a lane that has just been sorted.
    Found sorted(int lane) const {
        return {&sorted_positions_[starts_[lane]], &sorted_distances_[starts_[lane]]};
    }

    /// The k-th distance alone, and up to `wanted` points within it. Unused places get `filler`.
    double kth_distance(int lane, Id* samples, int wanted, Id filler);

private:
    struct List {
        float* lower_bounds;
        Id* positions;
        Index size, tighten_at;
        float slack;
    };

    /// The points that follow k identical ones, and so lose every tie.
    Mask surplus_twins(Id leaf) const {
        Mask surplus = k_ < leaf_size ? tree.twins(leaf) : 0;
        for (Index run = 1; surplus && run < k_; run *= 2) {
            surplus &= surplus << std::min(run, k_ - run);
        }
        return surplus;
    }

    void tighten(Mask lanes);
    Mask shorten_side_by_side(Mask lanes);
    void shorten(int lane);
    void drop_beyond(int lane, float kth_lower_bound);
    void keep_exactly_k(int lane);

    Index k_, step_, crowded_, capacity_;
    List lists_[block_size];
    Mask due_ = 0;
    Index starts_[block_size + 1];  // Of the lists being sorted, in the arrays that they share.
    Array<float> lower_bounds_, scratch_;
    Array<Id> positions_, rows_, order_, sorted_positions_;
    Array<double> reduced_, distances_, sorted_distances_;
};

/// Calls finish_block(candidates), in parallel, as the search of each block of queries ends.
template <class Finish>
void search_candidates(const KdTree& tree, const Queries& queries, Index k, Job& job,
                       const Finish& finish_block) {
    struct Reporter : NearestCandidates {
        const Finish& when_done;
        Reporter(QueryBlock& queries, Index count, const Finish& action)
            : NearestCandidates(queries, count), when_done(action) {}
        void finish() {
            NearestCandidates::finish();
            when_done(*this);
        }
    };
    search<Reporter>(tree, queries, job, k, finish_block);
}

/// Calls report(query, nearest) with the k nearest points, in order, of each query in a block.
/// A little earlier it calls prepare(query): a chance to prefetch.
template <class Report, class Prepare = void (*)(Id)>
void report_block(
    NearestCandidates& found, const Report& report, const Prepare& prepare = [](Id) {}) {
    const QueryBlock& block = found.block;
    for (int first = 0, end = 0; first < block.size(); first = end) {
        end = std::min(first + found.batch, block.size());
        while (end < block.size() && found.repeats(end)) ++end;  // These have empty lists.
        for (int lane = first; lane < end; ++lane) prepare(block.query(lane));
        found.sort_lists(first, end);
        for (int lane = first, source = first; lane < end; ++lane) {
            if (!found.repeats(lane)) source = lane;
            report(block.query(lane), found.sorted(source));
        }
    }
}

/// The same for all the queries, in parallel.
template <class Report, class Prepare = void (*)(Id)>
void search_nearest(
    const KdTree& tree, const Queries& queries, Index k, Job& job, const Report& report,
    const Prepare& prepare = [](Id) {}) {
    search_candidates(tree, queries, k, job,
                      [&](NearestCandidates& found) { report_block(found, report, prepare); });
}

/// Lists the rows at the first k of the `positions` that are not `left_out`. Among a point's k + 1
/// nearest, the one dropped is at distance zero: the point, or else its twins fill the list.
template <class Row>
void list_others(const KdTree& tree, Id left_out, const Id* positions, Index k, Row* rows) {
    for (Index i = 0, skipped = 0; i < k; ++i) {
        skipped |= positions[i] == left_out;
        rows[i] = tree.row(positions[i + skipped]);
    }
}

}  // namespace starfold
