#include <numeric>

#include "base/rows.hpp"
#include "graph/paths.hpp"

namespace starfold {
namespace {

using Graph = DistanceMatrix<double>;

Index entry_count(Graph graph) {
    return graph.offsets ? graph.offsets[graph.rows] : graph.rows * graph.cols;
}

struct Census {
    Index edges = 0, negative = 0;
};

Census checked_census(Graph graph, Job& job) {
    require(graph.rows == graph.cols, "the graph must be square, but is ", graph.rows, " x ",
            graph.cols);
    require_rows(graph.rows);
    require(!graph.offsets || (graph.offsets[0] == 0 &&
                               std::is_sorted(graph.offsets, graph.offsets + graph.rows + 1)),
            "the offsets of a sparse matrix must ascend from 0");
    const auto count = [&](Index begin, Index end) {
        Index edges = 0, negative = 0, bad = 0, stray = 0;
        for (Index i = begin; i < end; ++i) {
            edges += graph.values[i] < infinity;
            negative += graph.values[i] < 0;
            bad += !(graph.values[i] >= -max_magnitude);
        }
        for (Index i = begin; i < end && graph.offsets; ++i) {
            stray += (graph.columns[i] < 0) | (graph.columns[i] >= graph.cols);
        }
        require(bad == 0, "the graph has a weight that is NaN, or below ", -max_magnitude);
        require(stray == 0, "the sparse matrix has a column out of range");
        return Census{edges, negative};
    };
    return job.reduce(entry_count(graph), 8 * light_grain, Census{}, count, [](Census a, Census b) {
        return Census{a.edges + b.edges, a.negative + b.negative};
    });
}

PathMethod choose_method(const PathOptions& options, Census census, Index size) {
    require(options.method != PathMethod::dijkstra || !census.negative, "Dijkstra's method takes ",
            "no negative weight, but there are ", census.negative, "; the other methods do");
    require(options.method != PathMethod::floyd_warshall || !options.sources,
            "Floyd and Warshall's method finds all pairs, so it takes no indices");
    if (options.method != PathMethod::automatic) return options.method;
    if (!options.sources && census.edges > size * size / 12) return PathMethod::floyd_warshall;
    return census.negative ? PathMethod::johnson : PathMethod::dijkstra;
}

ShortestPaths search_from_sources(Graph graph, PathMethod method, const PathOptions& options,
                                  Job& job) {
    Array<Index> all(options.sources ? 0 : graph.rows);
    std::iota(all.begin(), all.end(), 0);
    const VectorView<Index> sources = options.sources.value_or(all);
    NeighborGraph own;
    SparseView edges =
        graph.offsets ? SparseView{graph.values, graph.rows, graph.offsets, graph.columns}
                      : view_of(own = finite_cells({graph.values, graph.rows, graph.cols}, job));
    // Merging the two ways into one list takes longer than it saves a few searches.
    if (!options.directed && method == PathMethod::dijkstra && sources.size <= 4) {
        const NeighborGraph back = transposed(edges, job);
        return dijkstra_singly(edges, view_of(back), sources, options.predecessors, job);
    }
    if (!options.directed) edges = view_of(own = both_ways(edges, sources.size, job));
    const auto search = method == PathMethod::johnson ? johnson : dijkstra;
    return search(edges, sources, options.predecessors, job);
}

}  // namespace

ShortestPaths shortest_path(Graph graph, const PathOptions& options, const Execution& execution) {
    Job job(execution);
    job.stage("Shortest paths");
    Census census = checked_census(graph, job);
    const Index size = graph.rows, rows = options.sources ? options.sources->size : size;
    for (const Index source : options.sources.value_or(VectorView<Index>{})) {
        require(source >= 0 && source < size, "indices must be below ", size,
                ", the number of nodes, but one is ", source);
    }
    require_memory((options.predecessors ? 12.0 : 8.0) * rows * size,
                   message("the paths from ", rows, " nodes to ", size),
                   "take the sources a few at a time, with indices");
    Array<double> ones(options.unweighted ? entry_count(graph) : 0);
    if (options.unweighted) {
        job.for_each(ones.size(), 8 * light_grain,
                     [&](Index i) { ones[i] = graph.values[i] < infinity ? 1 : infinity; });
        graph.values = ones.data();
        census.negative = 0;
    }
    const PathMethod method = choose_method(options, census, size);
    return method == PathMethod::floyd_warshall ? floyd_warshall(graph, census.edges, options, job)
                                                : search_from_sources(graph, method, options, job);
}

}  // namespace starfold
