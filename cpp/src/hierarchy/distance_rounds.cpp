// Many merges for each pass over the distances. One merge at a time reads two columns, at a cache
// miss a value; a round does nearly all that work along the rows.
#include "hierarchy/distance_merging.hpp"

namespace starfold {
namespace {

using simd::Doubles;
/// Below this, moving the rows between the cores' caches costs more than threads save.
constexpr Index few_groups = 300;

/// What a pass over the rows has found of each group's nearest.
class Survey {
public:
    /// Calls prepare(i, buffer) on each row before it reads it.
    template <class Prepare>
    Survey(Triangle& distances, const Prepare& prepare, Job& job)
        : later_(distances.size()), least_(distances.end_column(), infinity) {
        const Index size = distances.size(), tasks = size < few_groups ? 1 : 16;
        std::vector<Array<double>> columns(tasks, least_);
        job.run(tasks, [&](Index task) {
            Array<double> buffer(size);
            for (Index i = task; i < size; i += tasks) {
                if (i / tasks % 16 == 15) job.checkpoint();
                prepare(i, buffer.data());
                read(distances.row(i), i, size, columns[task].data());
            }
        });
        for (const auto& part : columns) {
            for (Index i = 0; i < size; ++i) least_[i] = simd::min(least_[i], part[i]);
        }
    }

    /// Disjoint pairs of which neither has a nearer group, by their first groups.
    Array<Edge> mutual_pairs() const {
        Array<Edge> pairs;
        Array<char> taken(later_.size(), false);
        for (const Edge& edge : later_) {
            if (edge.a == edge.b || taken[edge.a] || taken[edge.b]) continue;
            if (edge.weight > std::min(least_[edge.a], least_[edge.b])) continue;
            taken[edge.b] = true;
            pairs.push_back(edge);
        }
        return pairs;
    }

private:
    void read(double* row, Id i, Index size, double* columns) {
        const Index end = simd::padded<double>(size);
        std::fill(row + size, row + end, infinity);
        Doubles least = simd::broadcast(infinity), firsts = {};
        for (Index j = (i + 1) / double_lanes * double_lanes; j < end; j += double_lanes) {
            const Doubles values = simd::load(row + j);
            simd::store(columns + j, simd::min(values, simd::load(columns + j)));
            firsts = values < least ? simd::broadcast<double>(j) : firsts;
            least = simd::min(values, least);
        }
        std::fill(row + size, row + end, 0.0);
        // Tied groups each take the next of their number, rather than all the same one.
        std::pair<double, Id> nearest{infinity, i};
        for (int k = 0; k < double_lanes; ++k) {
            const double distance = least[k];
            if (distance < infinity) nearest = std::min(nearest, {distance, firsts[k] + k});
        }
        later_[i] = {nearest.first, i, nearest.second};
        columns[i] = std::min(columns[i], nearest.first);
    }

    Array<Edge> later_;  ///< To the nearest later group.
    Array<double> least_;
};

struct Pair {
    MergeRule rule;
    Id a, b;
    Id place = 0;  ///< Among the groups that the round leaves.
};

/// Merges each pair's distances to the groups between its halves, which lie down a column. A pair
/// reads other rows only at its own second half, and those leave it alone, having no use for it.
void merge_between(Triangle& distances, std::vector<Pair> pairs, const Array<Id>& leaders,
                   const double* sizes, Job& job) {
    // Neighbouring columns share their cache lines.
    std::sort(pairs.begin(), pairs.end(), [](const Pair& x, const Pair& y) { return x.b < y.b; });
    job.for_each(pairs.size(), distances.size() < few_groups ? few_groups : 32, [&](Index i) {
        const auto [rule, a, b, place] = pairs[i];
        double *const to_a = distances.row(a), unused;
        for (Id k = a + 1; k < b; ++k) {
            __builtin_prefetch(distances.row(std::min(k + 48, b)) + b);
            double* const targets[] = {&unused, to_a + k};  // A branch here would be unpredictable.
            *targets[leaders[k] > a] = rule.distance(to_a[k], distances.row(k)[b], sizes[k]);
        }
    });
}

/// target[j] = source[from[j]], where `from` ascends.
void gather(const double* source, const Id* from, Index begin, Index end,
            double* __restrict target) {
    Index j = begin;
    for (; j + 8 <= end; j += 8) {
        __builtin_prefetch(source + from[j] + 512);
        __builtin_prefetch(source + from[j + 4] + 512);
        STARFOLD_UNROLLED_FOR (int k = 0; k < 8; ++k) target[j + k] = source[from[j + k]];
    }
    for (; j < end; ++j) target[j] = source[from[j]];
}

/// Makes the merges, closes the gaps that they leave, and surveys the new rows.
Survey merge_pairs(Groups& groups, const Array<Edge>& edges, Linkage method, Job& job) {
    Triangle& distances = groups.distances;
    const Index before = distances.size(), after = before - edges.size();
    const Array<double> sizes = groups.sizes;
    Array<Id> leaders(before), pair_of(before, -1);  // A leader is a pair's first half.
    std::iota(leaders.begin(), leaders.end(), 0);
    std::vector<Pair> pairs;
    for (const auto& [weight, a, b] : edges) {
        leaders[b] = a;
        pair_of[a] = pairs.size();
        pairs.push_back({{method, sizes[a], sizes[b], weight}, a, b});
        groups.merges.push_back({weight, groups.rows[a], groups.rows[b]});
        groups.sizes[a] += sizes[b];
    }
    merge_between(distances, pairs, leaders, sizes.data(), job);

    Array<double*> old_rows(before);
    for (Id i = 0; i < before; ++i) old_rows[i] = distances.row(i);
    const Array<Id> kept = job.filter<Id>(before, [&](Id i) { return leaders[i] == i; });
    for (Id i = 0; i < after; ++i) {
        groups.sizes[i] = groups.sizes[kept[i]];
        groups.rows[i] = groups.rows[kept[i]];
        if (pair_of[kept[i]] >= 0) pairs[pair_of[kept[i]]].place = i;
    }
    groups.rows.resize(after);
    distances.keep(kept);

    const auto rewrite = [&](Id i, double* __restrict values) {
        double *const old = old_rows[kept[i]], size = groups.sizes[i];
        if (pair_of[kept[i]] >= 0) {
            const Pair& own = pairs[pair_of[kept[i]]];
            merge_runs(old, old_rows[own.b], sizes.data(), own.b + 1, before, own.rule);
        }
        gather(old, kept.data(), i + 1, after, values);
        for (auto pair = pairs.rbegin(); pair != pairs.rend() && pair->place > i; ++pair) {
            values[pair->place] = pair->rule.distance(old[pair->a], old[pair->b], size);
        }
        distances.set_row(i, values);
    };
    return Survey(distances, rewrite, job);
}

}  // namespace

void merge_in_rounds(Groups& groups, Linkage method, Job& job) {
    groups.report(job);
    Array<Edge> pairs = Survey(groups.distances, [](Id, double*) {}, job).mutual_pairs();
    while (pairs.size() > groups.rows.size() / 10) {
        groups.report(job);
        pairs = merge_pairs(groups, pairs, method, job).mutual_pairs();
    }
}

}  // namespace starfold
