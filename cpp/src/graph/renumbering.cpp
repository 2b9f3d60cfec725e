#include "graph/renumbering.hpp"

#include "sparse/breadth_first.hpp"

namespace starfold {

Renumbered renumber_by_patches(SparseView graph, Job& job) {
    constexpr Index patch_size = 512;
    const Index size = graph.size;
    const Array<Id> nodes = breadth_first_order(graph, patch_size, job);
    Array<Id> numbers(size);
    job.for_each(size, light_grain, [&](Id i) { numbers[nodes[i]] = i; });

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
