#include "manifold/neighborhood.hpp"

#include "base/instantiate.hpp"
#include "base/union_find.hpp"
#include "graph/adjacency.hpp"
#include "graph/boruvka.hpp"
#include "manifold/precomputed_links.hpp"
#include "starfold/spanning_tree.hpp"

namespace starfold {
namespace {

void check_neighbor_count(Index k, Index rows) {
    require(k >= 1 && k < rows, "n_neighbors must be at least 1 and below the number of rows ",
            "(n_samples=", rows, "), but is ", k);
}

NeighborGraph as_graph(Neighbors nearest, Index size) {
    Array<Index> offsets(size + 1);
    for (Index i = 0; i <= size; ++i) offsets[i] = i * nearest.k;
    return {std::move(offsets), std::move(nearest.distances), std::move(nearest.indices)};
}

void number_components(Neighborhood& found, UnionFind& parts, Job& job) {
    const Index size = found.distinct.size();
    Array<Index> rows(size, 0);
    for (const Id point : found.distinct.points) ++rows[parts.find(point)];
    Array<Id> roots = job.filter<Id>(size, [&](Id point) { return parts.is_root(point); });
    std::stable_sort(roots.begin(), roots.end(), [&](Id a, Id b) { return rows[a] > rows[b]; });
    found.components.resize(size);
    for (const Id root : roots) {
        found.components[root] = found.component_sizes.size();
        found.component_sizes.push_back(rows[root]);
    }
    for (Id i = 0; i < size; ++i) found.components[i] = found.components[parts.find(i)];
}

std::string describe_components(const Array<Index>& sizes) {
    constexpr std::size_t most = 8;
    std::string text = message("the neighbour graph has ", sizes.size(), " components, of ");
    for (std::size_t i = 0; i < std::min(most, sizes.size()); ++i) {
        text += message(i ? ", " : "", sizes[i]);
    }
    return text + (sizes.size() > most ? ", ... rows" : " rows");
}

/// Finds the components, and the bridges among the edges of spanning_tree(), a minimum spanning
/// tree of all the points: contracting a graph never brings a new edge into its tree.
template <class SpanningTreeOf>
void connect(Neighborhood& found, Disconnected policy, Job& job,
             const SpanningTreeOf& spanning_tree) {
    const NeighborGraph& graph = found.graph;
    const Index size = found.distinct.size();
    UnionFind parts(size, job);
    job.for_each(size, grain_for(graph.offsets[size] / size), [&](Id point) {
        for (Index i = graph.offsets[point]; i < graph.offsets[point + 1]; ++i) {
            parts.join(point, graph.indices[i]);
        }
    });
    number_components(found, parts, job);
    if (found.component_sizes.size() == 1) return;

    const std::string problem = describe_components(found.component_sizes);
    require(policy == Disconnected::bridge, problem,
            "; take more neighbours, embed the components apart, or have them bridged");
    Array<Edge> edges = spanning_tree();
    sort_by_weight(edges, job);
    for (const Edge& edge : edges) {
        if (parts.join(edge.a, edge.b)) found.bridges.push_back(edge);
    }
    require(found.bridges.back().weight < infinity, problem,
            ", and the precomputed distances hold none that could bridge them");
}

}  // namespace

Neighborhood find_neighborhood(const Rows& rows, const NeighborhoodOptions& options,
                               const Execution& execution, std::optional<double> radius) {
    Job job(execution);
    Neighborhood found{DistinctRows::of(rows, options.search, job)};
    if (!radius) check_neighbor_count(options.n_neighbors, row_count(rows));
    const Index size = found.distinct.size(), k = std::min(options.n_neighbors, size - 1);
    const NeighborIndex index =
        std::visit([&](auto view) { return NeighborIndex(view, options.search, execution); },
                   found.distinct.select(rows, job).rows);
    found.graph = radius ? index.within({*radius}, execution)
                         : as_graph(k > 0 ? index.nearest(k, execution) : Neighbors{}, size);
    connect(found, options.disconnected, job,
            [&] { return boruvka(index.tree(), 1, 1, job).edges; });
    return found;
}

template <class T>
Neighborhood find_neighborhood(DistanceMatrix<T> distances, const NeighborhoodOptions& options,
                               const Execution& execution, std::optional<double> radius) {
    Job job(execution);
    job.stage("Nearest neighbours");
    check_distances(distances, Diagonal::skip, job);
    if (!radius) check_neighbor_count(options.n_neighbors, distances.rows);
    Neighborhood found{distinct_objects(distances, job)};
    const Array<Id>& points = found.distinct.points;
    found.graph = collect_links(found.distinct.size(), row_grain(distances), job, [&](Id point) {
        return near_entries(distances, found.distinct.first_rows[point], points, point,
                            options.n_neighbors, radius);
    });
    connect(found, options.disconnected, job, [&] {
        const SpanningTree tree = minimum_spanning_tree(distances, {}, execution);
        Array<Edge> edges(tree.weights.size());
        for (std::size_t i = 0; i < edges.size(); ++i) {
            edges[i] = {tree.weights[i], points[tree.edges[2 * i]], points[tree.edges[2 * i + 1]]};
        }
        return edges;
    });
    return found;
}

NeighborGraph link_queries(const NeighborIndex& index, const Rows& queries, Index k,
                           std::optional<double> radius, const Execution& execution) {
    const auto link = [&](auto view) {
        const Index count = radius ? 1 : std::min<Index>(k, index.tree().size());
        NeighborGraph nearest = as_graph(index.nearest(view, count, execution), view.rows);
        if (!radius) return nearest;
        Array<Edge> strays;
        for (Id i = 0; i < view.rows; ++i) {
            if (nearest.distances[i] <= *radius) continue;
            strays.push_back({nearest.distances[i], i, static_cast<Id>(nearest.indices[i])});
        }
        Job job(execution);
        return with_edges(view_of(index.within(view, {*radius, true}, execution)), strays, job);
    };
    return std::visit(link, queries);
}

#define INSTANTIATE(T)                                                                     \
    template Neighborhood find_neighborhood(DistanceMatrix<T>, const NeighborhoodOptions&, \
                                            const Execution&, std::optional<double>);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
