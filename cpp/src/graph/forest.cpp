#include "graph/forest.hpp"

#include "base/union_find.hpp"

namespace starfold {
namespace {

void renumber(Forest& f, UnionFind& merged, Job& job) {
    const Id count = f.sizes.size();
    const Array<Id> roots = job.filter<Id>(count, [&](Id c) { return merged.is_root(c); });
    Array<Id> numbers(count), sizes(roots.size(), 0);
    job.for_each(roots.size(), light_grain, [&](Id i) { numbers[roots[i]] = i; });
    job.for_each(count, light_grain, [&](Id component) {
        if (!merged.is_root(component)) numbers[component] = numbers[merged.find(component)];
    });
    for (Id component = 0; component < count; ++component) {
        sizes[numbers[component]] += f.sizes[component];
    }
    f.sizes = std::move(sizes);
    Array<Id>& components = f.components;
    job.for_each(f.offers.size(), light_grain,
                 [&](Id i) { components[i] = numbers[components[i]]; });
}

}  // namespace

void merge_components(Forest& f, Job& job) {
    const Id count = f.sizes.size(), size = f.offers.size();
    Array<std::atomic<Id>> sources(count);
    job.for_each(count, light_grain, [&](Id c) { sources[c].store(size, relaxed); });
    job.for_each(size, light_grain, [&](Id point) {
        const Id component = f.components[point];
        if (component != f.largest && f.offers[point] == f.best[component].load(relaxed)) {
            atomic_min(sources[component], point);
        }
    });

    const auto source_of = [&](Id component) { return sources[component].load(relaxed); };
    const auto next_of = [&](Id component) {
        return f.components[f.targets[source_of(component)]];
    };
    const auto rank_of = [&](Id component) {
        return std::pair(component == f.largest ? -1 : f.best[component].load(relaxed), component);
    };

    // Edges that lead to a lower rank cannot close a cycle; only the few others need a check.
    UnionFind merged(count, job);
    const Array<Id> unchecked = job.filter<Id>(count, [&](Id component) {
        if (component == f.largest) return false;
        const bool descends = rank_of(next_of(component)) < rank_of(component);
        if (descends) merged.attach(component, next_of(component));
        return !descends;
    });
    for (const Id component : unchecked) {
        merged.attach(component, merged.find(next_of(component)));
    }

    const Array<Id> attached = job.filter<Id>(count, [&](Id c) { return !merged.is_root(c); });
    const Index known = f.edges.size();
    f.edges.resize(known + attached.size());
    job.for_each(attached.size(), light_grain, [&](Index i) {
        const Id source = source_of(attached[i]);
        f.edges[known + i] = {f.offers[source], source, f.targets[source]};
    });
    renumber(f, merged, job);
}

}  // namespace starfold
