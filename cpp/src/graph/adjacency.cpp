#include "graph/adjacency.hpp"

#include <numeric>

#include "base/prefetch.hpp"
#include "neighbors/results.hpp"

namespace starfold {
namespace {

/// Whether the graph has this edge or a lighter one between its ends, in a list that is not too
/// long.
bool has_edge(SparseView graph, Edge edge, Index longest_searched) {
    if (graph.offsets[edge.a + 1] - graph.offsets[edge.a] > longest_searched) return false;
    Index matches = 0;
    for_edges(graph, edge.a,
              [&](Index b, double weight) { matches += (b == edge.b) & (weight <= edge.weight); });
    return matches > 0;
}

}  // namespace

NeighborGraph finite_cells(MatrixView<double> weights, Job& job) {
    const Index size = weights.rows;
    NeighborGraph graph{Array<Index>(size + 1, 0), {}, {}};
    job.for_each(size, grain_for(size), [&](Index i) {
        graph.offsets[i + 1] = size - std::count(weights.row(i), weights.row(i + 1), infinity);
    });
    allocate_edges(graph);
    job.for_each(size, grain_for(size), [&](Index i) {
        for (Index j = 0, next = graph.offsets[i]; next < graph.offsets[i + 1]; ++j) {
            graph.indices[next] = j;
            graph.distances[next] = weights.row(i)[j];
            next += weights.row(i)[j] < infinity;
        }
    });
    return graph;
}

NeighborGraph with_edges(SparseView graph, const Array<Edge>& added, Job& job) {
    const Index size = graph.size;
    NeighborGraph all{Array<Index>(size + 1), {}, {}};
    std::adjacent_difference(graph.offsets, graph.offsets + size + 1, all.offsets.begin());
    for (const Edge& edge : added) ++all.offsets[edge.a + 1];
    allocate_edges(all);
    Array<Index> ends(all.offsets);
    const auto append = [&](Index a, Index b, double weight) {
        all.indices[ends[a]] = b;
        all.distances[ends[a]++] = weight;
    };
    job.for_each(size, node_grain(graph), [&](Index a) {
        for_edges(graph, a, [&](Index b, double weight) { append(a, b, weight); });
    });
    for (const Edge& edge : added) append(edge.a, edge.b, edge.weight);
    return all;
}

NeighborGraph transposed(SparseView graph, Job& job) {
    NeighborGraph back{Array<Index>(graph.size + 1, 0), {}, {}};
    for (Index i = 0; i < edge_count(graph); ++i) ++back.offsets[graph.columns[i] + 1];
    allocate_edges(back);
    Array<Index> ends(back.offsets);
    for (Index a = 0; a < graph.size; ++a) {
        if (a % light_grain == 0) job.checkpoint();
        for_edges(graph, a, [&](Index b, double weight) {
            const Index place = ends[b]++;
            back.indices[place] = a;
            back.distances[place] = weight;
        });
    }
    return back;
}

NeighborGraph both_ways(SparseView graph, Index searches, Job& job) {
    constexpr Index ahead = 16;
    const Index grain = node_grain(graph), last = edge_count(graph) - 1;
    const auto later = [&](Index i) { return graph.offsets + graph.columns[std::min(i, last)]; };
    std::vector<Array<Edge>> parts(graph.size / grain + 1);
    job.for_blocks(graph.size, grain, [&](Index begin, Index end) {
        Array<Edge> missing(graph.offsets[end] - graph.offsets[begin]);
        Index count = 0;
        for (Id a = begin; a < end; ++a) {
            for (Index i = graph.offsets[a]; i < graph.offsets[a + 1]; ++i) {
                simd::prefetch_line(later(i + 2 * ahead));
                simd::prefetch(graph.columns + *later(i + ahead), 9);
                simd::prefetch(graph.values + *later(i + ahead), 9);
                missing[count] = {graph.values[i], static_cast<Id>(graph.columns[i]), a};
                count += !has_edge(graph, missing[count], 32 + 4 * searches);
            }
        }
        parts[begin / grain].assign(missing.begin(), missing.begin() + count);
    });
    Array<Edge> added;
    for (const Array<Edge>& part : parts) added.insert(added.end(), part.begin(), part.end());
    return with_edges(graph, added, job);
}

}  // namespace starfold
