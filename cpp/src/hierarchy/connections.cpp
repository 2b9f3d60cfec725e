#include "base/sort.hpp"
#include "base/union_find.hpp"
#include "hierarchy/constrained.hpp"

namespace starfold {
namespace {

/// Appends the shortest edge between each two components.
void bridge(const std::vector<std::vector<Id>>& components, const Measure& measure,
            Array<Edge>& edges, Job& job) {
    const Index count = components.size();
    require_memory(64.0 * count * count,
                   message("joining the ", count, " components of the connectivity"),
                   "give it more edges");
    std::vector<Id> earlier;  // The rows of the components so far, in their order.
    Array<Edge> nearest;
    for (Index i = 1; i < count; ++i) {
        job.stage("Joining components", i, count);
        earlier.insert(earlier.end(), components[i - 1].begin(), components[i - 1].end());
        nearest.assign(earlier.size(), {infinity, 0, 0});
        job.for_each(earlier.size(), grain_for(16 * components[i].size()), [&](Index k) {
            for (const Id row : components[i]) {
                const auto [a, b] = std::minmax(row, earlier[k]);
                const double distance = measure(a, b);
                if (distance < nearest[k].weight) nearest[k] = {distance, a, b};
            }
        });
        auto first = nearest.begin();
        for (Index j = 0; j < i; first += components[j++].size()) {
            edges.push_back(*std::min_element(first, first + components[j].size(),
                                              [](Edge x, Edge y) { return x.weight < y.weight; }));
        }
    }
}

}  // namespace

Connections connect(VectorView<Index> ends, Index rows, const Measure& measure, Job& job) {
    require(ends.size % 2 == 0, "the edges must have two row numbers each");
    Array<Edge> edges;
    for (Index i = 0; i < ends.size; i += 2) {
        const auto [a, b] = std::minmax(ends[i], ends[i + 1]);
        require(a >= 0 && b < rows, "edge ", i / 2, " names a row out of range");
        if (a != b) edges.push_back({0, Id(a), Id(b)});
    }
    const auto key = [](const Edge& edge) { return std::uint64_t(edge.a) << 32 | edge.b; };
    radix_sort(edges, key, job);
    const auto same = [&](const Edge& one, const Edge& other) { return key(one) == key(other); };
    edges.erase(std::unique(edges.begin(), edges.end(), same), edges.end());

    UnionFind sets(rows, job);
    job.for_each(edges.size(), 1024, [&](Index i) {
        edges[i].weight = measure(edges[i].a, edges[i].b);
        sets.join(edges[i].a, edges[i].b);
    });
    std::vector<std::vector<Id>> components;
    Array<Id> number_of_root(rows);
    for (Id row = 0; row < rows; ++row) {  // A root is the lowest row of its set.
        if (sets.is_root(row)) number_of_root[row] = components.size(), components.emplace_back();
        components[number_of_root[sets.find(row)]].push_back(row);
    }
    bridge(components, measure, edges, job);
    return {std::move(edges), Index(components.size())};
}

}  // namespace starfold
