// Laplacian eigenmaps (Belkin & Niyogi 2003). Those of a whole graph in several components would
// only tell the components apart, so each gets its own.
#include <numeric>

#include "base/random.hpp"
#include "base/union_find.hpp"
#include "graph/adjacency.hpp"
#include "neighbors/results.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/operators.hpp"
#include "umap/start.hpp"

namespace starfold {
namespace {

/// The nodes of each component, ascending, and the place of each node in its list.
struct GraphComponents {
    std::vector<std::vector<Id>> members;
    Array<Id> places;

    GraphComponents(SparseView graph, Job& job) : places(graph.size) {
        UnionFind sets(graph.size, job);
        job.for_each(graph.size, node_grain(graph), [&](Id node) {
            for_edges(graph, node, [&](Id other, double) {
                if (other < node) sets.join(node, other);
            });
        });
        Array<Id> numbers(graph.size);  // By root, which is a set's lowest node.
        for (Id node = 0; node < graph.size; ++node) {
            if (sets.is_root(node)) numbers[node] = members.size(), members.emplace_back();
            std::vector<Id>& list = members[numbers[sets.find(node)]];
            places[node] = list.size();
            list.push_back(node);
        }
    }
};

/// The leading eigenvectors of D^-1 W, but for the constant; those that the nodes lack are zero.
/// A start needs no accuracy, so the search is cut short where eigenvalues crowd.
Dense<double> lowest_modes(SparseView graph, const std::vector<Id>& nodes, const Array<Id>& places,
                           Index columns, Job& job) {
    const Index size = nodes.size(), count = std::min(columns, size - 1);
    Dense<double> modes(size, columns);
    std::fill(modes.values.begin(), modes.values.end(), 0.0);
    if (count == 0) return modes;

    NeighborGraph part{Array<Index>(size + 1, 0), {}, {}};
    Array<double> roots(size, 0.0);  // Of the degrees.
    double volume = 0;
    for (Index i = 0; i < size; ++i) {
        for_edges(graph, nodes[i], [&](Index, double weight) { roots[i] += weight; });
        part.offsets[i + 1] = graph.offsets[nodes[i] + 1] - graph.offsets[nodes[i]];
        volume += roots[i], roots[i] = std::sqrt(roots[i]);
    }
    allocate_edges(part);
    job.for_each(size, node_grain(graph), [&](Index i) {
        Index next = part.offsets[i];
        for_edges(graph, nodes[i], [&](Index other, double weight) {
            part.indices[next] = places[other];
            part.distances[next++] = weight / (roots[i] * roots[places[other]]);
        });
    });

    for (double& root : roots) root /= std::sqrt(volume);
    LanczosOptions options{count, Spectrum::largest};
    options.tolerance = 1e-3, options.max_restarts = 8;
    options.known = roots;
    const Eigenpairs pairs = lanczos(sparse_operator(view_of(part), job), options, job);
    for (Index i = 0; i < size; ++i) {
        for (Index c = 0; c < count; ++c) modes.row(i)[c] = pairs.vectors[c * size + i] / roots[i];
    }
    standardize(modes, job);
    return modes;
}

}  // namespace

Dense<double> spectral_positions(SparseView graph, Index columns,
                                 const std::optional<Dense<double>>& hints, std::uint64_t seed,
                                 Job& job) {
    job.stage("Spectral start");
    const GraphComponents components(graph, job);
    Dense<double> positions(graph.size, columns);
    for (const std::vector<Id>& nodes : components.members) {
        const Dense<double> modes = lowest_modes(graph, nodes, components.places, columns, job);
        const double share = 1.0 * nodes.size() / graph.size, scale = std::sqrt(share);
        for (Index c = 0; c < columns; ++c) {
            const auto add = [&](double sum, Id node) { return sum + hints->row(node)[c]; };
            const double center =
                hints ? std::accumulate(nodes.begin(), nodes.end(), 0.0, add) / nodes.size()
                      : 10 * (1 - share) * Random(seed).normal(nodes[0] * columns + c);
            for (Index i = 0; i < modes.rows; ++i)
                positions.row(nodes[i])[c] = center + scale * modes.row(i)[c];
        }
    }
    return positions;
}

}  // namespace starfold
