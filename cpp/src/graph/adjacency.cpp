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

// The edges are first dealt out by ranges of targets, each of which then fits a thread's cache.
NeighborGraph transposed(SparseView graph, Job& job) {
    const Index size = graph.size, edges = edge_count(graph);
    const Index grain = std::max(node_grain(graph), size / 256 + 1),
                blocks = (size - 1) / grain + 1;
    int shift = 0;
    while (size >> shift > std::min<Index>(edges / light_grain, 512)) ++shift;
    const Index ranges = (size >> shift) + 1, stride = ranges + 8;  // Blocks share no cache line.
    Array<Index> places(blocks * stride, 0), starts(ranges + 1, 0);
    job.for_blocks(size, grain, [&, shift](Index begin, Index end) {
        Index* const counts = &places[begin / grain * stride];
        std::for_each(graph.columns + graph.offsets[begin], graph.columns + graph.offsets[end],
                      [=](Index b) { ++counts[b >> shift]; });
    });
    for (Index range = 0, next = 0; range < ranges; starts[++range] = next) {
        for (Index i = range; i < blocks * stride; i += stride)
            next += std::exchange(places[i], next);
    }

    NeighborGraph back{Array<Index>(size + 1), Array<double>(edges), Array<Index>(edges)};
    back.offsets[size] = edges;
    job.for_blocks(size, grain, [&, shift](Index begin, Index end) {
        Index* const next = &places[begin / grain * stride];
        for (Index a = begin; a < end; ++a) {
            for_edges(graph, a, [&](Index b, double weight) {
                const Index place = next[b >> shift]++;
                back.indices[place] = b << 32 | a;
                back.distances[place] = weight;
            });
        }
    });
    job.for_blocks(size, Index{1} << shift, [&](Index begin, Index end) {
        const Index first = starts[begin >> shift], last = starts[(begin >> shift) + 1];
        const Array<Index> ends(back.indices.begin() + first, back.indices.begin() + last);
        const Array<double> weights(back.distances.begin() + first, back.distances.begin() + last);
        Index* const offsets = back.offsets.data();
        std::fill(offsets + begin, offsets + end, 0);
        for (const Index both : ends) ++offsets[both >> 32];
        std::inclusive_scan(offsets + begin, offsets + end, offsets + begin, std::plus{}, first);
        for (Index i = last - first; i--;) {
            const Index place = --offsets[ends[i] >> 32];
            back.indices[place] = ends[i] & 0xffffffff;
            back.distances[place] = weights[i];
        }
    });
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
