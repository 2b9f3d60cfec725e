// Many merges for each pass over the distances. One merge at a time reads two columns, at a cache
// miss a value; a round does nearly all that work along the rows.
#include "hierarchy/distance_merging.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int width = simd::lanes<double>;
/// Below this, moving the rows between the cores' caches costs more than threads save.
constexpr Index few_groups = 1200;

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
        for (Index j = (i + 1) / width * width; j < end; j += width) {
            const Doubles values = simd::load(row + j);
            simd::store(columns + j, simd::min(values, simd::load(columns + j)));
            firsts = values < least ? simd::broadcast<double>(j) : firsts;
            least = simd::min(values, least);
        }
        std::fill(row + size, row + end, 0.0);
        // Tied groups each take the next of their number, rather than all the same one.
        std::pair<double, Id> nearest{infinity, i};
        for (int k = 0; k < width; ++k) {
            if (least[k] < infinity) nearest = std::min(nearest, {least[k], firsts[k] + k});
        }
        later_[i] = {nearest.first, i, nearest.second};
        columns[i] = std::min(columns[i], nearest.first);
    }

    Array<Edge> later_;  ///< To the nearest later group.
    Array<double> least_;
};

/// Puts in each pair's first row its distances to the halves of later groups. The pairs only read
/// each other's rows at halves of earlier groups, so they can all work at once.
void merge_rows(Groups& groups, Array<Edge> pairs, const Array<Id>& leaders, Linkage method,
                Job& job) {
    Triangle& distances = groups.distances;
    const double* const sizes = groups.sizes.data();
    // Neighbouring columns share their cache lines.
    std::sort(pairs.begin(), pairs.end(), [](Edge x, Edge y) { return x.b < y.b; });
    job.for_each(pairs.size(), distances.size() < few_groups ? few_groups : 32, [&](Index i) {
        const Id a = pairs[i].a, b = pairs[i].b, end = distances.size();
        const MergeRule rule{method, sizes[a], sizes[b], pairs[i].weight};
        double *const to_a = distances.row(a), unused;
        const auto update = [&](Id k, double to_b) {
            double* const targets[] = {&unused, to_a + k};
            *targets[leaders[k] > a] = rule.distance(to_a[k], to_b, sizes[k]);
        };
        for (Id k = a + 1; k < b; ++k) {
            __builtin_prefetch(distances.row(std::min(k + 48, b)) + b);
            update(k, distances.row(k)[b]);
        }
        const double* const to_b = distances.row(b);
        for (Id k = b + 1; k < end; ++k) update(k, to_b[k]);
    });
}

/// Makes the merges, closes the gaps that they leave, and surveys the new rows.
Survey merge_pairs(Groups& groups, const Array<Edge>& pairs, Linkage method, Job& job) {
    Triangle& distances = groups.distances;
    Array<Id> leaders(distances.size());  // The first half of each group's pair, or itself.
    std::iota(leaders.begin(), leaders.end(), 0);
    for (const Edge& pair : pairs) leaders[pair.b] = pair.a;
    merge_rows(groups, pairs, leaders, method, job);

    struct Column {
        MergeRule rule;
        Id a, b, place;
    };
    std::vector<Column> columns;
    Array<Id> kept;
    Array<const double*> old_rows;
    for (Id i = 0; i < distances.size(); ++i) {
        if (leaders[i] != i) continue;
        double size = groups.sizes[i];
        if (columns.size() < pairs.size() && pairs[columns.size()].a == i) {
            const auto [weight, a, b] = pairs[columns.size()];
            columns.push_back({{method, size, groups.sizes[b], weight}, a, b, Id(kept.size())});
            groups.merges.push_back({weight, groups.rows[a], groups.rows[b]});
            size += groups.sizes[b];
        }
        groups.sizes[kept.size()] = size;
        groups.rows[kept.size()] = groups.rows[i];
        old_rows.push_back(distances.row(i));
        kept.push_back(i);
    }
    const Index count = kept.size();
    groups.sizes.resize(count);
    groups.rows.resize(count);
    distances.keep(kept);

    const auto merge_columns = [&](Id i, double* __restrict values) {
        const double *const old = old_rows[i], size = groups.sizes[i];
        const Id* const from = kept.data();
        Index j = i + 1;
        for (; j + 8 <= count; j += 8) {
            __builtin_prefetch(old + from[std::min(j + 384, count - 1)]);
            __builtin_prefetch(old + from[std::min(j + 388, count - 1)]);
            STARFOLD_UNROLLED_FOR (int k = 0; k < 8; ++k) values[j + k] = old[from[j + k]];
        }
        for (; j < count; ++j) values[j] = old[from[j]];
        for (auto at = columns.rbegin(); at != columns.rend() && at->place > i; ++at) {
            values[at->place] = at->rule.distance(old[at->a], old[at->b], size);
        }
        distances.set_row(i, values);
    };
    return Survey(distances, merge_columns, job);
}

}  // namespace

void merge_in_rounds(Groups& groups, Linkage method, Job& job) {
    groups.report(job);
    Array<Edge> pairs = Survey(groups.distances, [](Id, double*) {}, job).mutual_pairs();
    while (pairs.size() > groups.rows.size() / 16) {
        groups.report(job);
        pairs = merge_pairs(groups, pairs, method, job).mutual_pairs();
    }
}

}  // namespace starfold
