#include "umap/bundles.hpp"

#include <numeric>

#include "graph/renumbering.hpp"

namespace starfold {

NodeBundles::NodeBundles(SparseView whole, Job& job) : nodes(whole.size) {
    constexpr Index window = 4096;  // Wider ones pad less, but part neighbours further.
    Renumbered patches = renumber_by_patches(whole, job);
    const SparseView graph = view_of(patches.graph);
    const auto length = [&](Id node) { return graph.offsets[node + 1] - graph.offsets[node]; };
    Array<Id> order(nodes), ranks(nodes);
    std::iota(order.begin(), order.end(), 0);
    job.for_blocks(nodes, window, [&](Index begin, Index end) {
        std::stable_sort(order.data() + begin, order.data() + end,
                         [&](Id a, Id b) { return length(a) > length(b); });
        for (Index i = begin; i < end; ++i) ranks[order[i]] = i;
    });
    numbers = std::move(patches.numbers);
    for (Id& number : numbers) number = ranks[number];

    starts.assign(1, 0);
    for (Index i = 0; i < nodes; i += width)
        starts.push_back(starts.back() + width * length(order[i]));
    targets = job.filled<Id>(starts.back());
    weights = job.filled<float>(starts.back());
    const auto fill = [&](Index begin, Index end) {
        double total = 0;
        for (Index i = begin; i < end; ++i) {
            Index place = starts[i / width] + i % width;
            for_edges(graph, order[i], [&](Index target, double weight) {
                targets[place] = ranks[target], weights[place] = weight;
                place += width, total += weight;
            });
        }
        return total;
    };
    mean_degree = job.reduce(nodes, window, 0.0, fill, std::plus{}) / nodes;
}

}  // namespace starfold
