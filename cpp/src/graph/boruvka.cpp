#include "graph/boruvka.hpp"

#include "graph/edge_search.hpp"
#include "graph/seeds.hpp"

namespace starfold {
namespace {

/// In each round, every component but the largest adds its lightest outgoing edge. Most of those
/// edges lead to a seed; the tree is searched again only from points whose floor is below their
/// component's best offer.
class Boruvka {
public:
    Boruvka(const KdTree& tree, Index min_samples, double alpha, Job& job)
        : tree_(tree),
          job_(job),
          size_(tree.size()),
          forest_(alpha),
          seeds_(tree, min_samples, forest_, job) {}

    UnsortedTree run() {
        Forest& f = forest_;
        f.edges.reserve(size_ - 1);
        job_.stage("Spanning tree");
        bound_cores();
        join_twins();
        while (f.sizes.size() > 1) {
            f.largest = find_largest();
            collect_offers();
            search_for_better();
            merge_components(f, job_);
        }
        job_.for_each(f.edges.size(), light_grain, [&](Index i) {
            f.edges[i] = {f.edges[i].weight, tree_.row(f.edges[i].a), tree_.row(f.edges[i].b)};
        });
        Array<double>& cores_by_row = forest_.floors;
        job_.for_each(size_, light_grain,
                      [&](Id i) { cores_by_row[tree_.row(i)] = forest_.cores[i]; });
        return {std::move(f.edges), std::move(cores_by_row)};
    }

private:
    static constexpr Id none = Forest::none;

    void bound_cores() {
        Forest& f = forest_;
        f.least_cores.resize(tree_.node_count());
        tree_.summarize(
            job_, 1,
            [&](Id node, Id leaf) {
                const double* const cores = &f.cores[leaf * leaf_size];
                f.least_cores[node] = *std::min_element(cores, cores + tree_.points_in(leaf));
            },
            [&](Id node, Id left, Id right) {
                f.least_cores[node] = std::min(f.least_cores[left], f.least_cores[right]);
            });
    }

    bool repeats_previous(Id point) const {
        if (point % leaf_size > 0) {
            return tree_.twins(point / leaf_size) & simd::bit(point % leaf_size);
        }
        return point > 0 && !tree_.precedes(point - 1, point) && !tree_.precedes(point, point - 1);
    }

    /// Starts a component at each point, but one for a run of twins, which the first speaks for.
    void join_twins() {
        Forest& f = forest_;
        f.components = job_.filled(Index{tree_.leaf_count()} * leaf_size, none);
        const Array<Id> firsts = job_.filter<Id>(size_, [&](Id i) { return !repeats_previous(i); });
        const Id count = firsts.size();
        f.sizes.resize(count);
        f.edges.resize(size_ - count);
        job_.for_each(count, light_grain, [&](Id component) {
            const Id first = firsts[component],
                     end = component + 1 < count ? firsts[component + 1] : size_;
            f.sizes[component] = end - first;
            f.components[first] = component;
            for (Id twin = first + 1; twin < end; ++twin) {
                f.edges[twin - component - 1] = {f.cores[twin], first, twin};
                f.floors[twin] = f.offers[twin] = infinity;
                f.targets[twin] = none;
                f.components[twin] = component;
            }
        });
    }

    Id find_largest() {
        const Array<Id>& sizes = forest_.sizes;
        const auto largest_in = [&](Id begin, Id end) -> Id {
            return std::max_element(&sizes[begin], sizes.data() + end) - sizes.data();
        };
        return job_.reduce(sizes.size(), light_grain, Id{0}, largest_in,
                           [&](Id a, Id b) { return sizes[b] > sizes[a] ? b : a; });
    }

    void collect_offers() {
        Forest& f = forest_;
        f.best = Array<std::atomic<double>>(f.sizes.size());
        job_.for_each(f.sizes.size(), light_grain,
                      [&](Id c) { f.best[c].store(infinity, relaxed); });
        job_.for_each(size_, light_grain / 4, [&](Id point) {
            const Id component = f.components[point], target = f.targets[point];
            if (component == f.largest || target == none) return;
            // A point that cannot match the best so far has no say, whichever thread set that.
            if (f.floors[point] > f.best[component].load(relaxed)) return;
            if (f.components[target] == component) seeds_.offer_best(point);
            atomic_min(f.best[component], f.offers[point]);
        });
    }

    bool may_beat_best(Id point) const {
        const Id component = forest_.components[point];
        return component != forest_.largest &&
               forest_.floors[point] < forest_.best[component].load(relaxed);
    }

    void search_for_better() {
        Forest& f = forest_;
        const Array<Id> hopeful =
            job_.filter<Id>(size_, [&](Id point) { return may_beat_best(point); });
        if (hopeful.empty()) return;
        label_nodes();
        // A sixteenth go first: what they find shortens the reach of the rest of their components.
        for (const bool scouting : {true, false}) {
            Array<Id> points = job_.filter<Id>(hopeful.size(), [&](Index i) {
                return (i / block_size % 16 == 0) == scouting && may_beat_best(hopeful[i]);
            });
            job_.for_each(points.size(), light_grain,
                          [&](Index i) { points[i] = hopeful[points[i]]; });
            const Queries queries(tree_, std::move(points));
            search<EdgeSearch>(tree_, queries, job_, f);
            job_.for_each(queries.size(), light_grain, [&](Index i) {
                const Id point = queries.number(i);
                atomic_min(f.best[f.components[point]], f.offers[point]);
            });
        }
    }

    void label_nodes() {
        Array<Id>& labels = forest_.node_components;
        labels.resize(tree_.node_count());
        tree_.summarize(
            job_, 1,
            [&](Id node, Id leaf) {
                const Id* const components = &forest_.components[leaf * leaf_size];
                const int count = tree_.points_in(leaf);
                labels[node] = std::equal(components + 1, components + count, components)
                                   ? components[0]
                                   : none;
            },
            [&](Id node, Id left, Id right) {
                labels[node] = labels[left] == labels[right] ? labels[left] : none;
            });
    }

    const KdTree& tree_;
    Job& job_;
    Id size_;
    Forest forest_;
    Seeds seeds_;
};

}  // namespace

UnsortedTree boruvka(const KdTree& tree, Index min_samples, double alpha, Job& job) {
    return Boruvka(tree, min_samples, alpha, job).run();
}

}  // namespace starfold
