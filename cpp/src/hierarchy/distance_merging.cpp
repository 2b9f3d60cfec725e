// Merging by a table of distances: the "generic" algorithm of Muellner (2011).
//
// Each row keeps a lower bound on its distances, and is searched again only when that bound is the
// least of all. Searches so run along rows; only updates go down columns, which is what takes time.
#include <numeric>

#include "hierarchy/distance_merging.hpp"

namespace starfold {
namespace {

using simd::Doubles;

class DistanceMerger {
public:
    DistanceMerger(Groups& groups, Linkage method, Job& job)
        : triangle_(groups.distances),
          method_(method),
          job_(job),
          end_(triangle_.end_column()),
          sizes_(end_, 0.0),
          bounds_(end_, infinity),
          partners_(triangle_.size()),
          living_(triangle_.size()) {
        std::copy_n(groups.sizes.begin(), triangle_.size(), sizes_.begin());
        std::iota(living_.begin(), living_.end(), 0);
        job.for_each(triangle_.size(), grain_for(end_ / 16), [&](Id i) { search(i); });
    }

    Edge merge_nearest() {
        Id a = least(bounds_.data(), 0);
        while (sizes_[partners_[a]] == 0 || triangle_.row(a)[partners_[a]] != bounds_[a]) {
            job_.checkpoint();
            search(a);
            a = least(bounds_.data(), 0);
        }
        const Edge edge{bounds_[a], a, partners_[a]};
        merge(a, edge.b, {method_, sizes_[a], sizes_[edge.b], edge.weight});
        return edge;
    }

private:
    /// The first living group, from a multiple of `panel_rows` on, that has the least value.
    /// Gives -1 if all are infinite.
    Id least(const double* values, Index begin) const {
        const Doubles none = simd::broadcast(infinity);
        double lowest = infinity;
        Index at = -1;
        for (Index first = begin; first < end_; first += panel_rows) {
            Doubles low = none;
            STARFOLD_UNROLLED_FOR (int j = 0; j < panel_rows; j += double_lanes) {
                const auto lives = simd::load(&sizes_[first + j]) > 0;
                low = simd::min(low, lives ? simd::load(values + first + j) : none);
            }
            if (simd::at_most(simd::broadcast(lowest), low) == simd::first_bits(double_lanes))
                continue;
            lowest = simd::fold<double>(low, [](auto a, auto b) { return simd::min(a, b); });
            at = first;
        }
        if (at < 0) return -1;
        return at + simd::lowest(simd::mask_of_64<double>([&](int j) {
                   return simd::at_most(simd::load(values + at + j), simd::broadcast(lowest)) &
                          simd::at_most(simd::broadcast(1.0), simd::load(&sizes_[at + j]));
               }));
    }

    void search(Id i) {
        partners_[i] = least(triangle_.row(i), Triangle::first_column(i));
        bounds_[i] = partners_[i] < 0 ? infinity : triangle_.row(i)[partners_[i]];
    }

    /// The group takes the earlier row. One that swallows the others in turn so comes to hold their
    /// distances to it, and its growth outdates one bound, not all of theirs.
    void merge(Id a, Id b, const MergeRule& rule) {
        const auto rank = [&](Index row) {
            return std::lower_bound(living_.begin(), living_.end(), row) - living_.begin();
        };
        const Index before_a = rank(a), before_b = rank(b);
        living_.erase(living_.begin() + before_b);
        sizes_[a] += std::exchange(sizes_[b], 0);

        // The tasks share the groups before b, whose distances to it lie down a column.
        const Index tasks = before_b / 1024 + 1;
        const auto update = [&](Index task) {
            const Index begin = task * before_b / tasks, end = (task + 1) * before_b / tasks;
            update_columns(a, b, begin, std::min(end, before_a), rule);
            update_between(a, b, std::max(begin, before_a + 1), end, rule);
            if (task > 0) return;
            merge_runs(triangle_.row(a), triangle_.row(b), sizes_.data(), b + 1, living_.back() + 1,
                       rule);
        };
        tasks == 1 ? update(0) : job_.run(tasks, update);
        search(a);
    }

    static constexpr Index lookahead = 24;

    void update_columns(Id a, Id b, Index begin, Index end, const MergeRule rule) {
        for (Index i = begin; i < end; ++i) {
            const double* const later = triangle_.row(living_[std::min(i + lookahead, end - 1)]);
            __builtin_prefetch(later + a);
            __builtin_prefetch(later + b);
            const Id k = living_[i];
            double* const row = triangle_.row(k);
            row[a] = rule.distance(row[a], row[b], sizes_[k]);
            if (row[a] < bounds_[k]) bounds_[k] = row[a], partners_[k] = a;
        }
    }

    void update_between(Id a, Id b, Index begin, Index end, const MergeRule rule) {
        double* const to_a = triangle_.row(a);
        for (Index i = begin; i < end; ++i) {
            __builtin_prefetch(triangle_.row(living_[std::min(i + 2 * lookahead, end - 1)]) + b);
            const Id k = living_[i];
            to_a[k] = rule.distance(to_a[k], triangle_.row(k)[b], sizes_[k]);
        }
    }

    Triangle& triangle_;
    Linkage method_;
    Job& job_;
    Index end_;
    Array<double> sizes_;  ///< Zero once a group has been merged away.
    Array<double> bounds_;
    Array<Id> partners_, living_;
};

}  // namespace

Array<Edge> merge_by_distances(Triangle triangle, Linkage method, Job& job) {
    Groups groups(std::move(triangle));
    if (is_reducible(method)) merge_in_rounds(groups, method, job);
    DistanceMerger merger(groups, method, job);
    for (Index left = groups.rows.size(); left > 1; --left) {
        groups.report(job);
        const Edge edge = merger.merge_nearest();
        groups.merges.push_back({edge.weight, groups.rows[edge.a], groups.rows[edge.b]});
    }
    if (is_reducible(method)) sort_by_weight(groups.merges, job);
    return std::move(groups.merges);
}

}  // namespace starfold
