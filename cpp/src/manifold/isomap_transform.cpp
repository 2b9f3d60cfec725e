#include "base/instantiate.hpp"
#include "graph/adjacency.hpp"
#include "manifold/neighborhood.hpp"
#include "manifold/precomputed_links.hpp"
#include "manifold/scaling.hpp"
#include "neighbors/queries.hpp"
#include "starfold/isomap.hpp"

namespace starfold {
namespace {

/// Each query's links are nearest first, and lead to places in distinct_rows.
template <class T>
void measure_paths(const IsomapView& model, MatrixView<T> table, SparseView links, Index query,
                   double* paths) {
    constexpr Index run = 1024;  // Columns whose minima stay in the first cache.
    const double unit = std::is_same_v<T, float> ? model.scaling.unit : 1;
    const auto geodesics_from = [&](Index point) {
        const bool known = point >= 0 && point < model.distinct_rows.size;
        const Index row = known ? model.distinct_rows[point] : -1;
        require(row >= 0 && row < table.rows, "the distinct rows do not match the geodesics");
        return table.row(row);
    };
    for (Index left = 0; left < table.cols; left += run) {
        const Index right = std::min(left + run, table.cols);
        std::fill(paths + left, paths + right, infinity);
        for (Index i = links.offsets[query]; i < links.offsets[query + 1]; ++i) {
            const T* const onward = geodesics_from(links.columns[i]);
            const double step = links.values[i];
            for (Index j = left; j < right; ++j)
                paths[j] = simd::min(step + onward[j] * unit, paths[j]);
            if (step == 0) break;  // A fitted row, whose paths are known.
        }
    }
}

/// Takes the queries in the order of query_at(i).
Array<double> place_by_links(const IsomapView& model, const NeighborGraph& graph,
                             const std::function<Index(Index)>& query_at, Job& job) {
    const SparseView links = view_of(graph);
    const Index width = model.scaling.axes.rows, size = model.scaling.axes.cols;
    check_model(model.scaling, std::visit([](auto table) { return table.cols; }, model.geodesics));
    Array<double> positions(links.size * width);
    job.stage("Placing rows");
    job.for_blocks(links.size, grain_for(size / 8) + 32, [&](Index begin, Index end) {
        Array<double> paths(size);
        for (Index i = begin; i < end; ++i) {
            const Index query = query_at(i);
            std::visit([&](auto table) { measure_paths(model, table, links, query, paths.data()); },
                       model.geodesics);
            place(model.scaling, paths.data(), &positions[query * width]);
        }
    });
    return positions;
}

}  // namespace

template <class T>
Array<double> isomap_transform(const IsomapView& model, const NeighborIndex& index,
                               MatrixView<T> queries, const Execution& execution) {
    Job job(execution);
    const NeighborGraph links =
        link_queries(index, queries, model.n_neighbors, model.radius, execution);
    // Nearby queries read the same geodesics, which then come from the cache.
    const Queries by_place(index.tree(), queries, job);
    return place_by_links(model, links, [&](Index i) { return by_place.number(i); }, job);
}

template <class T>
Array<double> isomap_transform(const IsomapView& model, DistanceMatrix<T> queries,
                               const Execution& execution) {
    Job job(execution);
    check_distances(queries, Diagonal::keep, job);
    require_size("each row of distances", queries.cols, model.twins.size);
    if (!model.radius) require_at_least("n_neighbors", model.n_neighbors, 1);
    const auto entries_of = [&](Index row) {
        auto near = near_entries(queries, row, model.twins, -1, model.n_neighbors, model.radius);
        if (near.empty()) near = near_entries(queries, row, model.twins, -1, 1, {});
        require(!near.empty(), "row ", row, " has no finite distance to a fitted row");
        return near;
    };
    const NeighborGraph links = collect_links(queries.rows, row_grain(queries), job, entries_of);
    return place_by_links(model, links, [](Index i) { return i; }, job);
}

#define INSTANTIATE(T)                                                               \
    template Array<double> isomap_transform(const IsomapView&, const NeighborIndex&, \
                                            MatrixView<T>, const Execution&);        \
    template Array<double> isomap_transform(const IsomapView&, DistanceMatrix<T>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
