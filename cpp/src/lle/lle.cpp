#include "starfold/lle.hpp"

#include "base/instantiate.hpp"
#include "lle/cheapest_maps.hpp"
#include "lle/local_geometry.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {
namespace {

void require_tolerance(const char* name, double value) {
    require(value >= 0 && value < infinity, name, " must be finite and at least 0, but is ", value);
}

void check(const LleOptions& options, const Rows& rows) {
    require_shape(rows);
    const Index d = options.n_components, k = options.neighborhood.n_neighbors;
    require(d >= 1 && d <= column_count(rows), "n_components must be from 1 to the number of ",
            "columns (n_features=", column_count(rows), "), but is ", d);
    require_tolerance("reg", options.regularization);
    require_tolerance("modified_tol", options.modified_tolerance);
    require_tolerance("tol", options.tolerance);
    require_at_least("max_iter", options.max_restarts, 1);
    const SearchOptions& search = options.neighborhood.search;
    require(search.is_plain(),
            "locally linear embedding needs the Euclidean metric, with no periodic box");
    // With d + 1 neighbours, every map is affine on every patch.
    const Index fewest = options.method == LleMethod::hessian    ? d * (d + 3) / 2 + 1
                         : options.method == LleMethod::ltsa     ? d + 2
                         : options.method == LleMethod::modified ? d
                                                                 : 1;
    require(k >= fewest, "n_neighbors must be at least ", fewest, " for this method with ",
            "n_components=", d, ", but is ", k);
}

Eigenpairs find_maps(const Rows& rows, const Neighborhood& neighborhood, Index count,
                     const LleOptions& options, Job& job) {
    const double size = neighborhood.distinct.size(), k = neighborhood.graph.offsets[1];
    require_memory(size * k * (options.method == LleMethod::modified ? 64 + 4 * k : 64),
                   "the neighbourhoods' weights", "take fewer neighbours");
    Patches patches = patches_of(neighborhood);
    std::vector<Penalty> penalties =
        penalties_of(neighborhood.distinct.select(rows, job).rows, patches, options, job);
    return cheapest_maps(patches, std::move(penalties), count, options, job);
}

LleResult embed(const Rows& rows, const LleOptions& options, const Execution& execution) {
    check(options, rows);
    Neighborhood neighborhood = find_neighborhood(rows, options.neighborhood, execution);
    Job job(execution);
    const Index size = neighborhood.distinct.size(), width = options.n_components;
    const Index count = std::min(width, size - 1);
    const Eigenpairs maps =
        count ? find_maps(rows, neighborhood, count, options, job) : Eigenpairs{};
    require(maps.converged, "the eigenvectors did not reach tol=", options.tolerance,
            " in max_iter=", options.max_restarts, " restarts; raise either, or n_neighbors");
    Array<double> positions(size * width, 0.0);
    for (Index axis = 0; axis < count; ++axis) {
        for (Index i = 0; i < size; ++i)
            positions[i * width + axis] = maps.vectors[axis * size + i];
    }
    return {neighborhood.distinct.spread(std::move(positions), width, job),
            std::reduce(maps.values.begin(), maps.values.end()),
            std::move(neighborhood.distinct.first_rows), std::move(neighborhood.component_sizes)};
}

Array<double> interpolate(const Rows& rows, const Neighbors& nearest, const Rows& points,
                          MatrixView<double> positions, double regularization, Job& job) {
    const Index k = nearest.k, width = positions.cols;
    Array<double> placed(row_count(rows) * width, 0.0);
    job.stage("Placing rows");
    job.for_blocks(row_count(rows), patch_grain(k, column_count(rows)),
                   [&](Index begin, Index end) {
                       LocalGeometry geometry(points);
                       std::vector<double> weights(k);
                       std::vector<Id> patch(k);
                       for (Index row = begin; row < end; ++row) {
                           double* const place = &placed[row * width];
                           std::copy_n(&nearest.indices[row * k], k, patch.begin());
                           if (nearest.distances[row * k] == 0) {
                               std::copy_n(positions.row(patch[0]), width, place);
                               continue;
                           }
                           geometry.measure(patch, rows, row);
                           geometry.barycentric_weights(regularization, weights.data());
                           for (Index i = 0; i < k; ++i) {
                               for (Index axis = 0; axis < width; ++axis)
                                   place[axis] += weights[i] * positions.row(patch[i])[axis];
                           }
                       }
                   });
    return placed;
}

}  // namespace

template <class T>
LleResult locally_linear_embedding(MatrixView<T> rows, const LleOptions& options,
                                   const Execution& execution) {
    return embed(rows, options, execution);
}

template <class T, class Fitted>
Array<double> lle_transform(MatrixView<T> rows, const LleModel<Fitted>& model,
                            const Execution& execution) {
    const KdTree& tree = model.index.tree();
    require(model.points.rows == tree.size() && model.points.cols == tree.dims() &&
                model.positions.rows == tree.size() && model.positions.cols >= 1,
            "the model's points, index and positions must be of the same rows");
    require_at_least("n_neighbors", model.n_neighbors, 1);
    require_tolerance("reg", model.regularization);
    const Neighbors nearest =
        model.index.nearest(rows, std::min(model.n_neighbors, model.points.rows), execution);
    Job job(execution);
    return interpolate(rows, nearest, model.points, model.positions, model.regularization, job);
}

#define INSTANTIATE(T)                                                                             \
    template LleResult locally_linear_embedding(MatrixView<T>, const LleOptions&,                  \
                                                const Execution&);                                 \
    template Array<double> lle_transform(MatrixView<T>, const LleModel<float>&, const Execution&); \
    template Array<double> lle_transform(MatrixView<T>, const LleModel<double>&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
