#include "neighbors/results.hpp"

#include <numeric>

#include "base/select.hpp"

namespace starfold {

constexpr double bytes_per_neighbor = sizeof(double) + sizeof(Index);

Neighbors allocate_neighbors(Index queries, Index k, Index available) {
    require(k >= 1 && k <= available, "n_neighbors must be from 1 to ", available,
            ", the number of points to choose from, but is ", k);
    require_memory(bytes_per_neighbor * queries * k, "the neighbours",
                   "ask for fewer, or query the rows in batches");
    return {k, Array<double>(queries * k), Array<Index>(queries * k)};
}

void check_radii(const RadiusOptions& options, Index queries) {
    require_at_least("radius", options.radius, 0);
    if (options.radii.size) require_size("radius", options.radii.size, queries);
    for (const double radius : options.radii) require_at_least("radius", radius, 0);
}

void require_room_for_pairs(Index pairs, Index other_bytes) {
    require_memory(bytes_per_neighbor * pairs + other_bytes,
                   std::to_string(pairs) + " or more pairs in range",
                   "use a smaller radius or query in batches; DBSCAN needs no such list");
}

void allocate_edges(NeighborGraph& graph) {
    std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
    const Index edges = graph.offsets.back();
    require_room_for_pairs(edges, 0);
    graph.distances.resize(edges);
    graph.indices.resize(edges);
}

void sort_edges(NeighborGraph& graph, const RadiusOptions& options, Job& job) {
    const Index queries = graph.offsets.size() - 1;
    const Index cost = 16 * graph.offsets.back() / std::max<Index>(queries, 1);
    job.for_blocks(queries, grain_for(cost), [&](Index begin, Index end) {
        Array<double> keys, distances;
        Array<Id> rows, order;
        for (Index query = begin; query < end; ++query) {
            const Index first = graph.offsets[query], size = graph.offsets[query + 1] - first;
            if (size < 2) continue;
            keys.resize(size + select_padding);
            order.resize(size);
            rows.assign(&graph.indices[first], &graph.indices[first] + size);
            distances.assign(&graph.distances[first], &graph.distances[first] + size);
            for (Index i = 0; i < size; ++i) keys[i] = options.by_distance ? distances[i] : rows[i];
            argsort(keys.data(), rows.data(), size, order.data());
            for (Index i = 0; i < size; ++i) {
                graph.indices[first + i] = rows[order[i]];
                graph.distances[first + i] = distances[order[i]];
            }
        }
    });
}

}  // namespace starfold
