#include <deque>
#include <numeric>

#include "base/union_find.hpp"
#include "graph/paths.hpp"

namespace starfold {
namespace {

/// Only strict improvements set a parent, so a cycle of parents has a negative length.
void require_forest(const Array<Id>& parents, Job& job) {
    UnionFind trees(parents.size(), job);
    for (Id node = 0; node < Index(parents.size()); ++node) {
        if (parents[node] >= 0 && !trees.join(node, parents[node])) throw NegativeCycle();
    }
}

/// The length of the shortest path that ends at each node, by Bellman and Ford's corrections.
Array<double> find_potentials(SparseView graph, Job& job) {
    Array<double> potentials(graph.size, 0.0);
    Array<Id> parents(graph.size, no_predecessor);
    std::vector<bool> queued(graph.size, true);
    std::deque<Id> queue(graph.size);
    std::iota(queue.begin(), queue.end(), 0);
    for (Index scans = 1; !queue.empty(); ++scans) {
        const Id node = queue.front();
        queue.pop_front();
        queued[node] = false;
        for_edges(graph, node, [&](Id target, double weight) {
            if (potentials[node] + weight >= potentials[target]) return;
            potentials[target] = potentials[node] + weight;
            parents[target] = node;
            if (!queued[target]) queue.push_back(target);
            queued[target] = true;
        });
        if (scans % graph.size == 0) require_forest(parents, job);
        if (scans % 1024 == 0) job.checkpoint();
    }
    return potentials;
}

}  // namespace

/// Adding h(a) - h(b) to each edge from a to b changes all paths between two nodes alike.
ShortestPaths johnson(SparseView graph, VectorView<Index> sources, bool predecessors, Job& job) {
    const Index size = graph.size;
    const Array<double> h = find_potentials(graph, job);
    Array<double> weights(edge_count(graph));
    job.for_each(size, node_grain(graph), [&](Index a) {
        double* next = weights.data() + graph.offsets[a];
        for_edges(graph, a, [&](Index b, double weight) { *next++ = (h[a] + weight) - h[b]; });
    });
    graph.values = weights.data();
    ShortestPaths paths = dijkstra(graph, sources, predecessors, job);
    job.for_each(sources.size, grain_for(size), [&](Index row) {
        const double start = h[sources[row]];
        for (Index b = 0; b < size; ++b) paths.distances[row * size + b] += h[b] - start;
    });
    return paths;
}

}  // namespace starfold
