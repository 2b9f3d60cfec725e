#include "graph/renumbering.hpp"

#include "base/prefetch.hpp"

namespace starfold {

Renumbered renumber_by_patches(SparseView graph, Job& job) {
    constexpr Index patch_size = 512;
    const Index size = graph.size;
    Array<Id> numbers(size, -1), nodes;
    const auto add = [&](Id node, double = 0) {
        if (numbers[node] >= 0) return;
        numbers[node] = nodes.size();
        nodes.push_back(node);
        simd::prefetch(graph.columns + graph.offsets[node], 16);
    };
    for (Id seed = 0; seed < size; ++seed) {
        const std::size_t first = nodes.size();
        add(seed);
        for (auto i = first; i < nodes.size() && nodes.size() < first + patch_size; ++i) {
            for_edges(graph, nodes[i], add);
        }
        if (seed % 1024 == 0) job.checkpoint();
    }

    NeighborGraph moved{Array<Index>(size + 1, 0), Array<double>(edge_count(graph)),
                        Array<Index>(edge_count(graph))};
    for (Index i = 0; i < size; ++i) {
        moved.offsets[i + 1] =
            moved.offsets[i] + graph.offsets[nodes[i] + 1] - graph.offsets[nodes[i]];
    }
    job.for_each(size, node_grain(graph), [&](Index node) {
        Index next = moved.offsets[numbers[node]];
        for_edges(graph, node, [&](Index target, double weight) {
            moved.indices[next] = numbers[target];
            moved.distances[next++] = weight;
        });
    });
    return {std::move(moved), std::move(numbers)};
}

}  // namespace starfold
