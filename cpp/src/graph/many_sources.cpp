#include <list>
#include <mutex>

#include "base/random.hpp"
#include "graph/path_bundle.hpp"
#include "graph/paths.hpp"
#include "neighbors/kd_split.hpp"

namespace starfold {
namespace {

/// The places of the sources in their list, so ordered that those of a bundle are near each other.
/// Their distances from a few of them serve as coordinates, which a kd-tree cuts into cells.
Array<Id> nearby_order(SparseView graph, VectorView<Index> sources, Job& job) {
    static_assert(PathBundle::width == leaf_size);
    constexpr Index pivots = 8;
    Array<double> coordinates(sources.size * pivots);
    job.for_each(pivots, grain_for(edge_count(graph)), [&](Index pivot) {
        Array<double> distances(graph.size);
        const Index source = sources[Random(0).below(sources.size, pivot)];
        Dijkstra(graph, job).search({&source, 1}, distances.data(), nullptr);
        const double farthest = longest_finite(distances);
        for (Index i = 0; i < sources.size; ++i) {
            coordinates[i * pivots + pivot] = std::min(distances[sources[i]] / farthest, 2.0);
        }
    });
    Array<KdTree::Node> nodes;
    Array<Id> order;
    split_into_leaves(MatrixView<double>{coordinates.data(), sources.size, pivots}, nodes, order,
                      job);
    return order;
}

ShortestPaths room_for_paths(Index cells, bool predecessors) {
    return {Array<double>(cells), Array<Id>(predecessors ? cells : 0)};
}

void search_alone(Dijkstra& search, VectorView<Index> sources, Index row, ShortestPaths& paths) {
    const Index first = row * (paths.distances.size() / sources.size);
    search.search({&sources[row], 1}, &paths.distances[first],
                  paths.predecessors.empty() ? nullptr : &paths.predecessors[first]);
}

}  // namespace

ShortestPaths dijkstra_singly(SparseView graph, SparseView more, VectorView<Index> sources,
                              bool predecessors, Job& job) {
    ShortestPaths paths = room_for_paths(sources.size * graph.size, predecessors);
    const Index grain = grain_for(edge_count(graph) + graph.size);
    job.for_blocks(sources.size, grain, [&](Index begin, Index end) {
        Dijkstra search(graph, job, more);
        for (Index row = begin; row < end; ++row) search_alone(search, sources, row, paths);
    });
    return paths;
}

ShortestPaths dijkstra(SparseView graph, VectorView<Index> sources, bool predecessors, Job& job) {
    constexpr Index width = PathBundle::width;
    // Sources that are thinly spread have few paths in common.
    if (sources.size < std::max(width / 2, graph.size / 64))
        return dijkstra_singly(graph, {}, sources, predecessors, job);

    const Index cells = sources.size * graph.size;
    ShortestPaths paths = room_for_paths(cells, predecessors);
    const Array<Id> order = nearby_order(graph, sources, job);
    // A bundle's rows are scattered. Threads that faulted in the same huge page would both clear
    // it.
    job.for_each((cells + 511) / 512, 2048, [&](Index page) { paths.distances[page * 512] = 0; });
    // Fresh pages for each bundle would cost as much as its search, so they are handed on.
    std::list<PathBundle> idle;
    std::mutex mutex;
    job.for_blocks(sources.size, width, [&](Index begin, Index end) {
        std::list<PathBundle> own;
        if (const std::lock_guard lock(mutex); !idle.empty())
            own.splice(own.end(), idle, idle.begin());
        PathBundle& bundle = own.empty() ? own.emplace_back(graph, predecessors, job) : own.front();
        const VectorView<Id> rows(&order[begin], end - begin);
        Index nodes[width];
        for (Index i = 0; i < rows.size; ++i) nodes[i] = sources[rows[i]];
        if (bundle.search({nodes, rows.size})) {
            bundle.write(rows, paths);
        } else {
            Dijkstra search(graph, job);
            for (const Id row : rows) search_alone(search, sources, row, paths);
        }
        const std::lock_guard lock(mutex);
        idle.splice(idle.begin(), own);
    });
    return paths;
}

}  // namespace starfold
