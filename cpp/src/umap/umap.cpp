#include "starfold/umap.hpp"

#include <numeric>

#include "manifold/map_input.hpp"
#include "umap/curve.hpp"
#include "umap/fuzzy_graph.hpp"
#include "umap/layout.hpp"
#include "umap/start.hpp"

namespace starfold {
namespace {

void require_valid(const MapInput& input, const UmapOptions& options) {
    require_at_least("n_components", options.n_components, 1);
    require(options.set_op_mix_ratio >= 0 && options.set_op_mix_ratio <= 1,
            "set_op_mix_ratio must be from 0 to 1, but is ", options.set_op_mix_ratio);
    require_valid(options.memberships);
    require_valid(options.curve);
    require_valid(options.descent);
    require_valid_start(input, options);

    const double rows = rows_in(input);
    const double neighbors = std::min<double>(options.memberships.n_neighbors, rows);
    require_memory(rows * 60 * neighbors + (rows + 16) * 40 * options.n_components, "the map",
                   "lower n_neighbors or n_components");
}

/// Numbers a graph of points by their lowest rows.
void renumber_by_rows(NeighborGraph& graph, const DistinctRows& distinct) {
    if (distinct.size() == distinct.row_count()) return;
    Array<Index> offsets(distinct.row_count() + 1, 0);
    for (Index point = 0; point < distinct.size(); ++point)
        offsets[distinct.first_rows[point] + 1] = graph.offsets[point + 1] - graph.offsets[point];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    graph.offsets = std::move(offsets);
    for (Index& column : graph.indices) column = distinct.first_rows[column];
}

}  // namespace

UmapResult umap(const MapInput& input, const UmapOptions& options, const Execution& execution) {
    Job job(execution);
    require_valid(input, options);
    const auto [n_neighbors, local_connectivity] = options.memberships;
    MapNeighbors found = find_map_neighbors(input, n_neighbors - 1, options.neighbors, job);
    NeighborGraph graph =
        fuzzy_graph(std::move(found.lists), local_connectivity, options.set_op_mix_ratio, job);
    Dense<double> positions =
        starting_positions(input, found.distinct, view_of(graph), options, execution);
    lay_out(view_of(graph), positions, options.curve, options.descent, options.seed, job);
    renumber_by_rows(graph, found.distinct);
    return {found.distinct.spread(std::move(positions.values), options.n_components, job),
            found.twins(), std::move(graph.offsets), std::move(graph.indices),
            std::move(graph.distances)};
}

Array<double> umap_gradient(SparseView graph, MatrixView<double> positions, UmapCurve curve,
                            const UmapDescent& descent, const Execution& execution) {
    Job job(execution);
    require_valid(curve);
    require_valid(descent);
    require_shape(positions);
    checked_magnitude(positions, 1e12, job);
    require_size("each column of the positions", positions.rows, graph.size);
    validate(
        DistanceMatrix<double>{graph.values, graph.size, graph.size, graph.offsets, graph.columns},
        Diagonal::keep, execution);
    return full_gradient(graph, copy_of(positions), curve, descent, job).values;
}

}  // namespace starfold
