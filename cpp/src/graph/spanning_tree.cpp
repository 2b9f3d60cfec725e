#include "starfold/spanning_tree.hpp"

#include "base/instantiate.hpp"
#include "graph/boruvka.hpp"
#include "graph/few_points.hpp"
#include "graph/precomputed_tree.hpp"

namespace starfold {
namespace {

void check_options(const SpanningTreeOptions& options, Index rows) {
    require_rows(rows);
    require_at_least("min_samples", options.min_samples, 1);
    require(options.min_samples <= rows, "min_samples (", options.min_samples,
            ") must be at most the number of rows (n_samples=", rows, ")");
    require(options.alpha >= 1e-100 && options.alpha <= 1e100,
            "alpha must be from 1e-100 to 1e100, but is ", options.alpha);
}

SpanningTree sorted(UnsortedTree tree, Job& job) {
    job.stage("Sorting edges");
    sort_by_weight(tree.edges, job);
    const Index count = tree.edges.size();
    SpanningTree result{Array<Index>(2 * count), Array<double>(count), std::move(tree.cores)};
    job.for_each(count, light_grain, [&](Index i) {
        const Edge& edge = tree.edges[i];
        result.edges[2 * i] = std::min(edge.a, edge.b);
        result.edges[2 * i + 1] = std::max(edge.a, edge.b);
        result.weights[i] = edge.weight;
    });
    return result;
}

}  // namespace

template <class T>
SpanningTree minimum_spanning_tree(MatrixView<T> points, const SpanningTreeOptions& options,
                                   const Execution& execution) {
    Job job(execution);
    check_options(options, points.rows);
    if (are_few(points, options)) return sorted(tree_of_few(points, options, job), job);
    // Two statements, so that the kd-tree is freed before the sort takes its memory.
    UnsortedTree tree =
        boruvka(KdTree(points, options.search, job), options.min_samples, options.alpha, job);
    return sorted(std::move(tree), job);
}

template <class T>
SpanningTree minimum_spanning_tree(DistanceMatrix<T> distances, const SpanningTreeOptions& options,
                                   const Execution& execution) {
    Job job(execution);
    check_options(options, distances.rows);
    check_distances(distances, Diagonal::skip, job);
    job.stage("Spanning tree");
    Array<double> cores = core_distances(distances, options.min_samples, job);
    Array<Edge> edges =
        (distances.offsets ? kruskal<T> : prim<T>)(distances, cores, options.alpha, job);
    return sorted({std::move(edges), std::move(cores)}, job);
}

#define INSTANTIATE(Input)                                                         \
    template SpanningTree minimum_spanning_tree(Input, const SpanningTreeOptions&, \
                                                const Execution&);
STARFOLD_FOR_EACH_INPUT(INSTANTIATE)

}  // namespace starfold
